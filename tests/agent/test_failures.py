"""A model or a gateway that fails."""

import asyncio
import json
import logging
import threading

import pytest

from dayloom_agent import Agent, AgentExecutionError, AgentSession
from dayloom_agent.models.interface import Reply, ToolCall
from dayloom_agent.models.settings import ModelSettings
from tests.agent.helpers import events_of, relay, statuses, titles
from tests.support.model import API_KEY, Answer, Failure, ScriptedModel, call, results_in
from tests.support.stack import running_stack

SECRETS = f"{API_KEY} at /home/someone/model.gguf Traceback"


def test_a_failing_model_gets_bounded_retries_and_the_error_reports_the_writes(agent, model, caplog):
    caplog.set_level(logging.INFO)
    for answer, attempts, code in [
        (Failure(429, SECRETS), 3, "model_rate_limited"),
        (Failure(429, SECRETS, retry_after="3600"), 1, "model_rate_limited"),
        (Failure(429, "insufficient_quota"), 1, "model_rate_limited"),
        (Failure(401, SECRETS), 1, "model_unauthorized"),
        (
            Failure(400, f"This model's maximum context length is 8192. {SECRETS}"),
            1,
            "model_context_overflow",
        ),
        (Answer("Half a sent", finish="length"), 1, "model_context_overflow"),
        (Answer("Added, and", finish="content_filter"), 1, "model_error"),
        (Answer("Added, and", finish="error"), 3, "model_error"),
        (Failure(404, SECRETS), 1, "model_error"),
        (Failure(503, SECRETS), 3, "model_error"),
        (Answer(" "), 3, "model_empty_reply"),
    ]:
        model.reset()
        model.script(call("create_task", title="Pay rent"), *[answer] * 5)
        with pytest.raises(AgentExecutionError) as raised:
            agent.invoke("Add a task")
        error = raised.value
        assert (error.code, len(model.requests) - 1) == (code, attempts)
        assert [change["tool_name"] for change in error.changes] == ["create_task"]
        assert 'Changed: Created task "Pay rent".' in str(error)
        assert error.__context__ is None
        assert not any(secret in json.dumps(error.result) + caplog.text for secret in (API_KEY, "/home", "Traceback"))


def test_a_retry_that_works_finishes_the_turn_and_takes_back_a_broken_stream(session, model):
    model.script(Failure(429), Answer("Wrong", finish=None), "Right.")
    events = events_of(session, "Hello")
    assert [event.get("text", event["type"]) for event in events] == ["Wrong", "retract", "Right.", "result"]


def test_a_model_that_hangs_is_given_its_time_once(stack, model):
    model.script(Answer(pause=threading.Event()))
    impatient = model.settings.model_copy(update={"timeout": 0.05})
    with Agent(stack.settings, model=impatient) as agent, pytest.raises(AgentExecutionError) as raised:
        agent.invoke("Hello")
    assert (raised.value.code, raised.value.result["usage"]["model_calls"]) == ("model_timeout", 1)
    assert "in 0.05 seconds" in str(raised.value)


def test_a_model_that_is_not_set_or_not_there_says_what_to_do(stack):
    with ScriptedModel() as stopped:
        pass
    for settings, advice in [
        (ModelSettings(_env_file=None, model=None), "local:.*\n.*hosted:.*\n.*OLLAMA_CONTEXT_LENGTH"),
        (stopped.settings, "cannot be reached. Start it"),
    ]:
        with Agent(stack.settings, model=settings) as agent, pytest.raises(AgentExecutionError, match=advice):
            agent.invoke("Hello")


def test_an_overflow_is_retried_with_less(session, model, data):
    data.call("create_note", title="Long", content="word " * 1000)
    model.script("Hello.", call("get_note", note_id=1), Failure(400, "exceeds the available context size"), "Read.")
    session.invoke("Hello")

    assert session.invoke("Read note 1")["reply"] == "Read."
    assert model.requests[-1]["messages"][1]["content"] == "Read note 1"
    assert results_in(model.requests[-1])[0]["data"] == [{"id": 1, "title": "Long"}]


def test_an_unexpected_fault_reports_the_writes_and_leaks_nothing(stack, caplog):
    class Faulty:
        async def complete(self, messages, tools, on_text):
            if messages[-1].role == "tool":
                raise RuntimeError(SECRETS)
            return Reply("", [ToolCall("1", "create_task", '{"title": "Pay rent"}')])

        async def close(self):
            pass

    with Agent(stack.settings, model=Faulty()) as agent:
        session = AgentSession(agent, "work")
        with pytest.raises(AgentExecutionError, match="reference") as raised:
            session.invoke("Add a task")
        assert (raised.value.code, len(raised.value.changes)) == ("server_error", 1)
        assert API_KEY not in str(raised.value) + caplog.text
        assert len(session.undo()["changes"]) == 1


def test_a_gateway_lost_mid_turn_is_a_connection_error_and_the_next_turn_reconnects(stack, session, model, data):
    def stop_then_call(_):
        stack.stop("gateway")
        return call("create_task", title="Two")

    model.script(call("create_task", title="One"), stop_then_call)
    result = session.invoke("Add two tasks")
    assert (result["status"], statuses(result)) == ("connection_error", ["success", "error"])
    assert "cannot be reached" in session.invoke("Again")["reply"]

    stack.start("gateway")
    model.script(call("create_task", title="Two"), "Added.")
    assert session.invoke("Again")["status"] == "success"
    assert titles(data, "task") == ["One", "Two"]


@pytest.mark.parametrize("answer", [None, b'{"jsonrpc": "2.0", "id": 2, "result": {"content": []}}', b"<html>"])
def test_a_write_whose_answer_is_lost_is_settled_from_the_journal(stack, model, data, answer, caplog):
    model.script(call("create_task", title="Once"), "Added.")
    with (
        relay(stack, lambda tool, body: answer if tool == "create_task" else body) as (settings, _),
        Agent(settings, model=model.settings) as agent,
    ):
        result = agent.invoke("Add a task")

    assert (result["status"], result["receipt"]) == ("success", 'Changed: Created task "Once".')
    assert [(task["title"], task["created_by"]) for task in data.records("list_tasks")] == [("Once", "agent")]
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize("arrives", [True, False])
def test_an_unknown_write_ends_the_turn_and_is_settled_once_the_service_answers(stack, model, data, arrives):
    away = True
    model.script(call("create_task", title="Once"), "Hello.")
    with (
        relay(
            stack,
            after=lambda tool, body: None if tool == "create_task" else body,
            before=lambda tool: arrives if tool == "create_task" else not (away and tool.startswith("/admin")),
        ) as (settings, _),
        Agent(settings, model=model.settings) as agent,
    ):
        session = AgentSession(agent, "work")
        result = session.invoke("Add a task")
        assert (result["status"], statuses(result)) == ("connection_error", ["unknown"])
        assert result["receipt"] == 'Unknown: the call to create task "Once" may or may not have been made.'
        assert session.undo()["status"] == "outcome_unknown"

        away = False
        session.invoke("Hello")
        settled = asyncio.run(session.atranscript())[0]["result"]
        assert settled["receipt"] == ('Changed: Created task "Once".' if arrives else "Nothing was changed.")
        assert settled["reply"].endswith("was made." if arrives else "was not made.")
        assert results_in(model.requests[-1])[0]["success"] is arrives
        assert session.undo()["reply"] == ("Undone." if arrives else "There is nothing to undo.")

    # One that was reported as not made cannot land later.
    late = data.for_change("agent", result["steps"][0]["tool_result"]["change_id"])
    assert arrives or late.result("create_task", {"title": "Once"})["code"] == "conflict_error"
    assert titles(data, "task") == []


def test_the_model_may_not_answer_for_a_service_that_is_down(stack, agent, model):
    stack.stop("tasks")
    model.script([call("list_tasks"), call("list_notes")], "You have no tasks.")

    result = agent.invoke("What is there to do?")

    assert (result["status"], statuses(result)) == ("connection_error", ["error", "success"])
    assert "no tasks" not in result["reply"]


def test_the_token_is_sent_and_a_wrong_one_is_named(model, tmp_path):
    token = "a-token-of-enough-length"
    with running_stack(tmp_path, token=token) as stack:
        for sent, status in [(token, "success"), (token[::-1], "unauthorized")]:
            model.script(call("create_task", title="One"), "Added.")
            with Agent(stack.settings.model_copy(update={"token": sent}), model=model.settings) as agent:
                result = agent.invoke("Add a task")
            assert result["status"] == status
            assert sent not in json.dumps([result, model.requests])


def test_a_service_that_comes_up_late_is_among_the_next_turns_tools(model, tmp_path):
    model.script("Hello.", "Hello.")
    with (
        running_stack(tmp_path, start=("tasks", "calendar", "gateway")) as stack,
        Agent(stack.settings, model=model.settings) as agent,
    ):
        agent.invoke("Hello")
        stack.start("notes")
        agent.invoke("Hello")
    assert [len(request["tools"]) for request in model.requests] == [11, 17]

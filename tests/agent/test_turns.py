"""What the agent does with a model that behaves."""

import asyncio
import subprocess
import sys
import threading

import pytest

from dayloom_agent import Agent, AgentSession
from dayloom_agent.models.settings import ModelSettings
from dayloom_errors import DayloomError
from tests.agent.helpers import events_of, relay, statuses, titles
from tests.support.model import Answer, ScriptedModel, ToolCall, call, results_in


def test_one_tool_takes_two_model_calls_with_the_same_start(agent, model, data):
    model.script(call("create_task", title="Pay rent", due_date="friday"), "Added.")

    result = agent.invoke("Add a task to pay rent by Friday")

    assert data.call("get_task", task_id=1)["data"]["due_date"] == "2027-01-08"
    assert (result["status"], result["reply"]) == ("success", "Added.")
    [step], [change] = result["steps"], result["changes"]
    assert step == {
        "step": 1,
        "tool_name": "create_task",
        "tool_arguments": {"title": "Pay rent", "due_date": "friday"},
        "tool_status": "success",
        "tool_result": step["tool_result"] | {"success": True},
        "tool_error": None,
    }
    assert change["message"] == step["tool_result"]["message"]
    assert result["receipt"] == 'Changed: Created task "Pay rent", due Fri 8 Jan 2027.'
    assert result["usage"] == {"model_calls": 2, "input_tokens": 200, "output_tokens": 20}
    first, second = model.requests
    assert first.keys() == {"model", "messages", "tools"}
    assert len(first["tools"]) == 17
    assert (second["tools"], second["messages"][:2]) == (first["tools"], first["messages"])
    assert "Monday 2027-01-04" in first["messages"][0]["content"]
    assert "America/New_York" in first["messages"][0]["content"]


def test_a_chain_crosses_all_three_services(agent, model, data):
    data.call("create_note", title="Offsite", content="Book the venue")
    data.call("create_event", title="Busy", start_time="tuesday 9am", duration_minutes=120)

    def book(request):
        slot = results_in(request)[-1]["free_slots"][0]
        return call("create_event", title="Venue", start_time=slot["start_time"])

    model.script(
        call("search_notes", query="offsite"),
        [
            call("create_task", title="Book the venue"),
            call("list_events", start_date="tuesday", end_date="tuesday", free_minutes=60),
        ],
        book,
        "Booked.",
    )

    result = agent.invoke("Make a task of the offsite note and find time for it")

    assert statuses(result) == ["success"] * 4
    assert [change["tool_name"] for change in result["changes"]] == ["create_task", "create_event"]
    assert data.call("get_event", event_id=2)["data"]["start_time"] == "2027-01-05T11:00:00-05:00"


def test_sync_and_async_calls_share_the_list_of_tools_and_no_conversation(stack, model):
    model.script(*[call("list_tasks"), "None."] * 3)
    with relay(stack) as (settings, seen), Agent(settings, model=model.settings) as agent:
        agent.invoke("one")
        asyncio.run(agent.ainvoke("two"))
        agent.invoke("three")

    assert [tool for tool, _ in seen] == ["tools/list", *["list_tasks"] * 3]
    assert model.requests[4]["messages"][1:] == [{"role": "user", "content": "three"}]
    assert not (stack.settings.data_dir / "agent.db").exists()


def test_max_steps_bounds_the_rounds(agent, model, data):
    model.script(*(call("create_task", title=f"Task {number}") for number in range(3)))
    result = agent.invoke("Add tasks", max_steps=2)
    assert result["status"] == "max_steps_reached"
    assert len(result["changes"]) == len(titles(data, "task")) == 2

    model.script(*(call("list_tasks", limit=number) for number in range(1, 12)))
    assert len(agent.invoke("Keep looking")["steps"]) == 10


def test_a_turn_streams_its_calls_and_its_text(session, model, data):
    model.script([call("create_task", title="Pay rent"), call("list_notes")], "It is added.")

    events = events_of(session, "Add a task")

    assert [event["type"] for event in events] == [*["call", "step"] * 2, *["text"] * 3, "result"]
    assert "".join(event.get("text", "") for event in events) == events[-1]["result"]["reply"]
    assert events[-1]["result"]["usage"]["input_tokens"] == 200
    assert titles(data, "task") == ["Pay rent"]


def test_calls_with_missing_or_equal_ids_are_kept_apart(agent, model):
    calls = [
        ToolCall("list_tasks", "", id=""),
        ToolCall("list_notes", "{}", "0"),
        ToolCall("list_events", "{}", "0"),
    ]
    model.script(calls, "Nothing.")
    assert statuses(agent.invoke("Show everything")) == ["success"] * 3


def test_cancelling_ends_the_turn_with_its_receipt_and_the_next_goes_on(session, model):
    model.script(call("create_task", title="Pay rent"), Answer("All done", pause=threading.Event()), "Yes.")

    async def cancel_at_the_first_word():
        events = []
        async for event in session.astream("Add a task"):
            events.append(event)
            if event["type"] == "text":
                session.cancel()
        return events

    *_, retraction, last = asyncio.run(cancel_at_the_first_word())

    assert retraction == {"type": "retract"}
    assert (last["result"]["status"], len(last["result"]["changes"])) == ("cancelled", 1)
    assert session.invoke("Did that work?")["status"] == "success"
    assert results_in(model.requests[-1])[0]["data"]["title"] == "Pay rent"


def test_a_cancelled_caller_lets_the_running_write_finish_and_starts_no_other(stack, model, data):
    arrived, go_on = threading.Event(), threading.Event()

    def slow(tool, body):
        if tool == "create_task":
            arrived.set()
            go_on.wait(10)
        return body

    async def cancel_during_the_write(session):
        turn = asyncio.create_task(session.ainvoke("Add two tasks"))
        await asyncio.to_thread(arrived.wait, 10)
        turn.cancel()
        await asyncio.wait([turn])
        go_on.set()
        return await session.aundo()

    model.script([call("create_task", title="One"), call("create_task", title="Two")])
    with relay(stack, slow) as (settings, _), Agent(settings, model=model.settings) as agent:
        assert asyncio.run(cancel_during_the_write(AgentSession(agent)))["status"] == "success"

    assert (titles(data, "task"), titles(data, "task", trashed=True)) == ([], ["One"])


def test_a_bad_request_is_refused_before_the_model_is_asked(agent, model):
    for arguments, cause in [
        ({"text": " "}, "empty"),
        ({"text": "x" * 100_001}, "100,000"),
        ({"text": "caf\udce9"}, "Unicode"),
        ({"text": "hi", "max_steps": 0}, "max_steps"),
        ({"text": "hi", "confirmed": "false"}, "confirmed"),
    ]:
        with pytest.raises(DayloomError, match=cause):
            agent.invoke(**arguments)
    with pytest.raises(DayloomError, match="session's name"):
        AgentSession(agent, "../x")
    assert model.requests == []


def test_openais_own_key_is_not_sent_to_another_server(stack, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    model.script("Hello.")
    with Agent(stack.settings, model=ModelSettings(model="local", base_url=model.url, api_key=None)) as agent:
        agent.invoke("Hello")
    assert model.headers[0]["Authorization"] == "Bearer none"


def test_the_package_imports_lightly_and_sends_no_traces(stack, model):
    program = """
import sys, dayloom_agent
assert not {"langgraph", "openai", "fastmcp", "mcp"} & sys.modules.keys()
print(dayloom_agent.Agent().invoke("Hello")["reply"])
from langchain_core.tracers.langchain import wait_for_all_tracers
wait_for_all_tracers()
"""
    model.script("Hello.")
    with ScriptedModel() as langsmith:
        env = {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": langsmith.url, "LANGSMITH_API_KEY": "key"}
        env |= {"DAYLOOM_URL": stack.url, "DAYLOOM_TOKEN": stack.settings.token, "DAYLOOM_TIMEZONE": "UTC", **model.env}
        done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True, timeout=60)
        assert (done.stdout, done.stderr, langsmith.headers) == ("Hello.\n", "", [])

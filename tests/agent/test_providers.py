"""Each provider's own dialect, and its own ways to fail. tests/support/providers.py names the sources."""

import asyncio
import json
import re
from contextlib import contextmanager
from dataclasses import replace

import pytest

from dayloom_agent import Agent, AgentExecutionError, AgentSession
from dayloom_agent.models.factory import make_model
from dayloom_agent.models.interface import Message, ModelError, ToolCall, ToolSpec
from dayloom_agent.models.settings import ModelSettings
from dayloom_errors import StartupError
from tests.agent.helpers import add_tasks, events_of, titles
from tests.support.model import API_KEY, Answer, Chat, Failure, ScriptedModel, call
from tests.support.provider_quirks import (
    Groq,
    Mistral,
    RepeatsIdAndName,
    RepeatsName,
    RepeatsNameUnnumbered,
    gemini_quota,
    too_many_tokens,
)
from tests.support.providers import (
    DeepSeek,
    Gemini,
    OpenAI,
    OpenAIWithoutReasoning,
    OpenRouter,
    RefusesItsOwnField,
    Sloppy,
)

REASONING = [OpenAI, Gemini, DeepSeek, OpenRouter]
TOOLS = [ToolSpec("look", "Looks.", {"type": "object", "properties": {}})]
streamed_or_not = pytest.mark.parametrize("streamed", [True, False])


@contextmanager
def provider(dialect, **settings):
    with ScriptedModel(dialect=dialect) as model:
        api = "responses" if issubclass(dialect, OpenAI) else "chat"
        model.settings = model.settings.model_copy(update={"api": api, **settings})
        yield model


def turn(stack, model, text, streamed=False):
    """One turn of the same session, by a new Agent, as after a restart."""
    with Agent(stack.settings, model=model.settings, clock=stack.clock) as agent:
        session = AgentSession(agent, "work")
        return events_of(session, text)[-1]["result"] if streamed else session.invoke(text)


def complete(model, messages=None, streamed=False):
    async def ask():
        client = make_model(model.settings)
        try:
            return await client.complete(messages or [Message("user", "Hi")], TOOLS, [].append if streamed else None)
        finally:
            await client.close()

    return asyncio.run(ask())


def failure_of(model, answer, streamed=False):
    model.script(answer)
    with pytest.raises(ModelError) as raised:
        complete(model, streamed=streamed)
    return raised.value


@streamed_or_not
@pytest.mark.parametrize("dialect", REASONING)
def test_what_a_provider_attaches_goes_back_across_an_approval_and_restarts(stack, data, dialect, streamed):
    both = [replace(call("create_task", title=title), id="same") for title in ("One", "Two")]
    with provider(dialect) as model:
        model.script(Answer("Adding.", both), "Added.", call("delete_task", task_id=1), "Deleted.")

        assert turn(stack, model, "Add two tasks", streamed)["reply"] == "Added."
        assert turn(stack, model, "Delete task 1", streamed)["question"]
        result = turn(stack, model, "yes", streamed)

        assert (result["status"], result["reply"], model.refusals) == ("success", "Deleted.", [])
        assert [json.dumps(model.requests[-1]).count(sealed) for sealed in model.issued] == [1, 1, 1, 0]
        assert not any(sealed in json.dumps(result) for sealed in model.issued)
    assert titles(data, "task") == ["Two"]


@pytest.mark.parametrize(
    ("first", "second"),
    [(Chat, Gemini), (Chat, DeepSeek), (Gemini, OpenAI), (OpenAI, OpenRouter), (DeepSeek, Chat), (Gemini, Gemini)],
)
def test_another_provider_takes_over_in_the_middle_of_a_turn_and_sees_none_of_it(stack, data, first, second):
    """Plain Chat attaches nothing, so what it leaves is what older conversations hold."""
    add_tasks(data, "One")
    with provider(first) as old, provider(second) as new:
        old.script("Hello.", call("delete_task", task_id=1))
        turn(stack, old, "Hello")
        turn(stack, old, "Delete task 1")
        new.script(call("list_tasks"), "Deleted.")

        assert turn(stack, new, "yes")["reply"] == "Deleted."
        assert not any(sealed in json.dumps(new.requests) for sealed in old.issued)
        assert len(new.refusals) == (2 if second in (Gemini, DeepSeek) else 0)
        assert new.issued[:1] == [sealed for sealed in new.issued if sealed in json.dumps(new.requests[-1])]
    assert titles(data, "task") == []


@pytest.mark.parametrize("dialect", REASONING)
def test_a_conversation_goes_on_after_an_undo_and_a_refusal(stack, dialect):
    with provider(dialect) as model, Agent(stack.settings, model=model.settings) as agent:
        session = AgentSession(agent, "work")
        model.script([call("create_task", title="One")], "Added.", call("create_task", title="Two"), "Added.")
        model.script(call("delete_task", task_id=1), "Hello.")
        session.invoke("Add a task")
        session.invoke("Add another")
        session.undo()
        session.invoke("Delete task 1")
        session.invoke("no")
        assert session.invoke("Hello")["reply"] == "Hello."


def round_trip(model, between=lambda: None):
    model.script(call("look"), "Seen.")
    first = complete(model)
    between()
    said = Message("assistant", first.text, first.calls, provider_data=json.loads(json.dumps(first.provider_data)))
    return complete(model, [Message("user", "Hi"), said, Message("tool", "{}", call_id=first.calls[0].id)])


def test_another_model_at_the_same_address_is_sent_none_of_it():
    with provider(OpenAI) as model:
        other = model.settings.model_copy(update={"model": "other"})
        round_trip(model, lambda: setattr(model, "settings", other))
        assert model.issued[0] not in json.dumps(model.requests)


@pytest.mark.parametrize("dialect", [OpenAI, Gemini, OpenRouter, RefusesItsOwnField])
def test_data_that_its_own_server_refuses_is_left_out(dialect):
    with provider(dialect) as model:
        assert round_trip(model, model.issued.clear).text == "Seen."  # As when the key is now another account's.
        assert model.refusals


def test_responses_is_streamed_stores_nothing_and_keeps_each_messages_phase(stack):
    with provider(OpenAI, extra_body={"reasoning": {"effort": "low"}}) as model:
        model.script(Answer("Looking.", [call("list_tasks")]), "None.", "Bye.")
        assert turn(stack, model, "Any tasks?")["usage"]["input_tokens"] == 200
        with Agent(stack.settings, model=model.settings, clock=stack.clock) as agent:
            assert events_of(AgentSession(agent, "work"), "Thanks")[0] == {"type": "text", "text": "Bye."}
        last = model.requests[-1]
    assert (last["store"], last["stream"], last["reasoning"]) == (False, True, {"effort": "low"})
    assert [item.get("phase") or item.get("role") or item["type"] for item in last["input"]] == [
        *("system", "user", "reasoning", "commentary", "function_call", "function_call_output"),
        *("reasoning", "final_answer", "user"),
    ]


def test_words_that_the_agent_has_changed_are_sent_as_it_has_them():
    with provider(OpenAI) as model:
        model.script("Done.", "Sorry.")
        reworded = Message("assistant", "(It was not done.)", provider_data=complete(model).provider_data)
        complete(model, [Message("user", "Hi"), reworded, Message("user", "Why?")])
        assert [item["content"] for item in model.requests[-1]["input"]] == ["Hi", "(It was not done.)", "Why?"]


def test_a_model_that_does_not_reason_is_asked_for_its_reasoning_only_once(stack):
    with provider(OpenAIWithoutReasoning) as model:
        model.script(call("list_tasks"), "None.")
        assert (turn(stack, model, "Any tasks?")["reply"], len(model.refusals)) == ("None.", 1)


def test_a_reasoning_model_over_chat_names_the_setting_and_an_extra_body_reaches_it(stack):
    with provider(OpenAI, api="chat") as model, pytest.raises(AgentExecutionError, match="Set LLM_API=responses"):
        turn(stack, model, "Hello")
    with provider(OpenAI, api="chat", extra_body={"reasoning_effort": "none"}) as model:
        model.script("Hello.")
        assert turn(stack, model, "Hello")["reply"] == "Hello."


@streamed_or_not
def test_a_sloppy_local_server_is_understood(streamed):
    with provider(Sloppy) as model:
        model.script(Answer("Half \ud83d", [call("look", at=1), call("look", at=2)], finish="eos", usage=None))
        reply = complete(model, streamed=streamed)
    assert reply.calls == [ToolCall("", "look", '{"at":1}'), ToolCall("", "look", '{"at":2}')]
    assert (reply.text, reply.provider_data) == ("Half ?", None)


def test_the_protocol_follows_the_address_unless_it_is_set(monkeypatch):
    for given, protocol in [
        ({}, "responses"),
        ({"base_url": "https://eu.api.openai.com/v1/"}, "responses"),
        ({"base_url": "http://127.0.0.1:11434/v1"}, "chat"),
        ({"base_url": "https://api.openai.com.example/v1"}, "chat"),
        ({"api": "chat"}, "chat"),
    ]:
        assert ModelSettings.load(**given).protocol == protocol
    monkeypatch.setenv("LLM_API", "soap")
    with pytest.raises(StartupError, match=r"LLM_API is not valid\. It must be 'responses' or 'chat'"):
        ModelSettings.load()


def test_the_extra_body_is_one_json_object(monkeypatch):
    monkeypatch.setenv("LLM_EXTRA_BODY", '{"reasoning": {"effort": "low"}}')
    assert ModelSettings.load().extra_body == {"reasoning": {"effort": "low"}}
    for wrong in ("{secret: 1}", '["secret"]', '{"secret": NaN}', '{"stream": "secret"}', "[" * 5000):
        monkeypatch.setenv("LLM_EXTRA_BODY", wrong)
        with pytest.raises(StartupError, match=r"LLM_EXTRA_BODY is not valid\. It must be a JSON object") as raised:
            ModelSettings.load()
        assert "secret" not in str(raised.value)


def error(status, message, **fields):
    return Failure(status, body={"error": {"message": message, **fields}})


_BAD_KEY = {"code": 400, "message": "No good.", "details": [{"reason": "API_KEY_INVALID"}]}
_FAILED_CHOICE = {"choices": [{"finish_reason": "error", "error": {"code": 429, "message": "Busy upstream"}}]}
ERRORS = [
    # https://openrouter.ai/docs/api/reference/errors-and-debugging
    (error(402, "Insufficient credits", code=402), "model_rate_limited", False, "credit.*It said: Insufficient"),
    (error(200, "Insufficient credits", code=402), "model_rate_limited", False, "run out of credit"),
    (error(200, "Model is down", code=502), "model_error", True, "It said: Model is down"),
    (error(400, "Provider returned error", metadata={"raw": "Bad schema"}), "model_error", False, "Bad schema"),
    # Gemini: continuedev/continue issue 8516.
    (Failure(400, body=[{"error": _BAD_KEY}]), "model_unauthorized", False, "LLM_API_KEY. It said: No good.$"),
    (error(400, "Please pass a valid API key"), "model_unauthorized", False, "LLM_API_KEY"),
    # OpenAI's codes decide, whatever the sentence.
    (error(429, "See your plan", code="insufficient_quota"), "model_rate_limited", False, "credit"),
    (error(429, "The input is too long for this minute"), "model_rate_limited", True, "limiting"),
    (error(400, "No room", code="context_length_exceeded"), "model_context_overflow", False, "context"),
    (error(400, "Name: string too long", code="string_above_max_length"), "model_error", False, "HTTP 400"),
    (error(504, "It took too long"), "model_error", True, "failed"),
    (Failure(200, body={"error": "Unexpected endpoint"}), "model_error", True, "It said: Unexpected endpoint"),
    (Failure(404, body={"detail": "Not Found"}), "model_error", False, "LLM_API. It said: Not Found"),
    (Failure(502, body="<html>Bad gateway</html>"), "model_error", True, "later.$"),
    (too_many_tokens(413), "model_rate_limited", False, "in a minute.*Limit 6000"),
    (too_many_tokens(429), "model_rate_limited", False, "in a minute"),
    (gemini_quota("Day", "36s"), "model_rate_limited", False, "for the day"),
    # OpenAI's guide to misalignment monitoring; microsoft/PyRIT PR 2714; openai/codex issue 38849.
    (error(403, "Stopped", code="misalignment_policy_violation"), "model_error", False, "usage policy"),
    (error(200, "Stopped", code="bio_policy"), "model_error", False, "usage policy"),
    (error(200, "Stopped", code="cyber_policy"), "model_error", False, "usage policy"),
    (error(400, "Flagged as violating our usage policy", code="invalid_prompt"), "model_error", False, "another way"),
    (error(403, "Not here", code="unsupported_country_region_territory"), "model_error", False, "region"),
    (error(200, "Not here", code="data_residency_mismatch"), "model_error", False, "region"),
]


@pytest.mark.parametrize(("dialect", "streamed"), [(Chat, False), (Chat, True), (OpenAI, True)])
def test_an_error_is_named_and_the_providers_sentence_is_shown(dialect, streamed):
    with provider(dialect) as model:
        for answer, code, retry, words in ERRORS:
            failure = failure_of(model, answer, streamed)
            assert (failure.code, failure.retry) == (code, retry), answer
            assert re.search(words, str(failure)), failure


def test_a_wait_that_only_the_body_names_is_kept_to():
    in_words = replace(error(429, "Rate limit reached. Please try again in 1m4.5s."), retry_after=None)
    with provider(Chat) as model:
        for answer, wait in [(gemini_quota("Minute", "45.837906927s"), 45.837906927), (in_words, 64.5)]:
            failure = failure_of(model, answer)
            assert (failure.retry, failure.wait) == (True, wait)
    assert "Try again in 65 seconds." in str(failure)


def test_a_policy_refusal_is_not_sent_again_without_the_reasoning():
    with provider(OpenAI) as model:
        with pytest.raises(ModelError, match="usage policy"):
            round_trip(model, lambda: model.remaining.appendleft(error(400, "Stopped", code="cyber_policy")))
        assert len(model.requests) == 2


@streamed_or_not
def test_mistral_takes_over_from_another_model_and_gets_its_thinking_back(stack, data, streamed):
    with provider(Chat) as old, provider(Mistral) as model:
        old.script(call("list_tasks"), "None.")
        turn(stack, old, "Any tasks?")
        model.script(Answer("Adding.", [call("create_task", title="One")]), "Added it.")
        assert turn(stack, model, "Add a task", streamed)["reply"] == "Added it."
        assert model.requests[-1]["messages"][-2]["content"] == [
            {"type": "thinking", "thinking": [{"type": "text", "text": "Let me me think."}], "closed": True},
            {"type": "text", "text": "Adding."},
        ]
        assert len(model.refusals) == 1 + streamed  # Each lesson is learnt once.
    assert titles(data, "task") == ["One"]


@pytest.mark.parametrize("dialect", [RepeatsIdAndName, RepeatsName, RepeatsNameUnnumbered])
def test_a_name_that_comes_with_each_piece_starts_no_new_call(dialect):
    calls = [call("look", at={"x": "{}"}), call("look", at=2), call("look"), call("other", at=3)]
    with provider(dialect) as model:
        model.script(calls)
        read = complete(model, streamed=True).calls
    assert [(each.name, each.arguments) for each in read] == [(each.name, each.arguments) for each in calls]


@streamed_or_not
def test_a_call_that_groq_refuses_is_read_here_or_asked_for_again(stack, data, streamed):
    with provider(Groq) as model:
        model.script(too_many_tokens(413))
        with pytest.raises(AgentExecutionError, match="in a minute"):
            turn(stack, model, "Hello")
        model.script(
            too_many_tokens(413),  # Without the earlier turn, it fits.
            '!{"name": "create_task", "arguments": {"title": "One", "due_date": null}}',
            '!<function=create_task={"title": "Two"}</function>',
            "!Tool use failed: JSON does not match the expected schema for tool calls",
            "Added.",
        )
        assert turn(stack, model, "Add two tasks", streamed)["reply"] == "Added."
    assert titles(data, "task") == ["One", "Two"]


def test_an_error_inside_a_choice_is_an_error():
    with provider(Chat) as model:
        failure = failure_of(model, Failure(200, body=_FAILED_CHOICE))
    assert (failure.code, "Busy upstream" in str(failure)) == ("model_rate_limited", True)


@streamed_or_not
@pytest.mark.parametrize(
    ("dialect", "finish", "code", "retry", "words"),
    [
        (Chat, "content_filter", "model_error", False, "content filter"),
        (Chat, "error", "model_error", True, "before it had finished"),
        (Chat, "length", "model_context_overflow", False, "either its server limits a reply's length, or its context"),
        (Gemini, "content_filter: PROHIBITED_CONTENT", "model_error", False, "PROHIBITED_CONTENT"),
        (Gemini, "function_call_filter: MALFORMED_FUNCTION_CALL", "model_error", True, "MALFORMED"),
        (DeepSeek, "insufficient_system_resource", "model_error", True, "insufficient_system_resource"),
        (OpenAI, "content_filter", "model_error", False, "content filter"),
        (OpenAI, "max_output_tokens", "model_context_overflow", False, "cut off"),
        (OpenAI, "reasoning_deadline_exceeded", "model_error", True, "deadline"),
        (OpenAI, "server_error", "model_error", True, "It said: Half"),
        (OpenAI, "invalid_prompt", "model_error", False, "It said: Half"),
        (OpenAI, "rate_limit_exceeded", "model_rate_limited", True, "It said: Half"),
        (OpenAI, "error", "model_error", True, "It said: Half"),
        (OpenAI, None, "model_error", True, "broke off"),
    ],
)
def test_a_reply_that_was_cut_is_no_reply(dialect, finish, code, retry, words, streamed):
    with provider(dialect) as model:
        failure = failure_of(model, Answer("Half", [call("look")], finish=finish), streamed)
    assert (failure.code, failure.retry, words in str(failure)) == (code, retry, True)


def test_a_reply_that_met_its_own_limit_does_not_blame_the_context():
    for extra_body, tokens in [(None, 8192), ({"max_tokens": 50}, 50)]:
        with provider(Chat, extra_body=extra_body) as model:
            usage = {"prompt_tokens": 4000, "completion_tokens": tokens}
            failure = failure_of(model, Answer("Half", finish="length", usage=usage))
        assert (failure.code, "context" in str(failure)) == ("model_error", False)
        assert f"after {tokens:,} tokens" in str(failure)


def test_the_providers_sentence_is_one_short_line_without_secrets():
    extra_body = {"reasoning_effort": "low", "auth": {"user": "open sesame"}}
    with provider(Chat, extra_body=extra_body) as model:
        for said, shown in [
            (f"Bad: {API_KEY}", "Bad: [removed]"),
            ("Got sk-proj-ab****wxyz, AIzaSyA-b_c and Bearer abc", "Got [removed], [removed] and [removed]"),
            ("Got 0123456789abcdef0123456789abcdef", "Got [removed]"),
            ("Effort low, as open sesame", "Effort low, as [removed]"),
            (r"No '/home/ann/m.gguf', ~/models/m or C:\Users\ann\m", "No '[removed]', [removed] or [removed]"),
            ("At https://ann:pw@host.example/a/b?key=abc", "At https://[removed]@host.example/a/b?key=[removed]"),
            ('Failed.\nTraceback (most recent call last):\n  File "x.py"', "Failed."),
            ("Two\r\nlines\x1b[2J\ud83d", "Two lines [2J"),
            ("meta/llama-3.1-8b-instruct-2024 at /v1/chat/completions",) * 2,
            ("long " * 100_000, "long " * 80 + "…"),
        ]:
            assert str(failure_of(model, Failure(400, said))).partition("It said: ")[2] == shown

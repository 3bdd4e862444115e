"""Tries a model with one tool call and its answer. The tool is made up, and no other is ever run."""

from collections.abc import Sequence
from dataclasses import replace

from dayloom_agent.models.factory import make_model
from dayloom_agent.models.interface import CONTEXT_OVERFLOW, Message, ModelError, ToolSpec
from dayloom_agent.models.settings import RAISE_CONTEXT, ModelSettings
from dayloom_contract.results import ToolDefinition, compact

_TOOL = ToolSpec(
    "check_connection",
    "Checks that the connection works.",
    {"type": "object", "properties": {"word": {"type": "string", "description": "Any word."}}},
)
_REQUEST = "Call check_connection with the word hello. Then say in one sentence whether it worked."
# As long as a short list of records. Its lines differ, since a small model would copy a repeated word without end.
_LOG = [f"Packet {number} came back." for number in range(80)]
_RESULT = compact({"log": _LOG, "result": "The connection works."})
_LEAST_GROWTH = 3 * len(_LOG)  # In tokens, by any tokenizer.
_SMALLEST_CONTEXT = 1_000  # A count below this is no context's size: some servers leave cached tokens out.


async def probe(settings: ModelSettings, tools: Sequence[ToolDefinition]) -> None:
    """Raise ModelError unless it works. The real `tools` are offered too, to show that they fit and compile."""
    offered = [*(ToolSpec(each["name"], each["description"], each["inputSchema"]) for each in tools), _TOOL]
    model, messages = make_model(settings), [Message("user", _REQUEST)]
    try:
        first = await model.complete(messages, offered, lambda _: None)
        calls = [replace(call, id=call.id or f"call_{number}") for number, call in enumerate(first.calls)]
        messages.append(Message("assistant", first.text, calls, provider_data=first.provider_data))
        # Even without a call the conversation goes on, since a context that is too small may be the cause.
        messages += [Message("tool", _RESULT, call_id=call.id) for call in calls] or [Message("user", _RESULT)]
        second = await model.complete(messages, offered, lambda _: None)
    finally:
        await model.close()
    if _SMALLEST_CONTEXT <= second.input_tokens < first.input_tokens + _LEAST_GROWTH:
        text = f"The server cut the conversation to {second.input_tokens:,} tokens without saying so."
        raise ModelError(CONTEXT_OVERFLOW, f"{text} Give the model a larger context. {RAISE_CONTEXT}")
    if not calls:
        advice = f"Set {settings.place_of('model')} to one that can call tools."
        raise ModelError("model_error", f"The model did not call the tool that it was asked to. {advice}")
    if not second.text.strip():
        raise ModelError("model_empty_reply", "The model called the tool, but gave no answer. Try another model.")

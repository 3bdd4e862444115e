"""The Chat Completions protocol, as Ollama, llama.cpp, vLLM, Gemini, DeepSeek, Mistral and others speak it."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk, ChatCompletionFunctionToolParam
from openai.types.chat.chat_completion_chunk import ChoiceDelta, ChoiceDeltaToolCall
from openai.types.shared_params import FunctionDefinition

from dayloom_agent.models.failures import check_finish, error_in, refusal
from dayloom_agent.models.fragments import joined
from dayloom_agent.models.interface import Message, OnText, Reply, ToolCall, ToolSpec
from dayloom_agent.models.openai_client import OpenAIClient, arguments_text, valid_text
from dayloom_contract.results import Json

Chunks = Sequence[ChatCompletion | ChatCompletionChunk]  # A reply that is not streamed is read as one chunk.


class OpenAIChat(OpenAIClient):
    """Servers refuse what others demand, and only its complaint tells which kind a server is."""

    _asks_for_usage, _needs_short_ids = True, False

    async def _ask(self, messages: Sequence[Message], tools: Sequence[ToolSpec], on_text: OnText) -> Reply:
        sent = [_message(each) for each in messages]
        while True:
            if self._needs_short_ids:
                _shorten_ids(sent)
            asked_so = self._asks_for_usage, self._needs_short_ids
            try:
                return await self._send(sent, tools, on_text)
            except openai.APIError as error:
                if tools and (call := _refused_call(error.body)):
                    return Reply("", [call])
                if not isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
                    raise
                complaint = str(error.body)
                self._asks_for_usage &= "stream_options" not in complaint  # Mistral tells the usage unasked.
                self._needs_short_ids |= "with a length of 9" in complaint
                if asked_so == (self._asks_for_usage, self._needs_short_ids) and not _add_placeholders(sent, complaint):
                    raise

    async def _send(self, messages: list[Json], tools: Sequence[ToolSpec], on_text: OnText) -> Reply:
        # As the extra body, since the SDK would walk every message and schema in Python on each call.
        body: Json = {"messages": messages, **(self._settings.extra_body or {})}
        if tools:
            body["tools"] = [_tool(tool) for tool in tools]
        request: Json = {"model": self._settings.model, "messages": [], "extra_body": body}
        create = self._client.chat.completions.create
        if on_text is None:
            # Some local servers give a whole reply no finish reason. A stream without one has broken off.
            return self._reply([await create(**request)], default_finish="stop")
        chunks: list[ChatCompletionChunk] = []
        request |= {"stream_options": {"include_usage": True}} if self._asks_for_usage else {}
        async with await create(**request, stream=True) as stream:
            async for chunk in stream:
                chunks.append(chunk)
                if text := _text(_deltas([chunk])):
                    on_text(text)
        return self._reply(chunks, default_finish=None)

    def _reply(self, chunks: Chunks, default_finish: str | None) -> Reply:
        choices = [chunk.choices[0] for chunk in chunks if chunk.choices]
        if error := _last(choices, "error"):  # OpenRouter's.
            raise refusal(error, self._settings)
        deltas, usage = _deltas(chunks), _last(chunks, "usage")
        calls = _pieces_by_call([piece for delta in deltas for piece in delta.tool_calls or ()])
        on_message, on_calls = (
            _unknown_fields(deltas) | _thinking(deltas),
            [_unknown_fields(pieces) for pieces in calls],
        )
        reply = Reply(
            _text(deltas),
            [_tool_call(pieces) for pieces in calls],
            int((usage and usage.prompt_tokens) or 0),
            int((usage and usage.completion_tokens) or 0),
            self._provider_data(message=on_message, calls=on_calls) if on_message or any(on_calls) else None,
        )
        check_finish(_last(choices, "finish_reason") or default_finish, reply, self._settings)
        return reply


def _deltas(chunks: Chunks) -> list[ChoiceDelta]:
    choices = (chunk.choices[0] for chunk in chunks if chunk.choices)
    return [delta for each in choices if (delta := getattr(each, "delta", None) or getattr(each, "message", None))]


def _last(objects: Sequence[object], field: str) -> Any:
    return next(filter(None, (getattr(each, field, None) for each in reversed(objects))), None)


def _text(deltas: list[ChoiceDelta]) -> str:
    return valid_text("".join(_text_in(delta.content) or delta.refusal or "" for delta in deltas))


def _text_in(content: str | list[Json] | None) -> str:
    """Mistral's reasoning models send a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _thinking(deltas: list[ChoiceDelta]) -> Json:
    """The parts of `content` that are Mistral's reasoning, as the one part that it wants back."""
    contents: list[Any] = [delta.content for delta in deltas]
    parts = [part for each in contents if isinstance(each, list) for part in each if part.get("type") == "thinking"]
    text = "".join(_text_in(part.get("thinking")) for part in parts)
    return {"content": [{**parts[-1], "thinking": [{"type": "text", "text": text}]}]} if text else {}


def _pieces_by_call(pieces: list[ChoiceDeltaToolCall]) -> list[list[ChoiceDeltaToolCall]]:
    calls: list[list[ChoiceDeltaToolCall]] = []
    at_index: dict[int, list[ChoiceDeltaToolCall]] = {}
    for piece in pieces:
        index = getattr(piece, "index", None) or 0
        if index not in at_index or _starts_another(piece, at_index[index]):
            at_index[index] = []
            calls.append(at_index[index])
        at_index[index].append(piece)
    return calls


def _starts_another(piece: ChoiceDeltaToolCall, before: list[ChoiceDeltaToolCall]) -> bool:
    """Some servers number all calls 0, or not at all. Others repeat a call's name with each piece of it."""
    new = _tool_call([piece])
    first = next((call for each in before if (call := _tool_call([each])).name), None) if new.name else None
    if first is None:
        return False
    if new.name != first.name or (new.id and first.id and new.id != first.id):
        return True
    return new.arguments.lstrip().startswith("{") and _object_in(_tool_call(before).arguments) is not None


def _object_in(text: str) -> Json | None:
    try:
        return found if isinstance(found := json.loads(text), dict) else None
    except (ValueError, RecursionError):
        return None


def _refused_call(body: object) -> ToolCall | None:
    """Groq refuses a call that does not fit its schema, and quotes it. The agent takes more, and says what is wrong."""
    error = error_in(body)
    written = str(error.get("failed_generation") if error.get("code") == "tool_use_failed" else "").strip()
    if tagged := re.fullmatch(r"<function=(\w+)[^{]*(\{.*\})[^}]*", written, re.DOTALL):
        call: Json | None = {"name": tagged[1], "arguments": _object_in(tagged[2])}
    else:
        call = _object_in(written)
    match call:
        case {"name": str(name), "arguments": dict(arguments)}:
            return ToolCall("", valid_text(name), arguments_text(arguments))
    return None


def _tool_call(pieces: list[ChoiceDeltaToolCall]) -> ToolCall:
    functions = [piece.function for piece in pieces if piece.function]
    arguments = "".join(arguments_text(each.arguments) for each in functions)
    call_id = next((each.id for each in pieces if each.id), "")
    return ToolCall(valid_text(call_id), valid_text(_last(functions, "name")), arguments)


def _unknown_fields(pieces: Sequence[openai.BaseModel]) -> Json:
    """What a provider has added to the protocol, such as reasoning or a signature. `index` only gives the order."""
    fields = joined([piece.model_extra for piece in pieces]) or {}
    return {key: value for key, value in fields.items() if value is not None and key != "index"}


def _message(message: Message) -> Json:
    data = message.provider_data or {"message": {}, "calls": [{}] * len(message.calls)}
    sent: Json = {**data["message"], "role": message.role, "content": message.text}
    if thinking := data["message"].get("content"):
        sent["content"] = thinking + [{"type": "text", "text": message.text}] * bool(message.text)
    if message.call_id:
        sent["tool_call_id"] = message.call_id
    if message.calls:
        sent["tool_calls"] = [
            {**unknown, "id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call, unknown in zip(message.calls, data["calls"], strict=True)
        ]
    return sent


def _shorten_ids(messages: list[Json]) -> None:
    """Mistral takes only nine letters or digits, also for the calls of another model."""
    places = [(call, "id") for each in messages for call in each.get("tool_calls", ())]
    for place, key in places + [(each, "tool_call_id") for each in messages if "tool_call_id" in each]:
        if not re.fullmatch("[a-zA-Z0-9]{9}", place[key]):
            place[key] = hashlib.sha256(place[key].encode()).hexdigest()[:9]


def _add_placeholders(messages: list[Json], complaint: str) -> bool:
    """Fill in a field that the server demands even of messages that it did not write. False if none is missing."""
    said = [each for each in messages if each["role"] == "assistant"]
    placeholder: object
    if "thought_signature" in complaint:  # Gemini documents this value, for each round's first call.
        name, placeholder = "extra_content", {"google": {"thought_signature": "skip_thought_signature_validator"}}
        said = [each["tool_calls"][0] for each in said if "tool_calls" in each]
    elif "reasoning_content" in complaint:  # DeepSeek takes any text but an empty one.
        name, placeholder = "reasoning_content", " "
    else:
        return False
    lacking = [each for each in said if not each.get(name)]
    for each in lacking:
        each[name] = placeholder
    return bool(lacking)


def _tool(tool: ToolSpec) -> ChatCompletionFunctionToolParam:
    function = FunctionDefinition(name=tool.name, description=tool.description, parameters=tool.schema)
    return {"type": "function", "function": function}

"""Reads a model's call as the services would, then checks it against the discovered schema."""

import json
import math
from collections.abc import Mapping

from jsonschema.exceptions import best_match

from dayloom_agent.conversation import Call
from dayloom_agent.gateway import Tool
from dayloom_agent.models.interface import ToolCall
from dayloom_contract.arguments import LARGEST_INTEGER, read_arguments
from dayloom_contract.results import Json, compact
from dayloom_errors import DayloomError, invalid, not_found, quoted

_UNREADABLE = "The model sent a call that Dayloom could not read."


def read_call(proposed: ToolCall, tools: Mapping[str, Tool]) -> Call:
    """The call, with a `refusal` if it is not fit to send."""
    tool = tools.get(proposed.name)
    call = Call(
        id=proposed.id,
        tool=proposed.name or "unnamed",
        effect=tool.effect if tool else None,
        arguments={},
        status="waiting",
        result=None,
    )
    try:
        raw = _parse(proposed.arguments)
        call["arguments"] = {name: _storable(value) for name, value in raw.items()}
        if tool is None:
            raise not_found(
                f"The tool {quoted(proposed.name)} was not found. There are: {', '.join(tools)}.",
                reason="no_such_tool",
                plain="There is no such tool now. Its service may be down.",
            )
        arguments = read_arguments(tool.schema, raw)
        if problem := best_match(tool.validator.iter_errors(arguments)):
            name = problem.path[0] if problem.path else "The call"
            raise invalid(
                f"{name} must meet {problem.validator}: {quoted(problem.validator_value)}.", plain=_UNREADABLE
            )
        call["arguments"] = arguments
    except DayloomError as error:
        call["refusal"] = error.result()
    return call


def _parse(text: str) -> Json:
    try:
        raw = json.loads(text.strip() or "{}")
        compact(raw).encode()  # Fails on half of a surrogate pair.
    except (ValueError, RecursionError):
        raw = None
    if not isinstance(raw, dict):
        raise invalid(f"The arguments must be one JSON object, not {quoted(text)}.", plain=_UNREADABLE)
    return raw


def _storable(value: object) -> object:
    """A refused call is kept and shown too, but JSON cannot hold every number, nor any depth."""
    if isinstance(value, int | float):
        return value if abs(value) <= LARGEST_INTEGER and math.isfinite(value) else compact(value)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return value
    return value if value is None or isinstance(value, str) else compact(value)

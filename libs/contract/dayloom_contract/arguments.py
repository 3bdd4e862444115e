"""Read a tool's arguments the way hosts really send them.

Everything is driven by the tool's flat input schema, so the agent reads a call exactly as the services do.
"""

import difflib
import json
import re
from collections.abc import Mapping
from typing import Any

from dayloom_contract.results import Json
from dayloom_errors import DayloomError, Wording, argument, for_model, invalid, quoted

HOST_KEYS = frozenset({"toolCallId", "sessionId", "chatInput", "action"})
LARGEST_INTEGER = 2**53 - 1  # The largest that every JSON parser keeps exactly.

_INTEGER = re.compile(r"[+-]?[0-9]{1,30}")
NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


def read_arguments(schema: Json, raw: Mapping[str, Any]) -> Json:
    """Return the arguments that were given, each of its schema's type, or raise a validation error."""
    properties, required = schema.get("properties", {}), schema.get("required", ())
    arguments = {}
    for name, value in raw.items():
        if name in properties:
            given = not _means_not_given(properties[name], value, optional=name not in required)
            if given and (read := _read(name, properties[name], value)) != []:
                arguments[name] = read
        elif name not in HOST_KEYS:
            known = list(properties)
            hint = f" Did you mean {nearest(name, known)}? The arguments are: {', '.join(known)}." if known else ""
            plain = f"Dayloom knows no field called {quoted(name)}."
            raise invalid(f"Unknown argument {quoted(name)}.{hint}", reason="unknown_argument", plain=plain)
    for name in required:
        if name not in arguments:
            text = argument(name) + " is required, and may not be empty."
            text += for_model(f" {properties[name]['description']}")
            raise invalid(text, name, reason="missing_argument")
    return arguments


def nearest(name: str, choices: list[str]) -> str:
    """The choice that a mistyped name most likely meant."""

    def likeness(choice: str) -> float:
        # A word of the name counts too, so that "deu" finds due_date. Sorting forgives swapped letters.
        typed = name[:60].lower()
        return max(
            difflib.SequenceMatcher(None, typed, part).ratio()
            + difflib.SequenceMatcher(None, sorted(typed), sorted(part)).ratio()
            for part in (choice, *choice.split("_"))
        )

    return max(choices, key=likeness)


def _means_not_given(spec: Json, value: Any, *, optional: bool) -> bool:
    if value == "":
        return spec.get("minLength") != 0
    if value is None or value == []:
        return True
    if not optional or isinstance(value, bool):
        return False
    if spec["type"] == "integer":
        return value in (0, "0") and spec.get("minimum", 0) != 0
    return bool(value == 0 and "enum" in spec)


def _read(name: str, spec: Json, value: Any) -> Any:
    match spec["type"]:
        case "integer":
            return _integer(name, spec, value)
        case "boolean":
            return _boolean(name, value)
        case "array":
            return _array(name, spec, value)
        case "string":
            return _choice(name, spec["enum"], value) if "enum" in spec else _text(name, spec, value)
    return value


def _integer(name: str, spec: Json, value: Any) -> int:
    low, high = spec.get("minimum", 0), spec.get("maximum", LARGEST_INTEGER)
    digits = isinstance(value, str) and _INTEGER.fullmatch(value.strip())
    number = int(value) if digits or (isinstance(value, float) and value.is_integer()) else value
    if type(number) is not int or not low <= number <= high:
        raise invalid(argument(name) + f" must be a whole number from {low} to {high:,}, not {quoted(value)}.", name)
    return number


def _boolean(name: str, value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "false", "1", "0"):
        raise invalid(argument(name) + f" must be true or false, not {quoted(value)}.", name)
    return word in ("true", "1")


def _choice(name: str, choices: list[str], value: Any) -> str:
    word = re.sub(r"[\s-]+", "_", value.strip().lower()) if isinstance(value, str) else None
    if word not in choices:
        known = Wording(", ".join(choices), ", ".join(each.replace("_", " ") for each in choices))
        raise invalid(argument(name) + " must be one of " + known + ", not " + quoted(value) + ".", name)
    return str(word)


def _text(name: str, spec: Json, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise invalid(argument(name) + f" must be text, not {quoted(value)}.", name)
    return checked_text(name, str(value), spec.get("maxLength"))


def checked_text(name: str, text: str, limit: int | None = None, field: str | None = None) -> str:
    """Refuse text that is too long, or that a database cannot store."""
    if limit and len(text) > limit:
        raise invalid(argument(name) + f" has {len(text):,} characters, and the limit is {limit:,}.", field or name)
    if NOT_TEXT.search(text):
        raise invalid(
            argument(name) + " holds a NUL character or half of a surrogate pair. Use plain text.", field or name
        )
    return text


def _array(name: str, spec: Json, value: Any) -> list[Any]:
    items = _items_of(name, value) if isinstance(value, str) else value
    if of_numbers := spec["items"]["type"] == "integer":
        items = [items] if type(items) is int else items
    if not isinstance(items, list):
        raise invalid(
            argument(name) + f" must be a list of {'numbers' if of_numbers else 'text'}, not {quoted(value)}.", name
        )
    if len(items) > spec.get("maxItems", len(items)):
        raise invalid(argument(name) + f" has {len(items):,} items, and the limit is {spec['maxItems']:,}.", name)
    try:
        return [_read(f"An item of {name}", spec["items"], item) for item in items if item not in ("", None)]
    except DayloomError as error:
        raise invalid(str(error), name, plain=error.plain) from None


def _items_of(name: str, text: str) -> Any:
    if not text.lstrip().startswith("["):
        return [part.strip() for part in text.split(",")]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise invalid(argument(name) + " starts like a JSON list but is not one. Send a list of text.", name) from None

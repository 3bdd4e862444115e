"""What differs between two versions of a record, short enough to show."""

from collections.abc import Mapping
from typing import Any

from dayloom_contract.results import Diff
from dayloom_records.storage.deltas import common_start

_CHARACTERS, _CONTEXT, _ITEMS = 200, 40, 15
_DERIVED = ("weekday", "occurrence")


def diff_of(before: Mapping[str, Any], after: Mapping[str, Any]) -> Diff:
    """Of two sets of fields as tools return them."""
    found: Diff = {}
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if old != new and name not in _DERIVED:
            found[name] = {"from": _short(old, new), "to": _short(new, old)}
    return found


def field_names(diff: Diff) -> str:
    """For a message, such as "; changed due date, priority"."""
    return f"; changed {', '.join(name.replace('_', ' ') for name in diff)}" if diff else ""


def _short(value: Any, other: Any) -> Any:
    """A long text is shown from near its first difference. A long list, or one of exceptions, by what is new in it."""
    if isinstance(value, str) and max(len(value), len(other or "")) > _CHARACTERS:
        start = max(common_start(value, other or "") - _CONTEXT, 0)
        return (
            ("…" if start else "") + value[start : start + _CHARACTERS] + ("…" if value[start + _CHARACTERS :] else "")
        )
    if isinstance(value, list) and (len(value) > _ITEMS or any(isinstance(each, dict) for each in value)):
        own = [each for each in value if each not in (other or ())][:_ITEMS]
        return [{k: _short(v, None) for k, v in each.items()} if isinstance(each, dict) else each for each in own]
    return value

"""The `diff` that programs and models get: each changed field from and to, kept short.

What a person is shown comes from `dayloom_wording.comparison` instead.
"""

from collections.abc import Mapping
from typing import Any

from dayloom_contract.differences import Place
from dayloom_contract.results import Diff, counted
from dayloom_wording.edits import changed_places

_CHARACTERS, _PLACES, _ITEMS = 200, 5, 15
_COUNT_CHARACTERS = 30  # Room for saying how much of a place is left out.
_DERIVED = ("weekday", "occurrence")


def diff_of(before: Mapping[str, Any], after: Mapping[str, Any]) -> Diff:
    """Of two sets of fields as tools return them."""
    found: Diff = {}
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if old != new and name not in _DERIVED:
            was, now = _short(old, new)
            found[name] = {"from": was, "to": now}
    return found


def _short(old: Any, new: Any) -> tuple[Any, Any]:
    if isinstance(old or new, list):
        return _items(old, new), _items(new, old)
    if not isinstance(old or new, str) or max(len(old or ""), len(new or "")) <= _CHARACTERS:
        return old, new
    places = changed_places(old or "", new or "")
    more = [f"[{counted(len(places) - _PLACES, 'more changed place')}]"] if places[_PLACES:] else []
    was = [_excerpt(each, each["removed"]) for each in places[:_PLACES]]
    now = [_excerpt(each, each["added"]) for each in places[:_PLACES]]
    return old and " ".join(was + more), new and " ".join(now + more)


def _excerpt(place: Place, text: str) -> str:
    """Both sides of a place get the same context, so they differ only where the texts do."""
    room = _CHARACTERS - len(place["before"]) - len(place["after"])
    if len(text) > room:
        kept = room - _COUNT_CHARACTERS
        text = f"{text[:kept]}[{counted(len(text) - kept, 'more character')}]"
    return place["before"] + text + place["after"]


def _items(items: list[Any] | None, others: list[Any] | None) -> list[Any] | None:
    """A long list, or one of a series' exceptions, is shown by the items that the other side lacks."""
    if not items or (len(items) <= _ITEMS and not isinstance(items[0], dict)):
        return items
    own = [each for each in items if each not in (others or ())][:_ITEMS]
    if not isinstance(items[0], dict):
        return own
    twins = {each["occurrence"]: each for each in others or ()}
    return [_exception(each, twins.get(each["occurrence"], {})) for each in own]


def _exception(fields: Mapping[str, Any], twin: Mapping[str, Any]) -> dict[str, Any]:
    """A long text that is the same in its twin has no changed place, so it is shown from its start."""
    return {name: _short(each, None if each == twin.get(name) else twin.get(name))[0] for name, each in fields.items()}

"""A change to a long text or a long list: in a few words for a summary, or line by line."""

import difflib
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any, NamedTuple

from dayloom_contract.results import counted
from dayloom_records.storage.deltas import common_start
from dayloom_wording.changes import field_words, in_quotes, value_words

_CHARACTERS, _LAST_CHARACTERS, _CONTEXT, _ITEMS = 200, 60, 30, 15
_MOST_COMPARED_LINES = 1000  # difflib can take cubic time.


class Words(NamedTuple):
    text: str
    is_cut: bool = False


def is_long(value: Any) -> bool:
    return isinstance(value, str | list) and len(value) > (_CHARACTERS if isinstance(value, str) else _ITEMS)


def in_few_words(name: str, old: Any, new: Any, zone: tzinfo) -> Words:
    if isinstance(old or new, list):
        return _list_words(name, old or [], new or [], zone)
    return _text_words(field_words(name), old or "", new or "")


def line_by_line(name: str, old: Any, new: Any, zone: tzinfo) -> Iterator[str]:
    """Each line or item that goes, after a minus, and each that comes, after a plus."""
    sides = (each.split("\n") if each and isinstance(each, str) else list(each or ()) for each in (old, new))
    for sign, item in _changed(*sides):
        yield f"{sign} {value_words(name, item, zone) if isinstance(old or new, list) else in_quotes(item)}"


def _text_words(field: str, old: str, new: str) -> Words:
    """It shows all from the first difference to the last, so that a small edit cannot hide another."""
    if old and new.startswith(old):
        shown = [_excerpt(new[len(old) :])]
        text = f"{field}: adds {shown[0].text} at the end"
    else:
        start = common_start(old, new)
        end = common_start(old[start:][::-1], new[start:][::-1])
        start, end = max(start - _CONTEXT, 0), max(end - _CONTEXT, 0)
        shown = [_excerpt("…" * bool(start) + each[start : len(each) - end] + "…" * bool(end)) for each in (old, new)]
        text = f"{field}: {shown[0].text} → {shown[1].text}"
    if any(each.is_cut for each in shown):
        return Words(f"{text}; the {field} goes from {len(old):,} to {counted(len(new), 'character')}", True)
    return Words(text)


def _excerpt(text: str) -> Words:
    if len(text) <= _CHARACTERS:
        return Words(in_quotes(text) if text else "none")
    return Words(f"{in_quotes(text[: _CHARACTERS - _LAST_CHARACTERS])} … {in_quotes(text[-_LAST_CHARACTERS:])}", True)


def _list_words(name: str, old: list[Any], new: list[Any], zone: tzinfo) -> Words:
    parts, is_cut = [], False
    for verb, side, other in (("loses", old, set(new)), ("gains", new, set(old))):
        if items := [each for each in side if each not in other]:
            more = f" and {len(items) - _ITEMS:,} more" if is_long(items) else ""
            parts.append(f"{verb} {value_words(name, items[:_ITEMS], zone)}{more}")
            is_cut |= bool(more)
    return Words(f"{field_words(name)}: {', and '.join(parts) or 'the same, rearranged'}", is_cut)


def _changed(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    for _ in range(2):  # Drop the lines that both end with, and then those that both begin with.
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        old.reverse()
        new.reverse()
    spans = [(0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= _MOST_COMPARED_LINES:
        spans = [each[1:] for each in difflib.SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    for old_start, old_end, new_start, new_end in spans:
        yield from (("-", line) for line in old[old_start:old_end])
        yield from (("+", line) for line in new[new_start:new_end])

"""Three-way merges: two sides have each changed one base, and the result has the changes of both."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

Merger = Callable[[Any, Any, Any], Any]  # Of a base, ours and theirs. It raises Clash.

_MOST_PAIRS = 100_000  # Of lines for difflib to compare. Its time grows with their number, or faster.


class Clash(Exception):
    """Both sides changed the same line or item, in different ways."""


class _Edit(NamedTuple):
    """These lines take the place of the base's from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merged_lines(base: str | None, ours: str | None, theirs: str | None) -> str | None:
    """Edits to neighbouring lines are no clash. Where both sides add lines in one place, theirs come first."""
    old, *sides = (text.split("\n") if text else [] for text in (base, theirs, ours))
    their_edits, our_edits = (list(_edits(old, side)) for side in sides)
    removed_by_both = {old[each.start] for each in set(their_edits) & set(our_edits) if not each.lines}
    if any(line.strip() and line in removed_by_both for each in (*their_edits, *our_edits) for line in each.lines):
        raise Clash  # One side removed a line that the other moved.
    by_place: dict[tuple[int, int], tuple[str, ...]] = {}
    for start, end, lines in (*their_edits, *our_edits):
        other = by_place.get((start, end), lines)
        if other != lines and start != end:
            raise Clash
        by_place[start, end] = _both_additions(other, lines)
    merged: list[str] = []
    done = 0
    for (start, end), lines in sorted(by_place.items()):
        if start < done:
            raise Clash
        merged += [*old[done:start], *lines]
        done = end
    return "\n".join([*merged, *old[done:]]) or (None if None in (ours, theirs) else "")


def merged_items(
    base: Iterable[str], ours: Iterable[str], theirs: Iterable[str], name: Callable[[str], Hashable] = str
) -> tuple[str, ...]:
    """In our order. An item that they added follows the one that it follows there. Items of one `name` are one item."""
    old, own, other = (_by_name(items, name) for items in (base, ours, theirs))
    order, place = list(own), 0
    for key in other:
        if key not in own:
            order.insert(place, key)
        place = order.index(key) + 1
    merged = []
    for key in order:
        changes = {own.get(key), other.get(key)} - {old.get(key)}
        if len(changes) > 1:
            raise Clash
        merged.append(changes.pop() if changes else old[key])
    return tuple(item for item in merged if item is not None)


def _by_name(items: Iterable[str], name: Callable[[str], Hashable]) -> dict[tuple[Hashable, int], str]:
    """The number keeps items of one name apart, such as two attendees called Kim."""
    found, seen = {}, Counter[Hashable]()
    for item in items:
        seen[key := name(item)] += 1
        found[key, seen[key]] = item
    return found


def _both_additions(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """If one holds all of the other, nothing is added twice."""
    shorter, longer = sorted((first, second), key=len)
    rest = iter(longer)
    return longer if all(line in rest for line in shorter) else first + second


def _edits(old: Sequence[str], new: Sequence[str]) -> Iterator[_Edit]:
    """Each as small as it can be, so that it is in the way of as little as possible."""
    for start, end, lines in _differences(old, new):
        if len(lines) in (0, end - start):
            each_line = (_Edit(start + n, start + n + 1, lines[n : n + 1]) for n in range(end - start))
            yield from (each for each in each_line if each.lines != (old[each.start],))
        else:
            yield _Edit(start, end, lines)


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[_Edit]:
    """A long text is cut at lines that both have just once. A long part with no such line counts as one edit."""
    is_long = len(old) * len(new) > _MOST_PAIRS
    start = new_start = 0
    for end, new_end in [*(_anchors(old, new) if is_long else ()), (len(old), len(new))]:
        was, now = old[start:end], new[new_start:new_end]
        if was != now:
            first = _common_start(was, now)
            last = _common_start(was[first:][::-1], now[first:][::-1])
            was, now, start = was[first : len(was) - last], now[first : len(now) - last], start + first
            if 1 < len(was) * len(now) <= _MOST_PAIRS:
                steps = SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
                yield from (_Edit(start + a, start + b, tuple(now[c:d])) for tag, a, b, c, d in steps if tag != "equal")
            else:
                yield _Edit(start, start + len(was), tuple(now))
        start, new_start = end + 1, new_end + 1


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(one), len(other)))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The places, in both texts, of the most lines that each has once and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: number for number, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []  # For each length, the earliest place in `new` at which a run of that length ends.
    runs = []
    for number, line in enumerate(old):
        if (place := places.get(line)) is not None:
            length = bisect_left(ends, place)
            ends[length : length + 1] = [place]
            runs.append((length, number, place))
    longest: list[tuple[int, int]] = []
    for length, number, place in reversed(runs):
        if length == len(ends) - len(longest) - 1:
            longest.append((number, place))
    return longest[::-1]

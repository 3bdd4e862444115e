"""Where two texts differ, found in a bounded time. Merges, stored deltas and all that shows a change share this."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from dayloom_contract.differences import Place

_MOST_PAIRS = 100_000  # Of lines for difflib to compare. Its time grows with their number, or faster.
_MOST_PAIRS_IN_ALL = 1_000_000  # In all parts of one text, since a text can have thousands.
_MOST_BY_WORD = 20_000  # Characters in all changed lines. Beyond it, neighbouring changed lines are one place.
_CONTEXT = 30  # Characters on either side of a place.
_NEAR = 12  # Changed words with no more characters between them are one place.
_LONGEST_WORD = 20  # Some scripts have no spaces, so a longer run of letters counts as several words.
_WORD = re.compile(rf"\S{{1,{_LONGEST_WORD}}}\s*|\s+")
_CUT_WORD = re.compile(rf"\S{{0,{_LONGEST_WORD}}}\s+")  # At the edge of a context, read from that edge.
_LINE_END = re.compile(r"(\r\n?|\n)")
_LETTERS = re.compile(rf"\w{{0,{_LONGEST_WORD}}}")


class Edit(NamedTuple):
    """These lines take the place of the base's from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


class _Span(NamedTuple):
    """This text takes the place of the old text's characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def changed_places(old: str, new: str) -> list[Place]:
    """Every place at which the texts differ, in order. The context of a place holds only text that both have."""
    first, last = common_ends(old, new)
    start = old.rfind("\n", 0, first) + 1
    last = len(old) - (old.find("\n", len(old) - last) + 1 or len(old))
    old_lines, new_lines = (each[start : len(each) - last].splitlines(keepends=True) for each in (old, new))
    spans = list(_spans(old_lines, new_lines, start))
    if sum(each.end - each.start + len(each.text) for each in spans) <= _MOST_BY_WORD:
        spans = [part for each in spans for part in _by_word(old, each)]
    spans = [_narrowed(old, each) for each in spans if each.text != old[each.start : each.end]]
    ends, starts = [0, *(each.end for each in spans)], [*(each.start for each in spans), len(old)]
    return [
        Place(before=_before(old, earlier, start), removed=old[start:end], added=text, after=_after(old, end, later))
        for (start, end, text), earlier, later in zip(spans, ends, starts[1:], strict=False)
    ]


def edits(old: Sequence[str], new: Sequence[str]) -> Iterator[Edit]:
    """A long text is cut at lines that both have just once. A long part with no such line counts as one edit."""
    is_long = len(old) * len(new) > _MOST_PAIRS
    start = new_start = 0
    pairs_left = _MOST_PAIRS_IN_ALL
    for end, new_end in [*(_anchors(old, new) if is_long else ()), (len(old), len(new))]:
        was, now = old[start:end], new[new_start:new_end]
        if was != now:
            first, last = common_ends(was, now)
            was, now, start = was[first : len(was) - last], now[first : len(now) - last], start + first
            if 1 < (pairs := len(was) * len(now)) <= min(_MOST_PAIRS, pairs_left):
                pairs_left -= pairs
                steps = SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
                yield from (Edit(start + a, start + b, tuple(now[c:d])) for tag, a, b, c, d in steps if tag != "equal")
            else:
                yield Edit(start, start + len(was), tuple(now))
        start, new_start = end + 1, new_end + 1


def with_line_feeds(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text


def with_line_ends_of(old: str, new: str) -> str:
    """`new` has LF for every line end. Kept lines get theirs back, and new ones the text's usual one."""
    if "\r" not in old:
        return new
    parts = _LINE_END.split(old)
    found = list(zip(parts[::2], parts[1::2], strict=False))
    [(usual, _)] = Counter(end for _, end in found).most_common(1)
    ends: defaultdict[str, deque[str]] = defaultdict(deque)
    for line, end in found:
        ends[line].append(end)
    *whole, last = new.split("\n")
    return "".join(line + (ends[line].popleft() if ends[line] else usual) for line in whole) + last


def common_ends(one: Sequence[str], other: Sequence[str]) -> tuple[int, int]:
    """How many characters or lines both begin with, and how many of the rest both end with."""
    first = _common_start(one, other)
    return first, _common_start(one[first:][::-1], other[first:][::-1])


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    """Comparing slices is much quicker than a loop."""
    return bisect_left(range(min(len(one), len(other))), True, key=lambda n: one[: n + 1] != other[: n + 1])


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


def _spans(old: list[str], new: list[str], start: int) -> Iterator[_Span]:
    """The edits to these lines or words, the first of which is at `start` in the old text."""
    offsets = list(accumulate(map(len, old), initial=start))
    return (_Span(offsets[each.start], offsets[each.end], "".join(each.lines)) for each in edits(old, new))


def _by_word(old: str, lines: _Span) -> list[_Span]:
    spans: list[_Span] = []
    for each in _spans(_WORD.findall(old[lines.start : lines.end]), _WORD.findall(lines.text), lines.start):
        if spans and each.start - (last := spans[-1]).end <= _NEAR:
            spans[-1] = _Span(last.start, each.end, last.text + old[last.end : each.start] + each.text)
        else:
            spans.append(each)
    return spans


def _narrowed(old: str, span: _Span) -> _Span:
    """Without what both sides begin and end with, but a changed word stays whole."""
    was, now = old[span.start : span.end], span.text
    first, last = common_ends(was, now)
    if any(each[first : first + 1].isalnum() for each in (was, now)):
        first -= _letters(was[:first][::-1])
    if any(each[: len(each) - last][-1:].isalnum() for each in (was, now)):
        last -= _letters(was[len(was) - last :])
    return _Span(span.start + first, span.end - last, now[first : len(now) - last])


def _letters(text: str) -> int:
    """How many letters it begins with."""
    return len(found[0]) if (found := _LETTERS.match(text)) else 0


def _before(old: str, earliest: int, end: int) -> str:
    """It goes back to the start of the line. At the start of a line, it is the end of the line above."""
    start = max(earliest, end - _CONTEXT)
    start = old.rfind("\n", start, max(end - 1, 0)) + 1 or start
    if start > earliest and not old[start - 1].isspace() and (cut_word := _CUT_WORD.match(old, start, end)):
        start = cut_word.end()
    return "…" * bool(start) + old[start:end]


def _after(old: str, start: int, latest: int) -> str:
    text = old[start : min(latest, start + _CONTEXT)].partition("\n")[0]
    if (end := start + len(text)) < latest and not old[end].isspace() and (cut_word := _CUT_WORD.match(text[::-1])):
        text = text[: -cut_word.end()]
    return text + "…" * (start + len(text) < len(old))

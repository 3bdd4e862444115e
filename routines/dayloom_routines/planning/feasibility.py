"""Whether all the work can be done by its deadlines, and how. Times are minutes since 1970.

Blocks have a least length, which makes this bin packing: no quick method is always right. So there are three steps.
Counting the minutes rules out most impossible cases, first fit solves most others, and two searches decide the rest.
The first is quick with many tasks. The second finds the exact lengths that a few tasks with no slack may need.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import islice, pairwise
from math import gcd
from operator import itemgetter
from typing import NamedTuple

from dayloom_routines.planning.flow import share_out

SHORTEST_BLOCK, LONGEST_BLOCK = 30, 120
# Each search divides its effort by the size of the problem, so a few tasks are searched much further than many.
# They are counts and not times, so that every run gives the same answer.
_ORDERS_EFFORT, _GAPS_EFFORT = 60_000, 60_000
_MOST_TASKS_SEARCHED = 30  # More would make planning slow.


class Work(NamedTuple):
    """Minutes of one task that belong between two times."""

    task_id: int
    earliest: int
    deadline: int
    minutes: int


class Slot(NamedTuple):
    """Where a block of a task lies."""

    task_id: int
    start: int
    end: int


Span = tuple[int, int]
Left = Mapping[Work, int]  # The minutes that each piece of work still needs, earliest deadline first.
_Attempt = tuple[Left, Sequence[Span], list[Slot]]  # The work and the gaps that remain after some slots.
_Share = tuple[Work, Span]  # What some work has of a gap.


def block_length(left: int, room: int) -> int:
    """The longest block that fits the room and leaves no rest too short to book, or 0."""
    length = min(left, room, LONGEST_BLOCK)
    if 0 < left - length < SHORTEST_BLOCK:
        length = left - SHORTEST_BLOCK
    return length if length >= min(left, SHORTEST_BLOCK) else 0


def gaps_without(gaps: Sequence[Span], slot: Slot) -> list[Span]:
    before = list(gaps[: bisect_left(gaps, slot.start, key=itemgetter(0))])
    after = list(gaps[bisect_right(gaps, slot.end, key=itemgetter(1)) :])
    before[-1:] = [(start, min(end, slot.start)) for start, end in before[-1:]]
    after[:1] = [(max(start, slot.end), end) for start, end in after[:1]]
    return before + after


def left_after(left: Left, work: Work, slot: Slot) -> Left:
    rest = {**left, work: left[work] - (slot.end - slot.start)}
    if not rest[work]:
        del rest[work]
    return rest


def common_step(left: Left, gaps: Sequence[Span]) -> int:
    """If all work and all room come in multiples of 15 minutes, say, no other length of block needs trying.

    Sharing whole steps out among gaps is a flow problem, which has a solution in whole steps if it has any.
    """
    deadlines = {work.deadline for work in left}
    rooms = (min(end, deadline) - start for start, end in gaps for deadline in deadlines if start < deadline)
    return gcd(SHORTEST_BLOCK, *left.values(), *rooms)


def find_schedule(left: Left, gaps: Sequence[Span], *, search: bool = True) -> list[Slot] | None:
    """Slots that finish all the work on time, or None if none were found.

    `gaps` are in order and apart, and no work's `earliest` lies inside one.
    """
    if not _has_enough_minutes(left, gaps):
        return None
    free, slots, shortest = list(gaps), [], min([SHORTEST_BLOCK, *left.values()])
    for count, (work, minutes) in enumerate(left.items(), 1):
        if placed := _first_fit(work, minutes, free, shortest):
            slots += placed
        # Only the work so far is rearranged, so that work which is due later cannot use up the search's effort.
        elif search and count <= _MOST_TASKS_SEARCHED and (found := _search(islice(left.items(), count), gaps)):
            slots, free = list(found), reduce(gaps_without, found, list(gaps))
        else:
            return None
    return slots


def _has_enough_minutes(left: Left, gaps: Sequence[Span]) -> bool:
    """Before each deadline there must be as much free time as there is work due by then."""
    spare = passed = 0
    for work, minutes in left.items():
        while passed < len(gaps) and gaps[passed][1] <= work.deadline:
            spare += gaps[passed][1] - gaps[passed][0]
            passed += 1
        spare -= minutes
        part_of_next_gap = max(work.deadline - gaps[passed][0], 0) if passed < len(gaps) else 0
        if spare + part_of_next_gap < 0:
            return False
    return True


def _first_fit(work: Work, minutes: int, free: list[Span], shortest: int) -> list[Slot] | None:
    """Takes the earliest room out of `free`."""
    slots, index = [], 0
    while minutes and index < len(free):
        start, end = free[index]
        if end - start < shortest:
            del free[index]  # No work can use it, so later work need not look at it.
        elif end - start < SHORTEST_BLOCK <= minutes or start < work.earliest:
            index += 1
        elif length := block_length(minutes, min(end, work.deadline) - start):
            slots.append(Slot(work.task_id, start, start + length))
            free[index], minutes = (start + length, end), minutes - length
        else:
            index += 1
    return None if minutes else slots


def _search(left: Iterable[tuple[Work, int]], gaps: Sequence[Span]) -> Sequence[Slot] | None:
    items = tuple(left)
    last = max(work.deadline for work, _ in items)
    return _remembered_search(items, tuple(gap for gap in gaps if gap[0] < last))


@lru_cache(maxsize=256)  # A tight first week comes up again with each later task and block that is tried.
def _remembered_search(left: tuple[tuple[Work, int], ...], gaps: tuple[Span, ...]) -> Sequence[Slot] | None:
    return _try_orders(dict(left), gaps) or _try_gaps(dict(left), gaps)


def _try_orders(left: Left, gaps: Sequence[Span]) -> list[Slot] | None:
    """Fills the gaps with the longest blocks, in each order of the work, and backtracks when too few minutes remain."""
    effort = _ORDERS_EFFORT // len(left) ** 2
    stack, seen = [_next_attempts((left, gaps, []))], set()
    while stack and effort > 0:
        if (attempt := next(stack[-1], None)) is None:
            stack.pop()
            continue
        left, gaps, slots = attempt
        if not left:
            return slots
        if _has_enough_minutes(left, gaps) and (state := (gaps[0], *left.items())) not in seen:
            seen.add(state)
            stack.append(_next_attempts(attempt))
        else:
            effort -= 1
    return None


def _next_attempts(attempt: _Attempt) -> Iterator[_Attempt]:
    """Every work that can start the first gap, the most urgent first. Last, that gap is left empty."""
    left, ((start, end), *later), slots = attempt
    for work, minutes in left.items():
        if start >= work.earliest and (length := block_length(minutes, min(end, work.deadline) - start)):
            slot = Slot(work.task_id, start, start + length)
            yield left_after(left, work, slot), [(slot.end, end), *later], [*slots, slot]
    yield left, later, slots


def _try_gaps(left: Left, gaps: Sequence[Span]) -> list[Slot] | None:
    """Chooses only which gaps each work uses, and leaves the lengths to a flow. It is exact until its effort is spent.

    Where the flow gives some work too little of a gap for a block, that work must have a block there, or nothing.
    """
    deadlines = sorted({work.deadline for work in left})
    stretches = {gap: list(pairwise([gap[0], *(e for e in deadlines if gap[0] < e < gap[1]), gap[1]])) for gap in gaps}
    least = {work: min(minutes, SHORTEST_BLOCK) for work, minutes in left.items()}
    usable = {
        (work, gap): [each for each in stretches[gap] if each[1] <= work.deadline]
        for work in left
        for gap in gaps
        if work.earliest <= gap[0] <= min(gap[1], work.deadline) - least[work]
    }
    stack: list[dict[_Share, bool]] = [{}]  # Whether each share that has been chosen is to have a block.
    for _ in range(_GAPS_EFFORT // (len(usable) + len(left))):
        if not stack:
            break
        if (shares := _shares(left, least, usable, chosen := stack.pop())) is None:
            continue
        if not (short := next((each for each, minutes in shares.items() if minutes < least[each[0]]), None)):
            return list(_laid_out(shares, left, gaps))
        stack += [{**chosen, short: False}, {**chosen, short: True}]
    return None


def _shares(
    left: Left, least: Left, usable: Mapping[_Share, Sequence[Span]], chosen: Mapping[_Share, bool]
) -> Counter[_Share] | None:
    """The minutes that each work has in each gap, if they can be shared out as chosen."""
    blocks = [each for each, has_block in chosen.items() if has_block]
    rest, taken = dict(left), Counter[Span]()
    for work, gap in blocks:
        rest[work] -= least[work]
        taken[gap] += least[work]
    open_to: dict[Work, list[Span]] = {work: [] for work in left}
    for (work, gap), stretches in usable.items():
        if chosen.get((work, gap), min(rest[work], gap[1] - gap[0] - taken[gap]) >= least[work]):
            open_to[work] += stretches
    demands = [*((least[each[0]], usable[each]) for each in blocks), *((rest[each], open_to[each]) for each in left)]
    if (given := share_out(demands)) is None:
        return None
    owners, shares = [*(work for work, _ in blocks), *left], Counter[_Share]()
    for stretch, gap in sorted({(each, gap) for (_, gap), stretches in usable.items() for each in stretches}):
        for index, minutes in given[stretch].items():
            shares[owners[index], gap] += minutes
    return +shares


def _laid_out(shares: Counter[_Share], left: Left, gaps: Sequence[Span]) -> Iterator[Slot]:
    """In each gap, the work that is due first comes first."""
    for gap in gaps:
        start = gap[0]
        for work in sorted(left, key=lambda work: work.deadline):
            end = start + shares[work, gap]
            while start < end:
                yield Slot(work.task_id, start, start := start + block_length(end - start, end - start))

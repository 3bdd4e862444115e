"""Choosing the blocks. Times are minutes since 1970.

First it decides how much of each task it promises to book before the deadline. Then it keeps each existing block,
and adds each new one, only if all the promises can still be kept.

The promises do not depend on the existing blocks, and each new block depends only on the blocks before it. So a run
that finds half of another run's blocks adds exactly the other half.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from dayloom_agent.routines.planning.fitting import LONGEST, SHORTEST, Booking, Span, Work, block_length, fit, without
from dayloom_common.time.moments import NEVER

# In an overfull week most places are promised away. So at first only a few are tried, for a little optional work.
_FIRST_PLACES, _MOST_BLOCKED = 8, 2


class Slot(NamedTuple):
    task_id: int
    start: int
    end: int


class Packed(NamedTuple):
    kept: list[Slot]
    added: list[Slot]  # In the order in which they must be written.
    short: dict[int, int]  # By task, the minutes that find no room before its deadline.


@dataclass(frozen=True)
class _State:
    gaps: Sequence[Span]
    promised: Mapping[Work, int]
    optional: Mapping[Work, int]
    _needed: set[Span] = field(default_factory=set)  # Found to be needed for the promises.

    @cached_property
    def proof(self) -> list[Booking] | None:
        """One way to keep the promises, if there is any."""
        return fit(self.promised, self.gaps)

    def left(self, work: Work) -> int:
        return self.promised.get(work) or self.optional.get(work, 0)

    def after(self, booking: Booking) -> "_State":
        def reduced(left: Mapping[Work, int]) -> Mapping[Work, int]:
            if booking.work not in left:
                return left
            rest = {**left, booking.work: left[booking.work] - (booking.end - booking.start)}
            if not rest[booking.work]:
                del rest[booking.work]
            return rest

        return _State(without(self.gaps, booking.start, booking.end), reduced(self.promised), reduced(self.optional))

    def safely_after(self, booking: Booking) -> "_State | None":
        """None unless the promises can then still be kept. A search is spent only where it is sure to find a way."""
        proof, span = self.proof or (), (booking.start, booking.end)
        is_optional = booking.work in self.optional
        if is_optional and span in self._needed:
            return None
        after = self.after(booking)
        is_sure = booking in proof or (is_optional and not any(a < span[1] and span[0] < b for _, a, b in proof))
        if (after.proof if is_sure else fit(after.promised, after.gaps, search=False)) is not None:
            return after
        if is_optional:
            self._needed.add(span)
        return None

    def allows(self, booking: Booking) -> bool:
        work, start, end = booking
        left = self.left(work)
        is_free = any(opens <= start and end <= closes for opens, closes in self.gaps)
        is_block = left and block_length(left, end - start) == end - start
        return bool(is_free and is_block and work.opens <= start and end <= work.closes)


def pack(tasks: Sequence[Work], gaps: Sequence[Span], existing: Sequence[Slot], horizon: int) -> Packed:
    """`tasks` come most urgent first, and close at NEVER if they have no deadline. New blocks end by `horizon`."""
    on_time = _promises([task for task in tasks if task.closes != NEVER], gaps)
    parts = {task.task_id: list(_parts(task, on_time.get(task.task_id, 0))) for task in tasks}
    works = [work for each in parts.values() for work in each]
    state = _State(
        gaps,
        promised={work: work.minutes for work in works if work.closes != NEVER},
        optional={work: work.minutes for work in works if work.closes == NEVER},
    )
    rank = {task_id: number for number, task_id in enumerate(parts)}
    old = sorted((slot for slot in existing if slot.task_id in rank), key=lambda slot: (rank[slot.task_id], slot))
    candidates = [Booking(work, slot.start, slot.end) for slot in old for work in parts[slot.task_id]]
    kept, with_kept = _keep(state, candidates, careful=False)
    if with_kept.proof is None:
        kept, with_kept = _keep(state, candidates, careful=True)
    added, state = _fill(with_kept, works, horizon)
    short = {task.task_id: task.minutes - on_time.get(task.task_id, 0) for task in tasks if task.closes != NEVER}
    for work, minutes in state.promised.items():
        if work.closes <= horizon:
            short[work.task_id] += minutes
    return Packed(_slots(kept), _slots(added), short)


def _promises(tasks: Sequence[Work], gaps: Sequence[Span]) -> dict[int, int]:
    """Whole tasks in order, each if it fits beside those before it. The others get what is then left."""
    if fit({task: task.minutes for task in tasks}, gaps) is not None:
        return {task.task_id: task.minutes for task in tasks}
    rank = {task: number for number, task in enumerate(tasks)}
    promised: dict[Work, int] = {}
    refused: set[tuple[int, int, int]] = set()

    def fits(task: Work, minutes: int) -> bool:
        shape = (task.opens, task.closes, minutes)
        if task.closes <= task.opens or shape in refused:
            return False
        trial = {**promised, task: minutes}
        if fit({each: trial[each] for each in sorted(trial, key=rank.__getitem__)}, gaps) is None:
            refused.add(shape)
        return shape not in refused

    def largest_part(task: Work) -> int:
        sizes = range(SHORTEST, task.minutes - SHORTEST + 1)
        if not sizes or not fits(task, SHORTEST):
            return 0
        return sizes[bisect_left(sizes, True, lo=1, key=lambda minutes: not fits(task, minutes)) - 1]

    for task in tasks:
        if fits(task, task.minutes):
            promised[task] = task.minutes
    for task in tasks:
        if task not in promised and (minutes := largest_part(task)):
            promised[task] = minutes
    return {task.task_id: minutes for task, minutes in promised.items()}


def _parts(task: Work, on_time: int) -> Iterator[Work]:
    """What misses a deadline must still be done, as soon after it as there is room."""
    if on_time:
        yield task._replace(minutes=on_time)
    if task.closes == NEVER:
        yield task
    elif on_time < task.minutes:
        yield Work(task.task_id, max(task.opens, task.closes), NEVER, task.minutes - on_time)


def _keep(state: _State, candidates: Sequence[Booking], *, careful: bool) -> tuple[list[Booking], _State]:
    kept = []
    for booking in candidates:
        if state.allows(booking):
            after = state.after(booking)
            if not careful or after.proof is not None:
                kept.append(booking)
                state = after
    return kept, state


def _fill(state: _State, works: Sequence[Work], horizon: int) -> tuple[list[Booking], _State]:
    added, waiting = [], dict.fromkeys(works)
    while step := _next_block(state, waiting, horizon):
        booking, state = step
        added.append(booking)
    return added, state


def _next_block(state: _State, waiting: dict[Work, None], horizon: int) -> tuple[Booking, _State] | None:
    """The first place for the most urgent work that has one. Work that never will is dropped from `waiting`."""
    blocked = 0
    for most_places in (_FIRST_PLACES, None):
        for work in list(waiting):
            if most_places and blocked >= _MOST_BLOCKED and work in state.optional:
                continue
            if not (places := _places(state, work, horizon)):
                del waiting[work]
                continue
            proven = [each for each in state.proof or () if each.work == work and each.end <= horizon]
            for booking in (*places[:most_places], *proven):
                if after := state.safely_after(booking):
                    return booking, after
            blocked += 1
    return None


def _places(state: _State, work: Work, horizon: int) -> list[Booking]:
    """The start of each gap, earliest first. Work that one block can hold is split only as a last resort."""
    left, places = state.left(work), []
    for opens, closes in state.gaps:
        if not left or opens >= horizon:
            break
        start = max(opens, work.opens)
        if length := block_length(left, min(closes, work.closes) - start):
            places.append(Booking(work, start, start + length))
    return sorted(places, key=lambda each: work.minutes <= LONGEST and each.end - each.start < left)


def _slots(bookings: Sequence[Booking]) -> list[Slot]:
    return [Slot(work.task_id, start, end) for work, start, end in bookings]

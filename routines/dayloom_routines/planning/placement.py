"""Where each task's blocks go. Times are minutes since 1970.

1. Promise each task as many minutes before its deadline as there is room for.
2. Keep the existing blocks that break no promise.
3. Add blocks one at a time, most urgent work first, each at the first place that breaks no promise.

The promises do not depend on the existing blocks, and each new block depends only on the blocks before it. So a run
that finds half of another run's blocks adds exactly the other half.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dayloom_routines.planning import feasibility
from dayloom_routines.planning.feasibility import LONGEST_BLOCK, SHORTEST_BLOCK, Left, Slot, Span, Work
from dayloom_time.moments import NEVER

_FIRST_PLACES = 8  # In a full week most places are promised away, so the later ones are tried only at the end.


class Placement(NamedTuple):
    kept: list[Slot]
    added: list[Slot]  # In the order in which they must be written.
    short: dict[int, int]  # By task, the minutes that find no room before its deadline.


@dataclass(frozen=True)
class _Unbooked:
    """The time that is still free, and the work that has no block yet. Work that has a deadline is promised."""

    gaps: Sequence[Span]
    left: Left

    def schedule(self, *, search: bool = True) -> list[Slot] | None:
        """One way to keep the promises, if any is found."""
        promised = {work: minutes for work, minutes in self.left.items() if work.deadline != NEVER}
        return feasibility.find_schedule(promised, self.gaps, search=search)

    def after(self, work: Work, slot: Slot) -> "_Unbooked":
        return _Unbooked(feasibility.gaps_without(self.gaps, slot), feasibility.left_after(self.left, work, slot))

    def allows(self, work: Work, slot: Slot) -> bool:
        is_free = any(start <= slot.start and slot.end <= end for start, end in self.gaps)
        is_needed = feasibility.block_length(self.left.get(work, 0), slot.end - slot.start) == slot.end - slot.start
        return is_free and is_needed and work.earliest <= slot.start < slot.end <= work.deadline


def place_blocks(tasks: Sequence[Work], gaps: Sequence[Span], existing: Sequence[Slot], horizon: int) -> Placement:
    """`tasks` come by deadline and then priority, with NEVER for no deadline. New blocks end by `horizon`."""
    dated = [task for task in tasks if task.deadline != NEVER]
    promises = _promises(dated, gaps)
    left = {work: work.minutes for task in tasks for work in _on_time_and_late(task, promises.get(task, 0))}
    kept, unbooked = _keep(_Unbooked(gaps, left), sorted(existing))
    added = []
    while block := _next_block(unbooked, horizon):
        added.append(block[1])
        unbooked = unbooked.after(*block)
    short = {task.task_id: task.minutes - promises.get(task, 0) for task in dated}
    for work, minutes in unbooked.left.items():
        if work.deadline <= horizon:  # The search's effort is bounded, so it can lose a schedule that it once found.
            short[work.task_id] += minutes
    return Placement(kept, added, short)


def _promises(tasks: Sequence[Work], gaps: Sequence[Span]) -> Left:
    """Promises each task, in order, if it fits whole beside those before it. The others get the room then left."""
    promised: dict[Work, int] = {}

    def fits(task: Work, minutes: int) -> bool:
        trial = {**promised, task: minutes}
        return feasibility.find_schedule({each: trial[each] for each in tasks if each in trial}, gaps) is not None

    if feasibility.find_schedule(everything := {task: task.minutes for task in tasks}, gaps) is not None:
        return everything
    for task in tasks:
        if fits(task, task.minutes):
            promised[task] = task.minutes
    step = feasibility.common_step(everything, gaps)
    for task in tasks:
        sizes = range(SHORTEST_BLOCK, task.minutes - SHORTEST_BLOCK + 1, step)  # The late rest must make a block too.
        if task not in promised and sizes and fits(task, sizes[0]):
            # If the search gives up on a size that fits, the promise is only smaller: each size taken has been checked.
            first_too_large = bisect_left(sizes, True, lo=1, key=lambda minutes: not fits(task, minutes))
            promised[task] = sizes[first_too_large - 1]
    return promised


def _on_time_and_late(task: Work, on_time: int) -> Iterator[Work]:
    """What misses a deadline must still be done, as soon after it as there is room."""
    if on_time:
        yield task._replace(minutes=on_time)
    if task.deadline == NEVER:
        yield task
    elif on_time < task.minutes:
        yield Work(task.task_id, max(task.earliest, task.deadline), NEVER, task.minutes - on_time)


def _keep(before: _Unbooked, existing: Sequence[Slot]) -> tuple[list[Slot], _Unbooked]:
    """Usually all valid blocks can stay, which one check shows. If not, each is checked in turn, by urgency."""
    blocks = [(work, slot) for work in before.left for slot in existing if slot.task_id == work.task_id]
    for check_each in (False, True):
        kept, unbooked = [], before
        for work, slot in blocks:
            if unbooked.allows(work, slot) and not (check_each and unbooked.after(work, slot).schedule() is None):
                kept.append(slot)
                unbooked = unbooked.after(work, slot)
        if unbooked.schedule() is not None:
            break
    return kept, unbooked


def _next_block(unbooked: _Unbooked, horizon: int) -> tuple[Work, Slot] | None:
    """The first place that breaks no promise, for the most urgent work that has one."""
    schedule = unbooked.schedule() or []
    reserved: set[Span] = set()
    for most_places in (_FIRST_PLACES, None):
        for work in unbooked.left:
            places = _places(unbooked, work, horizon)[:most_places]
            if work.deadline == NEVER:
                slot = _first_unreserved(unbooked, work, places, reserved)
            else:
                scheduled = [each for each in schedule if each.task_id == work.task_id and each.end <= horizon]
                # A search is slow, so it is spent only on blocks that are known to be part of a schedule.
                slot = _first_safe(unbooked, work, places, search=False) or _first_safe(unbooked, work, scheduled)
            if slot:
                return work, slot
    return None


def _first_safe(unbooked: _Unbooked, work: Work, slots: Sequence[Slot], *, search: bool = True) -> Slot | None:
    """The first candidate block after which every promised deadline can still be met."""
    return next((slot for slot in slots if unbooked.after(work, slot).schedule(search=search) is not None), None)


def _first_unreserved(unbooked: _Unbooked, work: Work, places: Sequence[Slot], reserved: set[Span]) -> Slot | None:
    """Places work with no promise. What the promises need is closed to all such work, so it is checked once."""
    for slot in places:
        if (slot.start, slot.end) not in reserved and _first_safe(unbooked, work, [slot], search=False):
            return slot
        reserved.add((slot.start, slot.end))
    return None


def _places(unbooked: _Unbooked, work: Work, horizon: int) -> list[Slot]:
    """The start of each gap, earliest first. Work that one block can hold is split only as a last resort."""
    minutes, places = unbooked.left[work], []
    for gap_start, gap_end in unbooked.gaps:
        if gap_start >= horizon:
            break
        start = max(gap_start, work.earliest)
        if length := feasibility.block_length(minutes, min(gap_end, work.deadline) - start):
            places.append(Slot(work.task_id, start, start + length))
    if work.minutes > LONGEST_BLOCK:
        return places
    return sorted(places, key=lambda place: place.end - place.start < minutes)  # Those that would split it come last.

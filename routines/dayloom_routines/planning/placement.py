"""Where each task's blocks go. Times are minutes since 1970.

1. Promise each task as many minutes before its deadline as there is room for.
2. Keep the existing blocks that break no promise.
3. Add blocks one at a time, most urgent work first, each at the first place that breaks no promise.

A task that waits for others is booked only after their last block. The promises ignore that, so one may fail.
The promises do not depend on the existing blocks, and each new block depends only on the blocks before it. So a run
that finds half of another run's blocks adds exactly the other half.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from dayloom_routines.planning import feasibility
from dayloom_routines.planning.feasibility import LONGEST_BLOCK, SHORTEST_BLOCK, Left, Slot, Span, Work
from dayloom_time.moments import NEVER

_FIRST_PLACES = 8  # In a full week most places are promised away, so the later ones are tried only at the end.


class Placement(NamedTuple):
    kept: list[Slot]
    added: list[Slot]  # In the order in which they must be written.
    short: dict[int, int]  # By task, the minutes that find no room before its deadline.


class Order(NamedTuple):
    waits: Mapping[int, Collection[int]]  # By task, those that must end before it begins.
    ends: Mapping[int, int]  # By task, the end of its work that has a place so far.


_ANY_ORDER = Order({}, {})


@dataclass(frozen=True)
class _Unbooked:
    """The time that is still free, and the work that has no block yet. Work that has a deadline is promised."""

    gaps: Sequence[Span]
    left: Left
    order: Order

    def opens(self, work: Work) -> int:
        """When its blocks may begin. NEVER, while work that it waits for has no place."""
        if not (others := self.order.waits.get(work.task_id)):
            return work.earliest
        if any(each.task_id in others for each in self.left):
            return NEVER
        return max(work.earliest, *(self.order.ends.get(each, 0) for each in others))

    @cached_property
    def promised(self) -> Left:
        return {work: minutes for work, minutes in self.left.items() if work.deadline != NEVER}

    @cached_property
    def schedule(self) -> list[Slot] | None:
        """One way to keep the promises, if any is found."""
        return feasibility.find_schedule(self.promised, self.gaps)

    def is_safe(self, work: Work, slot: Slot, *, search: bool = True) -> bool:
        """Whether every promised deadline can still be met after this block."""
        left = feasibility.left_after(self.promised, work, slot) if work in self.promised else self.promised
        return feasibility.find_schedule(left, feasibility.gaps_without(self.gaps, slot), search=search) is not None

    def after(self, work: Work, slot: Slot) -> "_Unbooked":
        waits, ends = self.order
        order = Order(waits, {**ends, work.task_id: max(ends.get(work.task_id, 0), slot.end)} if waits else ends)
        return _Unbooked(
            feasibility.gaps_without(self.gaps, slot), feasibility.left_after(self.left, work, slot), order
        )

    def too_late(self, work: Work) -> "_Unbooked":
        """Without the promise to this work, which is then booked as soon as there is room."""
        late = work._replace(deadline=NEVER, minutes=self.left[work])
        return replace(self, left={late if each == work else each: minutes for each, minutes in self.left.items()})

    def allows(self, work: Work, slot: Slot) -> bool:
        is_free = any(start <= slot.start and slot.end <= end for start, end in self.gaps)
        is_needed = feasibility.block_length(self.left.get(work, 0), slot.end - slot.start) == slot.end - slot.start
        return is_free and is_needed and self.opens(work) <= slot.start < slot.end <= work.deadline


def place_blocks(
    tasks: Sequence[Work], gaps: Sequence[Span], existing: Sequence[Slot], horizon: int, order: Order = _ANY_ORDER
) -> Placement:
    """`tasks` come by deadline and then priority, with NEVER for no deadline. New blocks end by `horizon`."""
    dated = [task for task in tasks if task.deadline != NEVER]
    promises = _promises(dated, gaps)
    left = {work: work.minutes for task in tasks for work in _on_time_and_late(task, promises.get(task, 0))}
    start = _Unbooked(gaps, left, order)
    slots, failed = _fill(*_keep(start, sorted(existing)), horizon)
    if existing and any(map(order.waits.get, failed)):  # A block that was kept may be what holds up a waiting task.
        slots, failed = min((slots, failed), _fill([], start, horizon), key=lambda each: each[1].total())
    short = {task.task_id: task.minutes - promises.get(task, 0) + failed[task.task_id] for task in dated}
    old = set(existing)
    return Placement([each for each in slots if each in old], [each for each in slots if each not in old], short)


def _fill(kept: list[Slot], unbooked: _Unbooked, horizon: int) -> tuple[list[Slot], Counter[int]]:
    """The kept blocks and the new ones, and by task the promised minutes that found no place after all."""
    slots, failed = list(kept), Counter[int]()
    while True:
        while block := _next_block(unbooked, horizon):
            slots.append(block[1])
            unbooked = unbooked.after(*block)
        # The work waits for other work, or the search, whose effort is bounded, has lost a schedule that it once found.
        if not (stuck := next((work for work in unbooked.left if work.deadline <= horizon), None)):
            return slots, failed
        failed[stuck.task_id] += unbooked.left[stuck]
        unbooked = unbooked.too_late(stuck)


def _promises(tasks: Sequence[Work], gaps: Sequence[Span]) -> Left:
    """Promises each task, in order, if it fits whole beside those before it. The others get the room then left."""
    promised: dict[Work, int] = {}
    rank = {task: place for place, task in enumerate(tasks)}.__getitem__

    def fits(task: Work, minutes: int) -> bool:
        trial = {**promised, task: minutes}
        return feasibility.find_schedule({each: trial[each] for each in sorted(trial, key=rank)}, gaps) is not None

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
            if unbooked.allows(work, slot) and (not check_each or unbooked.is_safe(work, slot)):
                kept.append(slot)
                unbooked = unbooked.after(work, slot)
        if unbooked.schedule is not None:
            break
    return kept, unbooked


def _next_block(unbooked: _Unbooked, horizon: int) -> tuple[Work, Slot] | None:
    """The first place that breaks no promise, for the most urgent work that has one."""
    reserved: dict[int, int] = {}
    begins = unbooked.gaps[0][0] if unbooked.gaps else horizon
    for most_places in (_FIRST_PLACES, None):
        placeless = set()  # Work with no promise has the same places as other such work of its size.
        for work, minutes in unbooked.left.items():
            places = islice(_places(unbooked, work, horizon), most_places)
            if work.deadline != NEVER:
                slot = _first_safe(unbooked, work, places, horizon)
            elif (kind := (max(unbooked.opens(work), begins), minutes, work.minutes)) in placeless:
                continue
            else:
                slot = _first_unreserved(unbooked, work, places, reserved)
                placeless.add(kind)
            if slot:
                return work, slot
    return None


def _first_safe(unbooked: _Unbooked, work: Work, places: Iterable[Slot], horizon: int) -> Slot | None:
    """Places promised work. A search is slow, so it is spent only on blocks that are known to be part of a schedule."""
    if slot := next((each for each in places if unbooked.is_safe(work, each, search=False)), None):
        return slot
    own = (each for each in unbooked.schedule or () if each.task_id == work.task_id and each.end <= horizon)
    return next((each for each in own if unbooked.opens(work) <= each.start and unbooked.is_safe(work, each)), None)


def _first_unreserved(unbooked: _Unbooked, work: Work, places: Iterable[Slot], reserved: dict[int, int]) -> Slot | None:
    """Places work with no promise. What the promises need is closed to all such work, so it is checked once.

    `reserved` has, by its start, the end of the shortest block that broke a promise.
    """
    for slot in places:
        if slot.end < reserved.get(slot.start, NEVER):
            if unbooked.is_safe(work, slot, search=False):
                return slot
            reserved[slot.start] = slot.end
    return None


def _places(unbooked: _Unbooked, work: Work, horizon: int) -> Iterator[Slot]:
    """The start of each gap, earliest first. Work that one block can hold is split only as a last resort."""
    minutes, opens, splitting = unbooked.left[work], unbooked.opens(work), []
    for gap_start, gap_end in unbooked.gaps[bisect_right(unbooked.gaps, opens, key=itemgetter(1)) :]:
        if gap_start >= horizon or gap_start >= work.deadline:
            break
        start = max(gap_start, opens)
        if length := feasibility.block_length(minutes, min(gap_end, work.deadline) - start):
            if length < minutes and work.minutes <= LONGEST_BLOCK:
                splitting.append(Slot(work.task_id, start, start + length))
            else:
                yield Slot(work.task_id, start, start + length)
    yield from splitting

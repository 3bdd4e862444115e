"""Properties of the blocks that planning chooses. Times are minutes, and a day has 1,440."""

from collections import Counter
from functools import cache
from itertools import pairwise

from hypothesis import example, given, settings
from hypothesis import strategies as st

from dayloom_agent.routines.planning.fitting import Work
from dayloom_agent.routines.planning.packing import Slot, pack
from dayloom_common.time.moments import NEVER

DAY, DAYS = 1440, 3
END = DAYS * DAY


@st.composite
def weeks(draw, step=10, most_tasks=5):
    def minutes(least, most):
        return step * draw(st.integers(-(-least // step), most // step))

    gaps = []
    for day in range(DAYS):
        start = day * DAY
        for _ in range(draw(st.integers(0, 2))):
            start += minutes(10, 30)
            gaps.append((start, start := start + minutes(10, 170)))
    tasks = []
    for number in range(draw(st.integers(1, most_tasks))):
        closes = draw(st.sampled_from([NEVER, END, END, 2 * DAY, DAY, DAY + minutes(0, 200), minutes(0, 200)]))
        tasks.append(Work(number, draw(st.sampled_from([0, 0, 0, DAY])), closes, minutes(10, 160)))
    return sorted(tasks, key=lambda task: task.closes), gaps


@st.composite
def replanned_weeks(draw):
    """With the blocks of another week's plan, some of which are still good."""
    tasks, gaps = draw(weeks(step=draw(st.sampled_from([1, 10]))))
    earlier = [task._replace(closes=NEVER) for task in draw(st.permutations(tasks))[draw(st.integers(0, 1)) :]]
    old = pack(earlier, gaps if draw(st.booleans()) else draw(weeks())[1], [], END).added
    return tasks, gaps, old, draw(st.sampled_from([END, END, DAY]))


def can_meet_all(tasks, gaps, step=10):
    """Tries every block at every step of the time."""
    tasks = [task for task in tasks if task.closes != NEVER]

    @cache
    def search(gap, now, left):
        if not any(left) or gap == len(gaps):
            return not any(left)
        now = max(now, gaps[gap][0])
        if any(minutes and task.closes <= now for task, minutes in zip(tasks, left, strict=True)):
            return False
        for index, task in enumerate(tasks):
            longest = min(120, left[index], min(gaps[gap][1], task.closes) - now)
            for length in range(min(30, task.minutes), longest + 1, step) if task.opens <= now else ():
                if search(gap, now + length, (*left[:index], left[index] - length, *left[index + 1 :])):
                    return True
        return search(gap + 1, 0, left)

    return search(0, 0, tuple(task.minutes for task in tasks))


@settings(max_examples=200)
@given(replanned_weeks())
def test_blocks_never_overlap_or_leave_their_bounds(week):
    tasks, gaps, old, horizon = week
    packed = pack(*week)
    slots = sorted([*packed.kept, *packed.added], key=lambda slot: slot.start)
    assert all(first.end <= second.start for first, second in pairwise(slots))
    assert set(packed.kept) <= set(old)
    assert all(slot.end <= horizon for slot in packed.added)
    for task in tasks:
        own = [slot for slot in slots if slot.task_id == task.task_id]
        for _, start, end in own:
            assert any(opens <= start and end <= closes for opens, closes in gaps)
            assert start >= task.opens
            assert min(30, task.minutes) <= end - start <= 120
        assert sum(end - start for _, start, end in own) <= task.minutes
        if task.closes <= horizon:
            on_time = sum(end - start for _, start, end in own if end <= task.closes)
            assert packed.short[task.task_id] == task.minutes - on_time


@settings(max_examples=200)
@given(replanned_weeks())
def test_a_run_after_any_part_of_another_ends_in_the_same_blocks(week):
    tasks, gaps, old, horizon = week
    clean = pack(*week)
    stale = [slot for slot in old if slot not in clean.kept]
    leftovers = [stale[done:] for done in range(len(stale))]
    leftovers += [clean.added[:done] for done in range(len(clean.added) + 1)]
    for leftover in leftovers:
        again = pack(tasks, gaps, [*clean.kept, *leftover], horizon)
        assert Counter([*again.kept, *again.added]) == Counter([*clean.kept, *clean.added])
        assert again.short == clean.short
    assert again.added == []


@settings(max_examples=300)
@given(weeks(most_tasks=4), st.booleans())
@example(([Work(0, 0, DAY, 40), Work(1, 0, DAY, 50)], [(0, 50), (60, 100)]), False)  # First fit fails here.
@example(([Work(0, 0, DAY, 60), Work(1, 0, DAY, 80)], [(0, 70), (100, 170)]), True)
def test_all_deadlines_are_met_whenever_brute_force_can(week, with_old_blocks):
    tasks, gaps = week
    backwards = [task._replace(closes=NEVER) for task in reversed(tasks)]
    old = pack(backwards, gaps, [], END).added if with_old_blocks else []
    assert (not any(pack(tasks, gaps, old, END).short.values())) == can_meet_all(tasks, gaps)


def test_overdue_work_comes_first_unless_it_would_make_more_work_late():
    overdue, gaps = Work(0, 0, -1, 60), [(0, 120), (DAY, DAY + 120)]
    assert pack([overdue, Work(1, 0, END, 90)], gaps, [], END).added[0] == Slot(0, 0, 60)
    assert pack([overdue, Work(1, 0, DAY, 90)], gaps, [], END).added == [Slot(0, DAY, DAY + 60), Slot(1, 0, 90)]

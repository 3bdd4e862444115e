"""Properties of the blocks that planning chooses. Times are minutes, and a day has 1,440."""

import random
from collections import Counter
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dayloom_routines.planning.feasibility import Slot, Work
from dayloom_routines.planning.placement import Order, place_blocks
from dayloom_time.moments import NEVER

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
    return sorted(tasks, key=lambda task: task.deadline), gaps


@st.composite
def replanned_weeks(draw):
    """With the blocks of another week's plan, some of which are still good."""
    tasks, gaps = draw(weeks(step=draw(st.sampled_from([1, 10]))))
    earlier = [task._replace(deadline=NEVER) for task in draw(st.permutations(tasks))[draw(st.integers(0, 1)) :]]
    old = place_blocks(earlier, gaps if draw(st.booleans()) else draw(weeks())[1], [], END).added
    return tasks, gaps, old, draw(st.sampled_from([END, END, DAY]))


def can_meet_all(tasks, gaps, step=10):
    """Tries every block at every step of the time."""
    tasks = [task for task in tasks if task.deadline != NEVER]

    @cache
    def search(gap, now, left):
        if not any(left) or gap == len(gaps):
            return not any(left)
        now = max(now, gaps[gap][0])
        if any(minutes and task.deadline <= now for task, minutes in zip(tasks, left, strict=True)):
            return False
        for index, task in enumerate(tasks):
            longest = min(120, left[index], min(gaps[gap][1], task.deadline) - now)
            for length in range(min(30, task.minutes), longest + 1, step) if task.earliest <= now else ():
                if search(gap, now + length, (*left[:index], left[index] - length, *left[index + 1 :])):
                    return True
        return search(gap + 1, 0, left)

    return search(0, 0, tuple(task.minutes for task in tasks))


@settings(max_examples=200)
@given(replanned_weeks())
def test_blocks_never_overlap_or_leave_their_bounds(week):
    check_bounds(week, place_blocks(*week))


def check_bounds(week, placement):
    tasks, gaps, old, horizon = week
    slots = sorted([*placement.kept, *placement.added], key=lambda slot: slot.start)
    assert all(first.end <= second.start for first, second in pairwise(slots))
    assert set(placement.kept) <= set(old)
    assert all(slot.end <= horizon for slot in placement.added)
    for task in tasks:
        own = [slot for slot in slots if slot.task_id == task.task_id]
        for _, start, end in own:
            assert any(opens <= start and end <= closes for opens, closes in gaps)
            assert start >= task.earliest
            assert min(30, task.minutes) <= end - start <= 120
        assert sum(end - start for _, start, end in own) <= task.minutes
        if task.deadline <= horizon:
            on_time = sum(end - start for _, start, end in own if end <= task.deadline)
            assert placement.short[task.task_id] == task.minutes - on_time


@settings(max_examples=200)
@given(replanned_weeks())
def test_a_run_after_any_part_of_another_ends_in_the_same_blocks(week):
    tasks, gaps, old, horizon = week
    clean = place_blocks(*week)
    stale = [slot for slot in old if slot not in clean.kept]
    leftovers = [stale[done:] for done in range(len(stale))]
    leftovers += [clean.added[:done] for done in range(len(clean.added) + 1)]
    for leftover in leftovers:
        again = place_blocks(tasks, gaps, [*clean.kept, *leftover], horizon)
        assert Counter([*again.kept, *again.added]) == Counter([*clean.kept, *clean.added])
        assert again.short == clean.short
    assert again.added == []


@settings(max_examples=300)
@given(weeks(most_tasks=4), st.booleans())
@example(([Work(0, 0, DAY, 40), Work(1, 0, DAY, 50)], [(0, 50), (60, 100)]), False)  # First fit fails here.
@example(([Work(0, 0, DAY, 60), Work(1, 0, DAY, 80)], [(0, 70), (100, 170)]), True)
def test_all_deadlines_are_met_whenever_brute_force_can(week, with_old_blocks):
    tasks, gaps = week
    backwards = [task._replace(deadline=NEVER) for task in reversed(tasks)]
    old = place_blocks(backwards, gaps, [], END).added if with_old_blocks else []
    assert (not any(place_blocks(tasks, gaps, old, END).short.values())) == can_meet_all(tasks, gaps)


def tight_week(chance):
    """Lays blocks end to end, and gives the tasks and the gaps that they make. So every deadline can be met."""
    count = chance.randint(2, 4)
    minutes, ends, gaps = Counter(), {}, []
    for gap in range(chance.randint(2, 6)):
        start = end = gap // 2 * DAY + gap % 2 * 600
        for _ in range(chance.randint(1, 3)):
            task, length = chance.randrange(count), chance.randint(30, chance.choice([45, 120]))
            minutes[task] += length
            ends[task] = end = end + length
        gaps.append((start, end + chance.choice([0, 0, 1, 3])))
    deadlines = {task: chance.choice([end, (end // DAY + 1) * DAY, END]) for task, end in sorted(ends.items())}
    return [Work(task, 0, deadlines[task], minutes[task]) for task in sorted(deadlines, key=deadlines.get)], gaps


def test_a_few_tasks_with_almost_no_slack_are_all_on_time():
    late = [seed for seed in range(1000) if any(place_blocks(*tight_week(random.Random(seed)), [], END).short.values())]
    assert late == []


@pytest.mark.parametrize(
    ("work", "gaps"),
    [
        (
            [(2 * DAY, 39), (2925, 281), (END, 119)],
            [(0, 47), (600, 796), (1440, 1479), (2040, 2082), (2880, 2928), (3480, 3555)],
        ),
        (
            [(DAY, 78), (2 * DAY, 104), (END, 109), (END, 59)],
            [(0, 144), (600, 668), (1440, 1515), (2040, 2070), (2880, 2914)],
        ),
    ],
)
def test_work_that_fits_only_in_blocks_of_exact_lengths_is_on_time(work, gaps):
    tasks = [Work(number, 0, deadline, minutes) for number, (deadline, minutes) in enumerate(work)]
    placement = place_blocks(tasks, gaps, [], END)
    assert not any(placement.short.values())
    check_bounds((tasks, gaps, [], END), placement)


def test_overdue_work_comes_first_unless_it_would_make_more_work_late():
    overdue, gaps = Work(0, 0, -1, 60), [(0, 120), (DAY, DAY + 120)]
    assert place_blocks([overdue, Work(1, 0, END, 90)], gaps, [], END).added[0] == Slot(0, 0, 60)
    assert place_blocks([overdue, Work(1, 0, DAY, 90)], gaps, [], END).added == [Slot(0, DAY, DAY + 60), Slot(1, 0, 90)]


def test_a_tight_first_day_makes_no_later_task_late():
    tight, tight_gaps = [Work(0, 0, DAY, 40), Work(1, 0, DAY, 50)], [(0, 50), (60, 100)]  # First fit fails here.
    later = [Work(day, 0, day * DAY + 60, 60) for day in range(2, 60)]
    gaps = [*tight_gaps, *((day * DAY, day * DAY + 60) for day in range(2, 60))]
    assert not any(place_blocks([*tight, *later], gaps, [], 60 * DAY).short.values())


@settings(max_examples=60)
@given(replanned_weeks(), st.randoms(use_true_random=False))
def test_no_block_comes_before_the_work_that_it_waits_for_and_a_plan_settles(week, chance):
    tasks, gaps, old, horizon = week
    waits = {
        task.task_id: {each.task_id for each in tasks[:index] if chance.random() < 0.5}
        for index, task in enumerate(tasks)
    }
    for _ in range(3):
        placement = place_blocks(tasks, gaps, old, horizon, Order(waits, {}))
        old = [*placement.kept, *placement.added]
        for slot, other in ((slot, other) for slot in old for other in tasks if other.task_id in waits[slot.task_id]):
            before = (each for each in old if each.task_id == other.task_id and each.end <= slot.start)
            assert sum(each.end - each.start for each in before) == other.minutes
    assert placement.added == []

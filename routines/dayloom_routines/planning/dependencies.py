"""What `waits_for` means for a plan: the order of the tasks, and when each may begin. Times are minutes since 1970."""

from collections.abc import Iterator, Mapping
from datetime import tzinfo
from graphlib import TopologicalSorter

from dayloom_contract.tasks import TaskRecord
from dayloom_errors import as_written
from dayloom_routines.planning.blocks import end_of
from dayloom_time.moments import NEVER, at, from_iso, instant

_PRIORITIES = ("high", "medium", "low")


def deadline_of(task: TaskRecord, zone: tzinfo) -> int:
    return end_of(task["due_date"], zone) if task["due_date"] else NEVER


class Dependencies:
    def __init__(self, tasks: Mapping[int, TaskRecord], held_until: Mapping[int, int], now: int, zone: tzinfo) -> None:
        """`tasks` are open ones. `held_until` has the end of each one's work that the plan may not move."""
        self._tasks = tasks
        direct = {number: [each for each in task["waits_for"] if each in tasks] for number, task in tasks.items()}
        in_order = list(TopologicalSorter(direct).static_order())
        # A task with no duration gets no block, so it counts as done when it is due. With no such date, nobody knows.
        self.ends = {
            number: due if (due := deadline_of(task, zone)) > now else NEVER
            for number, task in tasks.items()
            if not task["duration_minutes"]
        } | dict(held_until)
        self.waits: dict[int, set[int]] = {}  # Directly or through others.
        self.earliest: dict[int, int] = {}  # Always the start of a day, or NEVER.
        for number in in_order:
            self.waits[number] = set(direct[number]).union(*(self.waits[each] for each in direct[number]))
            start = tasks[number]["start_date"]
            others = (max(self.earliest[each], _start_of_day(self.ends.get(each, 0), zone)) for each in direct[number])
            self.earliest[number] = max([instant(from_iso(start), zone) // 60 if start else 0, *others])
        # A task is as urgent as the most urgent one that waits for it. A deadline that has passed cannot be promised.
        self.urgency: dict[int, tuple[int, ...]] = {
            number: (deadline_of(task, zone), _PRIORITIES.index(task["priority"]), number, 0)
            for number, task in tasks.items()
        }
        for number in reversed(in_order):
            *rank, steps = self.urgency[number]
            for each in direct[number]:
                own = self.urgency[each]
                self.urgency[each] = min(own, (*rank, steps - 1)) if rank[0] > now or own[0] == NEVER else own

    def warnings(self) -> Iterator[str]:
        for number, task in self._tasks.items():
            unknown = [each for each in sorted(self.waits[number]) if self.ends.get(each) == NEVER]
            if task["duration_minutes"] and unknown:
                yield (
                    f"{as_written(task['title'])} is not planned, since it waits for "
                    f"{as_written(self._tasks[unknown[0]]['title'])}. Give that a duration or a due date to come."
                )


def _start_of_day(minute: int, zone: tzinfo) -> int:
    return minute if minute in (0, NEVER) else instant(at(minute * 60, zone).date(), zone) // 60

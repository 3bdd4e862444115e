"""Which of the recurring tasks that an import completes are the last of their series.

An export has the rule on every completed task of a series, so most of them must get no successor.
"""

from collections.abc import Iterable, Mapping
from itertools import chain

from sqlalchemy import select

from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import records
from dayloom_tasks.models import Repeat, Task
from dayloom_time.moments import as_datetime
from dayloom_time.rules import parse_rule
from dayloom_time.schedule import Schedule


class RecurringTasks:
    """All recurring tasks, as they will be after the import."""

    def __init__(self, store: RecordStore[Task], planned: Mapping[int, Task], followed: Iterable[int | None]) -> None:
        """`followed` has the tasks whose successor is in the file."""
        query = select(records).where(records.c.trashed.is_not(True), records.c.content.contains('"repeat":'))
        rows = store.connection.execute(query.execution_options(yield_per=100))
        replaced = set(planned)
        stored = ((row.id, store.record(row).content) for row in rows if row.id not in replaced)
        self._followed = set(followed)
        self._by_name: dict[object, list[tuple[int, Repeat, bool]]] = {}
        for task_id, task in chain(stored, planned.items()):
            self._followed.add(task.follows_id)
            if task.repeat:
                self._by_name.setdefault(_name(task), []).append((task_id, task.repeat, task.completed))

    def is_last(self, task_id: int, task: Task, *, anchored: bool) -> bool:
        """Whether nothing follows the task, and its series has no later task, nor an open one that will continue it."""
        own = task.repeat
        if own is None or task_id in self._followed:
            return False
        for other_id, other, completed in reversed(self._by_name[_name(task)]):
            will_go_on = not completed and other_id not in self._followed
            is_later = as_datetime(other.current) > as_datetime(own.current)
            if (will_go_on or is_later) and _same_series(own, other, anchored):
                return False
        return True


def _name(task: Task) -> object:
    """Groups a series by name, since other programs' files have no links, and a deleted task breaks ours."""
    return task.title.casefold(), (task.project or "").casefold(), task.parent_id


def _same_series(one: Repeat, other: Repeat, anchored: bool) -> bool:
    """Whether two tasks with one name are one series. With no anchor, a day may have been postponed."""
    rule, other_rule = parse_rule(one.rule), parse_rule(other.rule)
    earlier, later = sorted((one, other), key=lambda each: as_datetime(each.current))
    date = as_datetime(later.current)
    if not anchored and rule.pattern == other_rule.pattern and date.time() == as_datetime(earlier.current).time():
        return True
    on_rule = Schedule.of(parse_rule(earlier.rule).pattern, earlier.first, earlier.timezone).starts(date, date)
    return (rule.frequency, rule.interval) == (other_rule.frequency, other_rule.interval) and any(on_rule)

"""Updating a stored task from a row. What the row lacks, or only spells differently, stays as it is."""

from contextlib import suppress
from datetime import UTC
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dayloom_errors import DayloomError
from dayloom_ical.rules import written_rule
from dayloom_ical.writer import escaped
from dayloom_tasks.editing import STORED_AS, repeating, with_lead_days
from dayloom_tasks.formats.cells import tags_of
from dayloom_tasks.formats.task_row import TaskRow, anchor_text
from dayloom_tasks.formats.vtodo import kept_lines
from dayloom_tasks.models import Task
from dayloom_time.schedule import Schedule

_STORED_AS = STORED_AS | {"parent": ("parent_id",), "follows": ("follows_id",), "repeat_mode": ()}
_FIELDS = frozenset(Task.model_fields)


class RowOutline(NamedTuple):
    """What an import still needs of a row once its task is made. Whole rows would take too much memory."""

    given: frozenset[str]  # The fields that it has, even if empty.
    parent: str
    follows: str
    waits_for: tuple[str, ...]
    anchor: str
    dates_completion: bool
    floating_start: bool
    completion_settled: bool

    @classmethod
    def of(cls, row: TaskRow) -> "RowOutline":
        given = _shared(frozenset({*row.texts, *row.dates, *(() if row.ical is None else ("ical",))}))
        parent, follows, anchor = map(row.get, ("parent", "follows", "recurrence_anchor"))
        done = bool(row.dates.get("completed_at"))
        waits_for = tuple(filter(None, map(str.strip, tags_of(row.get("waits_for")))))
        return cls(given, parent, follows, waits_for, anchor, done, row.floating_start, row.completion_settled)


@lru_cache(maxsize=64)
def _shared(names: frozenset[str]) -> frozenset[str]:
    """Return one set for all rows that have the same fields, to save memory."""
    return names


def merged(read: Task, row: RowOutline, current: Task) -> Task:
    """The `current` task with the row's changes. `read` is the task that the row alone would make."""
    task = _with_fields(read, row, current)
    as_read = task.with_mode(read.chosen_mode)
    has_mode = "repeat_mode" in row.given or read.chosen_mode  # A rule in words, such as `every!`, can set it too.
    return as_read if has_mode and as_read.mode != task.mode else task


def _with_fields(read: Task, row: RowOutline, current: Task) -> Task:
    given = row.given - {"completed_at"}
    names = {each for name in given for each in _STORED_AS.get(name, (name,))} & _FIELDS
    if "completed_at" in row.given:
        names.add("status")
    if "ical" in given and "remind_minutes" not in given:
        if list(read.ical or ()) == kept_lines(current).lines_except(()):
            names.discard("ical")
        # No alarm means none if the file is Dayloom's own, or if the stored reminders came from a file too.
        elif read.remind_minutes or "repeat_mode" in given or current.remind_minutes == current.reminders_in_lines():
            names.add("remind_minutes")
    for name in ("title", "description", "project", "amount", "tags"):
        if getattr(read, name) == getattr(current, name) or _comparable(read, name) == _comparable(current, name):
            names.discard(name)
    task = current.with_changes(**{name: getattr(read, name) for name in names})
    if row.dates_completion or task.completed != current.completed:
        task = task.with_changes(completed_at=read.completed_at if task.completed else None)
    same_rule = _rule(task, current) == _rule(current, current)
    if task.due_in(UTC) == current.due_in(UTC) or (same_rule and row.floating_start):
        task = task.with_changes(due=current.due, timezone=current.timezone)
        if same_rule:
            task = task.with_changes(repeat=current.repeat)
    if not (task.due and task.repeat):
        return task.with_changes(repeat=None)
    if current.repeat and not same_rule and row.anchor == anchor_text(current.repeat):
        # The rule was edited in an export, and the anchor beside it is the old rule's.
        with suppress(DayloomError):  # This fails if the new rule has ended by now.
            return repeating(task.with_changes(repeat=None), task.repeat.rule, ZoneInfo(task.repeat.timezone))
    if task.start_date != current.start_date or task.repeat.lead_days is None:
        return with_lead_days(task)
    return task


def _comparable(task: Task, name: str) -> list[str]:
    """A field without what iCalendar cannot write: other line ends, and control characters."""
    value = getattr(task, name) or ""
    return [escaped(each.strip()) for each in (value if isinstance(value, tuple) else [value]) if each.strip()]


def _rule(task: Task, anchor: Task) -> str | None:
    if not (task.repeat and anchor.due):
        return task.repeat.rule if task.repeat else None
    return written_rule(Schedule.of(task.repeat.rule, anchor.due, anchor.timezone or "UTC"))

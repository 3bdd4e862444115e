"""A stored task, changed in what a row says. What the row lacks, or only spells differently, stays as it is."""

from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from dayloom_common.results import DayloomError
from dayloom_common.time.schedule import Schedule
from dayloom_common.transfer.ical.times import written_rule
from dayloom_common.transfer.ical.writing import escaped
from dayloom_tasks.editing import repeating
from dayloom_tasks.formats.rows import Row, anchor_text, with_start_set
from dayloom_tasks.models import Task


def merged(read: Task, row: Row, current: Task, now: datetime, zone: ZoneInfo) -> Task:
    """`read` is the row as a task of its own."""
    names = (row.stored_fields() & set(Task.model_fields)) - {"completed_at"}
    if "completed_at" in row.dates:
        names.add("status")
    for name in ("title", "description", "project", "amount", "tags"):
        if _spelled(read, name) == _spelled(current, name):
            names.discard(name)
    task = current.but(**{name: getattr(read, name) for name in names})
    if row.dates.get("completed_at") or task.completed != current.completed:
        task = task.but(completed_at=read.completed_at if task.completed else None)
    same_rule = _rule(task, current) == _rule(current, current)
    if task.due_in(UTC) == current.due_in(UTC) or (same_rule and row.floating_start):
        task = task.but(due=current.due, timezone=current.timezone)
        if same_rule:
            task = task.but(repeat=current.repeat)
    if not (task.due and task.repeat):
        return task.but(repeat=None)
    if current.repeat and not same_rule and row.get("recurrence_anchor") == anchor_text(current.repeat):
        # The rule was edited in an export, and the anchor beside it is the old rule's.
        with suppress(DayloomError):  # Unless the new rule has ended by now.
            return repeating(task.but(repeat=None), task.repeat.rule, ZoneInfo(task.repeat.timezone))
    if task.start_date != current.start_date or task.repeat.lead_days is None:
        return with_start_set(task, now, zone)
    return task


def _spelled(task: Task, name: str) -> list[str]:
    """As far as every format can tell: iCalendar has only one kind of line end, and no control characters."""
    value = getattr(task, name) or ""
    return [escaped(each.strip()) for each in (value if isinstance(value, tuple) else [value]) if each.strip()]


def _rule(task: Task, anchor: Task) -> str | None:
    if not (task.repeat and anchor.due):
        return task.repeat.rule if task.repeat else None
    return written_rule(Schedule.of(task.repeat.rule, anchor.due, anchor.timezone or "UTC"))

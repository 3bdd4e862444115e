"""A task's rules: what it may hold, and how arguments change it.

Tools and imports both use them. Nothing here touches the database.
"""

from collections.abc import Collection
from datetime import datetime
from zoneinfo import ZoneInfo

from dayloom_contract.arguments import checked_text
from dayloom_contract.reminders import distinct_reminders
from dayloom_contract.tasks import TaskFields
from dayloom_contract.tools import DESCRIPTION_LIMIT, NAME_LIMIT, TITLE_LIMIT, Retagging, distinct_tags, trimmed
from dayloom_errors import DayloomError, argument, invalid, quoted
from dayloom_records.service import with_links
from dayloom_tasks.models import Repeat, Task
from dayloom_tasks.series import with_undated_rule, without_old_rule
from dayloom_time.moments import When, as_datetime, day_of
from dayloom_time.phrases import Typed, read_move, read_when
from dayloom_time.repeats import TypedRepeat, read_repeat
from dayloom_time.rules import parse_rule
from dayloom_time.schedule import Schedule
from dayloom_time.words import Warn

_TAKEN_AS_GIVEN = (
    *("title", "description", "priority", "duration_minutes"),
    *("project", "parent_id", "amount", "calendar_visible", "routine_state"),
)
STORED_AS = {"due_date": ("due", "timezone"), "recurrence": ("repeat",), "time": ()}


def checked_task(task: Task) -> Task:
    """Trim and check a task's own fields."""
    if task.repeat and task.due is None:
        raise _needs_due_date()
    checked_text("description", task.description or "", DESCRIPTION_LIMIT)
    distinct_reminders(task.remind_minutes)
    checked_text("amount", task.amount or "", TITLE_LIMIT)
    project = task.project and trimmed("project", task.project, NAME_LIMIT)
    title, tags = trimmed("title", task.title), distinct_tags(task.tags)
    clean = (title, project, tags) == (task.title, task.project, task.tags)  # Copying is slow in a large import.
    return task if clean else task.with_changes(title=title, project=project, tags=tags)


def edited(task: Task, given: TaskFields, clear: Collection[str], now: datetime, zone: ZoneInfo, warn: Warn) -> Task:
    erased = (field for name in clear for field in STORED_AS.get(name, (name,)))
    changes = {field: Task.model_fields[field].default for field in erased} | given.given(*_TAKEN_AS_GIVEN)
    if given.tags and (tags := distinct_tags(given.tags)):
        changes["tags"] = tags
    if given.start_date:
        start = read_when("start_date", given.start_date, now).counted_from(task.start_date, zone)
        changes["start_date"] = day_of(start.wall(zone, now.date()))
    if isinstance(given, Retagging):
        had = changes.get("tags", task.tags)
        changes["tags"] = given.retagged(had)
        for tag in (each for each in given.remove_tags if each.strip().casefold() not in map(str.casefold, had)):
            warn("It has no tag " + quoted(tag) + " to take off.")
    if given.remind_minutes:
        changes["remind_minutes"] = distinct_reminders(given.remind_minutes)
    if given.waits_for:
        changes["waits_for"] = tuple(dict.fromkeys(given.waits_for))
    old_rule, task = task.repeat, with_links(task.with_changes(**changes), given)
    if given.repeat_mode or "repeat_mode" in clear:
        task = task.with_mode(given.repeat_mode)
    was = task.due_in(zone)
    own = was and day_of(was)
    due = read_move("due_date", given.due_date, now, own).counted_from(was, zone) if given.due_date else None
    repeat = read_repeat(given.recurrence, now, warn) if given.recurrence else None
    if due and not (due.day or was or repeat or given.status == "completed"):  # Else it could be overdue at once.
        coming = as_datetime(due.coming(now.astimezone(zone)))
        due = Typed(due.name, coming.date(), coming.time())
    had_date = bool(task.due or (due and due.day))
    if repeat and not had_date:
        repeat = repeat.from_now()
    if named := repeat and (repeat.zone or (due and due.zone)):  # Its later dates must follow that zone's clock.
        zone, now = named, now.astimezone(named)
    task = _with_due(task, repeat.start(due, "due_date") if repeat else due, "time" in clear, now, zone)
    if repeat:
        task = repeating_as_typed(
            task, repeat, zone, on_rule=bool(repeat.start_day or (repeat.clocks and not had_date))
        )
        if repeat.clocks and not (repeat.start_day or had_date or due):
            task = _not_in_the_past(task, repeat, now, zone)
        if repeat.from_completion:
            task = task.with_mode("after_completion")
    elif given.start_date:
        task = with_lead_days(task)
    if "recurrence" in clear or (repeat and task.repeat != old_rule):
        task = without_old_rule(task)
    elif task.due:
        task = with_undated_rule(task, task.due, zone)
    return with_status(task, given.status, now) if given.status else task


def with_status(task: Task, status: str, now: datetime) -> Task:
    if status == task.status:
        return task
    return task.with_changes(status=status, completed_at=int(now.timestamp()) if status == "completed" else None)


def repeating_as_typed(task: Task, repeat: TypedRepeat, zone: ZoneInfo, *, on_rule: bool) -> Task:
    """With `on_rule` the due date is only where the rule starts, and the task is due at its first match."""
    first = _wall_due(task, zone)
    rule = repeat.rule(day_of(first))
    if on_rule:
        task = task.due_on(Schedule.of(rule, first, zone.key).first_match() or first, zone)
    return repeating(task, rule, zone, keeps_end=repeat.keeps_end)


def repeating(task: Task, rule: str, zone: ZoneInfo, *, keeps_end: bool = False) -> Task:
    """The task with an RRULE that is anchored at its due date."""
    first, old = _wall_due(task, zone), task.repeat
    if old and rule == old.rule and not _is_postponed(task):
        return task
    if old and (rule == old.rule or keeps_end):
        rule = _with_remaining_end(rule, old)
    Schedule.of(rule, first, zone.key).check()
    repeat = Repeat(rule=rule, first=first, current=first, timezone=zone.key, lead_days=_lead_days(task))
    return task.with_changes(repeat=repeat)


def with_lead_days(task: Task) -> Task:
    """Remember the days from start to due date for the later tasks. A postponed task keeps the old number."""
    if task.repeat and task.start_date and (task.repeat.lead_days is None or not _is_postponed(task)):
        return task.with_changes(repeat=task.repeat.model_copy(update={"lead_days": _lead_days(task)}))
    return task


def _not_in_the_past(task: Task, repeat: TypedRepeat, now: datetime, zone: ZoneInfo) -> Task:
    """Said at noon, "every day at 9am" begins tomorrow."""
    first, wall = _wall_due(task, zone), now.replace(tzinfo=None, second=0, microsecond=0)
    if not (task.repeat and as_datetime(first) < wall):
        return task
    later = next(Schedule.of(parse_rule(task.repeat.rule).pattern, first, zone.key).starts(wall), first)
    return repeating_as_typed(task.due_on(later, zone), repeat, zone, on_rule=False)


def _needs_due_date() -> DayloomError:
    text = "A recurring task needs a due_date. Give one, or clear recurrence too."
    return invalid(text, "due_date", plain="A task that repeats needs a due date. Give it one, or stop it repeating.")


def _wall_due(task: Task, zone: ZoneInfo) -> When:
    due = task.due_in(zone)
    if due is None:
        raise _needs_due_date()
    return due.replace(tzinfo=None) if isinstance(due, datetime) else due


def _is_postponed(task: Task) -> bool:
    return task.repeat is not None and task.due != task.repeat.current


def _lead_days(task: Task) -> int | None:
    return (day_of(task.due) - task.start_date).days if task.due and task.start_date else None


def _with_remaining_end(rule: str, old: Repeat) -> str:
    """The rule with the old one's UNTIL, or what is left of its COUNT, so that a bill gains no instalments."""
    was = Schedule.of(old.rule, old.first, old.timezone)
    count = was.rule.count and was.rule.count - was.matches_before(old.current)
    return parse_rule(rule).ending(count=count) if count else parse_rule(rule).ending_as(was.rule)


def _with_due(task: Task, typed: Typed | None, whole_day: bool, now: datetime, zone: ZoneInfo) -> Task:
    due = task.due_in(zone)
    if due and whole_day:
        due = day_of(due)
    if typed is None:
        return task.due_on(due, zone) if whole_day else task
    if whole_day and typed.clock:
        raise invalid(argument("due_date") + " has a time, and time is cleared. Send only one of the two.", "due_date")
    return task.due_on(typed.wall(zone, due or typed.today(now)), zone)

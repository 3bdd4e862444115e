"""A task as it is stored."""

from datetime import UTC, date, tzinfo
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from dayloom_contract.tasks import Priority, RepeatMode, Status, TaskRecord
from dayloom_ical.floating import floating_in, rule_in
from dayloom_records.service import Service
from dayloom_records.storage.record import Content, IndexRows
from dayloom_records.storage.tables import name_key
from dayloom_tasks.tables import INDEX_TABLES, task_index, task_tags
from dayloom_time.moments import DAY_SECONDS, NEVER, Wall, When, day_of, instant, is_timed, seen_from
from dayloom_time.reminders import AlarmTimes
from dayloom_time.rules import Rule, parse_rule

PRIORITY_ORDER = ("high", "medium", "low")
_DAYS_IN = {"HOURLY": 1 / 24, "DAILY": 1, "WEEKLY": 7}


class Repeat(BaseModel, frozen=True, extra="forbid"):
    """A task's rule. It is kept apart from the due date, so that postponing one task leaves the later ones alone."""

    rule: str
    first: Wall
    current: Wall  # The rule's date that this task stands for.
    timezone: str
    lead_days: int | None = None  # The days from each task's start_date to its due date.


class Task(Content):
    index_tables = INDEX_TABLES

    description: str | None = None
    status: Status = "pending"
    priority: Priority = "medium"
    due: Wall | None = None
    timezone: str | None = None  # The zone of `due`, if that has a time.
    start_date: date | None = None
    duration_minutes: int | None = None
    project: str | None = None
    tags: tuple[str, ...] = ()
    parent_id: int | None = None
    waits_for: tuple[int, ...] | None = None
    repeat: Repeat | None = None
    # Read these two through `mode`. every_date is a choice only with `mode_chosen`, and the others always are.
    repeat_mode: RepeatMode = "every_date"
    mode_chosen: bool | None = None
    remind_minutes: tuple[int, ...] = ()
    amount: str | None = None
    calendar_visible: bool = True
    completed_at: int | None = None
    follows_id: int | None = None  # The recurring task whose completion made this one.
    ical: tuple[str, ...] | None = None  # Imported iCalendar lines that no field holds, for export.

    @property
    def completed(self) -> bool:
        return self.status == "completed"

    @property
    def is_bill(self) -> bool:
        return bool((self.amount or "").strip())

    @property
    def chosen_mode(self) -> RepeatMode | None:
        return self.repeat_mode if self.mode_chosen or self.repeat_mode != "every_date" else None

    @property
    def mode(self) -> RepeatMode:
        """Unless someone chose one: a missed bill or monthly duty is still owed, and a missed chore is not."""
        is_chore = self.repeat and not self.is_bill and not _is_monthly_or_rarer(parse_rule(self.repeat.rule))
        return self.chosen_mode or ("skip_missed" if is_chore else "every_date")

    def with_mode(self, chosen: RepeatMode | None) -> Self:
        return self.with_changes(repeat_mode=chosen or "every_date", mode_chosen=chosen and True)

    def due_in(self, viewer: tzinfo) -> When | None:
        return self.due and seen_from(viewer, self.due, ZoneInfo(self.timezone or "UTC"))

    def due_on(self, due: When | None, zone: ZoneInfo) -> "Task":
        return self.with_changes(due=due, timezone=zone.key if due and is_timed(due) else None)

    @property
    def times_zone(self) -> str | None:
        return self.timezone

    def floated(self, old: str, new: str) -> "Task":
        repeat = self.repeat
        if repeat and repeat.timezone == old:
            repeat = repeat.model_copy(update={"timezone": new, "rule": rule_in(repeat.rule, old, new)})
        return self.with_changes(timezone=self.timezone and new, repeat=repeat, ical=floating_in(self.ical, new))

    def alarm_times(self) -> AlarmTimes:
        """An alarm for a start on another day is no reminder of the due date. `date.max` keeps it from becoming one."""
        starts_apart = self.start_date and self.due and self.start_date != day_of(self.due)
        zone = ZoneInfo(self.timezone) if self.timezone else UTC
        return AlarmTimes(date.max if starts_apart else None, self.due, zone, "END")

    def reminders_in_lines(self) -> tuple[int, ...]:
        """The reminders that the alarms among its imported lines stand for."""
        from dayloom_ical.alarms import read_alarms  # The service starts without icalendar.
        from dayloom_ical.components import Component

        return read_alarms(Component(self.ical or ()), self.alarm_times())

    def implied(self, source_key: str | None) -> dict[str, object]:
        return super().implied(source_key) | ({"remind_minutes": self.reminders_in_lines()} if self.ical else {})

    def index_rows(self, change: int) -> IndexRows:
        due = self.due_in(UTC)
        has_time = due is not None and is_timed(due)
        due_at = NEVER if due is None else instant(due, UTC) + (0 if has_time else DAY_SECONDS - 1)
        repeat = None if self.completed else self.repeat
        row: dict[str, object] = {
            "status": self.status,
            "completed": self.completed,
            "has_time": has_time,
            "due_at": due_at,
            "priority": PRIORITY_ORDER.index(self.priority),
            "project": name_key(self.project) if self.project else None,
            "parent_id": self.parent_id,
            "follows_id": self.follows_id,
            "completed_at": self.completed_at,
            "start_day": self.start_date.toordinal() if self.start_date else 0,
            "longest_reminder": max((0, *self.remind_minutes)),
            "is_bill": self.is_bill,
            "repeats_from": repeat and min(due_at, instant(repeat.current, UTC)),
        }
        return {task_index: [row], task_tags: [{**row, "tag": tag} for tag in set(map(name_key, self.tags))]}

    def searched_text(self) -> str:
        return "\n".join((self.title, self.description or "", self.project or ""))


def _is_monthly_or_rarer(rule: Rule) -> bool:
    if rule.frequency in _DAYS_IN:
        return rule.interval * _DAYS_IN[rule.frequency] >= 30
    each_week = any(not which for _, which in rule.weekdays)  # A monthly rule can name every Monday.
    return not each_week or bool(rule.positions or rule.month_days or rule.year_days or rule.weeks)


TaskService = Service[Task, TaskRecord]

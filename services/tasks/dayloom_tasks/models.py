"""A task as it is stored."""

from datetime import UTC, date, tzinfo
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from dayloom_common.storage.record import Content, Place
from dayloom_common.storage.terms import fold, trigrams
from dayloom_common.time.moments import DAY_SECONDS, NEVER, Wall, When, instant, is_timed, seen_from
from dayloom_common.tools import name_label

Status = Literal["pending", "in_progress", "completed"]
Priority = Literal["low", "medium", "high"]

SHELVES = range(4)


def shelf(*, completed: bool, timed: bool) -> int:
    """Whole days have shelves of their own, since when they end depends on the reader's zone."""
    return 2 * completed + timed


class Repeat(BaseModel, frozen=True, extra="forbid"):
    """Kept apart from the due date, so that postponing one task leaves the later ones alone."""

    rule: str
    first: Wall
    current: Wall  # The rule's date that this task stands for.
    timezone: str
    lead_days: int | None = None  # From each one's start_date to its due date.


class Task(Content):
    description: str | None = None
    status: Status = "pending"
    priority: Priority = "medium"
    due: Wall | None = None
    timezone: str | None = None  # Of `due`, if it has a time.
    start_date: date | None = None
    duration_minutes: int | None = None
    project: str | None = None
    tags: tuple[str, ...] = ()
    parent_id: int | None = None
    repeat: Repeat | None = None
    amount: str | None = None
    calendar_visible: bool = True
    completed_at: int | None = None
    follows_id: int | None = None  # The recurring task whose completion made this one.
    ical: tuple[str, ...] | None = None  # Imported iCalendar lines that no field holds, for export.

    @property
    def completed(self) -> bool:
        return self.status == "completed"

    def due_in(self, viewer: tzinfo) -> When | None:
        return self.due and seen_from(viewer, self.due, ZoneInfo(self.timezone or "UTC"))

    def due_on(self, due: When | None, zone: ZoneInfo) -> "Task":
        return self.but(due=due, timezone=zone.key if due and is_timed(due) else None)

    def place(self, change: int) -> Place:
        due = self.due_in(UTC)
        timed = due is not None and is_timed(due)
        position = NEVER if due is None else instant(due, UTC) + (0 if timed else DAY_SECONDS - 1)
        rank = get_args(Priority)[::-1].index(self.priority)
        return Place(shelf(completed=self.completed, timed=timed), position, rank)

    def labels(self) -> set[str]:
        names = {
            "status": self.status,
            "priority": self.priority,
            "project": self.project,
            "parent": self.parent_id,
            "follows": self.follows_id,
        }
        labels = {name_label(kind, str(name)) for kind, name in names.items() if name}
        return labels | {name_label("tag", tag) for tag in self.tags}

    def searched_text(self) -> str:
        return f"{self.title}\n{self.description or ''}"

    def tokens(self) -> set[str]:
        return trigrams(fold(self.searched_text()))

"""Every format becomes rows of the same fields, and only here does a row become a task."""

import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time
from zoneinfo import ZoneInfo

from dayloom_common.results import DayloomError, invalid, quoted
from dayloom_common.time.moments import When, check_year, day_of, instant, read_wall, wall_in, wall_text
from dayloom_common.time.rules import is_phrase, parse_rule, read_rule
from dayloom_common.time.schedule import Schedule
from dayloom_common.time.zones import find_zone
from dayloom_common.tools import DESCRIPTION_LIMIT, NAME_LIMIT, TITLE_LIMIT, distinct_tags, trimmed
from dayloom_common.transfer.ical.kept import Warn
from dayloom_common.transfer.ical.times import usable_rule
from dayloom_common.transfer.items import plain
from dayloom_tasks.arguments import MOST_MINUTES, TaskFields
from dayloom_tasks.editing import edited, repeating
from dayloom_tasks.models import Repeat, Task

YES, NO = {"true", "yes", "y", "1", "x", "✓", "✔"}, {"false", "no", "n", "0"}
WITHDRAWN = {"cancelled", "canceled", "deleted"}
_ON_HOLD = {"waiting", "waiting on someone else", "deferred"}
_STATUSES = {
    "pending": {"", "pending", "open", "todo", "to do", "new", "not started", "needs action", *_ON_HOLD, *NO},
    "in_progress": {"in progress", "in process", "started", "doing", "active"},
    "completed": {"completed", "complete", "done", "closed", "finished", *YES},
}
_PRIORITIES = {
    "high": {"high", "h", "highest", "urgent", "critical", "1", "p1"},
    "medium": {"", "medium", "m", "normal", "none", "0", "2", "p2", "3", "p3"},
    "low": {"low", "l", "lowest", "4", "p4", "5"},
}
_STORED_AS = {
    "due_date": ("due", "timezone"),
    "recurrence": ("repeat",),
    "parent": ("parent_id",),
    "follows": ("follows_id",),
}


@dataclass(kw_only=True)
class Row:
    """A field that is absent is one that the file does not have. One that is empty is unset."""

    place: str
    texts: dict[str, str]
    dates: dict[str, When | None] = field(default_factory=dict)  # Days, or times with a tzinfo.
    ical: tuple[str, ...] | None = None
    zone: ZoneInfo | None = None  # In which its rule counts, if not the user's.
    until: When | None = None  # The end of a rule that is given in words.
    parent_title: str = ""  # A subtask is known by it, also when its parent's row is skipped.
    floating_start: bool = False  # It has a rule but no date, so its due date is the rule's next.

    def get(self, name: str) -> str:
        return self.texts.get(name, "").strip()

    def stored_fields(self) -> set[str]:
        names = {*self.texts, *self.dates, *(() if self.ical is None else ("ical",))}
        return {each for name in names for each in _STORED_AS.get(name, (name,))}


def word(text: str) -> str:
    """For comparing a header or a value with the known ones."""
    plain_text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub(r"[_-]", " ", plain_text).split()).removesuffix(".")


def task_of(row: Row, now: datetime, zone: ZoneInfo, warn: Warn) -> Task:
    for name, text in row.texts.items():
        plain(name, text)
    if not row.get("title"):
        raise invalid("It has no title.")
    for name, when in row.dates.items():
        if when:
            check_year(name, when)
    zone = row.zone or zone
    due, start, done = (row.dates.get(name) for name in ("due_date", "start_date", "completed_at"))
    status = _choice(row, "status", _STATUSES, warn) if row.get("status") or not done else "completed"
    if isinstance(start, datetime) and start != due and start.time() != time():
        warn(f"A task's start is a day, so its time, {start:%H:%M}, is left out.")
    description = row.texts.get("description", "")
    task = Task.model_validate(
        {
            "title": trimmed("title", row.get("title")),
            "description": plain("description", description, DESCRIPTION_LIMIT) if description.strip() else None,
            "status": status or "pending",
            "priority": _choice(row, "priority", _PRIORITIES, warn) or "medium",
            "start_date": start and day_of(wall_in(start, zone)),
            "duration_minutes": _minutes(row.get("duration_minutes"), warn),
            "project": plain("project", row.get("project"), NAME_LIMIT) or None,
            "tags": _tags(row.get("tags")),
            "amount": plain("amount", row.texts["amount"], TITLE_LIMIT) if row.get("amount") else None,
            "calendar_visible": word(_plain_number(row.get("calendar_visible"))) not in NO,
            "completed_at": instant(done or now, zone) if status == "completed" else None,
            "ical": row.ical or None,
        }
    ).due_on(due and wall_in(due, zone), zone)
    if row.get("recurrence"):
        try:
            return _repeating(task, row, now, zone, warn)
        except DayloomError as error:
            warn(f"It is imported as a task that does not repeat: {error}")
    return task


def anchor_text(repeat: Repeat) -> str:
    """Where a task stands in its rule, which its dates no longer tell once it is postponed."""
    lead = () if repeat.lead_days is None else (str(repeat.lead_days),)
    return "|".join((wall_text(repeat.first), wall_text(repeat.current), repeat.timezone, *lead))


def with_start_set(task: Task, now: datetime, zone: ZoneInfo) -> Task:
    """As if update_task had just set its start date, which can move the start of those that follow it."""
    if not (task.repeat and task.start_date):
        return task
    return edited(task, TaskFields(start_date=task.start_date.isoformat()), (), now, zone)


def tags_text(tags: list[str] | tuple[str, ...]) -> str:
    simple = not any(re.search(r"[,;\r\n]|^\[", tag) for tag in tags)
    return ", ".join(tags) if simple else json.dumps(tags, ensure_ascii=False)


def tags_of(text: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        if text.startswith("[") and all(isinstance(each, str) for each in json.loads(text)):
            return list(json.loads(text))
    return re.split(r"[,;\r\n]", text)


def _choice(row: Row, name: str, choices: dict[str, set[str]], warn: Warn) -> str | None:
    given = word(_plain_number(row.get(name)))
    found = next((choice for choice, words in choices.items() if given in words), None)
    if found is None and given not in WITHDRAWN:
        warn(f"{name} {quoted(row.get(name))} is none of {', '.join(choices)}, and is left out.")
    return found


def _plain_number(text: str) -> str:
    """A whole number without a spreadsheet's dress: 4.0, 1.2E+03, or 1,200 with any mark between thousands."""
    if re.fullmatch(r"[1-9]\d{0,2}[,.\s]\d{3}", text):
        return re.sub(r"\D", "", text)
    if re.fullmatch(r"\d{1,6}([.,]\d{1,15})?([eE]\+?0?\d)?", text):
        return f"{float(text.replace(',', '.')):.2f}".removesuffix(".00")
    return text


def _minutes(text: str, warn: Warn) -> int | None:
    number = r"(\d{1,6}(?:[.,]\d{1,2})?)"
    spelled = re.sub(r"^(\d+):(\d\d)(:00)?$", r"\1h\2", word(_plain_number(text)) if text[:1] != "-" else text)
    match = re.fullmatch(rf"(?:{number} ?h(?:ours?|rs?)? ?)?(?:{number} ?(?:m|mins?|minutes?)?)?", spelled)
    hours, minutes = (float((each or "0").replace(",", ".")) for each in match.groups()) if match else (0, 0)
    if match and (total := round(60 * hours + minutes)) <= MOST_MINUTES:
        return total or None
    warn(f"Its duration {quoted(text)} is not a number of minutes up to {MOST_MINUTES:,}, and is left out.")
    return None


def _tags(text: str) -> tuple[str, ...]:
    return distinct_tags(plain("A tag", tag) for tag in tags_of(text))


def _repeating(task: Task, row: Row, now: datetime, zone: ZoneInfo, warn: Warn) -> Task:
    if task.due is None:
        raise invalid("a recurring task needs a due date.")
    text = row.get("recurrence")
    if is_phrase(text):
        text = read_rule(text, day_of(task.due))
        return repeating(task, parse_rule(text).ending(until=row.until), zone)
    rule = usable_rule(text, task.due, zone.key, warn)
    with suppress(ValueError, DayloomError):
        first, current, name, *rest = row.get("recurrence_anchor").split("|")
        if (own := find_zone(name)) and not re.search(r"[+Z]|T.*-", first + current):
            lead = int(rest[0]) if rest and re.fullmatch("-?[0-9]{1,5}", rest[0]) else None
            repeat = Repeat(
                rule=rule, first=read_wall(first), current=read_wall(current), timezone=own.key, lead_days=lead
            )
            check_year("recurrence_anchor", repeat.first)
            check_year("recurrence_anchor", repeat.current)
            Schedule.of(rule, repeat.first, own.key).check()
            task = task.but(repeat=repeat)
            return with_start_set(task, now, zone) if lead is None else task
    return repeating(task, rule, zone)

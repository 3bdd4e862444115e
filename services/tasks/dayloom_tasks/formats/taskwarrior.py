"""Taskwarrior's JSON export."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

from dayloom_contract.results import Json, counted
from dayloom_errors import DayloomError, invalid, quoted
from dayloom_records.transfer.items import ImportSummary
from dayloom_tasks.formats.cells import json_text, json_texts, normalized, tags_text
from dayloom_tasks.formats.dates import DateReader
from dayloom_tasks.formats.task_row import TaskRow
from dayloom_time.moments import When
from dayloom_time.repeats import read_repeat
from dayloom_time.words import Warn

_KNOWN_KEYS = {
    *("uuid", "description", "status", "priority", "project", "tags", "annotations", "due", "scheduled", "wait"),
    *("start", "end", "recur", "until", "parent", "id", "urgency", "entry", "modified", "mask", "imask", "rtype"),
    "depends",
}
# What Taskwarrior means by its periods, some of which the tools refuse as unclear. Their starts count too.
_PERIODS = {
    name: meaning
    for names, meaning in {
        "seconds": (1, "seconds"),
        "minutes mins": (1, "minutes"),
        "hours": (1, "hours"),
        "daily days": (1, "days"),
        "weekly weeks": (1, "weeks"),
        "weekdays": (1, "weekdays"),
        "biweekly fortnight sennight": (2, "weeks"),
        "monthly months mnths mths": (1, "months"),
        "bimonthly": (2, "months"),
        "quarterly quarters qrtrs qtrs": (3, "months"),
        "semiannual": (6, "months"),
        "annual yearly years": (1, "years"),
        "biannual biyearly": (2, "years"),
    }.items()
    for name in names.split()
}
# These begin several periods, or are too short to be a start.
_SHORT = {"": "seconds", "m": "months", "we": "weeks", "wee": "weeks", "week": "weeks"}


def read_taskwarrior(
    name: str, entries: list[tuple[str, Any]], reader: DateReader, summary: ImportSummary
) -> Iterator[TaskRow]:
    for at, (place, each) in enumerate(entries):  # In place, since a copy would double the memory.
        if _is_task(each):
            entries[at] = place, {sys.intern(key.lower()): value for key, value in each.items()}
    tasks = [entry for entry in entries if _is_task(entry[1])]
    if entries and not tasks:
        raise invalid(f"{name} is neither Taskwarrior's export nor Dayloom's: no task in it has a description.")
    for place, each in entries:
        if not _is_task(each):
            summary.skip(place, None, "It is not a task with a description.")
    unknown = Counter(key for _, task in tasks for key in task.keys() - _KNOWN_KEYS)
    for key, count in sorted(unknown.items()):
        summary.warn(name, None, f"{quoted(key)}, which {counted(count, 'task')} had, is not imported.")
    # A recurring task is a template and a copy for each date. Here its last open copy carries the rule on.
    copies: dict[str, list[Json]] = {}
    for _, task in tasks:
        copies.setdefault(str(task.get("parent")), []).append(task)
    for group in copies.values():
        group.sort(key=lambda each: str(each.get("due")))
    last = {uuid: next(filter(_is_open, reversed(group)), None) for uuid, group in copies.items()}
    templates = {str(task.get("uuid")): task for _, task in tasks}
    for place, task in tasks:
        with summary.skipping(place, str(task["description"])) as warn:
            if task.get("uuid") and str(task["uuid"]) in copies and task.get("recur"):
                raise invalid("It is the template of a recurring task. Its last open copy carries the rule on.")
            parent = str(task.get("parent"))
            goes_on = bool(task.get("parent")) and _is_open(templates.get(parent, {}))
            repeats = not task.get("parent") or (goes_on and last[parent] is task)
            if goes_on and last[parent] is None and copies[parent][-1] is task:
                summary.warn(name, str(task["description"]), "No copy of it is open, so it does not repeat here.")
            elif goes_on and repeats and copies[parent][-1] is not task:
                warn("The dates of its later, closed copies come again.")
            yield _task_row(place, task, reader, warn, repeats=repeats)


def _task_row(place: str, task: Json, reader: DateReader, warn: Warn, *, repeats: bool) -> TaskRow:
    def day_or_time(key: str) -> When | None:
        """Taskwarrior stores a day as its first or last second, in UTC."""
        when = reader.read(key, json_text(task, key), warn)
        return when.date() if isinstance(when, datetime) and when.time() in (time(), time(23, 59, 59)) else when

    status = normalized(json_text(task, "status")).replace("recurring", "pending")
    notes = task.get("annotations") or []
    if not isinstance(notes, list) or not all(map(_is_task, notes)):
        raise invalid("annotations is not a list of objects that have a description.")
    texts = {
        "uid": json_text(task, "uuid"),
        "title": json_text(task, "description"),
        "description": "\n".join(
            json_text({key.lower(): at for key, at in each.items()}, "description") for each in notes
        ),
        "status": "in progress" if status == "pending" and task.get("start") else status,
        "priority": json_text(task, "priority"),
        "project": json_text(task, "project"),
        "tags": tags_text(json_texts(task, "tags")),
        "waits_for": tags_text(json_texts(task, "depends")),
        "recurrence": _recurrence(json_text(task, "recur")) if repeats else "",
    }
    starts: list[date] = [each for key in ("scheduled", "wait") if (each := day_or_time(key))]
    if len(set(starts)) > 1:
        warn("It has one start date here, so its wait date is left out.")
    if task.get("until") and not task.get("recur"):
        warn("A task does not expire here, so its until date is left out.")
    dates = {"due_date": day_or_time("due"), "start_date": starts[0] if starts else None}
    if _is_hourly(texts["recurrence"], reader.now):  # Then midnight is a time like any other.
        dates["due_date"] = reader.read("due", json_text(task, "due"), warn)
    if status == "completed":
        dates["completed_at"] = reader.read("end", json_text(task, "end"), warn)
    row = TaskRow(place=place, texts=texts, dates=dates, zone=reader.zone)
    row.until = day_or_time("until") if texts["recurrence"] else None
    return row


def _recurrence(period: str) -> str:
    """Taskwarrior's period, in the words that a task's recurrence takes."""
    match = re.fullmatch(r"([0-9]{1,9})? ?([a-z]*)", period := period.strip().lower())
    if not (period and match):
        return period
    start = _SHORT.get(match[2], match[2])
    meanings = {meaning for name, meaning in _PERIODS.items() if name.startswith(start)}
    if len(meanings) != 1 or len(start) < 2:
        return period
    size, unit = meanings.pop()
    count = int(match[1] or 1) * size
    return "weekdays" if (count, unit) == (1, "weekdays") else f"every {count} {unit}"


def _is_hourly(recurrence: str, now: datetime) -> bool:
    with suppress(DayloomError):  # It is reported when the row becomes a task.
        pattern = read_repeat(recurrence, now).pattern if recurrence else None
        return pattern is not None and pattern.unit == "hour"
    return False


def _is_open(task: Json) -> bool:
    return normalized(str(task.get("status"))) not in ("deleted", "completed")


def _is_task(entry: Any) -> bool:
    return isinstance(entry, dict) and any(key.lower() == "description" for key in entry)

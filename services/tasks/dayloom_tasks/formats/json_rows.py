"""The rows of a JSON file: Taskwarrior's export, or Dayloom's."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time
from functools import partial
from typing import Any

from dayloom_common.results import Json, counted, invalid, quoted
from dayloom_common.time.moments import When
from dayloom_common.transfer.ical.kept import checked_lines
from dayloom_common.transfer.own_json import own_records, parse_json
from dayloom_tasks.formats.rows import Row, tags_text, word
from dayloom_tasks.formats.spreadsheets import DATES, Sheet

_OWN_TEXTS = (
    *("title", "description", "status", "priority", "duration_minutes", "project", "amount", "calendar_visible"),
    *("recurrence", "recurrence_anchor", "uid", "revision"),
)
_TASKWARRIOR_KEYS = {
    *("uuid", "description", "status", "priority", "project", "tags", "annotations", "due", "scheduled", "wait"),
    *("start", "end", "recur", "until", "parent", "id", "urgency", "entry", "modified", "mask", "imask", "rtype"),
}
_PERIODS = {
    "biweekly": "every 2 weeks",
    "fortnight": "every 2 weeks",
    "bimonthly": "every 2 months",
    "semiannual": "every 6 months",
    "annual": "yearly",
    "biannual": "every 2 years",
    "biyearly": "every 2 years",
}
_UNITS = {
    "h|hrs?|hours?": (1, "hours"),
    "d|days?": (1, "days"),
    "w|wks?|weeks?": (1, "weeks"),
    "mo|mos|mths?|months?": (1, "months"),
    "q|qtrs?|quarters?": (3, "months"),
    "y|yrs?|years?": (1, "years"),
}


def json_rows(name: str, text: str, sheet: Sheet) -> Iterator[Row]:
    lines = [(number, line.strip().rstrip(",")) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and lines[0][1].startswith("{") and lines[0][1].endswith("}"):  # One task a line.
        return _taskwarrior([(f"{name}, line {at}", parse_json(name, line, at)) for at, line in lines], name, sheet)
    document = parse_json(name, text)
    if isinstance(document, dict) and "dayloom_export" in document:
        return _own(name, document, sheet)
    tasks = document if isinstance(document, list) else [document]
    return _taskwarrior([(f"{name}, task {number}", each) for number, each in enumerate(tasks, 1)], name, sheet)


def _own(name: str, document: Json, sheet: Sheet) -> Iterator[Row]:
    for place, title, entry in own_records(name, document, "tasks"):
        with sheet.summary.skipping(place, title):
            if not isinstance(entry, dict):
                raise invalid("It is not a JSON object.")
            warn = partial(sheet.summary.warn, place, title)
            texts = {key: _text(entry, key) for key in _OWN_TEXTS if key in entry}
            texts |= {key: _text(entry, f"{key}_uid") for key in ("parent", "follows") if f"{key}_uid" in entry}
            texts |= {"tags": tags_text(_texts(entry, "tags"))} if "tags" in entry else {}
            dates = {key: sheet.date(key, _text(entry, key), warn) for key in DATES if key in entry}
            kept = checked_lines(_texts(entry, "ical")) if "ical" in entry else None
            yield Row(place=place, texts=texts, dates=dates, ical=kept)


def _taskwarrior(entries: list[tuple[str, Any]], name: str, sheet: Sheet) -> Iterator[Row]:
    tasks = [(place, {key.lower(): value for key, value in each.items()}) for place, each in entries if _is_task(each)]
    if entries and not tasks:
        raise invalid(f"{name} is neither Taskwarrior's export nor Dayloom's: no task in it has a description.")
    for place, each in entries:
        if not _is_task(each):
            sheet.summary.skip(place, None, "It is not a task with a description.")
    unknown = Counter(key for _, task in tasks for key in task.keys() - _TASKWARRIOR_KEYS)
    for key, count in sorted(unknown.items()):
        sheet.summary.warn(name, None, f"{quoted(key)}, which {counted(count, 'task')} had, is not imported.")
    # A recurring task is a template and a copy for each date. Here its last open copy carries the rule on.
    copies: dict[str, list[Json]] = {}
    for _, task in tasks:
        copies.setdefault(str(task.get("parent")), []).append(task)
    for group in copies.values():
        group.sort(key=lambda each: str(each.get("due")))
    last = {uuid: next(filter(_is_open, reversed(group)), None) for uuid, group in copies.items()}
    templates = {str(task.get("uuid")): task for _, task in tasks}
    for place, task in tasks:
        with sheet.summary.skipping(place, str(task["description"])):
            if task.get("uuid") and str(task["uuid"]) in copies and task.get("recur"):
                raise invalid("It is the template of a recurring task. Its last open copy carries the rule on.")
            parent = str(task.get("parent"))
            goes_on = bool(task.get("parent")) and _is_open(templates.get(parent, {}))
            repeats = not task.get("parent") or (goes_on and last[parent] is task)
            if goes_on and last[parent] is None and copies[parent][-1] is task:
                sheet.summary.warn(name, str(task["description"]), "No copy of it is open, so it does not repeat here.")
            elif goes_on and repeats and copies[parent][-1] is not task:
                sheet.summary.warn(place, str(task["description"]), "The dates of its later, closed copies come again.")
            yield _taskwarrior_row(place, task, sheet, repeats=repeats)


def _taskwarrior_row(place: str, task: Json, sheet: Sheet, *, repeats: bool) -> Row:
    title = _text(task, "description")
    warn = partial(sheet.summary.warn, place, title)

    def day_or_time(key: str) -> When | None:
        """Taskwarrior stores a day as its first or last second, in UTC."""
        when = sheet.date(key, _text(task, key), warn)
        return when.date() if isinstance(when, datetime) and when.time() in (time(), time(23, 59, 59)) else when

    status = word(_text(task, "status")).replace("recurring", "pending")
    notes = task.get("annotations") or []
    if not isinstance(notes, list) or not all(map(_is_task, notes)):
        raise invalid("annotations is not a list of objects that have a description.")
    texts = {
        "uid": _text(task, "uuid"),
        "title": title,
        "description": "\n".join(_text({key.lower(): at for key, at in each.items()}, "description") for each in notes),
        "status": "in progress" if status == "pending" and task.get("start") else status,
        "priority": _text(task, "priority"),
        "project": _text(task, "project"),
        "tags": tags_text(_texts(task, "tags")),
        "recurrence": _recurrence(_text(task, "recur")) if repeats else "",
    }
    starts: list[date] = [each for key in ("scheduled", "wait") if (each := day_or_time(key))]
    if len(set(starts)) > 1:
        warn("It has one start date here, so its wait date is left out.")
    if task.get("until") and not task.get("recur"):
        warn("A task does not expire here, so its until date is left out.")
    dates = {"due_date": day_or_time("due"), "start_date": starts[0] if starts else None}
    if status == "completed":
        dates["completed_at"] = sheet.date("end", _text(task, "end"), warn)
    row = Row(place=place, texts=texts, dates=dates, zone=sheet.zone)
    row.until = day_or_time("until") if texts["recurrence"] else None
    return row


def _recurrence(period: str) -> str:
    """In the words that a task's recurrence takes."""
    period = re.sub(r"^pt?(\d+)([hdwy])$", r"\1\2", re.sub(r"^p(\d+)m$", r"\1mo", period.strip().lower()))
    for spellings, (factor, unit) in _UNITS.items():
        if match := re.fullmatch(rf"(\d{{0,4}}) ?(?:{spellings})", period):
            return f"every {int(match[1] or 1) * factor} {unit}"
    return _PERIODS.get(period, period)


def _is_open(task: Json) -> bool:
    return word(str(task.get("status"))) not in ("deleted", "completed")


def _is_task(entry: Any) -> bool:
    return isinstance(entry, dict) and any(key.lower() == "description" for key in entry)


def _text(entry: Json, key: str) -> str:
    value = entry.get(key)
    if isinstance(value, dict | list):
        raise invalid(f"{key} must be text, not {quoted(value)}.")
    return "" if value is None else str(value)


def _texts(entry: Json, key: str) -> list[str]:
    values = entry.get(key) or []
    values = values.split(",") if isinstance(values, str) else values
    if not isinstance(values, list):
        raise invalid(f"{key} must be a list of text, not {quoted(values)}.")
    return [_text({key: each}, key) for each in values]

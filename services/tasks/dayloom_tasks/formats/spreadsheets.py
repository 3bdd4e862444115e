"""The rows of a CSV file: anyone's with a header, or Todoist's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from dayloom_common.results import DayloomError, invalid, quoted
from dayloom_common.time.moments import When, day_of
from dayloom_common.time.phrases import read_when
from dayloom_common.time.rules import parse_rule
from dayloom_common.time.schedule import Schedule
from dayloom_common.time.zones import find_zone
from dayloom_common.transfer.ical.kept import Warn
from dayloom_common.transfer.importing import Options
from dayloom_common.transfer.items import Summary
from dayloom_tasks.formats.dates import day_comes_first, read_date
from dayloom_tasks.formats.rows import Row, tags_of, tags_text, word
from dayloom_tasks.formats.tables import read_table
from dayloom_tasks.formats.todoist_rules import recurring, rule_of

DATES = ("due_date", "start_date", "completed_at")
_NO_DATE = {"", "none", "null", "n/a", "na", "nan", "#n/a"}
_LABEL = re.compile(r"(?:^|\s)@([^\s@]+)")


@dataclass(frozen=True)
class Sheet:
    """How one file's dates are read."""

    now: datetime
    zone: ZoneInfo
    day_first: bool | None  # None leaves each date to speak for itself.
    summary: Summary

    def date(self, name: str, text: str, warn: Warn, zone: ZoneInfo | None = None) -> When | None:
        if word(text) in _NO_DATE:
            return None
        return read_date(name, text, self.now, zone or self.zone, self.day_first, warn)


def csv_rows(name: str, text: str, now: datetime, zone: ZoneInfo, options: Options, summary: Summary) -> Iterator[Row]:
    table = read_table(name, text, summary)
    day_first = options.day_first
    if day_first is None:
        dated = [each for each in (*DATES, "deadline") if each in table.fields]
        day_first = day_comes_first((place, cells[each]) for place, cells in table.rows for each in dated)
    sheet = Sheet(now, options.timezone or zone, day_first, summary)
    return _todoist_rows(name, table.rows, sheet) if table.is_todoist else _plain_rows(table.rows, sheet)


def _plain_rows(rows: list[tuple[str, dict[str, str]]], sheet: Sheet) -> Iterator[Row]:
    titles = {cells[key]: cells["title"] for key in ("title", "id", "uid") for _, cells in rows if cells.get(key)}
    for place, cells in rows:
        with sheet.summary.skipping(place, cells.get("title")):
            warn = partial(sheet.summary.warn, place, cells.get("title"))
            if cells.get("due_date") and cells.get("due_time"):
                cells["due_date"] += f" {cells['due_time']}"
            zone = _zone(cells)
            dates = {name: sheet.date(name, cells.pop(name), warn, zone) for name in DATES if name in cells}
            parent_title = titles.get(cells.get("parent", ""), "")
            yield Row(place=place, texts=cells, dates=dates, zone=zone, parent_title=parent_title)


def _zone(cells: dict[str, str]) -> ZoneInfo | None:
    name = cells.pop("timezone", "").strip()
    zone = find_zone(name)
    if zone is None and word(name) not in _NO_DATE:
        raise invalid(f"timezone {quoted(name)} is not an IANA name, in the form Area/City.")
    return zone


def _todoist_rows(name: str, lines: list[tuple[str, dict[str, str]]], sheet: Sheet) -> Iterator[Row]:
    """A file is one project. A row is a task, a section, or a comment on the task above it."""
    # Todoist adds the project's number to the name, and a browser that of a second download.
    project = re.sub(r"( \[\w+\])?( ?\(\d+\))?$", "", PurePosixPath(name).stem, count=1)
    rows: list[Row] = []
    section, last = "", None
    above: dict[int, tuple[str, str]] = {}  # The place and the title of the latest task at each indent.
    for place, cells in lines:
        kind, content = word(cells["type"]), cells["title"]
        if kind == "section":
            section, last, above = content, None, {}
        elif kind == "note" and last:
            _append(last, content)
        elif kind == "task":
            last = None
            indent = int(match[0]) if (match := re.match("[0-9]{1,3}", cells.get("indent", ""))) else 1
            above = {level: each for level, each in above.items() if level < indent}
            with sheet.summary.skipping(place, content):
                rows.append(last := _todoist_task(place, cells, section, sheet))
                parent, last.parent_title = above[max(above)] if above else ("", "")
                last.texts |= {"project": project, "row": place, "parent": parent}
            above[indent] = place, _without_labels(content)
        elif kind != "meta":
            reason = "It is a comment on no task." if kind == "note" else "Its TYPE is not task, section or note."
            sheet.summary.skip(place, content, reason)
    return iter(rows)


def _todoist_task(place: str, cells: dict[str, str], section: str, sheet: Sheet) -> Row:
    content, warn = cells["title"], partial(sheet.summary.warn, place, cells["title"])
    minutes = cells.get("duration_minutes", "")
    if word(cells.get("duration_unit", "")) == "day" and re.fullmatch("[0-9]{1,6}", minutes):
        minutes = str(int(minutes) * 1440)
    labels = [each.removeprefix("@") for each in map(str.strip, tags_of(cells.get("tags", "")))]
    texts = {
        "title": _without_labels(content),
        "description": cells.get("description", ""),
        "priority": cells.get("priority", ""),
        "duration_minutes": minutes,
        "tags": tags_text([*_LABEL.findall(content), *labels, section]),
        "recurrence": "",
    }
    row = Row(place=place, texts=texts, dates={"due_date": None, "start_date": None}, zone=_zone(cells))
    for name, label in (("due_date", "date"), ("deadline", "deadline")):
        try:
            _todoist_date(row, name, cells.get(name, ""), sheet, warn)
        except DayloomError:
            warn(f"Its {label} {quoted(cells[name])} is not understood, so it is only noted in the description.")
            _append(row, f"Todoist {label}: {cells[name]}")
    return row


def _todoist_date(row: Row, name: str, text: str, sheet: Sheet, warn: Warn) -> None:
    """With a deadline, Todoist's date is the day to start."""
    if name == "due_date" and (words := recurring(text)):
        zone = row.zone or sheet.zone
        local = sheet.now.astimezone(zone)
        first = day_of(sheet.date(name, words.first, warn, zone) or local)
        start = read_when(name, words.time, local).wall(zone, first) if words.time else first
        rule = rule_of(words.rule, first)
        if words.last:
            rule = parse_rule(rule).ending(until=day_of(read_when(name, words.last, local).wall(zone, first)))
        schedule = Schedule.of(rule, start, zone.key)
        schedule.check()
        due = schedule.first_match()
        row.texts["recurrence"], row.zone, row.floating_start = rule, zone, not words.first
        row.dates[name] = due.replace(tzinfo=zone) if isinstance(due, datetime) else due
    elif when := sheet.date(name, text, warn, row.zone):
        if row.texts["recurrence"]:
            _append(row, f"Todoist deadline: {text}")
        else:
            row.dates["start_date"], row.dates["due_date"] = row.dates["due_date"], when


def _without_labels(content: str) -> str:
    return _LABEL.sub("", content).strip() or content


def _append(row: Row, paragraph: str) -> None:
    row.texts["description"] = f"{row.texts['description']}\n\n{paragraph}".strip()

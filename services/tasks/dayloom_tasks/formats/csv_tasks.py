"""Tasks from a CSV file with a header."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dayloom_contract.tools import TITLE_LIMIT
from dayloom_errors import invalid, quoted
from dayloom_files.imports import File
from dayloom_records.transfer.imports import Import
from dayloom_records.transfer.items import ImportSummary
from dayloom_tasks.formats.cells import NO, STATUSES, YES, normalized, plain_number
from dayloom_tasks.formats.csv_table import Table
from dayloom_tasks.formats.dates import DATES, DateReader, day_comes_first, read_zone
from dayloom_tasks.formats.task_row import TaskRow
from dayloom_tasks.formats.ticktick import from_ticktick
from dayloom_tasks.formats.todoist import read_todoist
from dayloom_time.words import Warn

_TODOIST_BYTES = 5 * 2**20  # Its rows are held together. Todoist allows 300 tasks in a project.
# Products count these in different directions and units, so a bare number says nothing.
_UNKNOWN_SCALES = {
    "priority": "Write high, medium or low",
    "status": "Write pending, in progress or completed",
    "estimate": "Write 90m or 2h, or name the column minutes",
}
# Jira gives these resolutions the same status as finished work.
_NOT_DONE = {"won't do", "won't fix", "duplicate", "declined", "cannot reproduce"}


def read_csv(job: Import[Any, Any], file: File, dates: DateReader) -> Iterator[TaskRow]:
    """The table is read twice, to hold one row at a time: a later row may settle how dates are read."""
    table, summary = Table(file, job.options.encoding, job.progress), job.summary
    if table.product == "todoist" and len(file.data) > _TODOIST_BYTES:
        raise invalid(f"{file.name} is over the limit of {_TODOIST_BYTES >> 20} MiB for one Todoist project.")
    titles: dict[int, str] = {}  # Keyed by the hash of each id or title that a parent column may give.

    def date_cells() -> Iterator[tuple[str, str]]:
        for place, cells in table.rows("Reading", ImportSummary()):
            job.count_items(1)
            if "parent" in cells:
                titles.update((hash(cells[key]), cells["title"][:TITLE_LIMIT]) for key in ("id", "uid") if key in cells)
                titles.setdefault(hash(cells["title"]), cells["title"][:TITLE_LIMIT])
            if dates.day_first is None:
                yield from ((place, cells[each]) for each in (*DATES, "deadline", "done") if cells.get(each))

    day_first = day_comes_first(date_cells())
    reader = replace(dates, day_first=day_first) if dates.day_first is None else dates
    rows = table.rows("Reading tasks", summary)
    if table.product == "todoist":
        yield from read_todoist(file.name, list(rows), reader, summary)
        return
    unknown: dict[str, str] = {}
    for place, cells in rows:
        with summary.skipping(place, cells.get("title")) as warn:
            if table.product != "ticktick":
                unknown = {name: f"{quoted(cells.pop(name))} at {place}" for name in _bare_numbers(cells)} | unknown
            row = _task_row(place, cells, reader, warn)
            row.parent_title = titles.get(hash(cells["parent"]), "") if cells.get("parent") else ""
            yield from_ticktick(row, reader.zone, warn) if table.product == "ticktick" else row
    for name, example in unknown.items():
        problem = f"Its {name} column has numbers, such as {example}. Their scale is not known, so they are left out."
        summary.warn(file.name, None, f"{problem} {_UNKNOWN_SCALES[name]}, and import it again.")


def _bare_numbers(cells: dict[str, str]) -> list[str]:
    return [name for name in _UNKNOWN_SCALES if re.fullmatch(r"[+-]?\d[\d.,]*", cells.get(name, ""))]


def _task_row(place: str, cells: dict[str, str], dates: DateReader, warn: Warn) -> TaskRow:
    if "estimate" in cells:
        cells["duration_minutes"] = cells.pop("estimate")
    if "done" in cells:
        _read_done(cells.pop("done"), cells, warn)
    if normalized(cells.pop("resolution", "")) in _NOT_DONE:
        cells["status"] = "cancelled"
    if normalized(cells.get("parent", "")) in ("null", "nan"):
        cells["parent"] = ""
    if "→" in cells.get("due_date", ""):  # Notion writes a range with an arrow.
        start, _, cells["due_date"] = cells["due_date"].partition("→")
        if re.match(r"\s*\d\d?:\d\d", cells["due_date"]):  # Within one day, its end is only a time.
            cells["due_date"] = re.sub(r"\d\d?:\d\d.*", "", start[:100]) + cells["due_date"]
        cells["start_date"] = cells.get("start_date") or start.strip()
    if cells.get("due_date") and cells.get("due_time"):
        cells["due_date"] += f" {cells['due_time']}"
    elif cells.get("due_time"):
        warn(f"It has the time {quoted(cells['due_time'])} but no due date, so the time is left out.")
    zone = read_zone(cells.pop("timezone", ""))
    read = {each: dates.read(each, cells.pop(each), warn, zone) for each in DATES if each in cells}
    return TaskRow(place=place, texts=cells, dates=read, zone=zone)


def _read_done(text: str, cells: dict[str, str], warn: Warn) -> None:
    """A column such as Completed holds yes or no, a status, or the date."""
    done, status = normalized(plain_number(text)), normalized(cells.get("status", ""))
    if re.search(r"\d{1,4}[-/.]\d\d?[-/.]\d|[A-Za-z]{3}.*\d{4}", text[:100]):
        cells["completed_at"] = cells.get("completed_at") or text
    elif not status:
        cells["status"] = text
    elif done in YES | NO and (done in YES) != (status in STATUSES["completed"]):
        warn(f"Its status is {quoted(cells['status'])}, but its done column says {quoted(text)}. The status counts.")

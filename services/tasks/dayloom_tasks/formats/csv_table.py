"""CSV as people save it: finding the separator and the header, and keeping text from being read as a formula."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from dayloom_errors import invalid, quoted
from dayloom_files.imports import File, TooMuchError
from dayloom_records.transfer.items import ImportSummary
from dayloom_serving.streams import Progress
from dayloom_tasks.formats.cells import normalized

# Each field's headers, the best first, without their spaces and punctuation.
HEADERS = {
    "title": "title task taskname tasktitle cardname name subject content summary todo item",
    "description": "description notes note details body taskcontent carddescription comment comments",
    "status": "status state",
    "done": "done completed complete iscompleted isdone duecomplete",
    "priority": "priority importance prio",
    "due_date": "duedate due dueon dueat dueby date",
    "deadline": "deadline",
    "due_time": "duetime time",
    "start_date": "startdate start starton scheduled",
    "duration_minutes": "durationminutes durationmin duration minutes",
    "estimate": "estimate",
    "project": "project projectname projects list listname",
    "tags": "tags tag labels label categories category",
    "recurrence": "recurrence repeat repeats rrule",
    "amount": "amount",
    "calendar_visible": "calendarvisible",
    "completed_at": "completedat completedon completeddate datecompleted completiondate completedtime resolved",
    "uid": "uid uuid",
    "id": "id taskid issueid cardid",
    "parent": "parentuid parentid parent parenttask parentissue",
    "waits_for": "waitsforuids waitsfor dependson blockedby",
    "follows": "followsuid",
    "recurrence_anchor": "recurrenceanchor",
    "revision": "revision",
    "timezone": "timezone",
    "repeat_mode": "repeatmode",
    "default_repeat_mode": "defaultrepeatmode",
    "remind_minutes": "remindminutes",
    "links": "links",
}
_OWN_HEADERS = {
    "todoist": {"type": "type", "indent": "indent", "duration_unit": "durationunit"},
    "jira": {"resolution": "resolution"},
    "planner": {"status": "progress"},
    "ticktick": {"all_day": "isallday", "floating": "isfloating", "kind": "kind"},
}
_IGNORED_WITHOUT_WARNING = {
    "todoist": {"datelang", "deadlinelang", "iscollapsed"},
    "ticktick": {"ischecklist", "createdtime", "order", "columnorder", "viewmode", "projectkind"},
}
_CALENDAR_HEADERS = {"subject", "startdate", "starttime", "endtime"}  # Outlook's and Google's calendars have these.
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # The header must be among this many first rows.
_LONGEST_ROW = 1_000_000
_MOST_LINES = 5_000_000  # Empty rows, and the lines within a cell, count too.
# Where a spreadsheet may start a cell: with another separator than ours, also after a semicolon or a tab.
_FORMULA = "(?='*(?:[^\\S\t]|[\u200b\ufeff])*+[-=+@＝＋－＠])"
_NEEDS_GUARD = re.compile(rf"(?:^|(?<=[;\t])){_FORMULA}|^(?='*[\t\r])")
_GUARD = re.compile(rf"(?:^|(?<=[;\t]))'{_FORMULA}|^'(?='*[\t\r])")

Rows = list[tuple[str, dict[str, str]]]  # Each row's place, and its cells by field.


def formula_escaped(cell: str) -> str:
    return _NEEDS_GUARD.sub("'", cell)


class Table:
    def __init__(self, file: File, encoding: str, progress: Progress) -> None:
        self._file, self._encoding, self._progress = file, encoding, progress
        try:
            beginning = file.open(encoding).read(2**17).removeprefix("\ufeff")
        except UnicodeError:
            raise file.not_text(encoding) from None
        self._separator, self._header_index, self._header = _header(file.name, beginning)
        keys = set(map(_key, self._header))
        if keys >= _CALENDAR_HEADERS:
            raise invalid(f"{file.name} is a calendar, and a table is imported as tasks. Export it as .ics instead.")
        self.product = _product(keys)

    def rows(self, stage: str, summary: ImportSummary) -> Iterator[tuple[str, dict[str, str]]]:
        name, header, columns = self._file.name, self._header, _columns(self._header)
        unused: set[int] = set()
        # Jira gives each label a column of its own.
        tags = [at for at, cell in enumerate(header) if "tags" in columns and cell == header[columns["tags"]]]
        for number, (line, cells) in enumerate(self._cells(stage)):
            filled = [column for column, cell in enumerate(cells) if cell.strip()] if any(cells) else []
            if number == self._header_index or not filled or cells == header or cells[0].lower().startswith("sep="):
                continue
            place = f"{name}, line {line}"
            own = {field: _unguarded(cells[at]) if at < len(cells) else "" for field, at in columns.items()}
            if len(tags) > 1:
                own["tags"] = ",".join(_unguarded(cells[at]) for at in tags if at < len(cells) and cells[at])
            if number < self._header_index:
                if self.product != "ticktick":  # It begins with its version and a legend.
                    summary.warn(place, cells[filled[0]], "This line above the header is not imported.")
            elif len(cells) == 1 < len(header) and cells[0].startswith(("#", "```")):
                summary.skip(place, cells[0], "It is a comment, or the fence of a block of code.")
            elif filled[0] == 0 and _is_total(cells):
                summary.skip(place, cells[0], "It is a row of totals.")
            elif filled[-1] >= len(header):
                advice = f"Put quotes around text that holds {quoted(self._separator)}."
                summary.skip(place, own["title"], f"It has more cells than the header. {advice}")
            else:
                unused.update(set(filled).difference(columns.values(), tags))
                # Dayloom's own export, which has a revision, keeps every space and line end.
                yield place, own if "revision" in own else {field: _tidy(cell) for field, cell in own.items()}
        for column in sorted(unused):
            if _key(header[column]) not in _IGNORED_WITHOUT_WARNING.get(self.product, ()):
                summary.warn(name, None, f"Column {column + 1}, {quoted(header[column])}, is not imported.")

    def _cells(self, stage: str) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the number of the line where it begins."""
        file, stream, line, size = self._file, self._file.open(self._encoding), 1, 0

        def lines() -> Iterator[str]:
            nonlocal size
            for number, text in enumerate(iter(partial(stream.readline, _LONGEST_ROW + 1), "")):
                if (size := size + len(text)) > _LONGEST_ROW:
                    raise csv.Error(f"a row may have {_LONGEST_ROW:,} characters")
                if number > _MOST_LINES:
                    raise TooMuchError(f"{_MOST_LINES:,} lines in a table")
                if number % 100 == 0:
                    self._progress(stage, stream.buffer.tell(), len(file.data))
                yield text if number else text.removeprefix("\ufeff")

        reader = _reader(lines(), self._separator, strict=True)
        try:
            for cells in reader:
                yield line, cells
                line, size = reader.line_num + 1, 0
        except UnicodeError:
            raise file.not_text(self._encoding) from None
        except csv.Error as error:
            raise invalid(
                f"{file.name} cannot be read from line {line} on ({error}). Check its quotes: a quoted cell must end "
                "in a quote and a separator, and a quote within it is written twice."
            ) from None


def _product(keys: Collection[str]) -> str:
    """The product whose export has these headers, if its columns mean something of their own."""
    if "type" in keys and "content" in keys:
        return "todoist"
    if "issuekey" in keys:
        return "jira"
    if "bucketname" in keys:
        return "planner"
    return "ticktick" if "listname" in keys and "title" in keys and ("foldername" in keys or "isallday" in keys) else ""


def _header(name: str, text: str) -> tuple[str, int, list[str]]:
    """The separator, and the row that names the most fields with it."""
    best, found = 0, None
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            for index, cells in enumerate(
                islice(_reader(io.StringIO(text, newline=""), separator, strict=False), _HEADER_WITHIN)
            ):
                if len(columns := _columns(cells)) > best and "title" in columns:
                    best, found = len(columns), (separator, index, cells)
    if found is None:
        raise invalid(f"{name} has no header that names a column title, task, name, subject or content.")
    return found


def _columns(header: list[str]) -> dict[str, int]:
    keys = [_key(cell) for cell in header]
    known = HEADERS | _OWN_HEADERS.get(_product(keys), {})
    columns = {}
    for field, names in known.items():
        if key := next((each for each in names.split() if each in keys), None):
            columns[field] = keys.index(key)
    if "description" not in columns and "content" in keys and keys[columns["title"]] != "content":
        columns["description"] = keys.index("content")
    if "revision" not in columns:  # Another product's links are web addresses.
        columns.pop("links", None)
    if "estimate" in columns and "duration_minutes" in columns:
        del columns["estimate"]
    if "title" not in columns and "description" in keys and len(columns) > 1:
        columns["title"] = columns.pop("description")
    if "deadline" in columns and "type" not in columns:
        if "due_date" not in columns or keys[columns["due_date"]] == "date":
            columns["due_date"] = columns["deadline"]
        del columns["deadline"]
    return columns


def _is_total(cells: list[str]) -> bool:
    return not re.search(r"[^\d\s.,]", "".join(cells[1:])) and _key(cells[0]) in ("total", "totals")


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", normalized(cell[:100]))


def _unguarded(cell: str) -> str:
    return _GUARD.sub("", cell) if "'" in cell else cell


def _tidy(cell: str) -> str:
    return cell.replace("\r\n", "\n").replace("\r", "\n").strip()


def _reader(lines: Iterable[str], separator: str, *, strict: bool) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

"""A prep task's title and description, and updating them without losing the user's edits.

The routine keeps a checksum of the title and of each line as it wrote them. Whatever no longer matches its checksum is
the user's.
"""

import re
import zlib
from collections.abc import Sequence
from datetime import datetime

from dayloom_contract.events import EventRecord
from dayloom_contract.notes import NoteRecord
from dayloom_contract.results import Json
from dayloom_contract.tasks import TaskRecord
from dayloom_contract.tools import DESCRIPTION_LIMIT
from dayloom_routines.writes import shortened
from dayloom_time.moments import day_of, from_iso, spoken, spoken_in_24_hours, spoken_time

_MOST_ATTENDEES = 40
_LABELS = ("When", "Where", "With", "Notes")
_FOOTER = "Dayloom keeps these lines up to date, and leaves yours alone."
# Older notes have the checksums at the end of this line.
_FOOTER_LINE = re.compile(rf"{re.escape(_FOOTER)}(?: \[((?:[0-9a-f]{{6}}){{5}})\])?")

Checksums = dict[str, str]  # Of "Title" and of each label's line.


def updated_texts(
    task: TaskRecord, checksums: Checksums, meeting: EventRecord, notes: Sequence[NoteRecord]
) -> tuple[Json, Checksums]:
    """The fields that follow the meeting, and the checksums to keep with them."""
    texts = _current_texts(meeting, notes)
    current = _checksums(texts)
    stale = {label for label in texts if current[label] != checksums.get(label)}
    fields = {}
    if "Title" in stale and _checksum(task["title"]) == checksums.get("Title"):
        fields["title"] = texts["Title"]
    if "When" in stale:
        fields["due_date"] = meeting["start_time"]
    if stale and len(description := _merged(task["description"] or "", checksums, texts)) <= DESCRIPTION_LIMIT:
        return {**fields, "description": description}, current
    return fields, {**checksums, "Title": current["Title"]}


def new_texts(meeting: EventRecord, notes: Sequence[NoteRecord]) -> tuple[str, str, Checksums]:
    """A new task's title and description."""
    texts = _current_texts(meeting, notes)
    return texts["Title"], "\n".join(_own_lines(texts)), _checksums(texts)


def released_checksums(description: str | None) -> Checksums:
    found = next(filter(None, _FOOTER_LINE.findall(description or "")), None)
    return dict(zip(("Title", *_LABELS), re.findall(".{6}", found), strict=True)) if found else {}


def without_checksums(description: str | None) -> str | None:
    return description and _FOOTER_LINE.sub(_FOOTER, description)


def is_as_written(task: TaskRecord, checksums: Checksums) -> bool:
    """Whether its title, description and due date are the routine's."""
    lines = (without_checksums(task["description"]) or "").split("\n")
    texts = {"Title": task["title"], **dict.fromkeys(_LABELS, "")}
    texts |= {label: line for line in lines if (label := line.partition(":")[0]) in _LABELS}
    due = task["due_date"] and re.escape(spoken_in_24_hours(from_iso(task["due_date"])))
    is_due_at_start = due and re.match(rf"When: {due}(?! \d)", texts["When"])
    return bool(is_due_at_start) and _checksums(texts) == checksums and lines == _own_lines(texts)


def has_same_title(checksums: Checksums, meeting: EventRecord) -> bool:
    return checksums.get("Title") == _checksum(_title(meeting))


def _title(meeting: EventRecord) -> str:
    return shortened(f"Prepare for {meeting['title']}")


def _current_texts(meeting: EventRecord, notes: Sequence[NoteRecord]) -> dict[str, str]:
    people = [shortened(name, 100) for name in meeting["attendees"][:_MOST_ATTENDEES]]
    if others := len(meeting["attendees"]) - len(people):
        people.append(f"and {others} more")
    named = "; ".join(f"{shortened(note['title'], 100)} (note {note['id']})" for note in notes)
    values = (_when(meeting), meeting["location"] or "", ", ".join(people), named)
    lines = {
        label: f"{label}: {' '.join(value.split())}" if value.strip() else ""
        for label, value in zip(_LABELS, values, strict=True)
    }
    return {"Title": _title(meeting), **lines}


def _when(meeting: EventRecord) -> str:
    start, end = from_iso(meeting["start_time"]), from_iso(meeting["end_time"])
    if day_of(start) != day_of(end):
        return f"{spoken(start)} to {spoken(end)}"
    return f"{spoken(start)} to {spoken_time(end)}" if isinstance(end, datetime) else f"{spoken(start)}, all day"


def _own_lines(texts: dict[str, str]) -> list[str]:
    return [*(texts[label] for label in _LABELS if texts[label]), _FOOTER]


def _merged(description: str, checksums: Checksums, texts: dict[str, str]) -> str:
    """Replaces the routine's old lines with its new ones, where the first old one stood, and keeps the user's."""
    users_lines: list[str] = []
    place = None
    for line in description.split("\n") if description else ():
        text, label = line.strip(), line.partition(":")[0].strip()
        is_own = label in _LABELS and (text == texts[label] or _checksum(text) == checksums.get(label))
        if is_own or _FOOTER_LINE.fullmatch(text):
            place = len(users_lines) if place is None else place
        else:
            users_lines.append(_FOOTER_LINE.sub("", line))
    if place is None:
        return "\n".join([*users_lines, *([""] if users_lines else []), *_own_lines(texts)])
    return "\n".join([*users_lines[:place], *_own_lines(texts), *users_lines[place:]])


def _checksums(texts: dict[str, str]) -> Checksums:
    return {label: _checksum(text) for label, text in texts.items()}


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()) & 0xFFFFFF:06x}"

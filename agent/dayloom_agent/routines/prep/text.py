"""What a prep task says, and how it follows its meeting without losing a word of the user's.

The description's last line holds a checksum of the title and of each line as the routine wrote it. Whatever no
longer matches its checksum is the user's.
"""

import re
import zlib
from collections.abc import Sequence
from datetime import datetime

from dayloom_agent.routines.reading import shortened
from dayloom_common.results import Json
from dayloom_common.time.moments import day_of, from_iso, spoken
from dayloom_common.tools import DESCRIPTION_LIMIT

_MOST_ATTENDEES = 40
_LABELS = ("When", "Where", "With", "Notes")
_FOOTER = "Dayloom keeps these lines up to date, and leaves yours alone."
_MARKED = re.compile(rf"{re.escape(_FOOTER)} \[((?:[0-9a-f]{{6}}){{5}})\]")

Marks = dict[str, str]  # Checksums, of "Title" and of each label's line.


def title_for(meeting: Json) -> str:
    return shortened(f"Prepare for {meeting['title']}")


def new_fields(meeting: Json, notes: Sequence[Json]) -> Json:
    return {
        "title": title_for(meeting),
        "due_date": meeting["start_time"],
        "description": "\n".join(_own_lines(_facts(meeting, notes))),
        "calendar_visible": False,
    }


def changed_fields(task: Json, marks: Marks, meeting: Json, notes: Sequence[Json]) -> Json:
    """`marks` are those last written to the task, even if the user has since deleted them."""
    facts = _facts(meeting, notes)
    stale = {label for label, text in facts.items() if _mark(text) != marks.get(label)}
    fields = {}
    if "Title" in stale and _mark(task["title"]) == marks.get("Title"):
        fields["title"] = facts["Title"]
    if "When" in stale:
        fields["due_date"] = meeting["start_time"]
    if stale and len(description := _merged(task["description"] or "", marks, facts)) <= DESCRIPTION_LIMIT:
        fields["description"] = description
    return {name: value for name, value in fields.items() if value != task[name]}


def read_marks(description: str | None) -> Marks:
    match = _MARKED.search(description or "")
    return dict(zip(("Title", *_LABELS), re.findall(".{6}", match[1]), strict=True)) if match else {}


def has_same_title(marks: Marks, meeting: Json) -> bool:
    return marks.get("Title") == _mark(title_for(meeting))


def _facts(meeting: Json, notes: Sequence[Json]) -> dict[str, str]:
    people = [shortened(name, 100) for name in meeting["attendees"][:_MOST_ATTENDEES]]
    if others := len(meeting["attendees"]) - len(people):
        people.append(f"and {others} more")
    named = "; ".join(f"{shortened(note['title'], 100)} (note {note['id']})" for note in notes)
    values = (_span(meeting), meeting["location"] or "", ", ".join(people), named)
    lines = {
        label: f"{label}: {' '.join(value.split())}" if value.strip() else ""
        for label, value in zip(_LABELS, values, strict=True)
    }
    return {"Title": title_for(meeting), **lines}


def _span(meeting: Json) -> str:
    start, end = from_iso(meeting["start_time"]), from_iso(meeting["end_time"])
    if day_of(start) != day_of(end):
        return f"{spoken(start)} to {spoken(end)}"
    return f"{spoken(start)} to {end:%H:%M}" if isinstance(end, datetime) else f"{spoken(start)}, all day"


def _own_lines(facts: dict[str, str]) -> list[str]:
    marks = "".join(map(_mark, facts.values()))
    return [*(facts[label] for label in _LABELS if facts[label]), f"{_FOOTER} [{marks}]"]


def _merged(description: str, marks: Marks, facts: dict[str, str]) -> str:
    """The new lines take the place of the first old one."""
    theirs: list[str] = []
    place = None
    for line in description.split("\n") if description else ():
        text, label = line.strip(), line.partition(":")[0].strip()
        if _MARKED.fullmatch(text) or (label in _LABELS and _mark(text) == marks.get(label)):
            place = len(theirs) if place is None else place
        else:
            theirs.append(_MARKED.sub("", line))
    if place is None:
        return "\n".join([*theirs, *([""] if theirs else []), *_own_lines(facts)])
    return "\n".join([*theirs[:place], *_own_lines(facts), *theirs[place:]])


def _mark(text: str) -> str:
    return f"{zlib.crc32(text.encode()) & 0xFFFFFF:06x}"

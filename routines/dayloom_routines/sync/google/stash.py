"""What Google has no field for is kept in an event's private properties, which its guests do not get."""

import json
from contextlib import suppress
from itertools import count, takewhile

from pydantic import BaseModel, ValidationError

from dayloom_ical.google import FIELDS, first_id
from dayloom_ical.lines import HEAD
from dayloom_routines.sync.google.api import Row
from dayloom_routines.sync.google.reminders import Reminders

_KEY, _VALUE_LIMIT, _ROOM = "dayloom", 1024, 20_000  # Google takes 32 kB of properties in all.
_NOT_STASHED = {
    *("BEGIN", "END", "UID", "DTSTAMP", "CREATED", "LAST-MODIFIED", "SEQUENCE", "X-DAYLOOM-WITHDRAWN"),
    *("DTSTART", "DTEND", "DURATION", "RRULE", "EXRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "X-DAYLOOM-TIMEZONE"),
    *("SUMMARY", "DESCRIPTION", "LOCATION", "TRANSP", "STATUS", "CLASS", "X-DAYLOOM-SILENT"),
    *("X-GOOGLE-CONFERENCE", FIELDS),
}


class Stash(BaseModel, frozen=True):
    lines: list[str] = []
    # If Google's reminders cannot say what was meant: those as they were sent, and what was meant.
    reminders: tuple[list[object], Reminders] | None = None


def stashed_lines(lines: list[str]) -> list[str]:
    """Those that Google has no field for, as far as there is room."""
    kept, room = [], _ROOM
    for line in sorted(set(lines), key=lambda each: (len(each), each)):
        head, room = HEAD.match(line), room - len(json.dumps(line)) - 2
        if head and head[1].upper() not in _NOT_STASHED and room > 0:
            kept.append(line)
        else:
            room += len(json.dumps(line)) + 2
    return kept


def read_stash(row: Row) -> Stash:
    """A duplicate that is made at Google has the properties too, but is another event."""
    if private := _private(row):
        with suppress(ValueError, ValidationError, TypeError):
            owner, stored = json.loads("".join(takewhile(bool, (private.get(f"{_KEY}{n}", "") for n in count()))))
            if owner == first_id(row["id"]):
                stash = Stash.model_validate(stored)
                return stash.model_copy(update={"lines": stashed_lines(stash.lines)})
    return Stash()


def stash_patch(stash: Stash, row: Row) -> dict[str, str | None]:
    """For the row's private properties."""
    text = json.dumps([first_id(row["id"]), stash.model_dump(exclude_defaults=True)]) if stash != Stash() else ""
    starts = range(0, len(text), _VALUE_LIMIT)
    parts = {f"{_KEY}{number}": text[start : start + _VALUE_LIMIT] for number, start in enumerate(starts)}
    return {**dict.fromkeys(_private(row)), **parts}


def others_properties(row: Row) -> Row:
    """The field that has other apps' properties, if there are any. What an imported file gives may be any JSON."""
    with suppress(AttributeError):
        sides = row.get("extendedProperties", {}).items()
        kept = {side: {key: text for key, text in each.items() if not key.startswith(_KEY)} for side, each in sides}
        if any(kept.values()):
            return {"extendedProperties": {side: each for side, each in kept.items() if each}}
    return {}


def _private(row: Row) -> dict[str, str]:
    private = row.get("extendedProperties", {}).get("private", {})
    return {key: text for key, text in private.items() if key.startswith(_KEY)}

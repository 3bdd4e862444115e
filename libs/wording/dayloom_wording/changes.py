"""A change in a person's words: what was done, and each field from and to."""

import json
import unicodedata
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from dayloom_contract.history import HistoryEntry
from dayloom_contract.results import Diff
from dayloom_time.moments import spoken_iso, spoken_minutes
from dayloom_time.rule_words import rule_words

_DATES = ("due_date", "start_date", "start_time", "end_time", "extra_occurrences")
_IMPLIED = ("completed_at", "all_day")  # By the status, and by the times.
_JOINERS = "\u200c\u200d"  # Emoji and some scripts need them.
_NAMES = {
    "start_time": "start",
    "end_time": "end",
    "duration_minutes": "length",
    "parent_id": "parent",
    "recurrence": "repeats",
    "calendar_visible": "on the calendar",
    "content": "text",
    "repeat_mode": "the next one",
    "remind_minutes": "reminder",
}


def headline(change: HistoryEntry) -> str:
    if change["kind"] == "restore":
        return f"restored {change['title']} from a backup{' (undone since)' if change['undone'] else ''}"
    record = f'{change["kind"]} {change["id"]}, "{change["title"]}"'
    if change["action"] != "undone":
        verb, _, how = change["action"].partition(" ")  # As in "deleted with its parent".
        text = f"{verb} {record} {how}".strip()
    elif change["trashed"]:
        text = f"undid a change, which moved {record} to the trash"
    else:
        text = f"undid a change to {record}" if change["diff"] else f"undid a change, which brought back {record}"
    return f"{text} (version {change['version']}{', undone since' if change['undone'] else ''})"


def details(diff: Diff, zone: tzinfo) -> Iterator[str]:
    for name, values in diff.items():
        if name == "exceptions":
            yield from occurrence_details(diff, zone)
        elif name not in _IMPLIED:
            old, new = value_words(name, values["from"], zone), value_words(name, values["to"], zone)
            if old != new:
                yield f"{field_words(name)}: {old} → {new}"
            elif name != "recurrence" or "start_time" not in diff:  # A rule's end moves with the series' time.
                yield f"{field_words(name)}: {values['from']} → {values['to']}"  # The words leave out what differs.


def occurrence_details(diff: Diff, zone: tzinfo) -> Iterator[str]:
    """A series that gets a new time takes its exceptions along, so they are then matched by day."""
    old, new, retimed = diff["exceptions"]["from"], diff["exceptions"]["to"], "start_time" in diff
    before, after = ({each["occurrence"][: 10 if retimed else None]: each for each in side} for side in (old, new))
    for place in sorted({*before, *after}):
        was, now, which = before.get(place, {}), after.get(place, {}), f"the occurrence on {spoken_iso(place)}"
        if bool(was.get("cancelled")) != bool(now.get("cancelled")):
            if now.get("cancelled"):
                yield f"cancelled {which}"
            elif now or "recurrence" not in diff:  # Else the exception only went with that part of the series.
                yield f"brought back {which}"
            continue
        if not now and "recurrence" in diff:  # The occurrence itself may be gone, so it is not "as the series".
            yield f"dropped the exception on {spoken_iso(place)}"
            continue
        for name in {**was, **now}:
            if name not in ("occurrence", "cancelled") and was.get(name) != now.get(name):
                values = (
                    value_words(name, side[name], zone) if name in side else "as the series" for side in (was, now)
                )
                yield f"{which}, {field_words(name)}: {' → '.join(values)}"


def field_words(field: str) -> str:
    return _NAMES.get(field, field.replace("_", " "))


def value_words(name: str, value: Any, zone: tzinfo) -> str:
    if value in (None, "", []):
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(value_words(name, each, zone) for each in value)
    if name in _DATES:
        return spoken_iso(value)
    match name:
        case "remind_minutes":
            return "off" if value < 0 else f"{spoken_minutes(value)} before"
        case "status" | "priority" | "repeat_mode":
            return str(value).replace("_", " ")
        case "duration_minutes":
            return spoken_minutes(value)
        case "parent_id":
            return f"task {value}"
        case "recurrence":
            return str(value) if "…" in value else rule_words(value, zone)  # A diff cuts a long rule short.
    return in_quotes(str(value))


def in_quotes(text: str) -> str:
    """Stored text for a line that a person decides by. It cannot end its quotes, begin a line or reorder one."""
    return visible(json.dumps(text, ensure_ascii=False))


def visible(text: str) -> str:
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(letter: str) -> str:
    hidden = unicodedata.category(letter) in ("Cc", "Cf", "Zl", "Zp") and letter not in _JOINERS
    return json.dumps(letter)[1:-1] if hidden else letter

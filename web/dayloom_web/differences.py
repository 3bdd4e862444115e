"""What changed between two versions of a record, for a person to read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import Any

from dayloom_contract.results import Diff, counted
from dayloom_time.moments import from_iso, spoken
from dayloom_web.reminder_words import reminder_words
from dayloom_wording.changes import occurrence_details, value_words

_LABELS = {
    **{name: name.capitalize() for name in ("title", "description", "status", "priority", "project", "tags", "amount")},
    **{name: name.capitalize() for name in ("folder", "properties", "attendees", "calendar", "busy")},
    "content": "Text",
    "location": "Place",
    "url": "Link",
    "timezone": "Time zone",
    "recurrence": "Repeats",
    "start_time": "Starts",
    "end_time": "Ends",
    "due_date": "Due",
    "start_date": "Not before",
    "duration_minutes": "Minutes of work",
    "remind_minutes": "Reminders",
    "links": "Linked to",
    "calendar_visible": "Show on the calendar",
    "repeat_mode": "The next one",
    "extra_occurrences": "Extra dates",
}
_OF_A_SERIES = ("exceptions", "start_time", "recurrence")
_TEXTS = ("content", "description")
_CONTEXT = 60


@dataclass(frozen=True)
class Difference:
    """One changed place in a field, with the text on either side of it. A label may say it all."""

    label: str
    removed: str = ""
    added: str = ""
    before: str = ""
    after: str = ""


def differences(old: Mapping[str, Any], new: Mapping[str, Any], zone: tzinfo) -> Iterator[Difference]:
    for name, label in _LABELS.items():
        if old.get(name) != new.get(name):
            was, now = (_shown(name, each.get(name), zone) for each in (old, new))
            if name in _TEXTS:
                yield from _in_text(label, was, now)
            else:
                yield Difference(label, was, now) if was != now else Difference(f"{label} changed")
    if (parents := (old.get("parent_id"), new.get("parent_id")))[0] != parents[1]:
        yield Difference("Under another task" if all(parents) else "A subtask" if parents[1] else "No longer a subtask")
    series: Diff = {name: {"from": old.get(name) or [], "to": new.get(name) or []} for name in _OF_A_SERIES}
    series = {name: each for name, each in series.items() if each["from"] != each["to"]}
    if "exceptions" in series:
        yield from (Difference(line[0].upper() + line[1:]) for line in occurrence_details(series, zone))


def in_diff(diff: Diff, zone: tzinfo) -> Iterator[Difference]:
    """The same for a row of the history, whose long values are cut short."""
    old, new = ({name: values[side] for name, values in diff.items()} for side in ("from", "to"))
    return differences(old, new, zone)


def _shown(name: str, value: Any, zone: tzinfo) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not value:
        return ""
    if name.endswith(("_time", "_date")):
        return spoken(from_iso(value))
    if name == "status":
        return {"pending": "to do", "in_progress": "in progress", "completed": "done"}[value]
    if name == "remind_minutes":
        return ", ".join(map(reminder_words, value))
    if name == "links":
        return ", ".join(counted(count, kind) for kind, count in Counter(each.split(":")[0] for each in value).items())
    if name in ("recurrence", "repeat_mode", "extra_occurrences"):
        return value_words(name, value, zone)
    return ", ".join(value) if isinstance(value, list) else str(value)


def _in_text(label: str, old: str, new: str) -> Iterator[Difference]:
    """Line by line, and within a long line from the first changed word to the last."""
    old_lines, new_lines = old.splitlines(), new.splitlines()
    for kind, old_from, old_to, new_from, new_to in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        was, now = "\n".join(old_lines[old_from:old_to]), "\n".join(new_lines[new_from:new_to])
        if kind != "equal" and was != now:
            start = _same_words(was, now)
            end = _same_words(was[start:][::-1], now[start:][::-1])
            before, after = was[:start], was[len(was) - end :].rstrip()
            yield Difference(
                label,
                was[start : len(was) - end],
                now[start : len(now) - end],
                "…" * (len(before) > _CONTEXT) + before[-_CONTEXT:],
                after[:_CONTEXT] + "…" * (len(after) > _CONTEXT),
            )


def _same_words(one: str, other: str) -> int:
    """How many characters two texts begin with alike, in whole words."""
    same = commonprefix([one, other])  # noqa: RUF071
    return max(same.rfind(" "), same.rfind("\n")) + 1

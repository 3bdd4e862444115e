"""A person's words for the parts of a change: the values of its fields, what was done, and who did it."""

import json
import re
import unicodedata
from datetime import tzinfo
from typing import Any, NamedTuple

from dayloom_contract import authors
from dayloom_contract.history import HistoryEntry
from dayloom_contract.results import counted
from dayloom_time.moments import spoken_iso, spoken_minutes
from dayloom_time.reminders import SILENT
from dayloom_time.rule_words import rule_words


class Verb(NamedTuple):
    done: str
    asked: str
    noun: str | None = None  # What the record is called, where that is not its kind.


# By the action that the journal stores.
_VERBS = {
    "created": Verb("added", "add"),
    "updated": Verb("changed", "change"),
    "completed": Verb("completed", "complete"),
    "skipped": Verb("skipped a date of", "skip a date of"),
    "restored": Verb("restored", "restore"),
    "deleted": Verb("deleted", "delete"),
    "deleted with its parent": Verb("deleted", "delete", "subtask"),
    "moved with its project": Verb("moved", "move"),
    "removed by a restore": Verb("removed", "remove"),
    "imported": Verb("imported", "import"),
}
_AUTHORS = {
    None: "Someone, before authors were kept",
    authors.PAGE: "You",
    authors.CLI: "You, in a terminal",
    authors.AGENT: "The chat",
    authors.IMPORT: "An import",
    authors.RESTORE: "A restore",
    authors.MIRROR: "The deadline mirror",
    authors.PREP: "Meeting prep",
    authors.PLAN: "The planner",
    authors.MCP: "An unnamed assistant",
    authors.API: "An unnamed program",
}
_STATUSES = {"pending": "to do", "in_progress": "in progress", "completed": "done"}
_ANSWER = {"my_response", "declined", "busy", "exceptions"}  # The fields that an answer to all dates can change.
_DAY, _WEEK = 1_440, 10_080
_SIGNS = {"\n": "↵", "\r": "␍", "\t": "⇥"}
_JOINERS = "\u200c\u200d"  # Emoji and some scripts need them.
_BACKSLASHES_AT_A_QUOTE = re.compile(r'(?<!\\)\\++(?="|\Z)')


def value_words(field: str, value: Any, zone: tzinfo) -> str | None:
    """Of a value, or of an item of a list. None for stored text, which is shown as it is."""
    match field:
        case _ if isinstance(value, bool):
            return "yes" if value else "no"
        case "due_date" | "start_date" | "start_time" | "end_time" | "extra_occurrences" | "completed_at":
            return spoken_iso(value)
        case "remind_minutes":
            return reminder_words(value)
        case "status":
            return _STATUSES[value]
        case "my_response":
            return "not answered" if value == "needs_action" else str(value)
        case "priority" | "repeat_mode":
            return str(value).replace("_", " ")
        case "duration_minutes":
            return spoken_minutes(value)
        case "recurrence":
            return rule_words(value, zone)
    return None


def reminder_words(minutes: int) -> str:
    if minutes in (SILENT, 0):
        return "off" if minutes else "at the time"
    for size, unit in ((_WEEK, "week"), (_DAY, "day"), (60, "hour")):
        if minutes % size == 0:
            return f"{counted(minutes // size, unit)} before"
    days, rest = divmod(minutes, _DAY)
    return f"{counted(days, 'day')} {spoken_minutes(rest)} before" if days else f"{spoken_minutes(rest)} before"


def author_words(author: str | None) -> str:
    if author and author.startswith(authors.SYNC):
        return f"Sync with {author.removeprefix(authors.SYNC)}"
    if author and authors.reads_as_the_person(author):  # An earlier release's client, or the name that a host gives.
        return f"The assistant {in_quotes(author)}"
    return _AUTHORS.get(author) or str(author)


def author_in_sentence(author: str) -> str:
    """For after "by". A client's own name keeps its capitals."""
    words = "You" if author in authors.PEOPLE else author_words(author)
    return words if words == author else words[0].lower() + words[1:]


def restore_words(entry: HistoryEntry) -> str:
    if entry["action"] == "undone":
        return f"{'redid' if entry['redo'] else 'undid'} the restore of {entry['title']}"
    return f"restored {entry['title']} from a backup"


def verb_of(action: str) -> Verb:
    return _VERBS.get(action, _VERBS["updated"])


def deed(entry: HistoryEntry) -> tuple[str, str]:
    """What was done and to what, such as "added" and "task". An undo is told by what came of it."""
    if entry["action"] != "undone":
        if "my_response" in entry["changed"] and _ANSWER.issuperset(entry["changed"]):
            return "changed your answer to", "invitation"
        if entry.get("is_invitation") and entry["version"] == 1:
            return "brought in", "invitation"
        verb = verb_of(_synced_action(entry) if entry["action"] == "synced" else entry["action"])
        return verb.done, verb.noun or entry["kind"]
    if entry["trashed"]:
        return "deleted again" if entry["redo"] else "took back", entry["kind"]
    if entry["changed"]:
        return "redid a change to" if entry["redo"] else "undid a change to", entry["kind"]
    return "brought back", entry["kind"]


def _synced_action(entry: HistoryEntry) -> str:
    """The journal has one action for all that comes from a server. Its author says that it was a sync."""
    if entry["version"] == 1:
        return "created"
    return "deleted" if entry["trashed"] else "restored" if entry.get("was_trashed") else "updated"


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def in_quotes(text: str) -> str:
    """Stored text for a line that a person decides by. It cannot end its quotes, begin a line or reorder one.

    `as_written` leaves a text's own quotation marks bare, which reads better but lets it seem to end early.
    """
    escaped = _BACKSLASHES_AT_A_QUOTE.sub(r"\g<0>\g<0>", text).replace('"', r"\"").replace("”", r"\”")
    return f'"{visible(escaped)}"'


def visible(text: str) -> str:
    """With a sign for each line break and tab, and the code of each letter that would be hidden."""
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(letter: str) -> str:
    hidden = unicodedata.category(letter) in ("Cc", "Cf", "Zl", "Zp") and letter not in _JOINERS
    return _SIGNS.get(letter) or json.dumps(letter)[1:-1] if hidden else letter

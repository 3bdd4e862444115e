"""The services word their messages for programs too. Every one that the page shows goes through here."""

import re
from collections.abc import Mapping
from datetime import tzinfo
from typing import Any

from dayloom_contract.results import Json
from dayloom_errors import DayloomError
from dayloom_time.rule_words import rule_words
from dayloom_web.settings.advice import on_the_page

# The user's own text, as `quoted` gives it. A long one ends in an ellipsis instead of a quote.
_QUOTED = re.compile(r'("(?:[^"\\]|\\.){0,58}"|".{59}…)')
_RULE = re.compile(r"\bFREQ=[A-Z0-9=;,+-]*[A-Z0-9]")
_COMMAND = re.compile(r"`((?:dayloom |[A-Z_]+=)[^`]*)`")
_REWORDED = {
    # What to do, by the page's own controls.
    r"set its recurrence again": "open it and choose “This and later ones”",
    r"set repeat_mode to skip_missed": "open it and set “The next one is” to “On the next date to come”",
    r"skip it instead": "undo this, open it and press “Skip this date”",
    r"Give it as the recurrence, and the first date here": "Put that under Repeats, and only the first date here",
    r", or an RFC 5545 RRULE|, or ISO 8601 \(.*?\)| For a time in yours, .*": "",
    r"Its parent must be a task outside the trash\. .*": "Its parent is in the trash. Restore that first.",
    # The page shows no ids.
    r"\b(task|event|note) \d+, $": r"\1 ",
    r"the next is task \d+,": "the next is",
    r"\b(?:Task|Event|Note) \d+ (?=is|was|has|does|repeats)": "It ",
    r"\b(task|event|note) \d+": r"that \1",
    r"last by (page|cli)\b": "last by you",
    r"properties takes name: value, not": "A property needs a name, a colon and a value, unlike",
    r"Send a list, each with a colon and a space:": "Write one on each line, such as",
    # Names of arguments.
    r"^due_date": "The due date",
    r"^[Rr]ecurrence": "Repeats",
    r"^start_time": "The start",
    r"^end_time": "The end",
    r"\brecurrence\b": "repeat",
    r"(?<=[a-z])_(?=[a-z])": " ",
}


def for_people(text: str, zone: tzinfo) -> str:
    """Without ids, RRULEs, backticks or names of arguments. What is in quotes is the user's, and stays."""
    parts = _QUOTED.split(text)
    parts[::2] = (_reworded(each, zone) for each in parts[::2])
    return "".join(parts)


def result_for_people(result: Mapping[str, Any], zone: tzinfo) -> Json:
    texts = {name: for_people(result[name], zone) for name in ("message", "error") if name in result}
    return {**result, **texts, "warnings": [for_people(each, zone) for each in result.get("warnings", ())]}


def without_backticks(text: str) -> str:
    """For a text that is otherwise shown to the letter."""
    return _COMMAND.sub(r"“\1”", on_the_page(text))


def _reworded(text: str, zone: tzinfo) -> str:
    for pattern, replacement in _REWORDED.items():
        text = re.sub(pattern, replacement, text)
    return _RULE.sub(lambda rule: _in_words(rule[0], zone), without_backticks(text))


def _in_words(rule: str, zone: tzinfo) -> str:
    try:
        return f"“{rule_words(rule, zone)}”"
    except DayloomError:
        return rule

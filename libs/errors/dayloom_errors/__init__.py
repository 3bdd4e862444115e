"""Dayloom's errors, and how an error, a warning or a message is worded for its two readers.

A model needs ids and the names of arguments, and a person needs titles and everyday words. A `Wording` holds both, and
is made where the facts are known. What a person can do next is added at the edge, from a table of `Advice` by reason.
This stands apart from the contract because the libraries below that use it too.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

# What a person calls a field or an argument. Any other is called by its name, with spaces.
_FIELDS = {
    "start_time": "start",
    "end_time": "end",
    "duration_minutes": "length",
    "due_date": "due date",
    "shift_minutes": "move",
    "task_id": "task's number",
    "event_id": "event's number",
    "note_id": "note's number",
    "parent_id": "parent",
    "recurrence": "repeats",
    "calendar_visible": "on the calendar",
    "content": "text",
    "repeat_mode": "the next one",
    "remind_minutes": "reminder",
    "completed_at": "time of completion",
    "extra_occurrences": "extra dates",
    "location": "place",
    "timezone": "time zone",
    "url": "web address",
    "source_key": "key",
    "my_response": "your answer",
}
# These fields' words are no nouns, and so cannot follow "The".
_SUBJECTS = {
    "recurrence": "The repeat",
    "repeat_mode": "The next one",
    "calendar_visible": "On the calendar",
    "waits_for": "What it waits for",
    "my_response": "Your answer",
}
_BREAKS = re.compile("[\t-\r\x85\u2028\u2029]+")
# Characters that would act on a terminal, reorder a line, or fail to be encoded. They are shown by their numbers.
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Wording(str):
    """As a string it is what a model reads, and `plain` is what a person reads.

    `+` joins both wordings, while an f-string keeps only the model's. A bare string reads the same for both.
    A warning has a `reason` if some edge has advice for it.
    """

    plain: str
    reason: str | None

    def __new__(cls, for_model: str, plain: str = "", reason: str | None = None) -> Self:
        wording = super().__new__(cls, for_model)
        wording.plain, wording.reason = plain, reason
        return wording

    def __add__(self, other: str) -> "Wording":
        return joined("", (self, other))

    def __radd__(self, other: str) -> "Wording":
        return joined("", (other, self))


def plain_of(text: str) -> str:
    return text.plain if isinstance(text, Wording) else text


def joined(separator: str, texts: Iterable[str]) -> Wording:
    parts = list(texts)
    return Wording(separator.join(parts), separator.join(map(plain_of, parts)))


def for_model(text: str) -> Wording:
    """A part of a sentence that a person is spared."""
    return Wording(text, "")


def field_words(name: str) -> str:
    return _FIELDS.get(name, name.replace("_", " "))


def argument(name: str) -> Wording:
    """An argument's name, to begin a sentence with."""
    words = f"The {_FIELDS[name]}" if name in _FIELDS else field_words(name).capitalize()
    return Wording(name, _SUBJECTS.get(name, words))


def quoted(value: object, limit: int = 60) -> Wording:
    """A caller's value, kept short, for use inside a sentence. Only a model reads its line breaks as escapes."""
    if isinstance(value, str) and not _BREAKS.search(value[:limit]):
        written = as_written(value, limit)
        return Wording(written, written)
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace").decode()
    short = text if len(text) <= limit else text[:limit] + "…"
    return Wording(short, as_written(value, limit) if isinstance(value, str) else short)


def as_written(text: str, limit: int = 500) -> str:
    """A person's own text on one line, in quotes that it cannot end."""
    line = _HIDDEN.sub(lambda match: f"\\u{ord(match[0]):04x}", _BREAKS.sub(" ", text[:limit]))
    line += "…" * (len(text) > limit)
    if '"' not in line:
        return f'"{line}"'
    return json.dumps(line, ensure_ascii=False) if "”" in line else f"“{line}”"


def named(noun: str, record_id: int, title: str) -> Wording:
    """A record, which a person knows by its title alone."""
    return Wording(f"{noun} {record_id}, {quoted(title)}", f"{noun} {as_written(title)}")


OUTAGES = ("connection_error", "server_error")  # The codes of failures that say nothing about the call itself.


class DayloomError(Exception):
    """A failure whose text is fit to show to the caller. Code decides by `code` and `reason`, never by the text.

    `field` is the argument at fault. `plain` is the text for a person: the one that is given, or else `error`'s own.
    """

    def __init__(
        self,
        code: str,
        error: str,
        *,
        reason: str | None = None,
        field: str | None = None,
        plain: str | None = None,
        **details: Any,
    ) -> None:
        super().__init__(error)
        self.code = code
        self.reason = reason or code
        self.field = field
        self.details = details
        self.plain = plain or plain_of(error)

    @classmethod
    def from_result(cls, result: Mapping[str, Any]) -> "DayloomError":
        return DayloomError(**{key: value for key, value in result.items() if key != "success"})

    def result(self) -> dict[str, Any]:
        said = {"error": str(self)} | ({} if self.plain == str(self) else {"plain": self.plain})
        return {"success": False, "code": self.code, "reason": self.reason, "field": self.field, **said, **self.details}


Advice = Mapping[str, str]  # By reason: what a person can do in one place. Each is a format for the details.


def with_advice(plain: str, reason: str, details: Mapping[str, Any], advice: Advice) -> str:
    return f"{plain} {advice[reason].format_map(details)}" if reason in advice else plain


def for_person(text: str, advice: Advice) -> str:
    """A message or a warning as one edge shows it."""
    return with_advice(text.plain, text.reason or "", {}, advice) if isinstance(text, Wording) else text


@contextmanager
def advised(advice: Advice) -> Iterator[None]:
    """Around a command or a part of the page, which alone knows its own options and buttons."""
    try:
        yield
    except DayloomError as error:
        error.plain = with_advice(error.plain, error.reason, error.details, advice)
        raise


class StartupError(Exception):
    """Why a process cannot start or go on, in a sentence or two for its operator."""


def invalid(error: str, field: str | None = None, **details: Any) -> DayloomError:
    return DayloomError("validation_error", error, field=field, **details)


def not_found(error: str, **details: Any) -> DayloomError:
    return DayloomError("not_found", error, **details)


def conflict(error: str, **details: Any) -> DayloomError:
    return DayloomError("conflict_error", error, **details)


def printable_line(text: str) -> str:
    """The text on one line, without control characters."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def is_plain_line(text: str) -> bool:
    """Unlike `isprintable`, it takes the joiners of emoji and of Persian, and any emoji that is newer than Python."""
    return not (_HIDDEN.search(text) or _BREAKS.search(text))

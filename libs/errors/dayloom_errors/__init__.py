"""Dayloom's errors. They stand apart from the contract because the libraries below it raise them too."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

# What a person calls an argument, where that is not just its name with spaces.
_FIELD_LABELS = {"start_time": "the start", "end_time": "the end", "duration_minutes": "the duration"}


class DayloomError(Exception):
    """A failure whose text is fit to show to the caller. Code decides by `code` and `reason`, never by the text.

    `field` is the argument at fault. `plain` is the text for a person, where `error` speaks of tools or arguments.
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
        if plain is None and field and error.startswith(field):
            plain = _FIELD_LABELS.get(field, field.replace("_", " ")).capitalize() + error.removeprefix(field)
        self.plain = plain or error

    @classmethod
    def from_result(cls, result: Mapping[str, Any]) -> "DayloomError":
        return DayloomError(**{key: value for key, value in result.items() if key != "success"})

    def result(self) -> dict[str, Any]:
        said = {"error": str(self)} | ({} if self.plain == str(self) else {"plain": self.plain})
        return {"success": False, "code": self.code, "reason": self.reason, "field": self.field, **said, **self.details}


Advice = Mapping[str, str]  # By reason: what a person can do in one place. Each is a format for the details.


def with_advice(plain: str, reason: str, details: Mapping[str, Any], advice: Advice) -> str:
    return f"{plain} {advice[reason].format_map(details)}" if reason in advice else plain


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


def quoted(value: object, limit: int = 60) -> str:
    """A caller's value, short and escaped, for use inside a sentence."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace").decode()
    return text if len(text) <= limit else text[:limit] + "…"


def printable_line(text: str) -> str:
    """The text on one line, without control characters."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())

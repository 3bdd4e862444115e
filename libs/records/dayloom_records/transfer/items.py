"""The items that are read from a file, their uids, and the summary of an import."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic
from uuid import NAMESPACE_URL, uuid5

from dayloom_contract.arguments import NOT_TEXT
from dayloom_contract.results import compact
from dayloom_contract.transfer import ImportedCalendar, Remark
from dayloom_errors import DayloomError
from dayloom_files.imports import TooMuchError
from dayloom_ical.google import own_uid
from dayloom_records.storage.record import C, Record
from dayloom_records.transfer.spool import Packed, PackedField

NO_TITLE = "(no title)"
COPY = "#copy-"
_UID_LIMIT = 500
_MOST_REMARKS = 10_000  # The limit for skips, and again for warnings.
_MOST_TITLES = 50
_MOST_WARNINGS = 20  # The limit for one item.


@dataclass(kw_only=True)
class ImportItem(Generic[C]):
    place: str  # Where it is in its file, for a person.
    uid: str
    content: PackedField[C] = PackedField()  # noqa: RUF009
    packed: Packed = field(init=False)
    revision: str | None = None  # The `revision` of its record when the file was exported.
    created_at: int | None = None
    withdrawn: str | None = None  # Why its record should go to the trash, such as "It is cancelled."
    update_only: str | None = None  # Why it may update a record, but not create one.


@dataclass
class ImportSummary:
    """What an import did. Its fields are the data of the import's result."""

    created: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0
    skips: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    # The first few of each, for a preview.
    titles: dict[str, list[str]] = field(default_factory=lambda: {"created": [], "updated": []})
    calendars: list[ImportedCalendar] = field(default_factory=list)

    def name(self, outcome: str, title: str) -> None:
        if len(self.titles[outcome]) < _MOST_TITLES:
            self.titles[outcome].append(title)

    def skip(self, place: str, title: str | None, reason: str, cause: str | None = None) -> None:
        self.skipped += 1
        _add_remark(self.skips, place, title, reason, cause)

    def warn(self, place: str, title: str | None, reason: str, cause: str | None = None) -> None:
        """Report an item that was imported with a change or an omission."""
        _add_remark(self.warnings, place, title, reason, cause)

    @contextmanager
    def skipping(self, place: str, title: str | None) -> Iterator[Callable[[str], None]]:
        """Skip an item that is refused within the block, and go on. Gives the function that warns about it."""
        warned = len(self.warnings)
        said: set[str] = set()

        def warn(reason: str) -> None:
            if reason not in said and len(said) < _MOST_WARNINGS:
                said.add(reason)
                self.warn(place, title, reason)

        try:
            yield warn
        except (DayloomError, OverflowError) as error:
            if isinstance(error, TooMuchError) or (
                isinstance(error, DayloomError) and error.code != "validation_error"
            ):
                raise
            del self.warnings[warned:]
            if isinstance(error, DayloomError):
                self.skip(place, title, error.plain, error.reason)
            else:
                self.skip(place, title, "A date is out of range.")


def _add_remark(remarks: list[Remark], place: str, title: str | None, reason: str, cause: str | None) -> None:
    if len(remarks) < _MOST_REMARKS:
        shown = NOT_TEXT.sub("\ufffd", title.strip()[:80]) if title else None
        remarks.append(Remark(place=place, title=shown, reason=NOT_TEXT.sub("\ufffd", reason), cause=cause))
    elif len(remarks) == _MOST_REMARKS:
        remarks.append(
            Remark(place=place, title=None, reason=f"Only the first {_MOST_REMARKS:,} are listed.", cause=None)
        )


def unlike(title: str, other: str, *, same_time: bool) -> bool:
    """Whether two titles seem to name two things, and not one that was renamed."""
    if title == other:
        return False
    words, other_words = (set(re.findall(r"\w+", each.casefold())) for each in (title, other))
    return words != other_words and not (same_time and words & other_words)


def derived_uid(*parts: object) -> str:
    """The uid of an item that has none. Stored records depend on it, so it must never change."""
    return str(uuid5(NAMESPACE_URL, ascii(("dayloom", *map(str, parts)))))


def given_uid(text: str) -> str:
    """The uid that a file gives, or a hash of it if it is too long or not printable."""
    text = own_uid(text.strip())
    return text if len(text) <= _UID_LIMIT and text.isprintable() else derived_uid(text)


def copy_uid(uid: str, number: int) -> str:
    """The uid of a copy in another calendar or project. Number 0 is the original."""
    return f"{uid}{COPY}{number}" if number else uid


def original_uid(uid: str) -> str:
    return re.sub(f"(?<=.){COPY}[0-9]+$", "", uid)


def revision(record: Record[C]) -> str:
    """Exports carry this, so that an import can tell whether the record has changed here since."""
    # The letter keeps a spreadsheet from reading it as a number.
    return "r" + hashlib.sha256(compact([record.uid, record.stored]).encode()).hexdigest()[:12]

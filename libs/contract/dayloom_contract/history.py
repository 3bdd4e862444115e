"""The rows of the history and of the trash."""

import hashlib
from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from dayloom_contract.authors import MIRROR
from dayloom_contract.differences import Difference
from dayloom_contract.results import Diff

# Why a record is in the trash: someone deleted it, or it is what an undo or a routine left behind.
Cause = Literal["deleted", "undone", "routine"]


class Entry(TypedDict):
    kind: str  # task, event or note.
    id: int
    title: str
    at: str
    by: str | None  # Null for what was written before there were authors.


class TrashEntry(Entry):
    version: int
    cause: Cause
    change_id: str  # The one write that put it here, so that undoing it leaves the rest of a larger change.


def trash_fingerprint(entries: Iterable[TrashEntry]) -> str:
    """A yes to erasing counts only for this. Deadlines are left out, since each only follows its task."""
    shown = sorted(
        (each["kind"], each["id"], each["version"], each["title"]) for each in entries if each["by"] != MIRROR
    )
    return hashlib.sha256(repr(shown).encode()).hexdigest()


class HistoryEntry(Entry):
    version: int
    action: str
    trashed: bool  # Whether it left the record in the trash.
    was_trashed: NotRequired[bool]  # Whether it found the record there.
    changed: list[str]  # The fields that differ from the version before.
    diff: NotRequired[Diff]  # For programs.
    differences: NotRequired[list[Difference]]  # For a person. A restore has none.
    is_invitation: NotRequired[bool]  # The user is a guest of this version.
    change_id: str
    undone: bool  # Whether an undo has reversed it since.
    redo: bool  # Whether it undid an undo, and so made the first change again.


class ActivityEntry(HistoryEntry):
    dates: str  # The record's, in words.


class Change(TypedDict):
    """What one change wrote in one service."""

    writes: int
    undone: bool  # All of it.
    entries: list[ActivityEntry]  # The first few.


class DeletedOccurrence(Entry):
    """A part of a series that was deleted, and is still missing."""

    occurrence: str
    scope: Literal["this", "following", "others"]  # With "others", it stopped repeating.
    change_id: str  # Undoing it brings back this part alone.


class NewChanges(TypedDict):
    """For those that follow a service's journal."""

    last: int  # The number to ask after next.
    ids: list[int]  # The records that were written or erased.
    read_all: bool  # The journal cannot name them, so `ids` is empty and the caller must read every record.

"""What an undo reports."""

from typing import NotRequired, TypedDict

ALREADY_UNDONE = "already_undone"  # The reason of a tool's refusal.


class UndoneRecord(TypedDict):
    kind: str
    id: int
    title: str
    reason: NotRequired[str]  # Why it was skipped, as a sentence.


class ServiceUndo(TypedDict):
    """What one service answers."""

    found: int  # How many writes were selected, even if all were undone already.
    undone: list[UndoneRecord]
    skipped: list[UndoneRecord]
    warnings: list[str]
    moves: dict[str, bool]  # By "task 3": true if it went to the trash, and false if it came out.
    earlier_undos: list[str]  # The changes that had reversed some of the writes already.


class UndoReport(ServiceUndo):
    change_id: str | None  # Of the undo itself. Null if it changed nothing.
    errors: dict[str, str]  # By service, why it could not do its part.

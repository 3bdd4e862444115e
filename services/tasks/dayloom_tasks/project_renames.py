"""Finding the renames of projects in the journal.

A project is only a name that its tasks hold, so a rename is one write for each task. Their action tells them from a
move to another project, which takes a task off its server.
"""

from collections.abc import Iterator

from sqlalchemy import ColumnElement

from dayloom_records import journal
from dayloom_records.journal.history import reversed_by
from dayloom_records.service import AnyService
from dayloom_records.storage.tables import name_key

MOVED_WITH_PROJECT = "moved with its project"  # An action, as the journal stores it, so it must never change.


def renames(service: AnyService, *where: ColumnElement[bool]) -> Iterator[tuple[str, str]]:
    """The names before and after each of these writes that made, undid or redid a rename. Oldest first."""
    for write in reversed(journal.writes(service.store, *where)):
        first = write
        while undone := reversed_by(service.store, first):
            first = undone
        if first.action == MOVED_WITH_PROJECT or _may_be_unmarked(service, first):
            old, new = _projects_around(service, write)
            if old and new and old != new:
                yield old, new


def _may_be_unmarked(service: AnyService, write: journal.Write) -> bool:
    """Dayloom 0.1 gave a rename no action of its own, and kept a synced project's name from before it."""
    known = [{name_key(each.key), name_key(each.earlier_key)} for each in service.joined if each.earlier_key]
    return bool(known) and {name_key(each or "") for each in _projects_around(service, write)} in known


def _projects_around(service: AnyService, write: journal.Write) -> tuple[str | None, str | None]:
    before, after = (service.load_version(write.record_id, max(write.version - back, 1)) for back in (1, 0))
    return before.content.project, after.content.project

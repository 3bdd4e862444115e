"""Listing and emptying the trash. A record gets there through `Service.trash`, or by an undo."""

from typing import Any

from sqlalchemy import select

from dayloom_contract.authors import MIRROR, PLAN, PREP, write_id
from dayloom_contract.history import Cause, TrashEntry, trash_fingerprint
from dayloom_contract.operations import EmptyTrash
from dayloom_errors import conflict
from dayloom_records import journal
from dayloom_records.journal import Write
from dayloom_records.journal.history import cause_of, entry
from dayloom_records.service import AnyService
from dayloom_records.storage.queries import all_records
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import UNDONE, records, records_with_change, versions


def trash(service: AnyService) -> list[TrashEntry]:
    """Newest first, so a parent comes before the subtasks that went with it and cannot come back without it."""
    store = service.store
    latest = select(records_with_change.where(records.c.trashed).subquery().c.change)
    writes = journal.writes(store, versions.c.change.in_(latest))
    undos = {write.change for write in journal.writes(store, versions.c.undoes.is_not(None))}
    trashed = {record.id: record for record in all_records(store, trashed=True)}
    entries: list[TrashEntry] = []
    for write in writes:
        record = trashed[write.record_id]
        cause = _cause(record, cause_of(store, record) if write.undoes in undos else write)
        deletion = write_id(service.noun, record.id, record.version)
        entries.append({**entry(service, record), "version": record.version, "cause": cause, "change_id": deletion})
    return entries


def empty_trash(service: AnyService, asked: EmptyTrash) -> int:
    if asked.shown and asked.shown != trash_fingerprint(trash(service)):
        raise conflict(f"The {service.noun}s in the trash have changed meanwhile, so none of them was erased.")
    return service.empty_trash()


def _cause(record: Record[Any], write: Write) -> Cause:
    if write.action == UNDONE:
        return "undone"
    if write.author is None:  # Before there were authors, only its key marked a routine's record.
        return "routine" if (record.source_key or "").startswith(("mirror:", "plan:")) else "deleted"
    return "routine" if write.author in (MIRROR, PREP, PLAN) else "deleted"

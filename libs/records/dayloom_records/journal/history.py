"""What changed and when, and what is in the trash."""

from typing import Any

from sqlalchemy import select

from dayloom_contract.authors import MIRROR, PLAN, PREP, RESTORE, write_id
from dayloom_contract.differences import Difference
from dayloom_contract.history import Cause, Entry, HistoryEntry, TrashEntry, trash_fingerprint
from dayloom_contract.links import link_to
from dayloom_contract.operations import CompareVersions, EmptyTrash, GetTitles, ListAuthors, ListHistory
from dayloom_errors import conflict
from dayloom_records import journal
from dayloom_records.diffs import diff_of
from dayloom_records.journal import Write, restores
from dayloom_records.service import AnyService
from dayloom_records.storage.queries import all_records
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import UNDONE, records, records_with_change, versions
from dayloom_time.moments import at
from dayloom_time.phrases import read_since
from dayloom_wording.comparison import compare, shortened


def history(service: AnyService, asked: ListHistory) -> list[HistoryEntry]:
    store, start = service.store, read_since("--since", asked.since, service.now) if asked.since else None
    where = journal.made(asked.by, start)
    if asked.record_id:
        where.append(versions.c.record_id == asked.record_id)
    found = {each.change: history_entry(service, each) for each in journal.writes(store, *where, limit=asked.limit)}
    if not asked.record_id:
        found |= {each.change: restore_entry(service, each) for each in restores.made(store, asked.by, start)}
    return [found[change] for change in sorted(found, reverse=True)[: asked.limit]]


def compare_versions(service: AnyService, asked: CompareVersions) -> list[Difference]:
    old, new = (service.values(service.load_version(asked.record_id, each).content) for each in (asked.old, asked.new))
    return compare(old, new, service.zone)


def titles(service: AnyService, asked: GetTitles) -> dict[str, str]:
    return {link_to(service.noun, each.id): each.content.title for each in map(service.store.find, asked.ids) if each}


def authors(service: AnyService, _: ListAuthors) -> list[str]:
    query = select(versions.c.author).where(versions.c.author.is_not(None)).distinct()
    restorer = [RESTORE] if restores.made(service.store) else []
    return sorted({*service.store.connection.scalars(query), *restorer})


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
        entries.append({**entry(service, record), "version": record.version, "cause": cause})
    return entries


def empty_trash(service: AnyService, asked: EmptyTrash) -> int:
    if asked.shown and asked.shown != trash_fingerprint(trash(service)):
        raise conflict(f"The {service.noun}s in the trash have changed meanwhile, so none of them was erased.")
    return service.store.empty_trash()


def entry(service: AnyService, record: Record[Any]) -> Entry:
    when = at(record.updated_at, service.zone).isoformat()
    return Entry(kind=service.noun, id=record.id, title=record.content.title, at=when, by=record.updated_by)


def history_entry(service: AnyService, write: Write) -> HistoryEntry:
    record = service.load_version(write.record_id, write.version)
    previous = service.store.find_version(record, record.version - 1) or record
    now, then = service.values(record.content), service.values(previous.content)
    return {
        **entry(service, record),
        "version": record.version,
        "action": write.action,
        "trashed": write.trashed,
        "changed": [name for name in now if now[name] != then.get(name)],
        "diff": diff_of(then, now),
        "differences": shortened(compare(then, now, service.zone)),
        "change_id": write.change_id or write_id(service.noun, record.id, record.version),
        "undone": write.change in journal.standing_undos(service.store, record.id),
        "redo": write.undoes is not None and cause_of(service.store, record).undoes is None,
    }


def restore_entry(service: AnyService, restore: restores.Restore) -> HistoryEntry:
    """One row for the whole restore, since the records keep the history that their backup held."""
    return HistoryEntry(
        kind="restore",
        id=restore.change,
        title=f"all {service.noun}s",
        at=at(restore.at, service.zone).isoformat(),
        by=RESTORE,
        version=0,
        action="restored",
        trashed=False,
        changed=[],
        diff={},
        redo=False,
        change_id=restore.change_id,
        undone=restore.undone,
    )


def _cause(record: Record[Any], write: Write) -> Cause:
    if write.action == UNDONE:
        return "undone"
    if write.author is None:  # Before there were authors, only its key marked a routine's record.
        return "routine" if (record.source_key or "").startswith(("mirror:", "plan:")) else "deleted"
    return "routine" if write.author in (MIRROR, PREP, PLAN) else "deleted"


def cause_of(store: RecordStore[Any], record: Record[Any]) -> Write:
    """The write behind this version. Undoing an undo makes the first write again, so that one is the cause."""
    write = journal.write_of(store, record)
    while (undo := reversed_by(store, write)) and (first := reversed_by(store, undo)):
        write = first
    return write


def reversed_by(store: RecordStore[Any], write: Write) -> Write | None:
    found = journal.writes(store, versions.c.change == write.undoes) if write.undoes else []
    return found[0] if found else None

"""What changed and when."""

from typing import Any

from sqlalchemy import select

from dayloom_contract.authors import RESTORE, write_id
from dayloom_contract.differences import Difference
from dayloom_contract.history import Entry, HistoryEntry
from dayloom_contract.links import link_to
from dayloom_contract.operations import CompareVersions, GetTitles, ListAuthors, ListHistory
from dayloom_contract.results import RowChange
from dayloom_records import journal
from dayloom_records.journal import Write, restores
from dayloom_records.service import AnyService
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import SYNCED, UNDONE, versions
from dayloom_records.tool_diff import diff_of
from dayloom_time.moments import at
from dayloom_time.phrases import read_since
from dayloom_wording.comparison import Values, compare, shortened


def history(service: AnyService, asked: ListHistory) -> list[HistoryEntry]:
    store, start = service.store, read_since("--since", asked.since, service.now) if asked.since else None
    where = journal.made(asked.by, start)
    if asked.record_id:
        where.append(versions.c.record_id == asked.record_id)
    if asked.change_id:
        where.append(versions.c.change_id == asked.change_id)
    writes = journal.writes(store, *where, limit=asked.limit)
    found = {each.change: history_entry(service, each, for_program=asked.for_program) for each in writes}
    if not (asked.record_id or asked.change_id):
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


def entry(service: AnyService, record: Record[Any]) -> Entry:
    when = at(record.updated_at, service.zone).isoformat()
    return Entry(kind=service.noun, id=record.id, title=record.content.title, at=when, by=record.updated_by)


def history_entry(service: AnyService, write: Write, *, for_program: bool = False) -> HistoryEntry:
    record, then, now = _written(service, write)
    found = HistoryEntry(
        kind=service.noun,
        id=record.id,
        title=record.content.title,
        at=at(record.updated_at, service.zone).isoformat(),
        by=record.updated_by,
        version=record.version,
        action=write.action,
        trashed=write.trashed,
        changed=[name for name in now if now[name] != then.get(name)],
        change_id=_change_id(service, write),
        undone=write.change in journal.standing_undos(service.store, record.id),
        redo=write.undoes is not None and cause_of(service.store, record).undoes is None,
    )
    if write.version == 1 and "my_response" in now:
        found["is_invitation"] = True
    if write.action == SYNCED:
        found["was_trashed"] = (service.store.find_version(record, record.version - 1) or record).trashed
    if for_program:
        found["diff"] = diff_of(then, now)
    else:
        found["differences"] = shortened(compare(then, now, service.zone))
    return found


def row_change(service: AnyService, write: Write) -> RowChange:
    """A write as a listing's row has it in `changes`."""
    _, then, now = _written(service, write)
    change_id, when = _change_id(service, write), at(write.at, service.zone).isoformat()
    return RowChange(change_id=change_id, at=when, by=write.author, action=write.action, diff=diff_of(then, now))


def _written(service: AnyService, write: Write) -> tuple[Record[Any], Values, Values]:
    """The version that a write made, and the values before and after it."""
    record = service.load_version(write.record_id, write.version)
    previous = service.store.find_version(record, record.version - 1) or record
    return record, service.values(previous.content), service.values(record.content)


def _change_id(service: AnyService, write: Write) -> str:
    return write.change_id or write_id(service.noun, write.record_id, write.version)


def restore_entry(service: AnyService, restore: restores.Restore) -> HistoryEntry:
    """One row for the whole restore, since the records keep the history that their backup held."""
    undos = restores.undos_behind(service.store, restore)
    return HistoryEntry(
        kind="restore",
        id=restore.change,
        title=f"all {service.noun}s",
        at=at(restore.at, service.zone).isoformat(),
        by=RESTORE,
        version=0,
        action=UNDONE if undos else "restored",
        trashed=False,
        changed=[],
        diff={},
        redo=undos > 0 and undos % 2 == 0,
        change_id=restore.change_id,
        undone=restore.undone,
    )


def cause_of(store: RecordStore[Any], record: Record[Any]) -> Write:
    """The write behind this version. Undoing an undo makes the first write again, so that one is the cause."""
    write = journal.write_of(store, record)
    while (undo := reversed_by(store, write)) and (first := reversed_by(store, undo)):
        write = first
    return write


def reversed_by(store: RecordStore[Any], write: Write) -> Write | None:
    found = journal.writes(store, versions.c.change == write.undoes) if write.undoes else []
    return found[0] if found else None

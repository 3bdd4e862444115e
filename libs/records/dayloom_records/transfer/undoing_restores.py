"""Undoes a restore by the rules of any other change: each record that it replaced counts as one write."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from sqlalchemy import delete, insert, select, update

from dayloom_contract.authors import RESTORE
from dayloom_contract.undo import ServiceUndo, UndoneRecord
from dayloom_records import journal
from dayloom_records.journal import UNDONE, Restore, Write
from dayloom_records.journal.undo import Skipped, Undo
from dayloom_records.service import AnyService
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import records, replaced_records, replaced_versions, versions

_REMOVED = "removed by a restore"


def undo_with_restores(
    service: AnyService, writes: Sequence[Write], chosen: Sequence[Restore], *, dry_run: bool
) -> ServiceUndo:
    latest = next((each for each in chosen if not each.obstacle), None)
    report = (_RestoreUndo(service, writes, latest) if latest else Undo(service, writes)).run(dry_run=dry_run)
    for each in chosen:
        if each.obstacle:
            reason = f"{each.obstacle}{_way_back(each)}"
            report["found"] += 1
            report["skipped"].append(
                {"kind": "restore", "id": each.change, "title": f"all {service.noun}s", "reason": reason}
            )
    return report


class _RestoreUndo(Undo):
    def __init__(self, service: AnyService, writes: Sequence[Write], restore: Restore) -> None:
        kept = replaced_records.c
        left = (versions.c.record_id == kept.id) & (versions.c.version == kept.restored_version)
        query = select(kept.id, kept.restored_version, versions.c.author).outerjoin(versions, left).order_by(kept.id)
        # A removed record has version 0. The author is that of the version which the restore left, since a deletion
        # by any other is newer. Each write is a group of its own.
        own = [
            Write(restore.change, key, version or 0, "", restore.at, False, author, restore.change_id, -key, None)
            for key, version, author in service.store.connection.execute(query)
        ]
        super().__init__(service, sorted([*own, *writes], key=lambda write: write.change, reverse=True))
        self._restore = restore
        self._created = {write.record_id for write in writes if write.version == 1}

    def _reverse(self, write: Write) -> tuple[Record[Any], Record[Any]] | None:
        if write.change != self._restore.change:
            return super()._reverse(write)
        if not write.version:
            return self._put_back(write.record_id)
        if not (now := self._store.find(write.record_id)):
            raise Skipped(write.record_id, f"It was erased when the trash was emptied.{_way_back(self._restore)}")
        kept, left = self._around(now, write)
        if (
            kept.trashed
            and left.trashed
            and now.trashed
            and now.has_content(left.content)
            and not now.has_content(kept.content)
        ):
            # Content never changes inside the trash, so the record comes out for it.
            out = self._store.save(now, kept.content, UNDONE)
            return now, self._store.save(out, kept.content, UNDONE, trashed=True, undoes=write.change)
        return super()._reverse(write)

    def _around(self, record: Record[Any], write: Write) -> tuple[Record[Any], Record[Any]]:
        if write.change != self._restore.change:
            return super()._around(record, write)
        after = self._service.load_version(record.id, write.version)
        return self._kept(record.id) or replace(after, trashed=True), after

    def _named(self, record_id: int) -> UndoneRecord:
        if self._store.find(record_id):
            return super()._named(record_id)
        kept = self._kept(record_id)
        return UndoneRecord(kind=self._service.noun, id=record_id, title=kept.content.title if kept else "(erased)")

    def _kept(self, record_id: int) -> Record[Any] | None:
        """The record before the restore. None if the restore added it, or if it was erased since."""
        row = self._store.connection.execute(select(replaced_records).filter_by(id=record_id)).one()
        return self._store.record(row[:-1]) if row.content else None

    def _put_back(self, record_id: int) -> tuple[Record[Any], Record[Any]] | None:
        """Its removal enters the journal as a move to the trash, and is reversed as one. So the undo can be undone."""
        store, restore, connection = self._store, self._restore, self._store.connection
        row = connection.execute(select(replaced_records).filter_by(id=record_id)).one()
        record, history = store.record(row[:-1]), select(replaced_versions).filter_by(record_id=record_id)
        numbers = history.with_only_columns(replaced_versions.c.change)
        if journal.writes(store, versions.c.change.in_(numbers), limit=1):
            raise Skipped(record_id, f"Its history clashes with the backup's.{_way_back(restore)}")
        self._free_keys(record)
        connection.execute(insert(records).values(dict(zip(records.c.keys(), row[:-1], strict=True))))
        connection.execute(insert(versions).from_select(versions.c.keys(), history))
        connection.execute(delete(replaced_versions).filter_by(record_id=record_id))
        connection.execute(delete(replaced_records).filter_by(id=record_id))
        store.index([(journal.write_of(store, record).change, record)])
        if record.trashed:
            return record, record
        as_restore = RecordStore(store.content_type, connection, store.dialect, restore.at, RESTORE, restore.change_id)
        removed = as_restore.save(record, record.content, _REMOVED, trashed=True)
        return super()._reverse(journal.write_of(store, removed))

    def _free_keys(self, record: Record[Any]) -> None:
        """A uid or a source key names one record. One in the trash gives it up."""
        for name, value, instead in (("uid", record.uid, str(uuid4())), ("source_key", record.source_key, None)):
            holds = records.c[name] == value
            if value and (holder := self._store.connection.execute(select(records).where(holds)).first()):
                if not holder.trashed:
                    taken = f"Its {name.replace('_', ' ')} now belongs to {self._service.noun} {holder.id}."
                    raise Skipped(record.id, f"{taken} Delete that, and undo again.")
                self._store.connection.execute(update(records).where(holds).values({name: instead}))


def _way_back(restore: Restore) -> str:
    return f" To go back, restore the copy {restore.copy}." if restore.copy else ""

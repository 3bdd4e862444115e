"""Records and their versions, within one transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple
from uuid import uuid4

from sqlalchemy import Connection, Select, bindparam, delete, insert, select, update

from dayloom_common.storage.dialect import Dialect
from dayloom_common.storage.record import EVERY_RECORD, C, Record
from dayloom_common.storage.tables import counters, listings, records, versions

# Built once: making a statement costs more than running it.
_BY_ID = select(records).where(records.c.id == bindparam("value"))
_BY_SOURCE_KEY = select(records).where(records.c.source_key == bindparam("value"))
_VERSION = select(versions).where(versions.c.record_id == bindparam("id"), versions.c.version == bindparam("number"))
_COUNT_UP = (
    update(counters)
    .values(
        last_id=counters.c.last_id + bindparam("ids"),
        last_change=counters.c.last_change + bindparam("changes"),
    )
    .returning(counters.c.last_id, counters.c.last_change)
)
_UPDATE = update(records).where(records.c.id == bindparam("record_id"))
_UNLIST = delete(listings).where(listings.c.record_id == bindparam("record_id"))
_ADD_RECORD, _ADD_VERSION, _ADD_LISTING = insert(records), insert(versions), insert(listings)


class Draft(NamedTuple, Generic[C]):
    content: C
    uid: str | None = None
    source_key: str | None = None
    source_digest: str | None = None


class Change(NamedTuple, Generic[C]):
    number: int
    action: str
    record: Record[C]


class Store(Generic[C]):
    def __init__(self, kind: type[C], connection: Connection, dialect: Dialect, now: int) -> None:
        self.kind = kind
        self.connection = connection
        self.dialect = dialect
        self.now = now

    def find(self, record_id: int) -> Record[C] | None:
        """The record, in the trash or not."""
        return self._one(_BY_ID, record_id)

    def find_source_key(self, key: str) -> Record[C] | None:
        return self._one(_BY_SOURCE_KEY, key)

    def change(self, record: Record[C], version: int) -> Change[C] | None:
        """The write that made one version of a record, and the record as it was then."""
        row = self.connection.execute(_VERSION, {"id": record.id, "number": version}).first()
        if row is None:
            return None
        then = replace(record, version=version, updated_at=row.at, trashed=row.trashed, stored=row.content)
        return Change(row.change, row.action, then)

    def changes(self, limit: int, record_id: int | None = None) -> Iterator[Change[C]]:
        """The latest writes, newest first."""
        query = select(versions.c.record_id, versions.c.version).order_by(versions.c.change.desc())
        if record_id is not None:
            query = query.where(versions.c.record_id == record_id)
        for row in self.connection.execute(query.limit(limit)).all():
            if (record := self.find(row.record_id)) and (change := self.change(record, row.version)):
                yield change

    def last_change(self) -> int:
        """A number that grows with every write."""
        return int(self.connection.execute(select(counters.c.last_change)).scalar_one())

    def add(self, drafts: Sequence[Draft[C]], action: str = "created") -> list[Record[C]]:
        if not drafts:
            return []
        first_id, first_change = self._reserve(ids=len(drafts), changes=len(drafts))
        rows = [
            {
                "id": first_id + offset,
                "version": 1,
                "uid": draft.uid or str(uuid4()),
                "source_key": draft.source_key,
                "source_digest": draft.source_digest,
                "created_at": self.now,
                "updated_at": self.now,
                "trashed": False,
                "content": draft.content.stored(),
            }
            for offset, draft in enumerate(drafts)
        ]
        self.connection.execute(_ADD_RECORD, rows)
        added = [self.record(tuple(row.values())) for row in rows]
        changes = [Change(first_change + offset, action, record) for offset, record in enumerate(added)]
        self._add_versions(changes)
        self.index(changes)
        return added

    def save(self, before: Record[C], content: C, action: str = "updated", *, trashed: bool = False) -> Record[C]:
        """Store a new version, unless it would change nothing."""
        if before.trashed == trashed and before.holds(content):
            return before
        after = replace(
            before, version=before.version + 1, updated_at=self.now, trashed=trashed, stored=content.stored()
        )
        values = {
            "version": after.version,
            "updated_at": self.now,
            "trashed": trashed,
            "content": after.stored,
        }
        self.connection.execute(_UPDATE, {"record_id": after.id, **values})
        change = Change(self._reserve(ids=0, changes=1)[1], action, after)
        self._add_versions([change])
        self.connection.execute(_UNLIST, {"record_id": after.id})
        self._list([change])
        if before.content.searched_text() != content.searched_text():
            terms = self.dialect.terms
            self.connection.execute(delete(terms).where(terms.c.rowid == after.id))
            self._add_tokens([after])
        return after

    def index(self, changes: Sequence[Change[C]]) -> None:
        """Enter records, each as of its latest change, in indexes that do not have them yet."""
        self._list(changes)
        self._add_tokens([change.record for change in changes])

    def empty_trash(self) -> int:
        """Erase the trashed records and their history for good."""
        terms, trash = self.dialect.terms, select(records.c.id).where(records.c.trashed == True)  # noqa: E712
        self.connection.execute(delete(terms).where(terms.c.rowid.in_(trash)))
        self._reserve(ids=0, changes=1)
        return self.connection.execute(delete(records).where(records.c.id.in_(trash))).rowcount

    def record(self, row: Sequence[Any]) -> Record[C]:
        """From the columns of `records`, in order."""
        return Record(self.kind, *row)

    def _one(self, query: Select[*tuple[Any, ...]], value: object) -> Record[C] | None:
        row = self.connection.execute(query, {"value": value}).first()
        return None if row is None else self.record(row)

    def _reserve(self, *, ids: int, changes: int) -> tuple[int, int]:
        """The first of so many new ids, and of so many new change numbers."""
        last_id, last_change = self.connection.execute(_COUNT_UP, {"ids": ids, "changes": changes}).one()
        return last_id - ids + 1, last_change - changes + 1

    def _add_versions(self, changes: Sequence[Change[C]]) -> None:
        rows = [
            {
                "change": number,
                "record_id": record.id,
                "version": record.version,
                "action": action,
                "at": record.updated_at,
                "trashed": record.trashed,
                "content": record.stored,
            }
            for number, action, record in changes
        ]
        self.connection.execute(_ADD_VERSION, rows)

    def _list(self, changes: Sequence[Change[C]]) -> None:
        rows = []
        for number, _, record in changes:
            entry = {
                "record_id": record.id,
                "trashed": record.trashed,
                **record.content.place(number)._asdict(),
            }
            rows += [{"label": label, **entry} for label in {EVERY_RECORD, *record.content.labels()}]
        self.connection.execute(_ADD_LISTING, rows)

    def _add_tokens(self, added: Sequence[Record[C]]) -> None:
        rows = [{"rowid": each.id, "tokens": self.dialect.stored_tokens(each.content.tokens())} for each in added]
        self.connection.execute(insert(self.dialect.terms), rows)

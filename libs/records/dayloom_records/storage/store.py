"""Records and their versions, within one transaction."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cache
from itertools import islice
from typing import Any, Generic, NamedTuple, Self
from uuid import uuid4

from sqlalchemy import (
    Connection,
    Delete,
    Executable,
    String,
    TableClause,
    bindparam,
    delete,
    insert,
    literal,
    select,
    text,
    update,
)
from sqlalchemy.exc import DBAPIError

from dayloom_contract.arguments import LARGEST_INTEGER
from dayloom_errors import conflict
from dayloom_ical.invitations import SCHEDULED_BY
from dayloom_records.storage import deltas
from dayloom_records.storage.dialect import Dialect, Values
from dayloom_records.storage.hidden import Hidden
from dayloom_records.storage.record import C, IndexRows, Record
from dayloom_records.storage.tables import (
    abandoned_changes,
    counters,
    records,
    records_with_change,
    tombstones,
    versions,
    word_counts,
)

_INDEXED_AT_ONCE = 20  # Few enough to hold in memory, even of the longest notes.
# Built once: making a statement costs more than running it.
_BY_ID = select(records).where(records.c.id == bindparam("id"))
_ABANDONED = select(abandoned_changes).where(abandoned_changes.c.change_id == bindparam("change_id"))
_BY_SOURCE_KEY = select(records).where(records.c.source_key == bindparam("key"))
_NUMBERED = versions.c.record_id == bindparam("id"), versions.c.version == bindparam("number")
_VERSION = select(*versions.c["content", "at", "author", "trashed"]).where(*_NUMBERED)
_BETWEEN = (
    select(versions.c.content)
    .where(versions.c.record_id == bindparam("id"), versions.c.version >= bindparam("first"))
    .where(versions.c.version < bindparam("after"))
    .order_by(versions.c.version.desc())
)
_SHRINK = update(versions).where(*_NUMBERED)
_RAISED = (counters.c.last_id + bindparam("ids"), counters.c.last_change + bindparam("changes"))
_COUNT_UP = update(counters).values(_RAISED)
_COUNTED = select(counters.c.last_id, counters.c.last_change)
_UPDATE = update(records).where(records.c.id == bindparam("record_id"))
_SAVEPOINT, _ROLL_BACK, _RELEASE = (text(f"{each} step") for each in ("SAVEPOINT", "ROLLBACK TO", "RELEASE"))
_insert = cache(insert)


@cache
def _delete_from(table: TableClause, id_column: str = "id") -> Delete:
    return delete(table).where(table.c[id_column] == bindparam("id"))


@cache
def _tokens_in(terms: TableClause) -> Executable:
    return select(terms.c.tokens).where(terms.c.rowid == bindparam("id"))


class Draft(NamedTuple, Generic[C]):
    """A record that is not stored yet."""

    content: C
    uid: str | None = None
    source_key: str | None = None
    source_digest: str | None = None
    created_at: int | None = None  # Of an imported record, if its file tells.


class RecordStore(Generic[C]):
    def __init__(
        self,
        content_type: type[C],
        connection: Connection,
        dialect: Dialect,
        now: int,
        author: str | None = None,
        change_id: str | None = None,
        still_wanted: Callable[[], None] = lambda: None,
    ) -> None:
        """Every write is stored with `author` and `change_id`. `still_wanted` raises once nobody waits for the work."""
        self.still_wanted = still_wanted
        self.content_type = content_type
        self.links = content_type.index_tables.tables["links"]
        self.connection = connection
        self.dialect = dialect
        self.now = now
        self.author = author
        self.change_id = change_id
        self.client_id: str | None = None  # Set for a client that must ask before it changes another's work.
        self.hidden = Hidden(connection)  # The records that the caller may not find, list or write.
        self.has_written = False
        self.meetings: dict[int, int] = {}  # By id, the earlier version of each written record that a server may mail.
        self._group: int | None = None
        self._new_ids: list[int] = []
        self._last_expanded = 0, 0, ""
        self._stale_words: set[int] | None = None

    def rows(self, statement: Executable, **values: object) -> Sequence[Sequence[Any]]:
        """For a statement that is built once. It costs a fraction of `connection.execute`."""
        return self.dialect.rows(self.connection, statement, values)

    def write(self, statement: Executable, *rows: Values) -> None:
        """Run a statement that is built once for each of the rows, which must give all of its values."""
        if rows:
            self.dialect.write(self.connection, statement, rows)

    @contextmanager
    def whole_or_not_at_all(self) -> Iterator[None]:
        """If the block raises, what it wrote is taken back, and the transaction can go on."""
        self.rows(_SAVEPOINT)
        try:
            yield
        except DBAPIError:
            raise
        except Exception:
            self.rows(_ROLL_BACK)
            self.rows(_RELEASE)
            raise
        self.rows(_RELEASE)

    @contextmanager
    def indexing_words_once(self) -> Iterator[None]:
        """Index each record's words once, when the block ends, since that costs far more than a save."""
        if self._stale_words is not None:
            yield
            return
        self._stale_words = stale = set[int]()
        try:
            yield
        finally:
            self._stale_words = None
        self.index_words(stale)

    def index_words(self, ids: Iterable[int]) -> None:
        """All are removed before any is added, since FTS5 writes a new segment each time that the ids go down."""
        if self._stale_words is not None:
            self._stale_words.update(ids)
            return
        ids = sorted(ids)
        self.write(_delete_from(self.dialect.terms, "rowid"), *({"id": each} for each in ids))
        found = filter(None, map(self.with_hidden().find, ids))
        while some := list(islice(found, _INDEXED_AT_ONCE)):
            self._add_words(some)

    def with_hidden(self) -> Self:
        """A store that sees hidden records too, for rules. Only read with it, and show the caller nothing from it."""
        if not self.hidden.prefixes:
            return self
        whole = copy(self)
        whole.hidden = Hidden(self.connection)
        return whole

    def for_call(self, client_id: str, new_ids: Sequence[int] = ()) -> Self:
        """For one of a client's calls in this transaction. Its new records take the reserved `new_ids` first.

        It indexes no words, since most such calls are rolled back. Use `index_words` for one that is kept.
        """
        store = copy(self)
        store.client_id, store._new_ids, store._stale_words, store.meetings = client_id, list(new_ids), set(), {}
        return store

    def reserve_ids(self, last: int) -> None:
        """Keep the ids up to this one for records that a rolled-back call made."""
        self.connection.execute(update(counters).where(counters.c.last_id < last).values(last_id=last))

    def abandon(self, change_id: str) -> None:
        """Make sure that a change which has not been made yet never will be."""
        self.connection.execute(delete(abandoned_changes).filter_by(change_id=change_id))
        self.connection.execute(insert(abandoned_changes).values(change_id=change_id))

    def check_not_abandoned(self) -> None:
        if self.rows(_ABANDONED, change_id=self.change_id):
            raise conflict("This change came too late: its caller was told that it was not made.")

    def start_group(self) -> None:
        """A transaction's writes can only be undone together, unless this is called between them."""
        self._group = None

    def find(self, record_id: int) -> Record[C] | None:
        """The record, in the trash or not."""
        return next(iter(self.records(_BY_ID, id=record_id)), None)

    def find_source_key(self, key: str) -> Record[C] | None:
        return next(iter(self.records(_BY_SOURCE_KEY, key=key)), None)

    def records(self, statement: Executable, **values: object) -> list[Record[C]]:
        """As `rows`, for a query of `records`. It leaves out the hidden ones."""
        rows = self.dialect.rows(self.connection, statement, values)
        return [self.record(row) for row in rows if row[0] not in self.hidden]

    def find_version(self, record: Record[C], version: int) -> Record[C] | None:
        """The record as it was at that version."""
        if version == record.version:
            return record
        if version < 1 or not (rows := self.rows(_VERSION, id=record.id, number=version)):
            return None
        content, at, author, trashed = rows[0]
        stored = self._expanded(record.id, version) if deltas.is_delta(content) else content
        return record.at_version(version, stored, at, author, trashed=trashed)

    def _expanded(self, record_id: int, version: int) -> str:
        """Apply deltas from the newest version down, or from the last one read: history and undo go backwards."""
        last_id, last, stored = self._last_expanded
        if last_id != record_id or last < version:
            last = LARGEST_INTEGER
        for row in self.connection.execute(_BETWEEN, {"id": record_id, "first": version, "after": last}):
            stored = deltas.expanded(row.content, stored)
        self._last_expanded = record_id, version, stored
        return stored

    def latest_versions(self, limit: int, record_id: int | None = None) -> Iterator[Record[C]]:
        """Records as the latest writes left them, newest first."""
        query = select(versions.c.record_id, versions.c.version).order_by(versions.c.change.desc())
        if record_id is not None:
            query = query.where(versions.c.record_id == record_id)
        for row in self.connection.execute(query.limit(limit)).all():
            if (record := self.find(row.record_id)) and (version := self.find_version(record, row.version)):
                yield version

    def tokens_of(self, record_id: int) -> Collection[str]:
        """As the word index has them."""
        return self.dialect.read_tokens(self.rows(_tokens_in(self.dialect.terms), id=record_id)[0][0])

    def last_change(self) -> int:
        """A number that grows with every write."""
        return int(self.rows(_COUNTED)[0][1])

    def count_other_change(self) -> None:
        """Count a change that has no version, such as a calendar's colour, so that followers read again."""
        _, change = self._reserve(ids=0, changes=1)
        self.connection.execute(update(counters).values(last_other_change=change))

    def add(self, drafts: Sequence[Draft[C]], action: str = "created") -> list[Record[C]]:
        """Store new records: for each a row in `records`, its first version, and its rows in the indexes."""
        for draft in drafts:
            self.hidden.check_write(draft.source_key, draft.content)
        ids, self._new_ids = self._new_ids[: len(drafts)], self._new_ids[len(drafts) :]
        first_id, first_change = self._reserve(ids=len(drafts) - len(ids), changes=len(drafts))
        if any(each >= first_id or self.with_hidden().find(each) for each in ids):
            raise conflict("A backup has been restored since this was asked.", reason="stale_version")
        ids += range(first_id, first_id + len(drafts) - len(ids))
        rows = [
            {
                "id": record_id,
                "version": 1,
                "uid": draft.uid or str(uuid4()),
                "source_key": draft.source_key,
                "source_digest": draft.source_digest,
                "created_at": self.now if draft.created_at is None else min(draft.created_at, self.now),
                "updated_at": self.now,
                "trashed": False,
                "content": draft.content.stored(),
                "created_by": self.author,
                "updated_by": self.author,
            }
            for record_id, draft in zip(ids, drafts, strict=True)
        ]
        self.write(_insert(records), *rows)
        added = [self.record(tuple(row.values())) for row in rows]
        self.meetings |= {each.id: 0 for each in added if SCHEDULED_BY in each.stored}
        numbered = list(enumerate(added, first_change))
        self._add_versions(numbered, action)
        self.index(numbered, words=self._stale_words is None)
        if self._stale_words is not None:
            self._stale_words.update(ids)
        return added

    def save(
        self,
        before: Record[C],
        content: C,
        action: str = "updated",
        *,
        trashed: bool = False,
        undoes: int | None = None,
    ) -> Record[C]:
        """Store a new version, unless it would change nothing."""
        stored = content.stored()
        if before.trashed == trashed and before.is_stored_as(stored):
            return before
        self.hidden.check_write(before.source_key, content)
        if self._last_expanded[1] > before.version:  # It may be a version that a savepoint took back.
            self._last_expanded = 0, 0, ""
        after = before.at_version(before.version + 1, stored, self.now, self.author, trashed=trashed)
        if SCHEDULED_BY in before.stored + after.stored:
            self.meetings.setdefault(before.id, before.version)
        values = {"version": after.version, "updated_at": self.now, "updated_by": self.author, "trashed": trashed}
        self.write(_UPDATE, {"record_id": after.id, **values, "content": stored})
        if delta := deltas.delta(before.stored, after.stored):
            self.write(_SHRINK, {"id": before.id, "number": before.version, "content": delta})
        _, change = self._reserve(ids=0, changes=1)
        self._add_versions([(change, after)], action, undoes)
        for table in self.content_type.index_tables.tables.values():
            if table is not self.links or before.content.links:
                self.write(_delete_from(table), {"id": after.id})
        self.index([(change, after)], words=False)
        if before.stored != stored and before.content.searched_text() != content.searched_text():
            self.index_words([after.id])
        return after

    def _add_words(self, added: Sequence[Record[C]]) -> None:
        rows, counted = [], []
        for record in added:
            tokens, counts = record.content.words()
            rows.append({"rowid": record.id, "tokens": self.dialect.stored_tokens(tokens)})
            counted += [{"id": record.id, **counts}] if counts else []
        self.write(_insert(self.dialect.terms), *rows)
        self.write(_delete_from(word_counts), *({"id": row["id"]} for row in counted))
        self.write(_insert(word_counts), *counted)

    def index(self, numbered: Sequence[tuple[int, Record[C]]], *, words: bool = True) -> None:
        """Add records, each with its latest change number, to the index tables and the word index."""
        new_rows: IndexRows = defaultdict(list)
        for change, record in numbered:
            links: IndexRows = {self.links: [{"link": link} for link in record.content.links]}
            for table, rows in (record.content.index_rows(change) | links).items():
                for row in rows:
                    new_rows[table].append({"id": record.id, "trashed": record.trashed, **row})
        for table, rows in new_rows.items():
            self.write(_insert(table), *rows)
        if words:
            self._add_words([record for _, record in numbered])

    def rebuild_indexes(self) -> None:
        """Make the index tables anew from `records`. The word index is slow to make, so only an empty one is filled."""
        self.content_type.index_tables.drop_all(self.connection)
        self.content_type.index_tables.create_all(self.connection)
        words = self.connection.scalar(select(self.dialect.terms.c.rowid).limit(1)) is None
        for rows in self.connection.execute(records_with_change.execution_options(yield_per=100)).partitions():
            self.index([(row.change, self.record(row[:-1])) for row in rows], words=words)

    def empty_trash(self) -> int:
        """Erase the trashed records and their history for good. Each leaves a tombstone."""
        terms, trash = self.dialect.terms, select(records.c.id).where(records.c.trashed == True)  # noqa: E712
        self.connection.execute(delete(terms).where(terms.c.rowid.in_(trash)))
        _, change = self._reserve(ids=0, changes=1)
        erased = trash.add_columns(records.c.uid, *map(literal, (change, self.now)), literal(self.author, String))
        self.connection.execute(insert(tombstones).from_select(tombstones.c.keys(), erased))
        count = self.connection.execute(delete(records).where(records.c.id.in_(trash))).rowcount
        self.dialect.erase_traces(self.connection)
        return count

    def erase(self, ids: Sequence[int]) -> None:
        """Remove records with their history, and leave no tombstone."""
        for statement in (_delete_from(self.dialect.terms, "rowid"), _delete_from(records)):
            self.write(statement, *({"id": each} for each in ids))

    def record(self, row: Sequence[Any]) -> Record[C]:
        """Make a record from the columns of `records`, in order."""
        self.still_wanted()
        return Record(self.content_type, *row)

    def _reserve(self, *, ids: int, changes: int) -> tuple[int, int]:
        """Take this many new ids and change numbers, and return the first of each."""
        self.rows(_COUNT_UP, ids=ids, changes=changes)  # With RETURNING, SQLite takes ten times as long as for both.
        last_id, last_change = self.rows(_COUNTED)[0]
        return last_id - ids + 1, last_change - changes + 1

    def _add_versions(self, numbered: Sequence[tuple[int, Record[C]]], action: str, undoes: int | None = None) -> None:
        """Records that are added in one batch, as by an import, are each a group of their own."""
        self.has_written = True
        self._group = (self._group or numbered[0][0]) if len(numbered) == 1 else None
        rows = [
            {
                "change": change,
                "record_id": record.id,
                "version": record.version,
                "action": action,
                "at": record.updated_at,
                "trashed": record.trashed,
                "content": record.stored,
                "author": self.author,
                "change_id": self.change_id,
                "part_of": self._group or change,
                "undoes": undoes,
                "client_id": self.client_id,
            }
            for change, record in numbered
        ]
        self.write(_insert(versions), *rows)

"""One service's part of a backup: its tables as lines of JSON, so that it fits either kind of database.

A header comes first, then the records, then their versions. The indexes are made again on restore.
A restore leaves in place each record that the backup has just as it is, with the same history.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from operator import itemgetter
from os import SEEK_END
from typing import IO, Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, with_config
from pydantic_core import to_json
from sqlalchemy import Table, delete, func, insert, select, update
from typing_extensions import TypedDict

from dayloom_contract.operations import RestoreBackup
from dayloom_contract.results import Json, compact
from dayloom_errors import DayloomError, invalid
from dayloom_records.backend import Definition
from dayloom_records.storage import deltas
from dayloom_records.storage.migrations import revisions
from dayloom_records.storage.preferences import read_preferences, save_preferences
from dayloom_records.storage.repeat_modes import mark_chosen_modes
from dayloom_records.storage.split_series import link_split_series
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import (
    counters,
    preferences,
    records,
    records_with_change,
    restores,
    tombstones,
    versions,
)
from dayloom_serving.streams import Progress

_LONGEST_HEADER, _LONGEST_LINE = 2**20, 2**28
_BATCH_ROWS, _BATCH_BYTES = 500, 4 * 2**20
_INSERTS = {table: insert(table) for table in (records, versions)}
_COLUMNS = itemgetter(*records.c.keys())
_QUERIES = {"records": records_with_change.order_by(records.c.id), "versions": select(versions).order_by("change")}

Number = Annotated[int, Field(ge=0, lt=2**53)]
Instant = Annotated[int, Field(ge=0, lt=10**11)]
Name = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=600)]


class _Header(BaseModel, strict=True, defer_build=True):
    service: str
    layout: str  # The newest migration of the release that wrote it.
    last_id: Number
    last_change: Number
    records: Number
    versions: Number
    preferences: dict[Name, Any] = Field(default_factory=dict)


# The other lines are read into plain dictionaries, which takes half the time. Older releases lack some keys.
LaterName = Annotated[Name | None, Field(default=None)]
LaterNumber = Annotated[Number | None, Field(default=None)]


@with_config(strict=True, extra="forbid")
class _Record(TypedDict):
    table: Literal["records"]
    id: Number
    version: Number
    uid: Name
    source_key: Name | None
    source_digest: Name | None
    created_at: Instant
    updated_at: Instant
    trashed: bool
    content: str
    created_by: LaterName
    updated_by: LaterName
    change: Number  # The change number of its latest version.


@with_config(strict=True, extra="forbid")
class _Version(TypedDict):
    table: Literal["versions"]
    change: Number
    record_id: Number
    version: Number
    action: Name
    at: Instant
    trashed: bool
    content: str
    author: LaterName
    change_id: LaterName
    part_of: LaterNumber
    undoes: LaterNumber
    client_id: LaterName


class _Digest:
    """A database or a backup in little memory, to tell where they differ."""

    def __init__(self) -> None:
        self.states: dict[int, tuple[str, bool, int]] = {}  # By id: the uid, whether it is trashed, the content's hash.
        self.versions: dict[int, int] = {}  # By id: the latest.
        self.histories: dict[int, int] = {}  # By id: a hash of the record's row and of all its versions.
        self.owners: list[int] = []  # The id of each line's record, in the order of the lines.

    def add(self, line: Json) -> None:
        if line["table"] == "records":
            record_id = line["id"]
            self.states[record_id] = line["uid"], line["trashed"], hash(line["content"])
            self.versions[record_id] = line["version"]
        else:
            record_id = line["record_id"]
        self.owners.append(record_id)
        self.histories[record_id] = hash((self.histories.get(record_id), *line.values()))


_Place = tuple[int, int]  # A line's number, and its offset in the file.


def write(definition: Definition[Any], store: RecordStore[Any], out: IO[bytes]) -> int:
    last = store.connection.execute(select(counters.c.last_id, counters.c.last_change)).one()._asdict()
    counts = {table.name: _count(store, table) for table in (records, versions)}
    layout = revisions(definition.name)[-1]
    header = {
        "service": definition.name,
        "layout": layout,
        **last,
        **counts,
        "trashed": store.connection.scalar(select(func.count()).select_from(records).where(records.c.trashed)),
        "preferences": read_preferences(store.connection),
    }
    out.write(f"{compact(header)}\n".encode())
    for lines in _stored_lines(store):
        out.write(b"\n".join([*map(to_json, lines), b""]))
    return counts["records"]


def _stored_lines(store: RecordStore[Any]) -> Iterator[list[Json]]:
    """A few at a time. Their keys are in the order of the fields of `_Record` and `_Version`."""
    for table, query in _QUERIES.items():
        keys = ["table", *map(str, query.selected_columns.keys())]
        for rows in store.connection.execute(query.execution_options(yield_per=50)).partitions():
            store.still_wanted()
            yield [dict(zip(keys, (table, *row), strict=True)) for row in rows]


class Backup:
    def __init__(self, definition: Definition[Any], file: IO[bytes], progress: Progress) -> None:
        self._definition = definition
        self._file = file
        self._progress = progress
        self._header = self._read_header()
        self._records, self._versions = TypeAdapter[Any](_Record), TypeAdapter[Any](_Version)
        self._readable: set[int] = set()  # The hashes of contents that need no further check.
        self._keep_alive: Callable[[], object] = lambda: None

    def check(self) -> int:
        """Count the records. Refuse a backup that would fail during the restore, or break a listing after it."""
        return len(self._checked().states)

    def _checked(self) -> _Digest:
        header, digest = self._header, _Digest()
        try:
            self._definition.service.check_preferences(header.preferences)
        except ValueError:
            raise self._damaged("its first line holds preferences that this release cannot read") from None
        uids, source_keys, changes, history = set[str](), set[str](), set[int](), Counter[int]()
        # A delta can be read only once the next whole version has come. Until then only its place is kept.
        waiting: defaultdict[int, list[_Place]] = defaultdict(list)
        for number, offset, line in self._lines("Checking"):
            row = self._row(number, line)
            if row["table"] == "records":
                self._check_content(number, row)
                is_new = row["id"] not in digest.states and row["uid"] not in uids
                fits = is_new and row["source_key"] not in source_keys and row["id"] <= header.last_id
                uids.add(row["uid"])
                source_keys.update([] if row["source_key"] is None else [row["source_key"]])
            else:
                record_id = row["record_id"]
                if deltas.is_delta(row["content"]):
                    waiting[record_id].append((number, offset))
                else:
                    newer = self._check_content(number, row)
                    for older, at in reversed(waiting.pop(record_id, [])):
                        newer = self._check_content(older, self._row_at(older, at), newer)
                history[record_id] += 1
                fits = row["version"] == history[record_id] and row["change"] not in changes
                changes.add(row["change"])
            if not fits or row["change"] > header.last_change:
                raise self._damaged(f"line {number} does not fit the others")
            digest.add(row)
        latest = digest.versions
        if waiting or dict(history) != latest or (len(latest), history.total()) != (header.records, header.versions):
            raise self._damaged("some of its records or their history are missing")
        return digest

    def _check_content(self, number: int, row: Json, newer: str = "") -> str:
        """Returns the whole content, given that of the next version."""
        try:
            stored = deltas.expanded(row["content"], newer) if newer else row["content"]
            if hash(stored) not in self._readable:
                self._definition.service.content_type.model_validate_json(stored).index_rows(row["change"])
                self._readable.add(hash(stored))
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError, DayloomError):
            raise self._damaged(f"line {number} holds no record that this release can read") from None
        return stored

    def restore(self, store: RecordStore[Any], asked: RestoreBackup) -> None:
        """Check it, and then write what differs."""
        header, connection, old = self._header, store.connection, _Digest()
        self._keep_alive = store.last_change  # PostgreSQL ends a transaction that sends nothing for a minute.
        for line in chain.from_iterable(_stored_lines(store)):
            old.add(line)
            self._readable.add(hash(line["content"]))
        new = self._checked()
        same = {record_id for record_id, _ in old.histories.items() & new.histories.items()}
        last_id, last_change = connection.execute(select(counters.c.last_id, counters.c.last_change)).one()
        change = max(last_change, header.last_change) + 1
        self._add_to_history(store, asked, change, old, new)
        if asked.undoes:
            # A backup leaves the preferences that it lacks, but an undo must remove those that the restore brought.
            connection.execute(delete(preferences))
        store.erase(sorted(old.histories.keys() - same))
        batch: list[Json] = []
        size = 0
        lines = zip(self._lines("Restoring"), new.owners, strict=True) if len(same) < len(new.histories) else ()
        for (number, _, text), record_id in lines:
            if record_id in same:
                continue
            batch.append(self._row(number, text))
            size += len(text)
            if len(batch) == _BATCH_ROWS or size > _BATCH_BYTES:
                _insert(store, batch)
                batch, size = [], 0
        _insert(store, batch)
        if header.service == "tasks" and header.layout < "tasks_0007":
            mark_chosen_modes(connection)
        if header.service == "calendar" and header.layout < "calendar_0007":
            link_split_series(connection)
            store.rebuild_indexes()
        save_preferences(connection, header.preferences)
        connection.execute(delete(tombstones).where(tombstones.c.record_id.in_(select(records.c.id))))
        # Neither counter goes back: an id that was ever given out is not given again, and a feed's ETag changes.
        connection.execute(update(counters).values(last_id=max(last_id, header.last_id), last_change=change))

    def _add_to_history(
        self, store: RecordStore[Any], asked: RestoreBackup, change: int, old: _Digest, new: _Digest
    ) -> None:
        """A restore that changes nothing gets no row, so that its undo leaves this service alone."""
        same_preferences = self._header.preferences.items() <= read_preferences(store.connection).items()
        if (old.states, old.versions) == (new.states, new.versions) and same_preferences and not asked.undoes:
            return
        ids = [key for key, each in new.states.items() if old.states.get(key) != each]
        row = {"change": change, "change_id": store.change_id, "at": store.now, "record_ids": compact(ids)}
        copy = {"copy": asked.copy, "copy_sha256": asked.copy_sha256, "undoes": asked.undoes}
        store.connection.execute(insert(restores).values(row | copy))

    def _read_header(self) -> _Header:
        try:
            header = _Header.model_validate_json(self._file.readline(_LONGEST_HEADER))
        except ValidationError:
            raise self._damaged("its first line is not a header") from None
        if header.service != self._definition.name:
            raise self._damaged("it belongs to another service")
        if header.layout not in revisions(self._definition.name):
            text = "The backup was written by a newer release of Dayloom. Upgrade Dayloom to restore it."
            raise invalid(text, reason="newer_backup")
        return header

    def _lines(self, stage: str) -> Iterator[tuple[int, int, bytes]]:
        """Each line after the header, with its number and its offset."""
        size = self._file.seek(0, SEEK_END)
        self._file.seek(0)
        offset = len(self._file.readline())
        for number, line in enumerate(iter(partial(self._file.readline, _LONGEST_LINE), b""), 2):
            self._progress(stage, offset, size)
            if number % _BATCH_ROWS == 0:
                self._keep_alive()
            yield number, offset, line
            offset += len(line)

    def _row_at(self, number: int, offset: int) -> Json:
        """For an earlier line, while `_lines` is being read."""
        here = self._file.tell()
        self._file.seek(offset)
        line = self._file.readline(_LONGEST_LINE)
        self._file.seek(here)
        return self._row(number, line)

    def _row(self, number: int, line: bytes) -> Json:
        parser = self._records if number - 1 <= self._header.records else self._versions
        try:
            row: Json = parser.validate_json(line)
        except ValidationError:
            raise self._damaged(f"line {number} cannot be read") from None
        return row

    def _damaged(self, fault: str) -> DayloomError:
        return invalid(f"The backup of {self._definition.name} is damaged: {fault}.", reason="bad_backup")


def _insert(store: RecordStore[Any], batch: list[Json]) -> None:
    current, history = ([row for row in batch if row["table"] == table] for table in _QUERIES)
    for table, lines in ((records, current), (versions, history)):
        names = table.c.keys()
        store.write(_INSERTS[table], *({name: line[name] for name in names} for line in lines))
    store.index([(line["change"], store.record(_COLUMNS(line))) for line in current])


def _count(store: RecordStore[Any], table: Table) -> int:
    return int(store.connection.execute(select(func.count()).select_from(table)).scalar_one())

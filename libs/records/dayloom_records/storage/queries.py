"""What the listings share: their common filters, and reading a query only as far as a page needs."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Select, Table, bindparam, exists, func, select, tuple_

from dayloom_contract.links import read_link
from dayloom_records.storage.record import C, Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import records
from dayloom_records.storage.terms import all_of, sought_words, trigrams

FIRST_BATCH = 26  # A default page, and one more record to tell whether a next page exists.
_LATER_BATCH = 64  # Small enough to hold in memory, even of the longest notes.
_MANY = 1000  # With this many matches, reading in order fills a page sooner than sorting them all.
_MOST_SHORT = 3  # More conditions would leave out next to nothing more.
_keyed = records.alias("keyed")

SqlQuery = Select[*tuple[Any, ...]]
SortKey = tuple[int, ...]  # A record's values in the columns that a query is ordered by.


def ordered(query: SqlQuery, *columns: ColumnElement[int], descending: bool = False) -> SqlQuery:
    """A query of `records`, made ready for `read`. No two records may have the same values in `columns`."""
    key = tuple_(*columns)
    start = tuple_(*(bindparam(f"start_{number}", type_=BigInteger) for number in range(len(columns))))
    query = query.add_columns(*columns).where(key <= start if descending else key >= start)
    return query.order_by(*(each.desc() if descending else each for each in columns)).limit(bindparam("batch"))


def read(
    store: RecordStore[C], query: SqlQuery, start: Sequence[int], batch: int = FIRST_BATCH, **values: object
) -> Iterator[tuple[SortKey, Record[C]]]:
    """The records of an `ordered` query from the key `start` on, each with its key. `values` are its parameters."""
    width = len(records.c)
    while True:
        values |= {f"start_{number}": value for number, value in enumerate(start)}
        rows = store.connection.execute(query, {**values, "batch": batch + 1}).all()
        yield from ((row[width:], store.record(row[:width])) for row in rows[:batch])
        if len(rows) <= batch:
            return
        start, batch = rows[-1][width:], max(batch, _LATER_BATCH)


def common_filters(
    store: RecordStore[C],
    table: Table,
    trashed: bool,
    prefix: str | None = None,
    words: str | None = None,
    *among: SqlQuery,
) -> list[ColumnElement[bool]]:
    """Conditions on a table that has `id` and `trashed`. They leave out hidden records. `prefix` is of the source key.

    `words` lets false matches through, so check each record with `contains_words`.
    Each query in `among` selects a few ids, and a record must be in all of them.
    """
    candidates = list(among)
    if prefix:
        candidates.append(select(_keyed.c.id).where(_keyed.c.source_key.between(prefix, prefix + "\U0010ffff")))
    if tokens := sorted(trigrams(" ".join(sought_words(words or "")))):
        matches = select(store.dialect.terms.c.rowid).where(store.dialect.matches(all_of(tokens)))
        if store.connection.scalar(select(func.count()).select_from(matches.limit(_MANY).subquery())) != _MANY:
            candidates.append(matches)
    shown = store.hidden.left_out(table.c.id)
    # The word index has nothing for a word this short. A record whose text is all ASCII must have it as it is.
    for word in sorted({each for each in sought_words(words or "") if len(each) < 3 and each.isalnum()})[:_MOST_SHORT]:
        shown.append(exists().where(_keyed.c.id == table.c.id, store.dialect.may_hold(_keyed.c.content, word)))
    if not candidates:
        return [table.c.trashed == trashed, *shown]
    # Looking up each candidate and sorting is quicker. IS NOT keeps the planner off indexes that start with trashed.
    return [table.c.trashed.is_not(not trashed), *(table.c.id.in_(ids) for ids in candidates), *shown]


def linking_to(store: RecordStore[C], link: str | None) -> list[SqlQuery]:
    """The filter `linked_to`, for `common_filters`."""
    return [select(store.links.c.id).filter_by(link=read_link(link, "linked_to"))] if link else []


def all_records(
    store: RecordStore[C],
    trashed: bool = False,
    prefix: str | None = None,
    words: str | None = None,
    first_id: int = 0,
    among: Sequence[SqlQuery] = (),
) -> Iterator[Record[C]]:
    """The records outside the trash, or those in it, by id."""
    query = select(records).where(*common_filters(store, records, trashed, prefix, words, *among))
    query = ordered(query, records.c.id)
    return (record for _, record in read(store, query, [first_id]))

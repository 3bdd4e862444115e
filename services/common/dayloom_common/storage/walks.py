"""Reading records in an index's order, a few at a time, so a call costs no more than its answer needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, exists, select, tuple_

from dayloom_common.storage.record import EVERY_RECORD, C, Record
from dayloom_common.storage.store import Store
from dayloom_common.storage.tables import listings, records
from dayloom_common.storage.terms import Terms

_FIRST_BATCH, _LARGEST_BATCH = 26, 104  # A default page, and the record that shows there is another.
_other = listings.alias("other")
_keyed = records.alias("keyed")

Query = Select[*tuple[Any, ...]]


@dataclass(frozen=True)
class Selection:
    labels: Sequence[str] = ()  # The first is walked and the others are checked, so put the rarest first.
    trashed: bool = False
    key_prefix: str | None = None
    terms: Terms | None = None


class Entry(NamedTuple, Generic[C]):
    position: int
    rank: int
    record: Record[C]


def walk_shelf(
    store: Store[C],
    selection: Selection,
    shelf: int,
    start: Sequence[int] = (),
    last_position: int | None = None,
    ranks: tuple[int, int] | None = None,
) -> Iterator[Entry[C]]:
    """A shelf in order, from `start` on: a position, then perhaps a rank and an id. Bounds are inclusive."""
    first, *others = selection.labels or [EVERY_RECORD]
    narrowed = _narrowed(store, selection, listings.c.record_id)
    # With few candidates it is quicker to look each up and sort. Adding 0 hides the index from the planner.
    on_shelf = listings.c.shelf + 0 if narrowed else listings.c.shelf
    query = (
        select(listings.c.position, listings.c.rank, records)
        .join_from(listings, records, records.c.id == listings.c.record_id)
        .where(listings.c.label == first, on_shelf == shelf, *narrowed, *map(_labelled, others))
        .where(listings.c.trashed == selection.trashed)
    )
    if last_position is not None:
        query = query.where(listings.c.position <= last_position)
    if ranks:
        query = query.where(listings.c.rank.between(*ranks))
    order = (listings.c.position, listings.c.rank, listings.c.record_id)
    for rows in _batches(store, query.order_by(*order), order, start):
        yield from (Entry(row[0], row[1], store.record(row[2:])) for row in rows)


def walk_ids(store: Store[C], selection: Selection, first_id: int = 0) -> Iterator[Record[C]]:
    """Records by id."""
    narrowed = _narrowed(store, selection, records.c.id)
    query = select(records).where(records.c.trashed == selection.trashed, *narrowed)
    query = query.where(*map(_labelled, selection.labels)).order_by(records.c.id)
    for rows in _batches(store, query, (records.c.id,), (first_id,)):
        yield from map(store.record, rows)


def walk_matches(store: Store[C], terms: Terms, labels: Sequence[str], last_id: int) -> Iterator[Record[C]]:
    """The live records that have the terms, from `last_id` down."""
    index = store.dialect.terms
    query = (
        select(records)
        .join_from(index, records, records.c.id == index.c.rowid)
        .where(store.dialect.matches(terms), records.c.trashed.is_not(True), *map(_labelled, labels))
        .order_by(index.c.rowid.desc())
        .limit(_FIRST_BATCH)
    )
    while True:
        rows = store.connection.execute(query.where(index.c.rowid <= last_id)).all()
        yield from map(store.record, rows)
        if len(rows) < _FIRST_BATCH:
            return
        last_id = rows[-1].id - 1


def _batches(
    store: Store[C], query: Query, order: Sequence[ColumnElement[int]], start: Sequence[int]
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """`order` ends in the record's id, and the query's first columns are the rest of it and then the id."""
    size = _FIRST_BATCH
    while True:
        rest = query.where(tuple_(*order[: len(start)]) >= tuple(start)) if start else query
        rows = store.connection.execute(rest.limit(size)).all()
        yield rows
        if len(rows) < size:
            return
        *leading, record_id = rows[-1][: len(order)]
        start, size = (*leading, record_id + 1), min(size * 2, _LARGEST_BATCH)


def _labelled(label: str) -> ColumnElement[bool]:
    return exists().where(_other.c.record_id == records.c.id, _other.c.label == label)


def _narrowed(store: Store[C], selection: Selection, record_id: ColumnElement[int]) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if prefix := selection.key_prefix:
        keyed = _keyed.c.source_key.between(prefix, prefix + "\U0010ffff")
        conditions.append(record_id.in_(select(_keyed.c.id).where(keyed)))
    if selection.terms:
        index = store.dialect.terms
        conditions.append(record_id.in_(select(index.c.rowid).where(store.dialect.matches(selection.terms))))
    return conditions

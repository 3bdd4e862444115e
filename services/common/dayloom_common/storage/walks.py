"""Reading records in an index's order, a few at a time, so a call costs no more than its answer needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Row, Select, bindparam, exists, func, select, tuple_

from dayloom_common.arguments import LARGEST_INTEGER
from dayloom_common.storage.record import EVERY_RECORD, C, Record
from dayloom_common.storage.store import Store
from dayloom_common.storage.tables import listings, records
from dayloom_common.storage.terms import Terms, all_of, fold, trigrams

PAGE_BATCH = 26  # A default page, and the record that shows there is another.
_LATER_BATCH = 64  # Small enough to hold in memory, even of the longest notes.
_MANY = 1000  # With this many matches, a page is found sooner by walking than by sorting them all.
_ANY = (-LARGEST_INTEGER, LARGEST_INTEGER)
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


def candidates(store: Store[C], query: str | None) -> Terms | None:
    """Tokens that every record holding the query has, if few records have them. `holds` has the last word."""
    if not (tokens := sorted(trigrams(fold(query or "")))):
        return None
    terms = all_of(tokens)
    some = _matching(store, terms).limit(_MANY).subquery()
    return terms if store.connection.execute(select(func.count()).select_from(some)).scalar_one() < _MANY else None


def walk_shelf(
    store: Store[C],
    selection: Selection,
    shelf: int,
    start: Sequence[int] = (),
    last_position: int = _ANY[1],
    least_rank: int = _ANY[0],
    batch: int = PAGE_BATCH,
) -> Iterator[Entry[C]]:
    """A shelf in order, from `start` on: a position, then perhaps a rank and an id. Bounds are inclusive."""
    label, *others = selection.labels or [EVERY_RECORD]
    narrowed = _narrowed(store, selection, listings.c.record_id)
    query = _shelf_query(look_up=bool(narrowed))
    if narrowed or others:
        query = query.where(*narrowed, *map(_labelled, others))
    values = {"label": label, "shelf": shelf, "trashed": selection.trashed, "last": last_position, "least": least_rank}
    position, rank, record_id = (*start, *[_ANY[0]] * 3)[:3]
    while True:
        rows = _rows(store, query, **values, position=position, rank=rank, id=record_id, size=batch)
        yield from (Entry(row[0], row[1], store.record(row[2:])) for row in rows)
        if len(rows) < batch:
            return
        position, rank, record_id = rows[-1][0], rows[-1][1], rows[-1][2] + 1
        batch = max(batch, _LATER_BATCH)


def walk_ids(store: Store[C], selection: Selection, first_id: int = 0) -> Iterator[Record[C]]:
    """Records by id."""
    query = (
        select(records)
        .where(records.c.trashed == selection.trashed, records.c.id >= bindparam("id"))
        .where(*_narrowed(store, selection, records.c.id), *map(_labelled, selection.labels))
        .order_by(records.c.id)
    )
    return _from_id(store, query, first_id, 1)


def walk_matches(store: Store[C], terms: Terms, labels: Sequence[str], last_id: int) -> Iterator[Record[C]]:
    """The live records that have the terms, from `last_id` down."""
    index = store.dialect.terms
    query = (
        select(records)
        .join_from(index, records, records.c.id == index.c.rowid)
        .where(store.dialect.matches(terms), index.c.rowid <= bindparam("id"))
        .where(records.c.trashed.is_not(True), *map(_labelled, labels))
        .order_by(index.c.rowid.desc())
    )
    return _from_id(store, query, last_id, -1)


@cache  # Making a statement costs more than running it.
def _shelf_query(*, look_up: bool) -> Query:
    order = (listings.c.position, listings.c.rank, listings.c.record_id)
    start = (bindparam(name, type_=BigInteger) for name in ("position", "rank", "id"))
    # With few candidates it is quicker to look each up and sort. Adding 0 hides the shelf from the planner.
    shelf = listings.c.shelf + 0 if look_up else listings.c.shelf
    return (
        select(listings.c.position, listings.c.rank, records)
        .join_from(listings, records, records.c.id == listings.c.record_id)
        .where(listings.c.label == bindparam("label"), listings.c.trashed == bindparam("trashed"))
        .where(shelf == bindparam("shelf"), tuple_(*order) >= tuple_(*start))
        .where(listings.c.position <= bindparam("last"), listings.c.rank >= bindparam("least"))
        .order_by(*order)
        .limit(bindparam("size"))
    )


def _from_id(store: Store[C], query: Query, record_id: int, step: int) -> Iterator[Record[C]]:
    query, batch = query.limit(bindparam("size")), PAGE_BATCH
    while True:
        rows = _rows(store, query, id=record_id, size=batch)
        yield from map(store.record, rows)
        if len(rows) < batch:
            return
        record_id, batch = rows[-1].id + step, _LATER_BATCH


def _rows(store: Store[C], query: Query, **values: object) -> Sequence[Row[*tuple[Any, ...]]]:
    return store.connection.execute(query, values).all()


def _labelled(label: str) -> ColumnElement[bool]:
    return exists().where(_other.c.record_id == records.c.id, _other.c.label == label)


def _matching(store: Store[C], terms: Terms) -> Query:
    return select(store.dialect.terms.c.rowid).where(store.dialect.matches(terms))


def _narrowed(store: Store[C], selection: Selection, record_id: ColumnElement[int]) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if prefix := selection.key_prefix:
        keyed = _keyed.c.source_key.between(prefix, prefix + "\U0010ffff")
        conditions.append(record_id.in_(select(_keyed.c.id).where(keyed)))
    if selection.terms:
        conditions.append(record_id.in_(_matching(store, selection.terms)))
    return conditions

"""Projects, tags and their like: counting them, finding the one that was meant, and renaming one."""

from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import Column, ColumnElement, func, select

from dayloom_contract.arguments import nearest
from dayloom_contract.results import Json, Label
from dayloom_errors import quoted
from dayloom_records.storage.queries import common_filters
from dayloom_records.storage.record import C, Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import name_key, records

MOST_LABELS = 200
_MOST_COMPARED = 2_000

Names = Callable[[C], Iterable[str | None]]  # A record's labels of one kind, as it spells them.


def labels_in(
    store: RecordStore[C], column: Column[Any], names: Names[C], is_open: ColumnElement[bool] | None = None
) -> list[Label]:
    """The most used values of an index table's column, by name. Each is spelled as its oldest record has it."""
    table = column.table
    count = func.count() if is_open is None else func.count().filter(is_open)
    query = select(column, count, func.min(table.c.id)).where(*_holding(store, column))
    rows = store.connection.execute(query.group_by(column).order_by(count.desc(), column).limit(MOST_LABELS)).all()
    return [Label(name=_spelling(store, key, first, names), open=number) for key, number, first in sorted(rows)]


def name_the_nearest(result: Json, store: RecordStore[C], column: Column[Any], names: Names[C], name: str) -> None:
    """If no record has the label that a listing asked for, say so in its result, with the `nearest` that exists."""
    table, kind = column.table, column.name
    if store.connection.execute(select(table.c.id).where(*_holding(store, column, name)).limit(1)).first():
        return
    query = select(column, func.min(table.c.id)).where(*_holding(store, column))
    result["message"] += f" There is no {kind} {quoted(name)}."
    if known := dict(store.connection.execute(query.group_by(column).limit(_MOST_COMPARED)).all()):
        key = nearest(name, list(known))
        result["nearest"] = _spelling(store, key, known[key], names)
        result["message"] += f" The nearest is {quoted(result['nearest'])}."


def records_labelled(store: RecordStore[C], column: Column[Any], name: str) -> list[Record[C]]:
    query = select(records).join(column.table).where(*_holding(store, column, name)).order_by(records.c.id)
    return [store.record(row) for row in store.connection.execute(query)]


def renamed(names: Iterable[str], old: str, new: str) -> tuple[str, ...]:
    return tuple(new if name_key(name) == name_key(old) else name for name in names)


def _holding(store: RecordStore[C], column: Column[Any], name: str | None = None) -> list[ColumnElement[bool]]:
    """Conditions for the records outside the trash that have this label, or any."""
    has_label = column.is_not(None) if name is None else column == name_key(name)
    return [*common_filters(store, column.table, trashed=False), has_label]


def _spelling(store: RecordStore[C], key: str, record_id: int, names: Names[C]) -> str:
    record = store.find(record_id)
    return next((name for name in (names(record.content) if record else ()) if name and name_key(name) == key), key)

"""The journal, which is the table `versions`. This module asks it who wrote what, and when.

`history.py` and `activity.py` list it, `trash.py` lists and empties the trash, and `undo.py` reverses writes.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import starmap
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, select

from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import DELETED, DELETED_WITH_PARENT, versions

_BATCH = 500


class Write(NamedTuple):
    """A row of `versions`, without its content."""

    change: int  # Its number among all of the service's writes.
    record_id: int
    version: int
    action: str
    at: int
    trashed: bool
    author: str | None
    change_id: str | None
    part_of: int | None  # Writes with the same value can only be undone together.
    undoes: int | None  # The number of the write that this one reversed.
    client_id: str | None = None  # Of a client with the access `ask`. An author's name can be reused, and this cannot.


_WRITES = select(*versions.c[Write._fields])
_OF_RECORD = _WRITES.where(versions.c.record_id == bindparam("id")).order_by(versions.c.version.desc())
_OF_VERSION = _OF_RECORD.where(versions.c.version == bindparam("number"))
_UNDOS = _OF_RECORD.where(versions.c.undoes.is_not(None))
_WITH_ACTION = _OF_RECORD.where(versions.c.action == bindparam("name"))


def writes(store: RecordStore[Any], *where: ColumnElement[bool], limit: int | None = None) -> list[Write]:
    """Newest first."""
    query = _WRITES.where(*where).limit(limit)
    # Adding 0 keeps the planner on the conditions' index. Else it may read the whole table in order.
    query = query.order_by((versions.c.change + 0 if where else versions.c.change).desc())
    return [Write(*row) for row in store.connection.execute(query)]


def write_of(store: RecordStore[Any], record: Record[Any]) -> Write:
    """The write that made this version of the record."""
    return Write(*store.rows(_OF_VERSION, id=record.id, number=record.version)[0])


def writes_with_action(store: RecordStore[Any], record_id: int, action: str) -> list[Write]:
    """Newest first."""
    return [Write(*row) for row in store.rows(_WITH_ACTION, id=record_id, name=action)]


def made(by: str | None, since: datetime | None) -> list[ColumnElement[bool]]:
    """Conditions for `writes`."""
    return [*([versions.c.author == by] if by else []), *([versions.c.at >= int(since.timestamp())] if since else [])]


def writes_of_changes(store: RecordStore[Any], noun: str, change_ids: Sequence[str]) -> list[Write]:
    """Newest first. Writes that are named one by one are one group."""
    found = []
    for start in range(0, len(change_ids), _BATCH):
        found += writes(store, versions.c.change_id.in_(change_ids[start : start + _BATCH]))
    for each in change_ids:
        if match := re.fullmatch(f"{noun}-([0-9]{{1,15}})-v([0-9]{{1,15}})", each):  # As `write_id` makes them.
            for write in writes(store, versions.c.record_id == int(match[1]), versions.c.version == int(match[2])):
                found += [each._replace(part_of=-1) for each in group_of(store, write)]
    return sorted(set(found), reverse=True)


def group_of(store: RecordStore[Any], write: Write) -> list[Write]:
    """In a journal from before there were groups, the subtasks that a delete took along are the writes before it."""
    if write.part_of:
        return writes(store, versions.c.change_id == write.change_id, versions.c.part_of == write.part_of)
    found = [write]
    while write.action == DELETED and (earlier := writes(store, versions.c.change == found[-1].change - 1)):
        if earlier[0].action != DELETED_WITH_PARENT:
            break
        found += earlier
    return found


def standing_undos(store: RecordStore[Any], record_id: int) -> dict[int, Write]:
    """A record's undos that have not themselves been undone, by the number of the write that each reversed."""
    found: dict[int, Write] = {}
    for write in starmap(Write, store.rows(_UNDOS, id=record_id)):
        if write.change not in found and write.undoes:
            found.setdefault(write.undoes, write)
    return found

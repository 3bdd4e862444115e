"""Finding records by the UID of an item."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from sqlalchemy import bindparam, or_, select

from dayloom_records.service import AnyService
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import records
from dayloom_records.transfer.items import copy_uid, original_uid

_PROBED = 8  # Copies are numbered from 1, and emptying the trash can leave gaps.
_WITH_UID = select(records).where(records.c.uid == bindparam("uid"))
_NAMES = [f"uid_{number}" for number in range(_PROBED)]
_WITH_UIDS = select(records).where(or_(*(records.c.uid == bindparam(each) for each in _NAMES))).order_by(records.c.id)


def with_uid(service: AnyService, uid: str) -> Record[Any] | None:
    return next(map(service.store.record, service.store.rows(_WITH_UID, uid=uid)), None)


def namesakes(service: AnyService, uid: str) -> Iterator[Record[Any]]:
    """The record with an item's uid, and its copies."""
    for first in count(0, _PROBED):
        uids = [copy_uid(uid, number) for number in range(first, first + _PROBED)]
        found = list(map(service.store.record, service.store.rows(_WITH_UIDS, **dict(zip(_NAMES, uids, strict=True)))))
        yield from found
        if uids[-1] not in (each.uid for each in found):
            return


def is_in(service: AnyService, record: Record[Any] | None, joined: Joined) -> bool:
    """Whether it is in the calendar or project, and not in the trash."""
    return record is not None and not record.trashed and service.synced_with(record.content) == joined


def uid_on_server(service: AnyService, record: Record[Any], joined: Joined) -> str:
    """A copy goes out under the original uid, unless the original is in the same collection."""
    original = original_uid(record.uid)
    return record.uid if original != record.uid and is_in(service, with_uid(service, original), joined) else original

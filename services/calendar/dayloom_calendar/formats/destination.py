"""Which calendar an imported event goes into, and which stored event it is."""

from collections.abc import Callable, Iterable
from itertools import chain, count

from sqlalchemy import select

from dayloom_calendar.calendars import Calendars
from dayloom_calendar.models import Event
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import records
from dayloom_records.transfer.imports import is_undone_import, last_imported
from dayloom_records.transfer.items import COPY, copy_uid, original_uid
from dayloom_records.transfer.spool import StoredRecords
from dayloom_time.words import Warn


class Destination:
    def __init__(
        self, store: RecordStore[Event], calendars: Calendars, stored: StoredRecords[Event], chosen: str | None
    ) -> None:
        """`chosen` is the name that the person gave for all of the import."""
        self._store, self._calendars, self._stored, self._chosen = store, calendars, stored, chosen
        self._target = calendars.find(chosen) if chosen else None
        self._keys: dict[str | None, str] = {}
        self._copies: dict[str, list[str]] = {}
        query = select(records.c.uid).where(records.c.uid.contains(COPY)).order_by(records.c.id)
        for uid in store.connection.execute(query).scalars():
            if (original := original_uid(uid)) != uid:
                self._copies.setdefault(original, []).append(uid)

    def look_up(self, uids: Iterable[str]) -> None:
        self._stored.look_up(self._store, chain.from_iterable((uid, *self._copies.get(uid, ())) for uid in uids))

    def own_uid(self, uid: str, is_like: Callable[[Event], bool]) -> str:
        """The uid under which a file's event is stored. If it is only in other calendars, it gets a copy's uid."""
        if not (self._chosen or uid in self._copies):
            return uid
        found = [record for each in (uid, *self._copies.get(uid, ())) if (record := self._stored.get(each))]
        usable = [each for each in found if self._is_in_chosen(each)] if self._chosen else found
        if usable:
            return max(usable, key=lambda each: (not each.trashed, is_like(each.content))).uid
        copies = (copy_uid(uid, number) for number in count(1))
        return next(each for each in copies if each not in self._stored) if found else uid

    def calendar_for(self, named: str | None, warn: Warn) -> str:
        """The key of a new event's calendar. `named` is the one that its file gives."""
        name = self._chosen or named
        if name not in self._keys:
            self._keys[name] = self._calendars.key_for(name, warn)
        return self._keys[name]

    def _is_in_chosen(self, record: Record[Event]) -> bool:
        """Whether it is in the chosen calendar, was imported there and then moved, or had its import undone."""
        if self._target and record.content.calendar == self._target.key:
            return True
        then = last_imported(self._store, record) if self._target and record.version > 1 else None
        was_moved = then is not None and self._target is not None and then.calendar == self._target.key
        return was_moved or is_undone_import(self._store, record)

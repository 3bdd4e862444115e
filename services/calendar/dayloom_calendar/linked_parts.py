"""Finding the stored parts of a split series, as they are now and as they were at an earlier version of one."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import islice

from sqlalchemy import select

from dayloom_calendar.models import Event
from dayloom_calendar.occurrences import live_originals, originals
from dayloom_calendar.tables import series_names
from dayloom_records import journal
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import records, versions
from dayloom_time.moments import as_datetime, day_of

_MOST_COMPARED = 500

_Change = tuple[Record[Event], Record[Event]]  # A part after and before a write. Before its create it is in the trash.


def parts_of(store: RecordStore[Event], record: Record[Event]) -> list[Record[Event]]:
    """The series with its other parts, in order."""
    others = linked_to(store, record.content, record.uid) if record.content.is_series else []
    parts = [record, *(each for each in others if each.id != record.id)]
    return sorted(parts, key=lambda each: as_datetime(next(originals(each.content))))


def linked_to(store: RecordStore[Event], event: Event, *uid: str) -> list[Record[Event]]:
    """Only those in its calendar, since another calendar may hold a copy of the same series."""
    found: dict[int, Record[Event]] = {}
    names, known = {*event.series_names, *uid}, set[str]()
    while new := names - known:
        known |= new
        ids = select(series_names.c.id).where(series_names.c.name.in_(new))
        for record_id in store.connection.scalars(ids.union(select(records.c.id).where(records.c.uid.in_(new)))).all():
            if record_id not in found and (record := store.find(record_id)):
                found[record_id] = record
                names |= _names(record)
    alive = (each for each in found.values() if not each.trashed)
    return [each for each in alive if each.content.is_series and each.content.calendar == event.calendar]


def changes_since(store: RecordStore[Event], wanted: Record[Event]) -> dict[int, list[_Change]]:
    """By id, what was done to other parts together with this one after that version, newest first.

    What was split off since includes what was split off from that. A deleted version has what went with it.
    """
    if wanted.trashed:
        went = _written_with(store, journal.write_of(store, wanted))
        return {
            after.id: [(after, before)]
            for after, before in went
            if (now := store.find(after.id)) and now.version == after.version
        }
    found: dict[int, list[_Change]] = {}
    waiting = [wanted]
    while waiting:
        part = waiting.pop()
        for write in journal.writes(store, versions.c.record_id == part.id, versions.c.version > part.version):
            for after, before in _written_with(store, write):
                is_new = after.version == 1
                # A split writes the earlier part, and creates the later one next.
                if part is wanted or (is_new and journal.write_of(store, after).change == write.change + 1):
                    found.setdefault(after.id, []).append((after, before))
                    waiting += [after] * is_new
    return found


def relatives(store: RecordStore[Event], record: Record[Event]) -> list[Record[Event]]:
    """All that are or once were parts of its series, also those in the trash."""
    found = {each.id: each for each in parts_of(store, record)}
    waiting = list(found)
    seen = set()  # Of one call's writes to many parts, each leads to all the others, so only the first is followed.
    while waiting:
        for write in journal.writes(store, versions.c.record_id == waiting.pop()):
            if (write.record_id, write.version) in seen:
                continue
            for other, _ in _written_with(store, write):
                seen.add((other.id, other.version))
                if other.id not in found and (now := store.find(other.id)):
                    found[now.id] = now
                    waiting.append(now.id)
    return [each for each in found.values() if each.id != record.id]


def doubled_by(store: RecordStore[Event], part: Record[Event]) -> tuple[Record[Event], date] | None:
    """For a part that has just left the trash: another that has taken over one of its days since, and that day."""
    gone = store.find_version(part, part.version - 1) if part.content.series_names and not part.trashed else None
    if not (gone and gone.trashed):
        return None
    went = min(each.change for each in journal.group_of(store, journal.write_of(store, gone)))
    since = as_datetime(day_of(next(originals(part.content))))

    def days(record: Record[Event] | None) -> set[date]:
        dates = live_originals(record.content, since) if record and not record.trashed else ()
        return set(map(day_of, islice(dates, _MOST_COMPARED)))

    own = days(part)
    for other in relatives(store, part):
        if not (shared := own & days(other)):
            continue
        earlier = journal.writes(store, versions.c.record_id == other.id, versions.c.change < went, limit=1)
        then = store.find_version(other, earlier[0].version) if earlier else None
        if doubled := shared - days(then):
            return other, min(doubled)
    return None


def _written_with(store: RecordStore[Event], write: journal.Write) -> Iterator[_Change]:
    """Each other part that the same call wrote, as it left it and as it found it."""

    def around(each: journal.Write) -> _Change | None:
        record = store.find(each.record_id)
        if not (record and (after := store.find_version(record, each.version))):
            return None
        return after, store.find_version(record, each.version - 1) or replace(after, version=0, trashed=True)

    others = [each for each in journal.group_of(store, write) if each.record_id != write.record_id]
    waiting, names = list(filter(None, map(around, others))), _names(*(others and around(write)) or ())
    while linked := [pair for pair in waiting if names & _names(*pair)]:
        waiting = [pair for pair in waiting if pair not in linked]
        names |= _names(*(each for pair in linked for each in pair))
        yield from linked


def _names(*parts: Record[Event]) -> set[str]:
    return {name for each in parts for name in (each.uid, *each.content.series_names)}

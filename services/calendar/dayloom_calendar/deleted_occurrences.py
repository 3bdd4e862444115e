"""The deleted parts of series. They are no records, so each is found by comparing two versions of its series.

Emptying the trash cannot erase those versions, which are the series' history. It notes which deletions it took.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import select

from dayloom_calendar.models import Event, Override
from dayloom_calendar.occurrences import as_single, is_cancelled, originals, originals_on
from dayloom_calendar.series_parts import split, with_override
from dayloom_contract.authors import write_id
from dayloom_contract.history import DeletedOccurrence
from dayloom_contract.operations import ListDeletedOccurrences
from dayloom_records import journal
from dayloom_records.journal import Write
from dayloom_records.journal.history import entry
from dayloom_records.service import Service
from dayloom_records.storage.preferences import read_preferences, save_preferences
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import UNDONE, records, versions
from dayloom_time.moments import When, as_datetime, day_of, from_iso, seen_from

Calendar = Service[Event, Any]
Scope = Literal["this", "following", "others"]
_HAD_RULE = select(versions.c.record_id).where(versions.c.content.contains("FREQ="))
_EDITED = select(records).where(records.c.version > 1, records.c.trashed.is_not(True))
_EMPTIED = "trash_emptied"
_STORED = TypeAdapter(set[str])


def emptied_deletions(preferences: Mapping[str, Any]) -> set[str]:
    return _STORED.validate_python(preferences.get(_EMPTIED, ()))


def note_emptying(calendar: Calendar) -> None:
    if names := [_name(write) for write, _ in _deletions(calendar)]:
        save_preferences(calendar.store.connection, {_EMPTIED: names})


def deleted_occurrences(calendar: Calendar, _: ListDeletedOccurrences) -> list[DeletedOccurrence]:
    emptied = emptied_deletions(read_preferences(calendar.store.connection))
    return [part for write, part in _deletions(calendar) if _name(write) not in emptied]


def _name(write: Write) -> str:
    """A restore numbers changes anew, and a later write can then take the same version. Its time tells them apart."""
    return f"{write.record_id} {write.version} {write.at}"


def _deletions(calendar: Calendar) -> list[tuple[Write, DeletedOccurrence]]:
    """Newest first."""
    edited = map(calendar.store.record, calendar.store.connection.execute(_EDITED).all())
    had_rule = set(calendar.store.connection.scalars(_HAD_RULE))
    series = (each for each in edited if each.id in had_rule or each.content.is_series)
    found = (part for record in series for part in _missing_parts(calendar, record))
    return sorted(found, key=lambda each: each[0].change, reverse=True)


def _missing_parts(calendar: Calendar, series: Record[Event]) -> Iterator[tuple[Write, DeletedOccurrence]]:
    """Each with the write that last deleted it."""
    seen = set()
    where = versions.c.record_id == series.id, versions.c.version > 1, versions.c.action != UNDONE
    for write in journal.writes(calendar.store, *where):
        after, before = (calendar.load_version(series.id, write.version - back) for back in (0, 1))
        if not (deleted := _deleted_part(before.content, after.content)):
            continue
        scope, original = deleted
        place = _missing_place(series.content, scope, original)
        if place is None or (scope, place) in seen:
            continue
        seen.add((scope, place))
        if scope != "following" or not _went_on(calendar, write, split(before.content, original)[1]):
            row: DeletedOccurrence = {
                **entry(calendar, after),
                "title": as_single(before.content, original).title,
                "occurrence": seen_from(calendar.zone, place, series.content.zone).isoformat(),
                "scope": scope,
                "change_id": _own_change_id(calendar, write),
            }
            yield write, row


def _deleted_part(before: Event, after: Event) -> tuple[Scope, When] | None:
    """The delete that makes `after` of `before`, if there is one."""
    if before.is_series and not after.is_series:
        return "others", before.start
    if not before.is_series or before.all_day != after.all_day:
        return None
    for key, override in after.exceptions.items():
        if override.cancelled and not is_cancelled(before, original := from_iso(key)):
            return ("this", original) if with_override(before, original, Override(cancelled=True)) == after else None
    if (before.recurrence, before.extra_starts) == (after.recurrence, after.extra_starts):
        return None
    schedule = after.schedule()
    last = max(map(as_datetime, (after.start, *after.extra_starts, *([schedule.last()] if schedule else []))))
    first = next((each for each in originals(before, last) if as_datetime(each) > last), None)
    unlinked = after.with_changes(ical=before.ical)
    return ("following", first) if first and split(before, first)[0] == unlinked else None


def _missing_place(series: Event, scope: Scope, original: When) -> When | None:
    """Where the series still lacks the part. It is looked for by its day, since the series may have a new time."""
    if scope == "others" or not series.is_series:
        return original if scope == "others" and not series.is_series else None
    that_day = originals_on(series, day_of(original))
    if scope == "this":
        place = that_day[0] if len(that_day) == 1 else original
        return place if is_cancelled(series, place) else None
    is_back = next(originals(series, as_datetime(original)), None)
    return None if is_back else original


def _went_on(calendar: Calendar, write: Write, rest: Event) -> bool:
    """Whether the write was an update of "this and following", which creates the rest of the series next."""
    created = journal.writes(calendar.store, versions.c.change == write.change + 1, versions.c.version == 1)
    if not created:
        return False
    new = calendar.load_version(created[0].record_id, 1)
    if write.part_of:
        return created[0].part_of == write.part_of and new.content.is_series
    # Old writes are not grouped. An event made in the same second counts if it has something of the series.
    alike = new.content.title == rest.title or new.content.start == rest.start or new.content.is_series
    return created[0].at == write.at and alike and not new.source_key


def _own_change_id(calendar: Calendar, write: Write) -> str:
    """Only a tool's write is sure to have no other part in another service, as an import has."""
    own = write.change_id if write.action == "updated" else None
    if own and len(journal.writes(calendar.store, versions.c.change_id == own, limit=2)) == 1:
        return own
    return write_id(calendar.noun, write.record_id, write.version)

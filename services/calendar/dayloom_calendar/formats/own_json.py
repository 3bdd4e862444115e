"""Events in Dayloom's JSON export."""

from datetime import datetime
from typing import IO, Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from dayloom_calendar.calendars import checked_name
from dayloom_calendar.editing import checked_event
from dayloom_calendar.formats.file_events import MADE_BY_ROUTINE, FileEvent, stored_times
from dayloom_calendar.formats.ics_writer import events_in, routine_of
from dayloom_calendar.models import Event
from dayloom_calendar.occurrences import as_single
from dayloom_calendar.service import Calendar
from dayloom_calendar.views import event_fields
from dayloom_contract.links import distinct_links
from dayloom_contract.results import Json
from dayloom_errors import invalid, quoted
from dayloom_records.storage.record import Record
from dayloom_records.transfer.ics_files import checked_extra_lines
from dayloom_records.transfer.items import given_uid
from dayloom_records.transfer.own_json import exported, parse_entry, write_json
from dayloom_time.moments import DAY, When, from_iso, is_timed, seen_from
from dayloom_time.words import Warn
from dayloom_time.zones import find_zone


class _Entry(BaseModel):
    title: str
    start_time: str
    end_time: str
    timezone: str
    description: str = ""
    location: str = ""
    attendees: tuple[str, ...] = ()
    busy: bool = True
    calendar: str | None = None
    url: str = ""
    remind_minutes: tuple[int, ...] = ()
    links: tuple[str, ...] = ()
    ical: tuple[str, ...] = ()
    uid: str = ""
    revision: str | None = None
    source_key: str | None = None
    recurrence: str | None = None
    extra_occurrences: tuple[str, ...] = ()
    exceptions: tuple[Any, ...] = ()


class _Exception(BaseModel):
    occurrence: str
    cancelled: bool = False


def write_events(service: Calendar, out: IO[bytes], calendar: str | None = None) -> int:
    return write_json(out, "calendar", (_entry(service, each) for each in events_in(service, calendar)))


def read_json_event(raw: Any, place: str, warn: Warn) -> list[FileEvent]:
    """The event, and then each of its changed occurrences."""
    entry = parse_entry(_Entry, raw)
    main = _file_event(entry, place, warn)
    zone = main.content.zone
    main.rule, main.revision = entry.recurrence, entry.revision
    main.update_only = MADE_BY_ROUTINE.get(routine_of(entry.source_key))
    main.extra = [(_moment(each, zone), None) for each in entry.extra_occurrences]
    moved, excluded = [], []
    for each in entry.exceptions:
        exception = parse_entry(_Exception, each)
        if exception.cancelled:
            excluded.append(_moment(exception.occurrence, zone))
        else:
            moved.append(vevent := _file_event(parse_entry(_Entry, each), place, warn))
            vevent.uid, vevent.original = main.uid, _moment(exception.occurrence, zone)
    main.excluded = excluded
    return [main, *moved]


def _entry(calendar: Calendar, record: Record[Event]) -> Json:
    """Times are in the event's own zone, and a changed occurrence is given whole."""
    event, name = record.content, calendar.calendars.of(record.content).name
    entry = exported(calendar, record) | _all_fields(event, name)
    del entry["occurrence"]
    entry["extra_occurrences"] = [_shown(each, event.zone) for each in event.extra_starts]
    entry["exceptions"] = [
        ({} if override.cancelled else _all_fields(as_single(event, from_iso(key)), name))
        | {"occurrence": _shown(from_iso(key), event.zone), "cancelled": override.cancelled}
        for key, override in event.exceptions.items()
    ]
    return entry


def _all_fields(event: Event, calendar: str) -> Json:
    times = {"start_time": _shown(event.start, event.zone), "end_time": _shown(event.end, event.zone)}
    return {**event_fields(event, event.zone, calendar), **times, "ical": list(event.ical)}


def _shown(when: When, zone: ZoneInfo) -> str:
    # Converting to an instant would shift a series whose first start is in an hour that the clocks skip.
    return (when.replace(tzinfo=zone) if isinstance(when, datetime) else when).isoformat()


def _file_event(entry: _Entry, place: str, warn: Warn) -> FileEvent:
    zone = find_zone(entry.timezone)
    if zone is None:
        raise invalid(f"timezone {quoted(entry.timezone)} is not an IANA name.")
    start, end = _moment(entry.start_time, zone), _moment(entry.end_time, zone)
    first, last = stored_times(start, end if is_timed(end) else end + DAY, zone, warn)
    single = Event(
        **entry.model_dump(include={"title", "description", "location", "attendees", "busy", "url", "remind_minutes"}),
        links=distinct_links(entry.links),
        start=first,
        end=last,
        timezone=zone.key,
        ical=checked_extra_lines(entry.ical),
    )
    if entry.calendar is None:  # An export from before events had a url and reminders.
        single = single.with_changes(**single.stated_fields())
    calendar = checked_name(entry.calendar, "calendar") if entry.calendar else None
    return FileEvent(
        place=place, uid=given_uid(entry.uid), content=checked_event(single), start=start, calendar=calendar
    )


def _moment(text: str, zone: ZoneInfo) -> When:
    try:
        when = from_iso(text)
    except ValueError:
        raise invalid(f"{quoted(text)} is not a date or time in ISO 8601.") from None
    if not isinstance(when, datetime):
        return when
    local = when.replace(tzinfo=zone, microsecond=0)
    return local if when.tzinfo is None or local.utcoffset() == when.utcoffset() else seen_from(zone, when, zone)

"""Writing events as iCalendar."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import IO

from sqlalchemy import select

from dayloom_calendar.attendees import attendee_line, attendee_of, respelled
from dayloom_calendar.formats.file_events import MADE_BY_ROUTINE
from dayloom_calendar.formats.ics_reader import ALL_CALENDARS, TEXT_LIMITS, UNDERSTOOD
from dayloom_calendar.meeting_links import set_url
from dayloom_calendar.models import Event
from dayloom_calendar.occurrences import as_planned, as_single, is_cancelled, is_original
from dayloom_calendar.responses import address_of
from dayloom_calendar.service import Calendar
from dayloom_calendar.tables import event_index
from dayloom_ical import google
from dayloom_ical.alarms import set_alarms
from dayloom_ical.components import Component, Property
from dayloom_ical.extra_lines import BOOKKEEPING, text_lines, with_sequence_raised
from dayloom_ical.rules import rule_for_outlook, written_rule
from dayloom_ical.writer import TimeWriter, text_line
from dayloom_records.storage.queries import all_records
from dayloom_records.storage.record import Record
from dayloom_records.transfer.ics_files import identity_lines, write_calendar
from dayloom_time.moments import DAY, When, from_iso, instant, wall_at

_FEED_HEAD = ["REFRESH-INTERVAL;VALUE=DURATION:PT15M", "X-PUBLISHED-TTL:PT15M"]


def write_feed(service: Calendar, out: IO[bytes], calendar: str | None) -> int:
    """Others may subscribe to it, so it leaves out what apps have stored with an event at Google."""
    return write_ics(service, out, calendar, _FEED_HEAD, left_out=(f"{google.FIELDS}:",))


def write_ics(
    service: Calendar,
    out: IO[bytes],
    calendar: str | None = None,
    head: Iterable[str] = (),
    left_out: tuple[str, ...] = (),
) -> int:
    """`left_out` has the beginnings of lines."""
    zones = TimeWriter()
    events = (
        event_lines(each.content, _identity(service, each), zones, each.version - 1)
        for each in events_in(service, calendar)
    )
    name = service.calendars.existing(calendar).name if calendar else ALL_CALENDARS
    shown = ([line for line in lines if not line.startswith(left_out)] for lines in events)
    return write_calendar(out, shown, zones, [text_line("X-WR-CALNAME", name), *head])


def events_in(service: Calendar, calendar: str | None) -> Iterator[Record[Event]]:
    """The events of the calendar with this name. With no name, all events."""
    keys = [service.calendars.existing(calendar).key] if calendar else []
    return all_records(service.store, among=[select(event_index.c.id).filter_by(calendar=key) for key in keys])


def routine_of(source_key: str | None) -> str:
    prefix, colon, _ = (source_key or "").partition(":")
    return prefix if colon and prefix in MADE_BY_ROUTINE else ""


def event_lines(event: Event, identity: list[str], zones: TimeWriter, edits: int | None = None) -> list[str]:
    """A VEVENT, and one more for each occurrence that was changed. `edits` raises their SEQUENCE."""
    components = event_components(event, zones).values()
    raised = (lines if edits is None else with_sequence_raised(lines, edits) for lines in components)
    return [line for lines in raised for line in ("BEGIN:VEVENT", *identity, *lines, "END:VEVENT")]


def event_components(event: Event, zones: TimeWriter, also: Collection[str] = ()) -> dict[str, list[str]]:
    """The event's own lines under "", and each changed occurrence's under its key. `also` names more occurrences."""
    if not event.is_series:
        return {"": _component(event, [], zones)}

    def dated(name: str, when: When) -> str:
        return zones.line(name, _without_fold(when), event.timezone)

    repeats, extra = [], list(event.extra_starts)
    if (schedule := event.schedule()) and (plainer := rule_for_outlook(schedule)):
        repeats = [f"RRULE:{plainer[0]}", text_line("X-DAYLOOM-RRULE", schedule.rule.text)]
        extra = sorted({*extra, *plainer[1]})
    elif schedule:
        repeats = [f"RRULE:{written_rule(schedule)}"]
    repeats += [dated("RDATE", each) for each in extra]
    changed = {}
    for key in {**event.exceptions, **{key: None for key in also if is_original(event, from_iso(key))}}:
        original = from_iso(key)
        if is_cancelled(event, original):
            repeats.append(dated("EXDATE", original))
            continue
        head = [dated("RECURRENCE-ID", original)]
        lines = _component(as_single(event, original), head, zones)
        if key in also or lines != _component(as_planned(event, original), head, zones):
            changed[key] = lines
    # A start in UTC would make the rule count in UTC.
    return {"": _component(event.with_changes(start=_without_fold(event.start)), repeats, zones), **changed}


def _identity(service: Calendar, record: Record[Event]) -> list[str]:
    own = {
        "X-DAYLOOM-ROUTINE": routine_of(record.source_key),
        "X-DAYLOOM-CALENDAR": service.calendars.of(record.content).name,
        "X-DAYLOOM-LINKS": " ".join(record.content.links),
    }
    return identity_lines(record) + [text_line(name, text) for name, text in own.items() if text]


def _component(event: Event, head: list[str], zones: TimeWriter) -> list[str]:
    extra = Component(event.ical)
    set_url(extra, event.texts_with_links(), event.url)
    set_alarms(extra, event.remind_minutes, event.alarm_times(), event.title)
    texts = {"SUMMARY": event.title, "DESCRIPTION": event.description, "LOCATION": event.location}
    lines = [*head, *_times(event, zones), *text_lines(extra, texts, TEXT_LIMITS)]
    lines.append(f"TRANSP:{'OPAQUE' if event.busy else 'TRANSPARENT'}")
    if (extra.word("X-MICROSOFT-CDO-BUSYSTATUS") == "FREE") == event.busy:
        extra.properties.pop("X-MICROSOFT-CDO-BUSYSTATUS", None)  # Outlook would believe it over TRANSP.
    known = {attendee_of(each): each for each in extra.all("ATTENDEE")}
    lines += (_attendee(name, known) for name in event.attendees)
    return [*lines, *extra.lines_except(UNDERSTOOD | BOOKKEEPING)]


def _attendee(name: str, known: dict[str, Property]) -> str:
    if name in known:
        return known[name].line
    address = address_of(name)
    same = next((each for text, each in known.items() if address and address_of(text) == address), None)
    return respelled(same, name) if same else attendee_line(name)


def _times(event: Event, zones: TimeWriter) -> list[str]:
    lines = [zones.line("DTSTART", event.start, event.timezone)]
    if event.all_day:
        return [*lines, zones.line("DTEND", event.end + DAY, event.timezone)]
    if lines[0].endswith("Z"):
        lines.append(f"X-DAYLOOM-TIMEZONE:{event.timezone}")
    starts, ends = event.span(event.zone)
    if ends > starts:  # An event of no length has no DTEND.
        end = event.end if instant(event.end, event.zone) == ends or event.is_series else wall_at(ends, event.zone)
        lines.append(zones.line("DTEND", end, event.timezone))
    return lines


def _without_fold(when: When) -> When:
    return when.replace(fold=0) if isinstance(when, datetime) else when

"""An item in Google's terms, so that two items can be compared field by field."""

from datetime import datetime
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

from dayloom_ical.alarms import alarm_offsets, is_silent
from dayloom_ical.components import Component
from dayloom_ical.google import google_fields
from dayloom_ical.invitations import people, person
from dayloom_ical.resources import Resource
from dayloom_ical.times import TimeReader
from dayloom_ical.zones import named_zone
from dayloom_routines.sync.google.api import Row
from dayloom_routines.sync.google.calendars import GoogleCalendar
from dayloom_routines.sync.google.dates import Recurrence, google_time, in_utc, read_time, time_reader, zone_of
from dayloom_routines.sync.google.reading import CARRIED, LINK_HEADING, STATUSES
from dayloom_routines.sync.google.reminders import SILENT, as_compared, google_reminders, read_reminders
from dayloom_routines.sync.google.stash import Stash, others_properties, stashed_lines
from dayloom_time.moments import DAY, When, is_timed, wall_in
from dayloom_time.reminders import AlarmTimes

# A row's fields, with `conference` for its link and `stash` for its private properties. Of the guests' answers it has
# only the user's own.
Body = Row

MEET = "https://meet.google.com/"
_RESPONSES = {status: response for response, status in STATUSES.items()}
_METHODS = {"DISPLAY": "popup", "AUDIO": "popup", "": "popup", "EMAIL": "email"}


class Series(NamedTuple):
    """A single event is one with no dates."""

    main: Body | None  # None for an invitation to single dates.
    recurrence: Recurrence | None
    dates: dict[When, Body]  # The changed ones, by their planned start.

    @classmethod
    def of(cls, text: str, calendar: GoogleCalendar, zone: ZoneInfo) -> Self:
        """`zone` is the user's, which times with no zone are in."""
        main, recurrence, dates, times = None, None, {}, time_reader(zone)
        for each in Resource.of(text).components:
            body = _body(source := each.parse(), times, calendar)
            if original := source.first("RECURRENCE-ID"):
                dates[in_utc(times.moment(original, lambda _: None))] = body
            else:
                main, recurrence = body, Recurrence.of(each.lines, read_time(body["start"], zone))
        return cls(main, recurrence, dates)

    @property
    def excluded(self) -> frozenset[When]:
        return self.recurrence.excluded if self.recurrence else frozenset()

    def at(self, original: When) -> Body | None:
        """None if it does not take place then."""
        if original in self.dates:
            return self.dates[original]
        if not (self.main and self.recurrence) or original in self.excluded or not self.recurrence.has(original):
            return None
        zone = zone_of(start := self.recurrence.start)
        length = in_utc(read_time(self.main["end"], zone)) - in_utc(start)
        return self.main | {"start": google_time(original, zone), "end": google_time(original + length, zone)}


def _body(source: Component, times: TimeReader, calendar: GoogleCalendar) -> Body:
    begins = source.first("DTSTART")
    assert begins
    start = times.moment(begins, lambda _: None)
    end = times.end(source, "DTEND", start, lambda _: None) or (start if isinstance(start, datetime) else start + DAY)
    zone = named_zone(source.text("X-DAYLOOM-TIMEZONE")) or zone_of(start)
    lines, texts = source.lines_except(()), {name: source.first(name) for name in ("DESCRIPTION", "LOCATION")}
    description, location = (each.text if each else "" for each in texts.values())
    own = [each.line for group in source.properties.values() for each in group]
    is_scheduled = any(each.role == "ORGANIZER" and each.is_mailed for each in people(own))
    guests = [each.line for each in source.all("ATTENDEE") if is_scheduled and _is_mailed(each.line)]
    organizer = [each.line for each in source.all("ORGANIZER") if guests]
    conference, url = source.text("X-GOOGLE-CONFERENCE"), next((each.value for each in source.all("URL")), "")
    if not conference and url.startswith(MEET):
        conference, own = url, [line for line in own if not line.startswith("URL")]
    else:
        description = _with_link(description, location, url)
    found = alarm_offsets(source, AlarmTimes(wall_in(start, zone), wall_in(end, zone), zone, "START"))
    meant = [(_METHODS[action], minutes) for action, minutes in found if action in _METHODS]
    meant = sorted({*meant, *[(SILENT, 0)] * is_silent(source)})
    reminders = google_reminders(meant, calendar.default_reminders, is_timed=is_timed(start))
    is_exact = read_reminders(reminders, calendar.default_reminders, is_timed=is_timed(start)) == meant
    fields = google_fields(lines)
    return {
        **{name: value for name, value in fields.items() if name in CARRIED},
        **others_properties(fields),
        "summary": source.text("SUMMARY"),
        "description": description,
        "location": location,
        "start": google_time(start, zone),
        "end": google_time(end, zone),
        "transparency": "transparent" if source.word("TRANSP") == "TRANSPARENT" else "opaque",
        "status": "tentative" if source.word("STATUS") == "TENTATIVE" else "confirmed",
        "visibility": {"": "default", "PUBLIC": "public", "CONFIDENTIAL": "confidential"}.get(
            source.word("CLASS"), "private"
        ),
        "reminders": reminders,
        "attendees": sorted((_attendee(each, calendar) for each in guests), key=lambda each: each["email"]),
        "conference": conference,
        "stash": Stash(
            lines=stashed_lines([line for line in own if line not in (*guests, *organizer)]),
            reminders=None if is_exact else (as_compared(reminders), meant),
        ),
    }


def with_plain_link(body: Body) -> Body:
    """For a conference that is not Meet, which Google takes only from that conference's own add-on."""
    stash, link = body["stash"], body["conference"]
    lines = stashed_lines([*(each for each in stash.lines if not each.startswith("URL")), f"URL:{link}"])
    description = _with_link(body["description"], body["location"], link)
    return body | {"conference": "", "description": description, "stash": stash.model_copy(update={"lines": lines})}


def _with_link(description: str, location: str, link: str) -> str:
    return (
        description
        if link in description + location
        else f"{description}\n\n" * bool(description) + LINK_HEADING + link
    )


def _is_mailed(line: str) -> bool:
    return bool((who := person(line)).address and who.is_mailed)


def _attendee(line: str, calendar: GoogleCalendar) -> Row:
    who = person(line)
    return {
        "email": who.address,
        **({"displayName": who.name} if who.name else {}),
        **({"optional": True} if "ROLE=OPT-PARTICIPANT" in line.upper() else {}),
        **({"responseStatus": _RESPONSES.get(who.status, "needsAction")} if who.address in calendar.addresses else {}),
    }

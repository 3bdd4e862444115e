"""A series' rows as one item. The same rows always give the same text, so its hash serves as the item's ETag."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote
from zoneinfo import ZoneInfo

from icalendar.parser import rfc_6868_escape

from dayloom_errors import DayloomError
from dayloom_ical.components import Component
from dayloom_ical.google import FIELDS, first_id, google_uid, own_uid
from dayloom_ical.invitations import inviting_nobody, people
from dayloom_ical.series_links import with_series_name
from dayloom_ical.writer import folded_lines, text_line
from dayloom_routines.sync.google.api import Row
from dayloom_routines.sync.google.calendars import GoogleCalendar, is_live, series_id
from dayloom_routines.sync.google.dates import Recurrence, in_utc, read_time, time_line, zone_of
from dayloom_routines.sync.google.reminders import SILENT, as_compared, read_reminders
from dayloom_routines.sync.google.stash import Stash, others_properties, read_stash
from dayloom_time.moments import When, is_timed

OF_A_TYPE = ("eventType", "focusTimeProperties", "outOfOfficeProperties", "workingLocationProperties")
# Dayloom does not understand these, but a split, a moved or a restored event must have them again.
CARRIED = (
    *("colorId", "attachments", "source", "anyoneCanAddSelf"),
    *("guestsCanInviteOthers", "guestsCanModify", "guestsCanSeeOtherGuests"),
    *OF_A_TYPE,
)
STATUSES = {"needsAction": "NEEDS-ACTION", "accepted": "ACCEPTED", "tentative": "TENTATIVE", "declined": "DECLINED"}
LINK_HEADING = "Link: "  # Google takes no conference but its own, so guests get any other link in the description.
_NO_ORGANIZER = "unknownorganizer@calendar.google.com"
_REPEATS = ("RRULE", "EXRULE", "RDATE", "EXDATE")


def item_text(rows: Sequence[Row], calendar: GoogleCalendar) -> str | None:
    """None if none of it takes place."""
    if not (live := [each for each in rows if is_live(each) and "start" in each]):
        return None
    main = next((each for each in live if "recurringEventId" not in each), None)
    dates = [each for each in live if "originalStartTime" in each and (not main or main.get("recurrence"))]
    dates.sort(key=lambda each: each["id"])
    key, has_guests = series_id(live[0]), any(each.get("attendees") for each in live)
    uid = own_uid((main or live[0]).get("iCalUID") or google_uid(key))
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Google Inc//Google Calendar//EN"]
    for row in [main, *dates] if main else dates:
        own = [*_dates(row, rows, calendar), *_details(row, calendar, has_guests=has_guests)]
        if key != first_id(key):
            own = list(with_series_name(own, own_uid(google_uid(first_id(key)))))
        lines += ["BEGIN:VEVENT", text_line("UID", uid), *own, "END:VEVENT"]
    return folded_lines([*lines, "END:VCALENDAR"]).decode()


def original_start(row: Row, calendar: GoogleCalendar) -> When:
    return in_utc(read_time(row["originalStartTime"], calendar.zone))


def _dates(row: Row, family: Sequence[Row], calendar: GoogleCalendar) -> list[str]:
    start = read_time(row["start"], calendar.zone)
    zone = zone_of(start)
    lines = [time_line("DTSTART", start, zone), time_line("DTEND", read_time(row["end"], zone), zone)]
    if lines[0].endswith("Z"):
        lines.append(f"X-DAYLOOM-TIMEZONE:{zone.key}")
    if "originalStartTime" in row:
        return [time_line("RECURRENCE-ID", original_start(row, calendar), ZoneInfo("UTC")), *lines]
    if repeats := [each for each in row.get("recurrence", ()) if each.upper().startswith(_REPEATS)]:
        with suppress(DayloomError, ValueError, OverflowError):  # The service then says what is wrong with them.
            recurrence = Recurrence.of(repeats, start)
            changed = {original_start(each, calendar): is_live(each) for each in family if "originalStartTime" in each}
            excluded = (each for each in {*recurrence.excluded, *changed} if not changed.get(each))
            repeats = recurrence._replace(excluded=frozenset(filter(recurrence.has, excluded))).lines()
    return lines + repeats


def _details(row: Row, calendar: GoogleCalendar, *, has_guests: bool) -> Iterator[str]:
    stash, description, location = read_stash(row), row.get("description", ""), row.get("location", "")
    for line in stash.lines:
        if not (url := Component([line]).first("URL")):
            yield from () if people([line]) else [line]
        elif url.value in description + location:  # Else the link was taken out at Google.
            yield line
            description = f"\n\n{description}".removesuffix(f"\n\n{LINK_HEADING}{url.value}").removeprefix("\n\n")
    title = row.get("summary", "" if "organizer" in row else "Busy")  # Google hides the details of a private event.
    texts = {"SUMMARY": title, "DESCRIPTION": description, "LOCATION": location}
    yield from (text_line(name, text) for name, text in texts.items() if text)
    is_free = row.get("transparency") == "transparent" or row.get("eventType") == "workingLocation"
    yield f"TRANSP:{'TRANSPARENT' if is_free else 'OPAQUE'}"
    if row.get("status") == "tentative":
        yield "STATUS:TENTATIVE"
    if row.get("visibility", "default") != "default":
        yield text_line("CLASS", row["visibility"].upper())
    ways = row.get("conferenceData", {}).get("entryPoints", ())
    videos = (each.get("uri") for each in ways if each.get("entryPointType") == "video")
    if video := next(videos, row.get("hangoutLink")):
        yield text_line("X-GOOGLE-CONFERENCE", video)
    carried = {name: row[name] for name in CARRIED if row.get(name, "default") != "default"}
    if carried := carried | others_properties(row):
        yield f"{FIELDS}:{json.dumps(carried, sort_keys=True, separators=(',', ':'))}"
    yield from _people(row, stash, calendar, has_guests=has_guests)
    yield from _alarms(row, stash, calendar)


def _people(row: Row, stash: Stash, calendar: GoogleCalendar, *, has_guests: bool) -> list[str]:
    """Those who were only noted here are in the stash, since Google would show the event to any real guest."""
    organizer, guests = row.get("organizer", {}), [each for each in row.get("attendees", ()) if "email" in each]
    if organizer.get("self") and row.get("creator", {}).get("email", "").lower() == calendar.addresses[0]:
        organizer = row["creator"]  # Then a meeting has the same organizer in each of the user's calendars.
    lines = [_person("ATTENDEE", each) for each in sorted(guests, key=lambda each: each["email"])]
    if row.get("eventType") == "fromGmail":
        lines = []
    elif organizer.get("email", _NO_ORGANIZER) == _NO_ORGANIZER:
        lines = inviting_nobody(lines)
    elif has_guests:
        lines.insert(0, _person("ORGANIZER", organizer))
    real = {each.role if each.role == "ORGANIZER" else each.address for each in people(lines)}
    for line in stash.lines:
        for each in people([line]):
            if each.role == "ORGANIZER" and each.role not in real:
                lines.append(line)
            elif each.role == "ATTENDEE" and each.address not in real:
                lines += inviting_nobody([line])
    return lines


def _person(role: str, person: Row) -> str:
    head = f'{role};CN="{rfc_6868_escape(name)}"' if (name := person.get("displayName")) else role
    if role == "ATTENDEE":
        head += ";ROLE=OPT-PARTICIPANT" * bool(person.get("optional"))
        head += f";PARTSTAT={STATUSES.get(person.get('responseStatus', ''), 'NEEDS-ACTION')}"
    return f"{head}:mailto:{quote(person['email'], safe='@+')}"


def _alarms(row: Row, stash: Stash, calendar: GoogleCalendar) -> list[str]:
    given = row.get("reminders", {})
    reminders = read_reminders(
        given, calendar.default_reminders, is_timed=is_timed(read_time(row["start"], calendar.zone))
    )
    if stash.reminders and stash.reminders[0] == as_compared(given):
        reminders = stash.reminders[1]
    lines = ["X-DAYLOOM-SILENT:TRUE"] if (SILENT, 0) in reminders else []
    for method, minutes in (each for each in reminders if each[0] != SILENT):
        action = ["ACTION:EMAIL", "SUMMARY:Reminder"] if method == "email" else ["ACTION:DISPLAY"]
        trigger = f"TRIGGER:{'-' * (minutes >= 0)}PT{abs(minutes)}M"
        lines += ["BEGIN:VALARM", *action, "DESCRIPTION:Reminder", trigger, "END:VALARM"]
    return lines

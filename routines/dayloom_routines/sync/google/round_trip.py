"""The doctor's round trip. It makes a calendar of its own at Google, tries what the sync does there, and deletes it."""

from contextlib import closing, suppress
from urllib.parse import quote
from uuid import uuid4
from zoneinfo import ZoneInfo

from dayloom_contract.sync import Job
from dayloom_errors import conflict
from dayloom_ical.writer import folded_lines
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.google.calendars import GoogleCalendar, calendar_list
from dayloom_routines.sync.google.remote import Google
from dayloom_routines.sync.google.writing import Writer
from dayloom_routines.sync.remote import Changed, Collection
from dayloom_time.clock import Clock


def check_google(account: Account, clock: Clock, *, round_trip: bool) -> bool:
    """Raises at the first step that goes otherwise than the sync expects. Says whether the round trip was made."""
    with closing(Google(account, clock.zone)) as google:
        google.api.call("GET", "users/me/calendarList", maxResults="1")
        if account.read_only or not round_trip:
            return False
        collection = google.make_collection("Dayloom's check", "VEVENT")
        try:
            _try_writes(google, collection, clock.zone, clock.now().year + 1)
        finally:
            google.api.call("DELETE", f"calendars/{quote(collection.google_id or '', safe='')}")
    return True


def _try_writes(google: Google, collection: Collection, zone: ZoneInfo, year: int) -> None:
    calendar = GoogleCalendar(google.api, calendar_list(google.api)[collection.google_id or ""])
    meaning, uid = Writer(calendar, zone, tells=False).series, str(uuid4())
    job = Job(
        item="",
        action="add",
        collection=collection.id,
        href=None,
        new_href=None,
        etag=None,
        uid=uid,
        text="",
        announcement=None,
        tells=False,
        to=None,
    )
    for step, title in (("A new series", "Check"), ("A changed series", "Changed")):
        listing = google.changes(collection, dict)
        collection.synced_mark, job["text"] = (
            listing.mark if listing else collection.synced_mark,
            _series(uid, title, year),
        )
        job["href"] = href = google.put(collection, job).href
        listing, item = google.changes(collection, dict), google.fetch(collection, [href]).get(href)
        if not (listing and href in listing.etags and item and meaning(item.text) == meaning(job["text"])):
            raise conflict(f"{step} came back from Google otherwise than it was sent.")
        job["etag"] = item.etag
    with suppress(Changed):
        google.api.call("PATCH", calendar.path(href.rpartition("/")[2]), {"summary": "Stale"}, etag='"1"')
        raise conflict("Google took a write with an outdated ETag.")
    google.delete(collection, href, job["etag"] or "")
    if google.fetch(collection, [href]):
        raise conflict("Google still has a series that was deleted.")


def _series(uid: str, title: str, year: int) -> str:
    """Three days, of which the second is moved and the third is cancelled. It has no guests, so it mails nobody."""

    def at(name: str, day: int, hour: int) -> str:
        return f"{name};TZID=Europe/London:{year}07{day:02}T{hour:02}0000"

    alarm = ["BEGIN:VALARM", "ACTION:DISPLAY", "TRIGGER:-PT5M", "END:VALARM"]
    series = [f"SUMMARY:{title}", at("DTSTART", 1, 9), at("DTEND", 1, 10), "RRULE:FREQ=DAILY;COUNT=3"]
    series += [at("EXDATE", 3, 9), "CATEGORIES:Check", *alarm]
    moved = ["SUMMARY:Moved", at("RECURRENCE-ID", 2, 9), at("DTSTART", 2, 11), at("DTEND", 2, 12)]
    events = [line for each in (series, moved) for line in ("BEGIN:VEVENT", f"UID:{uid}", *each, "END:VEVENT")]
    return folded_lines(["BEGIN:VCALENDAR", *events, "END:VCALENDAR"]).decode()

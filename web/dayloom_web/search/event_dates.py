"""The one date by which an event is listed: its next, or if it has none its latest."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dayloom_contract.events import EventRecord
from dayloom_time.moments import When, as_datetime, day_of, from_iso, instant, seen_from
from dayloom_time.schedule import Schedule


class EventDate(NamedTuple):
    start: When
    occurrence: str | None  # What the editor needs to open that one of a series.


def next_or_latest(event: EventRecord, now: datetime) -> EventDate:
    """All of today counts as to come. A series must have all its exceptions."""
    assert now.tzinfo
    zone, single = now.tzinfo, EventDate(from_iso(event["start_time"]), event["occurrence"])
    if event["occurrence"] or not (event["recurrence"] or event.get("extra_occurrences")):
        return single
    changed = {each["occurrence"]: each for each in event.get("exceptions", ())}
    planned = {*changed, *event.get("extra_occurrences", ()), *_unchanged_around_today(event, now, set(changed))}
    kept = ((each, changed.get(each, {})) for each in planned)
    dates = [EventDate(from_iso(how.get("start_time", each)), each) for each, how in kept if not how.get("cancelled")]
    dates.sort(key=lambda each: instant(each.start, zone))
    return next((each for each in dates if day_of(each.start) >= now.date()), dates[-1] if dates else single)


def _unchanged_around_today(event: EventRecord, now: datetime, changed: set[str]) -> Iterator[str]:
    """The rule's first start from today on that has no exception, or else its last before."""
    assert now.tzinfo
    viewer, zone = now.tzinfo, ZoneInfo(event["timezone"])
    if not event["recurrence"]:
        yield event["start_time"]
        return

    def on_its_clock(when: When) -> When:
        return when.astimezone(zone).replace(tzinfo=None) if isinstance(when, datetime) else when

    schedule = Schedule.of(event["recurrence"], on_its_clock(from_iso(event["start_time"])), zone.key)
    today = as_datetime(on_its_clock(now.date() if event["all_day"] else datetime.combine(now, time(), viewer)))

    def earlier() -> Iterator[When]:
        start = schedule.before(today)
        while start:
            yield start
            start = schedule.before(as_datetime(start))

    for starts in (schedule.starts(today), earlier()):
        for start in starts:
            if (occurrence := seen_from(viewer, start, zone).isoformat()) not in changed:
                yield occurrence
                return

"""Where each event goes in a week. Positions are minutes on the wall clock, so every day has 24 rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo

from dayloom_contract.events import EventRecord
from dayloom_time.moments import DAY, as_datetime, from_iso

DAY_MINUTES = 24 * 60
SHORTEST_MINUTES = 22  # A box must hold a line of text.


@dataclass(frozen=True)
class LocalEvent:
    """An occurrence, on the viewer's wall clock. Its end is exclusive."""

    record: EventRecord
    start: datetime
    end: datetime

    @classmethod
    def of(cls, event: EventRecord, zone: tzinfo) -> "LocalEvent":
        start, end = (as_datetime(from_iso(iso)) for iso in (event["start_time"], event["end_time"]))
        if event["all_day"]:
            return cls(event, start, end + DAY)
        return cls(event, *(moment.astimezone(zone).replace(tzinfo=None) for moment in (start, end)))

    @property
    def fills_a_day(self) -> bool:
        return self.end - self.start >= DAY

    @property
    def last_day(self) -> date:
        return max(self.start, self.end - timedelta(seconds=1)).date()


@dataclass
class Box:
    """From `start` until `end`: minutes into a day, or in the all-day row, days from Monday."""

    event: LocalEvent
    start: int
    end: int
    lane: int = 0
    lanes: int = 1


def minutes_into(day: date, moment: datetime) -> int:
    minutes = (moment.replace(tzinfo=None) - as_datetime(day)) // timedelta(minutes=1)
    return min(max(minutes, 0), DAY_MINUTES)


def boxes(events: list[LocalEvent], day: date) -> list[Box]:
    """A day's part of each event."""
    found = []
    for event in events:
        if not event.fills_a_day and event.start.date() <= day <= event.last_day:
            top = min(minutes_into(day, event.start), DAY_MINUTES - SHORTEST_MINUTES)
            found.append(Box(event, top, max(minutes_into(day, event.end), top + SHORTEST_MINUTES)))
    return _in_lanes(found)


def bars(events: list[LocalEvent], monday: date) -> list[Box]:
    """The all-day row."""
    return _in_lanes(
        Box(event, max((event.start.date() - monday).days, 0), min((event.last_day - monday).days + 1, 7))
        for event in events
        if event.fills_a_day
    )


def _in_lanes(found: Iterable[Box]) -> list[Box]:
    """Each box takes the first free lane. Boxes that overlap, even through a third, share one set of lanes."""
    placed: list[tuple[Box, list[int]]] = []
    ends: list[int] = []  # When each lane becomes free.
    for box in sorted(found, key=lambda box: (box.start, -box.end)):
        if box.start >= max(ends, default=0):
            ends = []
        box.lane = next((lane for lane, free in enumerate(ends) if free <= box.start), len(ends))
        ends[box.lane : box.lane + 1] = [box.end]
        placed.append((box, ends))
    return [replace(box, lanes=len(ends)) for box, ends in placed]

"""Where each event goes on the grid. Positions are minutes on the wall clock, so every day has 24 rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from dayloom_contract.events import EventRecord
from dayloom_time.moments import DAY, as_datetime, from_iso, wall_in
from dayloom_web.repeats import rule_text

DAY_MINUTES = 24 * 60
SHORTEST_MINUTES = 22  # A box must hold a line of text.
MONTH_LANES = 4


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

    @property
    def repeats(self) -> str:
        """Its rule in words, for the Repeats field of a drop's form."""
        zone = ZoneInfo(self.record["timezone"])
        return rule_text(self.record["recurrence"], wall_in(from_iso(self.record["start_time"]), zone), zone)


@dataclass
class Box:
    """An event's place. `start` and `end` count minutes in a day's column, and days in a row of days."""

    event: LocalEvent
    start: int
    end: int
    lane: int = 0
    lanes: int = 1


def minutes_into(day: date, moment: datetime) -> int:
    minutes = (moment.replace(tzinfo=None) - as_datetime(day)) // timedelta(minutes=1)
    return min(max(minutes, 0), DAY_MINUTES)


def boxes(events: list[LocalEvent], day: date) -> list[Box]:
    """A box for the part of each event that lies within the day."""
    found = []
    for event in events:
        if not event.fills_a_day and event.start.date() <= day <= event.last_day:
            top = min(minutes_into(day, event.start), DAY_MINUTES - SHORTEST_MINUTES)
            found.append(Box(event, top, max(minutes_into(day, event.end), top + SHORTEST_MINUTES)))
    return _in_lanes(found)


def bars(events: Iterable[LocalEvent], days: list[date]) -> list[Box]:
    """A row of days, with each event as a bar over those that it touches."""
    first = days[0]
    return _in_lanes(
        Box(event, max((event.start.date() - first).days, 0), min((event.last_day - first).days + 1, len(days)))
        for event in events
        if event.start.date() <= days[-1] and event.last_day >= first
    )


def month_row(events: list[LocalEvent], days: list[date]) -> tuple[list[Box], list[int]]:
    """The bars that fit, and how many more each day has. On a crowded day that count takes the last lane."""
    every = bars(events, days)
    crowded = {day for bar in every if bar.lane >= MONTH_LANES for day in range(bar.start, bar.end)}
    shown, more = [], [0] * len(days)
    for bar in every:
        covered = range(bar.start, bar.end)
        if bar.lane < MONTH_LANES - (not crowded.isdisjoint(covered)):
            shown.append(bar)
        else:
            for day in covered:
                more[day] += 1
    return shown, more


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

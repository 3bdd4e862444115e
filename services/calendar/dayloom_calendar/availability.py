"""Busy time, and what is free."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import islice
from zoneinfo import ZoneInfo

from dayloom_calendar.agenda import AgendaEntry, agenda
from dayloom_calendar.models import Event
from dayloom_calendar.occurrences import EventFilter, Window
from dayloom_contract.events import FreeSlot
from dayloom_records.storage.store import RecordStore
from dayloom_time.moments import DAY_SECONDS, WEEKDAYS, at, spoken_minutes
from dayloom_time.work_hours import Span, WorkHours, joined_spans

MOST_SLOTS = 20
DEFAULT_SEARCH = 14 * DAY_SECONDS
YEAR = 366 * DAY_SECONDS

IsReplaced = Callable[[AgendaEntry], bool]


@dataclass(frozen=True)
class Availability:
    store: RecordStore[Event]
    now: datetime
    zone: ZoneInfo  # The user's, in which working hours and whole days count.
    work_hours: WorkHours
    blocks: EventFilter  # Whether an event takes the user's time.
    replaced: IsReplaced | None = None  # Picks the entries that a change replaces, whose time counts as free.

    def free_slots(self, start: int, end: int, seconds: int, viewer: tzinfo, *, any_hour: bool) -> list[FreeSlot]:
        """From now on, and for at most a year."""
        gaps = self.gaps(*self._searched(start, end), seconds, None if any_hour else self.work_hours)
        return [free_slot(gap, viewer) for gap in islice(gaps, MOST_SLOTS)]

    def why_none_free(self, start: int, end: int, seconds: int, *, any_hour: bool) -> str:
        start, end = self._searched(start, end)
        length = spoken_minutes(seconds // 60)
        if end <= start:
            return "that time is past."
        spans = list(self._open_spans(start, end, None if any_hour else self.work_hours))
        other_hours = "To search other hours, give a start and an end time on one day."
        if not spans:
            first, last = at(start, self.zone), at(end - 1, self.zone)
            is_day_off = first.date() == last.date() and not self.work_hours.week[first.weekday()]
            return f"{WEEKDAYS[first.weekday()] if is_day_off else 'that time'} is outside working hours. {other_hours}"
        if all(closes - opens < seconds for opens, closes in spans):
            return (
                f"that time is shorter than {length}."
                if any_hour
                else f"working hours then never last {length}. {other_hours}"
            )
        return f"busy events leave no gap of {length}{'' if any_hour else ' in working hours'}."

    def gaps(self, start: int, end: int, seconds: int, hours: WorkHours | None) -> Iterator[Span]:
        """Whole gaps of at least that length, within the hours if there are any."""
        if end <= start:
            return iter(())
        taken = (each.occurrence[:2] for each in self.busy_entries(start, end))
        return (gap for gap in without(self._open_spans(start, end, hours), taken) if gap[1] - gap[0] >= seconds)

    def busy_entries(self, start: int, end: int) -> Iterator[AgendaEntry]:
        """An event that is hidden from the caller takes its time too."""
        for entry in agenda(self.store.with_hidden(), Window(start, end), self.zone, self.blocks):
            if entry.occurrence.takes_time and not (self.replaced and self.replaced(entry)):
                yield entry

    def _searched(self, start: int, end: int) -> Span:
        start = max(start, -(-int(self.now.timestamp()) // 60) * 60)
        return start, min(end, start + YEAR)

    def _open_spans(self, start: int, end: int, hours: WorkHours | None) -> Iterator[Span]:
        if hours is None:
            return iter([(start, end)])
        spans = hours.spans(at(start, self.zone), at(end, self.zone), self.zone)
        return joined_spans((int(opens.timestamp()), int(closes.timestamp())) for opens, closes in spans)


def free_slot(gap: Span, zone: tzinfo) -> FreeSlot:
    return {"start_time": at(gap[0], zone).isoformat(), "end_time": at(gap[1], zone).isoformat()}


def without(spans: Iterable[Span], taken: Iterable[Span]) -> Iterator[Span]:
    """`spans` minus `taken`. Both are ordered by start, and `spans` do not overlap."""
    holes = joined_spans(taken)
    hole = next(holes, None)
    for start, end in spans:
        while hole and hole[0] < end:
            if hole[0] > start:
                yield start, hole[0]
            start = max(start, hole[1])
            if hole[1] > end:
                break
            hole = next(holes, None)
        if start < end:
            yield start, end

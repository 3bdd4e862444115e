"""Refusing a change that makes a new overlap, or warning of it, and offering other times."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice, pairwise
from operator import itemgetter
from typing import NamedTuple

from dayloom_calendar.agenda import AgendaEntry
from dayloom_calendar.availability import DEFAULT_SEARCH, YEAR, Availability, free_slot, without
from dayloom_calendar.models import Event
from dayloom_calendar.occurrences import Window, changed_occurrences, occurrences, originals, unchanged_occurrences
from dayloom_calendar.views import spoken_span
from dayloom_contract.events import FreeSlot
from dayloom_contract.results import counted
from dayloom_errors import DayloomError, conflict, for_model, joined, plain_of, quoted
from dayloom_time.moments import DAY, DAY_SECONDS, NEVER, at, day_of, from_iso, instant, spoken, wall_at
from dayloom_time.work_hours import Span, WorkHours, joined_spans

MOST_CLASHES = 2_000
_MOST_NAMED, _MOST_WARNINGS, _OFFERS = 60, 10, 3
_MINUTE = timedelta(minutes=1)
_DAYTIME = WorkHours.parse("mon-sun 08:00-20:00")  # For a series that falls on days with no working hours.


class Clash(NamedTuple):
    start: int
    other: AgendaEntry


@dataclass(frozen=True)
class Clashes:
    """Two events clash when both block time (`Calendar.blocks`) and they overlap. Touching ends do not overlap.

    Only the time that a change adds is checked, so an overlap that an event already had may stay.
    """

    free: Availability

    def check(self, before: Event | None, after: Event) -> None:
        if before and _without_texts(before) == _without_texts(after):
            return
        if (clash := self._self_overlap(after)) and not (before and self._self_overlap(before)):
            what = f"Two occurrences of this series would conflict on {spoken(at(clash, self.free.zone))}."
            raise conflict(
                f"{what} end_time is the end of one occurrence; UNTIL or COUNT in recurrence ends a series.",
                reason="overlaps_itself",
                field="end_time",
                plain=f"{what} The end should be that of one occurrence, not of the whole series.",
            )
        if found := list(islice(self._clashes(before, after), MOST_CLASHES)):
            raise self._refusal(after, found)

    def warnings(self, before: Event | None, after: Event) -> list[str]:
        """For a change that is made although it may overlap: a sentence for each other event."""
        if before and _without_texts(before) == _without_texts(after):
            return []
        by_event: dict[int, list[Clash]] = defaultdict(list)
        for clash in islice(self._clashes(before, after), MOST_CLASHES):
            by_event[clash.other.record.id].append(clash)
        groups = list(by_event.values())
        sentences = [self._overlap_sentence(after, each) for each in groups[:_MOST_WARNINGS]]
        if rest := [clash for each in groups[_MOST_WARNINGS:] for clash in each]:
            more = counted(len(groups) - _MOST_WARNINGS, "more event")
            sentences.append(f"It overlaps {more}, on {spoken_days(self._days(after, rest))}.")
        return sentences

    def _clashes(self, before: Event | None, after: Event) -> Iterator[Clash]:
        for start, end in self._windows(after):
            had = self._spans(before, start, end) if before else ()
            spans = list(without(joined_spans(self._spans(after, start, end)), had))
            for other in self.free.busy_entries(spans[0][0], spans[-1][1]) if spans else ():
                index = bisect_right(spans, other.occurrence.start, key=itemgetter(1))
                while index < len(spans) and spans[index][0] < other.occurrence.end:
                    yield Clash(max(spans[index][0], other.occurrence.start), other)
                    index += 1

    def _self_overlap(self, event: Event) -> int | None:
        """When two occurrences of a series overlap, if they do. Checks the first ten, and those at each moved one."""
        if not event.is_series:
            return None
        zone, blocks = self.free.zone, self.free.blocks
        for one, other in pairwise(islice(self._spans(event, event.span(zone)[0], NEVER), 10)):
            # A clock change alone can make an occurrence run into the next.
            if other[0] < one[1] and at(one[0], event.zone).dst() == at(one[1], event.zone).dst():
                return other[0]
        moved = {from_iso(key) for key, each in event.exceptions.items() if each.start}
        last_end = last_moved_end = -NEVER
        for each in changed_occurrences(event, Window(-NEVER, NEVER), zone, blocks):
            is_moved = each.original in moved
            if each.takes_time and each.start < (last_end if is_moved else last_moved_end):
                return each.start
            last_end = max(last_end, each.end)
            if is_moved and each.takes_time:
                last_moved_end = max(last_moved_end, each.end)
                during = unchanged_occurrences(event, Window(each.start, each.end), zone) if blocks(event) else ()
                if planned := next((other for other in during if other.takes_time), None):
                    return max(each.start, planned.start)
        return None

    def _windows(self, event: Event) -> Iterable[Span]:
        """A series is checked for its first year, and for the year ahead."""
        start, end = event.span(self.free.zone)
        if not event.is_series:
            return [(start, end)]
        now = max(start, int(self.free.now.timestamp()))
        return joined_spans([(start, start + YEAR), (now, now + YEAR)])

    def _spans(self, event: Event, start: int, end: int) -> Iterator[Span]:
        busy = occurrences(event, Window(start, end), self.free.zone, self.free.blocks)
        return ((max(each.start, start), min(each.end, end)) for each in busy if each.takes_time)

    def _days(self, event: Event, clashes: Iterable[Clash]) -> list[date]:
        zone = self.free.zone if event.all_day else event.zone
        return sorted({at(clash.start, zone).date() for clash in clashes})

    def _described(self, other: AgendaEntry) -> str:
        taken = other.event()
        title = "a private event" if other.record.id in self.free.store.hidden else quoted(taken.title)
        return title + f", {spoken_span(taken, self.free.zone)}"

    def _numbered(self, other: AgendaEntry) -> str:
        """What goes before its description."""
        return "" if other.record.id in self.free.store.hidden else for_model(f"event {other.record.id}, ")

    def _each_described(self, clashes: Iterable[Clash]) -> list[str]:
        """Each other event once, so that whoever books anyway knows over what."""
        firsts: dict[int, AgendaEntry] = {}
        for clash in clashes:
            firsts.setdefault(clash.other.record.id, clash.other)
        named = [self._described(each) for each in islice(firsts.values(), _MOST_WARNINGS)]
        return [*named, counted(rest, "more event")] if (rest := len(firsts) - len(named)) else named

    def _overlap_sentence(self, event: Event, clashes: Sequence[Clash]) -> str:
        other, days = clashes[0].other, self._days(event, clashes)
        dates = f" They overlap on {spoken_days(days)}." if len(days) > 1 else ""
        return quoted(event.title) + " overlaps " + self._numbered(other) + self._described(other) + f".{dates}"

    def _refusal(self, event: Event, clashes: Sequence[Clash]) -> DayloomError:
        clashes, days = sorted(clashes, key=itemgetter(0)), self._days(event, clashes)
        overlaps = self._each_described(clashes)
        if event.is_series:
            slots = self._slots_for_series(event)
            offer = f"The series clashes on {spoken_days(days)}. "
            offer += (
                "Every occurrence is free if it starts {}." if slots else "No other time of day suits every occurrence."
            )
        else:
            start, end = event.span(self.free.zone)
            since = max(start, int(self.free.now.timestamp()))
            gaps = self.free.gaps(since, since + DEFAULT_SEARCH, end - start, self.free.work_hours)
            slots = [free_slot(gap, event.zone) for gap in islice(gaps, _OFFERS)]
            offer = (
                "The next free slots in working hours start {}."
                if slots
                else "No working hours in two weeks have room."
            )
        starts = "; ".join(spoken(datetime.fromisoformat(slot["start_time"])) for slot in slots)
        in_zone = "" if event.timezone == self.free.zone.key else f" ({event.timezone} time)"
        if in_zone and not event.all_day:  # A bare time was read in that zone, which may be the whole mistake.
            offer = f"In your zone, yours would be {spoken_span(event, self.free.zone)}. {offer}"
        what = joined(", and with ", overlaps) + f". {offer.format(starts + in_zone)}"
        return conflict(
            f"There is a conflict with {self._numbered(clashes[0].other)}{what} "
            "Ask the user what to do. Never use allow_overlap unless they ask to double-book.",
            reason="overlap",
            field="start_time",
            plain=f"It clashes with {what.plain}",
            free_slots=slots,
            overlaps=list(map(plain_of, overlaps)),
            **({"clash_dates": [day.isoformat() for day in days]} if event.is_series else {}),
        )

    def _slots_for_series(self, event: Event) -> list[FreeSlot]:
        """Times of day that are free on each of its days, given on its next day."""
        schedule, zone = event.schedule(), event.zone
        if event.all_day or (schedule and (schedule.rule.within_days or schedule.rule.hours or schedule.rule.minutes)):
            return []
        windows = list(self._windows(event))
        days = sorted(
            {day_of(each) for a, b in windows for each in originals(event, wall_at(a, zone), wall_at(b, zone))}
        )
        now = self.free.now.astimezone(zone).replace(tzinfo=None)
        offered = next((day for day in days if day > now.date() or now.date() == day == days[0]), days[-1])
        midnight = datetime.combine(offered, time())
        on_working_days = all(self.free.work_hours.week[day.weekday()] for day in days)
        free = self._free_by_day(event, windows, self.free.work_hours if on_working_days else _DAYTIME)
        common = [(-((midnight - now) // _MINUTE) if offered == now.date() else 0, DAY // _MINUTE)]
        for day in days:
            common = list(without(common, without(common, free[day])))
        gaps = (gap for gap in common if timedelta(minutes=gap[1] - gap[0]) >= event.wall_length)
        moments = ([instant(midnight + timedelta(minutes=each), zone) for each in gap] for gap in gaps)
        return [free_slot((opens, closes), zone) for opens, closes in islice(moments, _OFFERS)]

    def _free_by_day(self, event: Event, windows: Iterable[Span], hours: WorkHours) -> dict[date, list[Span]]:
        """In minutes on the event's own clock."""
        free: dict[date, list[Span]] = defaultdict(list)
        for start, end in joined_spans((start - DAY_SECONDS, end + DAY_SECONDS) for start, end in windows):
            for opens, closes in self.free.gaps(start, end, 60, hours):
                first, last = wall_at(opens, event.zone), wall_at(closes, event.zone)
                midnight = datetime.combine(first, time())
                while midnight < last:
                    span = (max(first - midnight, timedelta()), min(last - midnight, DAY))
                    free[midnight.date()].append((-(-span[0] // _MINUTE), span[1] // _MINUTE))
                    midnight += DAY
        return free


def spoken_days(days: Sequence[date]) -> str:
    more = f", and {len(days) - _MOST_NAMED:,} more" if len(days) > _MOST_NAMED else ""
    return ", ".join(map(spoken, days[:_MOST_NAMED])) + more


def _without_texts(event: Event) -> str:
    texts = {"title": "", "description": "", "location": "", "url": ""}
    return event.with_changes(**texts, attendees=(), links=(), remind_minutes=()).stored()

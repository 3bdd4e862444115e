"""From a place on the grid, which is the viewer's wall clock, to a form's times, which are in its event's zone."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dayloom_contract.events import EventRecord
from dayloom_errors import invalid
from dayloom_time.moments import DAY, When, at, check_year, day_of, from_iso, instant, seen_from, wall_at
from dayloom_web.calendar.grid import LocalEvent
from dayloom_web.forms import Form
from dayloom_web.wording import clock_text

HOUR = timedelta(hours=1)
_USUAL_HOUR = 9


@dataclass(frozen=True)
class Span:
    """A stretch of the grid. Its end is exclusive, also for whole days."""

    start: datetime
    end: datetime
    all_day: bool = False

    @classmethod
    def dragged(cls, query: Form) -> "Span":
        return cls(_wall(query["start"]), _wall(query["end"]), bool(query["all_day"]))

    def times(self, viewer: ZoneInfo, zone: ZoneInfo, seconds: int | None = None) -> "Times":
        """With `seconds` it lasts that long, whatever the clocks do meanwhile."""
        if self.all_day:
            return Times(self.start.date(), (self.end - DAY).date())
        start, end = instant(self.start, viewer), instant(self.end, viewer)
        if seconds is None and end <= start:  # It begins in a skipped hour.
            seconds = int((self.end - self.start).total_seconds())
        return Times(at(start, zone), at(end if seconds is None else start + seconds, zone))

    def shows(self, times: "Times", viewer: ZoneInfo) -> bool:
        """Whether these times lie just here. A change of the clocks can put them elsewhere."""
        walls = [wall_at(instant(each, viewer), viewer) for each in (times.start, times.end)]
        return self.all_day or walls == [self.start, self.end]


@dataclass(frozen=True)
class Times:
    """As a form has them: the first and the last day, or two times in the event's zone."""

    start: When
    end: When

    @classmethod
    def of(cls, event: EventRecord) -> "Times":
        return cls(_in_zone(event["start_time"], event["timezone"]), _in_zone(event["end_time"], event["timezone"]))

    @property
    def fields(self) -> dict[str, str]:
        """Whole days get clocks too, for when All day is unticked."""
        fields = {"all_day": "" if isinstance(self.start, datetime) else "on"}
        for name, when, hour in (("start", self.start, _USUAL_HOUR), ("end", self.end, _USUAL_HOUR + 1)):
            moment = when if isinstance(when, datetime) else datetime.combine(when, time(hour))
            fields[f"{name}_day"], fields[f"{name}_clock"] = str(day_of(when)), clock_text(moment)
            fields[f"{name}_exact"] = moment.isoformat() if moment.tzinfo else ""
        return fields


def times_after_drag(event: EventRecord, span: Span, viewer: ZoneInfo) -> Times:
    """An end that was not dragged stays. What is moved keeps its length, or if it lasts days, its times of day."""
    zone, shown, was = ZoneInfo(event["timezone"]), LocalEvent.of(event, viewer), Times.of(event)
    if event["all_day"] or span.all_day:
        return span.times(viewer, zone)
    if span.end - span.start == shown.end - shown.start and not shown.fills_a_day:
        return span.times(viewer, zone, instant(was.end, zone) - instant(was.start, zone))
    times = span.times(viewer, zone)
    return Times(
        was.start if span.start == shown.start else times.start, was.end if span.end == shown.end else times.end
    )


def usual_start(day: date, now: datetime) -> datetime:
    """The next hour today, and nine on another day."""
    return datetime.combine(day, time(min(now.hour + 1, 23) if day == now.date() else _USUAL_HOUR))


def _in_zone(iso: str, zone: str) -> When:
    return seen_from(ZoneInfo(zone), from_iso(iso), ZoneInfo(zone))


def _wall(text: str) -> datetime:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
        check_year("That time", moment)
        return moment
    raise invalid("That is no time on the calendar. Drag it again.")

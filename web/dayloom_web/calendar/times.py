"""An event's times in two forms: a `Span` on the viewer's wall clock, and `Times`, which are exact."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dayloom_contract.events import EventRecord
from dayloom_errors import invalid
from dayloom_time.moments import DAY, When, as_datetime, at, check_year, day_of, from_iso, instant, seen_from, wall_at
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
    def read(cls, start: str, end: str, *, all_day: bool = False) -> "Span":
        first, last = (as_datetime(read_time(text)).replace(tzinfo=None) for text in (start, end))
        return cls(first, last, all_day)

    @classmethod
    def of(cls, times: "Times", viewer: ZoneInfo) -> "Span":
        """Where the grid shows an event that has times of day."""
        return cls(wall_at(instant(times.start, viewer), viewer), wall_at(instant(times.end, viewer), viewer))

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def times(self, viewer: ZoneInfo, seconds: int | None = None) -> "Times":
        """With `seconds` the event lasts that long, even if the clocks change meanwhile."""
        if self.all_day:
            return Times(self.start.date(), (self.end - DAY).date())
        start, end = instant(self.start, viewer), instant(self.end, viewer)
        if seconds is None and end <= start:  # The span begins in an hour that the clocks skip.
            seconds = int(self.length.total_seconds())
        return Times(at(start, viewer), at(end if seconds is None else start + seconds, viewer))

    def shows(self, times: "Times", viewer: ZoneInfo) -> bool:
        """Whether the grid shows these times at this span. A change of the clocks can put them elsewhere."""
        return self.all_day or Span.of(times, viewer) == self


@dataclass(frozen=True)
class Times:
    """The first and the last day of an all-day event, or else two moments with their offsets."""

    start: When
    end: When

    @classmethod
    def of(cls, event: EventRecord) -> "Times":
        return cls(_in_zone(event["start_time"], event["timezone"]), _in_zone(event["end_time"], event["timezone"]))

    @property
    def all_day(self) -> bool:
        return not isinstance(self.start, datetime)

    @property
    def fields(self) -> dict[str, str]:
        """The editor's values. An all-day event gets times of day too, which show when All day is unticked."""
        fields = {"all_day": "on" if self.all_day else ""}
        for name, when, hour in (("start", self.start, _USUAL_HOUR), ("end", self.end, _USUAL_HOUR + 1)):
            moment = when if isinstance(when, datetime) else datetime.combine(when, time(hour))
            fields[f"{name}_day"], fields[f"{name}_clock"] = str(day_of(when)), clock_text(moment)
            fields[f"{name}_exact"] = moment.isoformat() if moment.tzinfo else ""
        return fields


def usual_start(day: date, now: datetime) -> datetime:
    """The next hour today, and nine on another day."""
    return datetime.combine(day, time(min(now.hour + 1, 23) if day == now.date() else _USUAL_HOUR))


def _in_zone(iso: str, zone: str) -> When:
    return seen_from(ZoneInfo(zone), from_iso(iso), ZoneInfo(zone))


def read_time(text: str) -> When:
    with suppress(ValueError):
        moment = from_iso(text)
        check_year("That time", moment)
        return moment
    raise invalid("That is no time on the calendar. Drag it again.")

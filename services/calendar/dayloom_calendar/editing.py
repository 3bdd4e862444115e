"""An event's rules, and how arguments make or change a single one. Nothing here touches the database."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from dayloom_calendar.meeting_links import checked_url
from dayloom_calendar.models import Event
from dayloom_contract.arguments import checked_text
from dayloom_contract.events import ATTENDEES_LIMIT, LOCATION_LIMIT, EventFields, UpdateEvent
from dayloom_contract.reminders import distinct_reminders
from dayloom_contract.tools import DESCRIPTION_LIMIT, trimmed
from dayloom_errors import Wording, argument, invalid, quoted
from dayloom_time.moments import (
    DAY,
    DAY_SECONDS,
    When,
    as_datetime,
    check_year,
    day_of,
    instant,
    is_timed,
    seen_from,
    spoken,
    wall_at,
    wall_in,
    wall_text,
)
from dayloom_time.phrases import Typed, read_move, read_when
from dayloom_time.ranges import split_range, with_am_or_pm
from dayloom_time.repeats import TypedRepeat, read_repeat
from dayloom_time.schedule import Schedule
from dayloom_time.words import Warn
from dayloom_time.zones import find_zone

DEFAULT_SECONDS = 3600
LONGEST_IN_SERIES = 366 * DAY
_ERASED: dict[str, object] = {"description": "", "location": "", "attendees": (), "url": "", "remind_minutes": ()}
_TIMES = ("start_time", "end_time", "duration_minutes", "timezone")


@dataclass(frozen=True)
class Edit:
    """Words are read on the user's clock, as results show them, unless the call has a `timezone` or they name one."""

    given: EventFields
    clear: Collection[str]
    now: datetime  # In the user's zone.
    warn: Warn
    in_series: bool = False  # Then lengths are by the wall clock, which is the same for every occurrence.
    repeat: TypedRepeat | None = None  # What `given.recurrence` says.
    named: ZoneInfo | None = None  # A zone that the words name, if the event is to be kept in it.
    own: date | None = None  # The day of the single event or the occurrence that is edited, as the user sees it.

    @classmethod
    def of(
        cls, given: EventFields, clear: Collection[str], now: datetime, warn: Warn, own: date | None = None
    ) -> "Edit":
        """Put what the words say into the arguments that stand for it, so that all later steps know only those."""
        edit = cls(given, clear, now, warn, own=own)._with_range_split()
        start = edit.read_time("start_time")
        # A move keeps an event in its zone. A new series must follow the clock that was named for it.
        if start and not given.timezone and (given.recurrence or not isinstance(given, UpdateEvent)):
            edit = replace(edit, named=start.zone)
        if given.recurrence:
            return edit._with_repeat(given.recurrence, start)
        if not (isinstance(given, UpdateEvent) and given.scope in ("all", "following") and start and start.distance):
            return edit
        # A shift moves each occurrence from its own time. One that goes to another day takes the rule along anyway.
        is_shift = not start.has_own_clock and (start.distance.seconds or not given.occurrence)
        if is_shift and start.distance.minutes and len(edit.given.given(*_TIMES, "shift_minutes")) == 1:
            return replace(edit, given=edit.given.without("start_time"))._giving(shift_minutes=start.distance.minutes)
        return edit

    @property
    def changes_times(self) -> bool:
        return "time" in self.clear or bool(self.given.given(*_TIMES, "shift_minutes"))

    @property
    def changed_arguments(self) -> set[str]:
        return {*self.given.given(), *self.clear} - UpdateEvent.not_changes - {"expected_version"}

    @property
    def shift_minutes(self) -> int | None:
        return self.given.shift_minutes if isinstance(self.given, UpdateEvent) else None

    @property
    def viewer(self) -> ZoneInfo:
        """The zone of a time that names none."""
        assert isinstance(self.now.tzinfo, ZoneInfo)
        return named_zone(self.given.timezone) if self.given.timezone else self.now.tzinfo

    @property
    def sets_zone(self) -> bool:
        return bool(self.named or self.given.timezone)

    def new_event(self, zone: ZoneInfo) -> Event:
        now, start = self.now.astimezone(self.viewer), self.read_time("start_time")
        today = start.today(now) if start else now.date()
        event = self.with_details(self.with_times(Event(title="", start=today, end=today, timezone=zone.key)))
        return self.with_recurrence(event.with_changes(busy=not event.all_day) if self.given.busy is None else event)

    def with_details(self, event: Event) -> Event:
        """Apply the changes to all but its times, its rule, its calendar and its links."""
        changes = {name: _ERASED[name] for name in self.clear if name in _ERASED}
        changes |= self.given.given("title", "description", "location", "busy")
        if self.given.url:
            changes["url"] = checked_url(self.given.url)
        if self.given.remind_minutes:
            changes["remind_minutes"] = distinct_reminders(self.given.remind_minutes)
        if any(name.strip() for name in self.given.attendees or ()):
            changes["attendees"] = self.given.attendees
        return checked_event(event.with_changes(**changes))

    def with_times(self, event: Event) -> Event:
        if not self.changes_times:
            return event
        if self.shift_minutes:
            return self._shifted(event, self.shift_minutes)
        zone = self.named or (self.viewer if self.given.timezone else event.zone)
        start = self._start(event, zone)
        end = self._end(event, start, zone)
        check_year("end_time", end)
        return event.with_changes(start=start, end=end, timezone=zone.key)

    def with_recurrence(self, event: Event) -> Event:
        """Make a single event the first of a series, if a recurrence is given."""
        if not self.repeat:
            return event
        self.check_whose_days(event)
        series = as_series(event, self.repeat.rule(day_of(event.start)))
        # "Every weekday", said on a Saturday, begins on Monday. In an RRULE the start always counts.
        return on_its_rule(series) if self.repeat.is_phrase else series

    def check_whose_days(self, event: Event) -> None:
        """A rule holds the days and hours of the series' zone, so refuse words that would mean others in the user's."""
        repeat, seen = self.repeat, seen_from(self.viewer, event.start, event.zone)
        if not (repeat and repeat.pattern) or self.sets_zone:
            return
        on_other_day = repeat.pattern.parts and day_of(seen) != day_of(event.start)
        if on_other_day or (len(repeat.clocks) > 1 and spoken(seen) != spoken(event.start)):
            what = f"It is kept in {event.timezone}, where your {spoken(seen)} is {spoken(event.start)}."
            raise invalid(
                f"{what} Give timezone and start_time too, to say whose days and times recurrence names.",
                "recurrence",
                reason="zone_needed",
                plain=f"{what} Set its time zone together with how it repeats.",
            )

    def read_time(self, name: str, start: When | None = None) -> Typed | None:
        """An end counts from `start`."""
        text, near = getattr(self.given, name), start and day_of(start)
        if text and name == "end_time":
            text = with_am_or_pm(text, as_datetime(start or date.min).time(), self.given.start_time or "")
        if text and isinstance(self.given, UpdateEvent):  # A day alone keeps the time anyway.
            text = re.sub(r"(?i)^(at )?(the )?same time,? |,? (at )?(the )?same time$", "", text)
        if not text:
            return None
        now = self.now.astimezone(self.viewer)
        typed = read_when(name, text, now, near) if near else read_move(name, text, now, self.own)
        if typed.clock and "time" in self.clear:
            raise invalid(argument(name) + " has a time, and time is cleared. Send only one of the two.", name)
        if name == "start_time" and self.own and typed.day and typed.is_weekday and self.given.given("occurrence"):
            # "Thursday", said of next week's occurrence, is the one in its week.
            later = typed.in_week_of(self.own)
            if later > typed.day and abs(later - self.own) < abs(typed.day - self.own):
                return replace(typed, day=later)
        return typed

    def _giving(self, **arguments: object) -> "Edit":
        return replace(self, given=self.given.model_copy(update=arguments))

    def _with_range_split(self) -> "Edit":
        text = self.given.start_time
        if not (text and (ends := split_range("start_time", text, self.now.astimezone(self.viewer)))):
            return self
        if self.given.end_time:
            raise invalid("start_time is a range, and end_time is given too. Send only one of the two.", "end_time")
        return self._giving(start_time=ends[0], end_time=ends[1])

    def _with_repeat(self, text: str, given: Typed | None) -> "Edit":
        """A time or a start in the recurrence, as in "every day at 9am", counts as given in start_time."""
        repeat = read_repeat(text, self.now.astimezone(self.viewer), self.warn)
        if repeat.from_completion:
            what = argument("recurrence") + " counts from completion, which only a task can."
            raise invalid(what + " Use plain every.", "recurrence")
        edit = replace(self, repeat=repeat, named=repeat.zone or self.named)
        if not ((repeat.start_day or repeat.clocks) and (start := repeat.start(given, "start_time"))):
            return edit
        if given and given.distance and isinstance(self.given, UpdateEvent):
            raise invalid("start_time moves it, and recurrence sets its start. Send only one of the two.", "start_time")
        parts = start.day, start.clock and start.clock.replace(tzinfo=None), start.zone
        return edit._giving(start_time=" ".join(str(each) for each in parts if each))

    def _shifted(self, event: Event, minutes: int) -> Event:
        """Whole days keep the time of day, also across a clock change."""
        if others := [*self.given.given(*_TIMES), *({"time"} & set(self.clear))]:
            what = f"shift_minutes cannot go with {others[0]}. Send only one of the two."
            raise invalid(what, "shift_minutes", plain="It cannot both be moved by a length and get new times.")
        shift = timedelta(minutes=minutes)
        whole_days = not shift % DAY
        if event.all_day and not whole_days:
            what = "shift_minutes moves an all-day event only by whole days, of 1440 minutes."
            raise invalid(what, "shift_minutes", plain="An all-day event moves only by whole days.")
        if event.all_day or self.in_series:
            start, end = event.start + shift, event.end + shift
        else:
            starts, ends = event.span(event.zone)
            moved = instant(event.start + shift, event.zone) if whole_days else starts + minutes * 60
            start, end = wall_at(moved, event.zone), wall_at(moved + ends - starts, event.zone)
        check_year("shift_minutes", start)
        check_year("shift_minutes", end)
        return event.with_changes(start=start, end=end)

    def _start(self, event: Event, zone: ZoneInfo) -> When:
        base = event.start
        if "time" in self.clear:  # A series keeps the days that its rule names.
            base = day_of(base if self.in_series else seen_from(self.viewer, base, event.zone))
        typed = self.read_time("start_time")
        if typed is None:
            return base if zone.key == event.timezone else Typed("start_time", None, None).wall(zone, base)
        return self._wall(typed, base, event.zone, zone, is_own=isinstance(self.given, UpdateEvent))

    def _wall(self, typed: Typed, base: When, base_zone: ZoneInfo, zone: ZoneInfo, *, is_own: bool = True) -> When:
        """The wall-clock time in `zone`. What the words leave out, or count from, is `base` as the caller sees it."""
        viewer = self.viewer
        # A new `timezone` keeps the wall clock, so then there is nothing to convert.
        seen = base if self.given.timezone and not typed.distance else _wall_in_zone(viewer, base, base_zone)
        typed = typed.counted_from(seen, viewer) if is_own else typed
        if typed.clock or base_zone is not zone:
            return _wall_in_zone(zone, typed.wall(viewer, seen), viewer)
        # A day alone keeps the time on the event's own clock, which may be on another date than the caller's.
        return replace(typed, day=typed.day and typed.day + (day_of(base) - day_of(seen))).wall(zone, base)

    def _end(self, event: Event, start: When, zone: ZoneInfo) -> When:
        begins, minutes = self.read_time("start_time"), self.given.duration_minutes
        typed = self.read_time("end_time", seen_from((begins and begins.zone) or self.viewer, start, zone))
        if typed is None:
            return self._lasting(start, minutes * 60, zone) if minutes else self._default_end(event, start, zone)
        if begins and begins.zone and typed.clock and not typed.clock.tzinfo:
            typed = replace(typed, clock=typed.clock.replace(tzinfo=begins.zone))  # "3pm ET" until "4pm" is an hour.
        if typed.clock and not is_timed(start):
            raise invalid(
                argument("end_time") + " has a time but the start has none. Give both a time, or neither.", "end_time"
            )
        if is_timed(start) and not typed.clock and event.all_day:
            raise invalid(
                argument("start_time") + " has a time but the end has none. Give both a time, or neither.", "start_time"
            )
        # "+1 hour" counts from the end that the event has, unless the call sets a start for it to count from.
        counts_from_end = isinstance(self.given, UpdateEvent) and (not begins or begins.distance)
        keeps_its_time = not typed.distance and is_timed(start) and not typed.clock
        if keeps_its_time or (typed.distance and counts_from_end and not typed.has_own_clock):
            end = self._wall(typed, day_of(event.end) if "time" in self.clear else event.end, event.zone, zone)
        else:
            end = self._wall(typed, start, zone, zone)
        has_no_length = not event.all_day and event.start == event.end  # As an imported one may, and it can stay so.
        if instant(end, zone) < instant(start, zone) + (is_timed(start) and not has_no_length):
            ends, starts = (spoken(seen_from(self.viewer, each, zone)) for each in (end, start))
            raise invalid(argument("end_time") + f", {ends}, must be after the start, {starts}.", "end_time")
        if minutes and wall_text(end) != wall_text(self._lasting(start, minutes * 60, zone)):
            what = Wording("end_time and duration_minutes", "The end and the duration")
            raise invalid(what + " disagree. Send only one of the two.", "end_time")
        return end

    def _default_end(self, event: Event, start: When, zone: ZoneInfo) -> When:
        if event.all_day:
            return self._lasting(start, DEFAULT_SECONDS, zone) if is_timed(start) else start + event.wall_length
        if not is_timed(start):
            return start + DAY * max(math.ceil(event.wall_length / DAY) - 1, 0)
        starts, ends = event.span(zone)
        seconds = int(event.wall_length.total_seconds()) if self.in_series else ends - starts
        return self._lasting(start, seconds, zone) if self.given.start_time else event.end

    def _lasting(self, start: When, seconds: int, zone: ZoneInfo) -> When:
        if is_timed(start) and self.in_series:
            return start + timedelta(seconds=seconds)
        if is_timed(start):
            return wall_at(instant(start, zone) + seconds, zone)
        if seconds % DAY_SECONDS:
            text = " needs a time of day in the start. A date alone makes an all-day event."
            raise invalid(argument("duration_minutes") + text, "duration_minutes")
        return start + DAY * (seconds // DAY_SECONDS - 1)


def _wall_in_zone(zone: ZoneInfo, wall: When, other: ZoneInfo) -> When:
    """What the clocks of `zone` show at a wall-clock time of `other`."""
    return wall if zone is other else wall_in(seen_from(zone, wall, other), zone)


def named_zone(name: str) -> ZoneInfo:
    zone = find_zone(name)
    # EST and MST are fixed offsets: someone who means New York or Denver would be an hour off all summer.
    if zone is None or zone.key in ("EST", "MST"):
        advice = "Use an IANA name in the form Area/City, such as Europe/Berlin."
        raise invalid(Wording("timezone ", "The time zone ") + quoted(name) + f" is not known. {advice}", "timezone")
    return zone


def checked_event(event: Event) -> Event:
    """Trim and check an event's texts. Tools and imports both use this."""
    checked_text("description", event.description, DESCRIPTION_LIMIT)
    checked_text("location", event.location, LOCATION_LIMIT)
    distinct_reminders(event.remind_minutes)
    if event.url:
        checked_url(event.url)
    attendees = tuple(name for name in event.attendees if name.strip() and trimmed("attendees", name, in_list=True))
    if len(attendees) > ATTENDEES_LIMIT:
        raise invalid(f"It has {len(attendees):,} attendees, and the limit is {ATTENDEES_LIMIT}.", "attendees")
    title = trimmed("title", event.title)
    clean = (title, attendees) == (event.title, event.attendees)  # Copying is slow in a large import.
    return event if clean else event.with_changes(title=title, attendees=attendees)


def as_series(event: Event, rule: str | None) -> Event:
    """Check the event as the first of a series, and give it the rule. A series of listed dates has no rule."""
    starts, ends = event.span(event.zone)
    if not event.all_day and event.wall_length <= timedelta() and ends > starts:  # It lies across a repeated hour.
        event = event.with_changes(end=event.start + timedelta(seconds=ends - starts))
    if rule:
        Schedule.of(rule, event.start, event.timezone).check()
    if event.wall_length > LONGEST_IN_SERIES:
        advice = Wording("To end the series, use UNTIL.", "To end the series, say until when it repeats.")
        raise invalid("An occurrence of a series may last at most a year. " + advice, "end_time")
    return event.with_changes(recurrence=rule)


def on_its_rule(event: Event, *, in_words: bool = True) -> Event:
    """The series, beginning at the first time from its start on that matches its rule."""
    schedule = event.schedule()
    first = schedule and schedule.first_match(in_words=in_words)
    return event.with_changes(start=first, end=first + event.wall_length) if first and first != event.start else event

"""RANGE=THISANDFUTURE: a change to an occurrence and all later ones. They become a series of their own."""

from datetime import UTC, datetime, timedelta
from itertools import islice

from dayloom_calendar.editing import as_series
from dayloom_calendar.formats.file_events import FileEvent, SeriesDates, listed_starts
from dayloom_calendar.models import Event
from dayloom_calendar.occurrences import as_single
from dayloom_calendar.series import split
from dayloom_errors import DayloomError, invalid
from dayloom_time.moments import LAST_YEAR, When, as_datetime, day_of, from_iso, is_timed, wall_at
from dayloom_time.rules import DAY_CODES, Rule
from dayloom_time.schedule import Schedule
from dayloom_time.words import Warn

_MOST_CHANGES = 100  # In one series.
_COMPARED_STARTS, _COMPARED_UNTIL = 400, datetime(LAST_YEAR - 10, 1, 1)


def series_parts(
    series: Event, changes: list[FileEvent], now: datetime, warn: Warn
) -> list[tuple[FileEvent | None, Event]]:
    """The series up to the first change, and from each change to the next. A cancelled part is left out."""
    if len(changes) > _MOST_CHANGES:
        raise invalid(f"It has more than {_MOST_CHANGES} changes with RANGE=THISANDFUTURE, which is the limit.")
    dates = SeriesDates(series, now.tzinfo or UTC)
    by_original = {starts[0]: each for each in changes if (starts := dates.starts_meant(each.original, each))}
    parts: list[tuple[FileEvent | None, Event]] = []
    rest: Event | None = series
    for original in sorted(by_original, reverse=True):
        assert rest
        change = by_original[original]
        rest, later = split(rest, original)
        if not change.withdrawn:
            parts.insert(0, (change, _changed(later, original, change, now, warn)))
    return [(None, rest), *parts] if rest else parts


def _changed(series: Event, original: When, change: FileEvent, now: datetime, warn: Warn) -> Event:
    """The series with the change's details and length, and each start moved as far as the first."""
    single = change.content.with_changes(**{name: getattr(series, name) for name in change.inherited})
    if single.all_day:
        single = single.with_changes(timezone=series.timezone)
    elif not series.all_day and single.timezone != series.timezone:  # The rule goes on counting in the series' zone.
        begins, ends = (wall_at(each, series.zone) for each in single.span(series.zone))
        single = single.with_changes(start=begins, end=ends, timezone=series.timezone)
    shift = as_datetime(single.start) - as_datetime(original)

    def moved(when: When) -> When:
        moment = as_datetime(when) + shift
        return moment if is_timed(single.start) else day_of(moment)

    first, rule, starts = moved(series.start), None, list(series.extra_starts)
    if (schedule := series.schedule()) and not (rule := _moved_rule(schedule, first, shift, single.timezone)):
        starts += listed_starts(schedule, now, "No rule gives its moved dates", warn)
    planned = as_series(single.with_changes(start=first, end=first + single.wall_length), rule)
    dates = SeriesDates(planned, now.tzinfo or UTC)
    for start in starts:
        dates.add(moved(start))
    for key, override in series.exceptions.items():
        if override.cancelled:
            dates.cancel(moved(from_iso(key)))
        else:
            dates.replace(moved(from_iso(key)), as_single(series, from_iso(key)))
    return dates.event()


def _moved_rule(schedule: Schedule, first: When, shift: timedelta, zone: str) -> str | None:
    """A rule whose starts are the schedule's, moved. There is none for, say, the day after each second Monday."""
    days = (day_of(first) - day_of(schedule.first)).days
    text = _with_days_moved(schedule.rule, days)
    try:
        moved = Schedule.of(text, first, zone)
        if schedule.rule.until:
            last = as_datetime(schedule.before(schedule.last() + timedelta(seconds=1)) or schedule.first) + shift
            until = last.replace(tzinfo=moved.zone) if is_timed(first) else last.date()
            moved = Schedule.of(moved.rule.ending(until=until), first, zone)
        moved.check()
    except DayloomError:
        return None
    wanted = (as_datetime(each) + shift for each in schedule.starts(until=_COMPARED_UNTIL - shift))
    given = map(as_datetime, moved.starts(until=_COMPARED_UNTIL))
    alike = list(islice(wanted, _COMPARED_STARTS)) == list(islice(given, _COMPARED_STARTS))
    return moved.rule.text if alike else None


def _with_days_moved(rule: Rule, days: int) -> str:
    parts = dict(part.split("=") for part in rule.text.split(";"))
    if not rule.within_days:  # The start gives the time of day.
        parts = {name: value for name, value in parts.items() if name not in ("BYHOUR", "BYMINUTE", "BYSECOND")}
    if days and rule.weekdays:
        parts["BYDAY"] = ",".join(f"{which or ''}{DAY_CODES[(day + days) % 7]}" for day, which in rule.weekdays)
        if rule.interval > 1:
            parts["WKST"] = DAY_CODES[(rule.week_start + days) % 7]
    if days and rule.month_days:
        parts["BYMONTHDAY"] = ",".join(str(day + days) for day in rule.month_days)
    return ";".join(f"{name}={value}" for name, value in parts.items())

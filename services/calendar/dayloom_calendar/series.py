"""Changing a series: one occurrence, those from one on, or all of them."""

from datetime import date, datetime

from dateutil.relativedelta import relativedelta

from dayloom_calendar.editing import Edit, checked_series, on_its_rule
from dayloom_calendar.models import Event, Override, exception_key
from dayloom_calendar.occurrences import as_planned, as_single, is_original, originals_on
from dayloom_common.results import invalid
from dayloom_common.time.moments import (
    DAY,
    WEEKDAYS,
    When,
    as_datetime,
    day_of,
    from_iso,
    is_timed,
    spoken,
    wall_text,
)
from dayloom_common.time.rules import is_phrase, parse_rule, read_rule

_DETAILS = ("title", "description", "location", "attendees", "busy", "ical")


def with_override(event: Event, original: When, override: Override) -> Event:
    return event.with_exceptions({**event.exceptions, exception_key(original): override})


def with_occurrence(event: Event, original: When, single: Event) -> Event:
    """The series, with one occurrence made to be like a single event."""
    planned = as_planned(event, original)
    names = [name for name in (*_DETAILS, "timezone") if getattr(single, name) != getattr(planned, name)]
    if "timezone" in names or _times(single) != _times(planned):
        names += ["start", "end"]
    return with_override(event, original, Override(**{name: getattr(single, name) for name in names}))


def split(event: Event, original: When) -> tuple[Event | None, Event]:
    """The series before an occurrence, if there is any, and the series from it on."""
    earlier = [each for each in event.extra_starts if each < original]
    later = [each for each in event.extra_starts if each >= original]
    head: Event | None
    if original <= event.start:
        head, tail = _of_dates(event, earlier) if earlier else None, event.but(extra_starts=tuple(later))
    elif (schedule := event.schedule()) is None:
        head, tail = _of_dates(event, [event.start, *earlier]), _of_dates(event, later)
    else:
        rule, used = schedule.rule, schedule.matches_before(original) if schedule.rule.count else 0
        last = schedule.before(as_datetime(original))
        resumes = next(schedule.starts(as_datetime(original)), None)
        until = last.replace(tzinfo=event.zone) if isinstance(last, datetime) else last
        ended = rule.ending(count=used, until=until) if resumes else event.recurrence
        head = event.but(recurrence=ended, extra_starts=tuple(earlier))
        if resumes:
            rest = rule.ending(count=rule.count - used) if rule.count else event.recurrence
            tail = as_planned(event, resumes).but(recurrence=rest, extra_starts=tuple(later))
        else:
            tail = _of_dates(event, later)
    before = {key: each for key, each in event.exceptions.items() if key < exception_key(original)}
    after = {key: each for key, each in event.exceptions.items() if key not in before}
    return head and head.with_exceptions(before), tail.with_exceptions(after)


def edited_series(event: Event, edit: Edit, original: When | None, *, keep_first_date: bool) -> Event:
    """Every occurrence changed. `original` is the one that the caller named, if any."""
    base = original or _sample_start(event, edit)
    if "recurrence" in edit.clear:
        single = as_single(event, original) if original else as_planned(event, event.start)
        return edit.details(edit.times(single))
    changed = edit.details(event)
    if edit.changes_times or edit.given.recurrence:
        sample = edit.times(as_planned(event, base))
        day = day_of(event.start) + (day_of(sample.start) - day_of(base))
        if keep_first_date:
            day = _kept_first_day(event, edit, day_of(base), day_of(sample.start))
        start = datetime.combine(day, sample.start.time()) if isinstance(sample.start, datetime) else day
        changed = changed.but(start=start, end=start + sample.wall_length, timezone=sample.timezone)
        changed = _with_rule(event, changed, edit, day_of(sample.start))
    exceptions = dict(event.exceptions)
    if original and (own := exceptions.get(exception_key(original))):
        # The caller is looking at this occurrence, so its own exception must not hide the change.
        replaced = [*edit.given.given(*_DETAILS), *edit.clear]
        replaced += ["start", "end", "timezone"] if edit.changes_times else []
        exceptions[exception_key(original)] = Override(**{k: v for k, v in own.changes().items() if k not in replaced})
    return _carried_over(event.with_exceptions(exceptions), changed)


def _times(event: Event) -> tuple[str, str]:
    return wall_text(event.start), wall_text(event.end)


def _of_dates(event: Event, starts: list[When]) -> Event:
    return as_planned(event, min(starts)).but(extra_starts=tuple(sorted(set(starts))))


def _sample_start(event: Event, edit: Edit) -> When:
    """The occurrence that the new times describe. A lone end_time belongs to the last one that began by then."""
    end, schedule = edit.typed("end_time", event.zone), event.schedule()
    if end and end.day and schedule and not edit.given.start_time:
        return schedule.before(as_datetime(end.day + DAY)) or event.start
    return event.start


def _kept_first_day(event: Event, edit: Edit, base: date, asked: date) -> date:
    """The first day stays, or with a new rule moves within its own week, month or year."""
    first = day_of(event.start)
    if asked == base or _falls_on(event, asked):
        return first
    if not edit.given.recurrence:
        raise invalid(
            f"start_time is on a {WEEKDAYS[asked.weekday()]}, {spoken(asked)}, when this series does not fall. "
            "To move every occurrence to another day, give recurrence too. To move one, use scope this."
        )
    frequency = parse_rule(read_rule(edit.given.recurrence, asked)).frequency
    if frequency == "WEEKLY":
        return first + DAY * (asked.weekday() - first.weekday())
    if frequency not in ("MONTHLY", "YEARLY"):
        return first
    moved = first + relativedelta(day=asked.day, month=asked.month if frequency == "YEARLY" else None)
    return moved if moved.day == asked.day else asked


def _falls_on(event: Event, day: date) -> bool:
    rule = parse_rule(event.recurrence) if event.recurrence else None
    if rule is None or rule.frequency in ("MONTHLY", "YEARLY"):
        return bool(originals_on(event, day))
    if rule.weekdays:
        return any(weekday == day.weekday() for weekday, _ in rule.weekdays)
    return rule.frequency != "WEEKLY" or day.weekday() == event.start.weekday()


def _with_rule(old: Event, new: Event, edit: Edit, asked: date) -> Event:
    """`new` with the given rule or the old one. A phrase names no end, so it keeps the old rule's."""
    text, was = edit.given.recurrence, old.schedule()
    if text:
        phrase_day = asked if edit.given.start_time and not _falls_on(old, asked) else day_of(new.start)
        new = on_its_rule(new.but(recurrence=read_rule(text, phrase_day)))
    elif was and was.first_match() == old.start and on_its_rule(new).start != new.start:
        raise invalid(
            f"The rule {old.recurrence} does not fall on {spoken(new.start)}. Give recurrence too, for the new days."
        )
    shift = as_datetime(new.start) - as_datetime(old.start)
    moved = bool(shift) or (new.timezone, new.all_day) != (old.timezone, old.all_day)
    if was and new.recurrence and (is_phrase(text) if text else moved and was.rule.until):
        last = was.last() + shift
        until = last.date() if new.all_day else last.replace(tzinfo=new.zone)
        ending = parse_rule(new.recurrence).ending(count=was.rule.count, until=was.rule.until and until)
        new = new.but(recurrence=ending)
    return checked_series(new)


def _carried_over(old: Event, new: Event) -> Event:
    """`new`, with each of the old series' extra dates and exceptions at its new place."""

    def same_day(when: When) -> When:
        return datetime.combine(when, new.start.time()) if isinstance(new.start, datetime) else day_of(when)

    def follows_series(when: When) -> bool:
        return is_timed(when) != is_timed(new.start) or as_datetime(when).time() == as_datetime(old.start).time()

    extras = {same_day(each) if follows_series(each) else each for each in old.extra_starts if each != old.start}
    if not new.recurrence:
        extras.add(new.start)
    new = new.but(extra_starts=tuple(sorted(extras)))
    shift = as_datetime(new.start) - as_datetime(old.start)
    within_days = new.recurrence and parse_rule(new.recurrence).within_days
    exceptions: dict[str, Override] = {}
    for key, override in old.exceptions.items():
        original = from_iso(key)
        shifted = as_datetime(original) + shift if is_timed(new.start) else day_of(as_datetime(original) + shift)
        places = (shifted, original) if within_days else (original, same_day(original), shifted)
        free = (each for each in places if exception_key(each) not in exceptions and is_original(new, each))
        place = next(free, None)
        if place is None and not override.cancelled and exception_key(same_day(original)) not in exceptions:
            # The new rule has no such date, but what the user wrote on that occurrence must not be lost.
            extras.add(place := same_day(original))
        if place:
            exceptions[exception_key(place)] = override
    return new.but(extra_starts=tuple(sorted(extras))).with_exceptions(exceptions)

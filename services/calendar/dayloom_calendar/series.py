"""What an edit with the scope `following` or `all` does to a series. Nothing here touches the database.

A series that has been split is stored as several parts, and `edited_series` takes all that the scope reaches.
It reads the new times once, for one occurrence, and then takes three steps with each part:

1. Move it by as many days as that occurrence moves.
2. Give it the new details, and whichever of the time of day, the length and the zone are new.
3. Give it its share of the new rule, if there is one.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from dayloom_calendar.editing import Edit, as_series, on_its_rule
from dayloom_calendar.models import Event, Override, exception_key
from dayloom_calendar.occurrences import as_planned, as_single, is_cancelled, live_originals, originals, originals_on
from dayloom_calendar.series_parts import (
    DETAILS,
    at_time_of,
    days_in_period,
    ending_at,
    moved_in_months,
    on_day,
    rule_of,
    shifted,
    split_at,
    with_exceptions_placed,
    with_override,
)
from dayloom_errors import DayloomError, conflict, invalid
from dayloom_time.moments import (
    DAY,
    WEEKDAYS,
    When,
    as_datetime,
    clock_of,
    day_of,
    from_iso,
    is_timed,
    seen_from,
    spoken,
    wall_at,
)
from dayloom_time.repeats import TypedRepeat, read_repeat
from dayloom_time.rule_words import moved_rule, rule_words
from dayloom_time.rules import parse_rule
from dayloom_time.schedule import Schedule


def edited_series(
    parts: Sequence[Event], named: int, stored: Event, original: When | None, edit: Edit
) -> list[Event | None]:
    """What each part becomes, or None if nothing is left of it.

    The parts are in order. The caller named the one at the index `named`, and perhaps its occurrence `original`.
    `stored` is that part as the caller read it: before the scope cut anything off, and with its `whole_rule`.
    """
    event, edit = parts[named], replace(edit, in_series=True)
    if "recurrence" in edit.clear:
        remaining = ((part, each) for part in (event, *parts) for each in live_originals(part))
        stays, start = (event, original) if original else next(remaining, (event, event.start))
        single = edit.with_details(edit.with_times(as_single(stays, start)))
        return [single if part is stays else None for part in parts]
    has_own_start = bool(edit.repeat and edit.repeat.start_day)
    original = None if has_own_start else original
    base = original or _sample_start(event, edit)
    planned, sample = as_planned(event, base), _sample(event, edit, base)
    edit.check_whose_days(sample)
    parts = [_with_edit_in_exception(each, edit, original) if each is event and original else each for each in parts]

    asked = day_of(sample.start)
    if edit.shift_minutes:
        parts, planned = [shifted(each, timedelta(minutes=edit.shift_minutes)) for each in parts], sample
    elif asked != day_of(base) and _stays_on_the_users_day(planned, sample, edit):
        parts = [shifted(each, asked - day_of(base), own_times_too=False) for each in parts]
    elif asked != day_of(base) and not edit.repeat:
        if original or _moves_without_occurrence(event, planned, sample, edit):
            parts = [_on_other_days(each, event, day_of(base), asked, edit.now) for each in parts]
    elif asked != day_of(base) and original:
        with suppress(DayloomError):  # The new rule gives the days anyway.
            parts = [_on_other_days(each, event, day_of(base), asked, edit.now) for each in parts]

    retimed = [_retimed(edit.with_details(each), planned, sample, edit) for each in parts]
    if edit.repeat:
        names_day = asked != day_of(base) and (bool(original) or not _falls_on(event, asked))
        changed = _with_new_rule(parts, retimed, stored, edit.repeat, asked if names_day or has_own_start else None)
    else:
        changed = [_with_end_kept(old, new) for old, new in zip(parts, retimed, strict=True)]
    return [
        with_exceptions_placed(old, as_series(new, new.recurrence)) if new and _timing(new) != _timing(old) else new
        for old, new in zip(parts, changed, strict=True)
    ]


def whole_rule(parts: Sequence[Event], part: Event) -> str | None:
    """The rule that a part shows. It has the whole series' end, because a rule that is sent back is for all parts."""
    return _as_one([each for each in parts if each.recurrence], part).recurrence if part.recurrence else None


def check_order(earlier: Sequence[Event], was: Event, moved: Event) -> None:
    """Refuse to move "this and following" back onto the days of the earlier ones, which would then be there twice."""
    begins, began = (day_of(next(originals(each))) for each in (moved, was))
    for part in earlier if begins < began else ():
        if passed := next(live_originals(part, as_datetime(begins)), None):
            what = (
                f"They would begin on {spoken(begins)}, though the earlier ones stay and have {spoken(day_of(passed))}."
            )
            raise conflict(
                f"{what} Use scope all, or following from an earlier occurrence. allow_overlap keeps both.",
                reason="passes_earlier_ones",
                field="start_time",
                plain=f"{what} Move all of them, or begin with an earlier one.",
            )


def _timing(event: Event) -> tuple[object, ...]:
    return event.start, event.end, event.timezone, event.recurrence


# Reading the new times.


def _sample_start(event: Event, edit: Edit) -> When:
    """The occurrence that the new times describe. A lone end_time belongs to the last one that began by then."""
    start, end, schedule = edit.read_time("start_time"), edit.read_time("end_time"), event.schedule()
    said = start or end
    clock = said.clock if said and not (said.day or edit.sets_zone) else None
    if clock and event.zone is not (clock.tzinfo or edit.viewer):
        # Two zones are not the same hours apart all year, and the time is meant for the occurrence that comes next.
        return next(originals(event, wall_at(int(edit.now.timestamp()), event.zone)), event.start)
    if end and end.day and schedule and not (start or end.distance):
        last = seen_from(event.zone, end.wall(edit.viewer, end.day), edit.viewer)
        return schedule.before(as_datetime(day_of(last) + DAY)) or event.start
    return event.start


def _sample(event: Event, edit: Edit, base: When) -> Event:
    """One planned occurrence, with the new times."""
    planned, current = as_planned(event, base), as_single(event, base)
    if retimed := _retimed_where_moved(event, edit, base):
        return on_day(retimed, day_of(base))
    end = edit.read_time("end_time")
    is_named = end and (edit.given.given("occurrence") or (end.day and not end.distance))
    if is_named and not edit.given.start_time and current.all_day == planned.all_day:
        # The end is that of the occurrence as the caller sees it, wherever it has been moved.
        sample = replace(edit, given=edit.given.without("end_time")).with_times(planned)
        return sample.with_changes(end=sample.start + edit.with_times(current).wall_length)
    sample = edit.with_times(planned)
    start, days = edit.read_time("start_time"), (day_of(sample.start) - day_of(base)).days
    if start and start.is_weekday and edit.given.given("occurrence") and abs(days) > 6:
        # "Tuesday", said of an occurrence that was weeks ago, is the one in its week.
        return on_day(sample, day_of(base) + DAY * (sample.start.weekday() - base.weekday()))
    return sample


def _retimed_where_moved(event: Event, edit: Edit, original: When) -> Event | None:
    """An occurrence that was moved to another day, if the new start is on that day: then only the time changes.

    With a recurrence, a start that names the day moves the series there.
    """
    day = day_of(as_single(event, original).start)
    if day == day_of(original) or not (typed := edit.read_time("start_time")) or (edit.repeat and typed.day):
        return None
    retimed = edit.with_times(on_day(as_planned(event, original), day))
    return retimed if day_of(retimed.start) == day else None


def _with_edit_in_exception(event: Event, edit: Edit, original: When) -> Event:
    """Apply the edit to the named occurrence's own exception too, which would otherwise hide it."""
    if (own := event.exceptions.get(exception_key(original))) is None:
        return event
    replaced, start = [*edit.given.given(*DETAILS), *edit.clear], edit.read_time("start_time")
    changes = {name: value for name, value in own.changes().items() if name not in replaced}
    if start and (start.has_own_clock or not start.distance):
        changes = {name: value for name, value in changes.items() if name not in ("start", "end", "timezone")}
        retimed = _retimed_where_moved(event, edit, original)
        if retimed and _has_unmoved_occurrence(event, day_of(retimed.start)):
            taken, planned = spoken(day_of(retimed.start)), spoken(day_of(original))
            edit.warn(f"The series has its own at that time on {taken}, so the one moved there is back on {planned}.")
        elif retimed:
            changes |= {"start": retimed.start, "end": retimed.end}
    elif own.start and not (start or edit.shift_minutes):
        single = edit.with_times(as_single(event, original))
        changes |= {"start": single.start, "end": single.end, "timezone": own.timezone and single.timezone}
    return with_override(event, original, Override(**changes))


def _has_unmoved_occurrence(event: Event, day: date) -> bool:
    return any(
        not is_cancelled(event, each) and as_single(event, each).start == each for each in originals_on(event, day)
    )


# Step 1: other days.


def _stays_on_the_users_day(before: Event, after: Event, edit: Edit) -> bool:
    """Whether only the time of day changes for the user, in whose zone midnight comes at another moment."""
    start = edit.read_time("start_time")
    if not start or start.distance or edit.sets_zone or before.all_day or after.all_day:
        return False
    return len({day_of(seen_from(edit.viewer, each.start, each.zone)) for each in (before, after)}) == 1


def _moves_without_occurrence(event: Event, planned: Event, sample: Event, edit: Edit) -> bool:
    """A distance moves the series, and so does a date by itself. With a time, a date may be any occurrence's."""
    start, asked = edit.read_time("start_time"), day_of(sample.start)
    if start and start.distance:
        return True
    advice = "To move every occurrence, give the occurrence that moves there"
    if not _falls_on(event, asked):
        what = f"is on a {WEEKDAYS[asked.weekday()]}, {spoken(asked)}, when this series does not fall."
        raise invalid(
            f"start_time {what} {advice}, or recurrence. To move one, use scope this.",
            "start_time",
            reason="occurrence_needed",
            plain=f"The start {what} Say which occurrence moves there.",
        )
    is_all = edit.changed_arguments <= {"start_time", "end_time"} and _timing(on_day(planned, asked)) == _timing(sample)
    if is_all and start and start.clock:
        what = f"The series is at that time on {spoken(asked)} already."
        raise invalid(f"{what} {advice}.", "start_time", reason="occurrence_needed", plain=what)
    return is_all


def _on_other_days(part: Event, named: Event, base: date, asked: date, now: datetime) -> Event:
    """Moved as `base` is to `asked`. Months differ in length, so what comes once in each gets the new day of each."""
    rule, other = rule_of(part), rule_of(named)
    if not rule or rule.frequency not in ("MONTHLY", "YEARLY"):
        return shifted(part, asked - base)
    if not (other and rule.pattern == other.pattern and ("BY" in rule.text or part.start.day == named.start.day)):
        base, asked = day_of(part.start), day_of(part.start) + (asked - base)
    words = moved_rule(rule.text, asked)
    pattern = read_repeat(words, now).rule(asked) if words else rule.pattern
    endless = part.with_changes(recurrence=rule.pattern, extra_starts=())
    is_once = len(days_in_period(endless, day_of(part.start) + relativedelta(years=rule.interval), rule.frequency)) < 2
    if is_once and Schedule.of(pattern, asked, part.timezone).first_match() == asked:
        return moved_in_months(part, pattern, base, asked)
    return shifted(part, asked - base)


def _falls_on(event: Event, day: date) -> bool:
    """Whether the series' pattern has that day, even before its start or after its end."""
    rule = rule_of(event)
    if rule is None or rule.interval > 1 or rule.frequency in ("MONTHLY", "YEARLY"):
        return bool(originals_on(event, day))
    if rule.weekdays:
        return any(weekday == day.weekday() for weekday, _ in rule.weekdays)
    return rule.frequency != "WEEKLY" or day.weekday() == event.start.weekday()


# Step 2: other times.


def _retimed(part: Event, planned: Event, sample: Event, edit: Edit) -> Event:
    """A form sends every time, so one that is sent back with another that changes is not set in the other parts."""
    typed, is_same_day = edit.read_time("start_time"), day_of(sample.start) == day_of(planned.start)
    new_clock, new_length = clock_of(sample.start) != clock_of(planned.start), sample.wall_length != planned.wall_length
    sets_clock = new_clock or "time" in edit.clear or (typed and typed.clock and is_same_day and not new_length)
    sets_length = new_length or (not typed and edit.given.given("end_time", "duration_minutes"))
    sets_zone = sets_clock or sample.timezone != planned.timezone or (edit.given.timezone and not typed)
    start = at_time_of(sample.start, part.start) if sets_clock else part.start
    takes_length = is_timed(start) != sample.all_day and (sets_length or is_timed(start) == part.all_day)
    end = start + (sample.wall_length if takes_length else part.wall_length)
    part = part if (start, end) == (part.start, part.end) else part.with_changes(start=start, end=end)
    return part.with_changes(timezone=sample.timezone) if sets_zone else part


def _with_end_kept(old: Event, new: Event) -> Event:
    """UNTIL moves with the start, within its week, so that the series neither loses its last date nor gains one."""
    was, rule = old.schedule(), rule_of(new)
    if not (was and rule):
        return new
    if new.start != old.start and rule.pattern == was.rule.pattern and was.first_match() == old.start:
        _check_start_on_rule(new)
    shift = as_datetime(new.start) - as_datetime(old.start)
    if new.start.isocalendar()[:2] != old.start.isocalendar()[:2]:
        shift -= day_of(new.start) - day_of(old.start)
    new = new.with_changes(recurrence=rule.ending_as(was.rule)) if rule != was.rule else new
    if not was.rule.until or (not shift and (new.timezone, new.all_day) == (old.timezone, old.all_day)):
        return new
    return ending_at(new, (as_datetime(was.last_start()) if rule == was.rule else was.last()) + shift)


def _check_start_on_rule(new: Event) -> None:
    if on_its_rule(new).start != new.start:
        text = f"The rule {new.recurrence} does not fall on {spoken(new.start)}. Give a recurrence that does."
        repeats = rule_words(new.recurrence or "", new.zone)
        plain = f"It repeats {repeats}, which does not fall on {spoken(new.start)}. Change how it repeats too."
        raise invalid(text, "recurrence", plain=plain)


# Step 3: another rule.


def _with_new_rule(
    olds: Sequence[Event], parts: Sequence[Event], named: Event, repeat: TypedRepeat, asked: date | None
) -> list[Event | None]:
    """One rule runs from the first part to the end of the last. Each part takes its dates until the next begins."""
    old, lead = _as_one(olds, olds[0]), parts[0]
    if asked:
        lead = on_day(lead, asked if repeat.start_day else _first_day(day_of(lead.start), repeat, asked))
    given, was = parse_rule(repeat.rule(asked or day_of(lead.start))), rule_of(named)
    lead = lead.with_changes(recurrence=given.text, extra_starts=(), exceptions={})
    keeps_end = repeat.keeps_end or (was and given.text == was.text)
    if keeps_end and not asked and all((rule := rule_of(each)) and rule.pattern == given.pattern for each in olds):
        return [_with_end_kept(one, other) for one, other in zip(olds, parts, strict=True)]
    if (rule := rule_of(old)) and rule.pattern == given.pattern and on_its_rule(old) is old:
        _check_start_on_rule(lead)
    elif not rule or rule.pattern != given.pattern:
        lead = on_its_rule(lead, in_words=repeat.is_phrase)
    lead = _with_end_kept(old, lead) if keeps_end else lead
    rest: Event | None = as_series(lead, lead.recurrence)
    shares: list[Event | None] = []
    for before, part, following in zip(olds, parts, [*olds[1:], None], strict=True):
        share = rest
        if rest and following:
            share, rest = split_at(rest, as_datetime(_takes_over_on(before, following, rest)))
        own = share and on_day(part, day_of(share.start)).with_changes(recurrence=share.recurrence)
        if share and own and part is parts[0]:
            own = own.with_changes(start=share.start, end=share.end)
        elif share and own and (schedule := share.schedule()) and schedule.rule.until:  # It has its own time of day.
            own = ending_at(own, datetime.combine(schedule.last_start(), time(23, 59, 59)))
        shares.append(own or _beyond_the_rule(before, part))
    return shares


def _takes_over_on(earlier: Event, later: Event, new: Event) -> date:
    """The later part's first day under the new rule. If Fridays become Tuesdays, that is before its first Friday."""
    first = day_of(later.start)
    if not (rule := rule_of(later)):
        return first
    had, gets = (days_in_period(each, first, rule.frequency) for each in (later, new))
    day = min([first, *gets])
    return day if len(had) == len(gets) and not next(originals(earlier, as_datetime(day)), None) else first


def _beyond_the_rule(old: Event, part: Event) -> Event | None:
    """A part that the new rule gives no date stays for its edited and extra occurrences, as an unsplit series does."""
    own = [each for each in (*map(from_iso, old.exceptions), *old.extra_starts) if not is_cancelled(old, each)]
    if not own:
        return None
    first = on_day(part, day_of(min(own)))
    return first.with_changes(recurrence=None, extra_starts=(first.start,))


def _as_one(parts: Sequence[Event], part: Event) -> Event:
    """One of the parts, with a rule that ends where the whole series does."""
    own, rules, last = rule_of(part), [rule_of(each) for each in parts], parts[-1].schedule()
    if len(parts) == 1 or not (own and last):
        return part
    if all(each and each.count for each in rules):
        return part.with_changes(recurrence=own.ending(count=sum(each.count or 0 for each in rules if each)))
    if last.rule.count or last.rule.until:
        return ending_at(part, at_time_of(part.start, last.last()))
    return part.with_changes(recurrence=own.pattern)


def _first_day(first: date, repeat: TypedRepeat, asked: date) -> date:
    """A day near the series' first from which the new rule falls on `asked`."""
    rule = parse_rule(repeat.rule(asked))
    if rule.frequency in ("MONTHLY", "YEARLY"):
        step = rule.interval * (12 if rule.frequency == "YEARLY" else 1)
        steps = ((asked.year - first.year) * 12 + asked.month - (first.month if step < 12 else 1)) // step
        days = (asked - relativedelta(months=back * step) for back in range(max(steps, 0), -1, -1))
        # A phrase falls back to a short month's last day, where an RRULE would take that day for its own.
        return next(day for day in days if day.day == asked.day or repeat.is_phrase)
    if rule.frequency == "WEEKLY":
        monday = first - DAY * first.weekday()
        return monday + DAY * ((asked - monday).days % (7 * rule.interval))
    return first + DAY * ((asked - first).days % (rule.interval if rule.frequency == "DAILY" else 1))

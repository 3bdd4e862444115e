"""A recurring task's later dates, by its `repeat_mode`. `completion.py` decides whether to store a successor."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from dayloom_tasks.models import Repeat, Task
from dayloom_tasks.series import DueDates, with_details_of, with_undated_rule
from dayloom_time.moments import DAY, NEVER, When, as_datetime, day_of, instant, is_timed, seen_from, wall_at, wall_in
from dayloom_time.repeats import read_repeat
from dayloom_time.rules import FREQUENCIES, Rule, parse_rule
from dayloom_time.schedule import Schedule

_SECOND = timedelta(seconds=1)
_NIGHT_ENDS = 4  # The hour until which the tick of yesterday's task counts for yesterday.
_UNITS = {frequency: unit for unit, frequency in FREQUENCIES.items()}


def at_next_date(task: Task, done: int, viewer: ZoneInfo) -> Task | None:
    """The task, open again and moved on, if it was done at that instant. None if its series ends with it."""
    task = with_undated_rule(task, wall_at(done, viewer).date(), viewer)
    if not (task.repeat and task.due):
        return None
    zone = ZoneInfo(task.repeat.timezone)
    done_at = wall_at(done, zone if is_timed(task.repeat.first) else viewer)
    if task.mode == "after_completion":
        repeat = _counted_from(task.repeat, done_at)
    else:
        repeat = _on_the_rule(task, task.repeat, _last_passed(task, task.repeat, done_at))
    if repeat is None:
        return None
    moved = task.due_on(repeat.current, zone).with_changes(
        status="pending",
        completed_at=None,
        start_date=task.start_date and day_of(repeat.current) - DAY * (repeat.lead_days or 0),
        repeat=repeat,
    )
    return with_details_of(moved, repeat.current)


def skipped_dates(task: Task, following: Task | None, viewer: ZoneInfo) -> list[When]:
    """The rule's dates between a task and what `at_next_date` made of it."""
    if not task.repeat or task.mode != "skip_missed":
        return []
    end = as_datetime(following.repeat.current) if following and following.repeat else datetime.max
    return list(_starts(task, task.repeat, as_datetime(task.repeat.current) + _SECOND, end - _SECOND, viewer))


def later_dates(task: Task, now: datetime, viewer: ZoneInfo, first: int, last: int) -> Iterator[When]:
    """The dates of its successors that touch the span between two instants, if each is done when it is due."""
    if not (task.repeat and (due := task.due_in(viewer))) or task.completed:
        return iter(())
    repeat: Repeat | None = task.repeat
    zone = ZoneInfo(task.repeat.timezone) if is_timed(task.repeat.first) else viewer
    if task.mode == "after_completion":
        repeat = _counted_from(task.repeat, wall_at(max(instant(due, viewer), instant(now, viewer)), zone))
        since = as_datetime((repeat or task.repeat).current)
    else:
        since = as_datetime(_last_passed(task, task.repeat, wall_at(instant(due, viewer), zone))) + _SECOND
    if task.mode == "skip_missed":  # The days before today are missed already.
        first = max(first, instant(now.date(), viewer))
    begins = wall_at(first, zone) if is_timed(task.repeat.first) else as_datetime(wall_at(first, zone).date())
    return _starts(task, repeat, max(since, begins), wall_at(min(last, NEVER), zone), viewer) if repeat else iter(())


def _starts(task: Task, repeat: Repeat, since: datetime, until: datetime, viewer: ZoneInfo) -> Iterator[When]:
    dates = DueDates.of(task, repeat)
    return (seen_from(viewer, each, dates.zone) for each in dates.between(since, until))


def _last_passed(task: Task, repeat: Repeat, done_at: datetime) -> When:
    """The next date is the first after this."""
    if task.mode == "every_date":  # However long ago that was: a missed bill is still owed.
        return repeat.current
    zone = ZoneInfo(repeat.timezone)
    # A task that was brought forward still stands for its date on the rule.
    latest = max(done_at, *map(as_datetime, (repeat.current, wall_in(task.due_in(zone) or done_at, zone))))
    dates = DueDates.of(task, repeat)
    if dates.schedule.rule.within_days:
        return latest
    # A tick soon after last night's time is for last night, and leaves tonight's to come.
    coming = dates.after(latest)
    if isinstance(coming, datetime) and latest - as_datetime(dates.on_rule_before(coming) or latest) <= coming - latest:
        return latest
    if task.due == repeat.current == day_of(done_at) - DAY and done_at.hour < _NIGHT_ENDS:
        return repeat.current
    return datetime.combine(latest, time(23, 59, 59))


def _on_the_rule(task: Task, repeat: Repeat, passed: When) -> Repeat | None:
    due = DueDates.of(task, repeat).after(passed)
    return repeat.model_copy(update={"current": due}) if due else None


def _counted_from(repeat: Repeat, done_at: datetime) -> Repeat | None:
    """A new series, which begins one step after that day. It keeps its time of day, and its end."""
    was = Schedule.of(repeat.rule, repeat.first, repeat.timezone)
    left = was.rule.count and was.rule.count - was.matches_before(repeat.current) - 1
    if left is not None and left < 1:
        return None
    start: When = done_at.date()
    if isinstance(repeat.first, datetime):
        start = done_at.replace(second=0) if was.rule.within_days else datetime.combine(done_at, repeat.first.time())
    due = Schedule(_pattern_from(was, start), start, was.zone).after(start)
    if due is None or (was.rule.until and as_datetime(due) > was.last()):
        return None
    pattern = _pattern_from(was, due)
    rule = pattern.ending(count=left) if left else pattern.ending_as(was.rule)
    return repeat.model_copy(update={"rule": rule, "first": due, "current": due})


def _pattern_from(was: Schedule, start: When) -> Rule:
    """The rule without its end. If it only means "every so many months", its day of the month is that of `start`."""
    pattern = parse_rule(was.rule.pattern)
    if pattern.frequency not in ("MONTHLY", "YEARLY"):
        return pattern
    plain = read_repeat(
        f"every {pattern.interval} {_UNITS[pattern.frequency]}s", as_datetime(start).replace(tzinfo=was.zone)
    )
    as_typed = parse_rule(plain.rule(day_of(was.first)))
    is_plain = "BY" not in pattern.text or replace(pattern, text="") == replace(as_typed, text="")
    return parse_rule(plain.rule(day_of(start))) if is_plain else pattern

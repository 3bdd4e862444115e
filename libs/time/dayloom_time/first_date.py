"""When a task that is typed with a repeat is first due."""

from datetime import datetime

from dayloom_time.moments import When, day_of
from dayloom_time.phrases import Typed
from dayloom_time.repeats import TypedRepeat
from dayloom_time.schedule import Schedule


def first_date(repeat: TypedRepeat, due: Typed | None = None) -> When:
    """The day that `due` names, or else the repeat's first date that is not over. A time is on the wall clock."""
    zone, now = repeat.now.tzinfo, repeat.now.replace(tzinfo=None, second=0, microsecond=0)
    assert zone
    typed = repeat.start(due, "due_date")
    start = typed.wall(zone, now.date()) if typed else now.date()
    if due and due.day and not repeat.start_day:
        return start
    schedule = Schedule.of(repeat.rule(day_of(start)), start, str(zone))
    if schedule.rule.within_days and not isinstance(start, datetime):
        return max(now, datetime.combine(start, now.time()))
    first = schedule.first_match() or start
    if isinstance(first, datetime) and first < now and not repeat.start_day:
        return next(Schedule.of(schedule.rule.pattern, first, str(zone)).starts(now), first)
    return first

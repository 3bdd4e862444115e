"""TickTick's backup. Its priorities and statuses are numbers of its own, and it writes a whole day as a time."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from dayloom_errors import quoted
from dayloom_ical.rules import until_as_day
from dayloom_ical.times import day_beginning_at, nearest_day
from dayloom_tasks.formats.cells import YES, normalized, plain_number
from dayloom_tasks.formats.task_row import TaskRow
from dayloom_time.moments import DAY, When, day_of, is_timed, spoken
from dayloom_time.words import Warn

_SCALES = {
    "priority": {"0": "", "1": "low", "3": "medium", "5": "high"},
    "status": {"0": "pending", "1": "completed", "2": "completed", "-1": "cancelled"},  # 2 is archived.
}
_OWN_RULE_PART = r";TT_SKIP=[^;]*"  # It only skips holidays or weekends.


def from_ticktick(row: TaskRow, home: ZoneInfo, warn: Warn) -> TaskRow:
    """A row as it was read from the table, with what TickTick means by it. `home` is the user's zone."""
    texts, dates, zone = dict(row.texts), dict(row.dates), row.zone or home
    for name, scale in _SCALES.items():
        if (given := plain_number(row.get(name)).removesuffix(".0")) in scale:
            texts[name] = scale[given]
        elif given:
            warn(f"{name} {quoted(given)} is not one of TickTick's, and is left out.")
            del texts[name]
    if normalized(row.get("kind")) == "note":
        warn("It is a note in TickTick, and is imported as a task.")
    all_day, floating = (normalized(row.get(name)) in YES for name in ("all_day", "floating"))
    for name in ("start_date", "due_date"):
        if isinstance(when := dates.get(name), datetime) and all_day:
            dates[name] = day_beginning_at(when, [zone]) or _day_meant(when, row.zone)
        elif isinstance(when, datetime) and floating:  # The same time on the clock, wherever the user is.
            dates[name] = when.astimezone(zone).replace(tzinfo=home)
    start, due = dates.get("start_date"), dates.get("due_date")
    if start and (due is None or due == start):  # A task with one date has it in both columns.
        dates |= {"start_date": None, "due_date": start}
    elif start and due and all_day and not is_timed(due) and day_of(start) < due:
        dates["due_date"] = due - DAY
        warn(f"TickTick ends several whole days at the midnight after the last, so it is due {spoken(due - DAY)}.")
    if own := re.findall(_OWN_RULE_PART, row.get("recurrence")):
        texts["recurrence"] = re.sub(_OWN_RULE_PART, "", row.get("recurrence"))
        warn(f"Its rule has TickTick's own {quoted(''.join(own)[1:])}, which is left out.")
    if (last := dates.get("due_date")) and all_day and row.get("recurrence"):
        texts["recurrence"] = until_as_day(texts["recurrence"].strip(), last, [zone], warn)
    # TickTick has made the next task of a completed one itself.
    return replace(row, texts=texts, dates=dates, zone=None if floating else row.zone, completion_settled=True)


def _day_meant(moment: datetime, zone: ZoneInfo | None) -> When:
    """The day of a time that is not midnight in the task's zone: another zone's midnight, if it is on the hour."""
    utc = moment.astimezone(UTC)
    return moment.astimezone(zone).date() if zone and utc.minute % 15 else nearest_day(utc)

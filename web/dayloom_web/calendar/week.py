"""The week view."""

from datetime import date

from dayloom_contract.events import EventRecord
from dayloom_contract.shown_events import NOT_ALL_SHOWN, shown_events
from dayloom_contract.source_keys import MIRROR, PLAN, mirrored_task
from dayloom_time.clock import Clock
from dayloom_time.moments import DAY, FIRST_YEAR, LAST_YEAR, day_of
from dayloom_time.phrases import read_when
from dayloom_web.calendar import grid
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render
from dayloom_web.wording import day_and_month

_FIRST_DAY, _LAST_DAY = date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 31)


def view(context: PageContext, query: Form) -> str:
    now = context.clock.now()
    chosen = chosen_day(query, context.clock)
    days = [chosen + DAY * (index - chosen.weekday()) for index in range(7)]
    records, more = shown_events(context.client, days[0], min(days[-1], _LAST_DAY))
    events = [grid.LocalEvent.of(record, context.clock.zone) for record in records]
    return render(
        "calendar/week.html",
        title=_title(days[0], days[-1]),
        now=now.replace(tzinfo=None),
        now_minutes=grid.minutes_into(now.date(), now),
        chosen=chosen,
        previous=max(chosen - 7 * DAY, _FIRST_DAY),
        following=min(chosen + 7 * DAY, _LAST_DAY),
        days=[(day, grid.boxes(events, day), context.settings.work_hours.week[day.weekday()]) for day in days],
        bars=grid.bars(events, days[0]),
        notice=NOT_ALL_SHOWN if more else "",
        kind_of=_kind,
        task_of=mirrored_task,  # A deadline is edited through its task: the mirror would undo a change to the event.
    )


def chosen_day(query: Form, clock: Clock) -> date:
    now = clock.now()
    return day_of(read_when("date", query["date"] or "today", now).wall(clock.zone, now.date()))


def _kind(event: EventRecord) -> str:
    key = event["source_key"] or ""
    return "deadline" if key.startswith(MIRROR) else "block" if key.startswith(PLAN) else "meeting"


def _title(first: date, last: date) -> str:
    if first.month == last.month:
        return f"{first.day} – {last.day} {last:%B %Y}"
    year = "" if first.year == last.year else f" {first.year}"
    return f"{day_and_month(first)}{year} – {day_and_month(last)} {last.year}"

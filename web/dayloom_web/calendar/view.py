"""The calendar as a week, a day or a month."""

from datetime import date
from typing import cast

from dayloom_contract.events import EventRecord
from dayloom_contract.operations import ListCalendars, ListComingDates, ShowDays
from dayloom_contract.shown_events import NOT_ALL_SHOWN
from dayloom_contract.source_keys import CALENDAR_OF, MIRROR, PLAN, mirrored_task
from dayloom_contract.tasks import ListTasks
from dayloom_errors import DayloomError
from dayloom_routines.mirror import deadline_fields, is_shown
from dayloom_web.calendar import grid
from dayloom_web.calendar.calendars import hidden_names
from dayloom_web.calendar.periods import Period
from dayloom_web.calendar.times import usual_start
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render

_MOST_IN_TRAY = 30


def view(context: PageContext, query: Form) -> str:
    now, period = context.clock.now(), Period.asked(query, context)
    first, last = period.bounds
    shown = context.client.run(ShowDays(first=first, last=last))
    records = shown["events"]
    records += _coming_deadlines(context, first, last, records)
    calendars = {each["name"]: each for each in context.client.run(ListCalendars())}
    names = hidden_names(query, calendars.values())
    hidden = list(dict.fromkeys(names.values()))
    events = [grid.LocalEvent.of(each, context.clock.zone) for each in records if each["calendar"] not in hidden]
    layout: dict[str, object]
    if period.unit == "month":
        layout = {"weeks": [(days, *grid.month_row(events, days)) for days in period.rows]}
    else:
        [days], working = period.rows, context.settings.work_hours.week
        layout = {
            "days": [(day, grid.boxes(events, day), working[day.weekday()]) for day in days],
            "bars": grid.bars((each for each in events if each.fills_a_day), days),
            "now_minutes": grid.minutes_into(now.date(), now),
        }
    return render(
        "calendar/month.html" if period.unit == "month" else "calendar/week.html",
        **layout,
        period=period,
        now=now.replace(tzinfo=None),
        usual_start=usual_start(period.chosen, now),
        notice=NOT_ALL_SHOWN if shown["more"] else "",
        calendars=calendars,
        hidden=hidden,
        renamed=[(old, new) for old, new in names.items() if old != new],
        tray_is_open=bool(query["tray"]),
        hidden_events=len(records) - len(events),
        kind_of=_kind,
        task_of=mirrored_task,  # A deadline is edited through its task: the mirror would undo a change to the event.
    )


def _coming_deadlines(context: PageContext, first: date, last: date, shown: list[EventRecord]) -> list[EventRecord]:
    """The calendar holds only a repeating task's next deadline, so its other dates are drawn as if they were events."""
    try:
        tasks = context.client.run(ListComingDates(first=first, last=last))
    except DayloomError:  # The calendar is shown while the tasks are down.
        return []
    mirrored = {(each["source_key"], each["start_time"]) for each in shown}
    events = []
    for task in filter(is_shown, tasks):
        key = f"{MIRROR}{task['id']}"
        for due in task["dates"]:
            fields = deadline_fields({**task, "due_date": due})
            if (key, fields["start_time"]) not in mirrored:
                own = {"id": key, "source_key": key, "occurrence": due, "all_day": "T" not in fields["start_time"]}
                own["forecast"] = due != task["due_date"]
                events.append(cast(EventRecord, {**fields, **own, "calendar": CALENDAR_OF[MIRROR], "location": None}))
    return events


def _kind(event: EventRecord) -> str:
    key = event["source_key"] or ""
    return "deadline" if key.startswith(MIRROR) else "block" if key.startswith(PLAN) else "meeting"


def tray(context: PageContext, query: Form) -> str:
    """The open tasks beside the calendar, from which time is booked."""
    if not query["open"]:
        return ""
    words = query["words"] if any(map(str.isalnum, query["words"])) else None
    tasks, more = context.first_records(_MOST_IN_TRAY, ListTasks, status="open", query=words)
    today = context.clock.now().date()
    return render("calendar/tray.html", tasks=tasks, more=more, words=words, today=today, view=query["view"])

"""The copy that a phone keeps, and shows when it cannot reach Dayloom. It is a whole page: see `static/keeping.js`."""

from dayloom_contract.operations import ShowDays
from dayloom_contract.source_keys import mirrored_task
from dayloom_contract.tasks import ListTasks
from dayloom_time.moments import DAY, day_of, from_iso, instant
from dayloom_web.area import Area
from dayloom_web.calendar.grid import LocalEvent
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render

_DAYS_AHEAD, _MOST_TASKS = 7, 200


def copy(context: PageContext, _: Form) -> str:
    """It may be read days later, so it has dates and never "Today". A task is in each day on which it is due."""
    today, zone = context.clock.now().date(), context.clock.zone
    days = [today + each * DAY for each in range(-1, _DAYS_AHEAD + 1)]
    first, last = str(days[0]), str(days[-1])
    shown = context.client.run(ShowDays(first=days[0], last=days[-1]))
    records = (each for each in shown["events"] if not (mirrored_task(each["source_key"]) or each.get("declined")))
    events = [LocalEvent.of(each, zone) for each in records]
    tasks, more_tasks = context.first_records(_MOST_TASKS, ListTasks, status="open")
    dated, more_due = context.first_records(_MOST_TASKS, ListTasks, status="open", due_from=first, due_to=last)
    due = [(from_iso(when), task) for task in dated for when in task.get("dates", [task["due_date"] or ""])]
    due.sort(key=lambda each: instant(each[0], zone))
    return render(
        "offline.html",
        files="/kept",
        zone=zone.key,
        days={day: [each for each in events if each.start.date() <= day <= each.last_day] for day in days},
        due={day: [each for each in due if day_of(each[0]) == day] for day in days},
        more_in_days=shown["more"] or more_due,
        tasks=[each for each in tasks if not first <= (each["due_date"] or "")[:10] <= last],
        more_tasks=more_tasks,
    )


AREA = Area(views={"offline/copy": copy})

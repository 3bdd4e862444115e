"""The open tasks beside the calendar, from which time is booked."""

from dayloom_contract.tasks import ListTasks
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render

MOST_TASKS = 30


def tray(context: PageContext, query: Form) -> str:
    if not query["open"]:
        return ""
    words = query["words"] if any(map(str.isalnum, query["words"])) else None
    tasks, more = context.first_records(MOST_TASKS, ListTasks, status="open", query=words)
    today = context.clock.now().date()
    return render("calendar/tray.html", tasks=tasks, more=more, words=words, today=today, view=query["view"])

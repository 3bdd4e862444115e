"""The small month from which a date is picked. It follows what is typed above it."""

from dayloom_errors import DayloomError
from dayloom_time.moments import day_of
from dayloom_time.phrases import read_range
from dayloom_web.calendar.periods import Period
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render


def picker(context: PageContext, query: Form) -> str:
    """A date is read as the start of a listing is: a month's name will do, and the nearest year is meant."""
    now = context.clock.now()
    try:
        typed, _ = read_range(("date", ""), query["date"].strip() or "today", None, now)
    except DayloomError:
        typed = None
    month = Period("month", day_of(typed or now))
    return render("calendar/picker.html", month=month, understood=bool(typed), today=now.date(), view=query["view"])

"""The parts of the calendar service, as its process puts them together."""

from functools import partial

from dayloom_calendar import reminders
from dayloom_calendar.booked_tasks import booked_tasks
from dayloom_calendar.calendar_routes import change_calendar, list_calendars
from dayloom_calendar.deleted_occurrences import deleted_occurrences
from dayloom_calendar.feed import feed
from dayloom_calendar.service import Calendar
from dayloom_calendar.shown_days import shown_days
from dayloom_contract import events
from dayloom_records.backend import Definition, Endpoint
from dayloom_records.reminders import list_reminders
from dayloom_records.sync.routes import SYNC_ROUTES

_ROUTES: dict[tuple[str, str], Endpoint] = {
    ("GET", "/feed"): feed,
    ("GET", "/booked-tasks"): booked_tasks,
    ("GET", "/deleted-occurrences"): deleted_occurrences,
    ("GET", "/shown-days"): shown_days,
    ("GET", "/calendars"): list_calendars,
    ("POST", "/calendars"): change_calendar,
    ("GET", "/reminders"): partial(list_reminders, reminders.candidates, reminders.occasions),
    **SYNC_ROUTES,
}
DEFINITION = Definition("calendar", Calendar, events.TOOLS, _ROUTES)

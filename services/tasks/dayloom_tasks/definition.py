"""The parts of the tasks service, as its process puts them together."""

from functools import partial

from dayloom_contract import tasks
from dayloom_records.backend import Definition, Endpoint
from dayloom_records.reminders import list_reminders
from dayloom_records.sync.routes import SYNC_ROUTES
from dayloom_tasks import reminders
from dayloom_tasks.service import Tasks

_ROUTES: dict[tuple[str, str], Endpoint] = {
    ("GET", "/reminders"): partial(list_reminders, reminders.candidates, reminders.occasions),
    **SYNC_ROUTES,
}
DEFINITION = Definition("tasks", Tasks, tasks.TOOLS, _ROUTES)

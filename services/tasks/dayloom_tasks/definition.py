"""The parts of the tasks service, as its process puts them together."""

from typing import Any

from dayloom_contract import tasks
from dayloom_contract.operations import GetSeriesZone, ListComingDates, ListTasksToPlan
from dayloom_records.backend import Definition, in_transaction
from dayloom_records.reminders import reminders_operation
from dayloom_records.sync.operations import sync_operations
from dayloom_records.transfer.operations import Formats, transfer_operations
from dayloom_tasks import reminders
from dayloom_tasks.listing import repeating_tasks
from dayloom_tasks.service import Tasks
from dayloom_tasks.to_plan import tasks_to_plan
from dayloom_time.moments import is_timed


def _formats() -> Formats:
    from dayloom_tasks.formats import FORMATS

    return FORMATS


def _sync_format() -> tuple[Any, Any]:
    from dayloom_records.sync.calendar_texts import CalendarTexts
    from dayloom_tasks.formats.syncing import FORMAT

    return FORMAT, CalendarTexts


def _series_zone(service: Tasks, asked: GetSeriesZone) -> str | None:
    repeat = service.load(asked.task_id).content.repeat
    return repeat.timezone if repeat and is_timed(repeat.first) else None


_OPERATIONS = [
    reminders_operation(reminders.candidates, reminders.occasions),
    in_transaction(ListComingDates, repeating_tasks),
    in_transaction(GetSeriesZone, _series_zone),
    in_transaction(ListTasksToPlan, tasks_to_plan),
    *transfer_operations(_formats),
    *sync_operations(_sync_format),
]
DEFINITION = Definition("tasks", Tasks, tasks.TOOLS, _OPERATIONS)

"""Time that the user booked for a task by hand: each occurrence of an event that links to it."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import date, tzinfo

from dayloom_client.gateway import GatewayClient
from dayloom_contract.events import EventRecord, ListEvents
from dayloom_contract.links import link_to
from dayloom_contract.operations import ListBookedTasks
from dayloom_contract.source_keys import routine_calendar
from dayloom_routines.planning.blocks import span_of
from dayloom_routines.planning.feasibility import Slot
from dayloom_time.moments import DAY, FIRST_YEAR, from_iso

_DAYS_AHEAD = 366  # A series may have no end.
_MINUTES_IN_A_DAY_OF_WORK = 8 * 60


@dataclass(frozen=True)
class Booking:
    event: EventRecord
    slot: Slot

    @property
    def minutes(self) -> int:
        if not self.event["all_day"]:
            return self.slot.end - self.slot.start
        days = (from_iso(self.event["end_time"]) - from_iso(self.event["start_time"])).days + 1
        return days * _MINUTES_IN_A_DAY_OF_WORK


def read_bookings(client: GatewayClient, task_ids: Container[int], today: date, zone: tzinfo) -> list[Booking]:
    booked = (each for each in client.run(ListBookedTasks()) if each in task_ids)
    return [booking for each in booked for booking in _bookings_of(client, each, today, zone)]


def _bookings_of(client: GatewayClient, task_id: int, today: date, zone: tzinfo) -> Iterator[Booking]:
    """Deadlines and blocks link to their task too, but the user did not book them, so they are left out."""
    first, last = f"{FIRST_YEAR}-01-01", str(today + DAY * _DAYS_AHEAD)
    for event in client.records(ListEvents, linked_to=link_to("task", task_id), start_date=first, end_date=last):
        booking = Booking(event, Slot(task_id, *span_of(event, zone)))
        if booking.minutes and not (routine_calendar(event["source_key"]) or event.get("declined")):
            yield booking

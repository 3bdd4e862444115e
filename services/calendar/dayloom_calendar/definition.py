"""The parts of the calendar service, as its process puts them together, and its own small operations."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from sqlalchemy import select

from dayloom_calendar import reminders
from dayloom_calendar.deleted_occurrences import deleted_occurrences
from dayloom_calendar.feed import feed
from dayloom_calendar.listing import EventListing
from dayloom_calendar.outline import EventOutline
from dayloom_calendar.service import Calendar
from dayloom_contract import events, operations
from dayloom_contract.links import linked_ids
from dayloom_contract.shown_events import shown_events
from dayloom_contract.source_keys import mirrored_task, routine_calendar
from dayloom_records.backend import Definition, in_transaction
from dayloom_records.listings.paging import preview
from dayloom_records.reminders import reminders_operation
from dayloom_records.storage.queries import linking_to
from dayloom_records.storage.tables import records
from dayloom_records.sync.operations import sync_operations
from dayloom_records.transfer.operations import Formats, transfer_operations
from dayloom_serving.operations import Handler


def _listed(calendar: Calendar, **filters: Any) -> Iterator[events.EventRecord]:
    listing = EventListing(calendar.store, calendar.calendars, events.ListEvents(**filters), calendar.now)
    return (preview(row)[0] for _, row in calendar.rows(listing, None))


def _show_days(calendar: Calendar, asked: operations.ShowDays) -> events.ShownEvents:
    return shown_events(partial(_listed, calendar), asked.first, asked.last)


def _events_between(calendar: Calendar, asked: operations.ListEventsBetween) -> list[events.EventRecord]:
    return list(_listed(calendar, start_date=asked.start_date, end_date=asked.end_date))


def _nearest_events(calendar: Calendar, asked: operations.ListNearestEvents) -> list[events.EventRecord]:
    among = linking_to(calendar.store, asked.linked_to)
    among += [select(records.c.id).filter_by(id=asked.event_id)] if asked.event_id else []
    found: dict[int, events.EventRecord] = {}
    for filters in (
        events.ListEvents(query=asked.query, start_date="today"),
        events.ListEvents(query=asked.query, newest_first=True),
    ):
        listing = EventListing(calendar.store, calendar.calendars, filters, calendar.now, among, each_once=True)
        rows = (row for _, row in calendar.rows(listing, None) if row["id"] not in found)
        wanted = (row for row in rows if asked.event_id or not mirrored_task(row["source_key"]))
        found |= {row["id"]: preview(row)[0] for row in islice(wanted, asked.limit - len(found))}
    return list(found.values())


def _booked_tasks(calendar: Calendar, _: operations.ListBookedTasks) -> list[int]:
    links = calendar.store.links
    query = select(links.c.link, records.c.source_key).join(records, records.c.id == links.c.id)
    rows = calendar.store.connection.execute(query.where(~records.c.trashed))
    return sorted(set(linked_ids((link for link, key in rows if not routine_calendar(key)), "task")))


def _add_calendar(calendar: Calendar, asked: operations.AddCalendar) -> str:
    calendar.store.count_other_change()
    return calendar.calendars.add(asked.name).name


def _change_calendar(calendar: Calendar, asked: operations.ChangeCalendar) -> events.CalendarRow:
    changes = {name: value for name, value in vars(asked).items() if value is not None}
    del changes["service"], changes["calendar"]
    calendar.store.count_other_change()
    changed = calendar.calendars.change(calendar.calendars.existing(asked.calendar), **changes)
    return next(row for row in calendar.calendars.rows() if row["name"] == changed.name)


def _formats() -> Formats:
    from dayloom_calendar.formats import FORMATS

    return FORMATS


def _sync_format() -> tuple[Any, Any]:
    from dayloom_calendar.formats.syncing import FORMAT
    from dayloom_records.sync.calendar_texts import CalendarTexts

    return FORMAT, CalendarTexts


_OPERATIONS = [
    in_transaction(operations.ListCalendars, lambda calendar, _: calendar.calendars.rows()),
    in_transaction(operations.AddCalendar, _add_calendar),
    in_transaction(operations.ChangeCalendar, _change_calendar),
    in_transaction(operations.ShowDays, _show_days),
    in_transaction(operations.ListEventsBetween, _events_between, long=True),
    in_transaction(operations.ListNearestEvents, _nearest_events),
    in_transaction(operations.ListBookedTasks, _booked_tasks),
    in_transaction(operations.ListFreeTime, lambda calendar, asked: calendar.free_time(asked.start, asked.end)),
    in_transaction(operations.ListDeletedOccurrences, deleted_occurrences, long=True),
    Handler(operations.GetFeed, feed),
    reminders_operation(reminders.candidates, reminders.occasions),
    *transfer_operations(_formats),
    *sync_operations(_sync_format),
]
DEFINITION = Definition("calendar", Calendar, events.TOOLS, _OPERATIONS, EventOutline)

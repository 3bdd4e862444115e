"""The events of some days in one answer, for the page. Each page of `list_events` would expand every series again."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.responses import Response

from dayloom_calendar.listing import EventListing
from dayloom_contract.events import EventRecord, ListEvents
from dayloom_contract.results import counted, success
from dayloom_errors import invalid
from dayloom_records.backend import Backend
from dayloom_records.listings.paging import preview
from dayloom_serving.guard import respond
from dayloom_serving.stopping import while_wanted

if TYPE_CHECKING:
    from dayloom_calendar.service import Calendar

MOST_BEGUN_EARLIER, MOST_SHOWN = 50, 2_000


async def shown_days(backend: Backend[Any], request: Request) -> Response:
    try:
        first, last = (date.fromisoformat(request.query_params.get(name, "")) for name in ("first", "last"))
    except ValueError:
        raise invalid("first and last must be dates, such as 2027-01-04.") from None

    def work(calendar: "Calendar") -> tuple[list[EventRecord], bool]:
        def listed(**filters: Any) -> Iterator[EventRecord]:
            listing = EventListing(
                calendar.store, calendar.calendars, ListEvents(**filters), calendar.now, calendar.warn
            )
            return (preview(row)[0] for _, row in calendar.rows(listing, None))

        return shown_of(listed, first, last)

    events, more = await while_wanted(request, backend.transact(work))
    return respond(success(events, f"Found {counted(len(events), 'event')}.", more=more))


def shown_of(listed: Callable[..., Iterator[Any]], first: date, last: date) -> tuple[list[EventRecord], bool]:
    """Also whether some are left out. Those that began earlier never crowd out those that begin on these days."""
    listing = listed(start_date=str(first), end_date=str(last))
    events = list(islice(listing, MOST_BEGUN_EARLIER + 1))
    if crowded := len(events) > MOST_BEGUN_EARLIER and events[-1]["start_time"] < str(first):
        events.pop()
        listing = listed(start_date=str(first), end_date=str(last), starts_within=True)
    events += islice(listing, MOST_SHOWN - len(events))
    return events, crowded or next(listing, None) is not None

"""The events that a person is shown for some days. One series can put thousands on a day."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from itertools import islice
from typing import Any

from dayloom_contract.client import GatewayClient
from dayloom_contract.events import EventRecord, ListEvents

MOST_BEGUN_EARLIER, MOST_SHOWN = 50, 2_000
NOT_ALL_SHOWN = "There are too many events to show them all."


def shown_events(client: GatewayClient, first: date, last: date) -> tuple[list[EventRecord], bool]:
    return shown_of(partial(client.records, ListEvents), first, last)


def shown_of(listed: Callable[..., Iterator[Any]], first: date, last: date) -> tuple[list[EventRecord], bool]:
    """Also whether some are left out. Those that began earlier never crowd out those that begin on these days."""
    listing = listed(start_date=str(first), end_date=str(last))
    events = list(islice(listing, MOST_BEGUN_EARLIER + 1))
    if crowded := len(events) > MOST_BEGUN_EARLIER and events[-1]["start_time"] < str(first):
        events.pop()
        listing = listed(start_date=str(first), end_date=str(last), starts_within=True)
    events += islice(listing, MOST_SHOWN - len(events))
    return events, crowded or next(listing, None) is not None

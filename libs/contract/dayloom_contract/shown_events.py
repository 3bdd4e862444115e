"""The events that a person is shown for some days. One series can put thousands on a day."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice
from typing import Any

from dayloom_contract.events import ShownEvents

MOST_BEGUN_EARLIER, MOST_SHOWN = 50, 2_000
NOT_ALL_SHOWN = "There are too many events to show them all."


def shown_events(listed: Callable[..., Iterator[Any]], first: date, last: date) -> ShownEvents:
    """`listed` takes the filters of `list_events`. Those that began earlier never crowd out the rest."""
    listing = listed(start_date=str(first), end_date=str(last))
    events = list(islice(listing, MOST_BEGUN_EARLIER + 1))
    if crowded := len(events) > MOST_BEGUN_EARLIER and events[-1]["start_time"] < str(first):
        events.pop()
        listing = listed(start_date=str(first), end_date=str(last), starts_within=True)
    events += islice(listing, MOST_SHOWN - len(events))
    return ShownEvents(events=events, more=crowded or next(listing, None) is not None)

"""The occurrences of all events in a window, by start."""

import heapq
from collections.abc import Iterator
from datetime import UTC, tzinfo
from operator import attrgetter
from typing import NamedTuple

from dayloom_calendar.models import INDEX_SLACK, SHELF_REACH, Event
from dayloom_calendar.occurrences import Occurrence, Wanted, as_single, occurrences
from dayloom_common.paging import Key
from dayloom_common.storage.record import Record
from dayloom_common.storage.store import Store
from dayloom_common.storage.terms import Terms
from dayloom_common.storage.walks import Selection, walk_shelf
from dayloom_common.time.moments import NEVER, instant

KEY_SIZE = 3  # Its start, its event's id, and its place in its series.


class Booking(NamedTuple):
    key: Key
    occurrence: Occurrence
    record: Record[Event]

    def event(self) -> Event:
        original = self.occurrence.original
        return self.record.content if original is None else as_single(self.record.content, original)


def agenda(
    store: Store[Event], start: int, end: int, viewer: tzinfo, wanted: Wanted, terms: Terms | None = None
) -> Iterator[Booking]:
    """Reads an event from the index only once the listing has come near its start."""
    selection, earliest = Selection(terms=terms), start - INDEX_SLACK
    shelves = (
        walk_shelf(store, selection, shelf, (earliest - reach,), end + INDEX_SLACK, (earliest, 2 * NEVER))
        for shelf, reach in enumerate(SHELF_REACH)
    )
    waiting: list[tuple[Key, Occurrence, Record[Event], Iterator[Occurrence]]] = []

    def enter_next(record: Record[Event], rest: Iterator[Occurrence]) -> None:
        if each := next(rest, None):
            key = (each.start, record.id, instant(each.original, UTC) if each.original else 0)
            heapq.heappush(waiting, (key, each, record, rest))

    def starting_before(limit: int) -> Iterator[Booking]:
        while waiting and waiting[0][0][0] < limit:
            key, each, record, rest = heapq.heappop(waiting)
            yield Booking(key, each, record)
            enter_next(record, rest)

    for entry in heapq.merge(*shelves, key=attrgetter("position")):
        yield from starting_before(entry.position - INDEX_SLACK)
        enter_next(entry.record, occurrences(entry.record.content, start, end, viewer, wanted))
    yield from starting_before(end)

"""The occurrences of all events in a window, by start."""

import heapq
from collections.abc import Iterator
from datetime import UTC, tzinfo
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from dayloom_calendar.models import INDEX_SLACK, SHELF_REACH, Event
from dayloom_calendar.occurrences import Occurrence, Wanted, as_single, occurrences
from dayloom_common.paging import Key
from dayloom_common.storage.record import Record
from dayloom_common.storage.store import Store
from dayloom_common.storage.terms import Terms
from dayloom_common.storage.walks import PAGE_BATCH, Selection, walk_shelf
from dayloom_common.time.moments import DAY_SECONDS, NEVER, instant

KEY_SIZE = 3  # Its start, its event's id, and its place in its series.
_BATCHES = (PAGE_BATCH, PAGE_BATCH, 1000)  # Every series that is running is on the last shelf, and is read.
_OUTLINE_SECONDS, _OUTLINE_SPANS = 56 * DAY_SECONDS, 20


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
    """An event is read from the index, and then expanded, only once the listing has come near it."""
    selection, earliest = Selection(terms=terms), start - INDEX_SLACK
    shelves = (
        walk_shelf(store, selection, shelf, (earliest - reach,), end + INDEX_SLACK, earliest, _BATCHES[shelf])
        for shelf, reach in enumerate(SHELF_REACH)
    )
    # Each event's next booking and the occurrences after it. Until it is expanded, only a key no later than that.
    waiting: list[tuple[Key, Record[Event], Occurrence | None, Iterator[Occurrence] | None]] = []

    def starting_before(limit: int) -> Iterator[Booking]:
        while waiting and waiting[0][0][0] < limit:
            key, record, current, rest = heapq.heappop(waiting)
            if current:
                yield Booking(key, current, record)
            rest = rest or occurrences(record.content, start, end, viewer, wanted)
            if each := next(rest, None):
                key = (each.start, record.id, instant(each.original, UTC) if each.original else 0)
                heapq.heappush(waiting, (key, record, each, rest))

    for position, last, record in heapq.merge(*shelves, key=itemgetter(0)):
        soonest = position - INDEX_SLACK
        if waiting and waiting[0][0][0] < soonest:
            yield from starting_before(min(soonest, end))
        if position < start and last - position > SHELF_REACH[1]:
            soonest = _soonest_start(record.stored, start, viewer)
        if soonest < end:
            heapq.heappush(waiting, ((soonest, record.id, -NEVER), record, None, None))
    yield from starting_before(end)


def _soonest_start(stored: str, start: int, viewer: tzinfo) -> int:
    """No occurrence that is not over by `start` begins before this."""
    spans = _outline(stored, start - start % _OUTLINE_SECONDS, viewer)
    for begins, ends in spans:
        if ends >= start:
            return begins
    return start


@lru_cache(maxsize=8192)
def _outline(stored: str, start: int, viewer: tzinfo) -> tuple[tuple[int, int], ...]:
    """A series' first spans in some weeks, and then one that stands for all later ones.

    Every listing has to ask each running series when it is next, and this spares expanding them all.
    It depends on the stored text alone, so it cannot go stale.
    """
    end = start + _OUTLINE_SECONDS
    some = islice(occurrences(Event.model_validate_json(stored), start, end, viewer, lambda _: True), _OUTLINE_SPANS)
    spans = [(each.start, each.end) for each in some]
    return (*spans, (spans[-1][0] if len(spans) == _OUTLINE_SPANS else end, 2 * NEVER))

"""What a plan leaves for the user to settle."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from dayloom_contract.events import EventRecord
from dayloom_contract.links import linked_ids
from dayloom_contract.source_keys import routine_calendar
from dayloom_errors import as_written
from dayloom_routines.planning.blocks import Block, span_of
from dayloom_routines.planning.feasibility import Slot, Span
from dayloom_time.moments import at, spoken, spoken_minutes


def overlaps(slot: Slot, span: Span) -> bool:
    return max(slot.start, span[0]) < min(slot.end, span[1])


def under_meetings(pinned: Sequence[Block], events: Sequence[EventRecord], zone: tzinfo) -> Iterator[str]:
    busy = [(event, span_of(event, zone)) for event in events if event["busy"]]
    for block in sorted(pinned, key=lambda block: (block.slot.start, block.slot)):
        over = (event for event, span in busy if event["id"] != block.event["id"] and overlaps(block.slot, span))
        if not block.event["all_day"] and (meeting := next(over, None)):
            yield (
                f"The block that you placed for {as_written(block.event['title'])}, on "
                f"{spoken(at(block.slot.start * 60, zone))}, lies under {as_written(meeting['title'])}. "
                "Move it, or delete it and plan again."
            )


def during_whole_days(slots: Sequence[Slot], events: Sequence[EventRecord], zone: tzinfo) -> Iterator[str]:
    """An all-day event is free unless it is made busy, so a trip and a birthday look the same."""
    for event in events:
        if event["all_day"] and not event["busy"] and not routine_calendar(event["source_key"]):
            span, booked_for = span_of(event, zone), linked_ids(event["links"], "task")
            if during := [slot for slot in slots if overlaps(slot, span) and slot.task_id not in booked_for]:
                work = spoken_minutes(sum(slot.end - slot.start for slot in during))
                first = spoken(at(min(slot.start for slot in during) * 60, zone))
                yield (
                    f"Work is planned during the all-day event {as_written(event['title'])}: {work}, from {first}. "
                    "If you cannot work then, make that event busy and plan again."
                )

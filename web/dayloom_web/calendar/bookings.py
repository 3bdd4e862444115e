"""Time that is booked for a task: finding it on a day, and saying what is wrong with where it was put."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import cast

from dayloom_contract.events import EventRecord, ListEvents
from dayloom_contract.links import linked_ids
from dayloom_contract.operations import GetRecords, ListCalendars, ShowDays
from dayloom_contract.source_keys import mirrored_task
from dayloom_errors import DayloomError, as_written, conflict
from dayloom_routines.planning.blocks import Block, end_of, minute_rounded_up
from dayloom_routines.planning.dependencies import deadline_of
from dayloom_routines.planning.plan_warnings import under_meetings
from dayloom_time.moments import day_of, from_iso, spoken, spoken_iso, spoken_minutes, wall_at
from dayloom_web.calendar.times import Span
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult
from dayloom_web.rendering import render

_DAYTIME = ("09:00", "22:00")
_STEP_MINUTES = 15


def first_free_span(context: PageContext, day: date, length: timedelta) -> Span:
    """In the day's working hours, or else in the rest of its daytime. It starts on a quarter hour if that fits."""
    minutes, zone = length // timedelta(minutes=1), context.clock.zone
    for first, last in ((str(day), str(day)), (f"{day}T{each}" for each in _DAYTIME)):
        found = context.client.call(ListEvents, start_date=first, end_date=last, free_minutes=minutes, limit=1)
        if slots := found["free_slots"]:
            opens = datetime.fromisoformat(slots[0]["start_time"])
            minute = min(minute_rounded_up(opens, _STEP_MINUTES), end_of(slots[0]["end_time"], zone) - minutes)
            return Span(start := wall_at(minute * 60, zone), start + length)
    text = f"{spoken(day)} has no free {spoken_minutes(minutes)} left, so nothing was booked. Choose a time."
    raise conflict(text, choices=render("calendar/no_free_time.html"))


def with_cautions(context: PageContext, result: ActionResult) -> ActionResult:
    """For an event that was just given its times. It is saved by now, so a service that is down is passed over."""
    saved, warnings = cast(EventRecord, result["data"]), [*cast(list[str], result.get("warnings", []))]
    for cautions in (_under_a_meeting, _past_deadlines):
        with suppress(DayloomError):
            warnings += cautions(context, saved)
    return {**result, "warnings": warnings}


def _under_a_meeting(context: PageContext, saved: EventRecord) -> Iterator[str]:
    """A planned block is free, so that a meeting can take its place. So no clash is refused when it is moved."""
    if not saved["busy"] and (block := Block.of(saved, context.clock.zone)):
        first, last = (day_of(from_iso(each)) for each in (saved["start_time"], saved["end_time"]))
        busy = {each["name"] for each in context.client.run(ListCalendars()) if each["counts_as_busy"]}
        events = context.client.run(ShowDays(first=first, last=last))["events"]
        yield from under_meetings([block], [each for each in events if each["calendar"] in busy], context.clock.zone)


def _past_deadlines(context: PageContext, saved: EventRecord) -> Iterator[str]:
    ids, zone = linked_ids(saved["links"], "task"), context.clock.zone
    if ids and not mirrored_task(saved["source_key"]):
        for task in context.client.run(GetRecords(service="tasks", ids=tuple(ids))):
            if task["status"] != "completed" and end_of(saved["end_time"], zone) > deadline_of(task, zone):
                yield f"It ends after the deadline of {as_written(task['title'])}, {spoken_iso(task['due_date'])}."

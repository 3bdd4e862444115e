"""The forms of an event: its editor, and the short one that a drag fills in. Both post to `events.save`."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from dayloom_contract.events import EventRecord, GetEvent
from dayloom_contract.links import link_to
from dayloom_contract.operations import ListCalendars
from dayloom_time.clock import Clock
from dayloom_time.moments import DAY
from dayloom_web.calendar.periods import chosen_day
from dayloom_web.calendar.series import reach_of_all
from dayloom_web.calendar.times import HOUR, Span, Times, times_after_drag, usual_start
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render
from dayloom_web.repeats import rule_text


def editor(context: PageContext, query: Form) -> str:
    return _old_event(context, query) if query["id"] else _new_event(context, query)


def move(context: PageContext, query: Form) -> str:
    """It is of the version that was dragged, and is sent at once unless there is something to ask."""
    event, viewer, span = _event(context, query), context.clock.zone, Span.dragged(query)
    times, was = times_after_drag(event, span, viewer), Times.of(event).fields
    dragged = {name for name, value in times.fields.items() if value != was[name]}
    dragged = {name.replace("_exact", "_clock") for name in dragged} | ({"busy"} if "all_day" in dragged else set())
    clocks_change = not span.shows(times, viewer)
    return _form(
        context,
        query,
        "calendar/move.html",
        event,
        times,
        dragged=sorted(dragged),
        clocks_change=clocks_change,
        at_once=not (event["occurrence"] or clocks_change),
    )


def _old_event(context: PageContext, query: Form) -> str:
    event, calendars = _event(context, query), context.client.run(ListCalendars())
    read_only = any(each["read_only"] and each["name"] == event["calendar"] for each in calendars)
    template = "calendar/event_reader.html" if read_only else "calendar/event_editor.html"
    return _form(context, query, template, event, Times.of(event), calendars=calendars)


def _new_event(context: PageContext, query: Form) -> str:
    """Time for a task is as long as its estimate, and is booked at once unless that runs for days."""
    zone, calendars, task = context.clock.zone, context.client.run(ListCalendars()), query.number("task")
    span = Span.dragged(query) if query["end"] else _clicked(context.clock, query)
    length = span.end - span.start
    times = span.times(zone, zone, int(length.total_seconds()) if task or not query["end"] else None)
    event = defaultdict[str, Any](
        str,
        title=query["title"],
        links=[link_to("task", task)] if task else [],
        all_day=span.all_day,
        busy=not span.all_day,
        timezone=zone.key,
        calendar=calendars[0]["name"],  # The default is first.
    )
    clocks_change = not span.shows(times, zone)
    at_once = bool(task and query["dropped"] and length < DAY and not clocks_change)
    template = "calendar/event_editor.html"
    return _form(
        context, query, template, event, times, calendars=calendars, clocks_change=clocks_change, at_once=at_once
    )


def _event(context: PageContext, query: Form) -> EventRecord:
    which = {"event_id": query.number("id"), "version": query.number("version")}
    return context.client.call(GetEvent, **which, occurrence=query["occurrence"])["data"]


def _clicked(clock: Clock, query: Form) -> Span:
    """The whole day or an hour from the slot that was clicked, or else the usual hour."""
    day = chosen_day(query, clock)
    midnight = datetime.combine(day, time())
    if query["all_day"]:
        return Span(midnight, midnight + DAY, all_day=True)
    start = usual_start(day, clock.now())
    if query["slot"]:
        start = midnight + timedelta(minutes=query.number("slot") % 48 * 30)
    return Span(start, start + HOUR)


def _form(context: PageContext, query: Form, template: str, event: Any, times: Times, **more: object) -> str:
    return render(
        template,
        **{"at_once": False, "clocks_change": False, **more},
        event=event,
        times=times,
        view=query["view"],
        zone=context.clock.zone,
        is_web_address=(event["url"] or "").lower().startswith(("http://", "https://")),
        repeats=rule_text(event["recurrence"], times.start, ZoneInfo(event["timezone"])),
        reach=reach_of_all(context, event["id"]) if event["occurrence"] else [],
    )

"""The end of a drag: one write, which moves an event or books time for a task.

`static/drag.js` posts the form of `templates/calendar/drop.html`. It holds the span on the viewer's clock, and all
that the grid knew of the dragged record, so nothing has to be read first. The calendar service decides what the move
does to the rest of a series.
"""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import cast
from zoneinfo import ZoneInfo

from dayloom_contract.events import CreateEvent, UpdateEvent
from dayloom_contract.links import link_to
from dayloom_contract.results import Json
from dayloom_errors import DayloomError, conflict
from dayloom_time.moments import DAY, day_of, instant
from dayloom_web.calendar.bookings import first_free_span, with_cautions
from dayloom_web.calendar.events import ask_before_ending_repeats, revealing
from dayloom_web.calendar.overlaps import asking_about_overlaps
from dayloom_web.calendar.times import Span, Times, read_time
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form
from dayloom_web.repeats import read_repeats, typed_rule

_CLOCKS_CHANGE = "The clocks change that night, so its times differ from where you dropped it."


def drop(context: PageContext, form: Form) -> ActionResult:
    zone, span = context.clock.zone, _dropped_span(form)
    if form["task"]:
        if form["any_time"] and not form.changed:
            span = first_free_span(context, span.start.date(), span.length)
        times = span.times(zone, seconds=int(span.length.total_seconds()))
        write = partial(_book, context, form, times)
    else:
        was = Times(read_time(form["was_start"]), read_time(form["was_end"]))
        times = _moved_times(was, span, zone)
        write = partial(_move, context, form, _changes(form, was, times, context.clock.now()))
    result = with_cautions(context, asking_about_overlaps(form, zone.key, write))
    if not span.shows(times, zone):
        result = {**result, "warnings": [*cast(list[str], result.get("warnings", [])), _CLOCKS_CHANGE]}
    return revealing(result, form, day_of(times.start))


def _dropped_span(form: Form) -> Span:
    if form["all_day"]:
        span = Span.read(form["start_day"], form["end_day"], all_day=True)
        return replace(span, end=span.end + DAY)
    return Span.read(f"{form['start_day']}T{form['start_clock']}", f"{form['end_day']}T{form['end_clock']}")


def _moved_times(was: Times, span: Span, zone: ZoneInfo) -> Times:
    """A moved event keeps its length, unless it lasts days: then it keeps its times of day."""
    if was.all_day or span.all_day:
        return span.times(zone)
    shown = Span.of(was, zone)
    if span.length == shown.length < DAY:
        return span.times(zone, seconds=instant(was.end, zone) - instant(was.start, zone))
    # An end that was not dragged keeps its offset, which tells the two halves of a repeated hour apart.
    times = span.times(zone)
    return Times(
        was.start if span.start == shown.start else times.start, was.end if span.end == shown.end else times.end
    )


def _changes(form: Form, was: Times, times: Times, now: datetime) -> Json:
    changes = form.arguments({"recurrence": read_repeats}, form.values)
    if "recurrence" in changes:
        changes["recurrence"] = typed_rule(changes["recurrence"], form["was_rule"], now)
    changes["end_time"] = times.end.isoformat()
    # An unchanged start is left out: that of an occurrence which was moved earlier would move its whole series.
    if times.start.isoformat() != was.start.isoformat():
        changes["start_time"] = times.start.isoformat()
    if times.all_day != was.all_day:
        changes["busy"] = not times.all_day
        if times.all_day:
            changes["clear"] = [*changes.get("clear", ()), "time"]
    return changes


def _move(context: PageContext, form: Form, changes: Json, allow_overlap: bool) -> ActionResult:
    which: Json = {"event_id": form.number("id"), "occurrence": form["occurrence"], "scope": form["scope"]}
    ask_before_ending_repeats(form, changes)
    try:
        return context.client.call(
            UpdateEvent, **which, **changes, expected_version=form.number("version"), allow_overlap=allow_overlap
        )
    except DayloomError as error:
        if error.reason != "stale_version":
            raise
        raise conflict("This event was changed elsewhere meanwhile, so it was not moved. Drag it again.") from None


def _book(context: PageContext, form: Form, times: Times, allow_overlap: bool) -> ActionResult:
    return context.client.call(
        CreateEvent,
        title=form["title"],
        start_time=times.start.isoformat(),
        end_time=times.end.isoformat(),
        links=[link_to("task", form.number("task"))],
        allow_overlap=allow_overlap,
    )

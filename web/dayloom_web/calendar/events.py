"""Creating, editing and deleting an event. The form shows its times in its own time zone."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import Any, cast
from zoneinfo import ZoneInfo

from dayloom_contract.events import CreateEvent, DeleteEvent, EventRecord, GetEvent
from dayloom_contract.results import Json
from dayloom_errors import DayloomError, invalid
from dayloom_time.moments import day_of, from_iso, seen_from
from dayloom_web.calendar.overlaps import asking_about_overlaps
from dayloom_web.calendar.series import reach_of_all
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, Readers, save_changes
from dayloom_web.rendering import address
from dayloom_web.repeats import moved_rule, read_repeats, typed_rule
from dayloom_web.shared_fields import REMINDERS_AND_LINKS

_DETAILS: Readers = {
    "title": str.strip,
    "location": str.strip,
    "url": str.strip,
    "calendar": str.strip,
    "description": str,
    "attendees": lambda text: [line for line in text.split("\n") if line.strip()],
    "recurrence": read_repeats,
    "busy": bool,
    **REMINDERS_AND_LINKS,
}
_END = {"end_day", "end_clock"}
_TIMES = {"all_day", "start_day", "start_clock", "timezone", *_END}


def save(context: PageContext, form: Form) -> ActionResult:
    form = _completed(form)
    result = asking_about_overlaps(form, partial(_update if form["id"] else _create, context, form))
    saved = cast(EventRecord, result["data"])
    day = saved["start_time"][:10]
    if form["occurrence"] and not saved["occurrence"]:  # It is the series, which may have begun long ago.
        start = from_iso(_times(form)["start_time"])
        day = str(day_of(seen_from(context.clock.zone, start, ZoneInfo(saved["timezone"]))))
    return {**result, "go": address("/", view=form["view"], date=day), "reveal": f"event-{saved['id']}-{day}"}


def delete(context: PageContext, form: Form) -> ActionResult:
    event_id, version, left = form.number("id"), form.number("version"), _left_by_all(context, form)
    return _warning(context.client.call(DeleteEvent, event_id=event_id, expected_version=version, **_scope(form)), left)


def _completed(form: Form) -> Form:
    """What a drag changed was in the form from the start, and a new calendar's name has a field of its own."""
    values = dict(form.values)
    if "new_calendar" in values and not form["calendar"]:
        if not form["new_calendar"].strip():
            raise invalid("Give the new calendar a name.")
        values["calendar"] = form["new_calendar"]
    return form.model_copy(update={"values": values, "changed": form.changed | set(form["dragged"].split())})


def _create(context: PageContext, form: Form, allow_overlap: bool) -> ActionResult:
    return context.client.call(CreateEvent, **form.arguments(_DETAILS) | _times(form), allow_overlap=allow_overlap)


def _update(context: PageContext, form: Form, allow_overlap: bool) -> ActionResult:
    get = partial(context.client.call, GetEvent, event_id=form.number("id"))
    event = cast(EventRecord, get(version=form.number("version"), occurrence=form["occurrence"])["data"])

    def latest() -> EventRecord:
        with suppress(DayloomError):  # The series may no longer have this occurrence.
            return cast(EventRecord, get(occurrence=form["occurrence"])["data"])
        return cast(EventRecord, get()["data"])

    changes, left = _changes(form, event, context.clock.now()), _left_by_all(context, form)
    result = save_changes(context, "event", event, changes, latest, **_scope(form), allow_overlap=allow_overlap)
    if cast(EventRecord, result["data"])["id"] != event["id"]:
        left = ["The earlier ones are a separate series now, so “All events” changes only one of the two."]
    return _warning(result, left)


def _warning(result: Mapping[str, Any], warnings: list[str]) -> ActionResult:
    return {**result, "warnings": [*result.get("warnings", ()), *warnings]}


def _left_by_all(context: PageContext, form: Form) -> list[str]:
    return reach_of_all(context, form.number("id"))[1:] if form["scope"] == "all" else []


def _changes(form: Form, event: EventRecord, now: datetime) -> Json:
    changes = form.arguments(_DETAILS, event)
    if "recurrence" in changes:
        changes["recurrence"] = typed_rule(changes["recurrence"], event["recurrence"], now)
    if form.changed & _TIMES:
        changes |= _times(form)
        if form["all_day"] and not event["all_day"]:
            changes["clear"] = [*changes.get("clear", ()), "time"]
        if form.changed & _TIMES <= _END:
            # Sending the start of an occurrence that was moved would move the rest of its series too.
            del changes["start_time"], changes["timezone"]
        elif event["occurrence"] and "recurrence" in changes and not ({"start_day", "all_day"} & form.changed):
            # With a rule, the day of an occurrence that was moved would become the day of the series.
            changes["start_time"] = changes["start_time"] if form["all_day"] else form["start_clock"]
    moves_rule = "start_day" in form.changed and "recurrence" not in form.changed
    if moves_rule and event["recurrence"] and (words := _moved_rule(event["recurrence"], form)):
        changes["recurrence"] = words
    return changes


def _moved_rule(text: str, form: Form) -> str | None:
    """A rule that names no days follows the start by itself, but for a whole series it must be sent again."""
    if form["scope"] == "all" or (form["scope"] == "following" and "BY" in text):
        with suppress(ValueError):
            return moved_rule(text, date.fromisoformat(form["start_day"]))
    return None


def _scope(form: Form) -> Json:
    return {"occurrence": form["occurrence"], "scope": form["scope"]}


def _times(form: Form) -> Json:
    needed = ["start_day", "end_day", *(() if form["all_day"] else ("start_clock", "end_clock"))]
    if not all(form[name] for name in needed):
        raise invalid("Give the event a start and an end.")
    if form["all_day"]:
        return {"start_time": form["start_day"], "end_time": form["end_day"], "timezone": form["timezone"]}
    return {"start_time": _moment(form, "start"), "end_time": _moment(form, "end"), "timezone": form["timezone"]}


def _moment(form: Form, name: str) -> str:
    """A time that was not edited keeps its offset, which tells the two halves of a repeated hour apart."""
    typed, exact = f"{form[f'{name}_day']}T{form[f'{name}_clock']}", form[f"{name}_exact"]
    return exact if exact[:19] in (typed, f"{typed}:00") and "timezone" not in form.changed else typed

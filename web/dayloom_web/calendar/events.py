"""Creating, editing and deleting an event. The form shows its times in its own time zone."""

from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import cast
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from dayloom_contract.events import CreateEvent, DeleteEvent, EventRecord, GetEvent
from dayloom_contract.operations import AddCalendar
from dayloom_contract.results import Json
from dayloom_errors import DayloomError, conflict, invalid
from dayloom_time.moments import day_of, from_iso, seen_from
from dayloom_time.phrases import read_when
from dayloom_web.calendar.bookings import with_cautions
from dayloom_web.calendar.overlaps import asking_about_overlaps
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, Readers, save_changes
from dayloom_web.rendering import address, render
from dayloom_web.repeats import read_repeats, typed_rule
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
    "invite": bool,
    **REMINDERS_AND_LINKS,
}
_END = {"end_day", "end_clock"}
_TIMES = {"all_day", "start_day", "start_clock", "timezone", *_END}


def save(context: PageContext, form: Form) -> ActionResult:
    form = _with_new_calendar(form)
    if form["calendar"] and form["calendar"] == form["make_calendar"]:
        context.client.run(AddCalendar(name=form["calendar"]))
    try:
        write = partial(_update if form["id"] else _create, context, form)
        result = asking_about_overlaps(form, form["timezone"], write)
    except DayloomError as error:
        if error.reason != "no_such_calendar":
            raise
        choices = render("calendar/like_name.html", typed=form["calendar"], nearest=error.details["nearest"])
        raise conflict(error.plain, choices=choices) from None
    if not form["id"] or form.changed & {*_TIMES, "links"}:
        result = with_cautions(context, result)
    saved = cast(EventRecord, result["data"])
    start = from_iso(saved["start_time"])
    if form["occurrence"] and not saved["occurrence"]:  # The result is the series, which may have begun long ago.
        start = seen_from(context.clock.zone, from_iso(_times(form)["start_time"]), ZoneInfo(saved["timezone"]))
    return revealing(result, form, day_of(start))


def delete(context: PageContext, form: Form) -> ActionResult:
    return context.client.call(DeleteEvent, **shown_part(form))


def shown_part(form: Form) -> Json:
    return {"event_id": form.number("id"), "expected_version": form.number("version"), **_scope(form)}


def revealing(result: ActionResult, form: Form, day: date) -> ActionResult:
    """Tell the browser to show the saved event, and if need be to turn to its day and to show its calendar."""
    saved = cast(EventRecord, result["data"])
    go = f"{address('/', view=form['view'], date=day)}#{urlencode({'calendar': saved['calendar']})}"
    return {**result, "go": go, "reveal": f"event-{saved['id']}-{day}"}


def ask_before_ending_repeats(form: Form, changes: Json) -> None:
    if "recurrence" in changes.get("clear", ()) and form["scope"] in ("all", "following") and not form["agreed"]:
        which = "other" if form["scope"] == "all" else "later"
        text = f"With Repeats empty, this occurrence stays and all {which} ones go to the trash."
        raise conflict(text, choices=render("calendar/end_repeats.html"))


def _with_new_calendar(form: Form) -> Form:
    """With "New calendar…" chosen, the calendar's name is in a field of its own."""
    if "new_calendar" not in form.values or form["calendar"]:
        return form
    if not form["new_calendar"].strip():
        raise invalid("Give the new calendar a name.")
    return form.model_copy(update={"values": {**form.values, "calendar": form["new_calendar"]}})


def _create(context: PageContext, form: Form, allow_overlap: bool) -> ActionResult:
    return context.client.call(CreateEvent, **form.arguments(_DETAILS) | _times(form), allow_overlap=allow_overlap)


def _update(context: PageContext, form: Form, allow_overlap: bool) -> ActionResult:
    get = partial(context.client.call, GetEvent, event_id=form.number("id"))
    event = cast(EventRecord, get(version=form.number("version"), occurrence=form["occurrence"])["data"])

    def latest() -> EventRecord:
        with suppress(DayloomError):  # The series may no longer have this occurrence.
            return cast(EventRecord, get(occurrence=form["occurrence"])["data"])
        return cast(EventRecord, get()["data"])

    changes = _changes(form, event, context.clock.now())
    ask_before_ending_repeats(form, changes)
    return save_changes(context, "event", event, changes, latest, **_scope(form), allow_overlap=allow_overlap)


def _changes(form: Form, event: EventRecord, now: datetime) -> Json:
    changes = form.arguments(_DETAILS, event)
    if "recurrence" in changes:
        changes["recurrence"] = typed_rule(changes["recurrence"], event["recurrence"], now)
        if event["timezone"] != str(now.tzinfo):  # The form shows the rule, like the times, in the event's zone.
            changes["timezone"] = event["timezone"]
    if form.changed & _TIMES:
        changes |= _times(form)
        if "all_day" in form.changed:  # Else the service would choose, whatever the box shows.
            changes["busy"] = bool(form["busy"])
        if form["all_day"] and not event["all_day"]:
            changes["clear"] = [*changes.get("clear", ()), "time"]
        if form.changed & _TIMES <= _END:
            # Sending the start of an occurrence that was moved would move the rest of its series too.
            del changes["start_time"]
            if "recurrence" not in changes:  # A zone would become that of the whole series, so send an offset.
                changes["end_time"] = _with_offset(changes["end_time"], ZoneInfo(event["timezone"]), now)
                del changes["timezone"]
        elif event["occurrence"] and "recurrence" in changes and not ({"start_day", "all_day"} & form.changed):
            # Only the time of day is sent. Sent with a rule, a moved occurrence's day would become the series' day.
            changes["start_time"] = changes["start_time"] if form["all_day"] else form["start_clock"]
    return changes


def _with_offset(iso: str, zone: ZoneInfo, now: datetime) -> str:
    return seen_from(zone, read_when("end_time", iso, now).wall(zone, now.date()), zone).isoformat()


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

"""Creating, editing and deleting an event. The form shows its times in its own time zone."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, cast
from zoneinfo import ZoneInfo

from dayloom_contract.events import CreateEvent, DeleteEvent, EventRecord, GetEvent, ListEvents
from dayloom_contract.results import Json
from dayloom_errors import DayloomError, invalid
from dayloom_time.clock import Clock
from dayloom_time.moments import When, day_of, from_iso, seen_from
from dayloom_web.calendar.overlaps import asking_about_overlaps
from dayloom_web.calendar.series import reach_of_all
from dayloom_web.calendar.week import chosen_day
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, Readers, save_changes
from dayloom_web.rendering import address, render
from dayloom_web.repeats import moved_rule, read_repeats, rule_text, typed_rule
from dayloom_web.wording import clock_text

_DETAILS: Readers = {
    "title": str.strip,
    "location": str.strip,
    "url": str.strip,
    "calendar": str.strip,
    "description": str,
    "attendees": lambda text: [line for line in text.split("\n") if line.strip()],
    "recurrence": read_repeats,
    "busy": bool,
}
_END = {"end_day", "end_clock"}
_TIMES = {"all_day", "start_day", "start_clock", "timezone", *_END}
_USUAL_HOUR = 9


def editor(context: PageContext, query: Form) -> str:
    event: Mapping[str, Any]
    calendars = context.client.call(ListEvents, series=True, limit=1, labels=True)["calendars"]  # The default is first.
    if event_id := query.number("id"):
        event = context.client.call(GetEvent, event_id=event_id, occurrence=query["occurrence"])["data"]
        start, end = (_in_zone(event[name], event["timezone"]) for name in ("start_time", "end_time"))
    else:
        all_day = bool(query["all_day"])
        event = defaultdict[str, Any](
            str, all_day=all_day, busy=not all_day, timezone=context.clock.zone.key, calendar=calendars[0]["name"]
        )
        start, end = _default_times(context.clock, query)
    clocks = [clock_text(each) for each in (start, end) if isinstance(each, datetime)]
    return render(
        "calendar/event_editor.html",
        event=event,
        calendars=[each["name"] for each in calendars if not each["read_only"]],
        is_web_address=(event["url"] or "").lower().startswith(("http://", "https://")),
        days=[day_of(start), day_of(end)],
        clocks=clocks or [f"{_USUAL_HOUR:02}:00", f"{_USUAL_HOUR + 1:02}:00"],
        repeats=rule_text(event["recurrence"], start, ZoneInfo(event["timezone"])),
        zone=context.clock.zone.key,
        reach=reach_of_all(context, event["id"]) if event["occurrence"] else [],
    )


def save(context: PageContext, form: Form) -> ActionResult:
    result = asking_about_overlaps(form, partial(_update if form["id"] else _create, context, form))
    saved = cast(EventRecord, result["data"])
    day = saved["start_time"][:10]
    if form["occurrence"] and not saved["occurrence"]:  # It is the series, which may have begun long ago.
        start = from_iso(_times(form)["start_time"])
        day = str(day_of(seen_from(context.clock.zone, start, ZoneInfo(saved["timezone"]))))
    return {**result, "go": address("/", date=day), "reveal": f"event-{saved['id']}-{day}"}


def delete(context: PageContext, form: Form) -> ActionResult:
    event_id, version, left = form.number("id"), form.number("version"), _left_by_all(context, form)
    return _warning(context.client.call(DeleteEvent, event_id=event_id, expected_version=version, **_scope(form)), left)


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
        for name, stored in (("start_time", event["start_time"]), ("end_time", event["end_time"])):
            kept = _in_zone(stored, event["timezone"])
            if isinstance(kept, datetime) and (changes[name], changes["timezone"]) == (_typed(kept), event["timezone"]):
                changes[name] = stored  # Its offset tells the two halves of a repeated hour apart.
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
    times = {f"{end}_time": f"{form[f'{end}_day']}T{form[f'{end}_clock']}" for end in ("start", "end")}
    return {**times, "timezone": form["timezone"]}


def _typed(moment: datetime) -> str:
    return f"{moment.date()}T{clock_text(moment)}"


def _in_zone(iso: str, zone: str) -> When:
    return seen_from(ZoneInfo(zone), from_iso(iso), ZoneInfo(zone))


def _default_times(clock: Clock, query: Form) -> tuple[When, When]:
    """An hour from the slot that was clicked, or else from the next hour today, or from nine on another day."""
    now, day = clock.now(), chosen_day(query, clock)
    if query["all_day"]:
        return day, day
    hour = min(now.hour + 1, 23) if day == now.date() else _USUAL_HOUR
    minutes = query.number("slot") % 48 * 30 if query["slot"] else hour * 60
    start = datetime.combine(day, time()) + timedelta(minutes=minutes)
    return seen_from(clock.zone, start, clock.zone), seen_from(clock.zone, start + timedelta(hours=1), clock.zone)

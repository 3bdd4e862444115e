"""The editor of a task, and ticking one."""

from datetime import datetime
from typing import cast
from zoneinfo import ZoneInfo

from dayloom_contract.links import distinct_links, link_to, linked_ids
from dayloom_contract.operations import GetSeriesZone
from dayloom_contract.results import Json
from dayloom_contract.tasks import CompleteTask, DeleteTask, GetTask, Status, TaskRecord, UpdateTask
from dayloom_errors import Advice, DayloomError
from dayloom_time.moments import When, day_of, from_iso, spoken
from dayloom_time.phrases import read_when
from dayloom_time.repeats import read_repeat
from dayloom_time.rule_words import moved_rule
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, Readers, read_tags, save_changes, tags_text
from dayloom_web.rendering import render
from dayloom_web.repeats import read_repeats, rule_text, typed_rule
from dayloom_web.shared_fields import REMINDERS_AND_LINKS
from dayloom_web.wording import as_typed

_FIELDS = ("title", "status", "priority", "start_date", "duration_minutes", "project", "amount")
_OTHER_FIELDS: Readers = {
    "description": str,
    "tags": read_tags,
    "calendar_visible": bool,
    "recurrence": read_repeats,
    "repeat_mode": str,
    "parent_id": str,
    "waits_for": lambda text: linked_ids(distinct_links(text.split()), "task"),
    **REMINDERS_AND_LINKS,
}
ADVICE: Advice = {
    "is_a_repeat": "Put that under Repeats, and only the first date here.",
    "only_one_moved": "To move the later ones too, open it and choose “This and later ones”.",
    "next_is_past": "To leave out missed dates, open it and set “The next one is” to “On the next date to come”.",
    "series_deleted": "To leave out only this date, undo this, open it and press “Skip this date”.",
}


def editor(context: PageContext, query: Form) -> str:
    found = context.client.call(GetTask, task_id=query.number("id"))
    task = found["data"]
    due = from_iso(task["due_date"]) if task["due_date"] else None
    zone = _other_zone(context, task)
    due_there = due and _seen_in(zone, due)
    return render(
        "tasks/editor.html",
        task=task,
        subtasks=found["subtasks"],
        parent=task["parent_id"] and context.client.call(GetTask, task_id=task["parent_id"])["data"],
        waits_for=[link_to("task", each) for each in task["waits_for"]],
        due=as_typed(due) if due else "",
        tags=tags_text(task["tags"]),
        repeats=rule_text(task["recurrence"], due_there or context.clock.now(), zone or context.clock.zone),
        other_zone=zone,
        due_there=due_there,
    )


def forecast(context: PageContext, query: Form) -> str:
    """A later date has no task yet. The editor would act on the one that is open, so it is a named step away."""
    task = context.client.call(GetTask, task_id=query.number("id"))["data"]
    now = context.clock.now()
    later = read_when("date", query["date"], now).wall(context.clock.zone, now.date())
    return render("tasks/forecast.html", task=task, later=later)


def due_preview(context: PageContext, query: Form) -> str:
    """How a typed date is read, shown before it is saved. `day` is the task's present date, or "several"."""
    is_for_several = query["day"] == "several"
    try:
        if is_for_several and counts_from_own_date(context, query["text"]):
            return render("tasks/due_preview.html", reading="From the date of each", understood=True)
        due = read_due(context, query["text"], "" if is_for_several else query["day"])
    except DayloomError as error:
        reading = error.plain if error.reason == "ambiguous" else "Not a date yet"
        return render("tasks/due_preview.html", reading=reading, understood=False)
    first = "On the day of each, or else " if is_for_several and is_a_time_alone(context, query["text"]) else ""
    return render("tasks/due_preview.html", reading=due and first + spoken(due), understood=True)


def save(context: PageContext, form: Form) -> ActionResult:
    task = context.client.call(GetTask, task_id=form.number("id"), version=form.number("version"))["data"]
    changes = form.arguments({**_readers(context, task["due_date"] or ""), **_OTHER_FIELDS}, task)
    zone, due_text = _other_zone(context, task), changes.get("due_date", task["due_date"])
    due = _seen_in(zone, from_iso(due_text)) if due_text else None
    if "recurrence" in changes:
        changes["recurrence"] = typed_rule(changes["recurrence"], task["recurrence"], context.clock.now())
    elif form["scope"] == "following" and task["recurrence"] and due and "recurrence" not in changes.get("clear", ()):
        # A rule that is sent again is counted from the due date.
        changes["recurrence"] = moved_rule(task["recurrence"], day_of(due)) or task["recurrence"]
    if zone and isinstance(due, datetime) and "recurrence" in changes and "due_date" not in changes.get("clear", ()):
        changes |= _kept_in(zone, changes["recurrence"], due, context.clock.now())
    if "T" in (task["due_date"] or "") and "T" not in changes.get("due_date", "T"):
        changes["clear"] = [*changes.get("clear", ()), "time"]  # The field showed the time, and the user took it out.
    result = save_changes(
        context, "task", task, changes, lambda: context.client.call(GetTask, task_id=task["id"])["data"]
    )
    return {**result, "reveal": f"task-{task['id']}"}


def tick(context: PageContext, form: Form) -> ActionResult:
    version, status = form.number("version"), cast(Status, form["status"])  # The service checks the status.
    return context.client.call(UpdateTask, task_id=form.number("id"), expected_version=version, status=status)


def skip(context: PageContext, form: Form) -> ActionResult:
    version = form.number("version")
    return context.client.call(CompleteTask, task_id=form.number("id"), expected_version=version, skip=True)


def delete(context: PageContext, form: Form) -> ActionResult:
    return context.client.call(DeleteTask, task_id=form.number("id"), expected_version=form.number("version"))


def _other_zone(context: PageContext, task: TaskRecord) -> ZoneInfo | None:
    """The zone of its series, if that is not the user's, as after a journey."""
    name = context.client.run(GetSeriesZone(task_id=task["id"])) if task["recurrence"] else None
    return ZoneInfo(name) if name and name != context.clock.zone.key else None


def _seen_in(zone: ZoneInfo | None, due: When) -> When:
    return due.astimezone(zone) if zone and isinstance(due, datetime) else due


def _kept_in(zone: ZoneInfo, rule: str, due: datetime, now: datetime) -> Json:
    """The form showed the rule in this zone, so it is meant there unless it names another."""
    if (repeat := read_repeat(rule, now)).zone:
        return {}
    return {"recurrence": f"{rule} {zone}"} if repeat.clocks else {"due_date": f"{as_typed(due)} {zone}"}


def _readers(context: PageContext, was: str) -> Readers:
    def due_date(text: str) -> str:
        due = read_due(context, text, was)
        return due.isoformat() if due else ""

    return {**dict.fromkeys(_FIELDS, str.strip), "due_date": due_date}


def counts_from_own_date(context: PageContext, text: str) -> bool:
    """As `+1 week` does."""
    return bool(text.strip() and read_when("due_date", text, context.clock.now()).distance)


def is_a_time_alone(context: PageContext, text: str) -> bool:
    return bool(text.strip() and not read_when("due_date", text, context.clock.now()).day)


def read_due(context: PageContext, text: str, was: str = "") -> When | None:
    """A time alone is on the day that the task `was` due, unless that is past. `+1 day` counts from then too.

    A day alone has no time.
    """
    if not text.strip():
        return None
    now, zone = context.clock.now(), context.clock.zone
    own = read_when("day", was, now).wall(zone, now.date()) if was else None
    typed = read_when("due_date", text, now)
    due = typed.counted_from(own, zone).coming(now, own if typed.distance or typed.clock else None)
    return due.replace(tzinfo=zone) if isinstance(due, datetime) else due

"""The tasks view, and what can be done in it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, cast

from dayloom_contract.tasks import (
    CompleteTask,
    CreateTask,
    DeleteTask,
    GetTask,
    ListTasks,
    Status,
    TaskRecord,
    UpdateTask,
    usual_repeat_mode,
)
from dayloom_errors import DayloomError
from dayloom_time.moments import When, day_of, from_iso, spoken
from dayloom_time.phrases import read_when
from dayloom_time.words import Warn
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, Readers, read_tags, save_changes, tags_text
from dayloom_web.messages import for_people
from dayloom_web.rendering import render
from dayloom_web.repeats import moved_rule, read_repeats, rule_text, typed_rule
from dayloom_web.shared_fields import REMINDERS_AND_LINKS
from dayloom_web.wording import as_typed

PAGE_SIZE = 300
MOST_PARENTS_READ = 20

_FIELDS = ("title", "status", "priority", "start_date", "duration_minutes", "project", "amount")
_OTHER_FIELDS: Readers = {
    "description": str,
    "tags": read_tags,
    "calendar_visible": bool,
    "recurrence": read_repeats,
    "repeat_mode": str,
    **REMINDERS_AND_LINKS,
}


def view(context: PageContext, query: Form) -> str:
    now, project, tag, done = context.clock.now(), query["project"], query["tag"], bool(query["done"])
    count = query.number("show") or PAGE_SIZE
    status: Literal["completed", "open"] = "completed" if done else "open"
    tasks, more = context.first_records(count, ListTasks, status=status, project=project, tag=tag)
    unfiltered = context.first_records(count, ListTasks, status=status)[0] if project or tag else tasks
    groups: dict[str, list[TaskRecord]] = {name: [] for name in ("overdue", "today", "upcoming", "no-date", "done")}
    for task in tasks:
        groups[_group(task, now)].append(task)
    return render(
        "tasks/list.html",
        groups=groups,
        more=more and count + PAGE_SIZE,
        today=now.date(),
        titles=_parent_titles(context, tasks, unfiltered),
        projects=_distinct([project, *(task["project"] for task in unfiltered)]),
        tags=_distinct([tag, *(each for task in unfiltered for each in task["tags"])]),
        done=int(done),
        project=project,
        tag=tag,
    )


def editor(context: PageContext, query: Form) -> str:
    task = context.client.call(GetTask, task_id=query.number("id"))["data"]
    due = from_iso(task["due_date"]) if task["due_date"] else None
    return render(
        "tasks/editor.html",
        task=task,
        due=as_typed(due) if due else "",
        tags=tags_text(task["tags"]),
        repeats=rule_text(task["recurrence"], due or context.clock.now(), context.clock.zone),
    )


def due_preview(context: PageContext, query: Form) -> str:
    """How a typed date is read, shown before it is saved."""
    guesses: list[str] = []
    try:
        due = _read_due(context, query["text"], query["day"], guesses.append)
    except DayloomError as error:
        reading = for_people(error.plain, context.clock.zone) if error.reason == "ambiguous" else "Not a date yet"
        return render("tasks/due_preview.html", reading=reading, understood=False)
    return render("tasks/due_preview.html", reading=due and spoken(due) + " (a guess)" * bool(guesses), understood=True)


def add(context: PageContext, form: Form) -> ActionResult:
    """A task that is added under a filter takes its project and tag, so that it does not vanish."""
    guesses: list[str] = []
    arguments = form.arguments(_readers(context, ("title", "project"), "", guesses.append))
    return _with_guesses(context.client.call(CreateTask, **arguments, tags=[form["tag"]]), guesses)


def save(context: PageContext, form: Form) -> ActionResult:
    task = context.client.call(GetTask, task_id=form.number("id"), version=form.number("version"))["data"]
    guesses: list[str] = []
    readers = _readers(context, _FIELDS, (task["due_date"] or "")[:10], guesses.append)
    changes = form.arguments({**readers, **_OTHER_FIELDS}, task)
    if "recurrence" in changes:
        changes["recurrence"] = typed_rule(changes["recurrence"], task["recurrence"], context.clock.now())
        if not task["recurrence"]:
            changes["repeat_mode"] = usual_repeat_mode(form["amount"] if "amount" in form.changed else task["amount"])
    elif (
        form["scope"] == "following"
        and task["recurrence"]
        and task["due_date"]
        and "recurrence" not in changes.get("clear", ())
    ):
        # A rule that is sent again is counted from the due date.
        day = day_of(from_iso(changes.get("due_date", task["due_date"])))
        changes["recurrence"] = moved_rule(task["recurrence"], day) or task["recurrence"]
    if "T" in (task["due_date"] or "") and "T" not in changes.get("due_date", "T"):
        changes["clear"] = [*changes.get("clear", ()), "time"]  # The field showed the time, and the user took it out.
    result = save_changes(
        context, "task", task, changes, lambda: context.client.call(GetTask, task_id=task["id"])["data"]
    )
    return {**_with_guesses(result, guesses), "reveal": f"task-{task['id']}"}


def tick(context: PageContext, form: Form) -> ActionResult:
    version, status = form.number("version"), cast(Status, form["status"])  # The service checks the status.
    return context.client.call(UpdateTask, task_id=form.number("id"), expected_version=version, status=status)


def skip(context: PageContext, form: Form) -> ActionResult:
    version = form.number("version")
    return context.client.call(CompleteTask, task_id=form.number("id"), expected_version=version, skip=True)


def delete(context: PageContext, form: Form) -> ActionResult:
    return context.client.call(DeleteTask, task_id=form.number("id"), expected_version=form.number("version"))


def _parent_titles(context: PageContext, tasks: list[TaskRecord], others: list[TaskRecord]) -> dict[int, str]:
    """A parent that is not in the list takes a call of its own, so only so many are read."""
    titles = {task["id"]: task["title"] for task in (*others, *tasks)}
    missing = dict.fromkeys(parent for task in tasks if (parent := task["parent_id"]) and parent not in titles)
    for task_id in list(missing)[:MOST_PARENTS_READ]:
        with suppress(DayloomError):
            titles[task_id] = context.client.call(GetTask, task_id=task_id)["data"]["title"]
    return titles


def _readers(context: PageContext, names: Iterable[str], day: str, warn: Warn) -> Readers:
    def due_date(text: str) -> str:
        due = _read_due(context, text, day, warn)
        return due.isoformat() if due else ""

    return {**dict.fromkeys(names, str.strip), "due_date": due_date}


def _with_guesses(result: Mapping[str, Any], guesses: list[str]) -> ActionResult:
    """The page reads the due date itself, so the tool's result cannot name a guess at it."""
    return {**result, "warnings": [*guesses, *result.get("warnings", ())]} if guesses else result


def _read_due(context: PageContext, text: str, day: str, warn: Warn) -> When | None:
    """A time alone is on `day`, the one that the task is due, or else today."""
    if not text.strip():
        return None
    now = context.clock.now()
    base = read_when("day", day or "today", now).wall(context.clock.zone, now.date())
    due = read_when("due_date", text, now, warn=warn).wall(context.clock.zone, base)
    return due.replace(tzinfo=context.clock.zone) if isinstance(due, datetime) else due


def _group(task: TaskRecord, now: datetime) -> str:
    if task["status"] == "completed":
        return "done"
    if task["due_date"] is None:
        return "no-date"
    due = from_iso(task["due_date"])
    if due < now if isinstance(due, datetime) else due < now.date():
        return "overdue"
    return "today" if day_of(due) == now.date() else "upcoming"


def _distinct(names: Iterable[str | None]) -> list[str]:
    """Projects or tags, sorted, and each once in any letter case."""
    return [name for _, name in sorted({name.casefold(): name for name in names if name}.items())]

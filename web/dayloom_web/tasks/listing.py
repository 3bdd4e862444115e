"""The list of tasks, and the filters above it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from dayloom_contract.operations import MOST_CHANGES, GetRecords
from dayloom_contract.tasks import GetTask, ListTasks, TaskRecord
from dayloom_errors import DayloomError
from dayloom_time.moments import FIRST_YEAR, day_of, from_iso
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.labels import task_labels
from dayloom_web.rendering import render

PAGE_SIZE = 100

_GROUPS = ("overdue", "today", "upcoming", "no-date", "done")  # The most pressing first.
_FILTERS = ("project", "tag", "inbox", "done", "parent")


@dataclass(frozen=True)
class Row:
    task: TaskRecord
    state: str  # One of the groups. A subtask's may differ from that of the group it is shown in.
    depth: int


def filters(context: PageContext, query: Form) -> str:
    """Those with no open task are left out, except among the done."""
    labels = {}
    for kind, known in zip(("project", "tag"), task_labels(context), strict=True):
        chosen = query[kind].casefold()
        labels[kind] = [each for each in known if each["open"] or query["done"] or each["name"].casefold() == chosen]
        if chosen and chosen not in (each["name"].casefold() for each in known):
            labels[kind].append({"name": query[kind], "open": 0})
    return render("tasks/filters.html", labels=labels, **_chosen(query))


def projects(context: PageContext, _: Form) -> str:
    return render("suggestions.html", id="projects", labels=task_labels(context)[0])


def view(context: PageContext, query: Form) -> str:
    """With `parent` it shows that task and all its subtasks, open or done. If it is gone, this leads to all."""
    now, count = context.clock.now(), query.number("show") or PAGE_SIZE
    wanted: dict[str, Any] = {name: query[name] for name in ("project", "tag")}
    wanted["only"] = "no_project" if query["inbox"] else None
    if parent_id := query.number("parent"):
        try:
            parent = context.client.call(GetTask, task_id=parent_id)["data"]
        except DayloomError as error:
            if error.code != "not_found":
                raise
            return '<go-to href="/tasks"></go-to>'
        tasks, more = context.first_records(count, ListTasks, parent_id=parent_id)
        groups = {"subtasks": [Row(each, _state(each, now), int(each is not parent)) for each in (parent, *tasks)]}
        tasks = [parent, *tasks]
    else:
        done = bool(query["done"])
        tasks, more = (
            _done(context, count, wanted) if done else context.first_records(count, ListTasks, status="open", **wanted)
        )
        groups = {"done": [Row(each, "done", 0) for each in tasks]} if done else _grouped(tasks, now)
    related = _with_related(context, tasks)
    return render(
        "tasks/list.html",
        groups=groups,
        more=more and count + PAGE_SIZE,
        today=now.date(),
        titles={number: each["title"] for number, each in related.items()},
        blockers={task["id"]: _open_titles(task["waits_for"], related) for task in tasks},
        **_chosen(query),
    )


def _chosen(query: Form) -> dict[str, str]:
    return {name: query[name] for name in _FILTERS}


def _done(context: PageContext, count: int, wanted: dict[str, Any]) -> tuple[list[TaskRecord], bool]:
    """Newest first. An import may not say when a task was done, and those come last."""
    tasks, more = context.first_records(count, ListTasks, completed_from=f"{FIRST_YEAR}-01-01", **wanted)
    if not more:
        dated, room = {each["id"] for each in tasks}, count + 1 - len(tasks)
        every = context.client.records(ListTasks, status="completed", limit=PAGE_SIZE + 1, **wanted)
        tasks += islice((each for each in every if each["id"] not in dated), room)
    return tasks[:count], more or len(tasks) > count


def _grouped(tasks: list[TaskRecord], now: datetime) -> dict[str, list[Row]]:
    """A subtask is under its parent, unless it is more pressing: then it stands by its own date."""
    states = {task["id"]: _state(task, now) for task in tasks}
    under = defaultdict[int | None, list[TaskRecord]](list)
    for task in tasks:
        under[task["parent_id"] if task["parent_id"] in states else None].append(task)
    groups: dict[str, list[Row]] = {name: [] for name in _GROUPS}
    heads, place = under[None], {task["id"]: index for index, task in enumerate(tasks)}
    families = []
    for head in heads:  # It grows by the subtasks that stand alone.
        families.append(list(_family(head, under, states, heads)))
    for family in sorted(families, key=lambda rows: place[rows[0].task["id"]]):
        groups[family[0].state] += family
    return groups


def _family(
    head: TaskRecord, under: dict[int | None, list[TaskRecord]], states: dict[int, str], heads: list[TaskRecord]
) -> Iterator[Row]:
    waiting, rank = [(head, 0)], _GROUPS.index(states[head["id"]])
    while waiting:
        task, depth = waiting.pop()
        if _GROUPS.index(states[task["id"]]) < rank:
            heads.append(task)
            continue
        yield Row(task, states[task["id"]], depth)
        waiting += ((each, depth + 1) for each in reversed(under.get(task["id"], ())))


def _state(task: TaskRecord, now: datetime) -> str:
    if task["status"] == "completed":
        return "done"
    if task["due_date"] is None:
        return "no-date"
    due = from_iso(task["due_date"])
    if due < now if isinstance(due, datetime) else due < now.date():
        return "overdue"
    return "today" if day_of(due) == now.date() else "upcoming"


def _with_related(context: PageContext, tasks: list[TaskRecord]) -> dict[int, TaskRecord]:
    """By id: the tasks, and as many of their parents and of those that block them as one call gives."""
    known = {task["id"]: task for task in tasks}
    named = (
        each for task in tasks for each in (task["parent_id"], *(task["waits_for"] if task.get("blocked") else ()))
    )
    missing = tuple(dict.fromkeys(each for each in named if each and each not in known))[:MOST_CHANGES]
    others = context.client.run(GetRecords(service="tasks", ids=missing)) if missing else []
    return known | {task["id"]: task for task in others}


def _open_titles(ids: list[int], tasks: dict[int, TaskRecord]) -> list[str]:
    return [tasks[each]["title"] for each in ids if each in tasks and tasks[each]["status"] != "completed"]

"""What is done to several tasks at once. Each is one change with one undo."""

from dayloom_contract.results import Json, counted
from dayloom_contract.tasks import MOST_OTHERS
from dayloom_errors import invalid
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, read_tags
from dayloom_web.rendering import render
from dayloom_web.tasks.tasks import counts_from_own_date, is_a_time_alone, read_due

_MOST_NAMED = 2  # The service's message has a sentence for each task, and more would not fit in a toast.


def editor(_: PageContext, query: Form) -> str:
    return render("tasks/picked.html", ids=_ids(query))


def save(context: PageContext, form: Form) -> ActionResult:
    """An empty field leaves each task's own value."""
    changes = form.arguments({"project": str.strip, "priority": str, "tags": read_tags})
    if "tags" in changes:
        changes["add_tags"] = changes.pop("tags")
    if counts_from_own_date(context, form["due_date"]):
        changes["due_date"] = form["due_date"]
    elif due := read_due(context, form["due_date"]):
        changes["due_date"] = due.isoformat()
    if clear := [name for name in ("project", "due_date") if form[f"no_{name}"] and name not in changes]:
        changes["clear"] = clear
    if not changes:
        raise invalid("Fill in what should change.")
    groups: dict[bool, list[str]] = {}
    for task_id in _ids(form):
        groups.setdefault(_keeps_its_day(context, task_id, form["due_date"]), []).append(task_id)
    # The service puts a time alone on each task's own day, even a past one. So only some tasks get the words.
    as_typed = changes | {"due_date": form["due_date"]}
    calls = [(ids, as_typed if keeps_its_day else changes) for keeps_its_day, ids in groups.items()]
    return _call(context, "update_task", "Changed", *calls)


def tick(context: PageContext, form: Form) -> ActionResult:
    verb = "Completed" if form["status"] == "completed" else "Reopened"
    return _call(context, "update_task", verb, (_ids(form), {"status": form["status"]}))


def delete(context: PageContext, form: Form) -> ActionResult:
    return _call(context, "delete_task", "Moved to the trash:", (_ids(form), {}))


def _keeps_its_day(context: PageContext, task_id: str, text: str) -> bool:
    """Whether its own editor would put this time on its day, and not at the next such time."""
    if not is_a_time_alone(context, text):
        return False
    was = context.client.call("get_task", task_id=task_id)["data"]["due_date"]
    return read_due(context, text, was or "") != read_due(context, text)


def _call(context: PageContext, tool: str, verb: str, *calls: tuple[list[str], Json]) -> ActionResult:
    """Each call is some tasks and their arguments. The client makes all of them one change."""
    results = [context.client.call(tool, task_id=ids[0], also_ids=ids[1:], **arguments) for ids, arguments in calls]
    result = next((each for each in results if each["undo"]), results[0])
    message = " ".join(each["message"] for each in results)
    if (count := sum(len(ids) for ids, _ in calls)) > _MOST_NAMED:
        message = f"{verb} {counted(count, 'task')}." if result["undo"] else "They were so already."
    return {**result, "message": message, "warnings": [text for each in results for text in each.get("warnings", ())]}


def _ids(form: Form) -> list[str]:
    if not 0 < len(ids := form["ids"].split()) <= MOST_OTHERS + 1:
        raise invalid(f"Select up to {MOST_OTHERS} tasks at a time." if ids else "Select a task first.")
    return ids

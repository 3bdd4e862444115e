"""What is done to several tasks at once. Each is one call with `also_ids`, and so one change with one undo."""

from typing import Any

from dayloom_contract.results import counted
from dayloom_contract.tasks import MOST_OTHERS
from dayloom_errors import invalid
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, read_tags
from dayloom_web.rendering import render
from dayloom_web.tasks.tasks import counts_from_own_date, read_due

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
    return _call(context, form, "update_task", "Changed", **changes)


def tick(context: PageContext, form: Form) -> ActionResult:
    verb = "Completed" if form["status"] == "completed" else "Reopened"
    return _call(context, form, "update_task", verb, status=form["status"])


def delete(context: PageContext, form: Form) -> ActionResult:
    return _call(context, form, "delete_task", "Moved to the trash:")


def _call(context: PageContext, form: Form, tool: str, verb: str, **arguments: Any) -> ActionResult:
    first, *others = ids = _ids(form)
    result = context.client.call(tool, task_id=first, also_ids=others, **arguments)
    if len(ids) <= _MOST_NAMED:
        return result
    return {**result, "message": f"{verb} {counted(len(ids), 'task')}." if result["undo"] else "They were so already."}


def _ids(form: Form) -> list[str]:
    if not 0 < len(ids := form["ids"].split()) <= MOST_OTHERS + 1:
        raise invalid(f"Select up to {MOST_OTHERS} tasks at a time." if ids else "Select a task first.")
    return ids

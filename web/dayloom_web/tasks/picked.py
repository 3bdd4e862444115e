"""What is done to several tasks at once. Each is one change with one undo."""

import re

from dayloom_contract.operations import GetRecords
from dayloom_contract.results import Json, counted
from dayloom_contract.tasks import MOST_OTHERS
from dayloom_errors import DayloomError, conflict, invalid
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, read_tags
from dayloom_web.rendering import render
from dayloom_web.tasks.tasks import counts_from_own_date, is_a_time_alone, read_due
from dayloom_web.undo import undo_button

_MOST_NAMED = 2  # The service's message has a sentence for each task, and more would not fit in a toast.


def editor(_: PageContext, query: Form) -> str:
    return render("tasks/picked.html", ids=_ids(query))


def save(context: PageContext, form: Form) -> ActionResult:
    """An empty field leaves each task's own value."""
    changes = form.arguments({"project": str.strip, "priority": str, "tags": read_tags})
    if "tags" in changes:
        changes["add_tags"] = changes.pop("tags")
    typed, is_a_time = form["due_date"], False
    if counts_from_own_date(context, typed):
        changes["due_date"] = typed
    elif due := read_due(context, typed):
        changes["due_date"], is_a_time = due.isoformat(), is_a_time_alone(context, typed)
    if clear := [name for name in ("project", "due_date") if form[f"no_{name}"] and name not in changes]:
        changes["clear"] = clear
    if not changes:
        raise invalid("Fill in what should change.")
    ids = _ids(form)
    # The service puts a time alone on each task's own day, even a past one. So only some tasks get the words.
    keeping = _keeping_their_day(context, ids, typed) if is_a_time else []
    others = [each for each in ids if each not in keeping]  # They go first, so that a missing one changes nothing.
    return _call(context, "update_task", "Changed", (others, changes), (keeping, changes | {"due_date": typed}))


def tick(context: PageContext, form: Form) -> ActionResult:
    verb = "Completed" if form["status"] == "completed" else "Reopened"
    return _call(context, "update_task", verb, (_ids(form), {"status": form["status"]}))


def delete(context: PageContext, form: Form) -> ActionResult:
    return _call(context, "delete_task", "Moved to the trash:", (_ids(form), {}))


def _keeping_their_day(context: PageContext, ids: list[int], text: str) -> list[int]:
    """Those whose own editor would put this time on their day, and not at the next such time."""
    tasks, coming = context.client.run(GetRecords(service="tasks", ids=tuple(ids))), read_due(context, text)
    return [each["id"] for each in tasks if read_due(context, text, each["due_date"] or "") != coming]


def _call(context: PageContext, tool: str, verb: str, *calls: tuple[list[int], Json]) -> ActionResult:
    """Each call is some tasks and their arguments. The client makes all of them one change."""
    results, count = list[Json](), 0
    for ids, arguments in (each for each in calls if each[0]):
        try:
            results.append(context.client.call(tool, task_id=ids[0], also_ids=ids[1:], **arguments))
        except DayloomError as error:
            if not (results and (undo := undo_button("tasks", results[0]["change_id"]))):
                raise
            text = f"{verb} {counted(count, 'task')}. Of the others: {error.plain}"
            raise conflict(text, partly=True, button=undo) from None
        count += len(ids)
    result = next((each for each in results if each["undo"]), results[0])
    message = " ".join(each["message"] for each in results)
    if count > _MOST_NAMED:
        message = f"{verb} {counted(count, 'task')}." if result["undo"] else "They were so already."
    return {**result, "message": message, "warnings": [text for each in results for text in each.get("warnings", ())]}


def _ids(form: Form) -> list[int]:
    ids = [int(each) for each in re.findall(r"\b[0-9]{1,15}\b", form["ids"])]
    if not 0 < len(ids) <= MOST_OTHERS:
        raise invalid(f"Select up to {MOST_OTHERS} tasks at a time." if ids else "Select a task first.")
    return ids

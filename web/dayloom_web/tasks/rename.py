"""Renaming a project or a tag. A tag is the notes' too, so this is no one service's action."""

from dayloom_client.rename import rename_label
from dayloom_contract.authors import PAGE
from dayloom_contract.operations import LabelKind
from dayloom_contract.results import success
from dayloom_errors import DayloomError, as_written, invalid
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form
from dayloom_web.rendering import address, render
from dayloom_web.undo import undo_button


def editor(_: PageContext, query: Form) -> str:
    return render("tasks/rename.html", kind=_kind(query), old=query["old"])


def rename(context: PageContext, form: Form) -> ActionResult:
    """It is safe to repeat, since nothing has the old name then."""
    kind, old, new = _kind(form), form["old"], form["new"].strip()
    if kind == "tag" and new != old:
        new = new.removeprefix("#")
    if not (old.strip() and new):
        raise invalid("The name may not be empty.")
    client, go = context.client.for_change(PAGE, form.change_id), address("/tasks", **{kind: new})
    try:
        renamed = rename_label(client, kind, old, new)
    except DayloomError as error:
        if error.code != "not_found" or not client.call("list_tasks", **{kind: new}, limit=1)["data"]:
            raise
        return success(
            True, f"There is no {kind} {as_written(old)} any more, and {as_written(new)} is there already.", go=go
        )
    message, *warnings = renamed.sentences
    services = " ".join(service for service, count in renamed.counts.items() if count)
    return success(True, message, warnings=warnings, go=go, button=undo_button(services, renamed.change_id))


def _kind(form: Form) -> LabelKind:
    if form["kind"] not in ("project", "tag"):
        raise invalid("Only a project or a tag can be renamed.")
    return "tag" if form["kind"] == "tag" else "project"

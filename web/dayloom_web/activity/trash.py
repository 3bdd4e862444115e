"""The trash: what it holds, bringing back a part of a series, and emptying it."""

from collections import Counter, defaultdict
from operator import itemgetter

from dayloom_contract import KIND_OF, SERVICES, authors
from dayloom_contract.history import DeletedOccurrence, TrashEntry, trash_fingerprint
from dayloom_contract.operations import EmptyTrash, ListDeletedOccurrences, ListTrash
from dayloom_contract.results import Json, counted, success
from dayloom_contract.source_keys import MIRROR
from dayloom_errors import conflict
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, fingerprint
from dayloom_web.mail import INVITES_AGAIN, asking_before_mail
from dayloom_web.rendering import render
from dayloom_web.undo import reverse

PAGE_SIZE = 100


def view(service: str, context: PageContext, query: Form) -> str:
    """Latest first. Deadlines are left out: each comes and goes with its task."""
    kind, client = KIND_OF[service], context.client
    causes = {row["id"]: row["cause"] for row in client.run(ListTrash(service=service))}
    trashed = client.records(f"list_{kind}s", trashed=True)
    records = [each for each in trashed if not (kind == "event" and (each["source_key"] or "").startswith(MIRROR))]
    records = [{**each, "cause": causes.get(each["id"], "deleted")} for each in records]
    records.sort(key=itemgetter("updated_at", "id"), reverse=True)
    ids = {each["id"] for each in records}
    subtasks = defaultdict[int, list[Json]](list)
    for each in reversed(records):
        if each.get("parent_id") in ids:
            subtasks[each["parent_id"]].append(each)
    records = [each for each in records if each.get("parent_id") not in ids]
    return render(
        "activity/trash.html",
        service=service,
        kind=kind,
        subtasks={each["id"]: _family(each, subtasks) for each in records},
        deleted=[each for each in records if each["cause"] == "deleted"],
        leftovers=[each for each in records if each["cause"] != "deleted"],
        occurrences=client.run(ListDeletedOccurrences()) if kind == "event" else [],
        most=None if query["all"] else PAGE_SIZE,
    )


def _family(parent: Json, subtasks: defaultdict[int, list[Json]]) -> list[Json]:
    """Its subtasks at every depth. None can come back before it does."""
    family = [parent]
    for each in family:
        family += subtasks[each["id"]]
    return family[1:]


@asking_before_mail(INVITES_AGAIN)
def restore_occurrence(context: PageContext, form: Form) -> ActionResult:
    """A deleted part of a series is no record of its own. It comes back when its deletion is undone."""
    return reverse(context, form, "restored")


def emptying(context: PageContext, _: Form) -> str:
    return _question(*_contents(context))


def empty(context: PageContext, form: Form) -> ActionResult:
    contents, parts = _contents(context)
    if not (contents or parts):
        return success(True, "The trash is empty already.")
    if form["fingerprint"] != _fingerprint(contents, parts):
        raise conflict("The trash has changed meanwhile, so nothing was erased.", form=_question(contents, parts))
    for service in SERVICES:
        shown = trash_fingerprint(each for each in contents if each["kind"] == KIND_OF[service])
        context.client.run(EmptyTrash(service=service, shown=shown))
    return success(True, f"Erased {counted(len(contents), 'record')} for good." if contents else "The trash is empty.")


def _contents(context: PageContext) -> tuple[list[TrashEntry], list[DeletedOccurrence]]:
    """Without the deadlines, as in the view."""
    found = (each for service in SERVICES for each in context.client.run(ListTrash(service=service)))
    return [each for each in found if each["by"] != authors.MIRROR], context.client.run(ListDeletedOccurrences())


def _fingerprint(contents: list[TrashEntry], parts: list[DeletedOccurrence]) -> str:
    return fingerprint([trash_fingerprint(contents), [each["change_id"] for each in parts]])


def _question(contents: list[TrashEntry], parts: list[DeletedOccurrence]) -> str:
    counts = Counter(each["kind"] for each in contents)
    return render("activity/emptying.html", counts=counts, parts=len(parts), fingerprint=_fingerprint(contents, parts))

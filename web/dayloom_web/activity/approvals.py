"""The changes that wait for the person's approval, and answering them. The gateway makes each only once."""

from textwrap import shorten

from dayloom_client.history import layout_for
from dayloom_contract.clients import Approval
from dayloom_contract.differences import differences_in
from dayloom_contract.operations import Approve, Deny, GetApproval, ListApprovals
from dayloom_contract.results import Json, counted, success
from dayloom_errors import DayloomError, conflict, invalid
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form
from dayloom_web.rendering import render
from dayloom_web.undo import undo_button

SHOWN = 5  # More would push the activity out of sight. "Answer several" lists them all.
_NAMED = 120  # Characters of a summary that name a change that failed.
_CHOSEN = "chosen-"


def view(context: PageContext, _: Form) -> str:
    return _render_waiting("approvals.html", context, shown=SHOWN)


def several(context: PageContext, _: Form) -> str:
    """The list stands still, so nothing that is asked later is answered unseen."""
    return _render_waiting("approve_several.html", context, chosen=_CHOSEN)


def whole(context: PageContext, query: Form) -> str:
    approval = context.client.run(GetApproval(approval_id=query["id"]))
    description = approval["details"] or approval["brief"]
    lines = layout_for(context.client, differences_in(description)).lines(description)
    return render(
        "activity/approval.html", today=context.clock.now().date(), approval=approval, lines=lines, chosen=_CHOSEN
    )


def answer(verb: str, context: PageContext, form: Form) -> ActionResult:
    ids = [name.removeprefix(_CHOSEN) for name, ticked in form.values.items() if name.startswith(_CHOSEN) and ticked]
    if not ids:
        raise invalid("Tick at least one change.")
    done: list[Json] = []
    failures: dict[str, DayloomError] = {}
    summaries = _summaries(context, _waiting(context)) if ids[1:] else {}
    for approval_id in ids:
        try:
            done.append(context.client.run((Approve if verb == "approve" else Deny)(approval_id=approval_id)))
        except DayloomError as error:
            failures[approval_id] = error
    if len(ids) == 1 and failures:
        raise failures[ids[0]]
    undo = undo_button("", " ".join(each["change_id"] for each in done if each.get("change_id")))
    if len(ids) == 1:
        return {**done[0], "button": undo} if verb == "approve" else success(True, "Denied, so nothing was changed.")
    text = f"{'Approved' if verb == 'approve' else 'Denied'} {counted(len(done), 'change')}."
    warnings = [f"{shorten(summaries.get(key, ''), _NAMED)} {each.plain}".strip() for key, each in failures.items()]
    warnings += (line for each in done for line in each.get("warnings", ()))
    if failures:
        text += f" {len(failures)} could not be {'made' if verb == 'approve' else 'denied'}."
        raise conflict(text, partly=bool(done), warnings=warnings, button=undo)
    return success(True, text, warnings=warnings, button=undo)


def _waiting(context: PageContext) -> list[Approval]:
    return context.client.run(ListApprovals())["approvals"]


def _summaries(context: PageContext, waiting: list[Approval]) -> dict[str, str]:
    layout = layout_for(context.client, differences_in(*(each["brief"] for each in waiting)))
    return {each["approval_id"]: layout.summary(each["brief"]) for each in waiting}


def _render_waiting(template: str, context: PageContext, **values: object) -> str:
    waiting, today = _waiting(context), context.clock.now().date()
    return render(
        f"activity/{template}", today=today, waiting=waiting, summaries=_summaries(context, waiting), **values
    )

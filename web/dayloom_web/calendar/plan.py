"""Planning the week from the page."""

from datetime import timedelta

from dayloom_contract.operations import GetLastChange
from dayloom_contract.results import success
from dayloom_errors import DayloomError, conflict
from dayloom_routines.planning.plan import Plan
from dayloom_routines.planning.run import apply_plan, plan_week
from dayloom_web.context import PageContext, Preview
from dayloom_web.forms import ActionResult, Form, fingerprint
from dayloom_web.rendering import render
from dayloom_web.undo import undo_button

PREVIEW_LASTS = timedelta(minutes=15)


def preview(context: PageContext, _: Form) -> str:
    return _plan_html(_previewed(context).plan)


def apply(context: PageContext, form: Form) -> ActionResult:
    """Only the plan that the user saw is applied. The clock alone spoils it only after a while."""
    latest = _previewed(context)
    if not latest.plan.changes:
        return success(True, "Your calendar is planned already, so there was nothing to book.")
    still_good = (
        each.plan
        for each in list(context.previews)
        if each.last_changes == latest.last_changes and latest.at - each.at <= PREVIEW_LASTS
    )
    plan = next((each for each in still_good if fingerprint(each.as_json()) == form["fingerprint"]), None)
    if plan is None:
        changed = "The preview was out of date, so nothing was booked. This is the plan now."
        raise conflict(changed, form=_plan_html(latest.plan))
    try:
        plan, change_id = apply_plan(context.client, plan)
    except DayloomError as error:
        if not (button := undo_button("calendar", error.details.get("change_id"))):
            raise
        text = f"Only part of the plan was booked. {error.plain}"
        raise DayloomError(error.code, text, partly=True, button=button) from None
    button = undo_button("calendar", change_id)
    return success(True, f"Planned your week. {plan.sentence()}", button=button, warnings=plan.warnings)


def _previewed(context: PageContext) -> Preview:
    last_changes = [context.client.run(GetLastChange(service=each)) for each in ("tasks", "calendar")]
    context.previews.appendleft(made := Preview(plan_week(context.client), context.clock.now(), last_changes))
    return made


def _plan_html(plan: Plan) -> str:
    return render("calendar/plan.html", plan=plan, fingerprint=fingerprint(plan.as_json()))

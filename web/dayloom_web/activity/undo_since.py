"""Undoing all that one author did since a time. It is shown first, and a yes counts only for what was shown."""

from collections import defaultdict
from datetime import datetime

from dayloom_client.history import latest_changes, layout_for
from dayloom_client.undo import undo_changes
from dayloom_contract.authors import PAGE
from dayloom_contract.results import counted
from dayloom_contract.undo import UndoReport
from dayloom_errors import DayloomError, conflict, invalid
from dayloom_time.phrases import read_since
from dayloom_web.activity.feed import start_of_group
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, fingerprint
from dayloom_web.mail import NOT_RECALLED, asking_before_mail
from dayloom_web.rendering import render
from dayloom_web.undo import restore_question, undo_result
from dayloom_web.wording import as_typed

_MOST_NAMED = 200  # Of each service's writes. A record beyond those is listed with only what becomes of it.


def editor(context: PageContext, query: Form) -> str:
    """For a group that is only partly drawn, the list cannot give the time, and names one of its changes."""
    change = query["change"]
    since = start_of_group(context, change, query["listed_by"] or None) if change else _since(context, query)
    return _form(context, query, since, _undo(context, query["by"], since, dry_run=True))


@asking_before_mail(NOT_RECALLED)
def undo(context: PageContext, form: Form) -> ActionResult:
    by, since = form["by"], _since(context, form)
    planned = _undo(context, by, since, dry_run=True)
    if planned["restores"] or (planned["undone"] and form["fingerprint"] != _fingerprint(planned)):
        text = "Nothing is undone yet. This is what it would undo now: check it, and press Undo again."
        raise conflict(text, form=_form(context, form, since, planned))
    if not planned["found"]:
        raise conflict("Nothing was changed since then.", form=_form(context, form, since, planned))
    report = _undo(context, by, since, dry_run=False)
    done = f"Undid the changes to {counted(len(report['undone']), 'record')}."
    return undo_result(report, "", "undone", offers_redo=True, message=done)


def _since(context: PageContext, form: Form) -> datetime:
    """`from` is the exact time for the words in `read`, which may count from now or name either of two hours."""
    typed = form["from"] if form["since"] == form["read"] else form["since"].strip()
    if not (typed and form["by"]):
        raise invalid("Say since when, such as yesterday or 9am.")
    return read_since("Since", typed, context.clock.now())


def _undo(context: PageContext, by: str, since: datetime, *, dry_run: bool) -> UndoReport:
    report = undo_changes(context.client, PAGE, by=by, since=since.isoformat(), dry_run=dry_run)
    if report["errors"]:
        done = "" if dry_run else " The rest is undone, and trying again finishes this."
        raise DayloomError("connection_error", " ".join(report["errors"].values()) + done)
    return report


def _fingerprint(report: UndoReport) -> str:
    return fingerprint([report["found"], report["undone"], report["moves"]])


def _form(context: PageContext, form: Form, since: datetime, report: UndoReport) -> str:
    if report["restores"]:
        return restore_question(context, report)
    writes = defaultdict(list)
    for each in latest_changes(context.client, by=form["by"], since=since.isoformat(), limit=_MOST_NAMED):
        if not each["undone"]:
            writes[each["kind"], each["id"]].append(each)
    differences = (each for entries in writes.values() for entry in entries for each in entry.get("differences", ()))
    return render(
        "activity/undo_since.html",
        by=form["by"],
        since=since.isoformat(),
        typed=form["since"] or as_typed(since),
        writes=writes,
        in_part={(each["kind"], each["id"]) for each in report["skipped"]},
        layout=layout_for(context.client, differences),
        report=report,
        fingerprint=_fingerprint(report),
    )

"""Has the services reverse a turn's changes, from their journals. No model is asked."""

from dayloom_agent import report
from dayloom_agent.conversation import Call, Round, error_of, unused_call_id
from dayloom_agent.result import Change, changes_left_to_undo, unknown_write
from dayloom_agent.run import Run


async def undo(run: Run) -> None:
    """Latest first. A change that cannot be reversed is left for another try, and the others go on."""
    assert run.store
    turn, name = run.turn, run.session_name
    if not (target := run.request.to_reverse or await run.store.last_write(name)):
        return report.end(turn, "success", "There is nothing to undo.")
    # A change that is asked for by name may have been redone since this conversation undid it.
    undos = [] if run.request.to_reverse else await run.store.exchanges(name)
    # All are in the turn from the start, so that an undo which is stopped lists what it left.
    if calls := [_call(run, each) for each in changes_left_to_undo(target, undos)]:
        turn["rounds"].append(Round(text="", calls=calls))
    for call in calls:
        await run.send(call)
    if failed := report.failures(turn):
        return report.end(turn, error_of(failed[-1]).code, "Not everything could be undone.")
    if step := unknown_write(target):
        what = f"The call to {report.step_label(step)} still has an unknown outcome"
        return report.end(turn, "outcome_unknown", f"{what}. Undo again once all services are running.")
    if any((call["result"] or {}).get("mails") for call in calls):  # Nobody was asked, so the sync holds it.
        return report.end(turn, "success", "Undone here only. What it would mail waits for you in the sync's hold.")
    undone = any((call["result"] or {}).get("undo") for call in calls)
    return report.end(turn, "success", "Undone." if undone else "There is nothing to undo.")


def _call(run: Run, change: Change) -> Call:
    [reverse] = change["undo"]
    call_id = unused_call_id(run.conversation)
    return Call(
        id=call_id, tool=reverse["tool"], effect="write", arguments=reverse["arguments"], status="waiting", result=None
    )

"""Reverses a turn's writes, with the calls that the services gave for that. No model is asked."""

from dayloom_agent.calls import make_call, unused_id
from dayloom_agent.guards import truth
from dayloom_agent.result import Change
from dayloom_agent.run import Run
from dayloom_agent.state import Call, Round, State
from dayloom_common.results import Json

REQUEST = "Undo your last changes."


async def reverse(state: State, run: Run, changes: list[Change]) -> None:
    """Latest first. Each call carries `expected_version`, so a record changed since is left alone."""
    turn = state["turn"]
    calls: list[Call] = []
    for change in reversed(changes):
        while change["undo"]:
            call = _call(state, run, change["undo"][0])
            if not calls:
                turn["rounds"].append(Round(text="", calls=calls))
            calls.append(call)
            await make_call(state, run, call)
            if call["status"] != "success":
                break  # The rest of this change depends on it, and is kept for another try.
            change["undo"].pop(0)
            if run.journal:
                await run.journal(changes)
    if failed := truth.failures(turn):
        truth.end(turn, (failed[-1]["result"] or {})["code"], "Not everything could be undone.")
    else:
        truth.end_with_answer(turn, "Undone." if calls else "There is nothing to undo.")


def _call(state: State, run: Run, undo: Json) -> Call:
    tool = run.tools.get(undo["tool"])
    call = Call(
        id=unused_id(state),
        tool=undo["tool"],
        effect=tool.effect if tool else "write",
        arguments=undo["arguments"],
        status="waiting",
        result=None,
    )
    if call["effect"] == "delete" and call["arguments"].get("expected_version") == 1:
        # The turn made this record. Its own subtasks have gone by now, so any others are someone else's.
        call["subtasks"] = []
    return call

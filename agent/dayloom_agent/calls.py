"""Sends one call to the gateway, and takes in what came of it."""

import secrets

from dayloom_agent.guards import approval, grounding, planted_text, truth
from dayloom_agent.result import ToolStatus
from dayloom_agent.run import Run
from dayloom_agent.state import Call, State, calls_of, is_write
from dayloom_common.results import DayloomError, Json


async def make_call(state: State, run: Run, call: Call) -> None:
    """Settle a call. Raise if the turn cannot go on after it."""
    run.check_not_stopped()
    turn = state["turn"]
    if "refusal" in call:
        return settle(state, run, call, "refused", call["refusal"])
    if approval.went_with_parent(turn, call):
        gone = DayloomError("not_found", "Not needed: it went to the trash with its parent.")
        return settle(state, run, call, "skipped", gone.result())
    try:
        await approval.check_unchanged(call, run)
        await approval.note_subtasks(turn, call, run)
    except DayloomError as error:
        if error.code not in ("conflict_error", "not_found"):
            raise
        state["read_stored_text"] = True  # The error names a subtask.
        return settle(state, run, call, "refused", error.result())

    call["arguments"] = {**call["arguments"], **call.get("pins", {})}
    run.tell("call", tool_name=call["tool"], tool_arguments=call["arguments"])
    try:
        result = await (run.gateway.call if is_write(call) else run.read)(call["tool"], call["arguments"])
    except DayloomError as error:
        if error.code != "cancelled":
            settle(state, run, call, _status(call, error.result()), error.result())
        raise
    settle(state, run, call, _status(call, result), result)
    if call["status"] == "unknown":
        # Were the model to go on, it might make the same change a second time.
        raise DayloomError(result["code"], "I stopped, because I cannot tell whether a change was made.")
    grounding.note_returned_ids(state, call)
    approval.follow_own_write(turn, call)
    state["read_stored_text"] |= planted_text.holds_stored_text(call)
    return None


def settle(state: State, run: Run, call: Call, status: ToolStatus, result: Json) -> None:
    call["status"], call["result"] = status, result
    number = next(number for number, each in enumerate(calls_of(state["turn"]), 1) if each is call)
    run.tell("step", step=truth.step_of(number, call))


def _status(call: Call, result: Json) -> ToolStatus:
    if result["success"]:
        return "success"
    return "unknown" if is_write(call) and result.get("outcome") == "unknown" else "error"


def unused_id(state: State, proposed: str = "") -> str:
    """An id for a call. Some servers give none, or the same one each time, and then refuse it back."""
    used = {call["id"] for turn in [*state["earlier"], state["turn"]] for call in calls_of(turn)}
    return proposed if proposed and proposed not in used else f"call_{secrets.token_hex(8)}"

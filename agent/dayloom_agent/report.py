"""What really happened in a turn: the verdict and the receipt. Code writes both, from tool results alone."""

from dayloom_agent.conversation import (
    Call,
    Turn,
    action_of,
    calls_of,
    error_of,
    id_argument,
    is_write,
    others_of,
    target_of,
    waiting,
)
from dayloom_agent.result import AgentResult, Change, Step, ToolStatus
from dayloom_agent.retries import is_retry
from dayloom_contract.results import Json, compact, read_wordings
from dayloom_errors import OUTAGES, DayloomError, plain_of, quoted

INTERRUPTED = "Dayloom was stopped before this was finished."
_MOST_LISTED = 10


def failures(turn: Turn) -> list[Call]:
    """The failures that still matter. One that was tried again counts as its last try, which may have worked."""
    found: dict[tuple[str, int | None], Call] = {}
    for index, each in enumerate(turn["rounds"]):
        later = [call for after in turn["rounds"][index + 1 :] for call in after["calls"]]
        successes = [call for call in later if call["status"] == "success"]
        tries = successes + [call for call in later if call["effect"] and (_matters(call) or "clash" in call)]
        for call in filter(_matters, each["calls"]):
            if retry := next((other for other in tries if is_retry(other, call, successes)), None):
                tries.remove(retry)  # One call is not a retry of two of a round's failures.
            else:
                found[_failure_line(call), target_of(call)] = call  # Two records may have one title.
    return list(found.values())


def end_with_answer(turn: Turn) -> None:
    """The model's last words are the reply only if nothing went wrong."""
    if failed := failures(turn):
        some = any(change["undo"] for change in _changes(_steps(turn)))
        verdict = "Not everything was done." if some else "That was not done."
        end(turn, error_of(failed[-1]).code, verdict)
    else:
        turn["status"], turn["reply"] = "success", turn["said"]


def end(turn: Turn, status: str, why: str, unsent: ToolStatus = "skipped") -> None:
    """End a turn with a reply that code writes. Calls that still wait get the status `unsent`."""
    for call in calls_of(turn):
        if call["status"] == "running":
            lost = DayloomError("connection_error", "Its answer was lost, so check before you try again.")
            call["status"], call["result"] = "unknown", unanswered(call, lost.result())
    lines = [why, *(_failure_line(call) for call in failures(turn) if error_of(call).plain != why)]
    # A call that repeats one already sent is not listed, since that would read as if the first was not done.
    sent = [(call["tool"], call["arguments"]) for call in calls_of(turn) if call["status"] != "waiting"]
    left = [call for call in waiting(turn) if is_write(call) and (call["tool"], call["arguments"]) not in sent]
    lines += (f"- Not done: {call.get('summary') or _label(call)}" for call in distinct(left[:_MOST_LISTED]))
    if len(left) > _MOST_LISTED:
        lines.append(f"- Not done: {len(left) - _MOST_LISTED} more")
    for call in waiting(turn):
        call["status"], call["result"] = unsent, DayloomError(status, f"Not run. {why}").result()
    turn["status"], turn["reply"], turn["question"] = status, "\n".join(lines), None


def unanswered(call: Call, failure: Json) -> Json:
    """The result of a write whose outcome is not known, with what it takes to settle it and to name it later."""
    return {**failure, "outcome": "unknown", "change_id": call.get("change_id"), "title": call.get("title")}


def distinct(calls: list[Call]) -> list[Call]:
    """Told apart by their arguments and not by their lines, since two records may have one title."""
    return list({compact([call["tool"], call["arguments"]]): call for call in calls}.values())


def failure_lines(turn: Turn) -> list[str]:
    return list(map(_failure_line, failures(turn)))


def is_running(turn: Turn) -> bool:
    return turn["status"] is None and turn["question"] is None


def result_of(turn: Turn) -> AgentResult:
    status, reply, steps = turn["status"] or "running", turn["reply"], _steps(turn)
    if question := turn["question"]:
        status, reply = "confirmation_required", "\n".join([*failure_lines(turn), question["text"]])
    return AgentResult(
        status=status,
        reply=reply,
        said=turn["said"],
        receipt=_receipt(steps, finished=not is_running(turn)),
        changes=_changes(steps),
        steps=steps,
        question=question,
        usage=turn["usage"],
    )


def step_of(number: int, call: Call) -> Step:
    error = (call["result"] or {}).get("error")
    return Step(
        step=number,
        tool_name=call["tool"],
        tool_arguments=call["arguments"],
        tool_status=call["status"],
        tool_result=call["result"],
        tool_error=_one_line(error) if error else None,
    )


def settled(result: AgentResult, unknown: Step, outcome: Json) -> AgentResult:
    """A stored result, now that the outcome of its unknown write is known."""
    status: ToolStatus = "success" if outcome["success"] else "error"
    known: Step = {**unknown, "tool_status": status, "tool_result": outcome, "tool_error": outcome.get("error")}
    steps = [known if each is unknown else each for each in result["steps"]]
    made = "made" if outcome["success"] else "not made"
    reply = f"{result['reply']}\n- It has since turned out that the call to {step_label(unknown)} was {made}."
    return {**result, "reply": reply, "receipt": _receipt(steps), "changes": _changes(steps), "steps": steps}


def since(earlier: AgentResult, result: AgentResult) -> AgentResult:
    """A result covers its whole turn. This leaves out what `earlier` had reported when it asked its question."""
    reported = [each for each in earlier["steps"] if earlier["question"] and each["tool_status"] != "waiting"]
    if (steps := [each for each in result["steps"] if each not in reported]) == result["steps"]:
        return result
    changed_before = any(each["undo"] and each in result["changes"] for each in earlier["changes"])
    receipt = _receipt(steps, finished=result["status"] != "running", changed_before=changed_before)
    return {**result, "receipt": receipt, "changes": _changes(steps), "steps": steps}


def _steps(turn: Turn) -> list[Step]:
    return [step_of(number, call) for number, call in enumerate(calls_of(turn), 1)]


def _changes(steps: list[Step]) -> list[Change]:
    return [
        Change(
            tool_name=step["tool_name"],
            message=result["message"],
            undo=result["undo"],
            change_id=result.get("change_id"),
        )
        for step in steps
        if "undo" in (result := step["tool_result"] or {})  # Only a write's result has it.
    ]


def _receipt(steps: list[Step], *, finished: bool = True, changed_before: bool = False) -> str:
    changes = _changes(steps)
    unknown = [step_label(each) for each in steps if each["tool_status"] == "unknown"]
    results = [read_wordings(each["tool_result"] or {}) for each in steps]
    writes = (each for each in results if "undo" in each)
    lines = [f"{'Changed' if each['undo'] else 'No change'}: {_one_line(each['message'])}" for each in writes]
    lines += [f"Warning: {_one_line(text)}" for each in results for text in each.get("warnings", ())]
    lines += [f"Unknown: the call to {what} may or may not have been made." for what in unknown]
    if finished and not (unknown or any(each["undo"] for each in changes)):
        lines.append("Nothing more was changed." if changed_before else "Nothing was changed.")
    return "\n".join(lines)


def _matters(call: Call) -> bool:
    if call["status"] not in ("error", "refused", "unknown"):
        return False
    # After an outage the model has not seen the data, whatever it goes on to say about it.
    return call["effect"] != "read" or error_of(call).code in OUTAGES


def _failure_line(call: Call) -> str:
    start = "Tried to" if call["status"] == "unknown" else "Could not"
    return f"- {start} {_label(call)}. {_one_line(error_of(call).plain)}"


def _label(call: Call) -> str:
    if not call["effect"]:
        return f"use {quoted(call['tool'])}"
    return _action_on(call["tool"], call["arguments"], call.get("title"))


def step_label(step: Step) -> str:
    return _action_on(step["tool_name"], step["tool_arguments"], (step["tool_result"] or {}).get("title"))


def _action_on(tool: str, arguments: Json, title: str | None) -> str:
    """Such as `create event "Gym"`. A record that no result has shown is known only by the number that was typed."""
    action, number = action_of(tool, arguments), arguments.get(id_argument(tool))
    more = f" and {len(others)} more" if (others := others_of(arguments)) else ""
    if number and not title:
        return f"{action} #{quoted(number)}{more}"
    title = title or arguments.get("title")
    return f"{action} {quoted(title).plain}{more}" if title else action


def _one_line(text: str) -> str:
    """The person's wording. A title with a line break in it must not add a line of its own."""
    return " ".join(plain_of(text).splitlines())

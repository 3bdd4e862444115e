"""What really happened in a turn, from tool results alone."""

from dayloom_agent.guards.remedies import makes_good
from dayloom_agent.result import AgentResult, Change, Step, ToolStatus
from dayloom_agent.state import Call, Turn, calls_of, is_write, target_of, waiting
from dayloom_common.results import DayloomError, quoted

# After these the model has not seen the data, whatever it goes on to say about it.
_OUTAGES = ("connection_error", "server_error")


def failures(turn: Turn) -> list[Call]:
    """The calls that went wrong in a way that matters, and that no later round made good."""
    found: dict[str, Call] = {}
    for index, each in enumerate(turn["rounds"]):
        later = [call for after in turn["rounds"][index + 1 :] for call in after["calls"]]
        successes = [call for call in later if call["status"] == "success"]
        unused = list(successes)
        for call in filter(_matters, each["calls"]):
            if remedy := next((done for done in unused if makes_good(done, call, successes)), None):
                unused.remove(remedy)  # One success does not mend two of a round's failures.
            else:
                found[_failure_line(call)] = call
    return list(found.values())


def end_with_answer(turn: Turn, text: str) -> None:
    """The model's last word stands only if nothing went wrong."""
    if failed := failures(turn):
        end(turn, (failed[-1]["result"] or {})["code"], "Not everything was done.")
    else:
        turn["status"], turn["reply"] = "success", text.strip()


def end(turn: Turn, status: str, why: str, unrun: ToolStatus = "skipped") -> None:
    """End a turn with a reply that code writes."""
    left = waiting(turn)
    lines = [why, *(_failure_line(call) for call in failures(turn) if _error(call) != why)]
    # To call a repeat "not done" would deny the first of the two.
    tried = [(call["tool"], call["arguments"]) for call in calls_of(turn) if call["status"] != "waiting"]
    untried = [call for call in left if is_write(call) and (call["tool"], call["arguments"]) not in tried]
    lines += dict.fromkeys(f"- Not done: {call.get('summary') or _label(call)}" for call in untried)
    told = DayloomError(status, why if unrun == "unknown" else f"Not run. {why}")
    for call in left:
        call["status"], call["result"] = unrun, told.result()
    turn["status"], turn["reply"], turn["question"] = status, "\n".join(lines), None


def result_of(turn: Turn) -> AgentResult:
    status, reply = turn["status"], turn["reply"]
    if question := turn["question"]:
        status, reply = (
            "confirmation_required",
            "\n".join([*map(_failure_line, failures(turn)), question["text"]]),
        )
    assert status is not None
    return AgentResult(
        status=status,
        reply=reply,
        receipt=_receipt(turn),
        changes=changes_of(turn),
        steps=[step_of(number, call) for number, call in enumerate(calls_of(turn), 1)],
        question=question,
        usage=turn["usage"],
    )


def changes_of(turn: Turn) -> list[Change]:
    return [
        Change(tool_name=call["tool"], message=result["message"], undo=result.get("undo", []))
        for call in calls_of(turn)
        if is_write(call) and call["status"] == "success" and (result := call["result"])
    ]


def step_of(number: int, call: Call) -> Step:
    return Step(
        step=number,
        tool_name=call["tool"],
        tool_arguments=call["arguments"],
        tool_status=call["status"],
        tool_result=call["result"],
        tool_error=_error(call),
    )


def _receipt(turn: Turn) -> str:
    changes = changes_of(turn)
    unknown = [call for call in calls_of(turn) if call["status"] == "unknown"]
    lines = [f"{'Changed' if each['undo'] else 'No change'}: {_one_line(each['message'])}" for each in changes]
    lines += [f"Unknown: {_label(call)} may or may not have been made." for call in unknown]
    if not unknown and not any(each["undo"] for each in changes):
        lines.append("Nothing was changed.")
    return "\n".join(lines)


def _matters(call: Call) -> bool:
    if call["status"] not in ("error", "refused", "unknown"):
        return False
    return call["effect"] != "read" or (call["result"] or {})["code"] in _OUTAGES


def _failure_line(call: Call) -> str:
    if call["status"] == "unknown":
        return f"- {_label(call)} has an unknown outcome, so check before you try again: {_error(call)}"
    return f"- {_label(call)} failed: {_error(call)}"


def _label(call: Call) -> str:
    if call["effect"] is None:
        return quoted(call["tool"])
    subject = target_of(call) or call["arguments"].get("title")
    return f"{call['tool']} {quoted(subject)}" if subject else call["tool"]


def _error(call: Call) -> str | None:
    error = (call["result"] or {}).get("error")
    return _one_line(error) if error else None


def _one_line(text: str) -> str:
    """A title with a line break in it must not add a line of its own."""
    return " ".join(text.split())

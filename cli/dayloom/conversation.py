"""Runs one turn of the agent for a command, and prints what came of it."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from dayloom.output import ADVICE, complain, harmless, print_json, say
from dayloom_agent import Agent, AgentExecutionError, AgentResult, AgentSession
from dayloom_agent.session import last_one_off
from dayloom_agent.session_store import one_off_name

EXIT_CODES = {"success": 0, "confirmation_required": 3}
_ADVICE = dict.fromkeys(("connection_error", "outcome_unknown"), ADVICE["service_down"])  # By a turn's status.


def ask_once(text: str, name: str | None, max_steps: int, *, yes: bool, as_json: bool) -> int:
    with Agent() as agent:
        session = AgentSession(agent, one_off_name() if name is None else name)
        try:
            with ctrl_c_cancels(session):
                result = session.invoke(text, max_steps, yes)
        except AgentExecutionError as error:
            result = error.result
    if as_json:
        print_json({**result, "session": session.name})
    else:
        show(result)
    if result["question"]:
        complain(f"To answer, run: dayloom ask --session {session.name} yes   (or no)")
    elif name is None and not as_json and result["said"] and (result["status"] != "success" or "?" in result["said"]):
        complain(f'To answer, run: dayloom ask --session {session.name} "…"')
    return EXIT_CODES.get(result["status"], 1)


def undo_last(name: str | None, *, as_json: bool) -> int:
    with Agent() as agent:
        session = last_one_off(agent) if name is None else AgentSession(agent, name)
        try:
            with ctrl_c_cancels(session):
                result = session.undo()
        except AgentExecutionError as error:
            result = error.result
    (print_json if as_json else show)(result)
    return EXIT_CODES.get(result["status"], 1)


def show(result: AgentResult) -> None:
    (say if result["status"] in EXIT_CODES else complain)(result["reply"])
    if advice := _ADVICE.get(result["status"]):
        complain(advice)
    # No reply can be coloured, so none can pass for the receipt.
    click.secho("\n" + harmless(result["receipt"]), fg="cyan")
    if result["said"] and result["status"] != "success":
        say("\nThe model says:\n" + "\n".join(f"> {line}" for line in result["said"].splitlines()))


@contextmanager
def ctrl_c_cancels(session: AgentSession) -> Iterator[None]:
    """The turn then ends with its receipt. A second Ctrl-C ends the process at once."""

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        session.cancel()

    before = signal.signal(signal.SIGINT, cancel)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)

"""One turn: pick up the conversation, work through the graph, and store what happened."""

import logging
import secrets

from dayloom_agent import prompt, report
from dayloom_agent.conversation import Conversation, waiting
from dayloom_agent.graph import run_graph
from dayloom_agent.guards import approval, grounding
from dayloom_agent.models.interface import ModelError
from dayloom_agent.result import AgentExecutionError, AgentResult
from dayloom_agent.run import Run
from dayloom_agent.session_store import SessionStoreError
from dayloom_agent.undo import undo
from dayloom_errors import DayloomError, conflict

log = logging.getLogger(__name__)


async def take_turn(run: Run) -> AgentResult:
    """Raises AgentExecutionError if the model or the agent itself failed. A tool's failure is a result."""
    try:
        async with run.session() as stored:
            if stored:
                _continue(run, stored)
            elif run.request.question_id and approval.plain_answer(run.request.text) is not None:
                raise _question_closed()
            await run.save(new_exchange=True)
            agent_failed = await _run_and_tell_if_agent_failed(run)
            await run.save()
    except DayloomError as error:
        if error.code == "conflict_error":
            raise
        report.end(run.turn, error.code, error.plain)
        agent_failed = isinstance(error, SessionStoreError)
    result = report.result_of(run.turn)
    if agent_failed:
        raise AgentExecutionError(result)
    return result


def _continue(run: Run, stored: Conversation) -> None:
    """A plain yes or no resumes the turn that waits for it. Any other message starts a new turn."""
    last, request = stored["turn"], run.request
    question, yes = last["question"], approval.plain_answer(request.text)
    saw_another_question = request.question_id and request.question_id != (question and question["id"])
    if yes is not None and saw_another_question:
        raise _question_closed()
    if request.spares_unseen_question and question and question["id"] != request.question_id:
        raise conflict("A question was waiting, so this was not sent. Answer it, or send this again to drop it.")
    if question and yes and not approval.has_lapsed(last, run.today()):
        last["question"], last["confirmed"] = None, request.confirmed
        for call in waiting(last):
            call["held"] = False
    elif question and yes:
        report.end(last, "denied", "That question has lapsed: its dates are another day's. Ask again.", "denied")
    elif question and yes is False:
        report.end(last, "denied", "You said no.", "denied")
    else:
        if question:
            report.end(last, "denied", "The user did not approve.", "denied")
        stored["turn"], stored["earlier"] = run.turn, prompt.pruned([*stored["earlier"], last])
    run.conversation = stored


async def _run_and_tell_if_agent_failed(run: Run) -> bool:
    """Take the turn to its end, or to a question. A tool's failure is not the agent's; the model's is."""
    if run.turn["status"]:
        return False
    try:
        grounding.note_typed_ids(run.conversation)
        await (undo if run.request.undo else run_graph)(run)
    except Exception as error:
        known = error if isinstance(error, DayloomError) else _unexpected(error)
        run.retract()
        report.end(run.turn, known.code, known.plain)
        return known is not error or isinstance(error, ModelError | SessionStoreError)
    return False


def _unexpected(error: Exception) -> DayloomError:
    # Neither its text nor its trace is logged: they may hold a key, a path or the user's words.
    reference = secrets.token_hex(4)
    log.error("The agent failed with %s (reference %s).", type(error).__name__, reference)
    return DayloomError("server_error", f"The agent failed unexpectedly (reference {reference}).")


def _question_closed() -> DayloomError:
    return conflict("That question is no longer open: it was answered or replaced elsewhere. Nothing was done.")

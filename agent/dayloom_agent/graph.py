"""The agent's graph. After each node, `next_node` reads from the turn what is left to do.

discover -> think -> send -> send ... -> think ... -> the end
                        +-> ask_user -> the end, until a yes starts the graph again
"""

from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context

from dayloom_agent import prompt, report
from dayloom_agent.conversation import Call, Round, Turn, is_write, title_seen, unused_call_id, waiting
from dayloom_agent.guards import approval, double_booking, grounding, loops, planted_text
from dayloom_agent.guards.validation import read_call
from dayloom_agent.models.interface import CONTEXT_OVERFLOW, OVER_ALLOWANCE, ModelError, Reply
from dayloom_agent.run import Run
from dayloom_contract.results import counted
from dayloom_errors import DayloomError


class State(TypedDict):
    turn: Turn


async def next_node(state: State) -> Literal["think", "send", "ask_user", "__end__"]:
    turn = state["turn"]
    if turn["status"] or turn["question"]:
        return "__end__"
    if not (calls := waiting(turn)):
        return "think"
    return "ask_user" if calls[0].get("held") else "send"


async def discover(run: Run) -> None:
    run.tools = await run.unless_stopped(run.gateway.tools())


async def think(run: Run) -> None:
    """Ask the model. It gives its last words, or a round of calls."""
    turn, reply = run.turn, await _ask_model(run)
    if not reply.calls:
        turn["said"], turn["provider_data"] = reply.text.strip(), reply.provider_data
        return report.end_with_answer(turn)
    run.retract()  # What it said beside its calls came before their results.
    if len(turn["rounds"]) >= turn["max_steps"]:
        limit = counted(turn["max_steps"], "round")
        raise DayloomError("max_steps_reached", f"I stopped unfinished, at the limit of {limit} of tool calls.")
    calls: list[Call] = []
    turn["rounds"].append(Round(text=reply.text, calls=calls, provider_data=reply.provider_data))
    for proposed in reply.calls:
        calls.append({**read_call(proposed, run.tools), "id": unused_call_id(run.conversation, proposed.id)})
    # The whole round is checked before any of it runs, by what the model had seen when it wrote it.
    for call in calls:
        await _check(run, call)
    return None


async def _ask_model(run: Run) -> Reply:
    zone, tools = run.clock.zone.key, list(run.tools.values())
    stream = not report.failures(run.turn)  # After a failure, the verdict must come before the model's words.
    messages = prompt.messages_for(run.conversation, zone)
    try:
        return await run.ask_model(messages, tools, stream=stream)
    except ModelError as error:
        if error.reason not in (CONTEXT_OVERFLOW, OVER_ALLOWANCE):
            raise
        run.turn["lean"] = True
        if (fewer := prompt.messages_for(run.conversation, zone)) == messages:
            raise
    return await run.ask_model(fewer, tools, stream=stream)


async def _check(run: Run, call: Call) -> None:
    """Mark a write as refused, or as held for the user's approval."""
    if is_write(call) and "refusal" not in call:
        if refusal := grounding.refusal(run.conversation, call):
            call["refusal"] = refusal
        else:
            call["held"] = await approval.is_needed(run, call)
    if title := title_seen(run.conversation, call):
        call["title"] = title
    call["fingerprint"] = loops.fingerprint(call)
    double_booking.drop_unless_asked(run.turn, call)


async def send(run: Run) -> None:
    """Send or refuse the first waiting call."""
    turn, call = run.turn, waiting(run.turn)[0]
    run.check_not_stopped()
    loops.check_not_repeated(turn, call)
    if "refusal" in call:
        return run.finish(call, "refused", call["refusal"])
    if await approval.hold_if_it_mails(run, call):
        return None
    await run.send(call)
    double_booking.hold_if_it_clashed(turn, call)
    grounding.note_returned_ids(run.conversation, call)
    run.conversation["read_stored_text"] |= planted_text.holds_stored_text(call)
    return None


async def ask_user(run: Run) -> None:
    """End with a question, unless every held call turns out not to work anyway."""
    loops.check_not_repeated(run.turn, waiting(run.turn)[0])
    run.turn["question"] = await approval.question_for(run)


def _node(work: Callable[[Run], Awaitable[None]]) -> Any:
    async def node(state: State, runtime: Runtime[Run]) -> State:
        await work(runtime.context)
        return {"turn": runtime.context.turn}

    return node


@cache
def _compiled() -> CompiledStateGraph[State, Run, State, State]:
    """It has no checkpointer: `Run.save` stores the conversation and its transcript in one transaction."""
    graph: StateGraph[State, Run, State, State] = StateGraph(State, Run)
    for work in (discover, think, send, ask_user):
        graph.add_node(work.__name__, _node(work)).add_conditional_edges(work.__name__, next_node)
    return graph.add_edge(START, "discover").compile()


async def run_graph(run: Run) -> None:
    # The variables that turn on LangSmith for other programs must not send this user's data there.
    with tracing_context(enabled=False):
        # `max_steps` is the limit that counts.
        await _compiled().ainvoke({"turn": run.turn}, {"recursion_limit": 1_000_000}, context=run)

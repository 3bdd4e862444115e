"""Takes a request through the graph, and keeps a session's records around it. It runs on one event loop."""

import asyncio
import logging
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command
from langsmith import tracing_context

from dayloom_agent import graph
from dayloom_agent.gateway import Gateway
from dayloom_agent.guards import truth
from dayloom_agent.guards.approval import plain_answer
from dayloom_agent.models.interface import Model
from dayloom_agent.request import Request, SessionKey
from dayloom_agent.result import AgentExecutionError, AgentResult
from dayloom_agent.run import Run
from dayloom_agent.state import new_turn
from dayloom_agent.store import Store, storage_errors
from dayloom_common.results import DayloomError, conflict
from dayloom_common.settings import Settings
from dayloom_common.time.clock import Clock

log = logging.getLogger(__name__)

Graph = CompiledStateGraph[Any, Run, Any, Any]


class Engine:
    def __init__(self, settings: Settings, clock: Clock, model: Model, gateway: Gateway, exits: AsyncExitStack) -> None:
        self._settings, self._clock, self._model, self._gateway = settings, clock, model, gateway
        self._exits = exits
        self._builder = graph.build()
        self._isolated: Graph = self._builder.compile()
        self._stores: dict[bool, tuple[Store, Graph]] = {}
        self._opening = asyncio.Lock()
        self._one_at_a_time: defaultdict[SessionKey, asyncio.Lock] = defaultdict(asyncio.Lock)

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: Settings, clock: Clock, model: Model) -> AsyncIterator["Engine"]:
        async with AsyncExitStack() as exits:
            exits.push_async_callback(model.close)
            yield cls(settings, clock, model, await exits.enter_async_context(Gateway.open(settings)), exits)

    async def store(self, *, on_disk: bool) -> tuple[Store, Graph]:
        async with self._opening:
            if on_disk not in self._stores:
                path = self._settings.data_dir / "agent.db" if on_disk else None
                store = await self._exits.enter_async_context(Store.open(path))
                self._stores[on_disk] = store, self._builder.compile(store.saver)
        return self._stores[on_disk]

    async def answer(self, request: Request) -> AgentResult:
        turn = new_turn(
            request.text, self._clock.now().date().isoformat(), request.max_steps, confirmed=request.confirmed
        )
        run = Run(self._gateway, self._model, self._clock, turn, request.listener)
        request.stopping.add_done_callback(partial(_stop_soon, asyncio.get_running_loop(), run))
        try:
            with storage_errors():
                if request.session is None:
                    await _invoke(self._isolated, {}, run, {})
                else:
                    async with self._one_at_a_time[request.session]:
                        await self._answer_in_session(request, request.session, run)
        except DayloomError as error:
            if error.code == "conflict_error":
                raise
            problem = str(error)
        except Exception as error:
            # Neither its text nor its trace is logged: they may hold a key, a path or the user's words.
            reference = secrets.token_hex(4)
            log.error("The agent failed with %s (reference %s).", type(error).__name__, reference)
            problem = f"The agent failed unexpectedly (reference {reference})."
        else:
            result = truth.result_of(run.turn)
            if not result["status"].startswith("model_"):
                return result
            raise AgentExecutionError(result)
        run.retract()
        truth.end(run.turn, "server_error", problem)
        raise AgentExecutionError(truth.result_of(run.turn))

    async def _answer_in_session(self, request: Request, session: SessionKey, run: Run) -> None:
        store, compiled = await self.store(on_disk=session.on_disk)
        question, yes = await store.question(session.name), plain_answer(request.text)
        if yes is not None and request.question_id not in (None, question and question["id"]):
            raise _already_answered()
        if question and not await store.claim(session.name, question):
            raise _already_answered()
        start: Any = {}
        if question and yes is not None:
            start = Command(resume={"question": question["id"], "yes": yes, "confirmed": request.confirmed})
        run.declined = question is not None
        run.journal = partial(store.keep_changes, session.name)
        if request.undo:
            run.undoing = await store.changes(session.name)
        await _invoke(compiled, start, run, {"thread_id": session.name})
        await store.keep_exchange(session.name, request.text, truth.result_of(run.turn))


async def _invoke(compiled: Graph, start: Any, run: Run, configurable: dict[str, str]) -> None:
    # The variables that turn on LangSmith for other programs must not send this user's data there.
    with tracing_context(enabled=False):
        await compiled.ainvoke(
            start,
            # `max_steps` is the limit that counts.
            {"configurable": configurable, "recursion_limit": 1_000_000},
            context=run,
            # One checkpoint a run is enough: the store's `claim` and the journal cover a crash inside it.
            durability="exit" if configurable else None,
        )


def _stop_soon(loop: asyncio.AbstractEventLoop, run: Run, _: object) -> None:
    if not loop.is_closed():
        loop.call_soon_threadsafe(run.stop)


def _already_answered() -> DayloomError:
    return conflict("That question is no longer open: it was answered or replaced elsewhere. Nothing was done.")

"""A conversation with the agent."""

import asyncio
import re
import secrets
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from dayloom_agent import undo
from dayloom_agent.agent import Agent
from dayloom_agent.engine import Engine
from dayloom_agent.request import Request, SessionKey
from dayloom_agent.result import DEFAULT_MAX_STEPS, AgentExecutionError, AgentResult, Exchange, Question
from dayloom_agent.store import Store, one_off_name, storage_errors
from dayloom_common.results import Json, invalid

T = TypeVar("T")


class AgentSession:
    """Kept in agent.db if it has a name, a waiting question included. Otherwise it is kept in memory."""

    def __init__(self, agent: Agent, name: str | None = None) -> None:
        if name is not None and not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise invalid("A session's name is up to 64 letters, digits, dots, dashes and underscores.")
        self.name = name
        self._agent = agent  # Its connections stay open while anything refers to it.
        self._worker = agent._worker
        self._key = SessionKey(name or secrets.token_hex(8), on_disk=name is not None)
        self._shown: str | None = None

    def invoke(self, text: str, max_steps: int = DEFAULT_MAX_STEPS, confirmed: bool = False) -> AgentResult:
        """Take the next turn. If a question is waiting, a plain yes or no answers it."""
        return self._show(self._worker.answer(self._request(text, max_steps, confirmed)))

    async def ainvoke(self, text: str, max_steps: int = DEFAULT_MAX_STEPS, confirmed: bool = False) -> AgentResult:
        return self._show(await self._worker.aanswer(self._request(text, max_steps, confirmed)))

    async def astream(
        self,
        text: str,
        max_steps: int = DEFAULT_MAX_STEPS,
        confirmed: bool = False,
        *,
        question_id: str | None = None,
    ) -> AsyncGenerator[Json]:
        """Take a turn as events: `text`, `retract`, `call` and `step`, and at the end one `result`.

        A failed turn is a `result` too. With `question_id`, a yes or no counts for that question alone.
        """
        loop, events = asyncio.get_running_loop(), asyncio.Queue[Json | None]()

        def deliver(event: Json | None) -> None:
            with suppress(RuntimeError):  # The caller's loop has closed.
                loop.call_soon_threadsafe(events.put_nowait, event)

        request = self._request(text, max_steps, confirmed)
        request.listener, request.question_id = deliver, question_id or request.question_id
        future = self._worker.start(request)
        future.add_done_callback(lambda _: deliver(None))
        try:
            while event := await events.get():
                yield event
        finally:
            request.stop()
        try:
            result = future.result()
        except AgentExecutionError as error:
            result = error.result
        yield {"type": "result", "result": self._show(result)}

    def cancel(self) -> None:
        """End the running turn as `cancelled`, once any write that is under way has finished."""
        for request in self._worker.running():
            if request.session == self._key:
                request.stop()

    def undo(self) -> AgentResult:
        """Reverse the writes of the last turn that made any."""
        return self._show(self._worker.answer(Request(undo.REQUEST, session=self._key, undo=True)))

    async def aundo(self) -> AgentResult:
        return self._show(await self._worker.aanswer(Request(undo.REQUEST, session=self._key, undo=True)))

    async def aquestion(self) -> Question | None:
        """The question that waits for an answer."""
        question = await self._read(lambda store: store.question(self._key.name))
        self._shown = question["id"] if question else None
        return question

    async def atranscript(self) -> list[Exchange]:
        """The latest requests and their results, oldest first."""
        return await self._read(lambda store: store.transcript(self._key.name))

    def _request(self, text: str, max_steps: int, confirmed: bool) -> Request:
        # A yes is for the question that this caller saw, not one that another process has since raised.
        return Request(text, max_steps, confirmed, self._key, self._shown)

    def _show(self, result: AgentResult) -> AgentResult:
        self._shown = result["question"]["id"] if result["question"] else None
        return result

    async def _read(self, read: Callable[[Store], Awaitable[T]]) -> T:
        async def job(engine: Engine) -> T:
            with storage_errors():
                store, _ = await engine.store(on_disk=self._key.on_disk)
                return await read(store)

        return await asyncio.wrap_future(self._worker.submit(job))


async def last_one_off(agent: Agent) -> AgentSession:
    """The unnamed `dayloom ask` or `chat` that last changed something, or else an empty session."""
    name = await AgentSession(agent, one_off_name())._read(Store.last_one_off)
    return AgentSession(agent, name)

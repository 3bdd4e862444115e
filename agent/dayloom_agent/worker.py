"""The thread on which an Agent's engine lives.

Connections belong to one event loop. Giving them their own lets sync calls, and async ones from any loop,
share them.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import AbstractAsyncContextManager, closing
from contextvars import Context
from typing import Any, TypeVar

from dayloom_agent.engine import Engine
from dayloom_agent.request import Request
from dayloom_agent.result import AgentResult

T = TypeVar("T")


class Worker:
    def __init__(self, engine: AbstractAsyncContextManager[Engine]) -> None:
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._closed = False
        self._engine: Future[Engine] = Future()
        self._running: dict[Request, Future[AgentResult]] = {}
        self._thread = threading.Thread(target=self._work, args=[engine], name="dayloom-agent", daemon=True)
        self._thread.start()
        self._engine.result()

    def submit(self, job: Callable[[Engine], Coroutine[Any, Any, T]]) -> Future[T]:
        if self._closed:
            raise RuntimeError("This Agent has been closed.")
        # An empty context: a caller's own LangChain tracers and checkpointer must not be inherited.
        return Context().run(asyncio.run_coroutine_threadsafe, job(self._engine.result()), self._loop)

    def start(self, request: Request) -> Future[AgentResult]:
        future = self._running[request] = self.submit(lambda engine: engine.answer(request))
        future.add_done_callback(lambda _: self._running.pop(request))
        return future

    def answer(self, request: Request) -> AgentResult:
        future = self.start(request)
        try:
            return future.result()
        except KeyboardInterrupt:
            request.stop()
            wait([future])
            raise

    async def aanswer(self, request: Request) -> AgentResult:
        future = asyncio.wrap_future(self.start(request))
        try:
            # Cancelling the caller stops the turn in good order, rather than in the middle of a write.
            return await asyncio.shield(future)
        except asyncio.CancelledError:
            request.stop()
            raise

    def running(self) -> list[Request]:
        return list(self._running)

    def close(self) -> None:
        self._closed = True
        self._loop.call_soon_threadsafe(self._closing.set)
        if threading.current_thread() is not self._thread:  # The garbage collector may call from any.
            self._thread.join()

    def _work(self, engine: AbstractAsyncContextManager[Engine]) -> None:
        with closing(self._loop):
            try:
                self._loop.run_until_complete(self._hold(engine))
            except Exception as error:
                self._engine.set_exception(error)
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())

    async def _hold(self, engine: AbstractAsyncContextManager[Engine]) -> None:
        async with engine as opened:
            self._engine.set_result(opened)
            await self._closing.wait()
            running = dict(self._running)
            for request in running:
                request.stop()
            await asyncio.gather(*map(asyncio.wrap_future, running.values()), return_exceptions=True)

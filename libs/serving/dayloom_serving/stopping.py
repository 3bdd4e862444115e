"""Ending a request's work early: when its caller has left, or when it only waits and the process is stopping."""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import uvicorn
from starlette.requests import Request

from dayloom_errors import DayloomError

T = TypeVar("T")
_REST_SECONDS = 0.25 if sys.platform == "win32" else 10  # On Windows a signal does not wake the loop.


class Server(uvicorn.Server):
    """uvicorn tells an app of a stop only once every request has ended. This one tells the requests first."""

    _should_exit = False
    _wake: Callable[[], object] = staticmethod(lambda: None)

    @property
    def should_exit(self) -> bool:
        return self._should_exit

    @should_exit.setter
    def should_exit(self, value: bool) -> None:
        self._should_exit = value
        with suppress(RuntimeError):  # The loop has closed.
            self._wake()

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second to look at `should_exit`, which a process at rest pays for."""
        woken = asyncio.Event()
        self._wake = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
        while not await self.on_tick(0):
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), _REST_SECONDS)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping = self.lifespan.state["stopping"] = asyncio.Event()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)


async def unless_stopping(request: Request, waiting: Awaitable[T]) -> T:
    """Only for work that writes nothing, since it may be cancelled."""
    return await _unless(request.state.stopping.wait(), "Dayloom is stopping. Ask again once it is back.", waiting)


async def while_wanted(request: Request, work: Awaitable[T], body_read: asyncio.Event | None = None) -> T:
    """Cancel the work if the caller leaves. Work that reads the request's body must set `body_read` afterwards."""

    async def caller_leaves() -> None:
        if body_read:
            await body_read.wait()
        while (await request.receive())["type"] != "http.disconnect":
            pass

    return await _unless(caller_leaves(), "The caller left.", work)


async def _unless(event: Awaitable[object], reason: str, waiting: Awaitable[T]) -> T:
    work, stop = asyncio.ensure_future(waiting), asyncio.ensure_future(event)
    try:
        await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
        if work.done():
            return work.result()
        raise DayloomError("connection_error", reason)
    finally:
        work.cancel()
        stop.cancel()

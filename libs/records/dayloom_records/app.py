"""A service as a process: its tools on /mcp or standard input, and its operations under /admin."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from typing import Any

from starlette.types import ASGIApp

from dayloom_contract.results import Readiness
from dayloom_errors import DayloomError
from dayloom_records.backend import Backend
from dayloom_records.operations import OPERATIONS
from dayloom_records.service import AnyService
from dayloom_records.storage.dialect import Damaged
from dayloom_serving.app import build_app
from dayloom_serving.calls import Calls
from dayloom_serving.guard import Caller, current_caller
from dayloom_serving.logs import log
from dayloom_serving.mcp import ToolServer
from dayloom_serving.operations import operation_routes

_SEARCH_SECONDS = 1  # A start waits this long for the search for damage. A large database is served meanwhile.


def service_app(backend: Backend[Any]) -> ASGIApp:
    """The app closes the backend when it stops."""

    async def readiness() -> Readiness:
        def check(service: AnyService) -> None:
            backend.database.check_sound()
            service.store.last_change()

        try:
            await backend.transact(check)
        except Damaged as error:
            return {"ready": False, "reason": str(error), "damaged": True}
        except DayloomError as error:
            return {"ready": False, "reason": str(error)}
        return {"ready": True, "timezone": backend.clock.zone.key}

    @asynccontextmanager
    async def running() -> AsyncIterator[None]:
        with closing(backend):
            search = asyncio.create_task(_log_damage(backend))
            await asyncio.wait([search], timeout=_SEARCH_SECONDS)
            try:
                yield
            finally:
                search.cancel()
                await asyncio.wait([search])

    return build_app(
        backend.definition.name,
        backend.settings,
        routes=operation_routes("/admin", backend, [*OPERATIONS, *backend.definition.operations]),
        readiness=readiness,
        running=running,
        mcp=_server(backend, current_caller.get).stateless_app(),
        gateway_calls=Calls(backend),
    )


async def _log_damage(backend: Backend[Any]) -> None:
    try:
        await backend.search_for_damage()
    except DayloomError as error:
        log.error("%s It is %s.", error, backend.database.dialect.location)


def serve_stdio(backend: Backend[Any]) -> None:
    """Whoever starts the process can open its database too, so there is no token to check."""
    with closing(backend):
        asyncio.run(_server(backend, lambda: Caller(may_write=True)).run_stdio_async(show_banner=False))


def _server(backend: Backend[Any], caller: Callable[[], Caller]) -> ToolServer:
    return ToolServer(f"dayloom-{backend.definition.name}", Calls(backend), caller)

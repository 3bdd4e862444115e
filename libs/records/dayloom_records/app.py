"""A service as a process: its tools on /mcp or standard input, and its internal routes under /admin."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from dayloom_contract.arguments import read_arguments
from dayloom_contract.results import Readiness, Result, json_object, success
from dayloom_contract.undo import ServiceUndo
from dayloom_errors import DayloomError, invalid
from dayloom_records import journal
from dayloom_records.approvals import calls as asking
from dayloom_records.backend import Backend, Endpoint
from dayloom_records.journal import changes as following
from dayloom_records.journal import history
from dayloom_records.journal.activity import activity
from dayloom_records.journal.undo import result_of_change
from dayloom_records.service import AnyService
from dayloom_records.storage.dialect import Damaged
from dayloom_records.transfer import restore
from dayloom_records.transfer import routes as transfer
from dayloom_records.transfer.undoing_restores import undo_with_restores
from dayloom_serving.app import build_app
from dayloom_serving.calls import Calls
from dayloom_serving.guard import Caller, current_caller, respond
from dayloom_serving.logs import log
from dayloom_serving.mcp import ToolServer
from dayloom_serving.stopping import while_wanted
from dayloom_time.phrases import read_since

_SEARCH_SECONDS = 1  # A start waits this long for the search for damage. A large database is served meanwhile.
_TEXT, _NUMBER = {"type": "string", "description": ""}, {"type": "integer", "minimum": 1}
_HISTORY_QUERY = {
    "properties": {"limit": _NUMBER, "id": _NUMBER, "by": _TEXT, "since": _TEXT, "restores": {"type": "boolean"}}
}
_UNDO_REQUEST = {
    "properties": {
        "change_ids": {"type": "array", "items": _TEXT},
        "by": _TEXT,
        "since": _TEXT,
        "dry_run": {"type": "boolean"},
    }
}
_RENAME_REQUEST = {
    "properties": {"kind": {**_TEXT, "enum": ["project", "tag"]}, "old": _TEXT, "new": _TEXT},
    "required": ["kind", "old", "new"],
}
_SETTLE_REQUEST = {"properties": {"change_id": _TEXT}, "required": ["change_id"]}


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
        routes=[Mount("/admin", routes=_admin_routes(backend))],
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


def _admin_routes(backend: Backend[Any]) -> list[Route]:
    endpoints: dict[tuple[str, str], Endpoint] = {
        ("GET", "/access"): _access,
        ("GET", "/history"): _history,
        ("GET", "/activity"): _activity,
        ("GET", "/authors"): partial(_respond_with, history.authors),
        ("GET", "/last-change"): partial(_respond_with, history.last_change),
        ("GET", "/changes"): following.changes,
        ("GET", "/records"): following.records_named,
        ("GET", "/trash"): partial(_respond_with, history.trash, long=True),
        ("DELETE", "/trash"): _empty_trash,
        ("POST", "/undo"): _undo,
        ("POST", "/rename"): _rename,
        ("POST", "/settle"): _settle,
        ("POST", "/ask"): asking.ask,
        ("POST", "/approved"): asking.run_approved,
        ("POST", "/import"): transfer.import_files,
        ("GET", "/export"): transfer.export,
        ("GET", "/backup"): transfer.backup,
        ("POST", "/restore"): restore.restore,
        ("POST", "/hold"): restore.hold,
        ("DELETE", "/hold"): restore.release,
        **backend.definition.routes,
    }
    return [Route(path, partial(each, backend), methods=[method]) for (method, path), each in endpoints.items()]


async def _access(backend: Backend[Any], _: Request) -> Response:
    """Asked before an upload. It needs no database, since a backup is also sent to a service whose own is damaged."""
    return respond(success(True, f"You may use the {backend.definition.name} service."))


async def _history(backend: Backend[Any], request: Request) -> Response:
    query = read_arguments(_HISTORY_QUERY, request.query_params)
    wanted = query.get("limit", 25), query.get("id"), query.get("by"), query.get("since"), query.get("restores", False)
    return await _respond_with(lambda service: history.history(service, *wanted), backend, request)


async def _activity(backend: Backend[Any], request: Request) -> Response:
    query = read_arguments(_HISTORY_QUERY, request.query_params)
    return await _respond_with(lambda each: activity(each, query.get("limit", 25), query.get("by")), backend, request)


async def _empty_trash(backend: Backend[Any], request: Request) -> Response:
    return await _respond_with(partial(history.empty_trash, shown=request.query_params.get("shown")), backend, request)


async def _undo(backend: Backend[Any], request: Request) -> Response:
    given = read_arguments(_UNDO_REQUEST, json_object(await request.body()))
    if bool(given.get("change_ids")) == bool(given.get("by") and given.get("since")):
        raise invalid("Name a change to undo, or else an author and a time.")

    def work(service: AnyService) -> Result[ServiceUndo]:
        if "change_ids" in given:
            writes = journal.writes_of_changes(service.store, service.noun, given["change_ids"])
            restores = journal.restores_named(service.store, given["change_ids"])
        else:
            since = read_since("--since", given["since"], service.now)
            writes = journal.writes(service.store, *journal.made(given["by"], since))
            restores = journal.restores_made(service.store, given["by"], since)
        report = undo_with_restores(service, writes, restores, dry_run=given.get("dry_run", False))
        return Result(success=True, data=report, message="Done.")

    return await _respond_with(work, backend, request)


async def _rename(backend: Backend[Any], request: Request) -> Response:
    given = read_arguments(_RENAME_REQUEST, json_object(await request.body()))
    return await _respond_with(lambda service: service.rename(**given), backend, request)


async def _settle(backend: Backend[Any], request: Request) -> Response:
    """For a caller whose answer was lost: what its change wrote. If nothing, it never will."""
    change_id = read_arguments(_SETTLE_REQUEST, json_object(await request.body()))["change_id"]

    def work(service: AnyService) -> Result[Any]:
        if not (result := result_of_change(service, change_id))["change_id"]:
            journal.abandon(service.store, change_id)
        return result

    return await _respond_with(work, backend, request)


async def _respond_with(
    work: Callable[[Any], Result[Any]], backend: Backend[Any], request: Request, *, long: bool = False
) -> Response:
    write = request.method not in ("GET", "HEAD")
    running = backend.transact(work, write=write, long=long, caller=current_caller.get())
    return respond(dict(await while_wanted(request, running)))

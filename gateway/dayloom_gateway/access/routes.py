"""The owner's routes for clients and approvals. The guard keeps clients and the read-only token out of /admin."""

import asyncio
import hashlib
import time
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dayloom_contract import SERVICES
from dayloom_contract.arguments import read_arguments
from dayloom_contract.changes import LONGEST_WAIT_SECONDS
from dayloom_contract.clients import ACCESS_LEVELS
from dayloom_contract.results import Json, compact, counted, json_object, success
from dayloom_gateway.access.control import AccessControl
from dayloom_serving.guard import respond
from dayloom_serving.stopping import unless_stopping

_LOOK_SECONDS = 3  # For what another gateway has written, and for what lapses.
_TEXT = {"type": "string", "description": "", "maxLength": 200}
_NAME = {"properties": {"name": _TEXT}, "required": ["name"]}
_ID = {"properties": {"id": _TEXT}, "required": ["id"]}
_NEW_CLIENT = {
    "properties": {
        "name": _TEXT,
        "access": {**_TEXT, "enum": list(ACCESS_LEVELS)},
        "services": {"type": "array", "items": {**_TEXT, "enum": list(SERVICES)}},
    },
    "required": ["name", "access"],
}
_WAITING = {"properties": {"after": _TEXT, "wait": {"type": "integer", "minimum": 0, "maximum": LONGEST_WAIT_SECONDS}}}


def owner_routes(access: AccessControl) -> list[Route]:
    async def list_clients(_: Request) -> Response:
        rows = await access.clients.rows() if access.may_have_clients() else []
        return respond(success(rows, f"Found {counted(len(rows), 'client')}."))

    async def add_client(request: Request) -> Response:
        given = read_arguments(_NEW_CLIENT, json_object(await request.body()))
        row, token = await access.clients.add(given["name"], given["access"], given.get("services", SERVICES))
        return respond(success({**row, "token": token}, f"Added the client {row['name']}."))

    async def remove_client(request: Request) -> Response:
        name = await access.clients.remove(read_arguments(_NAME, request.query_params)["name"])
        return respond(success(name, f"Removed the client {name}. Its token no longer works."))

    async def waiting(request: Request) -> Response:
        """With `after`, the `stamp` of an earlier answer, it answers once that is out of date, or after `wait`."""
        query = read_arguments(_WAITING, request.query_params)
        return respond(await unless_stopping(request, _next_waiting(access, query.get("after"), query.get("wait", 0))))

    async def one(request: Request) -> Response:
        return respond(
            success(await access.approvals.one(read_arguments(_ID, request.query_params)["id"]), "It waits.")
        )

    async def approve(request: Request) -> Response:
        return respond(await access.approvals.approve(read_arguments(_ID, json_object(await request.body()))["id"]))

    async def deny(request: Request) -> Response:
        return respond(await access.approvals.deny(read_arguments(_ID, json_object(await request.body()))["id"]))

    endpoints = {
        ("GET", "clients"): list_clients,
        ("POST", "clients"): add_client,
        ("DELETE", "clients"): remove_client,
        ("GET", "approvals"): waiting,
        ("GET", "approval"): one,
        ("POST", "approve"): approve,
        ("POST", "deny"): deny,
    }
    return [Route(f"/admin/gateway/{path}", each, methods=[method]) for (method, path), each in endpoints.items()]


async def _next_waiting(access: AccessControl, after: str | None, wait: int) -> Json:
    deadline = time.monotonic() + wait
    while True:
        approvals = access.approvals if access.may_have_clients() else None
        changed = approvals.changed if approvals else asyncio.Event()
        rows = await approvals.waiting() if approvals else []
        stamp = hashlib.sha256(
            compact([(each["approval_id"], each["unfinished"]) for each in rows]).encode()
        ).hexdigest()
        if stamp != after or time.monotonic() >= deadline:
            return success(rows, f"Found {counted(len(rows), 'waiting change')}.", stamp=stamp)
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), _LOOK_SECONDS)

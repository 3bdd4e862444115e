"""The routes of `dayloom sync` and `dayloom run sync`, in the agent process."""

import asyncio
from collections.abc import Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dayloom_contract.arguments import read_arguments
from dayloom_contract.results import json_object, success
from dayloom_routines.sync import managing
from dayloom_routines.sync.syncer import Syncer
from dayloom_serving.guard import check_may_write, respond

_TEXT, _FLAG = {"type": "string", "description": ""}, {"type": "boolean"}


def sync_routes(syncer: Syncer) -> list[Route]:
    def action(path: str, work: Callable[..., object], required: tuple[str, ...] = (), **properties: object) -> Route:
        async def endpoint(request: Request) -> Response:
            check_may_write()
            schema = {"properties": dict.fromkeys(required, _TEXT) | properties, "required": required}
            given = read_arguments(schema, json_object(await request.body()))
            return respond(success(await asyncio.to_thread(partial(work, syncer, **given)), "Done."))

        return Route(f"/api/sync/{path}", endpoint, methods=["POST"])

    async def listing(_: Request) -> Response:
        return respond(success(await asyncio.to_thread(syncer.states), "Done."))

    return [
        Route("/api/sync", listing),
        action("seen", managing.list_and_mark_seen),
        action("check", managing.check),
        action("add", managing.add, ("name", "url"), user=_TEXT, password=_TEXT, read_only=_FLAG, allow_http=_FLAG),
        action("share", managing.share, ("name",), calendar=_TEXT, project=_TEXT),
        action("remove", managing.remove, ("name",)),
        action("run", managing.run, name=_TEXT, release=_FLAG, discard=_FLAG),
    ]

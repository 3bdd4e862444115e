"""The routes under /admin that the sync routine calls. Its author names the account."""

import asyncio
from functools import partial
from importlib import import_module
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from dayloom_contract.authors import SYNC
from dayloom_contract.results import json_object, success
from dayloom_errors import invalid
from dayloom_records.backend import Backend, Endpoint
from dayloom_serving.guard import current_caller, respond
from dayloom_serving.stopping import while_wanted


async def _step(name: str, backend: Backend[Any], request: Request) -> Response:
    caller, given = current_caller.get(), json_object(await request.body())
    if not (caller.author or "").startswith(SYNC):
        raise invalid("This route is for the sync. Use `dayloom sync`.")
    # On first use, so that a service starts without icalendar.
    steps = await asyncio.to_thread(import_module, "dayloom_records.sync.steps")
    formats = await asyncio.to_thread(import_module, f"dayloom_{backend.definition.name}.formats.syncing")

    def work(service: Any) -> object:
        service.syncing = True
        return steps.STEPS[name](formats.FORMAT(service), service.store.author.removeprefix(SYNC), given)

    return respond(success(await while_wanted(request, backend.transact(work, write=True, caller=caller)), "Done."))


SYNC_ROUTES: dict[tuple[str, str], Endpoint] = {
    ("POST", f"/{name}"): partial(_step, name)
    for name in ("sync-changes", "sync-items", "sync-bring-back", "sync-share", "sync-leave")
}

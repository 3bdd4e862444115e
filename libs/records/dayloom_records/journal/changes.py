"""Which records changed after number N, for a caller that follows the journal."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from sqlalchemy import bindparam, select, union_all
from starlette.requests import Request
from starlette.responses import Response

from dayloom_contract.arguments import read_arguments
from dayloom_contract.changes import LONGEST_WAIT_SECONDS, MOST_CHANGES, Changes
from dayloom_contract.results import success
from dayloom_records.backend import Backend
from dayloom_records.service import AnyService
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import tombstones, versions
from dayloom_serving.guard import respond
from dayloom_serving.stopping import unless_stopping

_LOOK_SECONDS = 5  # For another process's write, such as a replica's.

_QUERY = {
    "properties": {
        "after": {"type": "integer", "minimum": 0},
        "wait": {"type": "integer", "minimum": 0, "maximum": LONGEST_WAIT_SECONDS},
    }
}
_NAMED = {
    "properties": {
        name: {"type": "array", "items": {"type": kind}, "maxItems": MOST_CHANGES}
        for name, kind in (("ids", "integer"), ("keys", "string"))
    }
}
_AFTER = union_all(
    *(
        select(each.c.change, each.c.record_id).where(each.c.change > bindparam("after"))
        for each in (versions, tombstones)
    )
).limit(MOST_CHANGES + 1)


async def records_named(backend: Backend[Any], request: Request) -> Response:
    """Those of these `ids` or source `keys` that are outside the trash, in one read."""
    query = read_arguments(_NAMED, request.query_params)

    def work(service: AnyService) -> list[object]:
        store = service.store
        found = [*map(store.find, query.get("ids", ())), *map(store.find_source_key, query.get("keys", ()))]
        return [service.view(each) for each in found if each and not each.trashed]

    return respond(success(await backend.transact(work), "These are the records."))


async def changes(backend: Backend[Any], request: Request) -> Response:
    """Without `after`, it gives the number to start from. With `wait`, it answers once something has changed."""
    query = read_arguments(_QUERY, request.query_params)
    found = await unless_stopping(request, _next_changes(backend, query.get("after"), query.get("wait", 0)))
    return respond(success(found, f"The latest change is number {found['last']}."))


async def _next_changes(backend: Backend[Any], after: int | None, wait: int) -> Changes:
    deadline, write_stamp = time.monotonic() + wait, backend.database.dialect.write_stamp
    while True:
        written, stamp = backend.written, write_stamp()
        found = await backend.transact(lambda service: _changes_after(service.store, after))
        while found["last"] == after and (left := deadline - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(written.wait(), min(_LOOK_SECONDS, left))
            if written.is_set() or write_stamp() != stamp:
                break
        else:
            return found


def _changes_after(store: RecordStore[Any], after: int | None) -> Changes:
    last = store.last_change()
    if after is not None:
        rows = store.connection.execute(_AFTER, {"after": after}).all() if after < last else []
        # Every write leaves its number in a row. A missing one means that rows were replaced, as by a restore.
        if len(rows) <= MOST_CHANGES and len({row.change for row in rows}) == last - after:
            return Changes(last=last, ids=sorted({row.record_id for row in rows}), read_all=False)
    return Changes(last=last, ids=[], read_all=True)

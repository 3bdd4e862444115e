"""The routes of a restore: check a backup, hold off other writes, and put the backup in place."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, func, or_, select
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from dayloom_contract.arguments import read_arguments
from dayloom_contract.authors import ROUTINES
from dayloom_contract.restore import Held
from dayloom_contract.results import Json, compact, success
from dayloom_errors import DayloomError, conflict, invalid
from dayloom_records.backend import Backend
from dayloom_records.storage.dialect import Damaged
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import versions
from dayloom_records.transfer.backups import Backup
from dayloom_serving.guard import current_caller, respond
from dayloom_serving.stopping import unless_stopping
from dayloom_serving.streams import Progress, progress_response, spooled_upload

_BACKUP_BYTES = 16 * 2**30
_QUERY = {"properties": {"replacing": {"type": "integer"}, "copy": {"type": "string"}}}
_KEEP_ALIVE_SECONDS = 20
# What a routine wrote it can write again, so a restore keeps no copy for its sake.
_NOT_BY_A_ROUTINE: ColumnElement[bool] = or_(versions.c.author.is_(None), versions.c.author.not_in(ROUTINES))


async def hold(backend: Backend[Any], request: Request) -> Response:
    """Refuse all other changes until `release`, or until the caller leaves. The first line is a result of `Held`."""
    change_id = current_caller.get().change_id

    async def lines() -> AsyncIterator[str]:
        try:
            if backend.held_for is not None:
                raise conflict("Another restore is running, so this one was not started.")
            backend.held_for = change_id
            yield compact(success(await _held(backend), "Other changes are refused.")) + "\n"
            with suppress(DayloomError):
                while backend.held_for == change_id:
                    await unless_stopping(request, asyncio.sleep(_KEEP_ALIVE_SECONDS))
                    yield "\n"
        except DayloomError as error:
            yield compact(error.result()) + "\n"
        finally:
            _release(backend, change_id)

    return StreamingResponse(lines(), media_type="application/x-ndjson")


async def release(backend: Backend[Any], _: Request) -> Response:
    _release(backend, current_caller.get().change_id)
    return respond(success(True, "Other changes are taken again."))


async def restore(backend: Backend[Any], request: Request) -> Response:
    """Only checks the upload, unless `replacing` names the last change that the caller has a copy of."""
    given, caller = read_arguments(_QUERY, request.query_params), current_caller.get()
    replacing = given.get("replacing")
    over_limit = invalid(f"One service's part of a backup may be at most {_BACKUP_BYTES >> 30} GiB, unpacked.")
    upload = await spooled_upload(request, _BACKUP_BYTES, over_limit)

    def put_in_place(backup: Backup, still_wanted: Callable[[], None]) -> str | None:
        kept = None
        try:
            backend.database.check_sound()
        except Damaged:
            kept = backend.database.start_again()
        with backend.transaction(write=True, caller=caller, still_wanted=still_wanted) as service:
            if _changed_since(service.store, replacing or 0):  # A hold binds only the process that was asked.
                name = backend.definition.name
                raise conflict(f"A change was made to {name} during the restore, and no copy of it was kept.")
            backup.restore(service.store, given.get("copy"))
        return kept

    async def work(progress: Progress) -> Json:
        with upload:
            backup = Backup(backend.definition, upload, progress)
            records = await asyncio.to_thread(backup.check)
            if replacing is None:
                return success({"records": records}, "The backup can be restored.")
            kept = await backend.in_worker(lambda still_wanted: put_in_place(backup, still_wanted), write=True)
            return success({"records": records, "damaged_copy": kept}, "Restored.")

    return progress_response(work)


def _release(backend: Backend[Any], change_id: str | None) -> None:
    if backend.held_for == change_id:
        backend.held_for = None


async def _held(backend: Backend[Any]) -> Held:
    def state(store: RecordStore[Any]) -> Held:
        stored = store.connection.scalar(select(func.count(versions.c.record_id.distinct())).where(_NOT_BY_A_ROUTINE))
        return Held(stored=stored or 0, last_change=store.last_change(), damaged=False)

    try:
        await backend.search_for_damage()
        # As a write, so that it comes after one that is under way.
        return await backend.transact(lambda service: state(service.store), write=True, caller=current_caller.get())
    except Damaged:
        return Held(stored=0, last_change=0, damaged=True)


def _changed_since(store: RecordStore[Any], change: int) -> bool:
    """By anyone but a routine. A number with no row is another restore's."""
    by_routines = select(func.count()).where(versions.c.change > change, versions.c.author.in_(ROUTINES))
    return store.last_change() - change != store.connection.scalar(by_routines)

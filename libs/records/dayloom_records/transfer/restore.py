"""The operations of a backup and a restore: check a backup, pause other writes, and put the backup in place."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any

from sqlalchemy import func, select
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from dayloom_contract.authors import ROUTINES
from dayloom_contract.operations import BackUp, CheckBackup, PauseWrites, RestoreBackup, ResumeWrites
from dayloom_contract.results import Json, compact, success
from dayloom_contract.transfer import Paused
from dayloom_errors import DayloomError, conflict, invalid
from dayloom_records.backend import Backend
from dayloom_records.journal.restores import NOT_BY_A_ROUTINE
from dayloom_records.storage.dialect import Damaged
from dayloom_records.storage.preferences import read_preferences
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import versions
from dayloom_records.transfer.backups import Backup, write
from dayloom_records.transfer.operations import download_response
from dayloom_serving.guard import current_caller
from dayloom_serving.stopping import unless_stopping
from dayloom_serving.streams import Progress, progress_response, spooled_upload
from dayloom_serving.turns import in_turn

_BACKUP_BYTES = 16 * 2**30
_KEEP_ALIVE_SECONDS = 20


async def back_up(backend: Backend[Any], _: BackUp, request: Request) -> Response:
    return await download_response(backend, request, lambda each, out: write(backend.definition, each.store, out))


async def pause_writes(backend: Backend[Any], _: PauseWrites, request: Request) -> Response:
    """The answer's first line is its result. Empty ones follow for as long as the pause lasts."""
    change_id = current_caller.get().change_id

    async def lines() -> AsyncIterator[str]:
        try:
            if backend.paused_for is not None:
                raise conflict("Another restore is running, so this one was not started.", reason="another_restore")
            backend.paused_for = change_id
            yield compact(success(await _state(backend), "Other changes are refused.")) + "\n"
            with suppress(DayloomError):
                while backend.paused_for == change_id:
                    await unless_stopping(request, asyncio.sleep(_KEEP_ALIVE_SECONDS))
                    yield "\n"
        except DayloomError as error:
            yield compact(error.result()) + "\n"
        finally:
            _resume(backend, change_id)

    return StreamingResponse(lines(), media_type="application/x-ndjson")


async def resume_writes(backend: Backend[Any], _: ResumeWrites) -> None:
    _resume(backend, current_caller.get().change_id)


async def check_backup(backend: Backend[Any], _: CheckBackup, request: Request) -> Response:
    upload = await _uploaded(request)

    async def work(progress: Progress) -> Json:
        with upload:
            return success(await asyncio.to_thread(Backup(backend.definition, upload, progress).check), "Checked.")

    return progress_response(work)


async def restore_backup(backend: Backend[Any], asked: RestoreBackup, request: Request) -> Response:
    upload, caller = await _uploaded(request), current_caller.get()

    def put_in_place(backup: Backup, still_wanted: Callable[[], None]) -> str | None:
        kept = None
        try:
            backend.database.check_sound()
        except Damaged:
            backup.check()
            kept = backend.database.start_again()
        with backend.transaction(write=True, caller=caller, still_wanted=still_wanted) as service:
            if _changed_since(service.store, asked.replacing):  # Another replica was not paused.
                name = backend.definition.name
                text = f"A change was made to {name} during the restore, and no copy of it was kept."
                raise conflict(text, reason="changed_during_restore")
            backup.restore(service.store, asked)
        return kept

    async def work(progress: Progress) -> Json:
        with upload:
            backup = Backup(backend.definition, upload, progress)
            kept = await in_turn(lambda: backend.in_worker(partial(put_in_place, backup), write=True), caller)
            return success(kept, "Restored.")

    return progress_response(work)


async def _uploaded(request: Request) -> IO[bytes]:
    over_limit = invalid(f"One service's part of a backup may be at most {_BACKUP_BYTES >> 30} GiB, unpacked.")
    return await spooled_upload(request, _BACKUP_BYTES, over_limit)


def _resume(backend: Backend[Any], change_id: str | None) -> None:
    if backend.paused_for == change_id:
        backend.paused_for = None


async def _state(backend: Backend[Any]) -> Paused:
    def state(store: RecordStore[Any]) -> Paused:
        stored = store.connection.scalar(select(func.count(versions.c.record_id.distinct())).where(NOT_BY_A_ROUTINE))
        has_preferences = bool(read_preferences(store.connection))
        return Paused(
            stored=stored or 0, has_preferences=has_preferences, last_change=store.last_change(), damaged=False
        )

    try:
        await backend.search_for_damage()
        # It runs as a write, so that it waits for one that is under way.
        return await backend.transact(lambda service: state(service.store), write=True, caller=current_caller.get())
    except Damaged:
        return Paused(stored=0, has_preferences=False, last_change=0, damaged=True)


def _changed_since(store: RecordStore[Any], change: int) -> bool:
    """Whether anyone but a routine has written. It counts numbers, since another restore leaves no version."""
    by_routines = select(func.count()).where(versions.c.change > change, versions.c.author.in_(ROUTINES))
    return store.last_change() - change != store.connection.scalar(by_routines)

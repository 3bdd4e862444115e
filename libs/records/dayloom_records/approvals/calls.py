"""The writes of a client with the access `ask`, which the gateway sends here.

A call is run, and then judged by what it wrote, in one transaction. So side effects count, and no other write can
come between the judgement and the commit.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dayloom_contract.operations import RunApproved, TryCall
from dayloom_contract.results import Json, with_wordings
from dayloom_errors import DayloomError, conflict, invalid, plain_of
from dayloom_records.approvals.effects import Effects, disown_new_records, effects_of
from dayloom_records.approvals.preview import preview_of
from dayloom_records.backend import Backend
from dayloom_records.journal.undo import result_of_change
from dayloom_records.service import AnyService
from dayloom_serving.guard import current_caller
from dayloom_time.moments import at


class _MustAsk(Exception):
    def __init__(self, effects: Effects) -> None:
        self.effects = effects


async def try_call(backend: Backend[Any], call: TryCall) -> Json:
    """Commit a call that needs no approval. Roll back any other, and answer with its preview."""
    run = await _prepared(backend, call)

    def work(service: AnyService) -> Json:
        result, effects = run(service), effects_of(service, call.arguments)
        if effects.why:
            raise _MustAsk(replace(effects, warnings=list(map(plain_of, effects.warnings))))
        return result

    try:
        return await backend.transact(work, write=True, caller=current_caller.get())
    except _MustAsk as must:
        preview = await asyncio.to_thread(preview_of, must.effects)  # Comparing long texts holds no lock.
        raise DayloomError("approval_required", "The user must approve this.", preview=preview) from None


async def run_approved(backend: Backend[Any], call: RunApproved) -> Json:
    """Commit a call only if it does what its preview showed. Its change id makes it run once."""
    run = await _prepared(backend, call)

    def work(service: AnyService) -> Json:
        if (earlier := result_of_change(service, service.store.change_id or ""))["change_id"]:
            return {**with_wordings(earlier), "made_before": True}
        service.now = at(call.as_of, service.zone)  # So that "tomorrow" is the date that was shown.
        result, effects = run(service), effects_of(service, call.arguments)
        if effects.fingerprint() != call.fingerprint:
            raise conflict(f"The {service.noun} has changed since this was asked.", reason="stale_version")
        if effects.touches_others_work:  # A task's successor, or the rest of a split series, carries that work on.
            disown_new_records(service)
        return with_wordings(result)

    return await backend.transact(work, write=True, caller=current_caller.get())


async def _prepared(backend: Backend[Any], call: TryCall) -> Callable[[AnyService], Json]:
    if call.tool not in await backend.definitions(current_caller.get()):
        raise invalid("This service has no such tool.")
    tool, _ = backend.prepare(call.tool, call.arguments)

    def run(service: AnyService) -> Json:
        service.store.client_id = call.client_id
        return tool(service)

    return run

"""The operations on clients and approvals. The guard keeps all but the owner out of /admin."""

import asyncio
import hashlib
import time
from contextlib import suppress

from dayloom_contract import SERVICES, operations
from dayloom_contract.clients import ClientRow, NewClient, Waiting
from dayloom_contract.results import compact
from dayloom_gateway.access.control import AccessControl
from dayloom_serving.operations import Handler, answered

_LOOK_SECONDS = 3  # For what another gateway has written, and for what lapses.


async def _list_clients(access: AccessControl, _: operations.ListClients) -> list[ClientRow]:
    return await access.clients.rows() if access.may_have_clients() else []


async def _add_client(access: AccessControl, asked: operations.AddClient) -> NewClient:
    return await access.clients.add(asked.name, asked.access, asked.services or SERVICES)


async def _list_approvals(access: AccessControl, asked: operations.ListApprovals) -> Waiting:
    deadline = time.monotonic() + asked.wait
    while True:
        approvals = access.approvals if access.may_have_clients() else None
        changed = approvals.changed if approvals else asyncio.Event()
        rows = await approvals.waiting() if approvals else []
        stamp = hashlib.sha256(
            compact([(each["approval_id"], each["unfinished"]) for each in rows]).encode()
        ).hexdigest()
        if stamp != asked.after or time.monotonic() >= deadline:
            return Waiting(approvals=rows, stamp=stamp)
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), _LOOK_SECONDS)


OPERATIONS: list[Handler[AccessControl]] = [
    answered(operations.ListClients, _list_clients),
    answered(operations.AddClient, _add_client),
    answered(operations.RemoveClient, lambda access, asked: access.clients.remove(asked.name)),
    answered(operations.ListApprovals, _list_approvals),
    answered(operations.GetApproval, lambda access, asked: access.approvals.one(asked.approval_id)),
    # An answer that was given is carried out to its end, even if its caller leaves.
    answered(operations.Approve, lambda access, asked: asyncio.shield(access.approvals.approve(asked.approval_id))),
    answered(operations.Deny, lambda access, asked: asyncio.shield(access.approvals.deny(asked.approval_id))),
]

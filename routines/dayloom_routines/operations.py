"""The operations of the agent process that the routines answer."""

import asyncio

from dayloom_contract.operations import GetStatus, Notify
from dayloom_contract.reminders import ChannelState
from dayloom_contract.status import AgentStatus
from dayloom_routines.notifying.channels import Message
from dayloom_routines.scheduler import Scheduler
from dayloom_serving.operations import Handler, answered


async def _status(scheduler: Scheduler, _: GetStatus) -> AgentStatus:
    return AgentStatus(
        routines=scheduler.states(),
        sync=await asyncio.to_thread(scheduler.syncer.states),
        channels=scheduler.outbox.states(),
        backup=await asyncio.to_thread(scheduler.backups.last_good),
    )


async def _notify(scheduler: Scheduler, asked: Notify) -> list[ChannelState]:
    return await asyncio.to_thread(scheduler.outbox.send_now, Message("Dayloom", asked.text), on_page=asked.on_page)


OPERATIONS: list[Handler[Scheduler]] = [answered(GetStatus, _status), answered(Notify, _notify)]

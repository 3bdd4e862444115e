"""Long work ends with its caller, and leaves the readers to the tools."""

import asyncio
import threading
import time

import pytest

from dayloom_contract.tasks import CreateTask
from dayloom_errors import DayloomError
from dayloom_serving.guard import Caller


def test_a_write_that_outlasts_its_deadline_is_rolled_back(tasks, monkeypatch):
    caller = Caller(may_write=True, deadline=time.time() + 3600)

    def slow(service):
        service.create_task(CreateTask(title="Late"))
        monkeypatch.setattr(time, "time", lambda: caller.deadline + 1)

    with pytest.raises(DayloomError, match="not done"):
        asyncio.run(tasks.backend.transact(slow, write=True, caller=caller))
    assert tasks.list_tasks()["data"] == []


def test_endless_reads_hold_up_no_tool_and_end_when_cancelled(tasks):
    tasks.create_task(title="Here")
    began, ended = threading.Event(), threading.Event()

    def endless(service):
        began.set()
        try:
            while service.store.find(1):
                time.sleep(0.001)
        finally:
            ended.set()

    async def meanwhile():
        reads = [asyncio.create_task(tasks.backend.transact(endless, long=True)) for _ in range(8)]
        try:
            await asyncio.to_thread(began.wait)
            return await asyncio.wait_for(tasks.backend.run("get_task", {"task_id": 1}, tasks.caller), 30)
        finally:
            for each in reads:
                each.cancel()

    assert asyncio.run(meanwhile())["data"]["title"] == "Here"
    assert ended.wait(30)

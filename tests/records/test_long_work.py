"""Long work ends with its caller, and leaves the readers to the tools."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dayloom_contract.operations import CallTools
from dayloom_contract.tasks import CreateTask
from dayloom_errors import DayloomError
from dayloom_records import backend
from dayloom_serving import turns
from dayloom_serving.guard import Caller
from dayloom_tasks.service import Tasks
from tests.support.http import call_tool
from tests.support.services import titles
from tests.support.stack import eventually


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


@pytest.mark.parametrize("process", ["gateway", "tasks"])
def test_a_write_waits_for_a_long_one_and_is_made_once(stack, monkeypatch, process):
    """The long write goes on until the service has twice answered that it has not started the other."""
    monkeypatch.setattr(backend, "QUEUE_WAIT_SECONDS", 0.05)
    began, answers, not_started, create = threading.Event(), [], turns.not_started, Tasks.create_task

    def slow(service, arguments):
        if arguments.title == "Long":
            began.set()
            eventually(lambda: len(answers) >= 2)
        return create(service, arguments)

    monkeypatch.setattr(turns, "not_started", lambda name: answers.append(name) or not_started(name))
    monkeypatch.setattr(Tasks, "create_task", slow)
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(stack.client.call, "create_task", title="Long")
        assert began.wait(30)
        assert call_tool(f"{stack.address(process)}/mcp", "create_task", {"title": "Short"})["success"]
    assert long.result()["success"]
    assert titles(stack.client.call("list_tasks")) == ["Long", "Short"]


def test_each_call_of_a_batch_is_made_or_refused_by_itself(stack):
    calls = [
        ("create_task", {"title": "Parent", "source_key": "one"}),
        ("update_task", {"task_id": 1, "also_ids": [7], "title": "Lost"}),
        ("create_task", {"title": "Parent", "source_key": "one"}),
        ("create_task", {"title": "Quokka", "parent_id": 1}),
    ]
    asked = CallTools(service="tasks", calls=[{"tool": tool, "arguments": each} for tool, each in calls])
    made, refused, repeated, child = stack.client.run(asked)
    assert (made, refused["code"], repeated, child) == (True, "not_found", False, True)
    assert titles(stack.client.call("list_tasks")) == ["Parent", "Quokka"]
    assert titles(stack.client.call("list_tasks", query="quokka")) == ["Quokka"]


def test_a_search_for_two_letters_finds_every_spelling(tasks):
    found = ["Fix the TV", "ＴＶ stand", "Ťv licence", "Outvote them"]
    for title in (*found, "T V", "Tée"):
        tasks.create_task(title=title)
    tasks.create_task(title="会议 notes")
    assert titles(tasks.list_tasks(query="tv")) == found
    assert titles(tasks.list_tasks(query="会议")) == ["会议 notes"]
    assert titles(tasks.list_tasks(query="tv stand")) == ["ＴＶ stand"]

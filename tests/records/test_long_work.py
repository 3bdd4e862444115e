"""Long work ends with its caller, and leaves the readers to the tools."""

import asyncio
import io
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from dayloom.bridge import Bridge
from dayloom.launch import open_backend
from dayloom_contract.operations import AddClient, CallTools, RenameLabel
from dayloom_contract.tasks import CreateTask
from dayloom_errors import DayloomError
from dayloom_records import backend
from dayloom_serving import turns
from dayloom_serving.calls import Calls
from dayloom_serving.guard import Caller
from dayloom_tasks.service import Tasks
from tests.support.http import TOKEN, call_tool, rpc_headers, rpc_message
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


@pytest.mark.parametrize("way", ["tool", "operation"])
def test_a_write_waits_for_a_long_one_of_another_process(stack, monkeypatch, way):
    stack.client.call("create_task", title="Old", tags=["a"])
    answers, not_started = [], turns.not_started
    monkeypatch.setattr(turns, "not_started", lambda name: answers.append(name) or not_started(name))
    writes = {
        "tool": lambda: stack.client.call("update_task", task_id=1, tags=["b"]),
        "operation": lambda: stack.client.run(RenameLabel(service="tasks", kind="tag", old="a", new="b")),
    }
    with closing(open_backend("tasks", stack.settings, stack.clock)) as replica, ThreadPoolExecutor(1) as pool:
        with replica.transaction(write=True):
            waiting = pool.submit(writes[way])
            eventually(lambda: answers or waiting.done())
        waiting.result()
    task = stack.client.call("get_task", task_id=1)["data"]
    assert (task["tags"], task["version"]) == (["b"], 2)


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


@pytest.fixture
def busy(stack, monkeypatch):
    """The tasks service is at a long write. This lists its answers that another write was not started."""
    monkeypatch.setattr(backend, "QUEUE_WAIT_SECONDS", 0.02)
    answers, not_started, began, over = [], turns.not_started, threading.Event(), threading.Event()
    monkeypatch.setattr(turns, "not_started", lambda name: answers.append(name) or not_started(name))
    monkeypatch.setattr(Tasks, "rename", lambda *_: began.set() or over.wait(60))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(stack.client.run, RenameLabel(service="tasks", kind="tag", old="a", new="b"))
        assert began.wait(30)
        yield answers
        over.set()


@pytest.mark.parametrize("way", ["gateway", "tasks", "ask", "bridge"])
def test_a_write_stops_waiting_when_its_caller_leaves(stack, busy, monkeypatch, way):
    """Else a host that gives up and sends it again would have it made twice."""
    ended, call = threading.Event(), Calls.call

    async def noting_the_end(calls, name, arguments, caller):
        try:
            return await call(calls, name, arguments, caller)
        finally:
            if not caller.deadline:  # Those that have one are the gateway's tries.
                ended.set()

    monkeypatch.setattr(Calls, "call", noting_the_end)
    message = rpc_message("tools/call", {"name": "create_task", "arguments": {"title": "Abandoned"}}, "2025-06-18")
    if way == "bridge":
        cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": message["id"]}}
        lines = (
            json.dumps(each).encode() + b"\n"
            for each in (message, cancel)
            if each is message or eventually(lambda: busy)
        )
        source = SimpleNamespace(readline=lambda _: next(lines, b""))
        bridge = Bridge(stack.url, TOKEN, output := io.BytesIO())
        threading.Thread(target=bridge.run, args=(source,), daemon=True).start()
    else:
        token = stack.client.run(AddClient(name="host", access="ask"))["token"] if way == "ask" else TOKEN
        headers = rpc_headers("tools/call", "create_task", "2025-06-18")
        headers |= {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with closing(HTTPConnection(urlsplit(stack.address("tasks" if way == "tasks" else "gateway")).netloc)) as host:
            host.request("POST", "/mcp", json.dumps(message), headers)
            eventually(lambda: busy)
    assert ended.wait(20)
    assert way != "bridge" or not output.getvalue()


def test_the_calls_of_one_client_wait_side_by_side(stack, busy, monkeypatch):
    """They are tried one after another, and the last must still be answered before its host gives up."""
    monkeypatch.setattr(turns, "LONGEST_SECONDS", 0.5)
    token = stack.client.run(AddClient(name="host", access="ask"))["token"]
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda n: call_tool(stack.url, "create_task", {"title": f"T{n}"}, token=token), range(8))
        assert {each["reason"] for each in results} == {"not_started"}
    assert len(busy) < 3 * 0.5 / backend.QUEUE_WAIT_SECONDS


def test_a_write_that_meets_the_lock_of_a_replica_has_not_started(tasks):
    replica = open_backend("tasks", tasks.backend.settings, tasks.backend.clock)
    with closing(replica), replica.transaction(write=True):
        assert tasks.backend.call("create_task", {"title": "Late"})["reason"] == "not_started"

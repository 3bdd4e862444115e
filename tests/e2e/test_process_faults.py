"""Processes that die, freeze and restart."""

import asyncio
import re
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import psutil
import pytest
from fastmcp import Client

from dayloom_contract import SERVICES
from tests.support.http import TOKEN, call_tool, list_tools, request
from tests.support.processes import Deployment, status_of
from tests.support.stack import eventually


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("faults")) as running:
        running.serve(*SERVICES, "gateway")
        eventually(lambda: running.client.get("/readyz")["ready"])
        yield running


@pytest.mark.slow
def test_kills_under_concurrent_writes_lose_and_repeat_nothing(system):
    outcomes, numbers, finished = {}, count(), threading.Event()

    def write():
        while not finished.is_set():
            title = f"kill {next(numbers)}"
            outcome = outcomes[title] = system.client.result("create_task", {"title": title}).get("outcome", "stored")
            finished.wait(0 if outcome == "stored" else 0.1)

    def titled(outcome):
        return {title for title, each in dict(outcomes).items() if each == outcome}

    with ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(write) for _ in range(6)]
        try:
            for _ in range(4):
                goal = len(titled("stored")) + 25
                eventually(lambda goal=goal: len(titled("stored")) >= goal)
                system.end("tasks")
                system.serve("tasks")
        finally:
            finished.set()
    for writer in writers:
        writer.result()
    stored = [task["title"] for task in system.client.records("list_tasks", query="kill")]
    assert titled("not_applied")
    assert len(stored) == len(set(stored))
    assert titled("stored") <= set(stored) <= titled("stored") | titled("unknown")


@pytest.mark.parametrize(("fault", "outcome"), [("dead", "not_applied"), ("frozen", "unknown")])
def test_a_dead_or_frozen_service_takes_no_other_with_it(system, fault, outcome):
    if fault == "dead":
        system.end("notes")
    else:
        system.processes["notes"].send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor(2) as pool:
        write = pool.submit(system.client.result, "create_note", {"title": "a", "content": "b"})
        read = pool.submit(system.client.result, "list_notes", {})
        assert len(list_tools(system.url)) == 17
        assert all(system.client.result(name, {})["success"] for name in ("list_tasks", "list_events"))
        assert fault == "dead" or not write.done()
        assert system.client.get("/readyz")["services"]["notes"]["ready"] is False
    assert [(each.result()["code"], each.result()["outcome"]) for each in (write, read)] == [
        ("connection_error", outcome),
        ("connection_error", "not_applied"),
    ]
    assert "notes" in write.result()["error"]

    if fault == "dead":
        system.serve("notes")
    else:
        system.processes["notes"].send_signal(signal.SIGCONT)
    assert system.client.result("create_note", {"title": "back", "content": "b"})["success"] is True


def test_restarting_the_gateway_breaks_no_connected_client(system):
    async def across_a_restart():
        async with Client(system.url, auth=TOKEN) as modern, Client(system.url, auth=TOKEN, mode="legacy") as legacy:
            for client in (modern, legacy):
                await client.call_tool("list_events")
            assert await asyncio.to_thread(system.end, "gateway", signal.SIGTERM) == 0
            await asyncio.to_thread(system.serve, "gateway")
            return [
                (await client.call_tool("list_events")).structured_content["success"] for client in (modern, legacy)
            ]

    assert asyncio.run(across_a_restart()) == [True, True]


def test_sigterm_lets_a_running_call_finish(system):
    def is_writing():
        # The service has one thread for writes, and starts it for the first one.
        return process.num_threads() > idle

    system.end("calendar", signal.SIGTERM)
    system.serve("calendar")
    system.client.call("list_events")
    process = psutil.Process(system.processes["calendar"].pid)
    idle = process.num_threads()
    with closing(sqlite3.connect(system.folder / "data/calendar.db")) as lock, ThreadPoolExecutor(1) as pool:
        lock.execute("BEGIN IMMEDIATE")
        booking = {"title": "Slow", "start_time": "tomorrow"}
        running = pool.submit(call_tool, system.url, "create_event", booking)
        eventually(is_writing)
        for name in ("gateway", "calendar"):
            system.processes[name].terminate()
        eventually(lambda: not any(status_of(f"{system.address(name)}/healthz") for name in ("gateway", "calendar")))
        assert not running.done()
        lock.rollback()
    assert running.result()["success"] is True
    assert [system.processes[name].wait(30) for name in ("gateway", "calendar")] == [0, 0]
    system.serve("calendar", "gateway")


def test_one_log_line_for_a_call_with_one_id_and_no_text(system):
    gateway = system.address("gateway")
    reply = request(f"{gateway}/api/tools/create_note", {"title": "s3cret", "content": "s3cret"})
    for name, arguments in (("s3cret", {}), ("create_note", {"s3cret": 1}), ("create_note", "s3cret")):
        request(
            system.url,
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
            token=TOKEN,
            headers={"Accept": "application/json"},
        )
    request(f"{gateway}/calendar.ics?token=s3cret")
    line = rf"tool=create_note outcome=success ms=[\d.]+ request={reply.headers['X-Request-Id']}\n"
    for name in ("gateway", "notes"):
        assert len(re.findall(line, system.log(name))) == 1
        assert not any(secret in system.log(name) for secret in ("s3cret", TOKEN))

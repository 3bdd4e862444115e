import asyncio
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

from dayloom_contract.operations import ChangeSettings
from tests.support.http import call_tool, cookie_from, request
from tests.support.processes import DAYLOOM, Deployment, environment, free_port, terminal
from tests.support.stack import eventually
from tests.support.systems import IS_WINDOWS, has_mode


def children_of(process):
    return {
        child.cmdline()[child.cmdline().index("serve") + 1]: child for child in psutil.Process(process.pid).children()
    }


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_demo_runs_restarts_a_dead_process_and_leaves_nothing(tmp_path):
    real = tmp_path / "real.db"
    with Deployment(tmp_path, DAYLOOM_TOKEN="", DAYLOOM_TASKS_DATABASE_URL=f"sqlite:///{real}") as system:
        phone = f"json://127.0.0.1:{system.port}/phone"
        own = {"remind-minutes": "7", "notify-urls": phone, "page-url": system.address("agent")}
        (stored := tmp_path / "config/dayloom/settings.json").parent.mkdir(parents=True)
        stored.write_text(json.dumps(own))
        (tmp_path / ".env").write_text(f"DAYLOOM_NOTIFY_URLS={phone}")
        up = system.up("--demo")
        states = system.client_of("agent").run(ChangeSettings(values={"default-calendar": "Personal"}))
        assert [each["name"] for each in states if each["name"] in own and each["is_set"]] == ["remind-minutes"]
        assert json.loads(stored.read_text()) == own
        day = json.loads(system.run("today", "--json").stdout)
        assert day["overdue"]
        assert system.client.call("list_events")["data"]

        children_of(up)["notes"].kill()
        eventually(lambda: "Starting it again" in system.log("up"))
        assert eventually(lambda: system.client.result("list_notes", {}).get("data"), 60)

        children = children_of(up)
        if IS_WINDOWS:
            return  # No other program can press Ctrl-C for it there.
        assert (len(children), system.end("up", signal.SIGINT)) == (5, 0)
        assert all(map(has_ended, children.values()))
        assert not Path(re.search(r"Data +(\S+)", system.log("up"))[1]).exists()
        assert not real.exists()
        assert not (tmp_path / "data").exists()


@pytest.mark.slow
def test_a_process_that_stops_answering_is_replaced_and_no_other(tmp_path, monkeypatch):
    """Checks come every second, or it would take over five minutes."""
    hurried = "from dayloom import __main__, supervisor as s; s.CHECK_SECONDS = s._RESTING_TICK_SECONDS = 1"
    (tmp_path / "s.py").write_text(f"{hurried}; __main__.run()")
    monkeypatch.setattr("tests.support.processes.DAYLOOM", [sys.executable, "s.py"])
    with Deployment(tmp_path) as system:
        before = children_of(up := system.up())
        before["notes"].suspend()
        eventually(lambda: "Starting it again" in system.log("up"), 90)
        eventually(lambda: system.client.result("list_notes", {})["success"], 60)
        assert [name for name, child in children_of(up).items() if child != before[name]] == ["notes"]


def test_no_child_outlives_a_killed_up(tmp_path):
    with Deployment(tmp_path) as system:
        children = children_of(system.up())
        system.end("up")
        assert eventually(lambda: len(children) == 5 and all(map(has_ended, children.values())))


def test_a_second_start_on_the_same_data_is_refused_and_told_where_the_first_is(tmp_path):
    with Deployment(tmp_path) as system:
        system.up()
        for command in (["up"], ["serve", "agent"]):
            second = system.run(*command, "--port", str(free_port()))
            assert (second.returncode, system.url in second.stderr) == (1, True), second.stderr
        children = children_of(system.processes["up"])
        system.end("up")
        eventually(lambda: all(map(has_ended, children.values())))
        system.serve("agent")


def test_a_start_prints_a_few_lines_and_later_only_the_calls_of_others(tmp_path):
    with Deployment(tmp_path, DAYLOOM_TOKEN="") as system:
        system.up("--demo")
        routines = system.client_of("agent")
        eventually(lambda: not any(each["running"] for each in routines.get("/api/routines")["data"]))
        assert system.run("today").returncode == 0
        lines = system.log("up").splitlines()
        assert (lines[0], len(lines), system.token in system.log("up")) == (
            "Dayloom is ready. Ctrl-C stops it.",
            6,
            False,
        )
        assert has_mode(tmp_path / "config/dayloom/token")

        system.client.call("list_tasks")
        assert "tool=list_tasks outcome=success" in system.log("up")


def test_on_a_terminal_the_link_is_opened(tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/link"\n')
    browser.chmod(0o700)
    with Deployment(tmp_path, BROWSER=browser) as system, terminal() as device:
        command = [*DAYLOOM, "up", "--port", str(system.port)]
        system.processes["up"] = subprocess.Popen(command, env=system.environment, stdin=device, stdout=device)
        link = eventually(lambda: (tmp_path / "link").exists() and (tmp_path / "link").read_text().strip(), 120)
        assert request(system.address("agent"), token=None, headers={"Cookie": cookie_from(link)}).status == 200


def test_a_desktops_browser_is_given_a_private_file_and_not_the_link(stack, tmp_path):
    stack.start("agent")
    (opener := tmp_path / "xdg-open").write_text(f'#!/bin/sh\ncp -p "${{1#file://}}" "{tmp_path}/opened"\nexit 1\n')
    opener.chmod(0o700)
    (tmp_path / "cp").symlink_to(shutil.which("cp"))
    desktop = {"PATH": tmp_path, "HOME": tmp_path, "DISPLAY": ":99", "BROWSER": ""}
    link = subprocess.check_output([*DAYLOOM, "open"], env=environment(**stack.environment(), **desktop), text=True)
    eventually(lambda: (tmp_path / "opened").exists() and link.strip() in (tmp_path / "opened").read_text())
    assert (tmp_path / "opened").stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_processes_that_start_together_agree_on_a_token_and_keep_it(tmp_path):
    with Deployment(tmp_path, DAYLOOM_TOKEN="") as system:
        system.serve("tasks", "calendar", "notes", "gateway")
        assert system.run("add", "Call Sam").returncode == 0
        system.end("tasks")
        system.serve("tasks")
        assert call_tool(f"{system.address('tasks')}/mcp", "list_tasks", {}, token=system.token)["data"]
        assert str(tmp_path / "config/dayloom/token") in system.log("tasks")


def test_a_busy_port_gets_one_sentence(tmp_path):
    system = Deployment(tmp_path)
    with socket.create_server(("127.0.0.1", system.port + 2)):
        for command in (["up", "--port", str(system.port)], ["serve", "notes", "--port", str(system.port + 2)]):
            result = system.run(*command)
            assert (result.returncode, result.stderr.count("\n")) == (1, 1)
            assert f"Port {system.port + 2} is in use" in result.stderr


def test_a_service_runs_alone_on_standard_input(tmp_path):
    async def use():
        arguments = [*DAYLOOM[1:], "serve", "notes", "--stdio"]
        server = StdioTransport(DAYLOOM[0], arguments, settings, keep_alive=False, log_file=tmp_path / "log")
        async with Client(server) as client:
            return await client.list_tools(), await client.call_tool("create_note", {"title": "a", "content": "b"})

    settings = Deployment(tmp_path).environment
    tools, created = asyncio.run(use())
    assert (len(tools), created.structured_content["data"]["id"]) == (6, 1)


@pytest.mark.slow
def test_a_damaged_service_stops_no_other_and_a_letter_that_the_output_lacks_stops_no_command(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/notes.db").write_text("junk " * 999)
    with Deployment(tmp_path) as system:
        system.up()
        status = system.run("status")
        assert (status.returncode, status.stdout.splitlines()[3].split()[:2]) == (1, ["notes", "damaged"])
        assert "dayloom restore BACKUP --only notes" in system.log("up")

        made = system.run("call", "create_task", "title=Łódź 🚋", "due_date=today", "--json", PYTHONIOENCODING="cp1252")
        assert (made.returncode, json.loads(made.stdout)["data"]["title"]) == (0, "Łódź 🚋")
        system.client.call("update_task", task_id=1, title="Łukasz")
        assert "\\u0141ukasz" in system.run("today", PYTHONIOENCODING="cp1252").stdout

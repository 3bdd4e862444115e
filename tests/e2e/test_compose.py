"""What only Compose has. `make e2e-compose` runs it."""

import json
import subprocess

import pytest

from tests.support.http import rpc_message
from tests.support.model import call
from tests.support.stack import eventually

pytestmark = pytest.mark.skipif("not config.getoption('compose')", reason="needs Docker: run `make e2e-compose`")


def test_five_healthy_confined_containers(system):
    containers = system.containers()
    assert sorted(containers) == ["agent", "calendar", "gateway", "notes", "tasks"]
    for name, container in containers.items():
        host = container["HostConfig"]
        assert container["State"]["Health"]["Status"] == "healthy"
        assert (host["ReadonlyRootfs"], host["RestartPolicy"]["Name"]) == (True, "unless-stopped")
        assert system.compose("exec", "-T", name, "id", "-u").stdout.strip() != "0"
        published = [each["HostIp"] for bindings in (host["PortBindings"] or {}).values() for each in bindings]
        assert published == (["127.0.0.1"] if name in ("gateway", "agent") else [])
    networks = {name: set(container["NetworkSettings"]["Networks"]) for name, container in containers.items()}
    assert not networks["agent"] & networks["tasks"]


def test_a_backup_that_was_copied_out_comes_back_in_as_the_refusal_says(system):
    system.compose("exec", "-T", "agent", "dayloom", "backup", "out.zip")
    system.compose("cp", "agent:/data/out.zip", file := system.folder / "in.zip")
    system.compose("cp", file, "agent:/data/")
    restore = ["exec", "-T", "agent", "dayloom", "restore", "in.zip", "--dry-run"]
    advice = system.compose(*restore, check=False).stderr.splitlines()[-1].split()
    assert advice[:2] + advice[-2:] == ["docker", "compose", "<", "in.zip"]
    with file.open("rb") as backup:
        system.compose(*advice[2:-2], stdin=backup)
    assert "can be restored" in system.compose(*restore).stdout


def test_a_command_outside_finds_the_token_although_an_earlier_try_left_another(system):
    (left := system.folder / "config/dayloom/token").parent.mkdir(parents=True, exist_ok=True)
    left.write_text("from-an-earlier-demo-0123")
    assert system.run("today").returncode == 0


def test_the_agents_container_reaches_a_model_on_the_host(system, model):
    model.script(call("create_note", title="From inside", content="hello"), "Saved.")
    system.compose("exec", "-T", "agent", "dayloom", "ask", "Save a note")
    assert [note["title"] for note in system.client.call("list_notes")["data"]] == ["From inside"]


def test_a_setting_from_outside_reaches_a_container_that_was_down(system):
    system.compose("stop", "calendar")
    assert system.run("settings", "default-calendar", "Home").stdout == "Home\n"
    system.compose("up", "--wait", "calendar")
    eventually(lambda: system.client.result("list_events", {}).get("default_calendar") == "Home")
    system.run("settings", "default-calendar", "")
    assert system.client.call("list_events")["default_calendar"] == "Personal"


def test_connect_in_a_container_prints_what_works_outside(system):
    def server(host):
        printed = system.compose("exec", "-T", "agent", "dayloom", "connect", host).stdout
        return json.loads(printed)["mcpServers"]["dayloom"]

    assert server("cursor")["url"] == system.url
    desktop = server("claude-desktop")
    command, asked = [desktop["command"], *desktop["args"]], json.dumps(rpc_message("tools/list", {}, "2026-07-28", 1))
    done = subprocess.run(command, env=system.environment | desktop["env"], input=asked, capture_output=True, text=True)
    assert len(json.loads(done.stdout)["result"]["tools"]) == 17
    lost = subprocess.run(command, env=system.environment, input=asked, capture_output=True, text=True)
    assert "docker compose exec agent dayloom connect" in json.loads(lost.stdout)["error"]["message"]


def test_data_survives_down_and_up_and_one_service_runs_alone(system):
    task = system.client.call("create_task", title="Stay")["data"]
    event = system.client.call("create_event", title="Stay", start_time="tomorrow")["data"]
    note = system.client.call("create_note", title="Stay", content="here")["data"]
    system.compose("down")
    system.up("notes")
    assert list(system.containers()) == ["notes"]
    system.up()
    eventually(lambda: system.client.get("/readyz")["ready"])
    assert system.client.call("get_task", task_id=task["id"])["data"] == task
    assert system.client.call("get_event", event_id=event["id"])["data"] == event
    assert system.client.call("get_note", note_id=note["id"])["data"] == note

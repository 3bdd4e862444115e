import asyncio
import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

from dayloom import bridge
from dayloom.main import main
from tests.support.http import TOKEN, initialize_message, rpc_message
from tests.support.processes import DAYLOOM, environment, free_port
from tests.support.stack import running_stack


def bridged(command, messages, **settings):
    """The replies by id, after the input has ended."""
    lines = [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in messages]
    done = subprocess.run(command, input="\n".join(lines).encode(), capture_output=True, env=environment(**settings))
    assert (done.returncode, done.stderr) == (0, b"")
    return {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines()) if "id" in reply}


def tool_call(name, arguments, number, version="2026-07-28"):
    return rpc_message("tools/call", {"name": name, "arguments": arguments}, version, number)


@pytest.fixture
def copied(tmp_path):
    """The file alone, in a Python that sees no installed package."""
    return [sys.executable, "-I", "-S", shutil.copy(bridge.__file__, tmp_path)]


@pytest.mark.parametrize("version", ["2024-11-05", "2025-11-25", "2026-07-28"])
def test_the_copied_file_answers_all_that_it_has_read(stack, copied, version):
    opening = [initialize_message(version), {"jsonrpc": "2.0", "method": "notifications/initialized"}]
    if version == "2026-07-28":
        opening = [rpc_message("subscriptions/listen", {"notifications": {"toolsListChanged": True}}, version, "l")]
    calls = [tool_call("create_task", {"title": f"健康\u2028{number}"}, number, version) for number in range(1, 21)]
    others = [rpc_message("tools/list", {}, version, "list"), tool_call("é\r\nX: y", {}, "odd", version)]
    replies = bridged([*copied, stack.url], [*opening, "", *others, *calls], DAYLOOM_TOKEN=TOKEN)
    assert len(replies["list"]["result"]["tools"]) == 17
    assert "not_found" in replies["odd"]["result"]["content"][0]["text"]
    assert [replies[number]["result"]["structuredContent"]["data"]["title"] for number in range(1, 21)] == [
        f"健康\u2028{number}" for number in range(1, 21)
    ]


def test_failures_become_json_rpc_errors(tmp_path, copied):
    call = tool_call("list_tasks", {}, 1)
    down = bridged([*DAYLOOM, "stdio"], ["not json", call], DAYLOOM_URL=f"http://127.0.0.1:{free_port()}/mcp")
    assert (down[None]["error"]["code"], "dayloom up" in down[1]["error"]["message"]) == (-32700, True)
    with running_stack(tmp_path) as stack:
        huge = tool_call("create_note", {"content": "x" * 9 * 2**20}, 2)
        replies = bridged(copied, [huge, [call], call], DAYLOOM_URL=stack.url)
    assert "8 MiB" in replies[2]["error"]["message"]
    assert replies[None]["error"]["code"] == -32600
    assert "dayloom connect HOST" in replies[1]["error"]["message"]


def test_a_host_that_has_lost_its_token_is_not_given_the_owners(tmp_path):
    with running_stack(tmp_path, token=None) as stack:
        replies = bridged([*DAYLOOM, "stdio"], [tool_call("list_tasks", {}, 1)], DAYLOOM_URL=stack.url)
        assert stack.client_of("gateway").call("list_tasks")["success"]
    assert "dayloom connect HOST" in replies[1]["error"]["message"]


def test_the_configuration_for_claude_desktop_works_as_printed(tmp_path):
    async def create(server):
        async with Client(StdioTransport(**server, keep_alive=False, log_file=tmp_path / "log")) as client:
            return (await client.call_tool("create_task", {"title": "a"})).structured_content

    with running_stack(tmp_path) as stack:
        printed = CliRunner().invoke(main, ["connect", "claude-desktop"], env=stack.environment()).stdout
        assert (
            asyncio.run(create(json.loads(printed)["mcpServers"]["dayloom"]))["data"]["created_by"] == "claude-desktop"
        )


def test_with_a_clients_token_a_change_that_waits_is_a_tool_result(stack):
    mine = stack.client.call("create_task", title="Mine")["data"]["id"]
    printed = CliRunner().invoke(main, ["connect", "claude-desktop", "--access", "ask"], env=stack.environment()).stdout
    server = json.loads(printed)["mcpServers"]["dayloom"]
    calls = [tool_call("create_task", {"title": "a"}, 1), tool_call("delete_task", {"task_id": mine}, 2)]
    for command in [server["command"], *server["args"]], [*DAYLOOM, "stdio"]:
        replies = bridged(command, calls, **server["env"])
        assert replies[1]["result"]["structuredContent"]["data"]["created_by"] == "claude-desktop"
        waiting = json.loads(replies[2]["result"]["content"][0]["text"])
        assert (replies[2]["result"]["isError"], waiting["code"]) == (True, "approval_required")
        assert "Mine" in waiting["summary"]
    CliRunner().invoke(main, ["clients", "remove", "claude-desktop"], env=stack.environment())
    assert "revoked" in bridged([server["command"], *server["args"]], calls, **server["env"])[1]["error"]["message"]


@pytest.mark.parametrize(
    ("name", "label", "author"),
    [("助手 é 100%", "", "助手 é 100%"), ("host", "Büro", "Büro"), ("a\r\nX: y", "", "a X: y"), ("", "", "mcp")],
)
def test_the_author_is_the_label_or_else_the_name_from_initialize(stack, name, label, author):
    opening = initialize_message("2025-11-25")
    opening["params"]["clientInfo"]["name"] = name
    messages = [opening, tool_call("create_task", {"title": "a"}, 1, "2025-11-25")]
    replies = bridged([*DAYLOOM, "stdio"], messages, **stack.environment(), DAYLOOM_CLIENT=label)
    assert replies[1]["result"]["structuredContent"]["data"]["created_by"] == author

"""Each client's token, access and services."""

from datetime import timedelta

from dayloom_gateway.access.control import WRITES_A_MINUTE
from tests.clients.conftest import Owner
from tests.support.http import call_tool, list_tools, request, rpc_headers, rpc_message
from tests.support.stack import running_stack
from tests.support.systems import has_mode
from tests.support.tour import NAMES, READS


def names(stack, token):
    return sorted(each["name"] for each in list_tools(stack.url, token=token))


def test_a_client_sees_and_calls_only_what_it_was_given(owner):
    stack = owner.stack
    reader, writer = owner.add("reader", "read"), owner.add("writer", "write", "--services Notes,tasks")

    assert names(stack, reader.token) == READS
    assert names(stack, writer.token) == [each for each in NAMES if "event" not in each]
    assert call_tool(stack.url, "create_task", {"title": "A"}, token=reader.token)["code"] == "forbidden"
    assert writer.result("list_events", {})["code"] == "forbidden"
    assert "event" not in writer.result("list_evnts", {})["error"]
    owner.call("create_task", title="Mine")
    assert writer.call("delete_task", task_id=1)["data"] is True


def test_a_removed_client_is_refused_at_once_and_never_taken_for_the_owner(owner):
    claude = owner.add()
    claude.call("list_tasks")

    owner.command("clients remove CLAUDE")

    url = f"{owner.stack.address('gateway')}/api/tools/list_tasks"
    for header in (f"Bearer {claude.token}", claude.token, f"Bearer Bearer {claude.token}", "Bearer dlc_mistyped"):
        assert request(url, {}, headers={"Authorization": header}).status == 401
    assert "There is none" in owner.command("clients remove claude", 1).stderr


def test_a_client_is_its_name_whatever_it_calls_itself(owner):
    token, mine = owner.add(access="write").token, owner.call("create_task", title="Mine")["change_id"]
    headers = {"Dayloom-Client": "page", "Dayloom-Change": mine}
    message = rpc_message("tools/call", {"name": "create_task", "arguments": {"title": "B"}})

    request(f"{owner.stack.address('gateway')}/api/tools/create_task", {"title": "A"}, token=token, headers=headers)
    request(owner.stack.url, message, token=token, headers=headers | rpc_headers("tools/call", "create_task"))

    changes = [(each["by"], each["change_id"] == mine) for each in owner.json("history")]
    assert changes == [("claude", False), ("claude", False), ("page", True)]


def test_the_database_comes_with_the_first_client_and_holds_no_token(owner):
    folder = owner.stack.settings.data_dir
    assert (owner.json("clients list"), owner.json("approvals")) == ([], [])
    owner.command("approve 12345678", 1)
    assert request(owner.stack.url, {}, token="dlc_guess").status == 401
    assert not list(folder.glob("gateway*"))

    claude = owner.add(options="--services tasks")
    assert owner.json("clients")[0]["last_used"] is None
    claude.call("list_tasks")

    row = {"name": "claude", "access": "ask", "services": ["tasks"], "last_used": "2027-01-04T08:00:00-05:00"}
    assert owner.json("clients list") == [{**row, "created_at": row["last_used"], "allowed": [], "waiting": 0}]
    assert has_mode(folder / "gateway.db")
    assert all(claude.token[4:].encode() not in each.read_bytes() for each in folder.glob("gateway*"))


def test_a_name_is_free_and_not_dayloom_s_own(owner):
    owner.add("Claude")
    for name in ("page", "CLI", "agent", "meeting-prep", "sync:home", "mcp", "me", "' '", "a\x1bb", "x" * 65):
        owner.command(f"clients add {name} --access write", 2)
    for name in ("You", "'you, in a terminal'", "Y0U", "Y\u043eu", "\uff39ou", "Yóu!", "'y o u'"):
        assert "read as you" in owner.command(f"clients add {name} --access ask", 2).stderr
    assert "already" in owner.command("clients add claude --access write", 1).stderr
    owner.command("clients add other --access write --services mail", 2)
    assert [each["name"] for each in owner.json("clients list")] == ["Claude"]


def test_writes_have_a_limit_for_each_client_and_minute(owner, claude):
    for _ in range(WRITES_A_MINUTE):
        claude.result("create_task", {})
    url = f"{owner.stack.address('gateway')}/api/tools/create_task"

    assert request(url, {"title": "A"}, token=claude.token).status == 429
    assert claude.call("list_tasks")["data"] == []
    owner.add("other").call("create_task", title="B")
    owner.stack.clock.source.now += timedelta(minutes=1)
    claude.call("create_task", title="C")


def test_a_damaged_database_shuts_clients_out_and_leaves_the_owner_in(tmp_path):
    (tmp_path / "gateway.db").write_bytes(b"not a database" * 100)
    with running_stack(tmp_path) as stack:
        reply = request(f"{stack.address('gateway')}/api/tools/list_tasks", {}, token="dlc_any")
        assert (reply.status, "database of clients" in reply.json["error"]) == (500, True)
        assert Owner(stack).call("list_tasks")["data"] == []

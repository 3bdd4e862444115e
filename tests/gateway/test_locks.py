import pytest
from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_PROTOCOL_VERSION

from dayloom_contract import SERVICES
from dayloom_contract.operations import AddClient
from dayloom_serving.hop import HOP_HEADER
from tests.support.http import TOKEN, call_tool, list_tools, request, rpc, rpc_headers, rpc_message
from tests.support.stack import running_stack
from tests.support.systems import has_mode
from tests.support.tour import READS

READ_TOKEN, FEED_TOKEN = (f"{kind}-0123456789abcdef" for kind in ("read", "feed"))
PROCESSES = (*SERVICES, "gateway", "agent")
PATHS = ("/mcp", "/api/tools/list_tasks", "/openapi.json", "/metrics", "/calendar.ics", "/api/routines")
PATHS += ("/admin/list_history", "/admin/tasks/list_history")


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    tokens = {"token": TOKEN, "read_token": READ_TOKEN, "feed_token": FEED_TOKEN}
    folder = tmp_path_factory.mktemp("data")
    with running_stack(folder, start=PROCESSES, allowed_hosts="Dayloom.example:443", **tokens) as running:
        yield running


@pytest.mark.parametrize("version", [LATEST_HANDSHAKE_VERSION, LATEST_PROTOCOL_VERSION])
def test_the_read_token_lists_and_runs_only_reads(locked, version):
    assert len(list_tools(locked.url, token=TOKEN, version=version)) == 17
    assert sorted(tool["name"] for tool in list_tools(locked.url, token=READ_TOKEN, version=version)) == READS
    for url in (locked.url, f"{locked.address('tasks')}/mcp"):
        assert call_tool(url, "create_task", {"title": "a"}, token=READ_TOKEN, version=version)["code"] == "forbidden"
        assert call_tool(url, "list_tasks", {}, token=READ_TOKEN, version=version)["data"] == []
    gateway = locked.address("gateway")
    assert len(request(f"{gateway}/openapi.json", token=READ_TOKEN).json["paths"]) == len(READS)
    assert request(f"{gateway}/admin/tasks/empty_trash", {}, token=READ_TOKEN).status == 403


@pytest.mark.parametrize("process", PROCESSES)
def test_host_and_origin_are_checked_on_every_route(locked, process):
    address = locked.address(process)
    for path in (*PATHS, "/", "/healthz"):
        for host in ("evil.example", "localhost.evil.example", "evil.example@localhost", ""):
            reply = request(address + path, token=TOKEN, headers={"Host": host})
            assert (reply.status, "DAYLOOM_ALLOWED_HOSTS" in reply.json["error"]) == (403, True)
        for origin in ("https://evil.example", "http://127.0.0.1:1", "null"):
            reply = request(address + path, {}, token=TOKEN, headers={"Origin": origin})
            assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (403, None)
    for headers in (
        {"Origin": address},
        {"Host": "[::1]:80"},
        {"Host": "dayloom.example", "Origin": "https://dayloom.example"},
    ):
        assert request(f"{address}/healthz", headers=headers).status == 200


@pytest.mark.parametrize("path", ["/mcp", "/api/tools/create_note"])
@pytest.mark.parametrize(
    ("body", "limit"),
    [
        (lambda: b" " * (8 * 2**20 + 1), "8 MiB"),
        (lambda: iter([b" " * 2**20] * 9), "8 MiB"),
        (lambda: b'{"a":' + b"[" * 40 + b"]" * 40 + b"}", "32 levels"),
        (lambda: b"[" * 1_000_000, "64 KiB"),
        (lambda: b"[" + b'"",' * 1_000_000 + b"0]", "64 KiB"),
    ],
)
def test_oversized_and_deep_requests_are_refused(locked, path, body, limit):
    reply = request(locked.address("gateway") + path, body(), token=TOKEN, headers=rpc_headers("tools/call"))
    assert (reply.status in (413, 422), limit in reply.json["error"]) == (True, True)


def hop(url, method, params=None, *, token=TOKEN, **headers):
    """A request as the gateway sends it, which a service answers without FastMCP."""
    headers |= {HOP_HEADER: "1", **rpc_headers(method, (params or {}).get("name"))}
    return request(url, rpc_message(method, params), token=token, headers=headers)


@pytest.mark.parametrize("token", [TOKEN, READ_TOKEN])
def test_the_quick_path_answers_as_the_ordinary_one(locked, token):
    url = f"{locked.address('tasks')}/mcp"
    calls = [("list_tasks", {}), ("list_tasks", {"limit": "x"}), ("delete_task", {"task_id": 999}), ("nothing", {})]
    for name, arguments in calls:
        params = {"name": name, "arguments": arguments}
        quick, ordinary = (send(url, "tools/call", params, token=token).json["result"] for send in (hop, rpc))
        assert (quick["content"], quick["isError"]) == (ordinary["content"], ordinary.get("isError", False))
    quick = hop(url, "tools/list", token=token).json["result"]["tools"]
    ordinary = list_tools(url, token=token)
    assert [(each["name"], each["inputSchema"], each["annotations"]) for each in quick] == [
        (each["name"], each["inputSchema"], each["annotations"]) for each in ordinary
    ]


def test_the_quick_path_is_behind_the_same_guard(locked):
    url, write = f"{locked.address('tasks')}/mcp", {"name": "create_task", "arguments": {"title": "Quick"}}
    client = locked.client.run(AddClient(name="quick", access="write"))["token"]
    assert [hop(url, "tools/call", write, token=each).status for each in (None, FEED_TOKEN, client)] == [401] * 3
    for header in ({"Host": "evil.example"}, {"Origin": "https://evil.example"}):
        assert hop(url, "tools/call", write, **header).status == 403
    assert hop(url, "tools/call", write, token=READ_TOKEN).json["result"]["isError"]
    assert hop(url, "tools/call", {**write, "arguments": {"title": " " * 2**23}}).status == 413
    assert [hop(url, "tools/call", {"name": "create_task"}).status, hop(url, "ping").status] == [422, 422]
    assert locked.client.call("list_tasks", query="Quick")["data"] == []
    # At the gateway the header means nothing, so a host cannot skip the protocol's checks with it.
    assert hop(locked.url, "tools/call", {"name": "list_tasks"}).json["result"]["structuredContent"]["success"]


def test_brackets_and_quotes_inside_text_are_only_text(locked):
    content = '[{"\\' * 250_000
    note_id = locked.client.call("create_note", title="a", content=content)["data"]["id"]
    assert locked.client.call("get_note", note_id=note_id, offset=999_000)["data"]["content"] == content[999_000:]


def test_data_files_are_private(locked):
    files = [path for path in locked.settings.data_dir.iterdir() if path.is_file()]
    assert {"tasks.db", "tasks.db-wal"} <= {path.name for path in files}
    assert set(map(has_mode, files)) == {True}


def test_a_gateway_with_the_wrong_token_says_so(tmp_path):
    with running_stack(tmp_path / "a", start=SERVICES, token="another-token-0123456789") as services:
        urls = {f"{name}_url": f"{services.address(name)}/mcp" for name in SERVICES}
        with running_stack(tmp_path / "b", start=["gateway"], **urls) as gateway:
            result = gateway.client.result("create_task", {"title": "a"})
            assert (result["code"], result["outcome"]) == ("connection_error", "not_applied")
            assert "token" in gateway.client.get("/readyz")["services"]["tasks"]["reason"]

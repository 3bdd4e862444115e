import json
import re
from pathlib import Path

import jsonschema
import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, KNOWN_PROTOCOL_VERSIONS

import dayloom_gateway
from dayloom_contract import SERVICES, VERSION
from dayloom_contract.results import HTTP_STATUS, compact
from docs.tool_reference import pages
from tests.support.http import TOKEN, call_tool, initialize_message, list_tools, request, rpc_headers
from tests.support.stack import running_stack
from tests.support.tour import NAMES, READS, TOUR

READ_TOKEN = "read-0123456789abcdef"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.mark.parametrize("version", KNOWN_PROTOCOL_VERSIONS)
def test_seventeen_tools_on_every_revision(shared, version):
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        greeting = request(shared.url, initialize_message(version), headers=rpc_headers("initialize", None, version))
        assert greeting.json["result"]["protocolVersion"] == version
        assert greeting.json["result"]["serverInfo"]["version"] == VERSION
    assert sorted(tool["name"] for tool in list_tools(f"{shared.url}/", version=version)) == NAMES
    assert call_tool(shared.url, "create_task", {"title": version}, version=version)["data"]["title"] == version
    unknown = call_tool(shared.url, "create_tsak", {}, version=version)
    assert (unknown["code"], "create_task" in unknown["error"]) == ("not_found", True)


def test_the_tools_are_the_services_own(shared):
    own = [list_tools(f"{shared.address(name)}/mcp") for name in SERVICES]
    assert [len(tools) for tools in own] == [6, 5, 6]
    assert list_tools(shared.url) == [tool for tools in own for tool in tools]
    source = "".join(path.read_text("utf-8") for path in Path(dayloom_gateway.__file__).parent.glob("*.py"))
    assert [name for name in NAMES if name in source.replace("asyncio.create_task", "")] == []


def test_schemas_are_flat_small_and_truly_annotated(shared):
    tools = list_tools(shared.url)
    shown = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tools]
    assert len(compact(shown)) <= 20_000
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        assert not any(word in json.dumps(tool["inputSchema"]) for word in ("anyOf", "oneOf", "$ref", '"default"'))
        for spec in tool["inputSchema"]["properties"].values():
            assert spec["description"]
            assert spec["type"] in ("string", "integer", "boolean") or spec["items"]["type"] in ("string", "integer")
        assert tool["annotations"]["readOnlyHint"] == (tool["name"] in READS)
        assert tool["annotations"]["destructiveHint"] == tool["name"].startswith(("update_", "complete_", "delete_"))


def test_a_host_is_told_to_ask_before_an_edit_unless_dayloom_asks(shared):
    for access, verbs in [("write", {"update", "complete", "delete"}), ("ask", {"delete"})]:
        made = request(f"{shared.address('gateway')}/admin/gateway/add_client", {"name": access, "access": access})
        tools = list_tools(shared.url, token=made.json["data"]["token"])
        assert {each["name"].partition("_")[0] for each in tools if each["annotations"]["destructiveHint"]} == verbs


def test_a_false_that_a_model_filled_in_is_named_and_stops_no_undo(shared):
    def call(tool, **arguments):
        return shared.client.call(tool, **arguments)

    unused = {"busy": False, "invite": False, "allow_overlap": False}
    for more, where in [({}, {}), ({"recurrence": "weekly"}, {"occurrence": "2031-03-03", "scope": "this"})]:
        event = call("create_event", title="Dentist", start_time="2031-03-03T09:00", **more)["data"]["id"]
        moved = call("update_event", event_id=event, shift_minutes=60, **where, **unused)
        assert "send busy=true" in moved["message"]
        assert call("update_event", **moved["undo"][0]["arguments"], **unused)["data"]["busy"]
        call("delete_event", event_id=event, scope="all")
    made = call("create_task", title="Tax", due_date="2031-03-03", calendar_visible=False)
    assert "send calendar_visible=true" in made["message"]
    said = [call("update_task", task_id=made["data"]["id"], calendar_visible=each) for each in (False, True, False)]
    assert ["send calendar_visible=true" in each["message"] for each in said] == [False, False, True]


def test_the_reference_matches_the_schemas():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


def test_openapi_describes_each_tool(shared):
    paths = request(f"{shared.address('gateway')}/openapi.json").json["paths"]
    described = {
        path: each["post"]["requestBody"]["content"]["application/json"]["schema"] for path, each in paths.items()
    }
    assert described == {f"/api/tools/{tool['name']}": tool["inputSchema"] for tool in list_tools(shared.url)}


def test_api_and_mcp_give_the_same_json(tmp_path):
    def both(name, arguments, token=TOKEN):
        plain = request(f"{one.address('gateway')}/api/tools/{name}", arguments, token=token)
        over_mcp = call_tool(other.url, name, arguments, token=token)
        for result in (plain.json, over_mcp):
            assert plain.status == HTTP_STATUS.get(result.get("code"), 200)
        cut = len("12345678.") if plain.status == 500 else 0  # Each has its own reference in the log.
        own = r'"(change_id|undo|created_by|updated_by)":"\w+"'
        texts = [re.sub(own, "", compact(each)) for each in (plain.json, over_mcp)]
        assert texts[0][: -cut - 2] == texts[1][: -cut - 2]
        return over_mcp.get("code", "success")

    tokens = {"token": TOKEN, "read_token": READ_TOKEN}
    with running_stack(tmp_path / "one", **tokens) as one, running_stack(tmp_path / "other", **tokens) as other:
        for name, arguments in TOUR:
            assert both(name, {**arguments, "bogus": 1}) == "validation_error"
            if ids := [key for key in arguments if key.endswith("_id")]:
                assert both(name, {**arguments, ids[0]: 99}) == "not_found"
            if ids and name not in READS:
                assert both(name, {**arguments, "expected_version": 99}) == "conflict_error"
            assert both(name, arguments, READ_TOKEN) == ("success" if name in READS else "forbidden")
            assert both(name, arguments) == "success"
            refusals = [
                request(url, arguments, token=None) for url in (f"{one.address('gateway')}/api/tools/{name}", other.url)
            ]
            assert [(each.status, each.json) for each in refusals] == [(401, refusals[0].json)] * 2
        for name, arguments in (each for each in TOUR if each[0].startswith("create_")):
            assert both(name, {**arguments, "source_key": "k"}) == "success"
            assert both(name, {**arguments, "source_key": "k", "title": "other"}) == "conflict_error"
        assert both("no_such_tool", {}) == "not_found"

        for stack in (one, other):
            stack.clock.source.now = None  # A fault of ours, in every call.
        assert {both(name, arguments) for name, arguments in TOUR} == {"server_error"}
        for stack in (one, other):
            stack.stop(*SERVICES)
        assert {both(name, arguments) for name, arguments in TOUR} == {"connection_error"}


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff", b'{"title": NaN}', b'{"title": "\\ud83d"}'])
def test_a_body_that_is_no_json_object(shared, body):
    reply = request(f"{shared.address('gateway')}/api/tools/create_task", body)
    assert (reply.status, reply.json["code"]) == (422, "validation_error")


def test_metrics_count_calls_and_hold_no_callers_text(stack):
    stack.client.call("list_tasks")
    stack.client.result("get_task", {"task_id": 1})
    stack.client.result("my secret", {})
    page = request(f"{stack.address('gateway')}/metrics").body.decode()
    assert 'dayloom_calls_total{outcome="success",tool="list_tasks"} 1.0' in page
    assert 'dayloom_calls_total{outcome="not_found",tool="get_task"} 1.0' in page
    assert 'dayloom_call_seconds_count{tool="list_tasks"} 1.0' in page
    assert "secret" not in page

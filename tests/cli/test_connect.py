import json
import shlex
import tomllib

import pytest
from click.testing import CliRunner

from dayloom.main import main
from tests.support.http import request, rpc_message
from tests.support.stack import running_stack

TOKEN = """a+b/"c\\d';&#`0123456789=="""  # What a shell, TOML or JSON could misread.
READ_TOKEN = "read-0123456789abcdef"
IN_A_CONTAINER = {"DAYLOOM_URL": "http://gateway:8700/mcp", "DAYLOOM_COMPOSE_PROJECT": "home"}


def connect(*arguments, **environment):
    return CliRunner().invoke(main, ["connect", *arguments], env=environment)


def from_command(start, separator):
    def read(text):
        assert text.startswith(start)
        url, *options = shlex.split(text.removeprefix(start))
        assert set(options[::2]) == {"--header"}
        return url, dict(each.split(separator, 1) for each in options[1::2])

    return read


def from_file(parse, table, headers="headers"):
    def read(text):
        server = parse(text)[table]["dayloom"]
        return server["url"], server[headers]

    return read


# How each host finds the address and the headers in what is printed.
READERS = {
    "claude-code": from_command("claude mcp add --transport http --scope user dayloom ", ": "),
    "gemini-cli": from_command("gemini mcp add --transport http --scope user dayloom ", ": "),
    "opencode": from_command("opencode mcp add dayloom --url ", "="),
    "codex": from_file(tomllib.loads, "mcp_servers", "http_headers"),
    "cursor": from_file(json.loads, "mcpServers"),
    "vscode": from_file(json.loads, "servers"),
}


def call_as(host, printed, tool, **arguments):
    url, headers = READERS[host](printed.stdout)
    message = rpc_message("tools/call", {"name": tool, "arguments": arguments}, "2025-11-25", 1)
    reply = request(url, message, headers={"Accept": "application/json, text/event-stream", **headers})
    return json.loads(reply.json["result"]["content"][0]["text"])


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("connect"), token=TOKEN, read_token=READ_TOKEN) as stack:
        yield stack


@pytest.mark.parametrize("host", READERS)
def test_a_host_gets_in_with_what_is_printed_and_is_the_author(guarded, host):
    printed = connect(host, **guarded.environment())
    assert call_as(host, printed, "create_task", title="a")["data"]["created_by"] == host


def test_read_only_gives_the_read_token(guarded):
    printed = connect("codex", "--read-only", **guarded.environment(), DAYLOOM_READ_TOKEN=READ_TOKEN)
    assert call_as("codex", printed, "list_tasks")["success"]
    assert call_as("codex", printed, "create_task", title="a")["code"] == "forbidden"
    unset = connect("codex", "--read-only", **guarded.environment())
    assert (unset.exit_code, unset.stdout, "DAYLOOM_READ_TOKEN" in unset.stderr) == (2, "", True)


@pytest.mark.parametrize("host", READERS)
def test_with_access_a_host_gets_a_token_of_its_own(guarded, host):
    mine = guarded.client.call("create_task", title="Mine")["data"]["id"]
    printed = connect(host, "--access", "ask", **guarded.environment())
    assert TOKEN not in READERS[host](printed.stdout)[1]["Authorization"]
    assert call_as(host, printed, "create_task", title="a")["data"]["created_by"] == host
    assert call_as(host, printed, "delete_task", task_id=mine)["code"] == "approval_required"


def test_a_second_connect_leaves_the_first_working_and_says_what_to_run(stack):
    def add(*options):
        return connect("cursor", "--access", "write", *options, **stack.environment())

    first, refused = add("--name", "Jo's Mac"), add("--name", "Jo's Mac")
    assert (refused.exit_code, refused.stdout, "--name" in refused.stderr) == (1, "", True)
    assert call_as("cursor", first, "create_task", title="a")["data"]["created_by"] == "Jo's Mac"
    advised = shlex.split(refused.stderr.split("`")[1])
    assert CliRunner().invoke(main, advised[1:], env=stack.environment()).exit_code == 0
    second = add("--name", "Jo's Mac", "--services", "notes")
    assert call_as("cursor", second, "list_notes")["success"]
    assert not call_as("cursor", second, "list_tasks")["success"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--access", "write", "--read-only"], "not both"),
        (["--services", "notes"], "add --access"),
        (["--name", "laptop"], "add --access"),
        (["--access", "ask", "--services", "mail"], "tasks, calendar, notes"),
        (["--access", "ask", "--name", "agent"], "Choose another"),
        (["--access", "ask", "--name", ""], "empty"),
    ],
)
def test_wrong_options_print_no_token(guarded, options, cause):
    refused = connect("open-webui", *options, **guarded.environment())
    assert (refused.exit_code, refused.stdout, cause in refused.stderr) == (2, "", True)


@pytest.mark.parametrize(("alias", "host"), [("Gemini", "gemini-cli"), ("claude.ai", "claude-web")])
def test_an_alias_is_its_host(alias, host):
    printed, expected = (connect(each, DAYLOOM_PUBLIC_URL="https://me.example") for each in (alias, host))
    assert (printed.exit_code, printed.output) == (0, expected.output)


def test_gemini_is_given_no_token_that_it_would_change():
    refused = connect("gemini-cli", DAYLOOM_TOKEN="a$bc0123456789abcdef")
    assert (refused.exit_code, refused.stdout, "--access" in refused.stderr) == (1, "", True)


@pytest.mark.parametrize("host", ["claude-web", "chatgpt"])
def test_a_web_host_gets_the_public_address_and_no_token(host):
    printed = connect(host, DAYLOOM_PUBLIC_URL="https://me.example/", DAYLOOM_TOKEN=TOKEN)
    assert printed.stdout == "https://me.example/mcp\n"
    assert "consent page" in printed.stderr
    assert TOKEN not in printed.output
    limited = connect(host, "--access", "ask", DAYLOOM_PUBLIC_URL="https://me.example", DAYLOOM_TOKEN=TOKEN)
    assert (limited.stdout, "The options do nothing" in limited.stderr) == (printed.stdout, True)


@pytest.mark.parametrize("url", ["", "http://127.0.0.1:8700", "http://localhost", "http://[::1]", "https://10.0.0.2"])
def test_a_web_host_needs_an_address_on_the_internet(url):
    refused = connect("chatgpt", DAYLOOM_PUBLIC_URL=url, DAYLOOM_TOKEN=TOKEN)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert all(each in refused.stderr for each in (url, "set DAYLOOM_PUBLIC_URL", "remote.md"))


@pytest.mark.parametrize("host", READERS)
@pytest.mark.parametrize(("port", "published"), [("", 8700), ("9100", 9100)])
def test_in_a_container_the_address_is_the_published_one(host, port, published):
    printed = connect(host, **IN_A_CONTAINER, DAYLOOM_COMPOSE_PORT=port)
    assert READERS[host](printed.stdout)[0] == f"http://127.0.0.1:{published}/mcp"


def test_outside_a_container_the_port_for_compose_is_ignored():
    printed = connect("cursor", DAYLOOM_URL="https://me.example/mcp", DAYLOOM_COMPOSE_PORT="9100")
    assert READERS["cursor"](printed.stdout)[0] == "https://me.example/mcp"


def test_in_a_container_claude_desktop_starts_the_bridge_through_docker():
    printed = connect("claude-desktop", **IN_A_CONTAINER, DAYLOOM_TOKEN=TOKEN)
    assert json.loads(printed.stdout)["mcpServers"]["dayloom"] == {
        "command": "docker",
        "args": ["exec", "-i", "-e", "DAYLOOM_CLIENT", "-e", "DAYLOOM_TOKEN", "home-agent-1", "dayloom", "stdio"],
        "env": {"DAYLOOM_CLIENT": "claude-desktop", "DAYLOOM_TOKEN": TOKEN},
    }


def test_open_webui_is_told_both_ways_into_compose():
    printed = connect("open-webui", **IN_A_CONTAINER)
    assert printed.stdout.splitlines() == [
        "Type: MCP (Streamable HTTP)",
        "URL:  http://127.0.0.1:8700/mcp",
        "Auth: None",
        'Headers: {"Dayloom-Client": "open-webui"}',
    ]
    assert "docker network connect home_clients" in printed.stderr

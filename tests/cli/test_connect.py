import json
import re
import secrets
import shlex
import tomllib

import pytest
from click.testing import CliRunner

from dayloom.main import main
from tests.support.http import TOKEN, request, rpc_message
from tests.support.stack import running_stack


def connect(*arguments, **environment):
    return CliRunner().invoke(main, ["connect", *arguments], env=environment)


def from_command(start, separator):
    def read(text):
        assert text.startswith(start)
        words = text.removeprefix(start).strip()
        # cmd.exe knows only double quotes, and these characters mean nothing to it, to sh or to PowerShell.
        assert re.fullmatch(r'[\w./:-]+ --header "[\w :=]+"', words)
        url, *options = shlex.split(words)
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
    reply = request(url, message, token=None, headers={"Accept": "application/json, text/event-stream", **headers})
    return json.loads(reply.json["result"]["content"][0]["text"])


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("connect")) as stack:
        yield stack


@pytest.mark.parametrize("host", READERS)
def test_a_host_gets_a_token_of_its_own_and_must_ask(guarded, host):
    mine = guarded.client.call("create_task", title="Mine")["data"]["id"]
    printed = connect(host, **guarded.environment())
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
        (["--read-only"], "No such option"),
        (["--access", "ask", "--services", "mail"], "tasks, calendar, notes"),
        (["--access", "ask", "--name", "agent"], "Choose another"),
        (["--access", "ask", "--name", ""], "1 to 64 characters"),
    ],
)
def test_wrong_options_print_no_token(guarded, options, cause):
    refused = connect("open-webui", *options, **guarded.environment())
    assert (refused.exit_code, refused.stdout, cause in refused.stderr) == (2, "", True)


@pytest.mark.parametrize(("alias", "printed"), [("Gemini", "gemini mcp add"), ("claude.ai", "https://me.example/mcp")])
def test_an_alias_is_its_host(stack, alias, printed):
    assert connect(alias, **stack.environment(), DAYLOOM_PUBLIC_URL="https://me.example").stdout.startswith(printed)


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


def in_a_container(stack, host, **settings):
    return connect(
        host, "--name", secrets.token_hex(4), **stack.environment(), DAYLOOM_COMPOSE_PROJECT="home", **settings
    )


@pytest.mark.parametrize("host", READERS)
@pytest.mark.parametrize(("port", "published"), [("", 8700), ("9100", 9100)])
def test_in_a_container_the_address_is_the_published_one(guarded, host, port, published):
    printed = in_a_container(guarded, host, DAYLOOM_COMPOSE_PORT=port)
    assert READERS[host](printed.stdout)[0] == f"http://127.0.0.1:{published}/mcp"


def test_outside_a_container_the_port_for_compose_is_ignored(guarded):
    printed = connect("cursor", "--name", "outside", **guarded.environment(), DAYLOOM_COMPOSE_PORT="9100")
    assert READERS["cursor"](printed.stdout)[0] == guarded.url


def test_in_a_container_claude_desktop_starts_the_bridge_through_docker(guarded):
    server = json.loads(in_a_container(guarded, "claude-desktop").stdout)["mcpServers"]["dayloom"]
    arguments = ["exec", "-i", "-e", "DAYLOOM_TOKEN", "home-agent-1", "dayloom", "stdio"]
    assert (server["command"], server["args"], list(server["env"])) == ("docker", arguments, ["DAYLOOM_TOKEN"])
    assert (
        request(f"{guarded.address('gateway')}/api/tools/list_tasks", {}, token=server["env"]["DAYLOOM_TOKEN"]).status
        == 200
    )


def test_open_webui_is_told_both_ways_into_compose(guarded):
    printed = in_a_container(guarded, "open-webui")
    kind, url, key = printed.stdout.splitlines()
    assert (kind, url) == ("Type: MCP (Streamable HTTP)", "URL:  http://127.0.0.1:8700/mcp")
    assert key.startswith("Auth: Bearer, with the key dlc_")
    assert "docker network connect home_clients" in printed.stderr


def test_claude_on_the_web_is_given_no_port_that_it_cannot_reach():
    """anthropics/claude-ai-mcp issues 65 and 958."""
    for host, port, works in [("claude-web", 8443, False), ("claude-web", 443, True), ("chatgpt", 8443, True)]:
        printed = connect(host, DAYLOOM_PUBLIC_URL=f"https://me.example:{port}", DAYLOOM_TOKEN=TOKEN)
        assert (printed.exit_code == 0, "only port 443" in printed.output) == (works, not works)

"""What each MCP host must be given to reach Dayloom, in the host's own format."""

import ipaddress
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import quote, urlsplit

from dayloom_config.compose import ComposeSettings
from dayloom_config.installation import check_it_lasts
from dayloom_config.settings import Settings, bearer
from dayloom_contract.results import Json
from dayloom_errors import StartupError


@dataclass(frozen=True)
class Connection:
    url: str
    token: str  # A client's.
    compose_project: str | None  # Set if this runs in one of Compose's containers.

    @classmethod
    def to(cls, settings: Settings, token: str) -> "Connection":
        compose = ComposeSettings.load()
        return cls(compose.gateway_url(settings), token, compose.project)

    @property
    def headers(self) -> dict[str, str]:
        return bearer(self.token)


@dataclass(frozen=True)
class Configuration:
    steps: str  # What the person does with the text.
    text: str


def _claude_desktop(connection: Connection) -> Configuration:
    environment = {"DAYLOOM_TOKEN": connection.token}
    if connection.compose_project:
        # This Python exists only in the container, so the bridge runs there.
        arguments = ["exec", "-i", "-e", "DAYLOOM_TOKEN", f"{connection.compose_project}-agent-1", "dayloom", "stdio"]
        server = {"command": "docker", "args": arguments, "env": environment}
    else:
        # Claude Desktop has neither the shell's PATH nor its folder, so everything is spelled out.
        environment = {"DAYLOOM_URL": connection.url} | environment
        bridge = files("dayloom") / "bridge.py"  # It stays with the command, where hosts have been told to find it.
        server = {"command": sys.executable, "args": ["-I", str(bridge)], "env": environment}
    file = "claude_desktop_config.json (Settings > Developer > Edit Config)"
    return _json(f"Add this to {file}, then restart Claude Desktop.", {"mcpServers": {"dayloom": server}})


def _claude_code(connection: Connection) -> Configuration:
    steps = "Run this. If it says that dayloom already exists, run `claude mcp remove --scope user dayloom` first."
    return Configuration(steps, _command("claude mcp add --transport http --scope user dayloom", connection, ": "))


def _gemini_cli(connection: Connection) -> Configuration:
    steps = "Run this. Gemini CLI connects only in folders that you have told it to trust."
    return Configuration(steps, _command("gemini mcp add --transport http --scope user dayloom", connection, ": "))


def _opencode(connection: Connection) -> Configuration:
    return Configuration("Run this:", _command("opencode mcp add dayloom --url", connection, "="))


def _codex(connection: Connection) -> Configuration:
    """`codex mcp add` takes no headers."""
    headers = ", ".join(f"{name} = {_toml_string(value)}" for name, value in connection.headers.items())
    return Configuration(
        "Add this to ~/.codex/config.toml, in place of any [mcp_servers.dayloom] there, then restart Codex.",
        f"[mcp_servers.dayloom]\nurl = {_toml_string(connection.url)}\nhttp_headers = {{ {headers} }}",
    )


def _cursor(connection: Connection) -> Configuration:
    server = {"url": connection.url, "headers": connection.headers}
    return _json("Add this to ~/.cursor/mcp.json.", {"mcpServers": {"dayloom": server}})


def _vscode(connection: Connection) -> Configuration:
    server = {"type": "http", "url": connection.url, "headers": connection.headers}
    steps = "Add this to the mcp.json of your user profile, or to .vscode/mcp.json."
    return _json(steps, {"servers": {"dayloom": server}})


def _open_webui(connection: Connection) -> Configuration:
    steps = (
        "In Open WebUI, open Settings > Admin > Integrations, add a tool server, and enter this. "
        "Older releases, from 0.6.31, have it in Admin Settings > External Tools."
    )
    text = f"Type: MCP (Streamable HTTP)\nURL:  {connection.url}\nAuth: Bearer, with the key {connection.token}"
    if connection.compose_project:
        steps += (
            f"\nIf Open WebUI runs in a container, run `docker network connect {connection.compose_project}_clients "
            "CONTAINER`, and give it the host gateway and the port 8700 in the URL."
        )
    else:
        steps += "\nIf Open WebUI runs in a container, see docs/guide/connect.md for the address."
    return Configuration(steps, text)


def _json(steps: str, value: Json) -> Configuration:
    return Configuration(steps, json.dumps(value, indent=2))


def _command(start: str, connection: Connection, separator: str) -> str:
    """For sh, cmd.exe and PowerShell alike. Only double quotes mean the same in all three."""
    url = quote(connection.url, safe="%/:[]")  # What any of them would expand between quotes is encoded.
    address = url if re.fullmatch(r"[\w./:-]+", url) else f'"{url}"'
    return f'{start} {address} --header "Authorization{separator}Bearer {connection.token}"'


def _toml_string(text: str) -> str:
    """TOML has JSON's escapes, but for the surrogate pairs that ASCII would need."""
    return json.dumps(text, ensure_ascii=False)


# Hosts that run on the person's machine, and take a token.
LOCAL_HOSTS: dict[str, Callable[[Connection], Configuration]] = {
    "claude-desktop": _claude_desktop,
    "claude-code": _claude_code,
    "codex": _codex,
    "cursor": _cursor,
    "gemini-cli": _gemini_cli,
    "opencode": _opencode,
    "vscode": _vscode,
    "open-webui": _open_webui,
}

# Hosts that connect from their maker's servers, by OAuth, and how the address is added to each.
WEB_HOSTS = {
    "claude-web": (
        "At https://claude.ai, open Customize > Connectors, and choose Add custom connector.",
        "Enter the name Dayloom and the address below, and add it. Then choose Connect.",
    ),
    "chatgpt": (
        "At https://chatgpt.com/plugins, press + and choose Add custom MCP server. "
        "If that is missing, turn on Developer mode in the settings.",
        "Enter the name Dayloom and the address below as Server URL, choose OAuth, and create it.",
    ),
}

HOST_NAMES = {
    "claude-desktop": "Claude Desktop",
    "claude-code": "Claude Code",
    "claude-web": "Claude on the web",
    "chatgpt": "ChatGPT",
    "codex": "Codex",
    "cursor": "Cursor",
    "gemini-cli": "Gemini CLI",
    "opencode": "OpenCode",
    "vscode": "VS Code",
    "open-webui": "Open WebUI",
}


def check_local_host(host: str) -> None:
    """Call this before the host's client is added, since a refusal after that would leave its name taken."""
    if host == "claude-desktop":
        check_it_lasts()


def web_configuration(host: str, settings: Settings) -> Configuration:
    consent = "Dayloom's consent page opens. Choose the access there, and allow it."
    steps = (f"{number}. {step}" for number, step in enumerate([*WEB_HOSTS[host], consent], 1))
    return Configuration("\n".join(steps), _public_address(host, settings))


def _public_address(host: str, settings: Settings) -> str:
    if settings.public_url and _may_be_public(str(urlsplit(settings.public_url).hostname)):
        if host == "claude-web" and (port := urlsplit(settings.public_url).port):
            raise StartupError(
                f"Claude reaches only port 443, and DAYLOOM_PUBLIC_URL has port {port}. Serve the gateway on port 443, "
                "as docs/guide/remote.md shows. Then take the port out of that setting, and restart Dayloom."
            )
        return f"{settings.public_url}/mcp"
    fault = f"{settings.public_url} is a private address" if settings.public_url else "Dayloom has no public address"
    raise StartupError(
        f"{host} connects from the internet, and {fault}. Give the gateway a public HTTPS address, as "
        "docs/guide/remote.md shows. Then set DAYLOOM_PUBLIC_URL to it, and restart Dayloom."
    )


def _may_be_public(hostname: str) -> bool:
    try:
        return ipaddress.ip_address(hostname).is_global
    except ValueError:
        return "." in hostname and not hostname.endswith((".localhost", ".local"))

"""`dayloom connect` and `dayloom stdio`."""

import ipaddress
from urllib.parse import urlsplit

import click

from dayloom import bridge
from dayloom.compose import ComposeSettings
from dayloom.host_configurations import LOCAL_HOSTS, WEB_HOSTS, Configuration, Connection, web_configuration
from dayloom.output import complain, say
from dayloom_contract.settings import Settings
from dayloom_errors import StartupError

ALIASES = {
    "claude.ai": "claude-web",
    "claude-ai": "claude-web",
    "chatgpt.com": "chatgpt",
    "codex-cli": "codex",
    "gemini": "gemini-cli",
    "openwebui": "open-webui",
    "vs-code": "vscode",
}


class HostChoice(click.Choice[str]):
    """Takes an alias too, without listing it."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        name = super().normalize_choice(choice, ctx)
        return ALIASES.get(name, name)


@click.command()
@click.argument("host", type=HostChoice([*LOCAL_HOSTS, *WEB_HOSTS], case_sensitive=False))
@click.option("--read-only", is_flag=True, help="Give the host DAYLOOM_READ_TOKEN, so that it cannot write.")
def connect(host: str, read_only: bool) -> None:
    """Print an MCP host's configuration. It holds the token, if one is set."""
    settings = Settings.load()
    if host in WEB_HOSTS:
        if read_only:
            raise click.UsageError(f"Leave out the options: you choose the access of {host} on the consent page.")
        _print(web_configuration(host, _public_address(host, settings)))
        return
    if read_only and not settings.read_token:
        raise click.UsageError("--read-only needs DAYLOOM_READ_TOKEN to be set.")
    compose = ComposeSettings.load()
    token = settings.read_token if read_only else settings.client_token
    _print(LOCAL_HOSTS[host](Connection(compose.published_url or settings.url, token, host, compose.project)))


def _print(configuration: Configuration) -> None:
    complain(configuration.steps)  # On standard error, so that the configuration alone can be piped.
    say(configuration.text)


def _public_address(host: str, settings: Settings) -> str:
    if settings.public_url and _may_be_public(str(urlsplit(settings.public_url).hostname)):
        return f"{settings.public_url}/mcp"
    fault = f"{settings.public_url} is a private address" if settings.public_url else "Dayloom has no public address"
    raise StartupError(
        f"{host} connects from the internet, and {fault}. Give the gateway a public HTTPS address, as "
        "docs/guide/remote.md shows. Then set DAYLOOM_PUBLIC_URL to it, set DAYLOOM_TOKEN, and restart Dayloom."
    )


def _may_be_public(hostname: str) -> bool:
    try:
        return ipaddress.ip_address(hostname).is_global
    except ValueError:
        return "." in hostname and not hostname.endswith((".localhost", ".local"))


@click.command()
def stdio() -> None:
    """Serve the gateway's tools on standard input and output."""
    settings = Settings.load()
    bridge.run(settings.url, settings.client_token)

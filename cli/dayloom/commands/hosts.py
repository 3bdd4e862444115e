"""`dayloom connect` and `dayloom stdio`."""

import re

import click

from dayloom import bridge
from dayloom.commands.clients import ACCESS, ACCESS_HELP, add_client, services_option
from dayloom.output import complain, say
from dayloom_client.host_configurations import LOCAL_HOSTS, WEB_HOSTS, Connection, check_local_host, web_configuration
from dayloom_config.compose import ComposeSettings
from dayloom_config.settings import Settings
from dayloom_contract.clients import ACCESS_WORDS, Access
from dayloom_errors import DayloomError, conflict, quoted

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
@click.option("--access", type=ACCESS, help=f"By default ask. {ACCESS_HELP}")
@services_option
@click.option("--name", help="The client's name. By default the host's.")
def connect(host: str, access: Access | None, services: list[str], name: str | None) -> None:
    """Add a client for an MCP host, and print the host's configuration with that client's token.

    For claude-web and chatgpt you choose the access on the consent page instead.
    """
    settings = Settings.load()
    if host in WEB_HOSTS:
        configuration = web_configuration(host, settings)
        if access or services or name:
            complain(f"The options do nothing for {host}: you choose its access on the consent page, in step 3.")
    else:
        check_local_host(host)
        token = _new_client_token(host if name is None else name, access or "ask", services)
        configuration = LOCAL_HOSTS[host](Connection.to(settings, token))
    if (compose := ComposeSettings.load()).lacks_zone(settings):
        complain(f"Your time zone is not known yet. Open the page, or run `{compose.command} settings timezone ZONE`.")
    complain(configuration.steps)  # On standard error, so that the configuration alone can be piped.
    say(configuration.text)


def _new_client_token(name: str, access: Access, services: list[str]) -> str:
    try:
        client = add_client(name, access, services)
    except DayloomError as error:
        if error.reason != "name_taken":
            raise
        # Replacing it unasked would lock out the host that has its token.
        # Only these characters mean the same between quotes in sh, cmd.exe and PowerShell.
        typed = f'"{name}"' if re.fullmatch(r"\w[\w '.-]*", name) else "NAME"
        remove = f"{ComposeSettings.load().command} clients remove {typed}"
        raise conflict(
            f"There is a client {quoted(name)} already, and its token cannot be shown again. Nothing was changed.\n"
            f"To replace it, which ends its token and drops its proposal and permissions, "
            f"run `{remove}` and then this again.\n"
            "To keep it and add another, add --name NAME."
        ) from None
    complain(
        f"Added the client {client['name']} for {', '.join(client['services'])}. It {ACCESS_WORDS[client['access']]}.\n"
        "Its token is shown only this once."
    )
    return client["token"]


@click.command()
def stdio() -> None:
    """Serve the gateway's tools on standard input and output, with the client's token in DAYLOOM_TOKEN."""
    settings = Settings.load()
    # A host runs this. One that has lost its token must be refused, and not given the owner's kept one.
    bridge.run(settings.url, settings.token or settings.read_token)

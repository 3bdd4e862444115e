"""`dayloom connect` and `dayloom stdio`."""

import shlex

import click

from dayloom import bridge
from dayloom.commands.clients import ACCESS, ACCESS_HELP, add_client, services_option
from dayloom.output import complain, say
from dayloom_contract.clients import ACCESS_WORDS
from dayloom_contract.host_configurations import LOCAL_HOSTS, WEB_HOSTS, Configuration, Connection, web_configuration
from dayloom_contract.settings import Settings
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
@click.option("--access", type=ACCESS, help=f"Add a client for the host, with a token of its own. {ACCESS_HELP}")
@services_option
@click.option("--name", help="The client's name. By default the host's.")
@click.option("--read-only", is_flag=True, help="Give the host DAYLOOM_READ_TOKEN, so that it cannot write.")
def connect(host: str, access: str | None, services: list[str], name: str | None, read_only: bool) -> None:
    """Print an MCP host's configuration.

    With --access it holds a new client's token. Without, it holds your own, if one is set, and the host may change
    everything. For claude-web and chatgpt you choose the access on the consent page instead.
    """
    settings = Settings.load()
    if host in WEB_HOSTS:
        configuration = web_configuration(host, settings)
        if access or services or name or read_only:
            complain(f"The options do nothing for {host}: you choose its access on the consent page, in step 3.")
        _print(configuration)
        return
    if access and read_only:
        raise click.UsageError("Give --access or --read-only, not both. --access read also lets the host only read.")
    if not access and (services or name is not None):
        raise click.UsageError("--services and --name describe a client, so add --access read, ask or write.")
    if read_only and not settings.read_token:
        raise click.UsageError("--read-only needs DAYLOOM_READ_TOKEN to be set.")
    if access:
        token = _new_client_token(host if name is None else name, access, services)
        connection = Connection.to(settings, token)
    else:
        connection = Connection.to(settings, settings.read_token if read_only else settings.client_token, host)
    _print(LOCAL_HOSTS[host](connection))


def _new_client_token(name: str, access: str, services: list[str]) -> str:
    try:
        client = add_client(name, access, services)
    except DayloomError as error:
        if error.reason != "name_taken":
            raise
        # Replacing it unasked would lock out the host that has its token.
        remove = shlex.join(["dayloom", "clients", "remove", name])
        raise conflict(
            f"There is a client {quoted(name)} already, and its token cannot be shown again. Nothing was changed.\n"
            f"To replace it, which ends its token, run `{remove}` and then this again.\n"
            "To keep it and add another, add --name NAME."
        ) from None
    complain(
        f"Added the client {client['name']} for {', '.join(client['services'])}. It {ACCESS_WORDS[client['access']]}.\n"
        "Its token is shown only this once."
    )
    return str(client["token"])


def _print(configuration: Configuration) -> None:
    complain(configuration.steps)  # On standard error, so that the configuration alone can be piped.
    say(configuration.text)


@click.command()
def stdio() -> None:
    """Serve the gateway's tools on standard input and output."""
    settings = Settings.load()
    bridge.run(settings.url, settings.client_token)

"""`dayloom up`, `dayloom serve` and `dayloom open`."""

import click

from dayloom.browser import open_in_browser
from dayloom.clients import agent_client
from dayloom.output import complain, say
from dayloom.welcome import LINK_NOTE
from dayloom_config.settings import DEFAULT_PORT, PORT_OFFSETS, Settings
from dayloom_contract import SERVICES
from dayloom_contract.operations import MakeSignInLink

FIRST_PORT = click.IntRange(1, 65535 - max(PORT_OFFSETS.values()))


@click.command()
@click.option(
    "--port",
    type=FIRST_PORT,
    default=DEFAULT_PORT,
    show_default=True,
    help="The gateway's port. The next four are used too.",
)
@click.option("--demo", is_flag=True, help="Use a made-up week in a folder that is thrown away afterwards.")
def up(port: int, demo: bool) -> None:
    """Start the three services, the gateway and the agent, and keep them running until Ctrl-C."""
    from dayloom.supervisor import run_all

    run_all(Settings.load(), port, demo=demo)


@click.command()
@click.argument("process", type=click.Choice([*SERVICES, "gateway", "agent"]))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), help="By default, its port under `dayloom up`.")
@click.option("--stdio", is_flag=True, help="Serve a service's tools on standard input and output.")
@click.option("--supervised", is_flag=True, hidden=True, help="Stop when standard input closes.")
def serve(process: str, host: str, port: int | None, stdio: bool, supervised: bool) -> None:
    """Start one process."""
    from dayloom import launch

    if stdio and process not in SERVICES:
        raise click.UsageError("--stdio is for tasks, calendar and notes. For all the tools, use `dayloom stdio`.")
    if supervised:
        launch.stop_with_parent()
    if stdio:
        launch.serve_on_stdio(process, Settings.load())
    else:
        port = port or DEFAULT_PORT + PORT_OFFSETS[process]
        launch.serve_on_port(process, Settings.load(), host, port, supervised=supervised)


@click.command("open")
@click.option("--print", "only_print", is_flag=True, help="Only print the link.")
def open_page(only_print: bool) -> None:
    """Open the page in your browser, by a link that signs you in."""
    link = agent_client(Settings.load()).run(MakeSignInLink())
    complain(LINK_NOTE)  # On standard error, so that the link alone can be piped.
    say(link)
    if not only_print:
        open_in_browser(link)

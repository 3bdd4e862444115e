"""`dayloom status`."""

import click

from dayloom.output import json_option, print_json, print_rows
from dayloom_common.client import GatewayClient
from dayloom_common.results import DayloomError, Json, counted
from dayloom_common.settings import Settings


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show what is running. Exits with 1 unless the gateway and every service are ready."""
    settings = Settings.load()
    gateway = GatewayClient.from_settings(settings).get("/readyz")
    agent = _agent(settings)
    if as_json:
        print_json({**gateway, "agent": agent})
    else:
        rows = [_row("gateway", gateway, f"{counted(gateway['tools'], 'tool')} at {settings.url}")]
        for name, state in gateway["services"].items():
            rows.append(_row(name, state, f"{counted(state['tools'], 'tool')}, {state.get('timezone')}"))
        print_rows([*rows, _row("agent", agent, settings.page_url())])
    raise SystemExit(0 if gateway["ready"] else 1)


def _agent(settings: Settings) -> Json:
    try:
        return GatewayClient(settings.page_url(), settings.token or settings.read_token, name="agent").get("/readyz")
    except DayloomError as error:
        return {"ready": False, "reason": str(error)}


def _row(name: str, state: Json, detail: str) -> tuple[str, str, str]:
    return name, "ready" if state["ready"] else "not ready", state.get("reason", detail)

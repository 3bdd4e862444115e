"""`dayloom status`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import click

from dayloom.clients import agent_client
from dayloom.commands.sync import advised_text, summary
from dayloom.output import failure_text, json_option, print_json, print_rows, print_section
from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import Settings
from dayloom_contract.operations import GetStatus, ListApprovals
from dayloom_contract.results import Json, counted
from dayloom_contract.status import RoutineState
from dayloom_contract.sync import AccountState
from dayloom_errors import DayloomError
from dayloom_time.moments import spoken_iso


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show what is running, and each routine's last scheduled run.

    Exits with 1 unless the gateway and every service are ready.
    """
    settings = Settings.load()
    gateway = GatewayClient.from_settings(settings).readiness()
    agent = _agent(settings)
    if as_json:
        print_json({**gateway, "agent": agent})
    else:
        rows = [_row("gateway", gateway, f"{counted(gateway['tools'], 'tool')} at {settings.url}")]
        for name, state in gateway["services"].items():
            rows.append(_row(name, state, f"{counted(state['tools'], 'tool')}, {state.get('timezone')}"))
        print_rows([*rows, _row("agent", agent, settings.page_url())])
        if "routines" in agent:
            print_section("Routines", [(each["name"], each["schedule"], _last_run(each)) for each in agent["routines"]])
            print_section("Notifications", [(each["name"], each["error"] or "ready") for each in agent["channels"]])
            print_section("Last good backup", [_backup_row(agent["backup"])])
            if agent["sync"]:
                print_section("Sync", [row for each in agent["sync"] for row in _sync_rows(each)])
        elif "routines_error" in agent:
            print_section("Routines", [("unknown", "", agent["routines_error"])])
        _print_approvals(settings)
    raise SystemExit(0 if gateway["ready"] else 1)


def _print_approvals(settings: Settings) -> None:
    with suppress(DayloomError):  # Only the owner's token may see them.
        if waiting := GatewayClient.from_settings(settings).run(ListApprovals())["approvals"]:
            text = f"{counted(len(waiting), 'change')}. `dayloom approvals` shows what, and who asks."
            print_section("Waiting for your approval", [(text,)])


def _agent(settings: Settings) -> Json:
    client = agent_client(settings)
    try:
        state = client.readiness()
    except DayloomError as error:
        return {"ready": False, "reason": failure_text(error)}
    try:
        return {**state, **client.run(GetStatus())}
    except DayloomError as error:
        return {**state, "routines_error": failure_text(error)}


def _backup_row(backup: Json | None) -> tuple[str, ...]:
    return (spoken_iso(backup["at"]), backup["file"]) if backup else ("None yet. `dayloom run backup` makes one.",)


def _sync_rows(account: AccountState) -> list[tuple[str, str]]:
    return [(account["name"], summary(account)), *(("", advised_text(each)) for each in account["alerts"])]


def _last_run(routine: RoutineState) -> str:
    if (last := routine["last_run"]) is None:
        return "running" if routine["running"] else "not run yet" if routine["next_run"] else ""
    at = spoken_iso(last["at"])
    if last["success"]:
        return f"ran {at}: {last['message']}"
    return f"failed {at}: {last.get('plain', last['error'])}"


def _row(name: str, state: Mapping[str, Any], detail: str) -> tuple[str, str, str]:
    return (
        name,
        "ready" if state["ready"] else "damaged" if state.get("damaged") else "not ready",
        state.get("reason", detail),
    )

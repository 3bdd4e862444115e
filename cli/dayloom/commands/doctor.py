"""`dayloom doctor`."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Literal, NamedTuple

import click

from dayloom.clients import agent_client, gateway_client
from dayloom.commands.sync import advised_text, summary
from dayloom.output import failure_text, json_option, print_json, say
from dayloom_agent.models.settings import ModelSettings
from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import Settings
from dayloom_contract.authors import SYNC
from dayloom_contract.operations import CheckSyncs, GetStatus, Notify
from dayloom_contract.reminders import ChannelState
from dayloom_contract.results import Readiness, counted
from dayloom_contract.sync import AccountState
from dayloom_errors import DayloomError, StartupError


class Finding(NamedTuple):
    """A check reports a fault as a finding, and never raises, so that the other checks still run."""

    name: str
    status: Literal["ok", "off", "fault"]
    message: str  # For a fault, what is wrong and how to mend it.


def _gateway_and_services(settings: Settings) -> Iterator[Finding]:
    client = GatewayClient.from_settings(settings)
    try:
        services = client.readiness().get("services")
        client.get("/openapi.json")  # Unlike the health routes, this needs the token.
    except DayloomError as error:
        yield Finding("gateway", "fault", failure_text(error))
        return
    if services is None:
        yield Finding("gateway", "fault", f"Something else answers at {settings.url}. Check DAYLOOM_URL.")
        return
    yield Finding("gateway", "ok", settings.url)
    for name, state in services.items():
        if state["ready"]:
            yield Finding(name, "ok", counted(state["tools"], "tool"))
        elif state.get("damaged"):
            yield Finding(name, "fault", state["reason"])
        else:
            advice = f"Its log says why. Start it with `dayloom up`, or check DAYLOOM_{name.upper()}_URL."
            yield Finding(name, "fault", f"{state.get('reason', 'It is not ready.')} {advice}")


def _agent(settings: Settings) -> Iterator[Finding]:
    url, state = settings.page_url(), Readiness(ready=False)
    with suppress(DayloomError):
        state = agent_client(settings).readiness()
    advice = "start them with `dayloom up`, or set DAYLOOM_AGENT_URL."
    reason = state.get("reason", f"The page and the routines do not answer at {url}: {advice}")
    yield Finding("agent", "ok", url) if state.get("ready") else Finding("agent", "fault", reason)


def _routines(settings: Settings) -> Iterator[Finding]:
    """Only those whose last run failed. If a process could not be reached, its own check says whether it still is."""
    with suppress(DayloomError):  # The agent's own check says why.
        for each in agent_client(settings).run(GetStatus())["routines"]:
            if (last := each["last_run"]) and not last["success"] and last.get("code") != "connection_error":
                reason = last.get("plain", last["error"])
                yield Finding(each["name"], "fault", f"{reason}\nIt is tried again each minute.")


def _syncs(settings: Settings, *, round_trip: bool) -> Iterator[Finding]:
    accounts: list[AccountState] = []
    try:
        accounts = agent_client(settings).run(CheckSyncs(round_trip=round_trip))
    except DayloomError as error:
        if error.code != "connection_error":  # Else the agent's own check says why.
            yield Finding("sync", "fault", failure_text(error))
    for each in accounts:
        status: Literal["ok", "fault"] = "fault" if each["state"] in ("failing", "held") else "ok"
        tried = ". A series was made, changed, read back and deleted at Google" if each.get("made_round_trip") else ""
        yield Finding(
            SYNC + each["name"], status, "\n".join([summary(each) + tried, *map(advised_text, each["alerts"])])
        )


def _channels(settings: Settings) -> Iterator[Finding]:
    channels = list[ChannelState]()
    with suppress(DayloomError):  # The checks of the agent and of the gateway say why.
        channels = agent_client(settings).run(Notify(text="`dayloom doctor` checks that this reaches you."))
    for each in channels:
        if each["error"] is None:
            yield Finding(each["name"], "ok", "It took a test message.")
        else:
            yield Finding(each["name"], "off" if each["name"] == "desktop" else "fault", each["error"])


def _model() -> Iterator[Finding]:
    try:
        model = ModelSettings.load()
        if missing := model.missing():
            yield Finding("model", "fault" if model.model else "off", missing)
            return
        from dayloom_agent.models.probe import probe  # The SDK is slow to import.

        tools = []
        with suppress(DayloomError):  # The gateway's own check says why.
            tools = gateway_client().tools()
        asyncio.run(probe(model, tools))
    except (DayloomError, StartupError) as error:
        yield Finding("model", "fault", failure_text(error))
    else:
        beside = f"with Dayloom's {counted(len(tools), 'tool')} on offer" if tools else "but Dayloom's were not tried"
        yield Finding("model", "ok", f"{model.model} called a tool over LLM_API={model.protocol}, {beside}.")


@click.command()
@click.option(
    "--round-trip", is_flag=True, help="Try writing to Google, in a calendar that is made and deleted for it."
)
@json_option
def doctor(round_trip: bool, as_json: bool) -> None:
    """Check the processes, the routines, each sync, each channel and the model, and say how to mend what is wrong.

    Exits with 1 on a fault. Each channel gets a test message. The model is asked twice, and sees none of your data.
    """
    settings, findings = Settings.load(), []
    for finding in chain(
        _gateway_and_services(settings),
        _agent(settings),
        _routines(settings),
        _syncs(settings, round_trip=round_trip),
        _channels(settings),
        _model(),
    ):
        findings.append(finding)
        if not as_json:  # At once, since a local model may take minutes.
            say(f"{finding.name:9} {finding.status:7}{finding.message}".replace("\n", "\n" + " " * 17))
    ok = all(finding.status != "fault" for finding in findings)
    if as_json:
        print_json({"ok": ok, "checks": [finding._asdict() for finding in findings]})
    raise SystemExit(0 if ok else 1)

"""`dayloom notify`."""

import click

from dayloom.clients import agent_client
from dayloom.output import json_option, print_json, print_rows
from dayloom_config.settings import Settings
from dayloom_contract.operations import Notify
from dayloom_contract.reminders import ChannelState
from dayloom_errors import DayloomError
from dayloom_routines.notifications.channels import Message, channels_of
from dayloom_routines.schedule import RoutineSettings


@click.command()
@click.argument("text", nargs=-1, required=True)
@json_option
def notify(text: tuple[str, ...], as_json: bool) -> None:
    """Send a notification through every channel, and say which worked. Exits with 1 if one failed."""
    words = " ".join(text)
    try:
        channels = agent_client(Settings.load()).run(Notify(text=words, on_page=True))
    except DayloomError as error:
        if error.details.get("outcome") != "not_applied":
            raise
        channels = _send_from_here(Message("Dayloom", words))
        click.echo("Dayloom is not running, so this command sent it. Reminders need `dayloom up`.", err=True)
    if as_json:
        print_json(channels)
    else:
        print_rows((each["name"], "sent" if each["ok"] else "not sent", each["error"] or "") for each in channels)
    failed = [each for each in channels if not each["ok"] and each["name"] not in ("page", "desktop")]
    raise SystemExit(1 if failed or not any(each["ok"] for each in channels) else 0)


def _send_from_here(message: Message) -> list[ChannelState]:
    states = []
    for channel in channels_of(RoutineSettings.load().notify_urls):
        try:
            channel.send(message)
            states.append(ChannelState(name=channel.name, ok=True, error=None))
        except DayloomError as error:
            states.append(ChannelState(name=channel.name, ok=False, error=error.plain))
    return states

"""Shell completion of names that only a running Dayloom knows."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import click
from click.shell_completion import CompletionItem

from dayloom.clients import agent_client, gateway_client
from dayloom.output import one_line
from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import Settings
from dayloom_contract.operations import GetStatus, ListCalendars
from dayloom_errors import DayloomError, StartupError

Choices = Callable[[GatewayClient, click.Context], Iterable[tuple[str, str]]]  # Each with its explanation.
Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


def completing(choices: Choices) -> Completer:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
        with suppress(DayloomError, StartupError):  # With Dayloom stopped, the shell just offers nothing.
            return [
                CompletionItem(value, help=one_line(about) or None)
                for value, about in choices(gateway_client(), context)
                # Only a choice's spaces are quoted on bash's command line, so one that it could run is not offered.
                if value.casefold().startswith(typed.casefold())
                and all(each.isalnum() or each in " _-./=" for each in value)
            ]
        return []

    return complete


def _labels(client: GatewayClient, kind: str) -> Iterable[tuple[str, str]]:
    return ((each["name"], "") for each in client.call("list_tasks", labels=True, limit=1).get(f"{kind}s", ()))


projects = completing(lambda client, _: _labels(client, "project"))
tags = completing(lambda client, _: _labels(client, "tag"))
labels_of_kind = completing(lambda client, context: _labels(client, context.params["kind"]))
calendars = completing(lambda client, _: ((each["name"], "") for each in client.run(ListCalendars())))
accounts = completing(
    lambda *_: ((each["name"], "") for each in agent_client(Settings.load()).run(GetStatus())["sync"])
)
open_tasks = completing(
    lambda client, _: (
        (str(task["id"]), task["title"])
        for task in client.call("list_tasks", status="open", brief=True, limit=200)["data"]
    )
)

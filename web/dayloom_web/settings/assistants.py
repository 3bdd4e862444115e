"""The clients: listing them, connecting an assistant as one, and removing one."""

from typing import cast

from dayloom_client.host_configurations import (
    HOST_NAMES,
    LOCAL_HOSTS,
    WEB_HOSTS,
    Configuration,
    Connection,
    check_local_host,
    web_configuration,
)
from dayloom_contract import SERVICES
from dayloom_contract.clients import ACCESS_LEVELS, ACCESS_WORDS, Access, NewClient
from dayloom_contract.operations import AddClient, Allow, ListClients, RemoveClient
from dayloom_contract.results import success
from dayloom_errors import DayloomError, StartupError, conflict, invalid, quoted
from dayloom_web.activity.approvals import read_permission
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form
from dayloom_web.rendering import render
from dayloom_wording.permissions import permission_words

_OTHER = "other"


def listing(context: PageContext, _: Form) -> str:
    return render("settings/clients.html", clients=context.client.run(ListClients()))


def connect_form(context: PageContext, _: Form) -> str:
    hosts = {**HOST_NAMES, _OTHER: "Another program"}
    return render("settings/connect.html", hosts=hosts, web_hosts=WEB_HOSTS, words=ACCESS_WORDS)


def connect(context: PageContext, form: Form) -> ActionResult:
    """No token is kept, so after a lost answer the name is taken, and the way forward is to replace that client."""
    host = form["host"]
    try:
        if host in WEB_HOSTS:
            return _showing(HOST_NAMES[host], web_configuration(host, context.settings), None)
        check_local_host(host)
    except StartupError as error:
        raise invalid(str(error)) from None
    if host not in (*LOCAL_HOSTS, _OTHER) or form["access"] not in ACCESS_LEVELS:
        raise invalid("Choose an assistant, and what it may do.")
    if not (services := [each for each in SERVICES if form[each]]):
        raise invalid("Tick at least one of tasks, calendar and notes.")
    client = _add(context, form, form["name"].strip() or host, services)
    connection = Connection.to(context.settings, client["token"])
    configuration = LOCAL_HOSTS.get(host, _for_any_program)(connection)
    return _showing(HOST_NAMES.get(host) or client["name"], configuration, client)


def remove_form(_: PageContext, form: Form) -> str:
    return render("settings/client_remove.html", form=form)


def remove(context: PageContext, form: Form) -> ActionResult:
    """`made` tells it from a client that has taken its name since."""
    if not any(
        (each["name"], each["created_at"]) == (form["name"], form["made"]) for each in context.client.run(ListClients())
    ):
        return success(True, "It was removed already.")
    context.client.run(RemoveClient(name=form["name"]))
    return success(True, f"Removed {quoted(form['name'])}. Its token no longer works.")


def disallow(context: PageContext, form: Form) -> ActionResult:
    permission = read_permission(form)
    try:
        context.client.run(Allow(name=form["client"], permission=permission, remove=True))
    except DayloomError as error:
        if error.reason != "no_such_permission":  # A second try after a lost answer finds it gone.
            raise
    return success(True, f"{form['client']} must ask again to {permission_words(permission)}.")


def _add(context: PageContext, form: Form, name: str, services: list[str]) -> NewClient:
    if form["replace"] == name:
        try:
            context.client.run(RemoveClient(name=name))
        except DayloomError as error:
            if error.code != "not_found":
                raise
    try:
        return context.client.run(AddClient(name=name, access=cast(Access, form["access"]), services=tuple(services)))
    except DayloomError as error:
        if error.reason != "name_taken":
            raise
    lost = "The first try had worked, but its token was lost on the way." if form.lost else ""
    taken = lost or f"There is an assistant {quoted(name)} already, and its token cannot be shown again."
    advice = "Replace it, which ends that token and drops its proposal and permissions, or give this one another name."
    raise conflict(f"{taken} {advice}", choices=render("settings/replace_client.html", name=name))


def _for_any_program(connection: Connection) -> Configuration:
    lines = [f"URL: {connection.url}", *(f"{name}: {value}" for name, value in connection.headers.items())]
    return Configuration("Give it this address, for MCP over HTTP, and this header.", "\n".join(lines))


def _showing(title: str, configuration: Configuration, client: NewClient | None) -> ActionResult:
    shown = render("settings/configuration.html", title=title, configuration=configuration, client=client)
    # The message is seen only if the form was closed before the answer came.
    unseen = f"Added {quoted(client['name'])}, but its token was not shown. Connect it again." if client else "Closed."
    return success(True, unseen, next=shown)

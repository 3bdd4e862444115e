"""`dayloom approvals`, `dayloom approve` and `dayloom deny`."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from dayloom.clients import gateway_client
from dayloom.output import complain, failure_text, heading, json_option, print_json, say, say_result
from dayloom.terminal import require_person
from dayloom_client.gateway import GatewayClient
from dayloom_client.history import layout_for
from dayloom_contract.clients import Approval
from dayloom_contract.differences import Description, differences_in
from dayloom_contract.operations import Approve, Deny, GetApproval, ListApprovals
from dayloom_contract.results import Json, counted
from dayloom_errors import DayloomError
from dayloom_time.moments import spoken_iso


@click.command()
@click.argument("approval_id", metavar="[ID]", required=False)
@json_option
def approvals(approval_id: str | None, as_json: bool) -> None:
    """Show the changes that wait for your approval, oldest first, or every line of one."""
    client = gateway_client()
    whole = client.run(GetApproval(approval_id=approval_id)) if approval_id else None
    found, details = ([whole], whole["details"]) if whole else (_waiting(client), [])
    if as_json:
        items = [{name: value for name, value in each.items() if name != "brief"} for each in found]
        lines = layout_for(client, differences_in(details), with_ids=True).lines(details)
        print_json({**items[0], "details": list(lines)} if whole else items)
    elif not found:
        say("Nothing waits for your approval.")
    else:
        _print(client, found, details)
        say("To answer: dayloom approve ID…, or dayloom deny ID…. Both take --all.")


def _answering(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.argument("ids", metavar="[ID]…", nargs=-1),
        click.option("--all", "everything", is_flag=True, help="All that wait."),
        click.option("--client", "name", metavar="NAME", help="With --all: only this client's."),
        json_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@_answering
def approve(**given: Any) -> None:
    """Make waiting changes, each once and just as it was shown."""
    require_person("Approving")
    _answer("approve", **given)


@click.command()
@_answering
def deny(**given: Any) -> None:
    """Drop waiting changes."""
    _answer("deny", **given)


def _answer(verb: str, ids: Sequence[str], everything: bool, name: str | None, as_json: bool) -> None:
    if bool(ids) == everything or (name and not everything):
        raise click.UsageError(f"Name what to {verb} by its ID, or else give --all. `dayloom approvals` shows the IDs.")
    client = gateway_client()
    if everything:
        ids = _all_ids(client, verb, name, as_json)
    results = []
    for each in dict.fromkeys(ids):
        results.append(result := _result(client, verb, each))
        if not as_json:
            _say(result, verb)
    if as_json:
        print_json(results[0] if len(ids) == 1 and not everything else results)
    if not all(each["success"] for each in results):
        sys.exit(1)


def _all_ids(client: GatewayClient, verb: str, name: str | None, as_json: bool) -> list[str]:
    """On a terminal they are shown first, since more may have come since the person last looked."""
    waiting = [each for each in _waiting(client) if not name or each["client"].casefold() == name.casefold()]
    if not as_json and not waiting:
        say(f"Nothing {f'from {name} ' if name else ''}waits for your approval.")
    elif not as_json and verb == "approve" and sys.stdin.isatty():
        _print(client, waiting, [])
        click.confirm(f"Approve {counted(len(waiting), 'change')}?", abort=True, err=True)
    return [each["approval_id"] for each in waiting]


def _result(client: GatewayClient, verb: str, approval_id: str) -> Json:
    try:
        result = client.run((Approve if verb == "approve" else Deny)(approval_id=approval_id))
    except DayloomError as error:
        result = error.result()
        if result.get("outcome") == "unknown":
            result.pop("plain", None)
            result["error"] = f"The answer was lost. Run `dayloom {verb} {approval_id}` again: nothing is made twice."
    return {"approval_id": approval_id, **result}


def _say(result: Json, verb: str) -> None:
    if not result["success"]:
        complain(f"{result['approval_id']}: {failure_text(DayloomError.from_result(result))}")
        return
    say_result(result)
    if verb == "approve":
        say(f"To reverse it: dayloom undo --change {result['change_id']}")


def _waiting(client: GatewayClient) -> list[Approval]:
    return client.run(ListApprovals())["approvals"]


def _print(client: GatewayClient, found: Sequence[Approval], details: Description) -> None:
    """`details` are those of the only one."""
    layout = layout_for(client, differences_in(details, *(each["brief"] for each in found)), with_ids=True)
    for approval in found:
        heading(f"{approval['approval_id']} from {approval['client']}, {spoken_iso(approval['asked_at'])}")
        lines = list(layout.lines(details)) or [layout.summary(approval["brief"])]
        lines += (f"Note: {each}" for each in approval["warnings"])
        if approval["has_details"] and not details:
            lines.append(f"This is cut short. To see all of it: dayloom approvals {approval['approval_id']}")
        if approval["unfinished"]:
            lines.append("You approved this, but the answer was lost. Approve it again: it is made only once.")
        for line in [*lines, f"Why you are asked: {' '.join(approval['why'])}"]:
            say(f"  {line}")
        say()

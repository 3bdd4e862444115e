"""`dayloom approvals`, `dayloom approve` and `dayloom deny`."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from dayloom.clients import gateway_client
from dayloom.output import complain, failure_text, heading, json_option, print_json, say, say_result
from dayloom.terminal import has_terminal, require_person
from dayloom_client.gateway import GatewayClient
from dayloom_client.history import layout_for
from dayloom_client.proposals import block_hours, proposal_layout, reasons_for, remarks_on
from dayloom_contract.differences import differences_in
from dayloom_contract.operations import Approve, Deny, GetApproval, ListApprovals, ReviewProposals
from dayloom_contract.proposals import Approval, Block, Proposal
from dayloom_contract.results import Json, counted, read_wordings
from dayloom_errors import DayloomError
from dayloom_time.moments import spoken_iso
from dayloom_wording.changes import author_words, in_quotes


@click.command()
@click.argument("approval_id", metavar="[ID]", required=False)
@json_option
def approvals(approval_id: str | None, as_json: bool) -> None:
    """Show what each assistant proposes, or every line of one change."""
    client = gateway_client()
    if approval_id:
        return _show_one(client, approval_id, as_json)
    review = client.run(ReviewProposals())
    proposals, failed = review["proposals"], review["failed"]
    if as_json:
        found = [*(each for proposal in proposals for each in proposal["approvals"]), *failed]
        print_json(list(map(_item, sorted(found, key=lambda each: each["number"]))))
    else:
        _print_failed(client, failed)
        for proposal in proposals:
            _print(client, proposal)
        how = "To answer: dayloom approve --all, or dayloom deny --all. Both take IDs instead."
        say(how if proposals else "Nothing waits for your approval.")
    if failed and not as_json:  # A script that polls must not hide them from the person.
        client.run(Deny(approval_ids=tuple(each["approval_id"] for each in failed)))
    return None


def _show_one(client: GatewayClient, approval_id: str, as_json: bool) -> None:
    whole = client.run(GetApproval(approval_id=approval_id))
    layout = layout_for(client, differences_in(whole["details"], whole["brief"]), with_ids=True)
    if as_json:
        return print_json({**_item(whole), "details": list(layout.lines(whole["details"]))})
    heading(f"{whole['approval_id']} from {author_words(whole['client'])}, {spoken_iso(whole['asked_at'])}")
    for line in (*layout.lines(whole["details"] or whole["brief"]), *(f"Note: {each}" for each in whole["warnings"])):
        say(f"  {line}")
    return None


def _item(approval: Approval) -> Json:
    return {name: value for name, value in approval.items() if name not in ("brief", "number", "mails")}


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
    """Make waiting changes as one change, each once and just as it was shown."""
    require_person("Approving")
    _answer("approve", **given)


@click.command()
@_answering
def deny(**given: Any) -> None:
    """Drop waiting changes, and those that depend on them."""
    _answer("deny", **given)


def _answer(verb: str, ids: Sequence[str], everything: bool, name: str | None, as_json: bool) -> None:
    if bool(ids) == everything or (name and not everything):
        raise click.UsageError(f"Name what to {verb} by its ID, or else give --all. `dayloom approvals` shows the IDs.")
    client = gateway_client()
    if everything:
        ids = _all_ids(client, verb, name, as_json)
    if verb == "approve" and has_terminal() and (as_json or not everything):
        _confirm_notes(client, ids)
    results = _results(client, verb, ids)
    if as_json:
        print_json(results[0] if len(ids) == 1 and not everything else results)
    else:
        _say(results, verb)
    if not all(each["success"] for each in results):
        sys.exit(1)


def _all_ids(client: GatewayClient, verb: str, name: str | None, as_json: bool) -> list[str]:
    """On a terminal they are shown first, since more may have come since the person last looked."""

    def is_meant(each: Approval | Proposal) -> bool:
        return not name or each["client"].casefold() == name.casefold()

    if asks := verb == "approve" and not as_json and has_terminal():
        review = client.run(ReviewProposals())
        _print_failed(client, list(filter(is_meant, review["failed"])))
        waiting = []
        for proposal in filter(is_meant, review["proposals"]):
            _print(client, proposal)
            waiting += proposal["approvals"]
    else:
        waiting = list(filter(is_meant, client.run(ListApprovals())["approvals"]))
    if not as_json and not waiting:
        say(f"Nothing {f'from {name} ' if name else ''}waits for your approval.")
    elif asks:
        click.confirm(f"Approve {counted(len(waiting), 'change')}?", abort=True, err=True)
    return [each["approval_id"] for each in waiting]


def _confirm_notes(client: GatewayClient, ids: Sequence[str]) -> None:
    """For changes that this command has not shown, if they have a note or mail anyone."""
    named = {each.strip().lower() for each in ids}  # As the gateway reads them.
    chosen = (each for each in client.run(ListApprovals())["approvals"] if each["approval_id"] in named)
    if noted := [each for each in chosen if each["warnings"] or each["mails"]]:
        for each in noted:
            complain("\n  Note: ".join([f"{each['approval_id']}  {each['summary']}", *each["warnings"]]))
        click.confirm(f"Approve {counted(len(ids), 'change')}?", abort=True, err=True)


def _results(client: GatewayClient, verb: str, ids: Sequence[str]) -> list[Json]:
    try:
        return list(map(read_wordings, client.run((Approve if verb == "approve" else Deny)(approval_ids=tuple(ids)))))
    except DayloomError as error:
        result = error.result()
    if result.get("outcome") == "unknown":
        result.pop("plain", None)
        result["error"] = f"The answer was lost. Run `dayloom {verb} {' '.join(ids)}` again: nothing is made twice."
    return [{"approval_id": each, **result} for each in ids]


def _say(results: list[Json], verb: str) -> None:
    for result in results:
        if result["success"]:
            say_result(result)
        else:
            complain(f"{result['approval_id']}: {failure_text(DayloomError.from_result(result))}")
    for change_id in dict.fromkeys(each.get("change_id") for each in results if each["success"]):
        if change_id and verb == "approve":
            say(f"To reverse it: dayloom undo --change {change_id}")


def _print(client: GatewayClient, proposal: Proposal) -> None:
    layout, changes = proposal_layout(client, proposal), proposal["approvals"]
    who, when = author_words(proposal["client"]), spoken_iso(changes[-1]["asked_at"])
    what = counted(len(changes), "change") if changes[1:] else f"the change {changes[0]['approval_id']}"
    heading(f"{who} proposes {what}, {when}")
    lines = list(layout.lines(proposal["net"])) or ["Together they leave everything as it is."]
    for day in proposal["days"]:
        lines += (
            spoken_iso(day["day"]),
            f"  before: {_day_line(day['before'])}",
            f"  after:  {_day_line(day['after'])}",
        )
    if proposal["more_days"]:
        lines.append(f"And {counted(proposal['more_days'], 'more day')}.")
    lines += (*(f"Note: {each}" for each in remarks_on(proposal)), f"Why you are asked: {reasons_for(proposal)}")
    lines += ["", "Its parts:"] if changes[1:] else []
    for each in changes if changes[1:] else ():
        cut = f" To see all of it: dayloom approvals {each['approval_id']}" if each["has_details"] else ""
        lines.append(f"{each['approval_id']}  {layout.summary(each['brief'])}{cut}")
    for line in lines:
        say(line and f"  {line}")
    say()


def _day_line(blocks: list[Block]) -> str:
    return (
        ", ".join(f"{'*' * each['is_changed']}{block_hours(each)} {in_quotes(each['title'])}" for each in blocks)
        or "free"
    )


def _print_failed(client: GatewayClient, failed: Sequence[Approval]) -> None:
    layout = layout_for(client, differences_in(*(each["brief"] for each in failed)))
    for each in failed:
        heading(f"{each['approval_id']} from {author_words(each['client'])} could not be made")
        say(f"  {layout.summary(each['brief'])}\n  {each['failed']}\n")

"""`dayloom undo`. Only the agent's own undo loads the agent, which is slow to import."""

import shlex
from contextlib import suppress

import click

from dayloom.clients import gateway_client
from dayloom.output import MOST_ROWS, complain, json_option, one_line, print_json, print_rows, say, say_how_many_more
from dayloom_client.gateway import GatewayClient
from dayloom_client.history import authors, latest_changes, moment, who_there_is
from dayloom_client.undo import undo_changes
from dayloom_contract.authors import AGENT, CLI, MIRROR, PREP
from dayloom_contract.history import HistoryEntry
from dayloom_contract.results import counted
from dayloom_contract.undo import UndoneRecord, UndoReport
from dayloom_errors import DayloomError, not_found, quoted

_OUTCOMES = {True: "(to the trash)", False: "(out of the trash)", None: "(earlier values back)"}


@click.command()
@click.option("--change", metavar="ID", help="Reverse this change. `dayloom history` shows the ids.")
@click.option("--by", metavar="AUTHOR", help="Reverse all that this author did. Needs --since.")
@click.option("--since", metavar="WHEN", help="Such as yesterday, 9am or '2 hours ago'.")
@click.option("--dry-run", is_flag=True, help="With --change or --by: show it, and change nothing.")
@click.option("--session", metavar="NAME", help="Undo in this session, not the last `ask` or `chat` without one.")
@json_option
def undo(
    change: str | None, by: str | None, since: str | None, dry_run: bool, session: str | None, as_json: bool
) -> None:
    """Reverse one change, all that one author did, or else the agent's last changes.

    Whatever someone else has changed since is left alone.
    """
    _check_options(change, by, since, dry_run, session)
    client = gateway_client()
    if not (change or by):
        click.get_current_context().exit(_undo_agent(client, session, as_json))
    report = undo_changes(client, CLI, change_ids=[change] if change else [], by=by, since=since, dry_run=dry_run)
    if not report["found"] and not report["errors"] and by not in (names := authors(client)):
        missing = f"The change {quoted(change)}" if change else f"The author {quoted(by)}"
        raise not_found(f"{missing} was not found. `dayloom history` shows the changes. {who_there_is(names)}")
    if as_json:
        print_json(
            {name: value for name, value in report.items() if name not in ("found", "moves")} | {"dry_run": dry_run}
        )
    else:
        _print_report(report, dry_run)
    for service, error in report["errors"].items():
        complain(f"The part for {service} is not done. {error} Running this command again finishes it.")
    click.get_current_context().exit(1 if report["skipped"] or report["errors"] else 0)


def _check_options(change: str | None, by: str | None, since: str | None, dry_run: bool, session: str | None) -> None:
    # An unset variable in a script must not turn this into the agent's undo.
    if any(each is not None and not each.strip() for each in (change, by, since)):
        raise click.UsageError("--change, --by and --since cannot be empty.")
    if sum(map(bool, (change, by or since, session is not None))) > 1:
        raise click.UsageError("Give only one of --change, --by with --since, and --session.")
    if bool(by) != bool(since):
        raise click.UsageError("--by and --since go together, as in --by claude-code --since yesterday.")
    if dry_run and not (change or by):
        raise click.UsageError("--dry-run needs --change, or --by and --since. Nothing was changed.")


def _print_report(report: UndoReport, dry_run: bool) -> None:
    for label, records in (("Would undo" if dry_run else "Undid", report["undone"]), ("Skipped", report["skipped"])):
        if records:
            say(f"{label} changes to {counted(len(records), 'record')}:")
            print_rows(_row(each, report) for each in records[:MOST_ROWS])
            say_how_many_more(len(records))
    for warning in report["warnings"]:
        say(one_line(f"Warning: {warning}"))
    if not (report["undone"] or report["skipped"] or report["errors"]):
        why = "it is undone already" if report["found"] else "that author has changed nothing since then"
        say(f"Nothing to undo: {why}.")
    if dry_run:
        say("This was a dry run, so nothing was changed.")
    if report["change_id"]:
        say(f"To redo: dayloom undo --change {report['change_id']}")
        for earlier in report["earlier_undos"][:MOST_ROWS]:
            say(f"An earlier undo did a part. To redo that too: dayloom undo --change {earlier}")


def _row(record: UndoneRecord, report: UndoReport) -> tuple[str, str]:
    name = f"{record['kind']} {record['id']}"
    return name, f'"{record["title"]}"  {record.get("reason") or _OUTCOMES[report["moves"].get(name)]}'


def _undo_agent(client: GatewayClient, session: str | None, as_json: bool) -> int:
    from dayloom.conversation import undo_last

    notice = []
    with suppress(DayloomError):  # The agent's undo reports a gateway that is down.
        notice = _newer_than_agent(client)
    code = undo_last(session, as_json=as_json)
    for line in notice:
        (complain if as_json else say)(line)
    return code


def _newer_than_agent(client: GatewayClient) -> list[str]:
    """Whose changes the user may have meant, each with its command."""
    # The mirror and meeting prep only follow what others did.
    latest = {name: _last_standing(client, name) for name in authors(client) if name not in (MIRROR, PREP)}
    agents = latest.pop(AGENT, None)
    commands = [
        # With no change of the agent's to count from, the command covers the day of the author's last.
        shlex.join(["dayloom", "undo", "--by", name, "--since", agents["at"] if agents else change["at"][:10]])
        for name, change in latest.items()
        if change and (not agents or moment(change) > moment(agents))
    ]
    others = "Others have made newer changes" if agents else "The agent has no changes, but others do"
    opening = f"\n{others}. To undo theirs (add --dry-run to look first):"
    return [opening, *(f"  {each}" for each in commands)] if commands else []


def _last_standing(client: GatewayClient, author: str) -> HistoryEntry | None:
    changes = latest_changes(client, by=author)
    return next((each for each in changes if each["action"] != "undone" and not each["undone"]), None)

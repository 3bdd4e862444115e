"""`dayloom backup` and `dayloom restore`."""

from datetime import datetime
from pathlib import Path

import click

from dayloom.clients import gateway_client
from dayloom.output import json_option, print_json, say, say_how_to_undo
from dayloom.paths import TypedPath
from dayloom.terminal import has_terminal
from dayloom_contract import SERVICES
from dayloom_contract.authors import RESTORE
from dayloom_errors import advised, invalid
from dayloom_routines.backups.archive import check_backup, counts_text, opened_backup, save_backup, unused_path
from dayloom_routines.backups.restore import COPY_NAME, restore_backup

_REPLACE = "--replace replaces them, and keeps a copy."
_ADVICE = {
    "not_empty": _REPLACE,
    "partly_damaged": _REPLACE + " --only {damaged[0]} restores just that damaged service.",
    "no_copy": "--copy-to names another place for it.",
    "restore_stopped": "Run the command again with --replace.",
}

only_option = click.option(
    "--only", type=click.Choice(SERVICES), multiple=True, help="Only this service. May be given more than once."
)


@click.command()
@click.argument("file", type=TypedPath(dir_okay=False))
@only_option
@json_option
def backup(file: Path, only: tuple[str, ...], as_json: bool) -> None:
    """Write every task, event and note to one file, with its history and the trash, while Dayloom runs."""
    if file.is_file() and has_terminal():  # It may be the last good copy. A script reuses a name on purpose.
        click.confirm(f"{file} exists. Replace it?", abort=True, err=True)
    counts = save_backup(gateway_client(), file, _in_order(only or SERVICES), datetime.now().astimezone())
    if as_json:
        print_json({"file": str(file), "records": counts})
    else:
        say(f"Backed up {counts_text(counts)} to {file}.")


@click.command()
@click.argument("file", type=TypedPath(exists=True, dir_okay=False))
@click.option("--replace", is_flag=True, help="Replace the data that is there. A copy of it is kept.")
@click.option("--copy-to", type=TypedPath(dir_okay=False), help="That copy. By default, beside FILE.")
@click.option("--dry-run", is_flag=True, help="Only check the file.")
@only_option
@json_option
@advised(_ADVICE)
def restore(
    file: Path, replace: bool, copy_to: Path | None, dry_run: bool, only: tuple[str, ...], as_json: bool
) -> None:
    """Bring a backup back. The whole file is checked before anything is changed."""
    client = gateway_client().for_change(RESTORE)
    copy: Path | None = None
    damaged_copies: dict[str, str] = {}
    with opened_backup(file) as (archive, held):
        if missing := set(only).difference(held):
            raise invalid(f"{file} holds no backup of {min(missing)}.")
        counts = check_backup(client, archive, _in_order(only or held))
        if not dry_run:
            now = datetime.now().astimezone()
            copy_to = copy_to or unused_path(file.parent, COPY_NAME, now)
            copy, damaged_copies = restore_backup(client, archive, counts, copy_to, now, replace=replace)
    if as_json:
        result = {"records": counts, "copy": copy and str(copy), "damaged_copies": damaged_copies, "dry_run": dry_run}
        print_json({**result, "change_id": None if dry_run else client.change_id})
    elif dry_run:
        say(f"{file} can be restored. It holds {counts_text(counts)}.")
    else:
        say(f"Restored {counts_text(counts)}." + (f" What they replaced is in {copy}." if copy else ""))
        for service, kept in damaged_copies.items():
            say(f"The damaged {service} database is kept as {kept}.")
        say_how_to_undo(client.change_id)


def _in_order(services: tuple[str, ...] | list[str]) -> list[str]:
    return [service for service in SERVICES if service in services]

"""`dayloom import` and `dayloom export`."""

import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any

import click

from dayloom import completion
from dayloom.clients import gateway_client
from dayloom.output import json_option, one_line, print_json, say, say_how_to_undo
from dayloom.paths import TypedPath
from dayloom.terminal import is_terminal
from dayloom_client.import_sources import read_source
from dayloom_client.imports import COUNTS, import_source
from dayloom_client.transfer import download
from dayloom_contract import KIND_OF, SERVICES
from dayloom_contract.authors import IMPORT
from dayloom_contract.operations import ExportRecords
from dayloom_contract.results import Json, counted
from dayloom_contract.transfer import EXPORT_FORMATS
from dayloom_errors import advised, as_written, invalid
from dayloom_files.imports import DEFAULT_ENCODING, creation_time
from dayloom_files.private import naming_file_errors, written_atomically

_OVERWRITE = "--overwrite takes the file's version."
# For an import's errors, and for its remarks on single items.
_ADVICE = {
    "unclear_date_order": "Say which with --day-first or --month-first.",
    "wrong_encoding": "Save it as UTF-8, or name its encoding with --encoding.",
    "unknown_encoding": "Give --encoding a name such as utf-8, utf-16 or cp1252.",
    "undefined_zone": "Give --timezone.",
    "unknown_zone": "Give --timezone an IANA name, in the form Area/City.",
    "edited_here": _OVERWRITE,
    "outdated": _OVERWRITE,
    "in_trash": "`dayloom trash` shows how to bring it back.",
    "in_another_calendar": "To update them where they are, undo the import and give --calendar that one's name.",
    "no_such_calendar": "To make it all the same, run `dayloom calendars add NAME` first.",
    "stays_in_calendar": "To file them by the file's name, undo the import that brought them and import again.",
    "no_events": "Leave --calendar out.",
    "partly_imported": "To undo that part: dayloom undo --change {change_id}",
}


@click.command("import")
@click.argument("path", type=TypedPath(exists=True))
@click.option("--calendar", metavar="NAME", shell_complete=completion.calendars, help="The calendar for its events.")
@click.option("--dry-run", is_flag=True, help="Show the summary, and change nothing.")
@click.option("--day-first/--month-first", default=None, help="How to read dates such as 03/04/2027.")
@click.option("--encoding", default=DEFAULT_ENCODING, help="The files' encoding, if not UTF-8.")
@click.option("--timezone", metavar="ZONE", help="The zone of times whose file names none, or an unknown one.")
@click.option("--overwrite", is_flag=True, help="Take the file's version of records that were edited here since.")
@json_option
@advised(_ADVICE)
def import_(path: Path, as_json: bool, **options: Any) -> None:
    """Import events, tasks or notes: an .ics, .csv, .json or .md file, or a folder or a zip of them.

    Importing again updates what came before, and makes no duplicates.
    """
    client = gateway_client().for_change(IMPORT)
    with naming_file_errors(path):
        source = read_source(path)
    summary = import_source(client, source, _ADVICE, **options).summary
    if as_json:
        print_json(summary | client.mails())
    else:
        _print_summary(summary)


@click.command()
@click.argument("service", type=click.Choice(SERVICES))
@click.option(
    "--format", "kind", metavar="FORMAT", help="tasks: csv, ics, json. calendar: ics, json. notes: markdown, json."
)
@click.option(
    "-o",
    "--output",
    type=TypedPath(allow_dash=True),
    required=True,
    help="The file, or - for standard output. For markdown, a new or empty folder.",
)
@click.option("--calendar", metavar="NAME", shell_complete=completion.calendars, help="Only this calendar's events.")
def export(service: str, kind: str | None, output: Path, calendar: str | None) -> None:
    """Export every task, event or note that is not in the trash.

    Without --format, the file's ending tells it, or else the service's first format is used.
    """
    formats, ending = EXPORT_FORMATS[service], output.suffix.lower().removeprefix(".")
    kind = kind.lower() if kind else ending if ending in formats else formats[0]
    if kind not in formats:
        raise click.BadParameter(f"for {service} it must be one of {', '.join(formats)}.", param_hint="--format")
    if calendar and service != "calendar":
        raise click.BadParameter(f"{service} are in no calendar.", param_hint="--calendar")
    to_screen = str(output) == "-"
    if kind == "markdown" and (to_screen or (output.exists() and (not output.is_dir() or any(output.iterdir())))):
        raise invalid(f"Markdown is one file a note, and overwrites nothing. Give a new or empty folder, not {output}.")
    client, export = gateway_client(), ExportRecords(service=service, format=kind, calendar=calendar)
    if kind == "markdown" or to_screen:
        with naming_file_errors(output), tempfile.TemporaryFile() as file:
            count = download(client, export, file)
            _show(file) if to_screen else _unpack(file, output)
    else:
        with written_atomically(output) as out:
            count = download(client, export, out)
    if not to_screen:
        say(f"Exported {counted(count, KIND_OF[service])} to {output}.")


def _print_summary(summary: Json) -> None:
    for label, key in (("Skipped", "skips"), ("Warning", "warnings")):
        for each in summary[key]:
            title = f" ({each['title']})" if each["title"] else ""
            say(one_line(f"{label}: {each['place']}{title}: {each['reason']}"))
    counts = ", ".join(f"{summary[name]:,} {name}" for name in COUNTS)
    say(f"{' and '.join(summary['services']).capitalize()}: {counts}.")
    for each in summary["calendars"]:
        say(f"{counted(each['created'], 'event')} in the {'new ' * each['new']}calendar {as_written(each['name'])}.")
    if any(each["new"] and each["counts_as_busy"] for each in summary["calendars"]):
        say("If a calendar is someone else's, `dayloom calendars set NAME --no-busy` stops it blocking your time.")
    if summary["dry_run"]:
        say("This was a dry run, so nothing was changed.")
    say_how_to_undo(summary["change_id"])


def _show(file: IO[bytes]) -> None:
    file.seek(0)
    if is_terminal(sys.stdout):
        say(file.read().decode())
    else:
        shutil.copyfileobj(file, sys.stdout.buffer)


def _unpack(file: IO[bytes], folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            path = archive.extract(member, folder)  # It writes nothing outside the folder, whatever a name holds.
            if created := creation_time(member):
                os.utime(path, (created, created))

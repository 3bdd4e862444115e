"""`dayloom history` and `dayloom trash`."""

from collections.abc import Iterator
from datetime import datetime

import click

from dayloom.clients import gateway_client
from dayloom.output import MOST_ROWS, json_option, print_json, print_rows, say, say_how_many_more
from dayloom.terminal import has_terminal
from dayloom_client.history import answers, authors, latest_changes, layout_for, who_there_is
from dayloom_contract import KIND_OF, SERVICES
from dayloom_contract.history import DeletedOccurrence, Entry, HistoryEntry, TrashEntry, trash_fingerprint
from dayloom_contract.operations import EmptyTrash, ListDeletedOccurrences, ListTrash
from dayloom_contract.results import counted
from dayloom_errors import DayloomError, as_written
from dayloom_time.moments import spoken_iso
from dayloom_wording.changes import author_words, deed, restore_words
from dayloom_wording.layout import Layout

_CAUSES = {"deleted": "Deleted:", "undone": "Left over from an undo:", "routine": "Left over from routines:"}


@click.command()
@click.argument("service", type=click.Choice(SERVICES), required=False)
@click.argument("record_id", metavar="[ID]", type=click.IntRange(1), required=False)
@click.option("--by", metavar="AUTHOR", help="Only this author's changes.")
@click.option("--since", metavar="WHEN", help="Such as yesterday, 9am or '2 hours ago'.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=25, show_default=True, help="How many changes.")
@json_option
def history(
    service: str | None, record_id: int | None, by: str | None, since: str | None, limit: int, as_json: bool
) -> None:
    """Show who changed what and when, newest first: in everything, in one service, or in one record."""
    client, services = gateway_client(), (service,) if service else SERVICES
    down: list[DayloomError] | None = None if as_json or service else []
    filters = {"record_id": record_id, "by": by, "since": since}
    changes = latest_changes(client, services, down, limit=limit + 1, for_program=as_json, **filters)
    if as_json:
        print_json(changes[:limit])
    elif changes:
        differences = (each for change in changes[:limit] for each in change.get("differences", ()))
        layout = layout_for(client, differences)
        rows = (row for each in changes[:limit] for row in _rows(each, layout, with_version=bool(record_id)))
        print_rows([("When", "Who", "Change", "What"), *rows])
        if changes[limit:]:
            say("There are older ones: raise --limit.")
        say("To reverse one: dayloom undo --change CHANGE")
    elif not down:
        say(f"No changes were found. {who_there_is(authors(client, services))}" if by else "No changes were found.")
    _fail_if_incomplete(down)


@click.command()
@click.option("--empty", is_flag=True, help="Erase the trash and its history for good.")
@click.option("--occurrences", is_flag=True, help="Show the deleted parts of repeating events.")
@json_option
def trash(empty: bool, occurrences: bool, as_json: bool) -> None:
    """Show what was deleted and can be brought back."""
    if empty and occurrences:
        raise click.UsageError("--empty does not go with --occurrences: by itself it takes those too.")
    client = gateway_client()
    if occurrences:
        (print_json if as_json else _print_occurrences)(client.run(ListDeletedOccurrences()))
        return
    down: list[DayloomError] | None = None if as_json or empty else []
    records = [each for part in answers(client, (ListTrash(service=name) for name in SERVICES), down) for each in part]
    records.sort(key=lambda each: datetime.fromisoformat(each["at"]), reverse=True)
    if empty:
        _empty(records, as_json)
    elif as_json:
        print_json(records)
    elif records or not down:
        _print_trash(records, sum(map(len, answers(client, [ListDeletedOccurrences()], down))))
    _fail_if_incomplete(down)


def _fail_if_incomplete(down: list[DayloomError] | None) -> None:
    if services := dict.fromkeys(each.details["service"] for each in down or ()):
        text = f"This leaves out {' and '.join(services)}, which cannot be reached."
        raise DayloomError("connection_error", text, reason="service_down")


def _rows(change: HistoryEntry, layout: Layout, *, with_version: bool) -> Iterator[tuple[str, ...]]:
    if change["kind"] == "restore":
        what, notes = restore_words(change), []
    else:
        verb, noun = deed(change)
        what = f"{verb} the {noun} {as_written(change['title'])}"
        notes = [f"version {change['version']}"] if with_version else []
    notes += ["undone since"] if change["undone"] else []
    yield *_when_and_who(change), change["change_id"], f"{what} ({', '.join(notes)})" if notes else what
    yield from (("", "", "", f"· {layout.line(each)}") for each in change.get("differences", ()))


def _print_trash(records: list[TrashEntry], occurrences: int) -> None:
    for cause, title in _CAUSES.items():
        if rows := [each for each in records if each["cause"] == cause]:
            say(title)
            shown = rows if cause == "deleted" else rows[:MOST_ROWS]
            print_rows((*_when_and_who(each), each["change_id"], each["title"]) for each in shown)
            if shown is not rows:
                say_how_many_more(len(rows))
    if not records:
        say("The trash is empty.")
    if occurrences:
        say(f"Repeating events have {counted(occurrences, 'deleted part')}: dayloom trash --occurrences")
    if first := next((each for each in records if each["cause"] == "deleted"), None):
        say(f"To bring the first back: dayloom undo --change {first['change_id']}")


def _print_occurrences(parts: list[DeletedOccurrence]) -> None:
    if not parts:
        say("No repeating event has a deleted part.")
        return
    later = {
        "this": "",
        "following": " and all later ones",
        "others": " and its repeats, except the date that was kept",
    }
    print_rows(
        (
            *_when_and_who(each),
            each["change_id"],
            f"{as_written(each['title'])}, on {spoken_iso(each['occurrence'])}{later[each['scope']]}",
        )
        for each in parts
    )
    say(f"To bring the first back: dayloom undo --change {parts[0]['change_id']}")


def _empty(records: list[TrashEntry], as_json: bool) -> None:
    """A person erases only what the question counted. A script is not asked, and erases whatever is there."""
    client, erased = gateway_client(), {}
    parts = len(client.run(ListDeletedOccurrences()))
    steps = [f"erase {counted(len(records), 'record')} for good"] if records else []
    if parts:
        steps.append(f"clear {counted(parts, 'deleted part')} of repeating events, whose history stays")
    if (is_person := has_terminal()) and steps:
        click.confirm(", and ".join(steps).capitalize() + "?", abort=True, err=True)
    for service in SERVICES:
        shown = trash_fingerprint(each for each in records if each["kind"] == KIND_OF[service])
        erased[service] = client.run(EmptyTrash(service=service, shown=shown if is_person else None))
        if erased[service] and not as_json:
            say(f"Erased {counted(erased[service], KIND_OF[service])} for good.")
    if as_json:
        print_json({"erased": erased})
    elif any(erased.values()):
        say("Earlier backups still hold what was erased, the daily ones too. `dayloom status` shows where those are.")
    else:
        say("The trash is empty.")


def _when_and_who(entry: Entry) -> tuple[str, str]:
    """An author's name stands beside the words for it, since --by takes the name."""
    name, words = entry["by"], author_words(entry["by"])
    return spoken_iso(entry["at"]), words if name in (None, words) else f"{words} ({name})"

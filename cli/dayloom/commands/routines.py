"""`dayloom run` and `plan`."""

import click

from dayloom import completion
from dayloom.clients import gateway_client
from dayloom.commands.sync import run_sync
from dayloom.output import (
    MOST_ROWS,
    complain,
    heading,
    json_option,
    print_json,
    print_rows,
    say,
    say_how_many_more,
    say_how_to_undo,
)
from dayloom.terminal import require_person
from dayloom_config.settings import Settings
from dayloom_contract.results import counted
from dayloom_routines.backups.daily import DailyBackups
from dayloom_routines.mirror import run_mirror
from dayloom_routines.planning.plan import BlockRow, Plan, TaskRow
from dayloom_routines.planning.run import MOST_DAYS, apply_plan, plan_week
from dayloom_routines.prep.run import run_prep
from dayloom_routines.routines_db import RoutinesDb
from dayloom_routines.schedule import RoutineSettings
from dayloom_time.moments import from_iso, spoken, spoken_iso, spoken_minutes, spoken_time


@click.command()
@click.argument("routine", type=click.Choice(["mirror", "meeting-prep", "sync", "backup"]))
@click.argument("name", required=False, shell_complete=completion.accounts)
@click.option("--release", is_flag=True, help="For sync: carry out what is held now. Held deletes are made.")
@click.option("--discard", is_flag=True, help="For sync: reverse what is held or refused now. Deletes come back.")
@json_option
def run(routine: str, name: str | None, release: bool, discard: bool, as_json: bool) -> None:
    """Run a routine now.

    mirror puts deadlines on the calendar, meeting-prep prepares tomorrow's meetings, sync exchanges changes with
    the servers of `dayloom sync`, or only with NAME, and backup writes one beside the daily backups.
    """
    if release + discard > (routine == "sync"):
        raise click.UsageError("Give --release or --discard only for sync, and not both.")
    if name is not None and (routine != "sync" or not name.strip()):
        raise click.UsageError("NAME is only for sync, and is one of the names in `dayloom sync list`.")
    if release:
        require_person("Releasing what the sync holds")
    if routine == "sync":
        run_sync(name, release=release, discard=discard, as_json=as_json)
    if routine == "backup":
        _run_backup(as_json)
        return
    if routine == "mirror":
        outcome, noun = run_mirror(gateway_client()), "event"
    else:
        outcome, noun = run_prep(gateway_client(), RoutinesDb(Settings.load().data_dir)), "task"
    if as_json:
        print_json({"routine": routine, **vars(outcome)})
    else:
        say(outcome.sentence(noun))
        say_how_to_undo(outcome.change_id)


@click.command()
@click.option("--days", type=click.IntRange(1, MOST_DAYS), default=7, show_default=True, help="Counting today.")
@click.option("--apply", "write", is_flag=True, help="Put the plan on the calendar.")
@json_option
def plan(days: int, write: bool, as_json: bool) -> None:
    """Plan the open tasks that have a duration into free working hours. Only --apply writes."""
    client = gateway_client()
    week, change_id = plan_week(client, days=days), None
    if write:
        week, change_id = apply_plan(client, week)
    if as_json:
        print_json({**week.as_json(), "applied": write, "change_id": change_id, **client.mails()})
        return
    _print_plan(week)
    if write or not week.changes:
        say(week.sentence())
        say_how_to_undo(change_id)
    else:
        say(f"Nothing was written. Add --apply to make {counted(week.changes, 'change')}.")


def _run_backup(as_json: bool) -> None:
    settings = Settings.load()
    backups = DailyBackups(settings.data_dir, RoutineSettings.load().backup_dir)
    outcome = backups.run(gateway_client(), asked=True)
    if as_json:
        print_json({"routine": "backup", **vars(outcome)})
    else:
        say(outcome.message)
        if outcome.warning:
            say(f"Note: {outcome.warning}")
    if outcome.damage:
        complain(outcome.damage)
        raise SystemExit(1)


def _print_plan(week: Plan) -> None:
    for day, blocks in week.by_day():
        _print_if_any(spoken(day), [(_hours(each), each["state"], _task(each)) for each in blocks])
    _print_if_any(
        "Booked by you", [(spoken_iso(each["start_time"][:10]), _hours(each), _task(each)) for each in week.booked]
    )
    _print_if_any("Freed", [(spoken_iso(each["start_time"][:10]), _hours(each), _task(each)) for each in week.freed])
    late = [(_due(each), f"{spoken_minutes(each['short_minutes'])} short", _task(each)) for each in week.late]
    _print_if_any("Will be late", late[:MOST_ROWS])
    say_how_many_more(len(late))
    unplanned = [(_due(each), spoken_minutes(each["minutes"]), _task(each)) for each in week.unplanned]
    _print_if_any(f"No room in {counted(week.days, 'day')}", unplanned[:MOST_ROWS])
    say_how_many_more(len(unplanned))
    for warning in week.warnings:
        say(f"Note: {warning}")
    if not (week.blocks or week.booked or week.unplanned or week.late):
        say("No open task has work to plan in these days. A task needs a duration to be planned.")


def _task(row: BlockRow | TaskRow) -> str:
    return f"#{row['task_id']} {row['title']}"


def _print_if_any(title: str, rows: list[tuple[str, str, str]]) -> None:
    if rows:
        heading(title)
        print_rows(rows)
        say()


def _hours(block: BlockRow) -> str:
    return f"{spoken_time(from_iso(block['start_time']))} to {spoken_time(from_iso(block['end_time']))}"


def _due(task: TaskRow) -> str:
    return f"due {spoken_iso(task['due_date'])}" if task["due_date"] else "no deadline"

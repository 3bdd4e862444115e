import json
import signal
import subprocess
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from dayloom_routines.backups.daily import DailyBackups
from dayloom_routines.backups.retention import surplus
from dayloom_routines.schedule import RoutineSettings
from tests.routines.helpers import at_once, dayloom, start_agent
from tests.support.caldav import Proxy, reply
from tests.support.page_events import page_state
from tests.support.processes import DAYLOOM, environment
from tests.support.stack import ZONE, eventually, running_stack
from tests.support.systems import has_mode


@pytest.fixture
def folder(stack):
    return stack.settings.data_dir / "backups"


def back_up(stack, days_later=0):
    stack.clock.source.now += timedelta(days=days_later)
    result = dayloom(stack, "run", "backup", "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.output)


def on_schedule(stack, **later):
    stack.clock.source.now += timedelta(**later)
    return vars(DailyBackups(stack.settings.data_dir, RoutineSettings.load().backup_dir).run(stack.client))


def names(folder):
    return sorted(each.name for each in folder.iterdir())


def test_it_runs_at_three_catches_up_and_restores_into_a_new_dayloom(stack, user, folder, monkeypatch, tmp_path):
    monkeypatch.delenv("DAYLOOM_BACKUP_SCHEDULE")
    user.task("Tax")
    settled = start_agent(stack)
    assert settled()["backup"]["next_run"] == "2027-01-05T03:00:00-05:00"
    user.task("Rent")
    stack.clock.source.now = datetime(2027, 1, 8, 9, 30, tzinfo=ZONE)
    assert settled()["backup"]["next_run"] == "2027-01-09T03:00:00-05:00"
    assert names(folder) == ["dayloom-daily-20270104-080000.zip", "dayloom-daily-20270108-093000.zip"]
    first, last = sorted(folder.iterdir())
    assert (has_mode(last), has_mode(folder, 0o700)) == (True, True)
    assert f"Last good backup\n  Fri 8 Jan 2027 09:30  {last}\n" in dayloom(stack, "status").output

    with running_stack(tmp_path / "new") as new:
        assert start_agent(new)()["backup"]["last_run"]["message"].startswith("Dayloom is empty")
        assert dayloom(new, "restore", str(last)).output.startswith("Restored 2 tasks, 0 events and 0 notes.\n")
    last.write_bytes(last.read_bytes()[:-1])
    assert json.loads(dayloom(stack, "status", "--json").output)["agent"]["backup"]["file"] == str(first)


def test_it_is_skipped_only_while_a_whole_backup_holds_the_same(stack, user):
    user.event("Dentist", "friday 9:00")
    first = back_up(stack)
    again = back_up(stack, 1)
    assert (first["created"], again["created"], again["file"]) == (1, 0, first["file"])
    assert dayloom(stack, "calendars", "set", "Personal", "--no-busy").exit_code == 0
    Path(back_up(stack, 1)["file"]).unlink()
    damaged = Path(back_up(stack, 1)["file"])
    damaged.write_bytes(damaged.read_bytes().replace(b"tasks", b"tusks", 1))
    assert (back_up(stack)["created"], damaged.exists(), Path(first["file"]).exists()) == (1, True, True)


def test_seven_days_and_four_weeks_are_kept():
    kept = []
    for day in range(60):  # Until Thursday 4 March.
        kept.append({"at": str(date(2027, 1, 4) + timedelta(day)), "records": {"tasks": 1}, "before_loss": False})
        kept = [each for each in kept if each not in surplus(kept)]
    weekly, daily = (
        ["01-31", "02-07", "02-14", "02-21"],
        ["02-26", "02-27", "02-28", "03-01", "03-02", "03-03", "03-04"],
    )
    assert [each["at"][5:] for each in kept] == weekly + daily


def test_one_that_was_asked_for_removes_none_and_no_scheduled_one_takes_its_place(stack, user, folder):
    task = user.task("Tax")
    runs = [on_schedule(stack)]
    for number, run in enumerate((back_up, back_up, lambda _: on_schedule(stack, days=1), back_up)):
        user.update_task(task_id=task, title=f"Damage {number}")
        runs.append(run(stack))
    assert [each["removed"] for each in runs] == [0] * 5
    assert len(names(folder)) == 5

    user.task("Later that day")
    last = on_schedule(stack, hours=6)

    del runs[3]  # The scheduled one of that day.
    assert names(folder) == sorted(Path(each["file"]).name for each in (*runs, last))


def test_asking_when_nothing_has_changed_keeps_the_daily_one_that_is_named(stack, user):
    user.task("Tax")
    daily = on_schedule(stack)["file"]
    assert back_up(stack)["file"] == daily
    user.task("Damage")
    assert (on_schedule(stack, hours=6)["removed"], Path(daily).exists()) == (0, True)


@pytest.mark.parametrize(("days", "last_kept"), [(range(1, 40), 34), (range(100, 110), 105)])
def test_one_that_was_asked_for_goes_after_five_weeks_and_seven_daily_ones(days, last_kept):
    def backup(day, **more):
        return {"at": str(date(2027, 1, 4) + timedelta(day)), "records": {"tasks": 1}, "before_loss": False, **more}

    kept = [asked := backup(0, asked_at="2027-01-04")]
    for day in days:
        kept.append(backup(day))
        kept = [each for each in kept if each not in surplus(kept)]
        assert (asked in kept) == (day <= last_kept), day


def test_only_its_own_files_are_removed(stack, user, tmp_path, monkeypatch):
    monkeypatch.setenv("DAYLOOM_BACKUP_DIR", str(folder := tmp_path / "my backups"))
    user.task("One")
    replaced = Path(on_schedule(stack)["file"])
    copy, own = folder / "dayloom-daily-20200101-030000.zip", folder / "dayloom-daily-20270104-080000-2.zip"
    copy.write_bytes(replaced.read_bytes())
    for file in (replaced, own):
        assert dayloom(stack, "backup", str(file)).exit_code == 0
    theirs = {file: file.read_bytes() for file in folder.iterdir()}
    on_schedule(stack)
    user.task("Two")
    last = on_schedule(stack)
    assert last["removed"] == 1
    assert {file: file.read_bytes() for file in folder.iterdir() if str(file) != last["file"]} == theirs


def test_the_backup_from_before_a_database_was_lost_stays(stack, user, folder):
    for title in "abc":
        user.create_note(title=title, content="text")
    good = on_schedule(stack)["file"]
    stack.stop("notes")
    for file in stack.settings.data_dir.glob("notes.db*"):
        file.unlink()
    stack.start("notes")
    empty = back_up(stack)
    assert (empty["created"], good in empty["warning"]) == (0, True)
    user.create_note(title="new", content="text")
    assert on_schedule(stack)["warning"].startswith("Dayloom holds 1 note, where the backup before had 3 notes.")
    user.task("Tax")
    last = on_schedule(stack)
    assert (last["warning"], {str(each) for each in folder.iterdir()}) == (None, {good, last["file"]})


@pytest.mark.parametrize("service", ["notes", "calendar"])
def test_a_damaged_database_is_left_out_and_costs_no_backup(stack, user, folder, service, monkeypatch):
    user.create_note(title="Soup", content="Lentils")
    good = Path(back_up(stack)["file"])
    user.task("Tax")
    (stack.settings.data_dir / f"{service}.db").rename(stack.settings.data_dir / "aside.db")
    monkeypatch.delenv("DAYLOOM_BACKUP_SCHEDULE")

    stack.start("agent")

    told = f"Dayloom's backup is incomplete\nThe {service} database is damaged or missing"
    eventually(lambda: any(each["text"].startswith(told) for each in page_state(stack)["notices"]))
    partial = folder / f"dayloom-daily-without-{service}-20270104-080000.zip"
    again = dayloom(stack, "run", "backup")
    assert (again.exit_code, again.stdout, service in again.stderr) == (
        1,
        f"Nothing has changed since {partial}.\n",
        True,
    )
    assert names(folder) == [good.name, partial.name]
    assert "It holds 1 task and " in dayloom(stack, "restore", str(partial), "--dry-run").output
    assert DailyBackups(stack.settings.data_dir, None).last_good()["file"] == str(good)


def test_a_backup_that_lacks_a_service_removes_none_that_holds_it():
    kept = []

    def run(days, **records):
        for day in days:
            kept.append({"at": str(date(2027, 1, 4) + timedelta(day)), "records": records, "before_loss": False})
            for each in surplus(kept):
                kept.remove(each)
        return [len(each["records"]) for each in kept]

    run(range(2), tasks=1, notes=1)
    assert run(range(1, 60), tasks=1) == [2] * 2 + [1] * 11
    assert run(range(60, 66), tasks=1, notes=1) == [2] + [1] * 11 + [2] * 6
    assert run([66], tasks=1, notes=1) == [2] * 8


def test_a_full_disk_or_a_kill_costs_no_backup(stack, user, folder):
    user.task("One")
    good = Path(back_up(stack)["file"])
    user.task("Two")

    def run_with_little_room(*command):
        import resource

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        given = environment(**stack.environment(), PYTHONDONTWRITEBYTECODE=1)
        return subprocess.run([*command, "run", "backup"], env=given, preexec_fn=limit, capture_output=True, text=True)

    full = run_with_little_room(*DAYLOOM)
    assert full.stderr.startswith(f"The folder {folder} cannot be used for backups: File too large.")
    assert names(folder) == [good.name]
    fatal = "import signal, dayloom.main; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); dayloom.main.main()"
    assert run_with_little_room(DAYLOOM[0], "-c", fatal).returncode == -signal.SIGXFSZ
    assert len(names(folder)) == 2
    assert DailyBackups(stack.settings.data_dir, None).last_good()["file"] == str(good)

    stack.clock.source.now += timedelta(days=1)
    runs = at_once(lambda: DailyBackups(stack.settings.data_dir, None).run(stack.client))
    assert sorted(each.created for each in runs) == [0, 0, 1]
    assert names(folder) == [good.name, "dayloom-daily-20270105-080000.zip"]


def test_emptying_the_trash_says_that_backups_still_hold_it(stack, user):
    assert "backups" not in dayloom(stack, "trash", "--empty").output
    user.delete_task(task_id=user.task("Secret"))
    assert "Earlier backups still hold what was erased" in dayloom(stack, "trash", "--empty").output


def test_a_failure_notifies_once_until_a_backup_has_worked(stack, user, folder, monkeypatch):
    monkeypatch.delenv("DAYLOOM_BACKUP_SCHEDULE")
    user.task("Tax")
    folder.write_text("A file is in the way.")
    with Proxy() as phone:
        phone.answer = lambda *_: reply(200, "{}")
        monkeypatch.setenv("DAYLOOM_NOTIFY_URLS", phone.url.replace("http", "json"))
        settled = start_agent(stack)

        def works_after(**pause):
            stack.clock.source.now += timedelta(**pause)
            return settled()["backup"]["last_run"]["success"]

        assert not any([works_after(minutes=0), works_after(minutes=1)])
        folder.unlink()
        assert works_after(minutes=1)
        stack.stop("notes")
        assert not any([works_after(days=1), works_after(minutes=1)])
        eventually(lambda: len(phone.seen) >= 2)
    first, second = (json.loads(each.body) for each in phone.seen)
    assert first["title"] == second["title"] == "Dayloom's backup failed"
    assert first["message"].startswith(f"The folder {folder} cannot be used") and "notes" in second["message"]

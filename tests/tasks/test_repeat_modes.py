"""Chores and bills. Today is Monday 4 January 2027."""

from datetime import datetime

import pytest

from tests.support.services import on_sqlite_alone, titles


def warned(result):
    return " ".join(result.get("warnings", ()))


def made(tasks, due, recurrence, mode=None, **more):
    return tasks.create_task(title="Plants", due_date=due, recurrence=recurrence, repeat_mode=mode, **more)["data"][
        "id"
    ]


@on_sqlite_alone
@pytest.mark.parametrize(
    ("due", "recurrence", "mode", "next_due"),
    [
        ("2026-12-30", "daily", None, "2027-01-05"),
        ("2026-11-01", "every 4 weeks", None, "2027-01-24"),
        ("2026-11-02", "FREQ=MONTHLY;BYDAY=MO", None, "2027-01-11"),
        ("2026-11-01", "every 30 days", None, "2026-12-01"),
        ("2026-10-15", "monthly", None, "2026-11-15"),
        ("2024-10-15", "yearly", None, "2025-10-15"),
        ("2026-12-13", "every 3 days", "every_date", "2026-12-16"),
        ("2026-12-13", "every 3 days", "skip_missed", "2027-01-06"),
        ("2026-12-14", "every 3 days", "skip_missed", "2027-01-07"),
        ("2026-12-13", "every 3 days", "after_completion", "2027-01-07"),
        ("2026-12-13", "every! 3 days", None, "2027-01-07"),
        ("2027-01-20", "weekly", "skip_missed", "2027-01-27"),
        ("2027-01-20", "weekly", "after_completion", "2027-01-11"),
        ("2026-12-01 18:00", "daily", "skip_missed", "2027-01-05T18:00:00-05:00"),
        ("2026-10-31", "monthly", "skip_missed", "2027-01-31"),
        ("2026-10-31", "monthly", "after_completion", "2027-02-04"),
        ("2026-12-03", "every thursday", "after_completion", "2027-01-07"),
        ("2026-12-01", "FREQ=DAILY;COUNT=5", "skip_missed", None),
        ("2026-12-01", "FREQ=DAILY;COUNT=5", "after_completion", "2027-01-05"),
        ("2026-12-01", "FREQ=WEEKLY;UNTIL=20270110", "after_completion", None),
    ],
)
def test_where_the_next_one_falls(tasks, due, recurrence, mode, next_due):
    done = tasks.complete_task(task_id=made(tasks, due, recurrence, mode))
    assert (done["next"] or {}).get("due_date") == next_due
    assert ("series ends here" in warned(done)) == (next_due is None)


def test_a_missed_bill_is_still_owed(tasks):
    done = tasks.complete_task(task_id=made(tasks, "2026-11-01", "monthly", amount="900 EUR"))
    assert done["next"]["due_date"] == "2026-12-01"
    assert "already past" in warned(done)


def test_skipping_moves_the_task_on_and_completes_nothing(tasks):
    bins = made(tasks, "2027-01-05", "weekly", "skip_missed")
    skipped = tasks.complete_task(task_id=bins, skip=True)
    assert [(each["id"], each["status"], each["due_date"]) for each in tasks.list_tasks()["data"]] == [
        (bins, "pending", "2027-01-12")
    ]
    tasks.undo_change(skipped["change_id"])
    assert tasks.complete_task(task_id=bins)["next"]["due_date"] == "2027-01-12"


def test_only_a_task_with_a_next_date_can_be_skipped(tasks):
    once = tasks.create_task(title="Once", due_date="2027-01-05")["data"]["id"]
    for task_id in (once, made(tasks, "2027-01-05", "FREQ=DAILY;COUNT=1")):
        result = tasks.backend.call("complete_task", {"task_id": task_id, "skip": True}, tasks.caller)
        assert not result["success"]
        assert tasks.get_task(task_id=task_id)["data"]["version"] == 1


@pytest.mark.parametrize(("mode", "steps"), [("skip_missed", 2), ("after_completion", 2), ("every_date", 0)])
def test_a_checklist_comes_back_open(tasks, mode, steps):
    review = made(tasks, "2027-01-04", "weekly", mode)
    tasks.create_task(title="Inbox", parent_id=review, status="completed", due_date="2027-01-03")
    tasks.create_task(title="Desk", parent_id=review)

    done = tasks.complete_task(task_id=review)

    again = tasks.get_task(task_id=done["next"]["id"])["subtasks"]
    assert [(each["title"], each.get("status", "pending"), each.get("due_date")) for each in again] == [
        ("Inbox", "pending", "2027-01-10"),
        ("Desk", "pending", None),
    ][:steps]
    assert tasks.undo_change(done["change_id"])["skipped"] == []
    assert sorted(titles(tasks.list_tasks())) == ["Desk", "Inbox", "Plants"]
    assert len(tasks.get_task(task_id=tasks.complete_task(task_id=review)["next"]["id"])["subtasks"]) == steps


def test_ending_a_series_by_accident_is_warned_of(tasks):
    assert "series ends here" in warned(tasks.delete_task(task_id=made(tasks, "2027-01-05", "weekly")))
    assert "warnings" not in tasks.delete_task(task_id=tasks.create_task(title="Once")["data"]["id"])


def test_a_new_date_says_when_the_next_one_falls_and_its_advice_works(tasks):
    bill = made(tasks, "2027-01-28", "monthly", amount="40 EUR")
    moved = tasks.update_task(task_id=bill, due_date="2026-12-28")
    assert "28 Feb 2027" in warned(moved)
    assert "set its recurrence again" in warned(moved)

    tasks.update_task(task_id=bill, recurrence=moved["data"]["recurrence"])

    assert tasks.complete_task(task_id=bill)["next"]["due_date"] == "2027-01-28"


@on_sqlite_alone
@pytest.mark.parametrize(
    ("recurrence", "due", "rule"),
    [
        ("every day at 6am", "2027-01-05T06:00:00-05:00", "FREQ=DAILY"),
        ("every day at 6am 3 times", "2027-01-05T06:00:00-05:00", "FREQ=DAILY;COUNT=3"),
        ("every monday at 6am", "2027-01-11T06:00:00-05:00", "FREQ=WEEKLY;BYDAY=MO"),
        ("every day at 6am and 5pm", "2027-01-04T17:00:00-05:00", "FREQ=DAILY;BYHOUR=6,17;BYMINUTE=0"),
        ("every day at 6am starting today", "2027-01-04T06:00:00-05:00", "FREQ=DAILY"),
    ],
)
def test_a_chore_with_only_a_time_is_not_born_overdue(tasks, recurrence, due, rule):
    task = tasks.create_task(title="Pills", recurrence=recurrence)["data"]
    assert (task["due_date"], task["recurrence"]) == (due, rule)


def test_a_skip_names_the_date_that_it_left_out(tasks):
    task = made(tasks, "2027-01-05", "weekly")
    said = tasks.complete_task(task_id=task, skip=True)["message"]
    assert said == 'Skipped Tue 5 Jan 2027 of task 1, "Plants"; its due date is now Tue 12 Jan 2027.'


@on_sqlite_alone
@pytest.mark.parametrize(
    ("due", "told"),
    [
        ("2027-01-02", "Thu 7 Jan 2027 if this is done today"),
        ("2027-01-09", "Tue 12 Jan 2027 if this is done when due"),
    ],
)
def test_the_next_date_after_completion_says_what_it_counts_from(tasks, due, told):
    assert told in warned(tasks.update_task(task_id=made(tasks, "2027-01-01", "every! 3 days"), due_date=due))


def test_a_bill_that_is_created_as_paid_gets_its_next_one(tasks):
    paid = tasks.create_task(title="Paid", due_date="2027-01-01", recurrence="monthly", status="completed")
    assert paid["next"]["due_date"] == "2027-02-01"
    tasks.undo(paid)
    assert titles(tasks.list_tasks()) == []


def test_the_mode_follows_the_task_until_someone_chooses(tasks):
    task = made(tasks, "2026-12-01", "weekly")

    def mode(**changes):
        return tasks.update_task(task_id=task, **changes)["data"]["repeat_mode"]

    assert mode(amount="9 EUR") == "every_date"
    assert mode(clear=["amount"]) == "skip_missed"
    assert mode(recurrence="monthly") == "every_date"
    assert mode(repeat_mode="every_date", recurrence="daily") == "every_date"
    task = tasks.complete_task(task_id=task)["next"]["id"]
    assert mode(title="Ferns") == "every_date"
    assert mode(clear=["repeat_mode"]) == "skip_missed"


@on_sqlite_alone
@pytest.mark.parametrize(
    ("due", "recurrence", "said"),
    [
        ("2026-12-20", "weekly", "; skipped Sun 27 Dec 2026, Sun 3 Jan 2027; the next"),
        ("2026-12-01", "daily", "; skipped 34 dates, from Wed 2 Dec 2026 to Mon 4 Jan 2027; the next"),
        ("2026-12-01", "FREQ=DAILY;COUNT=2", "; skipped Wed 2 Dec 2026."),
        ("2027-01-04", "daily", "due Mon 4 Jan 2027; the next"),
    ],
)
def test_a_completion_names_the_dates_that_it_skips(tasks, due, recurrence, said):
    assert said in tasks.complete_task(task_id=made(tasks, due, recurrence))["message"]


def test_a_chore_that_was_brought_forward_does_not_come_again_that_week(tasks):
    bins = made(tasks, "2027-01-05", "weekly")
    tasks.update_task(task_id=bins, due_date="today")
    assert tasks.complete_task(task_id=bins)["next"]["due_date"] == "2027-01-12"


@on_sqlite_alone
@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize(
    ("due", "recurrence", "ticked", "next_due"),
    [
        ("2027-01-03 21:00", "daily", "02:57", "2027-01-04T21:00"),
        ("2026-12-30 21:00", "daily", "09:00", "2027-01-04T21:00"),
        ("2027-01-03 21:00", "daily", "09:01", "2027-01-05T21:00"),
        ("2027-01-04 21:00", "daily", "02:57", "2027-01-05T21:00"),
        ("2026-12-30 08:00", "daily", "07:00", "2027-01-05T08:00"),
        ("2026-12-28 21:00", "weekly", "02:57", "2027-01-11T21:00"),
        ("2026-12-30", "daily", "02:57", "2027-01-05"),
        ("2027-01-03", "daily", "00:20", "2027-01-04"),
    ],
)
def test_a_late_tick_counts_for_the_nearer_time(tasks, due, recurrence, ticked, next_due, skip):
    tasks.time.now = datetime.fromisoformat(f"2027-01-04T{ticked}-05:00")
    result = tasks.complete_task(task_id=made(tasks, due, recurrence), skip=skip)
    assert (result["next"] or result["data"])["due_date"][:16] == next_due

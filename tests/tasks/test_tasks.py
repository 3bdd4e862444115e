from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.services import on_sqlite_alone, open_tools, titles
from tests.support.stack import ZONE, held_clock

FULL = {
    "title": "Pay rent",
    "description": "By transfer",
    "status": "in_progress",
    "priority": "high",
    "due_date": "2027-01-04T07:00:00-05:00",
    "start_date": "2027-01-02",
    "duration_minutes": 15,
    "project": "Home",
    "tags": ["money"],
    "parent_id": 1,
    "recurrence": "FREQ=WEEKLY",
    "amount": "84.20 EUR",
    "calendar_visible": False,
}
OTHER = {
    "title": "x",
    "description": "x",
    "status": "pending",
    "priority": "low",
    "due_date": "2027-02-01T10:00:00-05:00",
    "start_date": "2027-01-01",
    "duration_minutes": 1,
    "project": "x",
    "tags": ["x"],
    "parent_id": 2,
    "recurrence": "FREQ=DAILY",
    "amount": "x",
    "calendar_visible": True,
}


def test_defaults(tasks):
    task = tasks.create_task(title="a")["data"]
    defaults = {"title": "a", "status": "pending", "priority": "medium", "tags": [], "calendar_visible": True}
    assert {name: task[name] for name in FULL} == dict.fromkeys(FULL) | defaults


def test_an_update_of_one_field_leaves_every_other(tasks):
    tasks.create_task(title="parent")
    tasks.create_task(title="another")
    for name, value in OTHER.items():
        before = tasks.create_task(**FULL)["data"]
        assert FULL.items() <= before.items()
        assert tasks.update_task(task_id=before["id"], **{name: value})["data"] == {**before, name: value, "version": 2}


def test_a_date_alone_keeps_the_time_and_the_rule(tasks):
    tasks.create_task(title="a", due_date="2027-01-04 07:00", recurrence="weekly")
    task = tasks.update_task(task_id=1, due_date="2027-01-08")["data"]
    assert (task["due_date"], task["recurrence"]) == ("2027-01-08T07:00:00-05:00", "FREQ=WEEKLY")
    assert tasks.update_task(task_id=1, due_date="9am")["data"]["due_date"] == "2027-01-08T09:00:00-05:00"
    assert tasks.update_task(task_id=1, clear=["time"])["data"]["due_date"] == "2027-01-08"
    assert "cleared" in tasks.refusal("update_task", task_id=1, due_date="friday 9am", clear=["time"])


def test_filters(tasks):
    tasks.create_task(title="Café run", due_date="2027-01-08", tags=["Errand"], project="Home", priority="high")
    tasks.create_task(title="late", due_date="2027-01-08 23:30", description="100% of the CAFE budget", parent_id=1)
    tasks.create_task(title="done", due_date="2027-01-01", status="completed", tags=["errand"])
    tasks.create_task(title="undated", status="in_progress", description="1000")
    tasks.create_task(title="after", due_date="2027-01-09 00:00")
    for filters, expected in (
        ({}, ["late", "Café run", "after", "undated", "done"]),
        ({"status": "open", "tag": "ERRAND"}, ["Café run"]),
        ({"status": "completed"}, ["done"]),
        ({"status": "in_progress"}, ["undated"]),
        ({"project": " home ", "priority": "high"}, ["Café run"]),
        ({"parent_id": 1}, ["late"]),
        ({"query": "cafe"}, ["late", "Café run"]),
        ({"query": "100%"}, ["late"]),
        ({"query": "%"}, ["late"]),
        ({"query": "budget late"}, ["late"]),
        ({"due_from": "2027-01-08", "due_to": "2027-01-08"}, ["late", "Café run"]),
        ({"due_from": "2027-01-09"}, ["after"]),
        ({"due_to": "2027-01-08 12:00"}, ["Café run", "done"]),
    ):
        assert titles(tasks.list_tasks(**filters)) == expected, filters
    assert "before" in tasks.refusal("list_tasks", due_from="friday", due_to="today")


def test_a_whole_day_is_overdue_once_it_ends(tasks):
    tasks.create_task(title="day", due_date="today")
    tasks.create_task(title="morning", due_date="today 9am")
    tasks.create_task(title="done", due_date="yesterday", status="completed")
    tasks.create_task(title="undated")
    for now, overdue in (((4, 9, 0), []), ((4, 23, 59), ["morning"]), ((5, 0, 0), ["morning", "day"])):
        tasks.time.now = datetime(2027, 1, *now, tzinfo=ZONE)
        assert titles(tasks.list_tasks(overdue=True)) == overdue


def test_in_another_zone_a_day_stays_and_a_time_moves(empty_database):
    url = empty_database()
    with open_tools("tasks", url) as tasks:
        tasks.create_task(title="day", due_date="2027-01-08")
        tasks.create_task(title="time", due_date="2027-01-08 15:00")
    with open_tools("tasks", url, held_clock(zone=ZoneInfo("Asia/Tokyo"))) as tasks:
        assert [task["due_date"] for task in tasks.list_tasks()["data"]] == ["2027-01-08", "2027-01-09T05:00:00+09:00"]


@pytest.mark.parametrize(("tool", "arguments"), [("complete_task", {}), ("update_task", {"status": "completed"})])
def test_completing_twice_changes_nothing(tasks, tool, arguments):
    tasks.create_task(title="a")
    done = getattr(tasks, tool)(task_id=1, **arguments)["data"]
    assert done["completed_at"] == "2027-01-04T08:00:00-05:00"
    tasks.time.now = tasks.time.now.replace(day=9)
    again = getattr(tasks, tool)(task_id=1, **arguments)
    assert (again["data"], again["undo"]) == (done, [])
    assert tasks.update_task(task_id=1, status="pending")["data"]["completed_at"] is None


def test_subtasks_go_and_come_back_with_their_parent(tasks):
    for title, parent in (("parent", None), ("child", 1), ("grandchild", 2), ("dropped", 1)):
        tasks.create_task(title=title, parent_id=parent)
    tasks.delete_task(task_id=4)
    deleted = tasks.delete_task(task_id=1)
    assert "2 subtasks" in deleted["message"]
    assert titles(tasks.list_tasks()) == []
    assert "Task 1" in tasks.refusal("update_task", "not_found", task_id=2, restore_version=1)
    tasks.undo(deleted)
    assert titles(tasks.list_tasks()) == ["parent", "child", "grandchild"]


def test_a_cycle_or_a_missing_parent_is_refused(tasks):
    tasks.create_task(title="a")
    tasks.create_task(title="b", parent_id=1)
    assert "cycle" in tasks.refusal("update_task", task_id=1, parent_id=2)
    assert "cycle" in tasks.refusal("update_task", task_id=1, parent_id=1)
    assert "parent_id" in tasks.refusal("create_task", "not_found", title="c", parent_id=9)
    tasks.update_task(task_id=2, clear=["parent_id"])
    tasks.update_task(task_id=1, parent_id=2)
    assert "cycle" in tasks.refusal("update_task", task_id=2, restore_version=1)


def test_no_version_of_a_subtask_leaves_the_trash_before_its_parent(tasks):
    tasks.create_task(title="parent")
    tasks.create_task(title="child")
    tasks.update_task(task_id=2, parent_id=1)
    tasks.delete_task(task_id=1)
    assert "Task 1" in tasks.refusal("update_task", "not_found", task_id=2, restore_version=1)


@on_sqlite_alone
def test_a_date_with_no_year_stays_near_a_coming_due_date(tasks):
    for was, meant in (("2028-03-03", "2028-03-05"), ("2026-03-03", "2027-03-05"), ("2028-09-03", "2027-03-05")):
        task_id = tasks.create_task(title="Renew", due_date=was)["data"]["id"]
        assert tasks.update_task(task_id=task_id, due_date="march 5")["data"]["due_date"] == meant


@on_sqlite_alone
def test_a_time_alone_makes_no_task_overdue_at_once(tasks):
    for text, meant in (("7am", "2027-01-05T07:00"), ("8am", "2027-01-04T08:00"), ("9am", "2027-01-04T09:00")):
        assert tasks.create_task(title="Vet", due_date=text)["data"]["due_date"][:16] == meant
    done = tasks.create_task(title="Ran", due_date="7am", status="completed")
    assert done["data"]["due_date"][:16] == "2027-01-04T07:00"


@on_sqlite_alone
def test_a_new_task_says_that_its_time_today_is_past(tasks):
    warnings = tasks.create_task(title="Vet", due_date="today 7am")["warnings"]
    assert warnings == ["Mon 4 Jan 2027 07:00 is already past."]
    for due in ("9am", "now", "today", "yesterday 7am", "2027-01-04T07:00"):
        assert "warnings" not in tasks.create_task(title="Vet", due_date=due)


@on_sqlite_alone
def test_reopening_a_recurring_task_names_its_successor(tasks):
    tasks.create_task(title="Rent", due_date="2027-01-01", recurrence="monthly")
    tasks.complete_task(task_id=1)
    [warning] = tasks.update_task(task_id=1, status="pending")["warnings"]
    assert "task 2" in warning
    assert "1 Feb 2027" in warning

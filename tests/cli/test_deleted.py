"""What the trash says of each record, and the deleted parts of series."""

import sqlite3
from contextlib import closing

import pytest

from dayloom_client.undo import undo_changes
from dayloom_contract.operations import ListDeletedOccurrences, ListTrash


def parts(stack):
    return stack.client.run(ListDeletedOccurrences())


def days(stack):
    rows = stack.client.records("list_events", start_date="2027-01-04", end_date="2027-01-10")
    return [int(row["start_time"][8:10]) for row in rows]


def undo(stack, change_id):
    report = undo_changes(stack.client, "cli", change_ids=[change_id])
    assert (report["skipped"], bool(report["undone"])) == ([], True)
    return report["change_id"]


def forget_authors(folder, service):
    """Leaves the journal as the migration of released data does."""
    with closing(sqlite3.connect(folder / "data" / f"{service}.db")) as database, database:
        database.execute("UPDATE versions SET author = NULL, change_id = NULL, part_of = NULL")
        database.execute("UPDATE records SET created_by = NULL, updated_by = NULL")


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("rule", ["daily", "FREQ=DAILY;COUNT=7"])
@pytest.mark.parametrize("start", ["2027-01-04 09:00", "2027-01-04"])
def test_each_deleted_part_comes_back_alone(stack, tmp_path, released, rule, start):
    call = stack.client.call
    call("create_event", title="Swim", start_time=start, recurrence=rule)
    call("delete_event", event_id=1, occurrence="2027-01-05", scope="this")
    call("delete_event", event_id=1, occurrence="2027-01-06", scope="this")
    call("delete_event", event_id=1, occurrence="2027-01-09", scope="following")
    call("create_event", title="Unrelated", start_time="2027-03-01 12:00")
    call("update_event", event_id=1, scope="all", location="Pool")
    if released:
        forget_authors(tmp_path, "calendar")
    found = parts(stack)
    assert [(each["occurrence"][8:10], each["scope"], each["by"]) for each in found] == [
        (day, scope, None if released else "api")
        for day, scope in (("09", "following"), ("06", "this"), ("05", "this"))
    ]
    redo = undo(stack, found[2]["change_id"])
    assert (days(stack), parts(stack)) == ([4, 5, 7, 8], found[:2])
    undo(stack, found[0]["change_id"])
    assert (days(stack), parts(stack)) == ([4, 5, 7, 8, 9, 10], found[1:2])
    undo(stack, redo)
    assert parts(stack) == found[1:]
    call("delete_event", event_id=1, scope="all")
    assert parts(stack) == []


@pytest.mark.parametrize("released", [False, True])
def test_a_split_by_an_update_is_no_deletion(stack, tmp_path, released):
    stack.client.call("create_event", title="Swim", start_time="2027-01-04 09:00", recurrence="daily")
    stack.client.call("update_event", event_id=1, occurrence="2027-01-07", scope="following", title="Run")
    if released:
        forget_authors(tmp_path, "calendar")
    assert parts(stack) == []


def test_parts_that_one_change_deleted_have_an_id_each(stack):
    stack.client.call("create_event", title="Swim", start_time="2027-01-04 09:00", recurrence="daily")
    client = stack.client.for_change("script")
    for day in ("2027-01-05", "2027-01-06"):
        client.call("delete_event", event_id=1, occurrence=day, scope="this")
    stack.client.call("update_event", event_id=1, scope="all", start_time="10:00")
    assert parts(stack)[0]["occurrence"] == "2027-01-06T10:00:00-05:00"
    undo(stack, parts(stack)[0]["change_id"])
    assert days(stack) == [4, 6, 7, 8, 9, 10]


def test_the_trash_gives_each_record_its_cause(stack, tmp_path):
    def causes():
        return {each["title"]: (each["cause"], each["by"]) for each in stack.client.run(ListTrash(service="tasks"))}

    def create(title, **more):
        return stack.client.call("create_task", title=title, **more)

    def delete(result, author):
        return stack.client.for_change(author).call("delete_task", task_id=result["data"]["id"])["change_id"]

    delete(create("Old block", source_key="plan:1"), "plan")
    delete(create("Old"), "page")
    forget_authors(tmp_path, "tasks")
    delete(create("Block"), "plan")
    delete(create("My block", source_key="plan:2"), "page")
    undo(stack, create("Mistake")["change_id"])
    undo(stack, undo(stack, delete(create("Deleted again"), "page")))
    assert causes() == {
        "Old block": ("routine", None),
        "Old": ("deleted", None),
        "Block": ("routine", "plan"),
        "My block": ("deleted", "page"),
        "Mistake": ("undone", "cli"),
        "Deleted again": ("deleted", "cli"),
    }

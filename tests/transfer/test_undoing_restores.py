import json

import pytest

from dayloom_client.undo import undo_changes
from dayloom_contract import SERVICES
from tests.support.stack import running_stack


@pytest.fixture
def user(user_of, empty_database, tmp_path):
    url = empty_database()
    urls = {f"{service}_database_url": url for service in SERVICES if url.startswith("postgres")}
    with running_stack(tmp_path / "own", **urls) as stack:
        yield user_of(stack)


def restore(user, file="all.zip"):
    return json.loads(user.run("restore", file, "--replace", "--json"))


def undo(user, change, **options):
    return undo_changes(user.client, "cli", change_ids=[change["change_id"]], **options)


def state(user, trashed=False):
    own = dict.fromkeys(("version", "updated_at", "updated_by"))
    records = [each for service in SERVICES for each in user.listed(service, trashed=trashed)]
    return sorted(({**record, **own} for record in records), key=str)


def reasons(report):
    return {each["title"]: each["reason"] for each in report["skipped"]}


def task(user, title, **fields):
    return user.call("create_task", title=title, **fields)["id"]


def test_a_restore_is_one_change_and_its_undo_can_be_undone(user):
    rent = task(user, "Rent", due_date="friday", recurrence="monthly")
    erased, revived, binned, deleted = (task(user, title) for title in ("Erased", "Revived", "Binned", "Deleted"))
    task(user, "Erased part", parent_id=erased)
    note = user.call("create_note", title="Log", content="Long " * 300)["id"]
    for each in (revived, binned):
        user.call("delete_task", task_id=each)
    user.run("backup", "all.zip")
    backed_up = state(user)

    for each in (revived, binned):
        user.call("update_task", task_id=each, restore_version=1)
    user.call("delete_task", task_id=erased)
    user.run("trash", "--empty")
    user.call("complete_task", task_id=rent)
    user.call("update_task", task_id=binned, title="Binned again")
    child = task(user, "Child")
    user.call("update_task", task_id=child, parent_id=task(user, "Parent"))
    for each in (binned, deleted, task(user, "Never wanted")):
        user.call("delete_task", task_id=each)
    user.call("update_note", note_id=note, append="More")
    user.call("create_event", title="Lunch", start_time="friday noon")
    before, trash = state(user), state(user, trashed=True)

    restored = restore(user)
    planned = undo(user, restored, dry_run=True)
    assert state(user) == backed_up
    undone = undo(user, restored)
    assert (state(user), undone["skipped"], undone["undone"]) == (before, [], planned["undone"])
    assert [each for each in state(user, trashed=True) if not each["title"].startswith("Erased")] == trash
    assert user.call("get_task", task_id=child, version=1)["parent_id"] is None
    assert list(user.titled("tasks", query="child")) == ["Child"]
    again = undo(user, restored)
    assert (again["undone"], again["skipped"]) == ([], [])

    assert (undo(user, undone)["skipped"], state(user)) == ([], backed_up)
    by_author = undo_changes(user.client, "cli", by="restore", since="today")
    assert (by_author["skipped"], state(user)) == ([], before)


def test_it_skips_what_was_changed_since_and_keeps_the_rules_between_tasks(user):
    edited, added, parent = (task(user, title) for title in ("Edited", "Added", "Parent"))
    user.run("backup", "all.zip")
    user.call("delete_task", task_id=added)
    user.run("trash", "--empty")
    user.call("update_task", task_id=edited, priority="high")
    task(user, "Orphan", parent_id=parent)
    task(user, "Keyed", source_key="key")

    restored = restore(user)
    user.call("update_task", task_id=edited, priority="low")
    user.call("delete_task", task_id=parent)
    task(user, "Part", parent_id=added)
    task(user, "Keyed anew", source_key="key")
    before, report = state(user), undo(user, restored)
    expected = {"Edited": "changed again", "Added": "subtask", "Orphan": "parent", "Keyed": "source key"}
    assert {title: expected[title] in reason for title, reason in reasons(report).items()} == dict.fromkeys(
        expected, True
    )
    assert state(user) == before


def test_a_record_gets_its_keys_back_from_one_that_the_restore_added(user):
    todo = "BEGIN:VCALENDAR\nBEGIN:VTODO\nUID:same\nSUMMARY:Imported\nEND:VTODO\nEND:VCALENDAR\n"
    task(user, "Old", source_key="key")
    user.imports("in.ics", todo)
    user.run("backup", "all.zip")
    user.wipe()
    task(user, "New", source_key="key")
    user.imports("in.ics")
    before = state(user)
    assert (undo(user, restore(user))["skipped"], state(user)) == ([], before)
    user.imports("in.ics")
    assert state(user) == before


def test_a_restore_that_cannot_be_undone_says_why_and_names_the_copy(user, user_of, stack):
    other = user_of(stack)
    task(other, "Theirs")
    other.run("backup", "other.zip")
    user.run("backup", "all.zip")
    task(user, "Mine")

    def check_refused(restored, why):
        before = state(user)
        reason = reasons(undo(user, restored))["all tasks"]
        assert (why in reason, restored["copy"] in reason, state(user)) == (True, True, before)

    check_refused(restore(user, "other.zip"), "another Dayloom")
    older = restore(user)
    task(user, "Later")
    restore(user)
    check_refused(older, "latest")


@pytest.mark.parametrize("in_trash", [False, True])
def test_emptying_the_trash_costs_the_undo_of_a_restore_only_the_records_in_it(user, in_trash):
    edited, binned = task(user, "Edited"), task(user, "Binned")
    user.run("backup", "all.zip")
    for each in (edited, binned):
        user.call("update_task", task_id=each, priority="high")
    task(user, "Later")
    before, restored = state(user), restore(user)
    if in_trash:
        user.call("delete_task", task_id=binned)

    user.run("trash", "--empty")

    skipped = undo(user, restored)["skipped"]
    assert state(user) == [each for each in before if not (in_trash and each["id"] == binned)]
    assert [(each["id"], restored["copy"] in each["reason"]) for each in skipped] == [(binned, True)] * in_trash


def test_the_undo_of_a_restore_brings_back_no_subtask_of_an_erased_task(user):
    parent = task(user, "Parent")
    user.run("backup", "all.zip")
    task(user, "Open", parent_id=parent)
    user.call("delete_task", task_id=task(user, "Binned", parent_id=parent))
    restored = restore(user)
    user.call("delete_task", task_id=parent)
    user.run("trash", "--empty")

    assert "parent" in reasons(undo(user, restored))["Open"]
    assert state(user) == []
    user.run("backup", "after.zip")
    assert "can be restored" in user.run("restore", "after.zip", "--dry-run")


def test_the_history_shows_a_restore_with_the_change_that_undoes_it(user):
    user.run("backup", "all.zip")
    task(user, "Later")
    restored = restore(user)
    assert f"{restored['change_id']}  restored all tasks from a backup\n" in user.run("history")
    assert [each["change_id"] for each in json.loads(user.run("history", "tasks", "--json"))] == [restored["change_id"]]
    undo(user, restored)
    assert "restored all tasks from a backup (undone since)" in user.run("history", "--by", "restore")

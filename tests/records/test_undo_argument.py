"""The update tools' `undo`, and the `changes` of a list's rows."""

import pytest

from dayloom_contract.results import compact
from tests.support.services import titles


def reason(tools, tool, **arguments):
    result = tools.backend.call(tool, arguments, tools.caller)
    return result.get("code"), result.get("reason")


def test_a_write_s_undo_is_one_call_and_an_undo_s_is_the_redo(tasks):
    tasks.create_task(title="Rent", due_date="friday", recurrence="monthly")
    done = tasks.complete_task(task_id=1)
    assert done["undo"] == [{"tool": "update_task", "arguments": {"task_id": 1, "undo": done["change_id"]}}]

    undone = tasks.update_task(task_id=2, undo=done["change_id"])

    assert (undone["data"]["id"], undone["data"]["trashed"]) == (2, True)
    assert [(each["id"], each["status"]) for each in tasks.list_tasks()["data"]] == [(1, "pending")]
    assert undone["message"].startswith('Undid the change. Moved to the trash: task 2, "Rent"')
    tasks.undo(undone)
    assert [(each["id"], each["status"]) for each in tasks.list_tasks()["data"]] == [(2, "pending"), (1, "completed")]


def test_an_undo_that_changes_nothing_is_no_success(tasks):
    tasks.create_task(title="Rent")
    other = tasks.create_task(title="Other")["change_id"]
    urgent = tasks.update_task(task_id=1, priority="high")["change_id"]
    renamed = tasks.update_task(task_id=1, title="Flat")["change_id"]
    tasks.by("bob").update_task(task_id=1, title="House")

    def undoing(change_id, **more):
        return reason(tasks, "update_task", task_id=1, undo=change_id, **more)

    for unknown in (other, "nonsense", " ", f"{urgent} nonsense"):
        assert undoing(unknown) == ("not_found", "no_such_change")
    assert undoing(urgent, title="Too")[0] == undoing(urgent, restore_version=1)[0] == "validation_error"
    assert undoing(urgent, expected_version=1) == ("conflict_error", "stale_version")
    assert undoing(renamed) == ("conflict_error", "undo_skipped")
    assert "last by bob" in tasks.refusal("update_task", "conflict_error", task_id=1, undo=renamed)
    assert tasks.update_task(task_id=1, undo=urgent)["diff"] == {"priority": {"from": "high", "to": "medium"}}
    assert undoing(urgent) == ("conflict_error", "already_undone")


def test_it_is_not_for_one_occurrence(calendar):
    created = calendar.create_event(title="Swim", start_time="2027-01-04 09:00", recurrence="daily")["change_id"]
    assert "occurrence" in calendar.refusal("update_event", event_id=1, undo=created, occurrence="2027-01-05")


@pytest.mark.parametrize("named", [1, 2])
def test_a_change_that_is_undone_in_part_says_so(tasks, named):
    for title in ("Kept", "Edited"):
        tasks.create_task(title=title, project="Home")
    with tasks.backend.transaction(write=True) as service:
        service.rename("project", "Home", "House")
    tasks.update_task(task_id=2, project="Garden")

    result = tasks.update_task(task_id=named, undo=service.store.change_id)

    assert result["message"].startswith("Undid only part of the change, and skipped 1 task.")
    assert (titles(result["skipped"]), '"Edited"' in result["warnings"][0]) == (["Edited"], True)
    assert [each["project"] for each in tasks.list_tasks()["data"]] == ["Home", "Garden"]
    assert tasks.undo(result)["data"]["project"] == "House"


def test_a_row_has_its_latest_ten_matching_changes(tasks):
    ann = tasks.by("ann")
    ann.create_task(title="Rent")
    for minutes in range(1, 12):
        latest = ann.update_task(task_id=1, duration_minutes=minutes)
    tasks.by("bob").update_task(task_id=1, priority="low")

    [row] = ann.list_tasks(changed_by="me", brief=True)["data"]

    assert row["changes"][0] == {
        "change_id": latest["change_id"],
        "at": "2027-01-04T08:00:00-05:00",
        "by": "ann",
        "action": "updated",
        "diff": {"duration_minutes": {"from": 10, "to": 11}},
    }
    assert (len(row["changes"]), row["more_changes"]) == (10, True)
    [row] = ann.list_tasks(changed_by="bob")["data"]
    assert (len(row["changes"]), "more_changes" in row) == (1, False)
    assert "changes" not in ann.list_tasks()["data"][0]


def test_a_list_of_changes_points_to_the_trash_only_if_that_has_some(notes):
    notes.by("ann").create_note(title="Scrap", content="x")
    notes.delete_note(note_id=1)
    assert "trashed=true" in notes.list_notes(changed_by="ann")["message"]
    for filters in ({}, {"changed_by": "bob"}, {"changed_by": "ann", "trashed": True}):
        assert "trashed=true" not in notes.list_notes(**filters)["message"]


def test_huge_changes_keep_a_page_within_its_size(notes):
    notes.create_note(title="Big", content="x")
    for letter in "abcdefghij":
        notes.update_note(note_id=1, properties=[f"name: {letter * 10_000}"])
    page = notes.list_notes(changed_since="today")
    assert (len(compact(page)) < 40_000, page["data"][0]["truncated"], len(page["data"][0]["changes"])) == (
        True,
        True,
        10,
    )


def test_only_a_routine_can_give_or_see_routine_state(tasks):
    prep = tasks.by("meeting-prep")
    assert prep.create_task(title="Prepare", routine_state="a")["data"]["routine_state"] == "a"
    for tool, arguments in (("create_task", {"title": "x"}), ("update_task", {"task_id": 1})):
        assert reason(tasks.by("cli"), tool, **arguments, routine_state="b") == ("validation_error", "unknown_argument")
    assert "routine_state" not in tasks.get_task(task_id=1)["data"]

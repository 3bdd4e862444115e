"""Authors, what a write's result says, and undo from the journal."""

from datetime import timedelta

import pytest

from tests.support.services import titles

WEEKLY = {"title": "Standup", "start_time": "2027-01-04 09:00", "recurrence": "FREQ=WEEKLY;COUNT=4"}


def ids(rows):
    return sorted(row["id"] for row in rows)


def starts(calendar):
    return [(row["start_time"][5:16], row["title"]) for row in calendar.everything("list_events")]


def test_a_write_names_its_author_its_change_and_its_diff(tasks):
    created = tasks.by("ann").create_task(title="Rent", description="a" * 500)
    updated = tasks.by("bob").update_task(task_id=1, due_date="friday", description="a" * 500 + " and more")

    assert next(iter(updated)) == "message"
    assert updated["message"].endswith("; changed description, due date.")
    assert updated["diff"]["due_date"] == {"from": None, "to": "2027-01-08"}
    assert updated["diff"]["description"] == {"from": "…" + "a" * 30, "to": "…" + "a" * 30 + " and more"}
    assert (updated["data"]["created_by"], updated["data"]["updated_by"]) == ("ann", "bob")
    assert tasks.get_task(task_id=1, version=1)["data"]["updated_by"] == "ann"
    assert len({created["change_id"], updated["change_id"], None}) == 3
    again = tasks.update_task(task_id=1, due_date="friday")
    assert (again["change_id"], again["diff"]) == (None, {})
    assert tasks.complete_task(task_id=1)["diff"]["status"] == {"from": "pending", "to": "completed"}


def test_a_list_filters_by_who_changed_what_and_gives_those_changes(tasks):
    ann, bob = tasks.by("ann"), tasks.by("bob")
    for title in ("Edited", "Shared", "Bob first", "Untouched", "Deleted"):
        ann.create_task(title=title)
    tasks.time.now += timedelta(days=1)
    for who, number in ((ann, 1), (ann, 1), (ann, 2), (bob, 2), (bob, 3), (ann, 3)):
        who.update_task(task_id=number, duration_minutes=tasks.get_task(task_id=number)["data"]["version"])
    ann.create_task(title="New")
    ann.delete_task(task_id=5)
    tasks.time.now += timedelta(days=1)

    def actions(**filters):
        rows = ann.everything("list_tasks", **filters)
        return {row["title"]: [each["action"] for each in row["changes"]] for row in rows}

    mine, once = {"changed_since": "yesterday", "changed_by": "me"}, ["updated"]
    assert actions(**mine) == {"Edited": once * 2, "Shared": once, "Bob first": once, "New": ["created"]}
    assert actions(**mine, trashed=True) == {"Deleted": ["deleted"]}
    assert actions(changed_by="bob") == {"Shared": once, "Bob first": once}
    assert actions(changed_since="today") == {}


def test_a_list_of_changed_events_is_one_of_series(calendar):
    calendar.by("ann").create_event(**WEEKLY)
    assert [len(row["changes"]) for row in calendar.everything("list_events", changed_since="today")] == [1]
    assert [len(calendar.everything("list_events", changed_by=who)) for who in ("ann", "bob")] == [4, 0]


def test_a_write_that_is_named_alone_is_undone_with_its_group(tasks):
    tasks.create_task(title="Bins", due_date="friday", recurrence="FREQ=WEEKLY")
    tasks.complete_task(task_id=1)
    assert ids(tasks.undo_change("task-1-v2")["undone"]) == [1, 2]
    assert [(each["id"], each["status"]) for each in tasks.list_tasks()["data"]] == [(1, "pending")]


def test_undo_goes_by_field_and_skips_a_field_that_has_moved_on(tasks):
    ann, bob = tasks.by("ann"), tasks.by("bob")
    created = ann.create_task(title="Rent")["change_id"]
    urgent = ann.update_task(task_id=1, priority="high")["change_id"]
    dated = ann.update_task(task_id=1, due_date="friday")["change_id"]
    bob.update_task(task_id=1, due_date="monday")

    assert ids(tasks.undo_change(urgent)["undone"]) == [1]
    for change_id in (dated, created):
        [skipped] = tasks.undo_change(change_id)["skipped"]
        assert "changed" in skipped["reason"]
    task = tasks.get_task(task_id=1)["data"]
    assert (task["priority"], task["due_date"]) == ("medium", "2027-01-04")
    again = tasks.undo_change(urgent)
    assert (again["found"], again["undone"], again["skipped"]) == (1, [], [])


def test_undo_breaks_no_rule_and_takes_no_one_elses_subtask(tasks):
    ann, bob = tasks.by("ann"), tasks.by("bob")
    created = ann.create_task(title="Trip")["change_id"]
    dated = ann.update_task(task_id=1, due_date="friday")["change_id"]
    bob.create_task(title="Tickets", parent_id=1)
    repeating = bob.update_task(task_id=1, recurrence="weekly")["change_id"]

    assert "needs a due date" in tasks.undo_change(dated)["skipped"][0]["reason"]
    tasks.undo_change(repeating, dated)
    assert '"Tickets", added by bob' in tasks.undo_change(created)["skipped"][0]["reason"]
    assert titles(tasks.list_tasks()) == ["Trip", "Tickets"]


def test_a_completion_and_its_successor_are_undone_together_or_not_at_all(tasks):
    tasks.create_task(title="Rent", due_date="friday", recurrence="monthly")
    completed = tasks.by("ann").complete_task(task_id=1)["change_id"]
    edited = tasks.by("bob").update_task(task_id=2, amount="900")["change_id"]

    assert ids(tasks.undo_change(completed)["skipped"]) == [1, 2]
    assert ids(tasks.everything("list_tasks", status="open")) == [2]
    tasks.undo_change(edited)
    assert ids(tasks.undo_change(completed)["undone"]) == [1, 2]
    assert ids(tasks.everything("list_tasks")) == ids(tasks.everything("list_tasks", status="open")) == [1]


@pytest.mark.parametrize("by_version", [False, True])
def test_a_parent_comes_back_with_its_subtasks(tasks, by_version):
    for parent_id in (None, 1, 2):
        tasks.create_task(title="Step", parent_id=parent_id)
    deleted = tasks.delete_task(task_id=1)["change_id"]
    undone = tasks.undo_change("task-1-v2" if by_version else deleted)
    assert ids(undone["undone"]) == ids(tasks.everything("list_tasks")) == [1, 2, 3]

    tasks.undo_change(undone["change_id"])
    tasks.update_task(task_id=1, restore_version=1)
    assert ids(tasks.everything("list_tasks")) == [1, 2, 3]


def test_a_cancelled_occurrence_comes_back_at_its_series_new_time_and_says_what_it_overlaps(calendar):
    ann, bob = calendar.by("ann"), calendar.by("bob")
    ann.create_event(**WEEKLY)
    cancelled = ann.delete_event(event_id=1, occurrence="2027-01-11")["change_id"]
    bob.update_event(event_id=1, occurrence="2027-01-18", title="Demo")
    bob.update_event(event_id=1, scope="all", start_time="10:00")
    bob.create_event(title="Dentist", start_time="2027-01-11 10:30")

    [warning] = calendar.undo_change(cancelled)["warnings"]

    assert warning.startswith('"Standup" overlaps event 2, "Dentist"')
    assert starts(calendar)[1:4] == [("01-11T10:00", "Standup"), ("01-11T10:30", "Dentist"), ("01-18T10:00", "Demo")]


def test_an_occurrence_that_its_series_no_longer_has_is_skipped_and_not_called_undone(calendar):
    calendar.create_event(**WEEKLY)
    cancelled = calendar.delete_event(event_id=1, occurrence="2027-01-25")["change_id"]
    calendar.update_event(event_id=1, occurrence="2027-01-18", scope="following", title="Later")
    assert ids(calendar.undo_change(cancelled)["skipped"]) == [1]


def test_a_split_series_is_joined_again_unless_its_second_half_has_been_edited(calendar):
    calendar.create_event(**WEEKLY)
    whole = starts(calendar)
    split = calendar.update_event(event_id=1, occurrence="2027-01-18", scope="following", start_time="11:00")
    edited = calendar.by("bob").update_event(event_id=2, scope="all", location="Hall")["change_id"]

    assert ids(calendar.undo_change(split["change_id"])["skipped"]) == [1, 2]
    assert len(starts(calendar)) == 4
    calendar.undo_change(edited, split["change_id"])
    assert starts(calendar) == whole


def test_an_overlap_that_is_allowed_or_restored_is_a_warning(calendar):
    calendar.create_event(title="Gym", start_time="friday 9am")
    calendar.delete_event(event_id=1)
    assert "warnings" not in calendar.create_event(title="Dentist", start_time="friday 9am", allow_overlap=True)
    restored = calendar.update_event(event_id=1, restore_version=1)
    allowed = calendar.create_event(title="Call", start_time="friday 9:30am", allow_overlap=True)
    assert ['overlaps event 2, "Dentist"' in restored["warnings"][0], len(allowed["warnings"])] == [True, 2]

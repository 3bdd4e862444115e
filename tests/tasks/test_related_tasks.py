"""Subtasks that follow their parent, tasks that wait for others, and one call for several tasks."""

import pytest

from dayloom_errors import plain_of
from tests.support.services import titles


def add(tasks, title, **fields):
    return tasks.create_task(title=title, **fields)["data"]["id"]


def refused(tasks, tool, **arguments):
    before = tasks.everything("list_tasks")
    result = tasks.backend.call(tool, arguments, tasks.caller)
    assert tasks.everything("list_tasks") == before
    return result["reason"], result["field"]


def states(tasks, field="status"):
    return {each["title"]: each[field] for each in tasks.list_tasks(brief=False)["data"]}


def test_subtasks_are_completed_and_reopened_with_their_parent(tasks):
    add(tasks, "Trip")
    add(tasks, "Pack", parent_id=1, status="in_progress")
    add(tasks, "Socks", parent_id=2)
    tasks.complete_task(task_id=add(tasks, "Book", parent_id=1))
    before = states(tasks)

    done = tasks.complete_task(task_id=1)

    assert (set(states(tasks).values()), "completed 2 subtasks" in done["message"]) == ({"completed"}, True)
    tasks.undo(done)
    assert states(tasks) == before
    tasks.update_task(task_id=1, status="completed")
    tasks.update_task(task_id=1, status="pending")
    assert states(tasks) == before


@pytest.mark.parametrize("recurrence", ["weekly", "monthly"])
def test_a_checklist_has_one_open_set_and_keeps_its_order(tasks, recurrence):
    parent = add(tasks, "Review", due_date="today", recurrence=recurrence)
    tasks.undo(tasks.complete_task(task_id=parent))
    add(tasks, "File", parent_id=parent, waits_for=[add(tasks, "Sort", parent_id=parent)])
    add(tasks, "Water", parent_id=parent, due_date="today", recurrence="daily")
    tasks.undo(tasks.complete_task(task_id=parent))
    for _ in range(3):
        parent = tasks.complete_task(task_id=parent)["next"]["id"]
    assert sorted(titles(tasks.list_tasks(status="open"))) == ["File", "Review", "Sort", "Water"]
    assert sorted(titles(tasks.list_tasks(parent_id=parent, only="startable"))) == ["Sort", "Water"]


def test_a_bill_that_repeats_outlasts_its_parent(tasks):
    add(tasks, "Flat")
    add(tasks, "Rent", parent_id=1, due_date="2026-11-01", recurrence="monthly", amount="900 EUR")
    add(tasks, "Air it", parent_id=1, due_date="today", recurrence="daily")
    assert len(tasks.complete_task(task_id=1)["warnings"]) == 2
    assert states(tasks) == {"Flat": "completed", "Rent": "pending", "Air it": "completed"}


def test_another_spelling_of_a_project_moves_no_subtask(tasks):
    add(tasks, "Stamps", parent_id=add(tasks, "Cards", project="home"), project="Errands")
    tasks.update_task(task_id=1, project="Home")
    assert states(tasks, "project") == {"Cards": "Home", "Stamps": "Errands"}


def test_subtasks_follow_to_another_project(tasks):
    add(tasks, "Trip", project="Home")
    add(tasks, "Socks", parent_id=add(tasks, "Pack", parent_id=1), project="Home")
    before = states(tasks, "project")
    moved = tasks.update_task(task_id=1, project="Travel")
    assert set(states(tasks, "project").values()) == {"Travel"}
    tasks.undo(moved)
    assert states(tasks, "project") == before


def test_a_task_is_blocked_while_one_that_it_waits_for_is_open(tasks):
    review, budget = add(tasks, "Review"), add(tasks, "Budget")
    sign = tasks.create_task(title="Sign", waits_for=[review, budget, review])["data"]
    assert (sign["waits_for"], sign["blocked"]) == ([review, budget], True)
    tasks.complete_task(task_id=review)
    assert titles(tasks.list_tasks(only="startable")) == ["Budget"]
    deleted = tasks.delete_task(task_id=budget)
    assert "blocked" not in tasks.update_task(task_id=sign["id"], waits_for=[budget])["data"]
    tasks.undo(deleted)
    assert [each.get("blocked") for each in tasks.list_tasks(status="open", brief=True)["data"]] == [None, True]
    assert tasks.update_task(task_id=sign["id"], clear=["waits_for"])["data"]["waits_for"] == []


def open_ones(tasks):
    return {each["title"]: each for each in tasks.list_tasks(status="open")["data"]}


@pytest.mark.parametrize("send_due", ["2027-01-04", "2027-01-05", "2027-01-08"])
@pytest.mark.parametrize("order", [("Draft", "Send"), ("Send", "Draft")])
def test_each_round_waits_for_its_own(tasks, order, send_due):
    add(tasks, "Draft", due_date="2027-01-05", recurrence="weekly")
    add(tasks, "Send", due_date=send_due, recurrence="weekly", waits_for=[1])
    for _ in range(2):
        tasks.complete_task(task_id=open_ones(tasks)[order[0]]["id"])
        assert open_ones(tasks)["Send"].get("blocked", False) == (order[0] == "Send")
        waited = states(tasks, "waits_for")
        tasks.undo(tasks.complete_task(task_id=open_ones(tasks)[order[1]]["id"]))
        assert states(tasks, "waits_for") == waited
        tasks.complete_task(task_id=open_ones(tasks)[order[1]]["id"])
        assert open_ones(tasks)["Send"]["waits_for"] == [open_ones(tasks)["Draft"]["id"]]
    both = tasks.complete_task(task_id=open_ones(tasks)[order[0]]["id"], also_ids=[open_ones(tasks)[order[1]]["id"]])
    assert (both["next"]["waits_for"], both.get("warnings")) == (open_ones(tasks)[order[0]]["waits_for"], None)
    assert open_ones(tasks)["Send"]["blocked"]


@pytest.mark.parametrize("skip", [False, True])
def test_a_task_that_repeats_more_often_waits_only_once_the_other_is_due(tasks, skip):
    add(tasks, "Shop", due_date="today", recurrence="every 3 days")
    cook = add(tasks, "Cook", due_date="today", recurrence="daily", waits_for=[1])
    tasks.complete_task(task_id=1)
    for is_blocked in (False, False, True):
        result = tasks.complete_task(task_id=cook, skip=skip)
        cook = (result["next"] or result["data"])["id"]
        assert open_ones(tasks)["Cook"].get("blocked", False) == is_blocked


def test_a_write_that_puts_tasks_out_of_order_says_so(tasks):
    def warned(result):
        return [plain_of(each) for each in result.get("warnings", ())]

    early = ['The task "Sign" is due before task "Review", which it waits for.']
    add(tasks, "Review", due_date="2027-01-08")
    assert warned(tasks.create_task(title="Sign", due_date="2027-01-07", waits_for=[1])) == early
    assert warned(tasks.update_task(task_id=2, priority="high")) == []
    assert warned(tasks.update_task(task_id=2, due_date="2027-01-08 09:00")) == []
    assert warned(tasks.update_task(task_id=1, also_ids=[2], due_date="2027-01-20")) == []
    assert warned(tasks.update_task(task_id=1, due_date="2027-01-21")) == early
    assert warned(tasks.update_task(task_id=2, due_date="2027-01-19")) == early
    done = ['The task "Sign" was waiting for task "Review", which is still open.']
    assert warned(tasks.complete_task(task_id=2)) == done
    assert warned(tasks.complete_task(task_id=2)) == []


def test_moving_several_warns_only_of_the_waiters_that_each_has_passed(tasks):
    near, far = add(tasks, "Near", due_date="2027-02-01"), add(tasks, "Far", due_date="2027-06-01")
    add(tasks, "Passed", due_date="2027-06-03", waits_for=[far])
    add(tasks, "Early already", due_date="2027-04-01", waits_for=[far])
    add(tasks, "Still later", due_date="2027-03-01", waits_for=[near])
    moved = tasks.update_task(task_id=near, also_ids=[far], due_date="+1 week")
    assert list(map(plain_of, moved["warnings"])) == ['The task "Passed" is due before task "Far", which it waits for.']


def test_no_route_makes_a_cycle(tasks):
    add(tasks, "c", waits_for=[add(tasks, "b", waits_for=[add(tasks, "a")])])
    assert refused(tasks, "create_task", title="d", waits_for=[9]) == ("not_found", "waits_for")
    for other in (1, 3):
        assert refused(tasks, "update_task", task_id=1, waits_for=[other]) == ("cycle", "waits_for")
    cleared = tasks.update_task(task_id=2, clear=["waits_for"])
    tasks.update_task(task_id=1, waits_for=[3])
    assert refused(tasks, "update_task", task_id=2, restore_version=1) == ("cycle", "waits_for")
    assert refused(tasks, "update_task", task_id=2, undo=cleared["change_id"]) == ("undo_skipped", "undo")


def test_an_undo_makes_no_cycle_through_a_task_that_one_call_wrote_twice(tasks):
    add(tasks, "Step", parent_id=add(tasks, "Parent"), waits_for=[add(tasks, "Other")])
    both = tasks.update_task(task_id=1, also_ids=[3], project="Moved", clear=["waits_for"])
    tasks.update_task(task_id=2, waits_for=[3])
    assert refused(tasks, "update_task", task_id=1, undo=both["change_id"]) == ("undo_skipped", "undo")


def test_going_back_looks_for_a_cycle_only_if_it_adds_a_wait(tasks, monkeypatch):
    monkeypatch.setattr("dayloom_tasks.waits._MOST_FOLLOWED", 1)
    last = add(tasks, "d", waits_for=[add(tasks, "c", waits_for=[add(tasks, "b", waits_for=[add(tasks, "a")])])])
    assert tasks.undo(tasks.update_task(task_id=last, title="e"))["data"]["title"] == "d"
    assert tasks.update_task(task_id=last, restore_version=2)["data"]["title"] == "e"


def test_an_undo_keeps_what_it_has_come_to_wait_for_since(tasks):
    tasks.create_task(title="a", also_titles=["b", "c"])
    first = tasks.update_task(task_id=3, waits_for=[1])
    tasks.update_task(task_id=3, waits_for=[1, 2])
    assert tasks.undo(first)["data"]["waits_for"] == [2]


def test_several_tasks_are_created_once_and_undone_together(tasks):
    call = {"title": "Milk", "also_titles": [" Eggs", "Tea"], "project": "Shop", "source_key": "k"}
    made, again = tasks.create_task(**call), tasks.create_task(**call)
    assert [(each["title"], each["project"]) for each in made["also"]] == [("Eggs", "Shop"), ("Tea", "Shop")]
    assert (again["created"], again["also"]) == (False, made["also"])
    assert plain_of(made["message"]) == 'Created task "Milk". Created task "Eggs". Created task "Tea".'
    assert refused(tasks, "create_task", title="a", also_titles=["b", " "])[1] == "also_titles"
    assert refused(tasks, "create_task", title="a", also_titles=["b"] * 101)[1] == "also_titles"
    tasks.undo(made)
    assert titles(tasks.list_tasks()) == []


def test_several_tasks_are_changed_whole_or_not_at_all(tasks):
    add(tasks, "a", due_date="2027-01-09")
    add(tasks, "b", due_date="2027-01-02 10:00")
    add(tasks, "c", due_date="2027-01-01", recurrence="monthly")
    before = states(tasks, "due_date")

    moved = tasks.update_task(task_id=1, also_ids=[2, 3, 1, 2], due_date="saturday")

    assert [each["due_date"] for each in moved["also"]] == ["2027-01-09T10:00:00-05:00", "2027-01-09"]
    assert [(each.reason, '"c"' in each.plain) for each in moved["warnings"]] == [("only_one_moved", True)]
    tasks.undo(moved)
    assert states(tasks, "due_date") == before
    assert refused(tasks, "update_task", task_id=1, also_ids=[3], clear=["due_date"])[1] == "due_date"
    assert refused(tasks, "update_task", task_id=1, also_ids=[2], restore_version=1)[1] == "also_ids"
    assert refused(tasks, "update_task", task_id=1, also_ids=[2])[0] == "nothing_to_change"
    assert refused(tasks, "delete_task", task_id=1, also_ids=[9]) == ("not_found", "also_ids")


@pytest.mark.parametrize("ids", [[1, 2, 3], [2, 3, 1]])
@pytest.mark.parametrize(("tool", "left"), [("complete_task", ["Bins"]), ("delete_task", [])])
def test_a_parent_and_its_subtask_may_both_be_named(tasks, tool, left, ids):
    add(tasks, "Pack", parent_id=add(tasks, "Trip"))
    add(tasks, "Bins", due_date="today", recurrence="weekly")
    result = getattr(tasks, tool)(task_id=ids[0], also_ids=ids[1:])
    assert ([each["id"] for each in result["also"]], titles(tasks.list_tasks(status="open"))) == (ids[1:], left)
    assert "nothing" not in plain_of(result["message"])
    tasks.undo(result)
    assert states(tasks) == dict.fromkeys(("Trip", "Pack", "Bins"), "pending")

"""What a session keeps, and undo."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from dayloom_agent import Agent, AgentExecutionError, AgentSession
from dayloom_client.undo import undo_changes
from dayloom_contract.results import compact
from tests.agent.helpers import add_tasks, relay, titles
from tests.support.model import call, results_in
from tests.support.systems import has_mode


def test_a_named_session_persists_privately_and_others_share_nothing(stack, agent, model, tmp_path):
    settings = stack.settings.model_copy(update={"data_dir": tmp_path / "new"})
    model.script(call("create_task", title="Pay rent"), "Added.", "Rent.", "Nothing.", "Nothing.")
    with Agent(settings, model=model.settings, clock=stack.clock) as first:
        added = AgentSession(first, "home").invoke("Add a task")
        modes = {
            path.name: has_mode(path, 0o700 if path.is_dir() else 0o600)
            for path in [tmp_path / "new", *tmp_path.glob("new/*")]
        }
    assert modes == {"new": True, "agent.locks": True, "agent.db": True}

    with Agent(settings, model=model.settings, clock=stack.clock) as second:
        assert asyncio.run(AgentSession(second, "home").atranscript()) == [{"request": "Add a task", "result": added}]
        for name in ("home", "other", None):
            AgentSession(second, name).invoke("What did I add?")

    assert ["Pay rent" in json.dumps(request["messages"]) for request in model.requests[2:]] == [
        True,
        False,
        False,
    ]


def test_old_turns_are_pruned_whole_and_their_ids_stay_known(session, model, data):
    add_tasks(data, "Pay rent")
    data.call("create_note", title="Long", content="word " * 1000)
    model.script(call("list_tasks"), "Rent.")
    session.invoke("First question")
    for number in range(8):
        model.script(call("get_note", note_id=1), "Read.")
        # The scripted server refuses a call that is parted from its result.
        assert session.invoke(f"Read it again, {number}")["status"] == "success"
    model.script(call("complete_task", task_id=1), "Done.")

    assert session.invoke("The rent is paid")["status"] == "success"

    sent = json.dumps(model.requests[-1]["messages"])
    assert "First question" not in sent
    assert "Read it again, 7" in sent
    assert len(sent) < 28_000


def test_a_last_turn_past_the_budget_keeps_its_ids_and_titles(session, model, data):
    data.call("create_note", title="Long", content="word " * 6000)
    model.script(call("get_note", note_id=1), "Read.", "Fine.")
    session.invoke("Read note 1")
    session.invoke("Thanks")
    assert results_in(model.requests[-1])[0]["data"] == [{"id": 1, "title": "Long"}]


def test_turns_sent_at_once_to_one_session_take_turns(session, model):
    model.script("One.", "Two.")

    async def both():
        await asyncio.gather(session.ainvoke("first"), session.ainvoke("second"))

    asyncio.run(both())
    assert [each["content"] for each in model.requests[1]["messages"][1:]] == ["first", "One.", "second"]


def test_a_damaged_or_newer_file_is_named_and_left_alone(stack, session):
    path = stack.settings.data_dir / "agent.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, cause in [(path.read_bytes(), "newer Dayloom"), (b"x" * 4096, "not a database")]:
        path.write_bytes(content)
        with pytest.raises(AgentExecutionError, match=cause) as raised:
            session.invoke("Hello")
        assert str(path.parent) not in str(raised.value)
        assert path.read_bytes() == content


def test_undo_reverses_a_whole_turn_once_with_no_model(session, model, data):
    data.call("create_task", title="Rent", due_date="friday", recurrence="monthly")
    data.call("create_note", title="List", content="eggs")
    data.call("create_event", title="Dentist", start_time="tomorrow 2pm")
    model.script(call("create_task", title="Earlier"), "Added.")
    session.invoke("Add a task")
    model.script(
        [call("complete_task", task_id=1), *(call("update_note", note_id=1, append=text) for text in "ab")],
        call("create_task", title="Parent"),
        [call("create_task", title="Child", parent_id=4), call("delete_event", event_id=1)],
        "Done.",
        "You are welcome.",
    )
    for text in ("Work on task 1, note 1 and event 1", "yes", "Thanks"):
        session.invoke(text)

    result = session.undo()

    assert (result["status"], result["usage"]["model_calls"]) == ("success", 0)
    assert titles(data, "task") == titles(data, "task", status="open") == ["Earlier", "Rent"]
    assert data.call("get_note", note_id=1)["data"]["content"] == "eggs"
    assert titles(data, "event") == ["Dentist"]
    assert session.undo()["reply"] == "There is nothing to undo."


def test_undo_leaves_what_someone_else_changed_and_reverses_the_rest(session, model, data):
    model.script([call("create_task", title=title) for title in ("Edited", "Given a subtask", "Untouched")], "Done.")
    session.invoke("Add three tasks")
    data.call("update_task", task_id=1, priority="high")
    data.call("create_task", title="Subtask", parent_id=2)

    result = session.undo()

    assert (result["status"], len(result["changes"])) == ("conflict_error", 1)
    assert titles(data, "task") == ["Edited", "Given a subtask", "Subtask"]


def test_undo_reverses_its_own_field_beside_someone_elses_and_is_a_change_itself(session, model, data):
    add_tasks(data, "Rent")
    model.script(call("update_task", task_id=1, priority="high"), "Done.")
    session.invoke("Make task 1 urgent")
    data.call("update_task", task_id=1, project="Home")

    [change] = session.undo()["changes"]

    task = data.call("get_task", task_id=1)["data"]
    assert (task["priority"], task["project"], task["updated_by"]) == ("medium", "Home", "agent")
    undo_changes(data, "cli", change_ids=[change["change_id"]])
    assert data.call("get_task", task_id=1)["data"]["priority"] == "high"


def test_a_file_of_format_2_still_knows_what_is_undone_and_what_is_not(stack, model, data):
    old_calls = {}
    with Agent(stack.settings, model=model.settings) as agent:
        for number, name in enumerate(("undone", "kept"), 1):
            model.script(call("create_task", title=name), "Done.")
            [undo] = AgentSession(agent, name).invoke("Add a task")["changes"][0]["undo"]
            old_calls[compact(undo["arguments"])] = compact({"task_id": number, "expected_version": 1})
        [redo] = AgentSession(agent, "undone").undo()["changes"][0]["undo"]
        old_calls[compact(redo["arguments"])] = compact({"task_id": 1, "restore_version": 2, "expected_version": 2})
    data.call(redo["tool"], **redo["arguments"])
    with closing(sqlite3.connect(stack.settings.data_dir / "agent.db")) as database, database:
        for new, old in old_calls.items():
            database.execute("UPDATE exchanges SET result = replace(result, ?, ?)", [new, old])
            database.execute("UPDATE sessions SET conversation = replace(conversation, ?, ?)", [new, old])
        database.execute("ALTER TABLE exchanges DROP COLUMN message_id")
        database.execute("PRAGMA user_version = 2")

    with Agent(stack.settings, model=model.settings) as agent:
        replies = [AgentSession(agent, name).undo()["reply"] for name in ("undone", "kept")]

    assert (replies, titles(data, "task")) == (["There is nothing to undo.", "Undone."], ["undone"])


def test_a_change_that_was_undone_elsewhere_is_no_failure(session, model, data):
    model.script(call("create_task", title="Rent"), "Done.")
    [undo] = session.invoke("Add a task")["changes"][0]["undo"]
    data.call(undo["tool"], **undo["arguments"])
    assert session.undo()["reply"] == "There is nothing to undo."


def test_the_model_s_own_undo_waits_for_a_yes_as_a_delete_does(session, model, data):
    created = data.call("create_task", title="Rent")["change_id"]
    model.script(call("update_task", task_id=1, undo=created), "Done.")

    question = session.invoke("Put task 1 back as it was")["question"]

    assert question["text"].splitlines()[1:-1] == ['- Delete the task "Rent".']
    assert titles(data, "task") == ["Rent"]
    assert (session.invoke("yes")["status"], titles(data, "task")) == ("success", [])


def test_an_undo_that_is_stopped_says_how_much_is_left(stack, model, data):
    def stop_at_an_undo(tool, body):
        if tool == "update_note":
            session.cancel()
        return body

    model.script([call("create_note", title=str(number), content="x") for number in range(15)], "Done.")
    with relay(stack, stop_at_an_undo) as (settings, _), Agent(settings, model=model.settings) as agent:
        session = AgentSession(agent)
        session.invoke("Add notes")
        lines = session.undo()["reply"].splitlines()
    assert (len(titles(data, "note")), len(lines), lines[-1]) == (14, 12, "- Not done: 4 more")


def test_an_undo_that_a_lost_service_stopped_can_be_run_again(stack, session, model, data):
    model.script([call("create_task", title="One"), call("create_note", title="Two", content="x")], "Done.")
    session.invoke("Add both")
    stack.stop("tasks")
    assert session.undo()["status"] == "connection_error"
    stack.start("tasks")

    assert [change["tool_name"] for change in session.undo()["changes"]] == ["update_task"]
    assert titles(data, "task") == titles(data, "note") == []

"""One person's whole Dayloom, as format 0001 held it. Never make it again: add a folder for a new release.

`0001/home` has the data folder's five databases, and the same records as a backup and as a PostgreSQL dump
(`pg_dump --inserts --no-owner --no-privileges`, without psql's `restrict` lines). `imported` has the files that were
imported, and `answers.json` and `sessions.json` what that release answered.
"""

import asyncio
import gzip
import json
from datetime import datetime
from pathlib import Path

import psycopg
import pytest
from click.testing import CliRunner

from dayloom.main import main
from dayloom_agent import Agent, AgentSession
from tests.released.comparing import answers_as_before, holds
from tests.support.http import request
from tests.support.model import ScriptedModel
from tests.support.stack import ZONE, eventually, held_clock, running_stack

NOW = datetime(2027, 1, 4, 19, tzinfo=ZONE)

# What has changed on purpose. CHANGELOG.md has the upgrade step of each.
REFUSED_CURSORS = {
    "WyJMaXN0Tm90ZXMiLHt9LDE3OTkxMDcyMDAsWy0xMF1d",  # Of list_notes.
    "WyJTZWFyY2hOb3RlcyIseyJxdWVyeSI6ImJ1ZGdldCJ9LDE3OTkxMDcyMDAsWzQsM11d",  # Of search_notes.
}
NEW_UNDO_CALLS = {
    '{"tool": "delete_task", "arguments": {"task_id": 14, "expected_version": 1}}': (
        '{"tool": "update_task", "arguments": {"task_id": 14, "undo": "task-14-v1"}}'
    ),
    '{"tool": "update_note", "arguments": {"note_id": 2, "restore_version": 2, "expected_version": 3}}': (
        '{"tool": "update_note", "arguments": {"note_id": 2, "undo": "note-2-v3"}}'
    ),
    '{"tool": "delete_note", "arguments": {"note_id": 6, "expected_version": 1}}': (
        '{"tool": "update_note", "arguments": {"note_id": 6, "undo": "note-6-v1"}}'
    ),
}


@pytest.fixture
def home():
    return Path(__file__).parent / "0001" / "home"


@pytest.fixture
def stack(home, tmp_path):
    (tmp_path / "data").mkdir()
    for packed in home.glob("*.db.gz"):
        (tmp_path / "data" / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    with running_stack(tmp_path / "data", held_clock(NOW)) as running:
        yield running


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def agent(stack, model):
    with Agent(stack.settings, model=model.settings, clock=stack.clock) as agent:
        yield agent


def dayloom(stack, *arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"], env=stack.environment())
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def titles(stack, tool, **filters):
    return [record["title"] for record in stack.client.records(tool, **filters)]


def assert_whole(stack, home):
    answers = json.loads((home / "answers.json").read_bytes())
    for tool, arguments, expected in (*answers["calls"], *answers["cursors"]):
        if arguments.get("cursor") in REFUSED_CURSORS:
            assert stack.client.result(tool, arguments)["field"] == "cursor"
            continue
        result = stack.client.call(tool, **arguments)
        assert answers_as_before(tool, result, expected), (tool, arguments, result)
    for arguments, expected in answers["commands"]:
        result = dayloom(stack, *arguments)
        if arguments[0] == "history":  # CHANGELOG.md has the upgrade step.
            result = [each for each in result if each["kind"] != "restore"]
        assert holds(result, expected), arguments

    before = titles(stack, "list_tasks"), titles(stack, "list_events", series=True), titles(stack, "list_notes")
    for file in (home / "imported").iterdir():
        dayloom(stack, "import", file)
    after = titles(stack, "list_tasks"), titles(stack, "list_events", series=True), titles(stack, "list_notes")
    assert after == before

    for kind, listed, fields in (
        ("task", {}, {}),
        ("event", {"series": True}, {"start_time": "2030-01-01"}),
        ("note", {}, {"content": "Text"}),
    ):
        highest = max(record["id"] for record in stack.client.records(f"list_{kind}s", **listed))
        assert stack.client.call(f"create_{kind}", title="New", **fields)["data"]["id"] > highest


def test_the_sqlite_files_open_whole(stack, home):
    assert_whole(stack, home)


def test_the_backup_restores_whole(home, tmp_path):
    with running_stack(tmp_path / "data", held_clock(NOW)) as stack:
        dayloom(stack, "restore", home / "backup.zip")
        assert_whole(stack, home)


def test_the_postgres_dump_opens_whole(home, tmp_path, postgres_server):
    url = postgres_server.new_database()
    with psycopg.connect(url) as connection:
        connection.execute(gzip.decompress((home / "postgres.sql.gz").read_bytes()))
    urls = {f"{service}_database_url": url for service in ("tasks", "calendar", "notes")}
    with running_stack(tmp_path / "data", held_clock(NOW), **urls) as stack:
        assert_whole(stack, home)


def test_the_transcripts_are_read_and_the_old_turns_undone(stack, home, agent):
    sessions = (home / "sessions.json").read_text(encoding="utf-8")
    for old, new in NEW_UNDO_CALLS.items():
        sessions = sessions.replace(old, new)
    for name, expected in json.loads(sessions).items():
        session = AgentSession(agent, name)
        assert holds(asyncio.run(session.atranscript()), expected["transcript"]), name
        assert holds(asyncio.run(session.aquestion()), expected["question"]), name

    assert AgentSession(agent, "finished").undo()["status"] == "success"
    assert "Buy milk" in titles(stack, "list_tasks", trashed=True)
    assert stack.client.call("get_note", note_id=2)["data"]["content"] == "- lentils\n- onions\n\n- café crème"

    dayloom(stack, "undo")  # The last `dayloom ask` that had no session.
    assert "Haircut" in titles(stack, "list_events", trashed=True)


def test_an_old_conversation_goes_on(agent, model):
    model.script("The plants.")
    assert AgentSession(agent, "finished").invoke("What was it again?")["reply"] == "The plants."
    assert "Only the plants are overdue." in json.dumps(model.requests[-1])


@pytest.mark.parametrize(("answer", "trash"), [("yes", {"Old budget", "旅行の計画"}), ("no", {"Old budget"})])
def test_the_waiting_approval_is_answered_and_its_turn_undone(stack, agent, model, answer, trash):
    session = AgentSession(agent, "waiting")
    model.script("As you wish.")
    assert session.invoke(answer)["question"] is None
    assert set(titles(stack, "list_notes", trashed=True)) == trash
    assert titles(stack, "list_notes").count("Kyoto") == 1  # Made before the question, and not again.

    assert session.undo()["status"] == "success"
    assert set(titles(stack, "list_notes", trashed=True)) == {"Old budget", "Kyoto"}


def test_the_routines_remember_their_last_run_and_an_erased_task(stack, tmp_path):
    stack.start("agent")

    def last_prep():
        routines = request(f"{stack.address('agent')}/api/routines").json["data"]
        return next(each["last_run"] for each in routines if each["name"] == "meeting-prep")

    assert eventually(last_prep)["at"] == "2027-01-04T18:00:00-05:00"
    stack.stop("agent")
    assert dayloom(stack, "run", "meeting-prep")["created"] == 0
    (tmp_path / "data" / "routines.db").unlink()
    assert dayloom(stack, "run", "meeting-prep")["created"] == 1


def test_the_routines_know_their_old_records(stack):
    assert [(each["task_id"], each["state"]) for each in dayloom(stack, "plan")["blocks"]] == [
        (2, "kept"),
        (2, "kept"),
        (3, "pinned"),
    ]
    assert holds(dayloom(stack, "run", "mirror"), {"created": 0, "removed": 0})

    stack.client.call("update_event", event_id=3, location="Room 5")
    dayloom(stack, "run", "meeting-prep")
    [task] = stack.client.records("list_tasks", source_key="prep:")
    lines = stack.client.call("get_task", task_id=task["id"])["data"]["description"].splitlines()
    assert [line for line in lines if line.startswith(("Where", "Print"))] == ["Where: Room 5", "Print the slides."]


def test_the_routines_adopt_their_old_records_with_one_edit_of_their_own(stack):
    events = list(stack.client.records("list_events", series=True))
    assert {
        (each["calendar"], *each["links"]) for each in events if (each["source_key"] or "").startswith("plan:")
    } == {*(("Plan", "task:2"), ("Plan", "task:3"))}
    for command in (["run", "mirror"], ["plan", "--apply"]):
        assert dayloom(stack, *command)["change_id"] is None
    assert holds(dayloom(stack, "run", "meeting-prep"), {"created": 0, "updated": 1, "removed": 0})

    stack.clock.source.now = datetime(2027, 1, 6, 8, tzinfo=ZONE)
    dayloom(stack, "run", "meeting-prep")
    [row] = stack.client.records("list_tasks", linked_to="event:3")
    task = stack.client.call("get_task", task_id=row["id"])["data"]
    assert task["updated_by"] == "meeting-prep"
    assert "Print the slides." in task["description"]
    assert "[" not in task["description"]


def test_an_imported_note_gains_its_properties_and_a_question_finds_it(stack):
    found = stack.client.call("search_notes", query="How many does the lentil soup serve?")
    assert (found["data"][0]["title"], found["data"][0]["properties"]) == ("Lentil soup", ["serves: 4"])

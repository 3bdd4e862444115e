"""A database file that is moved, replaced or damaged, and getting it back."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from dayloom_contract.operations import PauseWrites
from tests.support.services import open_tools, titles
from tests.support.stack import eventually, running_stack


def notes_in(path):
    with open_tools("notes", f"sqlite:///{path}") as notes:
        return sorted(titles(notes.list_notes()))


def spoil(path, table):
    with closing(sqlite3.connect(path)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def move(path, other):
    return path.rename(path.with_name("aside.db"))


def move_with_log(path, other):
    for each in path.parent.glob("notes.db*"):
        each.rename(each.with_name(each.name.replace("notes", "aside")))
    return path.with_name("aside.db")


def move_folder(path, other):
    return path.parent.rename(path.parent.with_name("moved")) / path.name


def replace(path, other):
    aside = move(path, other)
    other.rename(path)
    return aside


def delete_log(path, other):
    path.with_name("notes.db-wal").unlink()
    return path


@pytest.mark.parametrize("fault", [move, move_with_log, move_folder, replace, delete_log])
def test_no_write_is_taken_once_the_file_is_gone_and_earlier_ones_are_in_it(tmp_path, fault):
    path, other = tmp_path / "data/notes.db", tmp_path / "other.db"
    with open_tools("notes", f"sqlite:///{other}") as notes:
        notes.create_note(title="other", content="a")
    with open_tools("notes", f"sqlite:///{path}") as notes:
        notes.create_note(title="before", content="a")
        now_at = fault(path, other)
        assert "moved, deleted or replaced" in notes.refusal("create_note", "server_error", title="b", content="b")
    assert notes_in(now_at) == ["before"]
    if fault is replace:
        assert notes_in(path) == ["other"]


@pytest.mark.parametrize("content", [b"", b"not a database " * 10_000])
def test_no_write_is_taken_into_a_file_that_was_overwritten(tmp_path, content):
    path = tmp_path / "notes.db"
    notes_in(path)
    with open_tools("notes", f"sqlite:///{path}") as notes:
        notes.create_note(title="before", content="a")
        path.write_bytes(content)
        assert "damaged" in notes.refusal("create_note", "server_error", title="b", content="b")


def test_no_write_is_taken_once_an_older_copy_is_mixed_with_the_log(tmp_path):
    path = tmp_path / "notes.db"
    with open_tools("notes", f"sqlite:///{path}") as notes:
        notes.create_note(title="one", content="a")
    older = path.read_bytes()
    with open_tools("notes", f"sqlite:///{path}") as notes:
        notes.create_note(title="two", content="a")
    with open_tools("notes", f"sqlite:///{path}") as notes:
        notes.update_note(note_id=1, title="only in the log")
        path.write_bytes(older)
        assert "damaged" in notes.refusal("create_note", "server_error", title="b", content="b")


def test_a_file_that_is_put_back_or_only_touched_is_used_again(tmp_path):
    path = tmp_path / "notes.db"
    with open_tools("notes", f"sqlite:///{path}") as notes:
        aside = move(path, None)
        notes.refusal("create_note", "server_error", title="refused", content="a")
        aside.rename(path)
        notes.create_note(title="one", content="a")
        path.touch()
        notes.create_note(title="two", content="a")
    assert notes_in(path) == ["one", "two"]


def test_a_log_that_a_killed_service_left_without_its_file_is_kept(tmp_path):
    with open_tools("notes", f"sqlite:///{tmp_path}/live.db") as notes:
        notes.create_note(title="only in the log", content="a")
        shutil.copy(tmp_path / "live.db-wal", tmp_path / "notes.db-wal")
    assert notes_in(tmp_path / "notes.db") == []
    (kept,) = tmp_path.glob("notes.db.damaged-*-wal")
    assert b"only in the log" in kept.read_bytes()


@pytest.mark.parametrize(
    "damage", [lambda path: path.write_text("junk " * 999), lambda path: spoil(path, "tombstones")], ids=["all", "part"]
)
def test_a_damaged_service_says_so_and_one_command_brings_it_back(tmp_path, user_of, damage):
    path = tmp_path / "data/notes.db"
    with running_stack(path.parent) as stack:
        user = user_of(stack)
        user.call("create_note", title="Kept", content="a")
        user.call("create_task", title="Old")
        user.run("backup", "all.zip")
        stack.stop("notes")
        damage(path)
        damaged = path.read_bytes()
        stack.start("notes")
        user.call("create_task", title="Newer than the backup")

        state = stack.client.get("/readyz")
        assert [each.get("damaged") for each in state["services"].values()] == [None, None, True]
        assert (state["ready"], state["tools"]) == (False, 17)
        refused = stack.client.result("create_note", {"title": "Lost", "content": "a"})
        assert refused["reason"] == "damaged"
        assert "`dayloom restore BACKUP --only notes`" in refused["error"]
        assert "--only notes restores just" in user.run("restore", "all.zip", code=1)

        kept = json.loads(user.run("restore", "all.zip", "--only", "notes", "--json"))["damaged_copies"]["notes"]
        assert (path.parent / kept).read_bytes() == damaged
        assert eventually(lambda: stack.client.get("/readyz")["ready"])
        user.call("create_note", title="After", content="a")
        assert len(user.listed("tasks")) == 2
    assert notes_in(path) == ["After", "Kept"]


def test_a_restore_mends_a_file_that_was_deleted_under_its_service(stack, user_of):
    user = user_of(stack)
    user.call("create_note", title="Kept", content="a")
    user.call("create_task", title="Task")
    user.run("backup", "all.zip")
    (stack.settings.data_dir / "notes.db").unlink()
    assert stack.client.get("/readyz")["services"]["notes"]["damaged"] is True
    user.run("restore", "all.zip", "--replace")
    assert list(user.titled("notes")) == ["Kept"]


def test_postgres_keeps_a_damaged_schema(postgres_server):
    with open_tools("notes", postgres_server.new_database()) as notes:
        notes.create_note(title="Old", content="a")
        schema = notes.backend.database.start_again().split()[-1]
        assert notes.list_notes()["data"] == []
        with notes.backend.transaction(write=False) as service:
            assert "Old" in service.store.connection.exec_driver_sql(f"SELECT content FROM {schema}.records").scalar()


def test_a_restore_holds_off_other_changes_until_its_command_ends_or_dies(user):
    user.run("backup", "empty.zip")
    with user.client.for_change("restore").send(PauseWrites(service="tasks")) as response:
        lines = response.iter_lines()
        assert json.loads(next(lines))["success"]
        refused = user.client.result("create_task", {"title": "Meanwhile"})
        assert (refused["reason"], refused["outcome"]) == ("restoring", "not_applied")
        assert user.listed("tasks") == []
        assert "Another restore is running" in user.run("restore", "empty.zip", code=1)
    assert eventually(lambda: user.client.result("create_task", {"title": "Afterwards"})["success"])


def test_what_only_a_routine_wrote_does_not_count_as_data(user):
    user.call("create_event", title="Dentist", start_time="2027-01-05 09:00")
    user.run("backup", "all.zip")
    user.wipe()
    user.client.for_change("mirror").call("create_event", title="Tax", start_time="2027-01-08", source_key="mirror:1")
    user.run("restore", "all.zip", "--only", "calendar")
    assert list(user.titled("calendar")) == ["Dentist"]

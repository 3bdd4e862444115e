"""A database that is full or damaged, or that cannot commit."""

import re
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support.http import call_tool
from tests.support.processes import Deployment


class Notes:
    def __init__(self, system):
        self.system = system
        self.path = system.folder / "data/notes.db"

    def call(self, name, **arguments):
        return call_tool(f"{self.system.address('notes')}/mcp", name, arguments)

    def rows(self):
        with closing(sqlite3.connect(self.path)) as connection:
            tables = ("records", "versions", "note_index", "note_tags", "terms", "counters")
            return [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]

    def check_refused(self, reason):
        before = self.rows()
        result = self.call("create_note", title="lost", content="word " * 100_000)
        assert (result["code"], reason in result["error"]) == ("server_error", True), result
        assert not any(leak in result["error"] for leak in (str(self.path.parent), "INSERT", "Traceback"))
        assert re.search(r"reference (\w+)", result["error"])[1] in self.system.log("notes")
        assert self.rows() == before
        assert self.call("get_note", note_id=1)["data"]["title"] == "kept"

    def check_recovered(self):
        assert self.call("create_note", title="after", content="a")["success"] is True
        assert self.call("search_notes", query="lost")["data"] == []


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("storage")) as system:
        system.serve("notes")
        running = Notes(system)
        running.call("create_note", title="kept", content="a")
        yield running


def test_a_full_disk(notes):
    import resource

    process = notes.system.processes["notes"].pid
    unlimited = resource.prlimit(process, resource.RLIMIT_FSIZE)
    resource.prlimit(process, resource.RLIMIT_FSIZE, (400_000, unlimited[1]))
    notes.check_refused("disk")
    resource.prlimit(process, resource.RLIMIT_FSIZE, unlimited)
    notes.check_recovered()


def test_a_failed_commit(notes):
    with closing(sqlite3.connect(notes.path)) as other:
        other.executescript(
            "CREATE TABLE trap (id REFERENCES records (id) DEFERRABLE INITIALLY DEFERRED);"
            "CREATE TRIGGER spring AFTER INSERT ON versions BEGIN INSERT INTO trap VALUES (-1); END"
        )
        notes.check_refused("could not commit")
        other.execute("DROP TRIGGER spring")
    notes.check_recovered()


def test_a_damaged_database(tmp_path):
    with Deployment(tmp_path) as system:
        system.serve("notes")
        notes = Notes(system)
        notes.call("create_note", title="a", content="a")
        system.end("notes", signal.SIGTERM)
        with closing(sqlite3.connect(notes.path)) as connection:
            (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'versions'").fetchone()
            (size,) = connection.execute("PRAGMA page_size").fetchone()
        with notes.path.open("r+b") as file:
            file.seek((page - 1) * size)
            file.write(b"\xff" * size)
        system.serve("notes")
        result = notes.call("update_note", note_id=1, title="b")
        assert (result["code"], "damaged" in result["error"], "restore" in result["error"]) == (
            "server_error",
            True,
            True,
        )
        assert notes.call("get_note", note_id=1)["data"]["title"] == "a"

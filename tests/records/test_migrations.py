import gzip
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import text

from dayloom_config.settings import Settings
from dayloom_errors import StartupError
from dayloom_files.sqlite import file_migrations, open_sqlite
from dayloom_records.backend import Backend
from dayloom_records.storage import migrations
from dayloom_tasks.definition import DEFINITION
from tests.support.services import Tools, open_tools, titles
from tests.support.stack import held_clock
from tests.support.systems import IS_WINDOWS

LATEST = migrations.revisions("tasks")[-1]


def open_next_release(url, last_statement="SELECT 1"):
    def upgrade(connection, service):
        connection.exec_driver_sql("ALTER TABLE records ADD COLUMN colour TEXT")
        connection.exec_driver_sql("UPDATE records SET content = replace(content, 'old', 'new')")
        connection.exec_driver_sql(last_statement)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(migrations, "UPGRADES", [*migrations.UPGRADES, upgrade])
        return closing(Backend(DEFINITION, Settings(_env_file=None, tasks_database_url=url), held_clock()))


@pytest.fixture
def url(empty_database):
    url = empty_database()
    with open_tools("tasks", url) as tasks:
        tasks.create_task(title="old", project="old", tags=["old"])
    return url


def test_an_older_database_is_copied_and_then_migrated(url):
    with open_next_release(url) as backend:
        assert titles(Tools(backend).list_tasks()) == ["new"]
        if url.startswith("postgres"):
            with backend.database.transaction(write=True) as connection:
                assert "old" in connection.scalar(text(f"SELECT content FROM {LATEST}_bak.records"))
                connection.execute(text(f"DROP SCHEMA {LATEST}_bak CASCADE"))
    if url.startswith("sqlite"):
        with open_tools("tasks", f"{url}.{LATEST}.bak") as copy:
            assert titles(copy.list_tasks()) == ["old"]
    with pytest.raises(StartupError, match="newer release"), open_tools("tasks", url):
        pass


def test_the_indexes_are_built_again_from_the_migrated_records(url):
    with open_next_release(url, "DELETE FROM terms") as backend:
        for name in ("project", "tag", "query"):
            assert titles(Tools(backend).list_tasks(**{name: "new"})) == ["new"]
            assert titles(Tools(backend).list_tasks(**{name: "old"})) == []
        if url.startswith("postgres"):
            with backend.database.transaction(write=True) as connection:
                connection.execute(text(f"DROP SCHEMA {LATEST}_bak CASCADE"))


KILLED_WHILE_INDEXING = """
import os, sys
from dayloom_records.storage.database import Database
from dayloom_tasks.models import Task
from dayloom_tasks.definition import DEFINITION

class Fatal(Task):
    def index_rows(self, change):
        return os._exit(9) if self.title == "Its part" else super().index_rows(change)

Database("tasks", sys.argv[1], Fatal)
"""


def released(service, folder):
    path = folder / f"{service}.db"
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / f"released/0001/{service}.db.gz").read_bytes()))
    return path


def rows(path, *queries):
    with closing(sqlite3.connect(path)) as connection:
        return [connection.execute(f"SELECT {query}").fetchall() for query in queries]


def test_a_kill_during_the_migration_loses_nothing_and_the_next_start_finishes_it(tmp_path):
    path = released("tasks", tmp_path)
    stored = ("content FROM records", "content FROM versions")
    everything = [
        f"* FROM {table}" for table in ("sqlite_master", "alembic_version", "records", "versions", "listings")
    ]
    contents, before = rows(path, *stored), rows(path, *everything)
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_INDEXING, f"sqlite:///{path}"], check=False)
    assert (killed.returncode, rows(path, *everything)) == (9, before)
    with open_tools("tasks", f"sqlite:///{path}") as tasks:
        assert [task["id"] for task in tasks.list_tasks()["data"]] == [2, 3, 1]
    assert rows(path, *stored) == contents


@pytest.mark.parametrize(
    ("service", "tool", "cursor", "rest"),
    [
        (
            "tasks",
            "list_tasks",
            "WyJMaXN0VGFza3MiLHt9LDE3OTkwNjc2MDAsWzAsMTgwMzgxNjAwMCwwLDNdXQ",
            ["Pay rent", "Pay rent"],
        ),
        (
            "calendar",
            "list_events",
            "WyJMaXN0RXZlbnRzIix7fSwxNzk5MDY3NjAwLFsxODA0MjIyODAwLDIsMF1d",
            ["Trip", "Moved", "Weekly", "Weekly"],
        ),
        ("calendar", "list_events", "WyJMaXN0RXZlbnRzIix7InNlcmllcyI6dHJ1ZX0sMTc5OTA2NzYwMCxbMCwyLDBdXQ", ["Trip"]),
    ],
)
def test_a_cursor_of_format_0001_goes_on_after_the_migration(tmp_path, service, tool, cursor, rest):
    with open_tools(service, f"sqlite:///{released(service, tmp_path)}") as tools:
        assert titles(getattr(tools, tool)(cursor=cursor)) == rest


def test_a_notes_cursor_of_format_0001_is_refused_and_not_misread(tmp_path):
    with open_tools("notes", f"sqlite:///{released('notes', tmp_path)}") as notes:
        assert (
            notes.backend.call("list_notes", {"cursor": "WyJMaXN0Tm90ZXMiLHt9LDE3OTkwNjc2MDAsWy0yXV0"})["field"]
            == "cursor"
        )


def test_a_migration_that_fails_leaves_the_database_as_it_was(url):
    with pytest.raises(StartupError, match="cannot be used"):
        open_next_release(url, "SELECT * FROM nowhere")
    with open_tools("tasks", url) as tasks:
        assert titles(tasks.list_tasks()) == ["old"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('tasks_9999')", "newer"),
        ("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('notes_0001')", "notes"),
        ("CREATE TABLE recipes (name)", "not a Dayloom database"),
    ],
)
def test_a_file_that_this_release_cannot_read_is_refused_untouched(tmp_path, script, reason):
    path = tmp_path / "tasks.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    before = path.read_bytes()
    with pytest.raises(StartupError, match=reason), open_tools("tasks", f"sqlite:///{path}"):
        pass
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_the_data_folder_may_have_any_name(tmp_path):
    settings = Settings(
        _env_file=None, data_dir=tmp_path / ("my data 100%20 #é" if IS_WINDOWS else "my data? 100%20 #é")
    )
    with closing(Backend(DEFINITION, settings, held_clock())):
        assert (settings.data_dir / "tasks.db").exists()


def test_many_may_open_a_new_file_at_once(tmp_path):
    numbered = file_migrations(lambda database: database.execute("CREATE TABLE numbers (number)"))

    def add(path, number):
        with closing(open_sqlite(path, 30, numbered)) as database:
            database.execute("INSERT INTO numbers VALUES (?)", [number])

    with ThreadPoolExecutor(8) as pool:
        for path in (tmp_path / f"{each}.db" for each in range(10)):
            list(pool.map(add, [path] * 8, range(8)))
            assert rows(path, "count(*) FROM numbers") == [[(8,)]]

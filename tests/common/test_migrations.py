import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import text

from dayloom_common.backend import Backend
from dayloom_common.results import StartupError
from dayloom_common.settings import Settings
from dayloom_tasks.tools import DEFINITION
from tests.support.services import Tools, open_tools, titles
from tests.support.stack import held_clock

NEXT_MIGRATION = """
from alembic import op

revision = "tasks_9000"
down_revision = "{previous}"


def upgrade():
    op.execute("ALTER TABLE records ADD COLUMN colour TEXT")
    op.execute("UPDATE records SET content = replace(content, 'old', 'new')")
    {last_step}
"""
LATEST = max(path.stem for path in DEFINITION.migrations.glob("tasks_*.py"))


def open_next_release(url, folder, last_step="pass"):
    migrations = shutil.copytree(DEFINITION.migrations, folder / "migrations")
    (migrations / "tasks_9000.py").write_text(NEXT_MIGRATION.format(previous=LATEST, last_step=last_step))
    settings = Settings(_env_file=None, tasks_database_url=url)
    return closing(Backend(replace(DEFINITION, migrations=migrations), settings, held_clock()))


@pytest.fixture
def url(empty_database):
    url = empty_database()
    with open_tools("tasks", url) as tasks:
        tasks.create_task(title="old")
    return url


def test_an_older_database_is_copied_and_then_migrated(url, tmp_path):
    with open_next_release(url, tmp_path) as backend:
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


def test_a_migration_that_fails_leaves_the_database_as_it_was(url, tmp_path):
    with pytest.raises(StartupError, match="cannot be used"):
        open_next_release(url, tmp_path, 'op.execute("SELECT * FROM nowhere")')
    with open_tools("tasks", url) as tasks:
        assert titles(tasks.list_tasks()) == ["old"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('tasks_9999')", "newer"),
        ("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('notes_0001')", "notes"),
        ("CREATE TABLE recipes (name)", "not a Dayloom database"),
        (None, "damaged"),
    ],
)
def test_a_file_that_this_release_cannot_read_is_refused_untouched(tmp_path, script, reason):
    path = tmp_path / "tasks.db"
    if script:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    else:
        path.write_text("not a database " * 100)
    before = path.read_bytes()
    with pytest.raises(StartupError, match=reason), open_tools("tasks", f"sqlite:///{path}"):
        pass
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_the_data_folder_may_have_any_name(tmp_path):
    settings = Settings(_env_file=None, data_dir=tmp_path / "my data? 100%20 #é")
    with closing(Backend(DEFINITION, settings, held_clock())):
        assert (settings.data_dir / "tasks.db").exists()

import gc
import os
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from dayloom_time.moments import ClockFace
from tests.support import postgres
from tests.support.processes import CONFIG_FOLDER_VARIABLES
from tests.support.services import open_tools
from tests.support.stack import running_stack
from tests.support.systems import hide_the_desktop, reason_to_skip

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
hide_the_desktop()
SHORT_TESTS = ("time", "wording", "contract", "tasks", "calendar", "notes")


@pytest.fixture(autouse=True, scope="session")
def _no_config_folder_of_the_developer(tmp_path_factory):
    """For the fixtures that outlast a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in CONFIG_FOLDER_VARIABLES:
            patch.setenv(name, str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(autouse=True)
def _no_settings_of_the_developer(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("DAYLOOM_", "LLM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DAYLOOM_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("DAYLOOM_BACKUP_SCHEDULE", "off")
    for name in CONFIG_FOLDER_VARIABLES:
        monkeypatch.setenv(name, str(tmp_path / "config"))
    monkeypatch.setattr(ClockFace, "has_twelve_hours", lambda: False)  # An earlier test's processes have set it.
    monkeypatch.setattr(ClockFace, "first_weekday", lambda: 0)
    monkeypatch.chdir(tmp_path)  # Away from any .env.


@pytest.fixture
def stack(tmp_path):
    with running_stack(tmp_path / "data") as running:
        yield running


@pytest.fixture(scope="session")
def postgres_server():
    programs = postgres.find_programs()
    if programs is None:
        assert not os.environ.get("CI"), "CI must run the PostgreSQL tests"
        pytest.skip("PostgreSQL is not installed, so the tests that use it did not run")
    with postgres.running_postgres(programs) as server:
        yield server


@pytest.fixture(scope="session")
def _postgres_url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def empty_database(request, tmp_path):
    """Gives the URL of an empty database of each kind. Asking again ends the previous one."""
    numbers = count()

    def new_url():
        if request.param == "sqlite":
            return f"sqlite:///{tmp_path}/{next(numbers)}.db"
        postgres.wipe(url)
        return url

    url = request.getfixturevalue("_postgres_url") if request.param == "postgres" else None
    return new_url


@pytest.fixture
def tasks(empty_database):
    with open_tools("tasks", empty_database()) as tools:
        yield tools


@pytest.fixture
def calendar(empty_database):
    with open_tools("calendar", empty_database()) as tools:
        yield tools


@pytest.fixture
def notes(empty_database):
    with open_tools("notes", empty_database()) as tools:
        yield tools


def pytest_collection_modifyitems(items):
    """Workers take the files in this order.

    Going by name mixes the folders, so that tests which wait run beside tests which work. The folders of short tests
    come last, so that all workers end together.
    """
    for item in items:
        if reason := reason_to_skip(item.nodeid):
            item.add_marker(pytest.mark.skip(reason))
    items.sort(key=lambda item: (item.path.parent.name in SHORT_TESTS, item.path.name))


def pytest_collection_finish():
    """All of Dayloom and its libraries is loaded by now. Else each full collection would walk through it again."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_configure():
    gc.set_threshold(1_000_000)  # Until the tests are collected, since importing makes next to no garbage.


def pytest_addoption(parser):
    parser.addoption("--compose", action="store_true", help="run the whole system under Docker Compose")

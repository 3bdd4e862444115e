"""Versions, the trash, source keys and undo are the same in all three services."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dayloom_contract import SERVICE_OF
from dayloom_contract.operations import EmptyTrash, ListHistory
from dayloom_records.journal import history, trash
from tests.support.services import open_tools, titles

KINDS = {
    "tasks": ("task", {}),
    "calendar": ("event", {"start_time": "tomorrow 9am", "busy": False}),
    "notes": ("note", {"content": "text"}),
}


class Records:
    def __init__(self, tools, noun, required):
        self.tools, self.noun, self.required = tools, noun, required

    def call(self, verb, record_id=None, **arguments):
        name = f"{verb}_{self.noun}{'s' if verb == 'list' else ''}"
        given = self.required if verb == "create" else {f"{self.noun}_id": record_id} if record_id else {}
        return self.tools.backend.call(name, {**given, **arguments})


@pytest.fixture(params=KINDS)
def records(request, empty_database):
    with open_tools(request.param, empty_database()) as tools:
        yield Records(tools, *KINDS[request.param])


def test_each_write_is_a_version_that_can_be_read_and_restored(records):
    created = records.call("create", title="first")
    assert (created["created"], created["data"]["version"]) == (True, 1)
    assert created["data"]["created_at"] == "2027-01-04T08:00:00-05:00"
    records.call("update", 1, title="second")
    assert records.call("get", 1, version=1)["data"] == created["data"]
    assert records.call("get", 1, version=3)["code"] == "not_found"
    restored = records.call("update", 1, restore_version=1)["data"]
    assert (restored["title"], restored["version"]) == ("first", 3)


def test_a_write_that_changes_nothing_makes_no_version(records):
    records.call("create", title="same")
    result = records.call("update", 1, title="same")
    assert (result["undo"], result["data"]["version"]) == ([], 1)


def test_expected_version_compares_content(records):
    records.call("create", title="a")
    records.call("update", 1, title="b")
    for stale in (1, 9):
        assert records.call("update", 1, title="c", expected_version=stale)["code"] == "conflict_error"
        assert records.call("delete", 1, expected_version=stale)["code"] == "conflict_error"
    records.call("update", 1, title="a")
    assert records.call("delete", 1, expected_version=1)["data"] is True


def test_the_trash_keeps_a_record_until_it_is_emptied_and_its_id_for_ever(records):
    records.call("create", title="kept")
    records.call("create", title="gone")
    deleted = records.call("delete", 2)
    for verb, arguments in (("get", {}), ("delete", {}), ("update", {"title": "x"})):
        error = records.call(verb, 2, **arguments)["error"]
        assert "not found" in error
        assert "trash" in error
    assert titles(records.call("list")) == ["kept"]
    assert titles(records.call("list", trashed=True)) == ["gone"]
    assert records.call("get", 2, version=1)["data"]["title"] == "gone"
    records.tools.undo(deleted)
    assert len(records.call("list")["data"]) == 2

    records.call("delete", 2)
    with records.tools.backend.transaction(write=True) as service:
        assert trash.empty_trash(service, EmptyTrash(service=SERVICE_OF[records.noun])) == 1
    assert records.call("get", 2, version=1)["code"] == "not_found"
    assert titles(records.call("list")) == ["kept"]
    assert records.call("create", title="new")["data"]["id"] == 3


def test_a_source_key_makes_a_retry_safe(records):
    records.call("create", title="a", source_key="job:1")
    records.call("update", 1, title="edited")
    records.tools.time.now = records.tools.time.now.replace(day=20)
    again = records.call("create", title="a", source_key="job:1")
    assert (again["created"], again["undo"], again["data"]["title"]) == (False, [], "edited")

    other = records.call("create", title="b", source_key="job:1")
    assert (other["code"], other["existing"]) == ("conflict_error", {"id": 1, "version": 2, "trashed": False})
    records.call("delete", 1)
    assert records.call("create", title="a", source_key="job:1")["existing"]["trashed"] is True


def test_a_key_prefix_is_literal(records):
    for key in ("job:1", "job:😀", "JOB:3", "jo_:4", "j"):
        records.call("create", title=key, source_key=key)
    assert sorted(titles(records.call("list", source_key="job:"))) == ["job:1", "job:😀"]
    assert titles(records.call("list", source_key="jo_")) == ["jo_:4"]


def test_creates_at_once(records):
    with ThreadPoolExecutor(8) as pool:
        separate = list(pool.map(lambda number: records.call("create", title=number), range(50)))
        keyed = list(pool.map(lambda _: records.call("create", title="a", source_key="k"), range(25)))
    assert len({result["data"]["id"] for result in separate}) == 50
    assert sum(result["created"] for result in keyed) == 1
    assert len(records.call("list", limit=200)["data"]) == 51


def test_history_says_what_changed(records):
    records.call("create", title="a")
    records.call("update", 1, title="b")
    records.call("delete", 1)
    with records.tools.backend.transaction(write=False) as service:
        changes = history.history(service, ListHistory(service=SERVICE_OF[records.noun]))
    assert [(each["action"], each["changed"]) for each in changes] == [
        ("deleted", []),
        ("updated", ["title"]),
        ("created", []),
    ]

import json
import shutil
import threading
import zipfile
from pathlib import Path

import pytest

from dayloom_client.history import latest_changes
from dayloom_client.transfer import upload
from dayloom_client.undo import undo_changes
from dayloom_contract import SERVICES
from dayloom_contract.operations import EmptyTrash, GetLastChange, RestoreBackup
from dayloom_errors import DayloomError
from tests.support.stack import running_stack
from tests.support.systems import has_mode
from tests.transfer.samples import ALARM, counts, event, ics

CALENDAR = ics(event(f"DTSTART:20270105T090000|RRULE:FREQ=DAILY;COUNT=3|EXDATE:20270106T090000|{ALARM}"))


def fill(user):
    parent = user.call("create_task", title="Parent", due_date="friday", tags=["x"], source_key="key")["id"]
    user.call("create_task", title="Child", parent_id=parent)
    user.call("update_task", task_id=parent, priority="high")
    user.call("delete_task", task_id=user.call("create_task", title="Trashed")["id"])
    user.imports("in.ics", CALENDAR)
    first = user.call("create_note", title="First", content="Budgets\u2028健康")["id"]
    user.imports("Second.md", "Budget")
    user.call("update_note", note_id=first, append="Newest")
    for number in range(4):  # Long enough for its old versions to be deltas.
        user.client.for_change("claude").call("update_note", note_id=first, append=f"Entry {number} 🙂 " * 100)


def everything(user):
    return {
        "records": [user.listed(service, trashed=trashed) for service in SERVICES for trashed in (False, True)],
        "history": [
            each
            for name in SERVICES
            for each in latest_changes(user.client, [name], limit=100)
            if each["kind"] != "restore"
        ],
        "versions": [
            user.call("get_note", note_id=note["id"], version=number + 1)
            for note in user.listed("notes")
            for number in range(note["version"])
        ],
        "found": [user.call("search_notes", query="budget"), user.listed("tasks", tag="x", query="parent")],
        "feed": user.exports("calendar", "ics").read_bytes(),
    }


def rewritten(path, member, change):
    target = path.with_name("changed.zip")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(target, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, change(source.read(name)) if name == member else source.read(name))
    return target


def test_backup_wipe_restore_compare_on_each_database(user, user_of, empty_database, tmp_path):
    fill(user)
    before = everything(user)
    user.run("backup", "all.zip")

    url = empty_database()
    urls = {f"{service}_database_url": url for service in SERVICES if url.startswith("postgres")}
    with running_stack(tmp_path / "other", **urls) as stack:
        other = user_of(stack)
        assert other.run("restore", "all.zip").startswith("Restored 3 tasks, 1 event and 2 notes.\nTo undo it: ")
        assert everything(other) == before
        assert not other.client.call("create_task", title="Parent", due_date="friday", tags=["x"], source_key="key")[
            "created"
        ]
        other.run("backup", "back.zip")
        assert counts(other.imports("in.ics", CALENDAR.replace("COUNT=3", "COUNT=4"))) == (0, 1, 0, 0)
        assert counts(other.imports("tasks.csv", "title,parent\nA,B\nB,")) == (2, 0, 0, 0)
        assert counts(other.imports("new/Second.md", "Budget")) == (0, 0, 1, 0)

    user.run("restore", "back.zip", "--replace")
    assert everything(user) == before


def test_a_backup_of_a_log_is_linear_and_its_changes_can_still_be_undone(user):
    note, claude = user.call("create_note", title="Log", content="Start")["id"], user.client.for_change("claude")
    for number in range(40):
        claude.call("update_note", note_id=note, append=f"{number:04} " * 100)
    user.run("backup", "log.zip")
    with zipfile.ZipFile("log.zip") as archive:
        assert archive.getinfo("notes.jsonl").file_size < 4 * 40 * 500
    user.wipe()
    user.run("restore", "log.zip")
    assert user.call("get_note", note_id=note)["updated_by"] == "claude"
    undo_changes(user.client, "cli", change_ids=[claude.change_id])
    assert user.call("get_note", note_id=note)["content"] == "Start"


def test_a_backup_from_before_there_were_authors_restores_with_none(user):
    # A restore saves its copy beside the backup.
    user.run("restore", shutil.copy(Path(__file__).parents[1] / "released/0001/home/backup.zip", "old.zip"))
    assert {(task["created_by"], task["updated_by"]) for task in user.listed("tasks")} == {(None, None)}


def test_replacing_needs_a_flag_keeps_a_copy_and_reuses_no_id(user):
    user.run("backup", "empty.zip")
    fill(user)
    before, last = everything(user), user.listed("tasks", trashed=True)[0]["id"]

    assert "--replace" in user.run("restore", "empty.zip", code=1)
    assert "--copy-to" in user.run("restore", "empty.zip", "--replace", "--copy-to", "no/such/folder.zip", code=1)
    user.run("restore", "empty.zip", "--dry-run")
    assert everything(user) == before

    copy = json.loads(user.run("restore", "empty.zip", "--replace", "--json"))["copy"]
    assert [user.listed(service) for service in SERVICES] == [[], [], []]
    assert user.call("create_task", title="New")["id"] > last
    user.run("restore", copy, "--replace")
    assert everything(user) == before


def test_a_file_that_has_the_name_is_replaced_by_no_restores_copy_and_by_no_backup_without_a_yes(user, monkeypatch):
    user.call("create_task", title="One")
    user.run("backup", file := user.folder / "all.zip")
    user.call("create_task", title="Two")

    assert "exists" in user.run("restore", file, "--replace", "--copy-to", file, code=1)
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
    assert "Replace it?" in user.run("backup", file, code=1)
    assert "It holds 1 task" in user.run("restore", file, "--dry-run")


def test_one_service_alone(user):
    fill(user)
    user.run("backup", "notes.zip", "--only", "notes")
    user.wipe("notes")
    assert user.run("restore", "notes.zip").startswith("Restored 2 notes.\n")
    assert len(user.listed("tasks")) == 2
    assert "no backup of tasks" in user.run("restore", "notes.zip", "--only", "tasks", code=2)


@pytest.mark.parametrize(
    ("member", "change", "reason"),
    [
        ("manifest.json", lambda data: data.replace(b'backup": 1', b'backup": 2'), "newer release"),
        ("manifest.json", lambda _: b"[]", "not a Dayloom backup"),
        ("notes.jsonl", lambda data: data.replace(b"notes_0", b"notes_9"), "newer release"),
        ("notes.jsonl", lambda data: b"".join(data.splitlines(keepends=True)[:-1]), "missing"),
        ("notes.jsonl", lambda data: data[:-9], "cannot be read"),
        ("notes.jsonl", lambda data: data + data.splitlines(keepends=True)[-1], "does not fit"),
        ("notes.jsonl", lambda data: data.replace(b'"content":"[', b'"content":"[9'), "no record that this release"),
        ("notes.jsonl", lambda data: data.replace(b',\\"\\"]', b',\\"\\\\\\"\\"]'), "no record that this release"),
        ("calendar.jsonl", lambda data: data.replace(b"DAILY", b"NEVER"), "no record that this release can read"),
    ],
)
def test_a_bad_backup_changes_no_service(user, member, change, reason):
    fill(user)
    user.run("backup", "all.zip")
    user.call("create_task", title="Since")

    assert reason in user.run("restore", rewritten(user.folder / "all.zip", member, change), "--replace", code=2)
    assert "Since" in user.titled("tasks")


def test_a_damaged_file_is_refused(user):
    fill(user)
    user.run("backup", "all.zip")
    data = (user.folder / "all.zip").read_bytes()
    for damaged in (b"", data[:-30], data[:100] + bytes([data[100] ^ 1]) + data[101:]):
        assert "damaged" in user.run("restore", user.write("bad.zip", damaged), "--replace", code=2)


def test_a_write_after_the_copy_stops_the_restore(user):
    user.run("backup", "empty.zip")
    copied_at = user.client.run(GetLastChange(service="tasks"))
    user.call("create_task", title="In no copy")
    with zipfile.ZipFile("empty.zip") as archive, pytest.raises(DayloomError, match="during the restore"):
        upload(user.client, RestoreBackup(service="tasks", replacing=copied_at), archive.read("tasks.jsonl"))
    assert list(user.titled("tasks")) == ["In no copy"]


def test_a_backup_during_writes_is_consistent(user):
    task, done = user.call("create_task", title="Busy")["id"], threading.Event()

    def write():
        for minutes in range(1, 10_000):
            if done.is_set():
                return
            user.call("update_task", task_id=task, duration_minutes=minutes)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for _ in range(5):
            user.run("backup", "busy.zip", "--only", "tasks")
            assert "1 task" in user.run("restore", "busy.zip", "--dry-run")
    finally:
        done.set()
        writer.join()


async def dying_service(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200, "headers": [(b"x-records", b"2")]})
        await send({"type": "http.response.body", "body": b"{}\n", "more_body": scope["path"].endswith("back_up")})


@pytest.mark.parametrize(("calendar", "reason"), [(None, "calendar service"), (dying_service, "stopped answering")])
def test_a_failed_backup_leaves_the_last_one(tmp_path, user_of, calendar, reason):
    with running_stack(tmp_path / "data", start=("tasks", "gateway")) as stack:
        if calendar:
            stack.start("calendar", calendar)
        user = user_of(stack)
        user.run("backup", "all.zip", "--only", "tasks")
        last = (tmp_path / "all.zip").read_bytes()
        assert reason in user.run("backup", "all.zip", code=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all.zip", "data"]
    assert (tmp_path / "all.zip").read_bytes() == last
    assert has_mode(tmp_path / "all.zip")


def test_a_restore_over_partly_changed_data_gives_the_backup_exactly(user):
    fill(user)
    note = user.call("create_note", title="Kept", content="Budget")["id"]
    before = everything(user)
    user.run("backup", "all.zip")
    user.call("update_note", note_id=note, content="Quokka")
    user.call("update_note", note_id=note, content="Budget")  # Only its history differs now.
    user.call("update_task", task_id=user.titled("tasks")["Parent"]["id"], title="Quokka", tags=["y"])
    user.call("create_note", title="Quokka", content="Budget")
    user.client.run(EmptyTrash(service="tasks"))
    user.run("restore", "all.zip", "--replace")
    assert everything(user) == before
    assert user.listed("tasks", query="quokka") == user.call("search_notes", query="quokka") == []

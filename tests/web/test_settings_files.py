"""Import, export and backups on the page, over plain HTTP."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest
from lxml import html

from dayloom_files.imports import IMPORT_BYTES
from dayloom_routines.backups.daily import DailyBackups
from tests.sync.samples import meeting, todo
from tests.transfer.conftest import User
from tests.web.helpers import Visitor, made
from tests.web.settings_helpers import dropped, fields_of, text_of


@pytest.fixture(scope="module")
def site(serve):
    """The mirror writes a task's deadline a moment later, which could fall between two backups or two exports."""
    return serve(mirrors=False)


@pytest.fixture
def user(site):
    return Visitor(site)


def titles(site, kind, **filters):
    return sorted(each["title"] for each in site.client.records(f"list_{kind}s", **filters))


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def imported(user, preview, **answers):
    shown = fields_of(user.view("import/preview", **fields_of(preview) | answers))
    return user.act("import/apply", **shown | answers)


def test_a_zip_is_previewed_imported_once_as_the_command_would_and_undone(site, user, tmp_path):
    archive = zipped({"a.ics": meeting("Zipped <b>"), "b.ics": todo("Zipped task"), "photo.png": "x"})
    preview = dropped(user, {"google.zip": archive})
    events = "1 event will be added Zipped <b> 1 event in the calendar Personal"
    assert f"{events} 1 task will be added Zipped task 1 will be skipped" in text_of(preview)
    assert titles(site, "event", query="Zipped") == []

    form = fields_of(preview) | {"calendar": "Choir"}
    first, second = user.act("import/apply", **form), user.act("import/apply", **form)

    assert first["message"] == "Imported 1 event and 1 task. Skipped 1."
    assert (second["message"], second["button"]) == (f"The first try had worked. {first['message']}", first["button"])
    assert titles(site, "event", calendar=["Choir"]) == ["Zipped <b>"]
    again = User(site, tmp_path).imports("google.zip", archive)
    assert (again["created"], again["updated"], again["unchanged"]) == (0, 0, 2)
    assert user.act("history/undo", **first["button"]["values"])["message"] == "Undone."
    assert titles(site, "event", query="Zipped") == titles(site, "task", query="Zipped") == []


@pytest.mark.parametrize(
    ("name", "content", "question", "answer", "kind", "field", "value"),
    [
        ("a.csv", "title,due\nUnclear,03/04/2027\n", "day_first", "true", "task", "due_date", "2027-04-03"),
        ("b.csv", "title\nCafé\n".encode("cp1252"), "encoding", "cp1252", "task", "title", "Café"),
        (
            "c.ics",
            meeting("Zoned").replace(":20270112T", ";TZID=Nowhere:20270112T").replace("0000Z", "0000"),
            *("timezone", "Europe/Berlin", "event", "timezone", "Europe/Berlin"),
        ),
    ],
)
def test_an_ambiguous_file_raises_its_question(site, user, name, content, question, answer, kind, field, value):
    preview = dropped(user, {name: content})
    assert fields_of(preview)["asked"] == question
    assert "--" not in text_of(preview)

    assert imported(user, preview, **{question: answer})["success"]
    assert value in [each[field] for each in site.client.records(f"list_{kind}s")]


def test_an_edit_since_the_preview_stops_the_import_and_is_replaced_only_when_asked(site, user):
    imported(user, dropped(user, {"t.ics": todo("Pack", uid="pack")}))
    preview = dropped(user, {"t.ics": todo("Pack the tent", uid="pack")})
    [task] = site.client.records("list_tasks", query="Pack")
    site.client.call("update_task", task_id=task["id"], title="Pack lightly")

    refused = user.act("import/apply", **fields_of(preview))

    assert "out of date" in refused["error"]
    assert "It was edited here since, and stays as it is." in refused["form"]
    assert titles(site, "task", query="Pack") == ["Pack lightly"]
    assert imported(user, preview, overwrite="on")["message"] == "Updated 1 task."


def test_a_note_with_a_known_file_name_updates_unless_it_is_said_to_be_another(site, user):
    imported(user, dropped(user, {"Soup.md": "Lentils"}))
    assert imported(user, dropped(user, {"Soup.md": "Red lentils"}))["message"] == "Updated 1 note."
    preview = dropped(user, {"Soup.md": "Leeks"})
    assert fields_of(preview)["asked"] == "as_new"
    assert imported(user, preview, as_new="on")["message"] == "Imported 1 note."


def test_a_folder_keeps_its_folders(site, user):
    imported(user, dropped(user, {"Trips/Rome.md": "Go", "Trips/map.png": ""}, folder="Vault"))
    assert titles(site, "note", folder="Trips") == ["Rome"]


def test_what_cannot_be_taken_is_refused_in_words(user):
    declared = {"Content-Length": str(2 * IMPORT_BYTES)}  # No byte of it is sent.
    assert "limit of 100 MiB" in user.request("POST", "/page/files/upload", b"", **declared).json["error"]
    cut_short = json.dumps({"files": [{"name": "a.md", "size": 9}]}).encode() + b"\nabc"
    assert "did not arrive whole" in user.request("POST", "/page/files/upload", cut_short).json["error"]
    assert "not a kind of file" in dropped(user, {"a.pdf": "x"}).json["error"]
    assert "not a Dayloom backup" in dropped(user, {"a.zip": zipped({"a.md": "x"})}, query="?backup").json["error"]
    assert "no longer has that file" in user.act("import/apply", upload="0" * 12)["error"]


def test_a_file_may_be_larger_than_a_form(user):
    assert "over the limit of" in text_of(dropped(user, {"Long.md": "word " * 2**21}))


def test_each_export_is_the_commands(site, user, tmp_path):
    made(site, "event", title="Only here", start_time="2027-06-01 10:00", calendar="Wörk/2")
    for service, kind in (("tasks", "csv"), ("tasks", "ics"), ("calendar", "ics"), ("notes", "json")):
        expected = User(site, tmp_path).run("export", service, "--format", kind, "-o", "-")
        assert user.view("files/export", service=service, format=kind).text.split() == expected.split()
    one = user.view("files/export", service="calendar", format="ics", calendar="Wörk/2")
    assert one.text.count("BEGIN:VEVENT") == 1
    assert one.headers["Content-Disposition"].endswith("dayloom-W%C3%B6rk-2-2027-01-04.ics")
    assert user.view("files/export", service="calendar", format="ics", calendar="None such").json["error"]
    made(site, "note", title="Exported", content="Text")
    notes = user.view("files/export", service="notes", format="markdown").body
    assert "nothing new" in text_of(dropped(user, {"notes.zip": notes}))


def test_a_backup_is_made_downloaded_restored_once_and_undone(site, user):
    made(site, "task", title="Before the backup")
    assert user.act("backups/make")["message"].endswith("dayloom-daily-20270104-080000.zip.")
    assert user.act("backups/make")["message"].startswith("Nothing has changed")
    name = "dayloom-daily-20270104-080000.zip"
    made(site, "task", title="After the backup")
    made(site, "note", title="After the backup", content="Text")

    for confirmation in (
        user.view("backups/confirm", name=name),
        dropped(user, {"mine.zip": user.view("files/backup", name=name).body}),
    ):
        form = fields_of(confirmation) | {"notes": ""}
        first, second = user.act("backups/restore", **form), user.act("backups/restore", **form)
        assert first["button"] == second["button"]
        assert titles(site, "task", query="backup") == ["Before the backup"]
        assert "After the backup" in titles(site, "note")
        assert user.act("history/undo", **first["button"]["values"])["message"] == "Undone."
        assert len(titles(site, "task", query="backup")) == 2
    assert text_of(user.view("backups/list")).count("Before a restore") == 4


def test_the_undo_of_a_restore_asks_about_later_changes_and_takes_back_only_those_shown(serve, tmp_path):
    user = Visitor(site := serve())
    User(site, tmp_path).run("backup", "empty.zip")
    made(site, "task", title="Mine")
    confirmation = dropped(user, {"empty.zip": (tmp_path / "empty.zip").read_bytes()})
    undo = user.act("backups/restore", **fields_of(confirmation))["button"]["values"]
    made(site, "task", title="Shown <b>")

    def answer(question):
        return user.act("history/undo", **dict(html.fromstring(question).xpath("//form")[0].form_values()))

    first = user.act("history/undo", **undo)["form"]
    assert 'Added the task "Shown <b>"' in text_of(first)
    assert text_of(user.view("history/since", by="restore", **{"from": "today"})) == text_of(first)
    made(site, "task", title="Not shown")
    second = answer(first)["form"]
    assert ("Not shown" in second, titles(site, "task")) == (True, ["Not shown", "Shown <b>"])

    redo = answer(second)["button"]["values"]
    assert titles(site, "task") == ["Mine"]
    assert answer(second)["message"] == "It was undone already."
    assert user.act("history/undo", **redo)["message"] == "Redone."
    assert titles(site, "task") == ["Not shown", "Shown <b>"]


@pytest.mark.parametrize("has_hash", [True, False])
def test_the_page_opens_a_copy_outside_the_backups_folder_only_by_its_hash(serve, tmp_path, has_hash):
    user, commands = Visitor(site := serve()), User(site, tmp_path)
    made(site, "task", title="Early")
    commands.run("backup", "all.zip")
    made(site, "task", title="Mine")
    restored = json.loads(commands.run("restore", "all.zip", "--replace", "--json"))
    (folder := site.settings.data_dir / "backups").mkdir(exist_ok=True)

    if not has_hash:  # As Dayloom 0.1 left it.
        with closing(sqlite3.connect(site.settings.data_dir / "tasks.db")) as database, database:
            database.execute("UPDATE restores SET copy_sha256 = NULL")
        assert user.act("history/undo", change_id=restored["change_id"])["reason"] == "copy_missing"
        shutil.move(restored["copy"], folder)
    assert user.act("history/undo", change_id=restored["change_id"])["success"]
    assert titles(site, "task") == ["Early", "Mine"]
    kept = [len(list(each.glob("dayloom-before-restore-*"))) for each in (Path(restored["copy"]).parent, folder)]
    assert kept == ([1, 1] if has_hash else [0, 2])


def test_backing_up_after_damage_keeps_the_good_copy_and_the_list_tells_them_apart(serve):
    user = Visitor(site := serve())
    tasks = [made(site, "task", title=title) for title in "ab"]
    DailyBackups(site.settings.data_dir, None).run(site.client)
    for task in tasks:
        site.client.call("delete_task", task_id=task["id"])
        user.act("backups/make")

    listed = html.fromstring(user.view("backups/list").text)

    holds, name = "2 tasks, 0 events and 0 notes", "dayloom-daily-20270104-080000"
    assert [[each.text for each in row] for row in listed.xpath("//*[@class='facts']")] == [
        ["Asked for", f"{holds}, 2 of them in the trash", f"{name}-3.zip"],
        ["Asked for", f"{holds}, 1 of them in the trash", f"{name}-2.zip"],
        ["Daily", holds, f"{name}.zip"],
    ]
    assert len(set(listed.xpath("//button/@aria-label"))) == 6


def test_a_backup_of_an_older_release_is_listed(site, user):
    (folder := site.settings.data_dir / "backups").mkdir(exist_ok=True)
    shutil.copy(Path(__file__).parents[1] / "released/0001/home/backup.zip", folder / "dayloom-old.zip")
    assert "backup-dayloom-old.zip" in user.view("backups/list").text


def test_only_a_listed_and_whole_backup_is_given_out(site, user):
    folder = site.settings.data_dir / "backups"
    folder.mkdir(exist_ok=True)
    (folder / "dayloom-cut.zip").write_bytes(b"PK")
    for name in ("../tasks.db", str(site.settings.data_dir / "tasks.db"), "", "*", "dayloom-cut.zip"):
        assert user.request("GET", f"/page/files/backup?{urlencode({'name': name})}").json["error"]
        assert not user.act("backups/restore", name=name, ticket=f"for {name}", tasks="on")["success"]
    assert "cut" not in user.view("backups/list").text

"""A folder of Markdown files as the twin of all notes, on a real file system."""

import os
import sqlite3
import unicodedata
from contextlib import closing

import pytest
import yaml

from dayloom_contract.operations import ListHistory
from dayloom_routines.sync.folder import Folder
from tests.support.stack import eventually
from tests.support.systems import has_mode
from tests.sync.samples import NOTHING, Counts
from tests.sync.vault import SAVES, Vault

HEAD = "# Kept\nzip: 01234\ntags:\n  - a  # first\n  - b\nat: 12:30\n"
PLAN = f"---\n{HEAD}---\nOne #inline\n\nTwo\nThree"
LONG = "The roof leaks over the stairs, and the gutter needs a new bracket before winter comes.\n"


@pytest.fixture
def vault(folder_user):
    return Vault(folder_user)


def test_what_is_only_read_stays_the_same(vault):
    files = {"Plan.md": PLAN, "a/b/Empty.md": "", "100%41.md": "\ufeffx\r\n", "100A.md": "---\n{odd\n---\nORGANIZER"}
    others = {".obsidian/x.md": "", "a/.hidden.md": "", "pic.png": "", "Plan.md~": "", "4913": "", "#Plan.md#": ""}
    vault.save(files | others)
    vault.user.person("create_note", title="Mine", content="Hello")
    before = vault.state()
    assert "read 4 files" in (said := vault.add()) and "up to 1 note" in said
    assert (vault.sync(), vault.sync()) == (Counts(pulled=4, pushed=1), NOTHING)
    assert {path: each for path, each in vault.state().items() if path != "Mine.md"} == before
    plan = vault.note("Plan")
    assert (plan["tags"], plan["properties"], plan["created_by"]) == (
        ["a", "b", "inline"],
        ["zip: 01234", "at: 12:30"],
        "sync:vault",
    )
    os.utime(vault.root / "Plan.md", (1, 1))
    assert (vault.sync(), vault.note("Plan")["version"], vault.read("Mine.md")) == (NOTHING, 1, "Hello")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_changes_only_the_bytes_that_it_means_to(vault, line_end):
    def saved(text):
        return "\ufeff" + text.replace("\n", line_end)

    vault.add({"Plan.md": saved(text := PLAN)})
    (vault.root / "Plan.md").chmod(0o640)
    edits = [
        ({"find": "Two", "replace": "Two\n2"}, "Two", "Two\n2"),
        ({"append": "Four #new"}, "Three", "Three\n\nFour #new"),
        ({"find": " #inline", "replace": ""}, " #inline", ""),
        ({"add_tags": ["c"]}, "  - b\n", "  - b\n  - c\n"),
        ({"remove_tags": ["b"]}, "  - b\n", ""),
        ({"properties": ["zip: 01234", "at: 13:00", "new: x"]}, "at: 12:30\n", "at: 13:00\nnew: x\n"),
        ({"properties": ["at: 13:00", "new: x"]}, "zip: 01234\n", ""),
        ({"links": ["task:1"]}, "", ""),
    ]
    for version, (arguments, old, new) in enumerate(edits, 1):
        vault.user.assistant("update_note", note_id=1, expected_version=version, **arguments)
        assert (vault.sync().pushed, vault.read("Plan.md")) == (bool(old), saved(text := text.replace(old, new, 1)))
    assert has_mode(vault.root / "Plan.md", 0o640)


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("Text", {"tags": ["a"], "properties": ["k: v"]}, "---\nk: v\ntags: [a]\n---\nText"),
        ("---\ntags: a, b\n---\nText", {"add_tags": ["c d"]}, "---\ntags: [a, b, c d]\n---\nText"),
        ("---\ntags: [a]\n---\nText", {"clear": ["tags"]}, "Text"),
        (
            "---\nk: 1  # a\n\n# b\nz: 1\n---\nText",
            {"properties": ["k: 2", "z: 1"]},
            "---\nk: 2  # a\n\n# b\nz: 1\n---\nText",
        ),
        ("---\nj: 0\nk: 1\n# b\nz: 1\n---\nText", {"properties": ["j: 0", "z: 1"]}, "---\nj: 0\n# b\nz: 1\n---\nText"),
        ("---\ntags: [a, b]  # a\n# b\n---\nText", {"remove_tags": ["a"]}, "---\ntags: [b]  # a\n# b\n---\nText"),
        ("---\nk: v\n---\n---\na: b\n---\nText", {"clear": ["properties"]}, "---\n---\n---\na: b\n---\nText"),
        ("---\ntags: [a]\n---", {"append": "Text"}, "---\ntags: [a]\n---\nText"),
        ("---\ntitle: Old\nk: v\n---\nText", {"title": "Re: new"}, "---\ntitle: 'Re: new'\nk: v\n---\nText"),
        ("Text", {"content": "---\nk: v\n---\nNew", "tags": ["a"]}, "---\nk: v\ntags: [a]\n---\nNew"),
        ('---\n{"k": "v"}\n---\nText', {"add_tags": ["a"]}, '---\n"k": "v"\ntags: [a]\n---\nText'),
    ],
)
def test_front_matter_of_every_shape(vault, text, arguments, expected):
    vault.add({"2027.md": text})
    vault.user.person("update_note", note_id=1, **arguments)
    assert (vault.sync(), vault.files()) == (Counts(pushed=1), {"2027.md": expected})
    vault.user.person("update_note", note_id=1, append="More")
    assert (vault.sync(), vault.files()) == (Counts(pushed=1), {"2027.md": expected + "\n\nMore"})


def test_a_save_is_searchable_and_an_edit_is_on_disk_with_no_run_asked_for(syncing, monkeypatch):
    monkeypatch.setenv("DAYLOOM_SYNC_SCHEDULE", "5m")
    with syncing("folder") as user:
        vault = Vault(user)
        vault.add()
        for number, save in enumerate(SAVES):
            save(vault.root / "new/Plan.md", f"word{number}")
            found = eventually(lambda query=f"word{number}": user.client.call("search_notes", query=query)["data"], 30)
            assert [(each["id"], each["version"]) for each in found] == [(1, number + 1)]
        user.assistant("update_note", note_id=1, append="Added")
        eventually(lambda: vault.read("new/Plan.md").endswith("Added"), 30)


def test_a_renamed_or_moved_file_is_the_same_note(vault):
    vault.add({"Roof.md": LONG, "x/Same.md": "", "y/Twin.md": "", "Todo.md": "milk"})
    ids = vault.ids()
    vault.rename("Roof.md", "House/Leak.md", LONG + "Call Kim about it.\n")
    vault.rename("Todo.md", "x/Todo.md", "eggs")
    vault.rename("y", "z")
    vault.rename("x/Same.md", "x/SAME.md")
    vault.save({"Other.md": "Nothing like any of them"})
    assert (vault.sync().conflicts, vault.user.account()["held"]) == (0, [])
    old = {"House/Leak": "Roof", "x/Todo": "Todo", "z/Twin": "y/Twin", "x/SAME": "x/Same"}
    assert vault.ids() == {new: ids[was] for new, was in old.items()} | {"Other": 5}
    vault.save({"Copy.md": vault.read("House/Leak.md")})  # As Syncthing renames: the new file first.
    vault.sync()
    (vault.root / "House/Leak.md").unlink()
    vault.sync()
    assert vault.ids()["Copy"] == ids["Roof"]


def test_a_note_renamed_here_renames_its_file_and_its_links_follow(vault):
    links = "[[{0}]] ![[{0}#Costs|c]] [[{1}]] [l](./{2}.md#x) `[[Plan]]` [[Planet]]\n[[{0}]]\n```\n[[Plan]]\n```\n"
    index = '---\nup: "[[{0}]]"\n---\n' + links
    files = {"Index.md": index.format("Plan", "Work/Plan", "Work/Plan"), "Work/Plan.md": "![](../pic.png) [[Plan#Top]]"}
    vault.add(files | {"Old/Q1 plan.md": "Another"})
    note_id = vault.ids()["Work/Plan"]
    done = vault.user.assistant("update_note", note_id=note_id, title="Road map", folder="Work/2027")
    assert "1 other note" in done["message"]
    vault.sync()
    assert vault.files() == {
        "Index.md": index.format("Road map", "Work/2027/Road map", "Work/2027/Road%20map"),
        "Work/2027/Road map.md": "![](../../pic.png) [[Road map#Top]]",
        "Old/Q1 plan.md": "Another",
    }
    vault.user.assistant("update_note", **done["undo"][0]["arguments"])
    assert (vault.sync().pushed, vault.files()) == (2, files | {"Old/Q1 plan.md": "Another"})
    vault.user.assistant("update_note", note_id=note_id, title="q1 plan", folder="Old")
    vault.sync()
    assert vault.read("Old/q1 plan (2).md").startswith("---\ntitle: q1 plan\n---\n")
    assert "[[q1 plan (2)]]" in vault.read("Index.md")


def test_edits_to_different_lines_merge_and_on_the_same_line_the_file_wins(vault):
    vault.add({"Plan.md": "a\nb\nc\nd\n"})
    vault.user.assistant("update_note", note_id=1, content="ours\nb\nc\nd\n", title="New", tags=["t"])
    vault.rename("Plan.md", "x/Plan.md", "a\nb\nc\ntheirs\n")
    assert (vault.sync().conflicts, vault.files()) == (0, {"x/New.md": "---\ntags: [t]\n---\nours\nb\nc\ntheirs\n"})
    lost = vault.user.assistant("update_note", note_id=1, content="ours\nmine\nc\nkept\n")["data"]["version"]
    vault.save({"x/New.md": vault.read("x/New.md").replace("b\n", "file\n")})
    assert (vault.sync().conflicts, vault.note("New")["content"]) == (1, "ours\nfile\nc\nkept\n")
    assert vault.read("x/New.md").endswith("ours\nfile\nc\nkept\n")
    assert "mine" in vault.user.call("get_note", note_id=1, version=lost)["content"]
    assert "same lines" in vault.user.account()["conflicts"][0]["reason"]


def test_a_save_that_has_not_been_read_is_never_overwritten(vault, monkeypatch):
    vault.add({"Plan.md": "a\nb\nc\n"})
    vault.user.assistant("update_note", note_id=1, find="a", replace="ours")
    vault.user.assistant("create_note", title="New", content="Mine")
    saves, fsync = {"Plan.md": "a\nb\nC\n", "New.md": "Theirs"}, os.fsync

    def saving_meanwhile(handle):
        if list(vault.root.glob(".dayloom-*")):
            vault.save(saves)
            saves.clear()
        fsync(handle)

    monkeypatch.setattr(os, "fsync", saving_meanwhile)
    vault.sync()
    expected = {"Plan.md": "ours\nb\nC\n", "New.md": "Theirs", "New (2).md": "---\ntitle: New\n---\nMine"}
    assert (saves, vault.files(), vault.user.account()["refused"]) == ({}, expected, [])


def test_what_only_seems_deleted_deletes_nothing(vault):
    vault.add({"a.md": "a", "b.md": "b", "sub/c.md": "c"})
    user, away, ids = vault.user, vault.root.with_name("away"), vault.ids()
    user.assistant("create_note", title="Waits", content="w")
    vault.root.rename(away)
    assert "cannot be read" in user.command("run", "sync").stderr
    vault.root.mkdir()
    assert ("not mounted" in user.command("run", "sync").stderr, vault.state()) == (True, {})
    vault.root.rmdir()
    away.rename(vault.root)

    vault.rename("a.md", ".a.md.icloud")
    vault.rename("sub", ".sub")
    (vault.root / "sub").symlink_to(away)
    (vault.root / "b.md").write_bytes(b"caf\xe9")
    vault.sync()
    assert [each["reason"] for each in user.account()["refused"]] == ["It is not UTF-8 text. Save it as that."]
    vault.save({".git/index.lock": ""})
    (vault.root / "b.md").unlink()
    vault.save({"new.md": "n", ".cloud": ""})
    vault.sync()
    assert "git has not finished" in user.account()["refused"][0]["reason"]
    assert vault.ids() == ids | {"Waits": 4, "new": 5}


def test_deletes_go_to_the_trash_on_each_side_and_many_are_held(vault):
    vault.add({f"n{number}.md": f"text {number}" for number in range(30)})
    user, ids = vault.user, vault.ids()
    undo = user.assistant("delete_note", note_id=ids["n0"])["undo"][0]["arguments"]
    (vault.root / "n1.md").unlink()
    assert (vault.sync(), vault.read(".trash/n0.md"), len(vault.ids())) == (Counts(pulled=1, pushed=1), "text 0", 28)
    (latest, *_) = user.client.run(ListHistory(service="notes", limit=1))
    assert latest["by"] == "sync:vault"
    user.run("undo", "--change", latest["change_id"])
    user.assistant("update_note", **undo)
    assert (vault.sync(), len(vault.files())) == (Counts(pushed=2), 30)
    for number in range(25):
        (vault.root / f"n{number}.md").unlink()
    assert (vault.sync(), vault.ids()) == (Counts(held=25), ids)
    assert "25 were deleted in the folder" in user.run("sync", "list")
    assert (vault.sync("--discard").held, vault.files()["n7.md"], len(vault.files())) == (0, "text 7", 30)


def test_a_deleted_file_comes_back_byte_for_byte(vault):
    text = "\ufeff---\r\ntags: [ '#a',  b ]  # Mine.\r\nzip: 01234\r\n---\r\n{}\r\n"
    vault.add({f"{name}.md": text.format(name) for name in ("Here", "There", "Kept")})
    user, ids = vault.user, vault.ids()
    user.assistant("update_note", note_id=ids["Here"], add_tags=["c"])
    vault.sync()
    before = vault.files()
    (undo,) = user.assistant("delete_note", note_id=ids["Here"])["undo"]
    (vault.root / "There.md").unlink()
    vault.sync()
    user.run("undo", "--change", user.last_run["change_id"])
    user.assistant(undo["tool"], **undo["arguments"])
    assert (vault.sync(), vault.files()) == (Counts(pushed=2), before)

    (vault.root / "There.md").unlink()
    vault.sync()
    user.run("trash", "--empty")
    vault.sync()
    with closing(sqlite3.connect(user.stack.settings.data_dir / "notes.db")) as database:
        assert database.execute("SELECT count(*) FROM sync_items").fetchone() == (2,)


def test_names_are_safe_and_nothing_is_written_outside_or_hidden(vault):
    outside = vault.root.with_name("outside")
    outside.mkdir()
    (vault.root / "link").symlink_to(outside)
    vault.add({"Work/Café.md": "one", unicodedata.normalize("NFD", "Work/CAFÉ.md"): "two"})
    titles = ["../../up", ".hidden", "CON", 'a:b?*"<>|\\', "café", "x" * 500, "Issue #42", "dot."]
    for title in titles:
        vault.user.assistant("create_note", title=title, content="new", folder="work")
    vault.user.assistant("create_note", title="In", content="new", folder=".git/hooks")
    vault.user.assistant("create_note", title="Out", content="new", folder="link")
    vault.sync()
    stems = ["-..-up", "hidden", "_CON", "a-b-------", "café (2)", "x" * 180, "Issue -42", "dot"]
    new = {path for path, text in vault.files().items() if text.endswith("new")}
    assert (new, list(outside.iterdir())) == ({f"Work/{each}.md" for each in stems} | {"git/hooks/In.md"}, [])
    assert [each["title"] for each in vault.user.account()["refused"]] == ["Out"]
    for path in new:
        vault.save({path: vault.read(path) + " edited"})
    vault.sync()
    assert set(titles) < {each["title"] for each in vault.user.listed("notes")}


def test_notes_that_were_imported_or_synced_before_are_recognised(vault):
    user, other = vault.user, vault.root.with_name("other")
    vault.save({"Same.md": "s", "Both.md": "a\nb\nc\n", "Rewritten.md": "old", "Moved.md": LONG})
    other.mkdir()
    (other / "Todo.md").write_text("From another folder")
    for folder in (vault.root, other):
        user.run("import", folder)
    ids = vault.ids()
    user.person("update_note", note_id=ids["Both"], find="a", replace="here")
    vault.rename("Moved.md", "x/Roof.md")
    vault.add({"Both.md": "a\nb\nthere\n", "Rewritten.md": "new", "Todo.md": "milk"})
    assert (vault.read("Both.md"), vault.read("Todo (2).md")[-6:]) == ("here\nb\nthere\n", "folder")
    assert (vault.ids()["x/Roof"], len(user.listed("notes")), user.account()["conflicts"]) == (ids["Moved"], 6, [])
    user.person("create_note", title="Made here", content="m")
    vault.sync()
    before = vault.state()
    user.run("sync", "remove", "vault")
    vault.add()
    assert (vault.sync().is_settled, vault.state(), len(user.listed("notes"))) == (True, before, 7)
    user.person("create_note", title="Mine", content="one")
    user.person("update_note", note_id=ids["Same"], append="gone")
    vault.sync()
    user.run("sync", "remove", "vault")
    vault.add({"Mine.md": "other", "Same.md": "s"})
    assert (vault.note("Mine")["content"], vault.note("Same")["content"], len(vault.files())) == ("other", "s", 8)


def test_one_folder_at_a_time_and_only_when_asked(vault):
    user, other = vault.user, vault.root.with_name("other")
    assert "cannot be read" in user.command("sync", "add", "x", str(other), "--yes").stderr
    assert (
        "--yes" in user.command("sync", "add", "x", str(vault.root)).stderr,
        user.run("sync", "list", "--json").strip(),
    ) == (True, "[]")
    vault.add()
    other.mkdir()
    assert "Remove that first" in user.command("sync", "add", "x", str(other), "--yes").stderr


def test_both_sides_add_the_first_front_matter_and_one_that_is_no_yaml_gets_no_second(vault):
    vault.add({"A.md": "Text\n", "B.md": (template := "---\n<% if (x) { %>\nk: [\n---\nText")})
    for title in "AB":
        vault.user.assistant("update_note", note_id=vault.ids()[title], add_tags=["a"])
    vault.save({"A.md": "---\nk: v\n---\nText\n"})
    assert (vault.sync().conflicts, vault.files()) == (
        0,
        {"A.md": "---\nk: v\ntags: [a]\n---\nText\n", "B.md": template},
    )
    assert "cannot be changed safely" in vault.user.account()["refused"][0]["reason"]


@pytest.mark.parametrize(
    ("renames", "links", "paths"),
    [
        ({"Old/Plan": {"title": "Kim's"}}, "[[Plan]] [[Draft]] [[Why?]] [[Old/Kim's]]", ["Old/Kim's"]),
        ({"Plan": {"title": "Map"}}, "[[Map]] [[Draft]] [[Why?]] [[Old/Plan]]", ["Map"]),
        ({"Why?": {"folder": "Old"}}, "[[Plan]] [[Draft]] [[Why?]] [[Old/Plan]]", ["Old/Why?"]),
        ({"Why?": {"title": "Draft"}}, "[[Plan]] [[x/Draft]] [[Draft]] [[Old/Plan]]", ["Draft"]),
        (
            {"Plan": {"title": "Map"}, "Why?": {"title": "Plan"}},
            "[[Map]] [[Draft]] [[Plan]] [[Old/Plan]]",
            ["Map", "Plan"],
        ),
    ],
)
def test_links_stay_with_their_notes_where_names_are_shared(vault, renames, links, paths):
    index = "---\nup:\n    - '[[Old/Plan]]'\n---\n[[Plan]] [[Draft]] [[Why?]] [[Old/Plan]]"
    vault.add({f"{each}.md": each for each in ("Old/Plan", "Plan", "x/Draft", "Why?")} | {"d/Index.md": index})
    for name, change in renames.items():
        vault.user.assistant("update_note", note_id=vault.ids()[name], **change)
    vault.sync()
    vault.sync()
    assert ([vault.read(f"{each}.md") for each in paths], vault.read("d/Index.md").rpartition("\n")[2]) == (
        list(renames),
        links,
    )
    assert yaml.safe_load(vault.read("d/Index.md").split("---")[1]) == {"up": [links.rpartition("] ")[2]]}


def test_the_same_text_counts_before_the_same_name_and_a_freed_name_is_used_again(vault):
    vault.add({"a/Roof.md": LONG, "Untitled.md": "Some thoughts", "Plan.md": "old"})
    ids = vault.ids()
    (vault.root / "Untitled.md").unlink()
    vault.rename("a/Roof.md", "a/Leak.md")
    vault.save({"Roof.md": "Unrelated"})
    vault.sync()
    vault.user.assistant("delete_note", note_id=ids["Plan"])
    vault.user.assistant("create_note", title="Plan", content="new")
    vault.save({"Untitled.md": "x"})
    vault.sync()
    assert (vault.ids()["a/Leak"], vault.ids()["Untitled"] in ids.values()) == (ids["a/Roof"], False)
    assert (vault.read("Plan.md"), vault.read(".trash/Plan.md")) == ("new", "old")


def test_taking_back_a_read_deletes_no_file_and_a_file_deleted_since_its_import_stays_away(vault):
    vault.save({"Gone.md": "g", "Kept.md": "k #a"})
    vault.user.run("import", vault.root)
    (vault.root / "Gone.md").unlink()
    vault.add({"New.md": "n"})
    vault.user.run("undo", "--change", vault.user.last_run["change_id"])
    assert (vault.sync().held, sorted(vault.files())) == (2, ["Kept.md", "New.md"])
    done = vault.user.assistant("update_note", note_id=vault.ids()["Kept"], remove_tags=["a"], append="#b")
    assert (done["data"]["tags"], "stays" in done["warnings"][0]) == (["a", "b"], True)


def test_a_moved_note_keeps_its_link_to_the_note_beside_it(vault):
    vault.add({"P/Note.md": "[n](Sib.md)", "P/Sib.md": "p", "Q/Sib.md": "q"})
    vault.user.assistant("update_note", note_id=vault.ids()["P/Note"], folder="Q")
    vault.sync()
    assert vault.read("Q/Note.md") == "[n](../P/Sib.md)"


def test_a_file_that_was_seen_in_two_places_stays_one_note_when_that_is_edited_here(vault):
    vault.add({"Plan.md": "First\n"})
    vault.save({"Moved/Plan.md": "First\n"})
    vault.sync()
    (vault.root / "Plan.md").unlink()
    vault.user.call("update_note", note_id=1, append="Second")
    vault.sync()
    assert (vault.ids(), vault.files()) == ({"Moved/Plan": 1}, {"Moved/Plan.md": "First\n\nSecond"})


def test_a_file_that_moves_while_the_folder_is_read_stays_one_note(vault, monkeypatch):
    vault.add({"Plan.md": "First\n\nLast\n"})
    vault.save({"Plan.md": "Before\n\nFirst\n\nLast\n"})
    vault.user.call("update_note", note_id=1, append="After")
    files = Folder.files

    def then_move(folder):
        found = files(folder)
        if "Plan.md" in found and not (vault.root / "Moved").exists():
            vault.rename("Plan.md", "Moved/Plan.md")
        return found

    monkeypatch.setattr(Folder, "files", then_move)
    vault.sync()
    vault.sync()
    assert (vault.ids(), vault.files()) == ({"Moved/Plan": 1}, {"Moved/Plan.md": "Before\n\nFirst\n\nLast\n\nAfter"})

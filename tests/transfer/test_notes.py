import json
import os
import re
import shutil

import pytest

from tests.support.services import titles
from tests.transfer.samples import counts

VAULT = {
    "Home.md": "See [[Budget]].\n",
    "work/Budget.md": "---\naliases: [Money]  # for links\ntags: [work, '#q1']\n---\nNumbers\n",
    "work/Ideas.md": "",
    "work/chart.png": "",
    "work/data.csv": "title\nNot a task",
    ".obsidian/app.json": "{}",
    ".trash/Old.md": "Deleted",
}


@pytest.fixture
def vault(user):
    for name, text in VAULT.items():
        user.write(f"vault/{name}", text)
    return user.folder / "vault"


def texts(user):
    return {title: note["content"] for title, note in user.titled("notes").items()}


def test_a_vault_comes_in_and_goes_out_with_its_names_and_front_matter(user, vault):
    (vault / "link.md").symlink_to(user.write("outside.md", "Private"))
    summary = user.imports(vault)

    assert texts(user) == {"Home": "See [[Budget]].\n", "Budget": "Numbers\n", "Ideas": ""}
    assert [skip["place"] for skip in summary["skips"]] == [
        ".obsidian",
        ".trash",
        "link.md",
        "work/chart.png",
        "work/data.csv",
    ]
    (budget,) = user.call("search_notes", query="numbers", tag="q1")
    user.call("update_note", note_id=budget["id"], title="Costs", append="More")

    out = user.exports("notes", "markdown")
    text = (out / "work/Budget.md").read_text("utf-8")
    assert text.startswith("---\ntitle: Costs\ntags:\n- work\n- q1\n")
    assert text.endswith("\naliases: [Money, Budget]  # for links\n---\nNumbers\n\nMore")
    assert counts(user.imports(out)) == (0, 0, 3, 0)


@pytest.mark.parametrize(
    ("head", "tags"),
    [
        ("---\ntags:\n  - no\n  - 2027\n---\n", ["no", "2027"]),
        ("\ufeff---\r\nTags: a b, c\r\n---\r\n", ["a b", "c"]),
        ("---\ntag: a b\n---\n", ["a", "b"]),
        ("---\ntags:\n---\n", []),
        ("---\n---\n", []),
    ],
)
def test_front_matter_tags(user, head, tags):
    user.imports("Note.md", f"{head}Text")
    (note,) = user.listed("notes")
    assert (note["title"], note["tags"], note["content"]) == ("Note", tags, "Text")


@pytest.mark.parametrize("text", ["---\nNote: a: b\n---\nText", "---\nJust prose.\n---\nText", "---\nNever closed"])
def test_what_only_looks_like_front_matter_stays_in_the_text(user, text):
    user.imports("Note.md", text)
    assert texts(user) == {"Note": text}


@pytest.mark.parametrize(
    ("head", "title", "tags"),
    [
        ("title: Re: soup\ntags: [food]", "Re: soup", ["food"]),
        ("title: [Draft] soup\ntags: [#food, #a b]", "[Draft] soup", ["food", "a b"]),
        ("title: [Draft]\ntags: #food #hot", "[Draft]", ["food", "hot"]),
        ('title: "Soup" of the day\ntags:\n\t- food\n\t- a b', '"Soup" of the day', ["food", "a b"]),
        ("title: #1 soup\ntags:\n  - #food\n  - hot", "#1 soup", ["food", "hot"]),
        ("title: Soup #5 again\ntags: food", "Soup #5 again", ["food"]),
        ("title: Soup # for now\ntags: food", "Soup", ["food"]),
        pytest.param("title: Soup\nby: " + "[" * 5000, "Soup", [], id="deep"),
        ("title:Soup\ntags:food, hot", "Soup", ["food", "hot"]),
        ("title: !Hot soup\ntags: food  # for now", "!Hot soup", ["food"]),
        ("by: @ana\ntitle: 'It''s soup'\nsource: A: b\ntags: food", "It's soup", ["food"]),
    ],
)
def test_front_matter_that_is_not_quite_yaml(user, head, title, tags):
    user.imports("Note.md", f"---\n{head}\n---\nBoil")
    (note,) = user.listed("notes")
    assert (note["title"], note["tags"], note["content"]) == (title, tags, "Boil")
    for kind in ("markdown", "json"):
        assert counts(user.imports(user.exports("notes", kind))) == (0, 0, 1, 0)


def test_tags_that_are_not_text_get_a_warning(user):
    (warning,) = user.imports("Note.md", "---\ntags: [a: b, c]\n---\nBoil")["warnings"]
    assert "tags" in warning["reason"]


def test_a_note_that_cannot_be_stored_is_skipped(user):
    for name, content in {"long.md": "x" * 1_000_001, "old.md": b"Caf\xe9", "null.md": "a\0", "ok.md": "Fine"}.items():
        user.write(f"notes/{name}", content)
    summary = user.imports("notes")
    assert [skip["place"] for skip in summary["skips"]] == ["long.md", "null.md", "old.md"]
    assert texts(user) == {"ok": "Fine"}


def test_a_file_is_the_same_note_alone_in_its_folder_and_after_a_move(user, vault):
    user.imports(vault)
    assert counts(user.imports("vault/work/Budget.md", "New numbers")) == (0, 1, 0, 0)

    moved = shutil.move(vault, user.folder / "moved")
    assert counts(user.imports("moved/Home.md", "Changed after the move", "--dry-run")) == (1, 0, 0, 0)
    assert counts(user.imports(moved))[:3] == (0, 1, 2)
    assert texts(user) == {"Home": "Changed after the move", "Budget": "New numbers", "Ideas": ""}


def test_files_of_one_name_in_two_folders_are_two_notes(user):
    user.imports("work/notes/todo.md", "Report")
    user.imports("home/notes/todo.md", "Milk")
    assert sorted(note["content"] for note in user.listed("notes")) == ["Milk", "Report"]


@pytest.mark.parametrize("kind", ["markdown", "json"])
def test_no_title_escapes_the_folder_or_overwrites_a_file(user, kind):
    titles = [
        "../up",
        "/etc/x",
        "..",
        ".hidden",
        "a\\b:c",
        "CON",
        "Plan",
        "plan",
        "Plan (2)",
        "é",
        "e\u0301",
        "長" * 500,
        "a\n---\nb",
    ]
    for number, title in enumerate(titles):
        user.call("create_note", title=title, content=f"---\ntags: [x]\n---\r\n{number}\r", tags=["#1", "no", "a, b"])
    before = user.contents("notes")

    out = user.exports("notes", kind)

    assert list(user.folder.iterdir()) == [out]
    if kind == "markdown":
        assert len({path.name.casefold() for path in out.glob("[!.]*.md")}) == len(titles)
    assert counts(user.imports(out)) == (0, 0, len(titles), 0)
    user.wipe("notes")
    user.imports(out)
    assert user.contents("notes") == before


def test_markdown_is_not_written_among_other_files(user):
    user.call("create_note", title="Mine", content="New")
    mine = user.write("out/Mine.md", "Old")
    assert "new or empty folder" in user.run("export", "notes", "-o", mine.parent, code=2)
    assert mine.read_text("utf-8") == "Old"


WHOLE_VAULT = {
    "Home.md": "# Home\n\n#inbox/new, #1984, `#code`, a#b, [[Plan#Costs]] and #Café.\n\n```sh\n #comment\n```\n",
    "Work/2027/Plan.md": (
        '---\n# Mine\nowner:\n  - "[[Ann]]"\n  - Bo\nTags: [work, "#q1"]\nrating: \ncreated: 2023-09-12\n'
        "due: {{date}}\naliases:\n  - Scheme # old\nplace:\n  city: Kyoto\n---\n#Work and #urgent"
    ),
    "Work/soup.md": "---\ntitle: Re: soup\ntags: [food]\n---\nBoil",
    "People/Ann.md": "---\nplumber: Acme Pipes\nrating: 4\n---\n",
}


@pytest.fixture
def whole_vault(user):
    for name, text in {**WHOLE_VAULT, "a.png": "", "Work/b.pdf": "", ".obsidian/app.json": "{}"}.items():
        os.utime(user.write(f"vault/{name}", text), (1_600_000_000, 1_600_000_000))
    return user.folder / "vault"


def test_a_vault_keeps_its_folders_properties_tags_and_dates(user, whole_vault):
    summary = user.imports(whole_vault)

    assert [each["reason"].partition(":")[0] for each in summary["warnings"]] == ["2 attachments left out"]
    notes = user.titled("notes")
    assert {title: (note["folder"], note["tags"], note["created_at"]) for title, note in notes.items()} == {
        "Home": (None, ["inbox/new", "Café"], "2020-09-13T08:26:40-04:00"),
        "Plan": ("Work/2027", ["work", "q1", "urgent"], "2023-09-12T00:00:00-04:00"),
        "Re: soup": ("Work", ["food"], "2020-09-13T08:26:40-04:00"),
        "Ann": ("People", [], "2020-09-13T08:26:40-04:00"),
    }
    assert notes["Plan"]["properties"] == [
        *('owner: ["[[Ann]]", Bo]', "rating:", "created: 2023-09-12", "due: {{date}}"),
        *("aliases: [Scheme]", "place: {city: Kyoto}"),
    ]
    assert [note["properties"] for note in user.call("search_notes", query="Acme")] == [
        ["plumber: Acme Pipes", "rating: 4"]
    ]
    assert titles(user.client.call("get_note", note_id=notes["Ann"]["id"])["backlinks"]) == ["Plan"]


@pytest.mark.parametrize("through", [None, "markdown", "json"])
def test_an_export_is_the_same_vault_but_for_dayloom_keys(user, whole_vault, through):
    user.imports(whole_vault)
    if through:
        earlier = user.exports("notes", through)
        user.wipe("notes")
        user.imports(earlier)
    out = user.exports("notes", "markdown")
    files = {path.relative_to(out).as_posix(): path.read_text("utf-8") for path in out.rglob("*.*")}
    own_keys = r"dayloom_uid: .*\ndayloom_revision: .*\n"
    assert {name: re.sub(own_keys, "", text).removeprefix("---\n---\n") for name, text in files.items()} == WHOLE_VAULT
    assert (out / "Home.md").stat().st_mtime == 1_600_000_000
    assert counts(user.imports(out))[:3] == counts(user.imports(whole_vault))[:3] == (0, 0, 4)


@pytest.mark.parametrize("kind", ["markdown", "json"])
def test_what_was_changed_here_goes_out_and_comes_back(user, whole_vault, kind):
    user.imports(whole_vault)
    notes = user.titled("notes")
    plan = notes["Plan"]
    user.call("update_note", note_id=plan["id"], title="Goals", folder="Old", properties=[*plan["properties"], "a: 1"])
    user.call("update_note", note_id=notes["Home"]["id"], add_tags=["mine"], links=["task:3"])
    user.call("create_note", title="New", content="Text", folder="Old/2026", properties=["by: [[Ann]]"])
    before = user.contents("notes")
    out = user.exports("notes", kind)
    if kind == "markdown":
        assert "aliases:\n  - Scheme # old\n  - Plan\nplace:" in (out / "Old/Plan.md").read_text("utf-8")
    assert counts(user.imports(out)) == (0, 0, 5, 0)
    user.wipe("notes")
    user.imports(out)
    assert user.contents("notes") == before


def test_importing_again_follows_a_moved_file_and_keeps_what_files_cannot_say(user, whole_vault):
    user.imports(whole_vault)
    user.call("update_note", note_id=user.titled("notes")["Home"]["id"], remove_tags=["café"], links=["task:3"])
    (whole_vault / "People/Ann.md").rename(whole_vault / "Work/Ann.md")
    assert counts(user.imports(whole_vault))[:3] == (0, 1, 3)
    assert counts(user.imports(whole_vault / "Work"))[:3] == (0, 0, 3)
    notes = user.titled("notes")
    assert (notes["Ann"]["folder"], notes["Home"]["tags"], notes["Home"]["links"]) == (
        "Work",
        ["inbox/new"],
        ["task:3"],
    )


def test_a_renamed_file_stays_one_note_through_later_edits(user, vault):
    user.imports(vault)
    home = user.titled("notes")["Home"]["id"]
    start = (vault / "Home.md").rename(vault / "work/Start.md")
    assert counts(user.imports(vault))[:3] == (0, 1, 2)
    start.write_text("Edited")
    assert counts(user.imports(vault))[:3] == (0, 1, 2)
    assert [user.titled("notes")["Start"][each] for each in ("id", "folder", "content")] == [home, "work", "Edited"]


def test_a_file_with_the_text_of_another_is_no_rename(user, vault):
    user.imports(vault)
    assert counts(user.imports("vault/Alone.md", VAULT["Home.md"]))[:3] == (1, 0, 0)
    user.write("vault/Copy.md", VAULT["Home.md"])
    assert counts(user.imports(vault))[:3] == (1, 0, 4)
    for name in ("other/A.md", "other/B.md"):
        user.write(name, VAULT["Home.md"])
    assert counts(user.imports("other"))[:3] == (2, 0, 0)


def test_an_imported_file_keeps_the_name_that_links_use(user):
    names = {"Why?/What is <this>?.md", "Acme Inc..md", "長" * 75 + ".md"}
    for name in names:
        user.write(f"vault/{name}", name)
    user.imports("vault")
    user.call("create_note", title="Mine?", content="Text")
    out = user.exports("notes", "markdown")
    assert {path.relative_to(out).as_posix() for path in out.rglob("*.md")} == names | {"Mine-.md"}


def test_front_matter_in_json(user):
    user.imports("Note.md", '---\n{\n  "tags": "journal",\n  "publish": false\n}\n---\nText')
    (note,) = user.listed("notes")
    assert (note["tags"], note["properties"], note["content"]) == (["journal"], ["publish: false"], "Text")


def test_no_folder_escapes_the_export(user):
    paths = [
        "../../up.md",
        "/etc/x.md",
        "a/../../b.md",
        "..\\..\\c.md",
        "C:/d.md",
        "e.md",
        "E.md/f.md",
        "長" * 300 + "/g.md",
    ]
    records = [{"title": f"Note {number}", "path": path} for number, path in enumerate(paths)]
    user.imports("deep/er/notes.json", json.dumps({"dayloom_export": "notes", "format": 1, "records": records}))
    user.call("create_note", title="Mine", content="Text", folder=".../CON/.obsidian/ . ")
    user.run("export", "notes", "-o", out := user.folder / "deep/er/out")
    written = [path for path in user.folder.rglob("*.md") if path.is_file()]
    assert [path.is_relative_to(out) and "/." not in path.relative_to(user.folder).as_posix() for path in written] == [
        True
    ] * 9

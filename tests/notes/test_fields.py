import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from dayloom_notes.file_names import synced_path
from dayloom_notes.formats.markdown import markdown_text, read_markdown
from tests.support.services import open_tools, titles


def exported(notes, note_id=1):
    with notes.backend.transaction(write=False) as service:
        return markdown_text(service.load(note_id), "Note.md")


def test_a_folder_holds_those_below_it(notes):
    for title, folder in {"a": "Work", "b": " /work\\2027/ ", "c": "Workshop", "d": None}.items():
        notes.create_note(title=title, content="Text", folder=folder, tags=["x"] * (title in "bc"))
    assert [note["folder"] for note in notes.list_notes()["data"]] == [None, "Workshop", "work/2027", "Work"]
    assert titles(notes.everything("list_notes", folder="WORK/", limit=1)) == ["b", "a"]
    assert titles(notes.list_notes(folder="Work", tag="x")) == ["b"]
    assert titles(notes.search_notes(query="text", folder="work/2027")) == ["b"]
    assert notes.list_notes(folder="Wrok")["nearest"] == "Work"
    labels = notes.list_notes(labels=True)
    assert {each["name"]: each["open"] for each in labels["folders"]} == {"Work": 2, "work/2027": 1, "Workshop": 1}
    assert labels["tags"] == [{"name": "x", "open": 2}]


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("folder", "a/../../b", "from the top"),
        ("folder", "a/" * 13, "12 levels"),
        ("properties", ["no colon"], "status: draft"),
        ("properties", ["https://example.org"], "status: draft"),
        ("properties", ["a: 1", "a: 2"], "twice"),
        ("properties", ["Tags: a"], "arguments of their own"),
        ("properties", ["dayloom_uid: x"], "cannot be a property"),
        ("properties", [f"a: {'x' * 20_000}"], "in the content"),
    ],
)
def test_a_refusal_says_what_to_do(notes, field, value, advice):
    assert advice in notes.refusal("create_note", title="a", content="b", **{field: value})


def test_each_is_changed_cleared_and_undone_by_itself(notes):
    notes.create_note(title="a", content="b", folder="Home", properties=["rating: 4"])
    moved = notes.update_note(note_id=1, folder="Work")
    assert moved["diff"] == {"folder": {"from": "Home", "to": "Work"}}
    assert notes.update_note(note_id=1, properties=["rating: 4"], folder="Work/")["change_id"] is None
    assert notes.update_note(note_id=1, clear=["properties"])["diff"] == {
        "properties": {"from": ["rating: 4"], "to": []}
    }
    notes.undo_change(moved["change_id"])
    now = notes.get_note(note_id=1)["data"]
    assert (now["folder"], now["properties"]) == ("Home", [])
    assert notes.update_note(note_id=1, clear=["folder"])["data"]["folder"] is None
    assert notes.get_note(note_id=1, version=2)["data"]["properties"] == ["rating: 4"]


def test_properties_are_front_matter_that_other_programs_read(notes):
    expected = {
        "rating: 4": 4,
        "done: true": True,
        "cast: [Ann, Bo]": ["Ann", "Bo"],
        "for 👩\u200d💻: [👨\u200d👧, Bo]": ["👨\u200d👧", "Bo"],
        "by: [[Ann]]": "[[Ann]]",
        'with: ["[[Ann]]", "[[Bo]]"]': ["[[Ann]]", "[[Bo]]"],
        "subject: Re: soup": "Re: soup",
        "color: #fff": "#fff",
        "on day: 2027-02-30": "2027-02-30",
        "lines: a\n---\nb": "a\n---\nb",
        "empty:": None,
    }
    assert notes.create_note(title="a", content="b", properties=list(expected))["data"]["properties"] == list(expected)
    read = yaml.safe_load(exported(notes).split("\n---\n")[0])
    assert list(read.values())[3:] == list(expected.values())


def test_any_property_comes_back_from_an_export_as_it_was_shown(tmp_path):
    text = st.text("ab1 :#-[]{},'\"\\\n\t&*!|>?%@é\x85\u2028\x1b\xa0\u200d\ufeff\uffff", max_size=8)

    with open_tools("notes", f"sqlite:///{tmp_path}/notes.db") as notes:

        @settings(max_examples=200)
        @given(st.lists(st.builds("{}: {}".format, text, text), min_size=1, max_size=3))
        def check(properties):
            result = notes.backend.call("create_note", {"title": "a", "content": "b", "properties": properties})
            if not result["success"]:
                assert result["field"] == "properties"
                return
            shown, file = result["data"]["properties"], exported(notes, result["data"]["id"])
            assert len(yaml.safe_load(file.split("\n---\n")[0])) == 3 + len(shown)
            assert read_markdown("Note.md", file, pytest.fail).note.properties == shown

        check()


def test_a_misspelt_tag_or_folder_is_answered_with_the_nearest(notes):
    notes.create_note(title="a", content="Soup", tags=["Recipes"], folder="Kitchen")
    for tool, query in ((notes.list_notes, {}), (notes.search_notes, {"query": "soup"})):
        assert tool(tag="recipe", **query)["nearest"] == "Recipes"
        assert tool(folder="kitchn", **query)["nearest"] == "Kitchen"
    assert "nearest" not in notes.search_notes(query="stew", tag="recipes")


def test_a_files_path_keeps_its_spelling_with_a_joined_emoji():
    path = "What? 👩\u200d💻/C# \u200c[1].md"
    assert synced_path(read_markdown(path, "Text", pytest.fail).note) == path

"""Emptying the trash leaves no trace in the files of a running Dayloom."""

import pytest

OLD, NEW = "жуковский", "щавель"


def traces(folder):
    """The word index holds three letters at a time, less any start that two tokens share."""
    data = b"".join(path.read_bytes() for path in folder.glob("notes.db*"))
    pieces = [word[start : start + 3].encode() for word in (OLD, NEW) for start in range(len(word) - 2)]
    return [piece for piece in pieces if piece[1:] in data]


@pytest.mark.parametrize("removed_by", ["a delete", "a restore and a delete"])
def test_no_version_of_an_erased_note_is_left_in_the_files(user_of, stack, tmp_path, removed_by):
    user = user_of(stack)
    user.call("create_note", title="Kept", content="Shopping")
    note = user.call("create_note", title=OLD, content=f"{OLD} " * 900, tags=[OLD], source_key=OLD)["id"]
    user.run("backup", "all.zip")
    user.call("update_note", note_id=note, append="More")
    user.call("update_note", note_id=note, title=NEW, content=NEW)
    if removed_by != "a delete":
        user.run("restore", "all.zip", "--replace")
    user.call("delete_note", note_id=note)
    assert traces(tmp_path / "data")
    user.run("trash", "--empty")
    assert traces(tmp_path / "data") == []
    assert [each["title"] for each in user.call("search_notes", query="shopping")] == ["Kept"]

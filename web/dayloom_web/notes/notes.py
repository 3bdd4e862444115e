"""The editor of a note."""

import re
from collections.abc import Sequence

from dayloom_contract.notes import CreateNote, DeleteNote, GetNote, NoteRecord
from dayloom_errors import DayloomError, conflict
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, Readers, read_tags, save_changes, tags_text
from dayloom_web.rendering import address, render
from dayloom_web.shared_fields import LINKS

_LINE_END = re.compile(r"\r\n?|\n")


def editor(context: PageContext, query: Form) -> str:
    if not query["id"]:
        new = {"id": None, "title": query["title"], "content": "", "folder": query["folder"], "links": ()}
        return render("notes/editor.html", note=new, tags="", properties="")
    note = whole_note(context, query.number("id"))
    properties = "\n".join(map(_on_one_line, note["properties"]))
    return render("notes/editor.html", note=note, tags=tags_text(note["tags"]), properties=properties)


def save(context: PageContext, form: Form) -> ActionResult:
    if form["id"] and not form["as_new"]:
        try:
            note = whole_note(context, form.number("id"), form.number("version"))
            changes = form.arguments(_readers(note["properties"]), note)
            return save_changes(context, "note", note, changes, lambda: whole_note(context, note["id"]))
        except DayloomError as error:
            if error.code != "not_found":
                raise
            gone = "This note was deleted meanwhile, so nothing was saved. What you typed is still here."
            raise conflict(gone, choices=render("newer.html", kind="note", newer=None, differences=[])) from None
    result = context.client.call(CreateNote, **form.arguments(_readers()))
    return {**result, "go": address("/notes", note=result["data"]["id"])}


def delete(context: PageContext, form: Form) -> ActionResult:
    result = context.client.call(DeleteNote, note_id=form.number("id"), expected_version=form.number("version"))
    return {**result, "go": "/notes"}


def whole_note(context: PageContext, note_id: int, version: int | None = None) -> NoteRecord:
    """Every part comes from one version, whatever is written meanwhile."""
    note = context.client.call(GetNote, note_id=note_id, version=version)["data"]
    while offset := note["next_offset"]:
        part = context.client.call(GetNote, note_id=note_id, version=note["version"], offset=offset)["data"]
        note |= {"content": note["content"] + part["content"], "next_offset": part["next_offset"]}
    return note


def _readers(properties: Sequence[str] = ()) -> Readers:
    """A line that was not touched gives its property to the letter, so that the file keeps its spelling."""
    untouched = {_on_one_line(each): each for each in properties}

    def read_properties(text: str) -> list[str]:
        return [untouched.get(line) or line.strip().replace("↵", "\n") for line in text.split("\n") if line.strip()]

    plain: Readers = {"title": str.strip, "content": str, "tags": read_tags, "folder": str.strip}
    return {**plain, "properties": read_properties, **LINKS}


def _on_one_line(text: str) -> str:
    return _LINE_END.sub("↵", text)

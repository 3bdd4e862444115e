"""The notes view, and what can be done in it."""

from dayloom_contract.notes import RELATED, CreateNote, DeleteNote, GetNote, ListNotes, NoteRecord, SearchNotes
from dayloom_errors import DayloomError, conflict
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form, Readers, read_tags, save_changes, tags_text
from dayloom_web.rendering import address, render

PAGE_SIZE = 50

_FIELDS: Readers = {"title": str.strip, "content": str, "tags": read_tags}


def view(context: PageContext, query: Form) -> str:
    words, tag, count = query["q"].strip(), query["tag"], query.number("show") or PAGE_SIZE
    related: list[NoteRecord] = []
    if words:
        first = context.client.call(SearchNotes, query=words, tag=tag, limit=RELATED)
        notes, more, related = first["data"], False, first.get("related", [])
        if first["next_cursor"]:
            notes, more = context.first_records(count, SearchNotes, query=words, tag=tag)
    else:
        notes, more = context.first_records(count, ListNotes, tag=tag)
    return render(
        "notes/list.html",
        notes=notes,
        related=related,
        more=more and count + PAGE_SIZE,
        shown=query["show"],
        words=words,
        tag=tag,
        chosen=query.number("note"),
        today=context.clock.now().date(),
    )


def reader(context: PageContext, query: Form) -> str:
    """A very long note is rendered whole only on request, since that can take seconds."""
    if not (note_id := query.number("note") or _titled(context, query["named"])):
        return render("notes/reader.html", note=None)
    found = context.client.call(GetNote, note_id=note_id)
    note = _whole(context, note_id) if query["whole"] else found["data"]
    return render("notes/reader.html", note=note, backlinks=found["backlinks"])


def editor(context: PageContext, query: Form) -> str:
    if not query["id"]:
        return render("notes/editor.html", note={"id": None, "title": "", "content": ""}, tags="")
    note = _whole(context, query.number("id"))
    return render("notes/editor.html", note=note, tags=tags_text(note["tags"]))


def save(context: PageContext, form: Form) -> ActionResult:
    if form["id"] and not form["as_new"]:
        try:
            note = _whole(context, form.number("id"), form.number("version"))
            changes = form.arguments(_FIELDS, note)
            return save_changes(context, "note", note, changes, lambda: _whole(context, note["id"]))
        except DayloomError as error:
            if error.code != "not_found":
                raise
            gone = "This note was deleted meanwhile, so nothing was saved. What you typed is still here."
            raise conflict(gone, choices=render("newer.html", kind="note", newer=None, differences=[])) from None
    result = context.client.call(CreateNote, **form.arguments(_FIELDS))
    return {**result, "go": address("/notes", note=result["data"]["id"])}


def delete(context: PageContext, form: Form) -> ActionResult:
    result = context.client.call(DeleteNote, note_id=form.number("id"), expected_version=form.number("version"))
    return {**result, "go": "/notes"}


def _titled(context: PageContext, link: str) -> int | None:
    """The note that a `[[link]]` names, if that is just one. Otherwise the list beside it has the likely ones."""
    path = link.casefold().removesuffix(".md").lstrip("./")
    if not (title := path.rpartition("/")[2].strip()):
        return None
    hits = context.client.call(SearchNotes, query=title)["data"]
    ids = [each["id"] for each in hits if f"/{each['folder'] or ''}/{each['title']}".casefold().endswith(f"/{path}")]
    return ids[0] if len(ids) == 1 else None


def _whole(context: PageContext, note_id: int, version: int | None = None) -> NoteRecord:
    """Every part comes from one version, whatever is written meanwhile."""
    note = context.client.call(GetNote, note_id=note_id, version=version)["data"]
    while offset := note["next_offset"]:
        part = context.client.call(GetNote, note_id=note_id, version=note["version"], offset=offset)["data"]
        note |= {"content": note["content"] + part["content"], "next_offset": part["next_offset"]}
    return note

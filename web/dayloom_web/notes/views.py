"""The notes' folders, their list, and the reader."""

from functools import partial

from dayloom_contract.notes import GetNote, ListNotes, SearchNotes
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.labels import folders
from dayloom_web.markdown import markdown, plain, plain_snippet, with_links
from dayloom_web.notes.images import images_for
from dayloom_web.notes.note_links import destinations, meant_notes, new_note_address
from dayloom_web.notes.notes import whole_note
from dayloom_web.rendering import render

PAGE_SIZE = 50
_MOST_CHOICES = 20


def folder_view(context: PageContext, query: Form) -> str:
    """The way to the open folder, and the folders directly in it."""
    here = query["folder"].strip("/")
    inside = [each for each in folders(context) if each["name"].rpartition("/")[0].casefold() == here.casefold()]
    parts = here.split("/") if here else []
    way = {"/".join(parts[: index + 1]): name for index, name in enumerate(parts)}
    return render("notes/folders.html", way=way, inside=inside, words=query["q"], tag=query["tag"])


def folder_names(context: PageContext, _: Form) -> str:
    return render("suggestions.html", id="folders", labels=folders(context))


def view(context: PageContext, query: Form) -> str:
    words, tag, folder, count = query["q"].strip(), query["tag"], query["folder"], query.number("show") or PAGE_SIZE
    if words:
        notes, more = context.first_records(count, SearchNotes, query=words, tag=tag, folder=folder)
    else:
        notes, more = context.first_records(count, ListNotes, tag=tag, folder=folder)
    return render(
        "notes/list.html",
        notes=notes,
        previews=[plain_snippet(each["snippet"]) if words else plain(each["content"]) for each in notes],
        more=more and count + PAGE_SIZE,
        shown=query["show"],
        words=words,
        tag=tag,
        folder=folder,
        chosen=query.number("note"),
        today=context.clock.now().date(),
    )


def reader(context: PageContext, query: Form) -> str:
    """A very long note is rendered whole only on request, since that can take seconds."""
    note_id, link = query.number("note"), query["named"].strip()
    (name, *_), ids = (("",), [note_id]) if note_id else meant_notes(context, [link])[link]
    if len(ids) != 1:
        notes = [context.client.call(GetNote, note_id=each)["data"] for each in ids[:_MOST_CHOICES]]
        return render("notes/no_note.html", name=name, notes=notes, new=new_note_address(name))
    found = context.client.call(GetNote, note_id=ids[0])
    is_wanted_whole = query["whole"] or (query["heading"] and found["next_offset"])
    note = whole_note(context, ids[0]) if is_wanted_whole else found["data"]
    leads = partial(destinations, context, note)
    properties = [f"{each} ".partition(": ") for each in note["properties"]]
    values = with_links([value.strip() for *_, value in properties], leads)
    return render(
        "notes/reader.html",
        note=note,
        text=markdown(note["content"], leads, query["heading"], images_for(context, note["folder"] or ""), note),
        properties=[(name, value) for (name, *_), value in zip(properties, values, strict=True)],
        backlinks=found["backlinks"],
    )

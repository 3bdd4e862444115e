"""A note's rules, and how arguments change it. Nothing here touches the database."""

from collections.abc import Collection

from dayloom_contract.arguments import checked_text
from dayloom_contract.notes import NOTE_LIMIT, CreateNote, NoteFields, UpdateNote
from dayloom_contract.tools import distinct_tags, trimmed
from dayloom_errors import invalid, quoted
from dayloom_notes.folders import read_folder
from dayloom_notes.models import Note
from dayloom_notes.properties import with_properties
from dayloom_records.service import with_links


def checked_note(note: Note) -> Note:
    """Trim and check a note's fields. Tools and imports both use this."""
    if len(note.text) > NOTE_LIMIT:
        raise invalid(f"The note would have {len(note.text):,} characters, and the limit is {NOTE_LIMIT:,}.", "content")
    checked_text("content", note.text)
    return note.with_changes(title=trimmed("title", note.title), tags=distinct_tags(note.tags))


def created(given: CreateNote) -> Note:
    return _with_fields(Note(title=given.title, text=given.content, tags=tuple(given.tags or ())), given)


def edited(note: Note, given: UpdateNote) -> Note:
    new = _with_fields(note, given, given.clear).with_changes(
        title=given.title or note.title,
        text=_text(note.text, given),
        tags=given.retagged(() if "tags" in given.clear else distinct_tags(given.tags or ()) or note.tags),
    )
    return with_front_matter_as_written(new, note)


def with_front_matter_as_written(note: Note, *earlier: Note) -> Note:
    """A file's own spelling of its front matter is kept only while the title, tags and properties are the same."""
    head = note.title.strip(), note.tags, note.front_matter
    same = (each.as_written for each in earlier if (each.title, each.tags, each.front_matter) == head)
    return note.with_changes(as_written=next(filter(None, same), None))


def _with_fields(note: Note, given: NoteFields, clear: Collection[str] = ()) -> Note:
    if (given.folder or "").strip() or "folder" in clear:
        note = note.in_folder(read_folder(given.folder or ""))
    if any(map(str.strip, given.properties or ())) or "properties" in clear:
        note = note.with_changes(front_matter=with_properties(note.front_matter, given.properties or ()))
    return with_links(note, given, clear)


def _text(text: str, given: UpdateNote) -> str:
    patches = given.given("append", "find", "replace")
    if given.content is not None or "content" in given.clear:
        if patches:
            raise invalid(
                f"content is the whole text, so it cannot go with {min(patches)}. Send one of the two.", "content"
            )
        return given.content or ""
    if (given.find is None) != (given.replace is None):
        raise invalid(
            "find and replace go together. To remove the text that is found, send an empty replace.", "replace"
        )
    if given.find is not None and given.replace is not None:
        text = _replaced(text, given.find, given.replace)
    if given.append is not None:
        line_ends = len(text) - len(text.rstrip("\n")) if text else 2
        text += "\n" * max(2 - line_ends, 0) + given.append
    return text


def _replaced(text: str, old: str, new: str) -> str:
    start = text.find(old)
    if start < 0:
        missing = quoted(old) + " is not in the note, which is unchanged."
        raise invalid(f"find: {missing} Copy it exactly from get_note.", "find", plain=missing.plain)
    if text.find(old, start + 1) >= 0:
        unclear = quoted(old) + " is in the note more than once, so the note is unchanged."
        raise invalid(f"find: {unclear} Include more of the text around it.", "find", plain=unclear.plain)
    return text[:start] + new + text[start + len(old) :]

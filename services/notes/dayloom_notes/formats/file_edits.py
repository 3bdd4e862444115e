"""Writing a note's changes into its file, so that every other byte stays as it is."""

from contextlib import suppress
from pathlib import PurePosixPath

from dayloom_contract.tools import distinct_tags
from dayloom_errors import DayloomError, invalid
from dayloom_notes.formats import front_matter
from dayloom_notes.formats.markdown import read_markdown
from dayloom_notes.markup import inline_tags
from dayloom_notes.models import Note
from dayloom_notes.properties import OWN_KEYS, merged_properties, read_properties, with_items, with_key
from dayloom_records.storage.tables import name_key
from dayloom_time.words import Warn
from dayloom_wording.edits import with_line_ends_of, with_line_feeds
from dayloom_wording.merge import Clash

_MARK = "\ufeff"
_UNSAFE = "Its file's front matter cannot be changed safely. Undo this, and change its title, tags or properties there."
_EMPTY = Note(title="", text="")


def plain(text: str) -> str:
    """Without a byte order mark, and with LF for each line end."""
    return with_line_feeds(text.removeprefix(_MARK))


def note_in(path: str, text: str, warn: Warn = lambda _: None) -> Note:
    note = read_markdown(path, plain(text), warn).note
    return note.with_changes(tags=note.tags_with_inline())


def new_file(note: Note, path: str) -> str:
    """A note that came from a file has that file's front matter again."""
    if note.as_written:
        return edited_file(f"---\n{note.as_written}---\n{note.text}", note, note, path)
    return edited_file("", _EMPTY, note, path)


def edited_file(text: str, old: Note, new: Note, path: str) -> str:
    """`text` is the file of `old`, and `path` where that of `new` is to be."""
    body = note_in(path, text).text
    head, is_apart = plain(text).removesuffix(body), plain(old.text) == body
    if not (is_apart and _has_front_matter(body)):
        old, new = old if is_apart else _parted(old, path), _parted(new, path)
    edited, body = _edited_head(head, old, new, path), plain(new.text)
    if edited and not head and front_matter.split(body, lambda _: None) is None:
        raise invalid(_UNSAFE)
    if not edited and _has_front_matter(body):
        edited = "---\n---\n"
    if edited and body and not edited.endswith("\n"):
        edited += "\n"
    return _MARK * text.startswith(_MARK) + with_line_ends_of(text.removeprefix(_MARK), edited + body)


def _has_front_matter(text: str) -> bool:
    return plain(text).startswith("---") and note_in("", text).text != plain(text)


def _parted(note: Note, path: str) -> Note:
    """A tool may give a text that begins with front matter. That is then the file's, so there is no second block."""
    if not _has_front_matter(note.text):
        return note
    own = read_markdown(path, plain(note.text), lambda _: None).note
    properties = _combined(None, own.front_matter, note.front_matter)
    return note.with_changes(text=own.text, tags=distinct_tags([*own.tags, *note.tags]), front_matter=properties)


def _edited_head(head: str, old: Note, new: Note, path: str) -> str:
    """The front matter with its two lines of dashes."""
    stated = note_in(path, head)
    lines = head.splitlines(keepends=True) or ["---\n", "---\n"]
    inline = set(map(name_key, inline_tags(new.text)))
    added = [each for each in new.tags if each not in old.tags and name_key(each) not in inline]
    tags = distinct_tags([*(each for each in stated.tags if each in new.tags or each not in old.tags), *added])
    properties = _combined(old.front_matter, stated.front_matter, new.front_matter)
    if (stated.title, stated.tags, stated.front_matter) == (new.title, tags, properties):
        return head
    # If the keys cannot be edited where they stand, as in JSON, they are written afresh.
    for earlier in ("".join(lines[1:-1]), stated.front_matter):
        with suppress(Clash, DayloomError):
            block = merged_properties(stated.front_matter, earlier, properties) or ""
            keys = {OWN_KEYS.get(each.name.lower()): each.name for each in reversed(read_properties(block))}
            if ("title" in keys and stated.title != new.title) or PurePosixPath(path).stem.strip() != new.title:
                block = with_key(block, keys.get("title", "title"), front_matter.dumped({"title": new.title}))
            block = with_items(block, keys.get("tags", "tags"), stated.tags if "tags" in keys else (), tags)
            edited = f"{lines[0]}{block}{lines[-1]}" if block else ""
            read = note_in(path, edited)
            if (read.title, set(read.tags), read.properties) == (new.title, set(tags), _shown(properties)):
                return edited
    raise invalid(_UNSAFE)


def _combined(old: str | None, stated: str | None, new: str | None) -> str | None:
    """The file's properties, with what has changed from `old` to `new`."""
    try:
        return stated if old == new else merged_properties(old, stated, new)
    except Clash:
        return new


def _shown(properties: str | None) -> list[str]:
    return [each.shown for each in read_properties(properties)]

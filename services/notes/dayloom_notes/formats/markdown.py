"""A note as a Markdown file, and back."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dayloom_contract.arguments import checked_text
from dayloom_contract.links import distinct_links
from dayloom_errors import DayloomError
from dayloom_notes.editing import checked_note
from dayloom_notes.formats import front_matter
from dayloom_notes.models import Note
from dayloom_notes.properties import read_properties
from dayloom_records.storage.record import Record
from dayloom_records.transfer.items import NO_TITLE, given_uid, revision
from dayloom_wording.edits import with_line_feeds

PATH_LIMIT = 4096
_CREATED = re.compile(r"created([ _-]?(at|on|date))?|date[ _-]?created|creation[ _-]?date", re.IGNORECASE)


class MarkdownNote(NamedTuple):
    note: Note
    uid: str  # Empty, unless Dayloom wrote the file.
    revision: str | None


def read_markdown(path: str, text: str, warn: Callable[[str], None]) -> MarkdownNote:
    # Dayloom's own files hold a note's text exactly, unless an editor has changed their line ends.
    if not (text.startswith("---\n") and "dayloom_uid" in text):
        text = with_line_feeds(text)
    if (parts := front_matter.split(checked_text("It", text), warn)) is None:
        warn("Its front matter cannot be read, so it stays in the text and gives no tags.")
    values, tags, rest, body, as_written = parts or front_matter.FrontMatter({}, [], "", text)
    uid = given_uid(values.get("uid", ""))
    # A tag that Dayloom wrote may itself begin with #.
    own_tags = uid and "title" in values
    note = Note(
        title=values.get("title", "").strip() or PurePosixPath(path).stem.strip() or NO_TITLE,
        text=body,
        tags=tuple(tags if own_tags else (tag.strip().removeprefix("#") for tag in tags)),
        links=distinct_links(values.get("links", "").replace(",", " ").split()),
        path=checked_text("Its path", path, PATH_LIMIT),
        front_matter=rest or None,
        as_written=as_written if as_written != rest else None,
    )
    return MarkdownNote(checked_note(note), uid, values.get("revision"))


def markdown_text(record: Record[Note], path: str) -> str:
    """An imported file keeps its own front matter, plus Dayloom's keys, for as long as that matches the note."""
    note = record.content
    links = {"dayloom_links": " ".join(note.links)} if note.links else {}
    own = {"dayloom_uid": record.uid, "dayloom_revision": revision(record), **links}
    if note.file_name and _says_the_same(
        note, path, head := front_matter.appended(note.as_written or note.front_matter or "", own)
    ):
        return head + note.text
    tags = {"tags": list(note.tags)} if note.tags else {}
    return front_matter.joined({"title": note.title, **tags, **own}, note.front_matter or "", note.text)


def _says_the_same(note: Note, path: str, head: str) -> bool:
    try:
        read, uid, _ = read_markdown(path, head, lambda _: None)
    except DayloomError:
        return False
    tags = read.with_changes(text=note.text).tags_with_inline()
    return bool(uid) and (read.title, tags, read.front_matter) == (note.title, note.tags, note.front_matter)


def creation_time(note: Note, zone: ZoneInfo) -> int | None:
    """When the note was created, if it has a property such as `created: 2023-09-12`."""
    for each in read_properties(note.front_matter):
        if _CREATED.fullmatch(each.name):
            with suppress(ValueError):
                return seconds(datetime.fromisoformat(each.value.strip("[]")), zone)
    return None


def seconds(moment: datetime, zone: ZoneInfo) -> int | None:
    """Seconds since 1970, or None for a year such as 0001 or 9999, which is only a placeholder."""
    return int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp()) if 1900 < moment.year < 9000 else None

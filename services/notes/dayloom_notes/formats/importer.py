"""Importing Markdown files, and Dayloom's JSON export of notes."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from pydantic import BaseModel
from sqlalchemy import select

from dayloom_contract.arguments import checked_text
from dayloom_contract.links import distinct_links
from dayloom_contract.notes import NOTE_LIMIT
from dayloom_errors import invalid
from dayloom_files.imports import File
from dayloom_notes.editing import checked_note
from dayloom_notes.file_names import file_path
from dayloom_notes.folders import read_folder
from dayloom_notes.formats import front_matter
from dayloom_notes.formats.markdown import PATH_LIMIT, creation_time, read_markdown, seconds
from dayloom_notes.models import Note
from dayloom_notes.properties import FRONT_MATTER_LIMIT, with_properties
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import records
from dayloom_records.transfer.imports import Import, last_imported
from dayloom_records.transfer.items import ImportItem, derived_uid, given_uid
from dayloom_records.transfer.own_json import own_records, parse_entry

_FILE_BYTES = 10 * NOTE_LIMIT  # No note within the limit takes this much, in any encoding.


@dataclass(kw_only=True)
class NoteItem(ImportItem[Note]):
    uid_from_path: bool = False  # Such a uid changes when the file is moved.
    is_markdown: bool = False
    has_inline_tags: bool = False
    states_folder: bool = False


class _Entry(BaseModel):
    title: str
    content: str = ""
    tags: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    folder: str | None = None
    properties: tuple[str, ...] | None = None
    path: str | None = None
    front_matter: str | None = None
    as_written: str | None = None
    created_at: datetime | None = None
    uid: str = ""
    revision: str | None = None


class NotesImport(Import[Note, NoteItem]):
    def read(self, file: File) -> None:
        if file.suffix == ".json":
            self.items += list(self._read_json(file))  # A file that fails partway leaves none of its notes.
        elif len(file.data) > _FILE_BYTES:
            self.summary.skip(file.name, None, f"It is over the limit of {NOTE_LIMIT:,} characters for a note.")
        else:
            self.count_items(1)
            text = file.text(self.options.encoding)
            with self.summary.skipping(file.name, None) as warn:
                self.items.append(self._held(self._read_markdown(file, text, warn)))

    def match_stored(self, store: RecordStore[Note]) -> None:
        """Recognise the notes of a file or a folder that was moved, renamed or copied since it was imported."""
        self.stored.look_up(store, (item.uid for item in self.items))
        unknown = [item for item in self.items if item.uid_from_path and item.uid not in self.stored]
        if not unknown:
            return
        by_text: dict[int, list[str]] = {}
        gone: dict[int | str | None, list[str]] = {}  # This folder's notes whose file is gone, by text and by path.
        by_path: dict[str | None, list[str]] = {}
        for row in store.connection.execute(select(records).execution_options(yield_per=50)):
            if row.uid not in self.stored and (record := store.record(row)).content.file_name:
                note = last_imported(store, record) or record.content
                by_text.setdefault(hash((note.title, note.text)), []).append(row.uid)
                by_path.setdefault(note.path, []).append(row.uid)
                if len(self.items) > 1 and self._began_here(store, record):  # A lone file cannot show what is gone.
                    gone.setdefault(hash(note.text), []).append(row.uid)
                    gone.setdefault(note.path, []).append(row.uid)
        taken: set[str] = set()

        def claim(item: NoteItem, uids: Iterable[str]) -> bool:
            if uid := next((each for each in uids if each not in taken), None):
                item.uid = uid
                taken.add(uid)
            return bool(uid)

        rest = []
        for item in unknown:
            alike = by_text.get(hash((item.content.title, item.content.text)), [])
            if not claim(item, sorted(alike, key=lambda uid: uid not in by_path.get(item.content.path, ()))):
                rest.append(item)
        # Any folder may have a todo.md, so match by name alone only if most files have matched by their text.
        is_same_folder = len(taken) > len(self.items) / 2

        def same_name(path: str | None) -> list[str]:
            return by_path[path] if is_same_folder and len(by_path.get(path, [])) == 1 else gone.get(path, [])

        for item in [each for each in rest if not claim(each, same_name(each.content.path))]:
            if item.content.text.strip():
                claim(item, gone.get(hash(item.content.text), []))

    def _began_here(self, store: RecordStore[Note], record: Record[Note]) -> bool:
        first = store.find_version(record, 1) or record
        return record.uid == self._uid_of(first.content.path or "")

    def _uid_of(self, path: str) -> str:
        return derived_uid("note", f"{self.options.origin.rstrip('/')}/{path}")

    def content_to_store(self, service: object, item: NoteItem, current: Note | None) -> Note:
        note = item.content
        if item.has_inline_tags:
            # One that is in the stored note's text, but not among its tags, was taken off here or never was one.
            unwanted = set(current.tags_with_inline()) - set(current.tags) - set(note.tags) if current else ()
            note = note.with_changes(tags=tuple(tag for tag in note.tags_with_inline() if tag not in unwanted))
        if current is None:
            return note
        path = note.path if self._has_moved(item, current) else current.path
        note = note.with_changes(path=path, links=note.links or current.links)
        return current if note.with_changes(as_written=current.as_written).stored() == current.stored() else note

    def _has_moved(self, item: NoteItem, current: Note) -> bool:
        """Paths are relative to what is imported, so a file that is imported alone has not left its folder."""
        note = item.content
        if not (item.is_markdown and self._has_same_root):
            return item.states_folder
        folders = {file_path(each).rpartition("/")[0] for each in (note, current)}
        return len(folders) > 1 or note.title != current.title

    @cached_property
    def _has_same_root(self) -> bool:
        known = ((item, self.stored.get(item.uid)) for item in self.items if item.is_markdown)
        return any(record and file_path(record.content) == file_path(item.content) for item, record in known)

    def _held(self, item: NoteItem) -> NoteItem:
        self.hold(item)
        return item

    def _read_markdown(self, file: File, text: str, warn: Callable[[str], None]) -> NoteItem:
        name = unicodedata.normalize("NFC", file.name)
        note, uid, revision = read_markdown(name, text, warn)
        return NoteItem(
            place=name,
            uid=uid or self._uid_of(name),
            content=note,
            revision=revision,
            created_at=creation_time(note, self.options.timezone or self.zone) or file.created_at,
            uid_from_path=not uid,
            is_markdown=True,
            has_inline_tags=True,
        )

    def _read_json(self, file: File) -> Iterator[NoteItem]:
        for place, title, raw in own_records(self, file, "notes"):
            with self.summary.skipping(place, title):
                entry = parse_entry(_Entry, raw)
                note = _note_of(entry)
                item = NoteItem(
                    place=place,
                    uid=given_uid(entry.uid) or derived_uid("note", note.title, note.text),
                    content=note,
                    revision=entry.revision,
                    created_at=seconds(entry.created_at, self.zone) if entry.created_at else None,
                    states_folder="folder" in raw,
                    has_inline_tags=bool(note.file_name) and "folder" not in raw,  # Older exports have no folder.
                )
                yield self._held(item)


def _note_of(entry: _Entry) -> Note:
    """`folder` and `properties` count where they differ from `path` and `front_matter`: someone has edited them."""
    _check_front_matter(entry.front_matter or "")
    note = Note(
        title=entry.title,
        text=entry.content,
        tags=entry.tags,
        links=distinct_links(entry.links),
        path=checked_text("Its path", entry.path or "", PATH_LIMIT) or None,
        front_matter=entry.front_matter or None,
        as_written=checked_text("as_written", entry.as_written or "", FRONT_MATTER_LIMIT) or None,
    )
    if entry.folder not in (None, note.folder):
        note = note.in_folder(read_folder(checked_text("folder", entry.folder or "")))
    if entry.properties is not None:
        properties = [checked_text("properties", each) for each in entry.properties]
        note = note.with_changes(front_matter=with_properties(note.front_matter, properties))
    return checked_note(note)


def _check_front_matter(rest: str) -> None:
    """Refuse lines that would not come back from an exported file."""
    parts = front_matter.split(
        front_matter.joined({"title": "t"}, checked_text("front_matter", rest), ""), lambda _: None
    )
    if parts is None or parts.rest != rest:
        raise invalid("front_matter is not lines of YAML, each with its line end.")

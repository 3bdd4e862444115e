"""Writing notes as a folder of Markdown files, or as JSON."""

import re
import unicodedata
import zipfile
from typing import IO

from dayloom_files.imports import File, add_file
from dayloom_notes.folders import DEEPEST, folder_parts
from dayloom_notes.formats.markdown import markdown_text
from dayloom_notes.models import Note
from dayloom_notes.service import Notes
from dayloom_records.storage.queries import all_records
from dayloom_records.transfer.own_json import exported, write_json

_NAME_BYTES, _IMPORTED_NAME_BYTES = 180, 240  # Most file systems allow 255, and a number and `.md` may follow.
_FOLDER_BYTES = 600  # A whole path may have 1,024 on macOS.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f/\\:\u202a-\u202e\u2066-\u2069]")
_NOT_ON_WINDOWS = re.compile(r'[*?"<>|]')  # Unpacking there turns them into `_`.
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(\.|$)", re.IGNORECASE)


def write_folder(notes: Notes, out: IO[bytes]) -> int:
    """Write the folder as a zip, which the command unpacks."""
    names = _FileNames()
    with zipfile.ZipFile(out, "w") as archive:
        for record in all_records(notes.store):
            path = names.unique_path(record.content)
            add_file(archive, File(path, markdown_text(record, path).encode(), record.created_at))
        return len(archive.infolist())


def write_notes(notes: Notes, out: IO[bytes]) -> int:
    entries = (
        exported(notes, each) | each.content.model_dump(include={"path", "front_matter", "as_written"})
        for each in all_records(notes.store)
    )
    return write_json(out, "notes", entries)


class _FileNames:
    """Gives each note a path of its own, also where letter case and the spelling of accents make no difference."""

    def __init__(self) -> None:
        self._last_number: dict[str, int] = {}

    def unique_path(self, note: Note) -> str:
        name = wanted = file_path(note).removesuffix(".md")
        while _folded(name) in self._last_number:
            self._last_number[_folded(wanted)] += 1
            name = f"{wanted} ({self._last_number[_folded(wanted)]})"
        self._last_number[_folded(name)] = 1
        return f"{name}.md"


def file_path(note: Note) -> str:
    """A note keeps the name that it came with, since links between notes go by it."""
    parts = folder_parts(note.folder)[-DEEPEST:]
    room = _NAME_BYTES if len(note.folder.encode()) <= _FOLDER_BYTES else _FOLDER_BYTES // DEEPEST
    # No folder ends in `.md`, so none has the name of a file.
    folders = [re.sub(r"(?i)\.md$", "_md", _safe(each, room)) for each in parts]
    if note.file_stem:
        return "/".join([*folders, f"{_safe(note.file_stem, _IMPORTED_NAME_BYTES, loose_ends='')}.md"])
    return _NOT_ON_WINDOWS.sub("-", "/".join([*folders, f"{_safe(note.title, _NAME_BYTES)}.md"]))


def _safe(name: str, room: int, loose_ends: str = ". ") -> str:
    """The name of an ordinary, visible file. It does not end in any of `loose_ends`."""
    name = _UNSAFE.sub("-", name).encode()[:room].decode(errors="ignore").lstrip(". ").rstrip(loose_ends) or "note"
    return f"_{name}" if _DEVICE.match(name) else name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKD", _NOT_ON_WINDOWS.sub("_", name)).upper().casefold()

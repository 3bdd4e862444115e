"""The path of a note's file. It is safe on every system, and stays inside its folder whatever the note is called."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, count, filterfalse

from dayloom_errors import is_plain_line
from dayloom_notes.folders import DEEPEST, folder_parts
from dayloom_notes.models import Note

_NAME_BYTES, _IMPORTED_NAME_BYTES = 180, 240  # Most file systems allow 255, and a number and `.md` may follow.
_FOLDER_BYTES = 600  # A whole path may have 1,024 on macOS.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f/\\:\u202a-\u202e\u2066-\u2069]")
_NOT_ON_WINDOWS = re.compile(r'[*?"<>|]')
_NOT_IN_A_LINK = re.compile(r"[#^\[\]]")  # Obsidian cannot link to a file with these in its name.
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(\.|$)", re.IGNORECASE)


def file_path(note: Note) -> str:
    """A note keeps the name that it came with, since links between notes go by it."""
    if note.file_stem:
        return f"{_folders(note)}{_safe(note.file_stem, _IMPORTED_NAME_BYTES, loose_ends='')}.md"
    return _NOT_ON_WINDOWS.sub("-", f"{_folders(note)}{_safe(note.title, _NAME_BYTES)}.md")


def stem_for(title: str) -> str:
    """For a file in a synced folder."""
    return _safe(_NOT_IN_A_LINK.sub("-", _NOT_ON_WINDOWS.sub("-", title)), _NAME_BYTES)


def synced_path(note: Note) -> str:
    """A path that came from a file keeps its spelling, since links go by it."""
    parts = (note.path or "").split("/")
    if note.file_name.lower().endswith(".md") and all(
        each and each[0] != "." and is_plain_line(each) for each in parts
    ):
        return "/".join(parts)
    return f"{safe_folders(note)}{stem_for(note.file_stem or note.title)}.md"


def safe_folders(note: Note) -> str:
    return _NOT_ON_WINDOWS.sub("-", _folders(note))


def numbered(path: str, is_taken: Callable[[str], bool]) -> Iterator[str]:
    """The free ones of `Plan.md`, `Plan (2).md` and so on."""
    others = (f"{path.removesuffix('.md')} ({number}).md" for number in count(2))
    return filterfalse(is_taken, chain([path], others))


def _folders(note: Note) -> str:
    """With a slash after each. None ends in `.md`, so none has the name of a file."""
    room = _NAME_BYTES if len(note.folder.encode()) <= _FOLDER_BYTES else _FOLDER_BYTES // DEEPEST
    return "".join(
        re.sub(r"(?i)\.md$", "_md", _safe(each, room)) + "/" for each in folder_parts(note.folder)[-DEEPEST:]
    )


def _safe(name: str, room: int, loose_ends: str = ". ") -> str:
    """The name of an ordinary, visible file. It does not end in any of `loose_ends`."""
    name = _UNSAFE.sub("-", name).encode()[:room].decode(errors="ignore").lstrip(". ").rstrip(loose_ends) or "note"
    return f"_{name}" if _DEVICE.match(name) else name

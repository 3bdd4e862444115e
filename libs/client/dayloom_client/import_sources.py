"""Finding the files of an import, and which service each belongs to."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from dayloom_contract.results import counted
from dayloom_errors import invalid
from dayloom_files.imports import File, check_amount, unpack

_MARKDOWN = (".md", ".markdown")
_ICALENDAR = (".ics", ".ical", ".icalendar")
_JSON = (".json", ".jsonl")
_KNOWN = (*_MARKDOWN, *_ICALENDAR, *_JSON, ".csv", ".tsv")
SUFFIXES = (*_KNOWN, ".zip")
_KINDS = "Dayloom imports .ics, .csv, .json and .md files, and a folder or a zip of them."
_BESIDE_NOTES = "It is beside Markdown, so it counts as an attachment. To import it, choose it by itself."


@dataclass
class Source:
    name: str  # Of the file, the folder or the zip.
    origin: str  # The folder or the zip that the names are relative to.
    files: list[File] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Each name, and why.
    attachments: int = 0

    def choose(self, names: list[str], *, by_hand: bool = False) -> list[str]:
        """The names to import. Beside Markdown the others are attachments, unless each was chosen `by_hand`."""
        visible = []
        for name in names:
            parts = PurePosixPath(name).parts
            hidden = next((at for at, part in enumerate(parts, 1) if part.startswith((".", "__MACOSX"))), None)
            if hidden:
                self.skipped["/".join(parts[:hidden])] = "It is hidden."
            else:
                visible.append(name)
        vault = not by_hand and any(_suffix(name) in _MARKDOWN for name in visible)
        wanted = _MARKDOWN if vault else _KNOWN
        reason = "It is not Markdown, and a note has no attachments." if vault else _KINDS
        for name in (each for each in visible if _suffix(each) not in wanted):
            self.skipped[name] = _BESIDE_NOTES if _suffix(name) in _KNOWN else reason
        chosen = [name for name in visible if _suffix(name) in wanted]
        self.attachments = len(visible) - len(chosen) if vault else 0
        return chosen

    def by_service(self) -> dict[str, list[File]]:
        found: dict[str, list[File]] = {}
        for file in self.files:
            for service in _services_for(file):
                found.setdefault(service, []).append(file)
        return found


def read_source(path: Path) -> Source:
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if path.is_dir():
        source = _folder(path)
    elif _suffix(path.name) == ".zip":
        source = Source(_name(path.name), _name(path))
        source.files = unpack(path, source.name, source.choose)
    else:
        _check_kind(name := _name(path.name))
        check_amount([path.stat().st_size])
        source = Source(name, _name(path.parent), [_file(name, path)])
    return _unless_empty(source)


def uploaded_source(files: list[File], folder: str | None, place: str) -> Source:
    """One file, several, or those of `folder`. A browser does not say where they lie, so `place` stands for that."""
    if folder or len(files) != 1:
        source = Source(folder or f"A set of {counted(len(files), 'file')}", f"{place}/{folder or ''}")
        chosen = set(source.choose([each.name for each in files], by_hand=not folder))
        source.files = [each for each in files if each.name in chosen]
    elif files[0].suffix == ".zip":
        source = Source(files[0].name, f"{place}/{files[0].name}")
        source.files = unpack(io.BytesIO(files[0].data), source.name, source.choose)
    else:
        _check_kind(files[0].name)
        source = Source(files[0].name, place, files)
    check_amount([len(each.data) for each in source.files])
    return _unless_empty(source)


def _check_kind(name: str) -> None:
    if _suffix(name) not in _KNOWN:
        raise invalid(f"{name} is not a kind of file that can be imported. {_KINDS}")


def _unless_empty(source: Source) -> Source:
    if not source.files:
        raise invalid(f"{source.name} holds nothing to import. {_KINDS}")
    return source


def _services_for(file: File) -> list[str]:
    """The services that a file is for, going by its keywords. Only they decode it, and say what is wrong with it."""
    if file.suffix in _MARKDOWN:
        return ["notes"]
    data = file.data.replace(b"\0", b"")  # Without its NULs, a keyword in UTF-16 is ASCII too.
    if file.suffix in _ICALENDAR:
        kinds = {
            each[1].upper() for each in re.finditer(rb"(?i)[\r\n] *BEGIN *: *V(EVENT|TODO|JOURNAL|FREEBUSY)", data)
        }
        return ["calendar"] * (kinds != {b"TODO"}) + ["tasks"] * (b"TODO" in kinds)
    own = file.suffix in _JSON and re.search(rb'(?<!\\)"dayloom_export"\s*:\s*"(calendar|notes)"', data)
    return [own[1].decode() if own else "tasks"]


def _folder(root: Path) -> Source:
    source = Source(_name(root.name), _name(root))
    paths = {}

    def unreadable(error: OSError) -> None:
        source.skipped[_name(Path(error.filename).relative_to(root))] = f"It cannot be read: {error.strerror}."

    for folder, folders, files in os.walk(root, onerror=unreadable):
        for path in (Path(folder, name) for name in sorted([*folders, *files])):
            name = _name(path.relative_to(root))
            if path.is_symlink():
                source.skipped[name] = "It is a link, which may lead out of the folder."
            elif path.is_file() or path.name.startswith("."):
                paths[name] = path
        folders[:] = sorted(name for name in folders if not name.startswith("."))
    chosen = source.choose(list(paths))
    check_amount([paths[name].stat().st_size for name in chosen])
    for name in chosen:
        try:
            source.files.append(_file(name, paths[name]))
        except OSError as error:
            unreadable(error)
    return source


def _file(name: str, path: Path) -> File:
    """Only some systems know when a file was made, and a copy is made later than its last change."""
    times = path.stat()
    return File(name, path.read_bytes(), int(min(times.st_mtime, getattr(times, "st_birthtime", times.st_mtime))))


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _name(path: Path | str) -> str:
    """A path as text. Bytes of a name that are not text are replaced."""
    return os.fsencode(Path(path).as_posix()).decode(errors="replace")

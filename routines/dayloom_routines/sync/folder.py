"""A folder of Markdown files as a remote. An item's href is its file's path there, escaped as in an address.

An ETag has the file's time and size, by which a listing tells what to read, and a hash, which every write checks.
"""

import hashlib
import os
import re
import shutil
import stat
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, count
from pathlib import Path
from urllib.parse import quote, unquote
from uuid import uuid4

from dayloom_contract.notes import NOTE_LIMIT
from dayloom_contract.sync import Job
from dayloom_files.imports import MOST_FILES
from dayloom_files.names import folded
from dayloom_files.private import flush_to_disk, once_free
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.remote import (
    Changed,
    Collection,
    Fetched,
    Listing,
    Refused,
    Remote,
    Unreachable,
    Written,
    fingerprint,
)

TRASH = ".trash"  # Obsidian's own.
_LONGEST = NOTE_LIMIT + 100_000  # Characters, with front matter.
# Editors empty a file or move it aside before they write it, so a younger one is left to settle.
_SAVING_SECONDS = 0.15
_EMPTY_SECONDS = 1  # An empty one gets longer.
_COARSEST_SECONDS = 2.5  # FAT's times go in steps of two seconds.
_PLACEHOLDER = re.compile(r"\.(.+)\.icloud|([^.].*)\.(?:nextcloud|cloud)")  # It holds its file's name.
_NOT_DOWNLOADED = "It is not downloaded, or cannot be read. Its note stays."


def identity_of(root: Path) -> str:
    """It changes when a drive is mounted there, or taken away."""
    status = root.stat()
    return f"{status.st_dev}-{status.st_ino}"


class _TooLong(Exception):
    pass


class Folder(Remote):
    def __init__(self, account: Account) -> None:
        self._account, self._root = account, Path(account.url)
        self._unreadable: set[str] = set()  # The files and folders that are there, but cannot be read at present.
        self._listed_at = 0.0
        self._gone = 0  # How many files this run has found gone.
        self._names: dict[Path, dict[str, str]] = {}  # Each folder's entries, by their folded names.

    def collections(self) -> list[Collection]:
        """The mark counts the files found gone. Each may have moved, so the folder must then be listed again."""
        self._check_root()
        name, mark = self._root.as_posix(), str(self._gone)
        return [Collection(id=fingerprint("folder", name), name=name, services=["notes"], read_only=False, mark=mark)]

    def _check_root(self) -> None:
        try:
            with os.scandir(self._root) as entries:
                is_empty = not any(entries)
            is_another = identity_of(self._root) != self._account.home
        except OSError as error:
            raise Unreachable(f"The folder {self._root} cannot be read: {error.strerror}. Its notes stay.") from None
        if is_empty and is_another:
            raise Unreachable(f"The folder {self._root} is empty, as if its drive were not mounted. Its notes stay.")

    def files(self) -> dict[str, str]:
        """The time and size of each Markdown file, by its path. Hidden ones and links are left out."""
        found, folders = dict[str, str](), [""]
        self._unreadable, self._listed_at = set(), time.monotonic()
        while folders:
            folder = folders.pop()
            try:
                for entry in list(os.scandir(self._root / folder)):
                    name = entry.name
                    if placeholder := _PLACEHOLDER.fullmatch(name):
                        self._unreadable.add(folder + (placeholder[1] or placeholder[2]))
                    if name.startswith(".") or not _is_text(name):
                        continue
                    if entry.is_symlink() or getattr(entry, "is_junction", bool)():
                        self._unreadable.add(folder + name)
                    elif entry.is_dir():
                        folders.append(f"{folder}{name}/")
                    elif name.lower().endswith(".md") and entry.is_file():
                        with suppress(FileNotFoundError):
                            found[folder + name] = _stamp(entry.stat())
            except OSError:
                self._unreadable.add(folder.rstrip("/"))
            if len(found) > MOST_FILES:
                raise Unreachable(f"The folder {self._root} is over the limit of {MOST_FILES:,} Markdown files.", 300)
        return found

    def changes(self, collection: Collection, known: Callable[[], Mapping[str, str]]) -> Listing | None:
        stamps, etags = {quote(path): stamp for path, stamp in self.files().items()}, known()
        listed = {
            href: etag if (etag := etags.get(href, "")).startswith(f"{stamp}:") else ""
            for href, stamp in stamps.items()
        }
        listed |= {href: etags[href] for href in etags.keys() - stamps.keys() if self._is_unreadable(unquote(href))}
        return Listing(listed, None, None)

    def fetch(self, collection: Collection, hrefs: Sequence[str]) -> dict[str, Fetched]:
        found = {}
        for href in hrefs:
            try:
                etag, data = _settled(self._inside(unquote(href)))
                text = data.decode()
                if len(text) > _LONGEST:
                    raise _TooLong
                found[href] = Fetched(etag, text)
            except _TooLong:
                found[href] = _withheld(f"It is over the limit of {NOTE_LIMIT:,} characters.")
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                if self._is_unreadable(unquote(href)):
                    found[href] = _withheld(_NOT_DOWNLOADED)
                elif self._git_is_at_work():
                    found[href] = _withheld("Its file is missing while git has not finished. Its note stays.")
            except UnicodeError:
                found[href] = _withheld("It is not UTF-8 text. Save it as that.")
            except (OSError, Refused):
                found[href] = _withheld(_NOT_DOWNLOADED)
        names_in = cache(_names_in)
        return {href: each for href, each in found.items() if each.problem or self._has_this_spelling(href, names_in)}

    def is_gone(self, collection: Collection, href: str) -> bool:
        time.sleep(max(self._listed_at + _SAVING_SECONDS - time.monotonic(), 0))
        self._check_root()  # The whole folder may have gone meanwhile.
        is_gone = not (os.path.isfile(self._root / unquote(href)) and self._has_this_spelling(href, _names_in))  # noqa: PTH113
        self._gone += is_gone
        return is_gone

    def new_href(self, collection: Collection, job: Job) -> str:
        return job["new_href"] or ""

    def put(self, collection: Collection, job: Job) -> Written:
        """A file is renamed before it is written, so that it is never in two places."""
        data, wanted = job["text"].encode(), unquote(job["new_href"] or job["href"] or "")
        with _refusing():
            if job["etag"] is None:
                path = self._free(wanted)
                _write(path, data, lambda: self._check_free(path))
            else:
                path = self._inside(unquote(job["href"] or ""))
                had = _checked(path, job["etag"])
                if had != data and not path.stat().st_mode & stat.S_IWUSR:
                    raise Refused("Its file is read-only.")
                if job["new_href"] != job["href"]:
                    path = self._renamed(path, self._free(wanted, own=path))
                if had != data:
                    _write(path, data, lambda: _checked(path, job["etag"] or ""))
            self._entries(path.parent)[folded(path.name)] = path.name
            return Written(quote(path.relative_to(self._root).as_posix()), _etag(path.stat(), data))

    def delete(self, collection: Collection, href: str, etag: str, *, tells: bool = False) -> None:
        with _refusing():
            _checked(path := self._inside(unquote(href)), etag)
            if (trash := self._root / TRASH).is_symlink():
                raise Refused(f"The folder's {TRASH} is a link, which may lead out of it.")
            trash.mkdir(exist_ok=True)
            names = chain([path.name], (f"{path.stem} {number}.md" for number in count(2)))
            self._renamed(path, next(trash / each for each in names if not os.path.lexists(trash / each)))

    def _inside(self, relative: str) -> Path:
        """The last guard of where Dayloom reads and writes, whatever a service asks for."""
        parts, path = relative.split("/"), self._root / relative
        if not relative.lower().endswith(".md") or any(not each or each.startswith(".") for each in parts):
            raise Refused("Dayloom writes only Markdown files, and none under a hidden name.")
        if not path.is_relative_to(self._root) or folded(os.path.realpath(path)) != folded(str(path)):
            raise Refused("Its path goes through a link, which may lead out of the folder.")
        return path

    def _free(self, relative: str, own: Path | None = None) -> Path:
        """A folder that is there keeps its spelling, since another system would take the two for one."""
        *folders, name = self._inside(relative).relative_to(self._root).parts
        parent = self._root
        for each in folders:
            parent /= self._entries(parent).setdefault(folded(each), each)
        path = self._inside((parent / name).relative_to(self._root).as_posix())
        if not (own and own.parent == parent and folded(own.name) == folded(name)):
            self._check_free(path)
        parent.mkdir(parents=True, exist_ok=True)
        return path

    def _check_free(self, path: Path) -> None:
        if os.path.lexists(path) or folded(path.name) in self._entries(path.parent):
            raise Changed
        if self._is_unreadable(path.relative_to(self._root).as_posix()):
            raise Refused("A file of its name is not downloaded, or cannot be read.")

    def _renamed(self, path: Path, new: Path) -> Path:
        if new.exists() and not new.samefile(path):
            raise Changed
        self._entries(path.parent).pop(folded(path.name), None)
        return once_free(lambda: path.rename(new))

    def _entries(self, folder: Path) -> dict[str, str]:
        if folder not in self._names:
            self._names[folder] = {folded(each.name): each.name for each in folder.iterdir()} if folder.is_dir() else {}
        return self._names[folder]

    def _has_this_spelling(self, href: str, names_in: Callable[[Path], set[str]]) -> bool:
        """On macOS and Windows, a file that was renamed only in letter case is still found under its old name."""
        path = self._root / unquote(href)
        other = path.with_name(path.name.swapcase())
        if not (other.exists() and other.samefile(path)):
            return True
        return all(part.name in names_in(part.parent) for part in (path, *path.parents) if self._root in part.parents)

    def _is_unreadable(self, relative: str) -> bool:
        parts = relative.split("/")
        return any("/".join(parts[:end]) in self._unreadable for end in range(len(parts) + 1))

    def _git_is_at_work(self) -> bool:
        """In a worktree or a submodule, `.git` is a file that names git's folder."""
        for git in (each / ".git" for each in (self._root, *self._root.parents)):
            with suppress(OSError, ValueError):
                own = git.parent / git.read_text("utf-8").removeprefix("gitdir:").strip() if git.is_file() else git
                if own.is_dir():
                    return (own / "index.lock").exists()
        return False


def _names_in(folder: Path) -> set[str]:
    return set(os.listdir(folder))  # noqa: PTH208


def _is_text(name: str) -> bool:
    """Python gives a name's stray bytes as surrogates, which no note can hold."""
    return name.isascii() or not any("\ud800" <= each <= "\udfff" for each in name)


def _withheld(problem: str) -> Fetched:
    return Fetched("", "", problem)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}"


def _etag(status: os.stat_result, data: bytes) -> str:
    """Where a second save could still get the same time, the next listing must read the file again."""
    is_unsure = status.st_mtime.is_integer() and abs(time.time() - status.st_mtime) < _COARSEST_SECONDS
    return f"{_stamp(status)}{'?' * is_unsure}:{_hash(data)}"


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _settled(path: Path) -> tuple[str, bytes]:
    """The ETag and the bytes of a file that nobody is in the middle of saving."""
    for _ in range(20):
        before = path.stat()
        with path.open("rb") as file:
            data = file.read(4 * _LONGEST + 4)
        if len(data) > 4 * _LONGEST:
            raise _TooLong
        age = abs(time.time() - before.st_mtime)
        if age >= (_SAVING_SECONDS if data else _EMPTY_SECONDS) and _stamp(before) == _stamp(path.stat()):
            break
        time.sleep(_SAVING_SECONDS / 2)
    return _etag(before, data), data


def _checked(path: Path, etag: str) -> bytes:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise Changed from None
    if not etag.endswith(f":{_hash(data)}"):
        raise Changed
    return data


def _write(path: Path, data: bytes, check: Callable[[], object]) -> None:
    """`check` runs after the slow part, just before the new file takes the name."""
    temporary = path.with_name(f".dayloom-{uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copystat(path, temporary)  # Its mode and its tags. The write below gives it a new time.
            file.write(data)
            file.flush()
            flush_to_disk(file.fileno())
        once_free(lambda: (check(), temporary.replace(path)))
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(f"Its file cannot be written: {error.strerror}.") from None

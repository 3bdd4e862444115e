"""Data files are for their owner's eyes alone, and outlast a power cut."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from dayloom_errors import DayloomError

T = TypeVar("T")
_IN_USE_SECONDS = 2


def make_private(path: Path) -> None:
    """Create the file, and its folder, or close it to others. SQLite gives -wal and -shm files the same mode."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Opening and closing a file that exists would drop every lock that this process holds on it.
    if not path.exists():
        path.touch(mode=0o600)
    elif sys.platform != "win32" and path.stat().st_mode & 0o077:  # Windows has no such modes, and may refuse this.
        path.chmod(0o600)


def flush_to_disk(handle: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # A network drive may not know it.
            fcntl.fcntl(handle, fcntl.F_FULLFSYNC)
    os.fsync(handle)


def flush_folder(folder: Path) -> None:
    """Puts a new name on the disk, where the system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            flush_to_disk(handle)
        finally:
            os.close(handle)


def once_free(action: Callable[[], T]) -> T:
    """Windows refuses to replace a file while anyone has it open, even a virus scanner, or to open one meanwhile."""
    deadline = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@contextmanager
def written_atomically(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that takes its name only once it is whole and on the disk."""
    with naming_file_errors(path):
        if path.exists() and not path.is_file():  # Such as a pipe, which must not be replaced by a file.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        handle, name = tempfile.mkstemp(prefix=".dayloom-", dir=target.parent)
        try:
            with os.fdopen(handle, "w+b") as file:
                yield file
                file.flush()
                flush_to_disk(handle)
            once_free(lambda: Path(name).replace(target))
        finally:
            Path(name).unlink(missing_ok=True)


@contextmanager
def naming_file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DayloomError("server_error", f"{path} cannot be used: {error.strerror or error}.") from None

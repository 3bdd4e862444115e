"""Noticing that an open SQLite file was moved, deleted, replaced or overwritten.

SQLite does not: it goes on writing to a log that no file will ever read.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path


class OpenFile:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        """The connection stays open, so that SQLite never deletes the log and makes another."""
        self._connection = connection
        self._lock = threading.Lock()
        connection.execute("PRAGMA schema_version")  # The first read makes the log.
        # SQLite puts the log beside the file that a symbolic link leads to.
        self._paths = str(path), f"{path.resolve()}-wal"
        self._opened = self._seen = [os.stat(each) for each in self._paths]  # noqa: PTH116

    def is_in_place(self) -> bool:
        """If the file has moved, this first copies the writes in its log into it, so that none is lost."""
        if (now := self._stats()) and all(map(os.path.samestat, now, self._opened)):
            return True
        with self._lock, suppress(sqlite3.Error):
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return False

    def was_overwritten(self) -> bool:
        """True once after the file has changed and its log has not, which no write of any Dayloom process does."""
        if not self._lock.acquire(blocking=False):
            return False
        try:
            before, self._seen = self._seen, self._stats() or self._seen
            changed = [_stamp(old) != _stamp(new) for old, new in zip(before, self._seen, strict=True)]
            return changed == [True, False]
        finally:
            self._lock.release()

    @contextmanager
    def committing(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            finally:
                self._seen = self._stats() or self._seen

    def close(self) -> None:
        self.is_in_place()
        self._connection.close()

    def _stats(self) -> list[os.stat_result]:
        try:
            return [os.stat(each) for each in self._paths]  # noqa: PTH116  # pathlib is slower.
        except OSError:
            return []


def move_aside(path: Path) -> Path | None:
    """Give a database and its log a name that nothing opens. Returns that name, or None if there was no file."""
    name = f"{path.name}.damaged-{datetime.now():%Y%m%d-%H%M%S}"
    names = (path.with_name(f"{name}{f'-{number}' if number > 1 else ''}") for number in range(1, 1000))
    kept = next(each for each in names if not each.exists() and not Path(f"{each}-wal").exists())
    Path(f"{path}-shm").unlink(missing_ok=True)  # SQLite makes this index of the log again.
    if has_log(path):
        Path(f"{path}-wal").rename(f"{kept}-wal")
    Path(f"{path}-wal").unlink(missing_ok=True)
    return path.rename(kept) if path.exists() else None


def has_log(path: Path) -> bool:
    log = Path(f"{path}-wal")
    return log.exists() and log.stat().st_size > 0


def _stamp(stat: os.stat_result) -> tuple[int, int]:
    return stat.st_mtime_ns, stat.st_size

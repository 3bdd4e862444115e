"""One SQLite file."""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Executable,
    LargeBinary,
    cast,
    column,
    create_engine,
    func,
    make_url,
    table,
    text,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from dayloom_contract.arguments import LARGEST_INTEGER
from dayloom_errors import DayloomError, StartupError
from dayloom_files.private import make_private
from dayloom_files.sqlite import connect, error_code, open_sqlite
from dayloom_records.storage.dialect import (
    CONNECTIONS,
    FULL,
    LOCK_WAIT_SECONDS,
    LOCKED,
    Damaged,
    Dialect,
    FileGone,
    StorageError,
    Values,
)
from dayloom_records.storage.sqlite_file import OpenFile, has_log, move_aside
from dayloom_records.storage.terms import Terms

_PROBLEMS = {
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_LOCKED: LOCKED,
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_IOERR: "could not be read or written, so this was not done. Its disk may be full or failing.",
    sqlite3.SQLITE_READONLY: "is read-only, so this was not done. Check the permissions of its folder.",
    sqlite3.SQLITE_CANTOPEN: "could not be opened. Check that its folder exists and may be written to.",
}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_COMMIT_SECONDS = 5
_STEPS_BETWEEN_CHECKS = 10_000
_OPERATORS = {"all": " AND ", "any": " OR "}
_FOUND = "SELECT rowid FROM terms(:query) WHERE rowid < :below ORDER BY rowid {} LIMIT :most"
_MATCHING = [text(f"SELECT group_concat(rowid) FROM ({_FOUND.format(order)})") for order in ("ASC", "DESC")]


class Sqlite(Dialect):
    # FTS5 is queried through a hidden column that has the table's name.
    terms = table("terms", column("rowid"), column("tokens"), column("terms"))

    def __init__(self, service: str, url: str) -> None:
        self.service = service
        self.path = Path(make_url(url).database or "").expanduser().absolute()
        self.location = str(self.path)
        self.engine = create_engine(
            f"sqlite:///{service}",
            creator=self._connect,
            pool_size=CONNECTIONS,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        self._file: OpenFile | None = None

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self.path, LOCK_WAIT_SECONDS)
        connection.execute("PRAGMA cache_size=-4096")  # In KiB. Each running series is on a page of its own.
        return connection

    def begin(self, connection: Connection, *, write: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    # These two go straight to the driver, since SQLAlchemy's work on a small statement takes several times SQLite's.

    def rows(self, connection: Connection, statement: Executable, values: Values) -> Sequence[Sequence[Any]]:
        sql, constants, flags = _compiled(statement, *values)
        try:
            rows: list[tuple[Any, ...]] = _driver(connection).execute(sql, {**constants, **values}).fetchall()
        except sqlite3.Error as error:
            raise DBAPIError.instance(sql, None, error, sqlite3.Error) from error
        for place in flags:
            rows = [(*row[:place], bool(row[place]), *row[place + 1 :]) for row in rows]
        return rows

    def write(self, connection: Connection, statement: Executable, rows: Sequence[Values]) -> None:
        sql = _compiled(statement, *rows[0]).sql
        try:
            _driver(connection).executemany(sql, rows)
        except sqlite3.Error as error:
            raise DBAPIError.instance(sql, None, error, sqlite3.Error) from error

    def stored_revision(self) -> str | None:
        if not self.path.exists():
            return None
        try:
            with closing(self._read_only()) as connection:
                tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
                if not tables:
                    return None
                if "alembic_version" not in tables:
                    raise StartupError(f"{self.location} is not a Dayloom database. It was left untouched.")
                return str(connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])
        except sqlite3.Error as error:
            self._raise_if_damage(error)
            problem = _PROBLEMS.get(error_code(error), f"could not be read ({error}).")
            raise StartupError(f"The {self.service} database {self.location} {problem}") from None

    def prepare(self, outdated_revision: str | None) -> None:
        try:
            if not self.path.exists() and has_log(self.path):
                # SQLite would delete the log, which holds the last writes to a file that is now elsewhere.
                move_aside(self.path)
            for path in (self.path, *self.path.parent.glob(f"{self.path.name}-*")):
                make_private(path)
            if outdated_revision:
                copy = self.path.with_name(f"{self.path.name}.{outdated_revision}.bak")
                make_private(copy)
                with closing(self._read_only()) as source, closing(sqlite3.connect(copy)) as target:
                    source.backup(target)
            self._file = OpenFile(self.path, open_sqlite(self.path, LOCK_WAIT_SECONDS))
        except (OSError, sqlite3.Error) as error:
            self._raise_if_damage(error)
            raise StartupError(f"The {self.service} database {self.location} cannot be used: {error}.") from None

    def stored_tokens(self, tokens: Collection[str]) -> str:
        return " ".join(tokens)

    def matches(self, terms: Terms) -> ColumnElement[bool]:
        return self.terms.c.terms.match(_query(terms))

    def may_hold(self, stored: ColumnElement[str], word: str) -> ColumnElement[bool]:
        return stored.contains(word) | (func.length(cast(stored, LargeBinary)) != func.length(stored))

    def matching_ids(
        self, connection: Connection, terms: Terms, limit: int, *, newest: bool = False, below: int = LARGEST_INTEGER
    ) -> list[int]:
        # A question makes dozens of these. Building a statement, or a row for each id, costs more than the search.
        [(ids,)] = self.rows(connection, _MATCHING[newest], {"query": _query(terms), "below": below, "most": limit})
        return sorted(json.loads(f"[{ids or ''}]"), reverse=newest)

    def read_tokens(self, stored: str) -> Collection[str]:
        return set(stored.split(" "))

    def erase_traces(self, connection: Connection) -> None:
        # FTS5 keeps a deleted row's tokens until it merges its segments.
        connection.exec_driver_sql("INSERT INTO terms(terms) VALUES ('optimize')")
        connection.info["erased"] = True

    def commit(self, connection: Connection) -> None:
        self.check_in_place()
        assert self._file
        with self._file.committing():
            connection.commit()
            if connection.info.pop("erased", False):
                with suppress(DBAPIError):  # The log still holds the old pages. If this fails, a clean stop removes it.
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def write_stamp(self) -> object:
        try:
            log = Path(f"{self.path.resolve()}-wal").stat()
        except OSError:
            return object()
        # A commit shows to readers a moment after it is in the log.
        return log.st_mtime_ns if abs(time.time() - log.st_mtime) > _COMMIT_SECONDS else object()

    def check_in_place(self) -> None:
        if not ((file := self._file) and file.is_in_place()):
            raise FileGone(self.service)
        if file.was_overwritten():
            self.engine.dispose()  # Each connection remembers pages of the old content.
            self.search_for_damage(lambda: None)

    def search_for_damage(self, still_wanted: Callable[[], None]) -> None:
        try:
            with closing(self._read_only()) as connection:
                connection.set_progress_handler(still_wanted, _STEPS_BETWEEN_CHECKS)  # An exception ends the query.
                # quick_check would pass an older copy under a newer log, whose indexes disagree with its tables.
                sound = connection.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
                sound = sound and bool(connection.execute("SELECT 1 FROM sqlite_master").fetchone())
        except sqlite3.Error as error:
            self._raise_if_damage(error)
            raise StorageError(self.service, _PROBLEMS.get(error_code(error), "could not be checked.")) from error
        if not sound:
            raise Damaged(self.service)

    def set_aside(self) -> str | None:
        self.close()
        try:
            kept = move_aside(self.path.resolve())
        except OSError as error:
            raise StorageError(self.service, f"could not be moved aside ({error.strerror}).") from None
        return str(kept) if kept else None

    def close(self) -> None:
        self.engine.dispose()
        file, self._file = self._file, None
        if file:
            file.close()

    def is_lock_timeout(self, error: DBAPIError) -> bool:
        return error_code(error.orig) == sqlite3.SQLITE_BUSY

    def explain(self, error: DBAPIError, *, committing: bool) -> DayloomError | None:
        if (code := error_code(error.orig)) in _DAMAGE:
            return Damaged(self.service)
        return StorageError(self.service, _PROBLEMS[code]) if code in _PROBLEMS else None

    def _raise_if_damage(self, error: Exception) -> None:
        if error_code(error) in _DAMAGE:
            raise Damaged(self.service) from error

    def _read_only(self) -> sqlite3.Connection:
        return sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True, timeout=LOCK_WAIT_SECONDS)


class _Compiled(NamedTuple):
    sql: str
    constants: Values
    flags: list[int]  # The places of the columns that are booleans, which SQLite gives as numbers.


@lru_cache(maxsize=256)
def _compiled(statement: Any, *keys: str) -> _Compiled:
    compiled = statement.compile(dialect=sqlite.dialect(paramstyle="named"), column_keys=list(keys))
    columns = statement.selected_columns if statement.is_select else ()
    constants = {name: value for name, value in (compiled.params or {}).items() if name not in keys}
    return _Compiled(str(compiled), constants, [n for n, each in enumerate(columns) if isinstance(each.type, Boolean)])


def _driver(connection: Connection) -> Any:
    return connection.connection.dbapi_connection


def _query(terms: Terms | str) -> str:
    if isinstance(terms, str):
        return f'"{terms}"'
    return f"({_OPERATORS[terms.need].join(map(_query, terms.parts))})"

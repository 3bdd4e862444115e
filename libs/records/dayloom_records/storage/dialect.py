"""All that differs between SQLite and PostgreSQL."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Executable, TableClause, func, select
from sqlalchemy.exc import DBAPIError

from dayloom_contract.arguments import LARGEST_INTEGER
from dayloom_errors import DayloomError, for_model
from dayloom_records.storage.terms import Terms

Values = Mapping[str, object]

READERS = 4
LONG_READERS = 2  # For work that reads a whole database, such as an export. Tool calls never wait for these.
CONNECTIONS = READERS + LONG_READERS + 1
# A write waits this long for a lock that another process holds.
LOCK_WAIT_SECONDS = 3


class StorageError(DayloomError):
    """A fault of the database that the user can mend. The text never holds a path or SQL."""

    def __init__(self, service: str, problem: str, reason: str | None = None) -> None:
        super().__init__("server_error", f"The {service} database " + problem, reason=reason)


class Damaged(StorageError):
    problem = "is damaged, so nothing more is saved in it."
    remedy = " `{restore}` brings a backup back, and keeps the damaged data."

    def __init__(self, service: str) -> None:
        remedy = self.remedy.format(restore=f"dayloom restore BACKUP --only {service}")
        super().__init__(service, self.problem + for_model(remedy), "damaged")
        self.details["database"] = service


class FileGone(Damaged):
    problem = (
        "was moved, deleted or replaced while Dayloom ran, so nothing is read or saved. Put its files back, "
        "or restart Dayloom to use what is there now."
    )
    remedy = " Or bring a backup back with `{restore}`."


LOCKED = "is busy with another change, so this was not done. Try again in a moment."
FULL = "has no room left on its disk, so this was not done. Free some space and try again."


class Dialect(ABC):
    service: str
    location: str  # Its path or server, for the operator's messages only.
    engine: Engine
    terms: TableClause  # The word index: `rowid` is the record's id, and `tokens` its tokens.

    @abstractmethod
    def begin(self, connection: Connection, *, write: bool) -> None:
        """Start a transaction. A read sees one snapshot, and writes run one at a time across processes."""

    def rows(self, connection: Connection, statement: Executable, values: Values) -> Sequence[Sequence[Any]]:
        """Run a statement that was built once, and has no list among its values."""
        result = connection.execute(statement, values)
        return result.all() if result.returns_rows else []

    def write(self, connection: Connection, statement: Executable, rows: Sequence[Values]) -> None:
        """Likewise, once for each row. They all have the same keys."""
        connection.execute(statement, rows)

    @abstractmethod
    def stored_revision(self) -> str | None:
        """The database's format, such as `tasks_0005`, found without changing it. None if it is empty."""

    @abstractmethod
    def prepare(self, outdated_revision: str | None) -> None:
        """Make the database ready for use, keeping a copy of one that is about to be migrated."""

    @abstractmethod
    def stored_tokens(self, tokens: Collection[str]) -> Any: ...

    @abstractmethod
    def matches(self, terms: Terms) -> ColumnElement[bool]: ...

    def may_hold(self, stored: ColumnElement[str], word: str) -> ColumnElement[bool]:
        """Whether the text has these letters or digits in any case, or else any character beyond ASCII."""
        return stored.icontains(word) | (func.octet_length(stored) != func.length(stored))

    def matching_ids(
        self, connection: Connection, terms: Terms, limit: int, *, newest: bool = False, below: int = LARGEST_INTEGER
    ) -> list[int]:
        """The oldest or the newest records that match, in that order, from the trash too. Their ids are `below`."""
        rowid = self.terms.c.rowid
        query = select(rowid).where(self.matches(terms), rowid < below)
        return list(connection.scalars(query.order_by(rowid.desc() if newest else rowid).limit(limit)))

    def read_tokens(self, stored: Any) -> Collection[str]:
        return set(stored)

    def erase_traces(self, connection: Connection) -> None:  # noqa: B027
        """Leave nothing of deleted rows in the database's files. PostgreSQL's server does that itself, later."""

    def commit(self, connection: Connection) -> None:
        connection.commit()

    def write_stamp(self) -> object:
        """A value that changes whenever any process may have written. It is far cheaper than a query."""
        return object()

    def check_in_place(self) -> None:  # noqa: B027
        """Raise `Damaged` if what was opened is no longer what a restart would open."""

    def search_for_damage(self, still_wanted: Callable[[], None]) -> None:  # noqa: B027
        """Raise `Damaged` if any part is damaged. Only SQLite's files are searched."""

    @abstractmethod
    def set_aside(self) -> str | None:
        """Keep the database under another name, and return where. Returns None if there was no database."""

    def close(self) -> None:
        self.engine.dispose()

    @abstractmethod
    def is_lock_timeout(self, error: DBAPIError) -> bool: ...

    @abstractmethod
    def explain(self, error: DBAPIError, *, committing: bool) -> DayloomError | None:
        """The error to show for a known fault of the database."""

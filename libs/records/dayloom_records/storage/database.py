"""Opening a service's database, migrating it, and running transactions on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from dayloom_errors import StartupError
from dayloom_files.sqlite import cause_of
from dayloom_records.storage.dialect import Damaged, Dialect, FileGone, StorageError
from dayloom_records.storage.migrations import migrations_of, revisions
from dayloom_records.storage.record import Content
from dayloom_records.storage.store import RecordStore
from dayloom_serving import turns


class Database:
    def __init__(self, service: str, url: str, content_type: type[Content]) -> None:
        """Open the database, and migrate it if it is older.

        A damaged database is no error here: its service must run, to say so and to take a backup in its place.
        """
        self.dialect = _dialect(service, url)
        self._content_type = content_type
        self._readable = self._writable = False
        self._open()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        """Commits if the block ends normally. Otherwise nothing of it is kept."""
        began = committing = False
        try:
            with self._noting_damage():
                self._check_usable(write=write)
                with self.dialect.engine.connect() as connection:
                    self.dialect.begin(connection, write=write)
                    began = True
                    yield connection
                    if write:
                        committing = True
                        self.dialect.commit(connection)
        except DBAPIError as error:
            if committing:
                # A failed COMMIT can leave its transaction open on the pooled connection.
                self.dialect.engine.dispose()
            if explained := self.dialect.explain(error, committing=committing):
                if write and not began and self.dialect.is_lock_timeout(error):  # Another process is writing.
                    raise turns.not_started(self.dialect.service) from error
                raise explained from error
            if committing:
                raise StorageError(self.dialect.service, "could not commit the change, so it was not made.") from error
            raise

    def check_sound(self) -> None:
        """Raise `Damaged` for damage that is known, or quick to see."""
        with self._noting_damage():
            self._check_usable(write=True)

    def search_for_damage(self, still_wanted: Callable[[], None] = lambda: None) -> None:
        """Read the whole database, and raise `Damaged` if any part is damaged."""
        with self._noting_damage():
            self._check_usable(write=True)
            self.dialect.search_for_damage(still_wanted)

    def start_again(self) -> str | None:
        """Put an empty database in the place of a damaged one. Returns where that one is kept."""
        self._readable = self._writable = False
        kept = self.dialect.set_aside()
        self._open()
        return kept

    def close(self) -> None:
        self.dialect.close()

    def _check_usable(self, *, write: bool) -> None:
        if not (self._writable if write else self._readable):
            raise Damaged(self.dialect.service)
        self.dialect.check_in_place()

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        """Once damage shows, reads go on but writes stop, since a restore will replace this database."""
        try:
            yield
        except (DBAPIError, Damaged) as error:
            if self._is_damage(error):
                self._writable = False
            raise

    def _is_damage(self, error: Exception) -> bool:
        explained = self.dialect.explain(error, committing=False) if isinstance(error, DBAPIError) else error
        return isinstance(explained, Damaged) and not isinstance(explained, FileGone)  # A moved file may be put back.

    def _open(self) -> None:
        try:
            self._bring_up_to_date()
            self._readable = self._writable = True
        except (DBAPIError, Damaged) as error:
            self.close()
            if isinstance(error, DBAPIError) and not self._is_damage(error):
                name = f"The {self.dialect.service} database {self.dialect.location}"
                raise StartupError(f"{name} cannot be used: {cause_of(error)}") from None
        except BaseException:
            self.close()
            raise

    def _bring_up_to_date(self) -> None:
        dialect = self.dialect
        known = revisions(dialect.service)
        stored = dialect.stored_revision()
        if stored is not None and stored not in known:
            foreign = not stored.startswith(f"{dialect.service}_") and stored.rpartition("_")[0]
            origin = f"It belongs to {foreign}, or" if foreign else "It"
            raise StartupError(
                f"The {dialect.service} database {dialect.location} was left untouched. {origin} was written by a "
                f"newer release of Dayloom (format {stored}; this one reads up to {known[-1]}). Upgrade Dayloom."
            )
        dialect.prepare(None if stored == known[-1] else stored)
        if stored != known[-1]:
            self._migrate()

    def _migrate(self) -> None:
        """One transaction: the migrations, and then the indexes as this release defines them."""
        with self.dialect.engine.connect() as connection:
            self.dialect.begin(connection, write=True)
            if migrations_of(self.dialect.service).apply(connection):
                RecordStore(self._content_type, connection, self.dialect, now=0).rebuild_indexes()
            self.dialect.commit(connection)


def _dialect(service: str, url: str) -> Dialect:
    if url.startswith("sqlite"):
        from dayloom_records.storage.sqlite import Sqlite

        return Sqlite(service, url)
    from dayloom_records.storage.postgres import Postgres

    return Postgres(service, url)

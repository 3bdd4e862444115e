"""A PostgreSQL database. Each service has a schema of its own name, so the three can share one."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import DBAPIError, OperationalError

from dayloom_contract.arguments import LARGEST_INTEGER
from dayloom_errors import DayloomError, StartupError
from dayloom_records.storage.dialect import CONNECTIONS, FULL, LOCK_WAIT_SECONDS, LOCKED, Damaged, Dialect, StorageError
from dayloom_records.storage.migrations import stored_revision
from dayloom_records.storage.terms import Terms

_LOCK_TIMEOUT = "55P03"
_PROBLEMS = {_LOCK_TIMEOUT: LOCKED, "53100": FULL}
_DAMAGE = ("XX001", "XX002")


class Postgres(Dialect):
    terms = sa.table("terms", sa.column("rowid", sa.BigInteger), sa.column("tokens", ARRAY(sa.Text)))

    def __init__(self, service: str, url: str) -> None:
        address = sa.make_url(url).set(drivername="postgresql+psycopg")
        self.service = service
        self.location = f"{address.database} on {address.host or 'this machine'}"
        try:
            self.engine = sa.create_engine(
                address,
                pool_size=CONNECTIONS,
                pool_pre_ping=True,
                hide_parameters=True,
                # A prepared statement's general plan cannot tell a rare word or tag from a common one.
                connect_args={"connect_timeout": LOCK_WAIT_SECONDS, "prepare_threshold": None},
            )
        except ImportError:
            raise StartupError(
                "A PostgreSQL URL needs its driver: install Dayloom with the `postgres` extra."
            ) from None
        sa.event.listen(self.engine, "connect", self._configure)

    def _configure(self, connection: DBAPIConnection, _: object) -> None:
        # The idle limit frees the write lock of a replica that froze while holding it.
        connection.cursor().execute(
            f"SET search_path = {self.service}; SET lock_timeout = '{LOCK_WAIT_SECONDS}s'; "
            "SET idle_in_transaction_session_timeout = '60s'"
        )
        connection.commit()

    def begin(self, connection: sa.Connection, *, write: bool) -> None:
        if write:
            # Each later statement must see what the previous holder of the lock committed.
            connection.exec_driver_sql(
                "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
                f"SELECT pg_advisory_xact_lock(hashtext('dayloom.{self.service}'))"
            )
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def stored_revision(self) -> str | None:
        with self.engine.connect() as connection:
            tables = sa.inspect(connection).get_table_names(schema=self.service)
            if not tables:
                return None
            if "alembic_version" not in tables:
                raise StartupError(f"The schema {self.service} in {self.location} is not Dayloom's.")
            return stored_revision(connection)

    def prepare(self, outdated_revision: str | None) -> None:
        with self.engine.connect() as connection:
            self.begin(connection, write=True)
            schemas = sa.inspect(connection).get_schema_names()
            if self.service not in schemas:
                connection.exec_driver_sql(f"CREATE SCHEMA {self.service}")
            if outdated_revision and (copy := f"{outdated_revision}_bak") not in schemas:
                connection.exec_driver_sql(f"CREATE SCHEMA {copy}")
                for name in sa.inspect(connection).get_table_names(schema=self.service):
                    connection.exec_driver_sql(f'CREATE TABLE {copy}."{name}" AS TABLE "{name}"')
            connection.commit()

    def set_aside(self) -> str:
        kept = f"{self.service}_damaged_{datetime.now():%Y%m%d_%H%M%S}"
        with self.engine.connect() as connection:
            self.begin(connection, write=True)
            connection.exec_driver_sql(f"ALTER SCHEMA {self.service} RENAME TO {kept}")
            connection.commit()
        return f"the schema {kept}"

    def stored_tokens(self, tokens: Collection[str]) -> list[str]:
        return list(tokens)

    def matches(self, terms: Terms | str) -> sa.ColumnElement[bool]:
        if isinstance(terms, str):
            return self.terms.c.tokens.contains([terms])
        if terms.need == "all" and all(isinstance(part, str) for part in terms.parts):
            return self.terms.c.tokens.contains(list(terms.parts))
        first, *others = map(self.matches, terms.parts)
        return sa.and_(first, *others) if terms.need == "all" else sa.or_(first, *others)

    def matching_ids(
        self, connection: sa.Connection, terms: Terms, limit: int, *, newest: bool = False, below: int = LARGEST_INTEGER
    ) -> list[int]:
        # Given a limit, the planner would read row after row, and take seconds for a token that few have.
        connection.exec_driver_sql("SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off")
        ids = super().matching_ids(connection, terms, limit, newest=newest, below=below)
        connection.exec_driver_sql("SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL enable_indexscan TO DEFAULT")
        return ids

    def is_lock_timeout(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlstate", None) == _LOCK_TIMEOUT

    def explain(self, error: DBAPIError, *, committing: bool) -> DayloomError | None:
        state = getattr(error.orig, "sqlstate", None)
        if state in _DAMAGE:
            return Damaged(self.service)
        if state in _PROBLEMS:
            return StorageError(self.service, _PROBLEMS[state])
        if error.connection_invalidated or (isinstance(error, OperationalError) and state is None):
            advice = "Check whether the change was made." if committing else "This was not done."
            return DayloomError(
                "connection_error",
                f"The {self.service} service cannot reach its PostgreSQL database. {advice}",
                outcome="unknown" if committing else "not_applied",
            )
        return None

"""The tables of gateway.db, and its migrations. Times are seconds since 1970."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    Integer,
    MetaData,
    String,
    Table,
    func,
    insert,
    inspect,
    select,
)

from dayloom_files.migrations import Migrations

metadata = MetaData()

storage_format = Table("storage_format", metadata, Column("format", Integer, primary_key=True, autoincrement=False))

clients = Table(
    "clients",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("name_key", String, nullable=False, unique=True),  # Names match in any letter case.
    Column("access", String, nullable=False),
    Column("services", JSON, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("last_used", BigInteger),
)


def client_column() -> Column[str]:
    """For a row that goes when its client is removed."""
    return Column("client_id", String, ForeignKey(clients.c.id, ondelete="CASCADE"), nullable=False, index=True)


tokens = Table(
    "tokens",
    metadata,
    Column("hash", String, primary_key=True),
    client_column(),
    Column("expires_at", BigInteger),
    Column("audience", String),  # For an OAuth token: the public address that it was granted at, or `loopback`.
)

# A question stays until it lapses, so that a second answer is told of the first.
questions = Table(
    "questions",
    metadata,
    Column("id", String, primary_key=True),
    client_column(),
    Column("number", BigInteger, nullable=False),  # The order in which they were asked.
    Column("asked_at", BigInteger, nullable=False),
    Column("service", String, nullable=False),
    Column("tool", String, nullable=False),
    Column("call_hash", String, nullable=False),
    Column("change_id", String, nullable=False),  # Chosen beforehand, so that the service can refuse a second run.
    Column("sent", Integer, nullable=False),  # How many approvals may have reached the service.
    Column("outcome", String),  # Null while it waits. Else approved, denied or failed.
    Column("message", String),
    Column("preview", JSON, nullable=False),  # Without its details.
    # Last, since they may be long, and SQLite reads a row from its start.
    Column("details", JSON, nullable=False),
    Column("arguments", JSON, nullable=False),
)

oauth_registrations = Table(
    "oauth_registrations",
    metadata,
    Column("app_id", String, primary_key=True),
    Column("number", BigInteger, nullable=False, unique=True),  # The lowest is dropped first.
    Column("app", JSON, nullable=False),
)

oauth_grants = Table(
    "oauth_grants",
    metadata,
    Column("code_hash", String, primary_key=True),
    Column("app_id", String, nullable=False),
    Column("app", JSON, nullable=False),
    Column("request", JSON, nullable=False),  # The PKCE challenge and the redirect address.
    Column("audience", String, nullable=False),
    Column("access", String, nullable=False),
    Column("services", JSON, nullable=False),
    Column("granted_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger, nullable=False),  # Of the code, and later of the refresh token.
    # These are null until the code is redeemed.
    Column("client_id", String, ForeignKey(clients.c.id, ondelete="CASCADE"), unique=True),
    Column("access_hash", String),
    Column("family_hash", String, unique=True),
    Column("refresh_hash", String),
    Column("previous_refresh_hash", String),
    Column("refreshed_at", BigInteger),
)


def _read_format(connection: Connection) -> int:
    storage_format.create(connection, checkfirst=True)
    return connection.scalar(select(func.max(storage_format.c.format))) or 0


def _write_format(connection: Connection, number: int) -> None:
    connection.execute(insert(storage_format).values(format=number))


MIGRATIONS = Migrations[Connection](metadata.create_all, (), _read_format, _write_format)


def add_oauth(connection: Connection) -> None:
    """OAuth's tables came without a new format, so a database of format 1 may lack them."""
    if "audience" not in {each["name"] for each in inspect(connection).get_columns("tokens")}:
        connection.exec_driver_sql("ALTER TABLE tokens ADD COLUMN audience VARCHAR")
    metadata.create_all(connection)

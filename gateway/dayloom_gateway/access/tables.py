"""The tables of gateway.db, and its migrations. Times are seconds since 1970."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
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
    update,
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

permissions = Table(
    "permissions",
    metadata,
    Column("id", String, primary_key=True),
    client_column(),
    Column("permission", JSON, nullable=False),
    Column("uses", JSON, nullable=False),  # Of the last hour: when, and for how many records.
)

# An answered question stays for a while, so that its client, and a second answer, are told of the first.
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
    Column("key", String, nullable=False),  # See `AskedCall`.
    Column("sent", Integer, nullable=False),  # How many approvals may have reached the service.
    Column("outcome", String),  # Null while it waits, and once it has lapsed. Else approved, denied or failed.
    Column("message", String),
    Column("lapses_at", BigInteger, nullable=False),
    Column("change_id", String),  # Of the change that it was made in.
    Column("told", Boolean, nullable=False),  # Its client has learnt the outcome.
    Column("seen", Boolean, nullable=False),  # The person has seen that it failed.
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
    Column("expires_at", BigInteger, nullable=False),  # Of the code, and later of the refresh tokens.
    Column("earlier_client_id", String),  # The client that the person let it go on as.
    # These are null until the code is redeemed.
    Column("client_id", String, ForeignKey(clients.c.id, ondelete="CASCADE"), unique=True),
    Column("family_hash", String, unique=True),
    Column("refresh_hashes", JSON),  # Oldest first, each with the time of its first use, or null.
)


def _read_format(connection: Connection) -> int:
    storage_format.create(connection, checkfirst=True)
    return connection.scalar(select(func.max(storage_format.c.format))) or 0


def _write_format(connection: Connection, number: int) -> None:
    connection.execute(insert(storage_format).values(format=number))


def _add_grace(connection: Connection) -> None:
    for column in ("earlier_client_id VARCHAR", "refresh_hashes JSON"):
        connection.exec_driver_sql(f"ALTER TABLE oauth_grants ADD COLUMN {column}")
    redeemed = """SELECT code_hash, refresh_hash, previous_refresh_hash, refreshed_at FROM oauth_grants
                  WHERE refresh_hash IS NOT NULL"""
    for code_hash, newest, previous, refreshed_at in connection.exec_driver_sql(redeemed).all():
        hashes = ({previous: refreshed_at} if previous else {}) | {newest: None}
        connection.execute(update(oauth_grants).filter_by(code_hash=code_hash).values(refresh_hashes=hashes))
    for column in ("access_hash", "refresh_hash", "previous_refresh_hash", "refreshed_at"):
        connection.exec_driver_sql(f"ALTER TABLE oauth_grants DROP COLUMN {column}")


def _add_proposals(connection: Connection) -> None:
    """OAuth's tables came without a new format, so a database of format 1 may lack them too."""
    if "audience" not in {each["name"] for each in inspect(connection).get_columns("tokens")}:
        connection.exec_driver_sql("ALTER TABLE tokens ADD COLUMN audience VARCHAR")
    for statement in (
        "ALTER TABLE questions RENAME COLUMN change_id TO key",
        "ALTER TABLE questions ADD COLUMN change_id VARCHAR",
        "ALTER TABLE questions ADD COLUMN lapses_at BIGINT",
        "ALTER TABLE questions ADD COLUMN told BOOLEAN",
        "ALTER TABLE questions ADD COLUMN seen BOOLEAN",
        "UPDATE questions SET change_id = key, lapses_at = asked_at + 7 * 86400, told = outcome IS NOT NULL",
        "UPDATE questions SET seen = told",
    ):
        connection.exec_driver_sql(statement)
    if inspect(connection).has_table("oauth_grants"):
        _add_grace(connection)
    metadata.create_all(connection)
    for number, old, details in connection.execute(select(*questions.c["number", "preview", "details"])).all():
        pins = {"as_of": old["as_of"], "new_ids": [], "shown": f"{old['summary']} {details}"}
        added = {"brief": [old["summary"]], "pins": pins, "touches": [], "needs": [], "labels": None, "mails": False}
        connection.execute(update(questions).filter_by(number=number).values(preview=added | old))


MIGRATIONS = Migrations[Connection](metadata.create_all, [_add_proposals], _read_format, _write_format)

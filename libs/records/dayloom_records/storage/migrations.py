"""The formats of the services' databases, and the steps from each to the next. Never edit a released step.

The three services share the steps. A format is stored as a revision such as `tasks_0005` in the table
`alembic_version`, since that is where older releases look before they refuse a newer database.
"""

import json
from functools import partial

from sqlalchemy import Connection, inspect, text

from dayloom_files.migrations import Migrations
from dayloom_records.storage.repeat_modes import mark_chosen_modes
from dayloom_records.storage.split_series import link_split_series


def _first_layout(connection: Connection, service: str) -> None:
    is_sqlite = connection.dialect.name == "sqlite"
    name = "VARCHAR" if is_sqlite else 'VARCHAR COLLATE "C"'  # "C" orders text by code point, as SQLite does.
    _run(
        connection,
        f"""CREATE TABLE alembic_version (
            version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num));
        CREATE TABLE records (
            id {_key(connection)}, version BIGINT NOT NULL, uid {name} NOT NULL UNIQUE, source_key {name} UNIQUE,
            source_digest VARCHAR, created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL,
            trashed BOOLEAN NOT NULL, content TEXT NOT NULL);
        CREATE INDEX records_by_trashed ON records (trashed, id);
        CREATE TABLE versions (
            change {_key(connection)}, record_id BIGINT NOT NULL REFERENCES records (id) ON DELETE CASCADE,
            version BIGINT NOT NULL, action VARCHAR NOT NULL, at BIGINT NOT NULL,
            trashed BOOLEAN NOT NULL, content TEXT NOT NULL);
        CREATE UNIQUE INDEX versions_by_record ON versions (record_id, version);
        CREATE TABLE counters (last_id BIGINT NOT NULL, last_change BIGINT NOT NULL);
        INSERT INTO counters VALUES (0, 0)""",
    )
    if is_sqlite:
        _run(connection, "CREATE VIRTUAL TABLE terms USING fts5(tokens, tokenize=ascii, detail=none, columnsize=0)")
    else:
        _run(connection, 'CREATE TABLE terms (rowid BIGINT PRIMARY KEY, tokens TEXT[] COLLATE "C" NOT NULL)')
        _run(connection, "CREATE INDEX terms_by_token ON terms USING gin (tokens)")


def _drop_listings(connection: Connection, service: str) -> None:
    """Each service's index tables replace it. They are built after the last step."""
    _run(connection, "DROP TABLE IF EXISTS listings")


def _add_journal(connection: Connection, service: str) -> None:
    """Older rows keep nulls in the new columns."""
    _run(
        connection,
        """ALTER TABLE records ADD COLUMN created_by VARCHAR;
        ALTER TABLE records ADD COLUMN updated_by VARCHAR;
        ALTER TABLE versions ADD COLUMN author VARCHAR;
        ALTER TABLE versions ADD COLUMN change_id VARCHAR;
        ALTER TABLE versions ADD COLUMN part_of BIGINT;
        ALTER TABLE versions ADD COLUMN undoes BIGINT;
        CREATE INDEX versions_by_time ON versions (at);
        CREATE INDEX versions_by_author ON versions (author, at);
        CREATE INDEX versions_by_change_id ON versions (change_id);
        CREATE TABLE tombstones (
            record_id BIGINT NOT NULL PRIMARY KEY, uid VARCHAR NOT NULL, change BIGINT NOT NULL,
            at BIGINT NOT NULL, author VARCHAR);
        CREATE INDEX ix_tombstones_change ON tombstones (change);
        CREATE TABLE abandoned_changes (change_id VARCHAR NOT NULL PRIMARY KEY);
        CREATE TABLE restores (
            change BIGINT NOT NULL PRIMARY KEY, change_id VARCHAR NOT NULL, at BIGINT NOT NULL,
            copy VARCHAR, obstacle VARCHAR);
        CREATE TABLE replaced_records (
            id BIGINT NOT NULL PRIMARY KEY, version BIGINT, restored_version BIGINT, created_at BIGINT,
            updated_at BIGINT, uid VARCHAR, source_key VARCHAR, source_digest VARCHAR, created_by VARCHAR,
            updated_by VARCHAR, trashed BOOLEAN, content TEXT);
        CREATE TABLE replaced_versions (
            record_id BIGINT, change BIGINT, version BIGINT, at BIGINT, part_of BIGINT, undoes BIGINT,
            action VARCHAR, author VARCHAR, change_id VARCHAR, trashed BOOLEAN, content TEXT);
        CREATE INDEX ix_replaced_versions_record_id ON replaced_versions (record_id)""",
    )


def _add_preferences_and_ranking(connection: Connection, service: str) -> None:
    """Records gain links and other fields too. Their stored JSON stays as it is, since each has a default."""
    _run(connection, "CREATE TABLE preferences (name VARCHAR NOT NULL PRIMARY KEY, value TEXT NOT NULL)")
    if service == "notes":
        _run(
            connection,
            f"""CREATE TABLE word_counts (
                id {_key(connection)} REFERENCES records (id) ON DELETE CASCADE,
                length BIGINT NOT NULL, counts TEXT NOT NULL);
            CREATE INDEX lengths_by_id ON word_counts (id, length);
            DELETE FROM terms""",
        )


def _add_client_ids(connection: Connection, service: str) -> None:
    _run(connection, "ALTER TABLE versions ADD COLUMN client_id VARCHAR")
    _run(connection, "ALTER TABLE replaced_versions ADD COLUMN client_id VARCHAR")


def _undo_restores_from_copies(connection: Connection, service: str) -> None:
    """The records that were kept to undo the latest restore go, since its copy holds them too."""
    _run(
        connection,
        """ALTER TABLE counters ADD COLUMN last_other_change BIGINT NOT NULL DEFAULT 0;
        ALTER TABLE restores ADD COLUMN copy_sha256 VARCHAR;
        ALTER TABLE restores ADD COLUMN undoes BIGINT;
        ALTER TABLE restores ADD COLUMN undone BOOLEAN NOT NULL DEFAULT FALSE;
        ALTER TABLE restores ADD COLUMN record_ids TEXT NOT NULL DEFAULT '[]'""",
    )
    ids = json.dumps(connection.exec_driver_sql("SELECT id FROM replaced_records").scalars().all())
    connection.execute(text("UPDATE restores SET record_ids = :ids WHERE obstacle IS NULL"), {"ids": ids})
    # An undo reversed the restore's own number, or a removal under its change id. A redo reversed that undo, and so on.
    undos = connection.exec_driver_sql("SELECT change, undoes FROM versions WHERE undoes < change ORDER BY 1 DESC")
    reversed_numbers = set()
    for change, undoes in undos.all():
        if change not in reversed_numbers:
            reversed_numbers.add(undoes)
    parts = """SELECT change, change FROM restores
        UNION SELECT r.change, v.change FROM restores r JOIN versions v ON v.change_id = r.change_id"""
    for change in {restore for restore, part in connection.exec_driver_sql(parts) if part in reversed_numbers}:
        connection.execute(text("UPDATE restores SET undone = TRUE WHERE change = :change"), {"change": change})
    _run(connection, "ALTER TABLE restores DROP COLUMN obstacle")
    _run(connection, "DROP TABLE replaced_records; DROP TABLE replaced_versions")


def _add_approved_changes(connection: Connection, service: str) -> None:
    """Until now an approved change was made alone, with its key as its change id."""
    _run(
        connection,
        """CREATE TABLE approved_changes (key VARCHAR NOT NULL PRIMARY KEY, change_id VARCHAR);
        INSERT INTO approved_changes SELECT DISTINCT change_id, change_id FROM versions
            WHERE client_id IS NOT NULL AND change_id IS NOT NULL""",
    )
    if service == "tasks":
        mark_chosen_modes(connection)
    if service == "calendar":
        link_split_series(connection)


def _add_sync_state(connection: Connection, service: str) -> None:
    """The agent process hands over what it kept until now, at an account's next use."""
    _run(
        connection,
        f"""CREATE TABLE sync_accounts (account VARCHAR NOT NULL PRIMARY KEY, progress TEXT NOT NULL);
        CREATE TABLE sync_items (
            id VARCHAR NOT NULL PRIMARY KEY, account VARCHAR NOT NULL, collection VARCHAR NOT NULL, href VARCHAR,
            place VARCHAR, etag VARCHAR, remote_uid VARCHAR, uid VARCHAR, step VARCHAR, item TEXT NOT NULL);
        CREATE INDEX sync_items_by_place ON sync_items (collection, place);
        CREATE INDEX sync_items_by_remote_uid ON sync_items (remote_uid);
        CREATE INDEX sync_items_by_uid ON sync_items (uid);
        CREATE INDEX sync_items_by_step ON sync_items (step, account, id);
        CREATE TABLE sync_notices (
            number {_key(connection)}, account VARCHAR NOT NULL, kind VARCHAR NOT NULL, notice TEXT NOT NULL)""",
    )
    if service == "tasks":  # From this format on, a task's words include its project's name.
        _run(connection, "DELETE FROM terms")


UPGRADES = [
    _drop_listings,
    _add_journal,
    _add_preferences_and_ranking,
    _add_client_ids,
    _undo_restores_from_copies,
    _add_approved_changes,
    _add_sync_state,
]


def revisions(service: str) -> list[str]:
    """The formats that this release can read, oldest first."""
    return [f"{service}_{number:04}" for number in range(1, len(UPGRADES) + 2)]


def stored_revision(connection: Connection) -> str:
    return str(connection.exec_driver_sql("SELECT max(version_num) FROM alembic_version").scalar())


def migrations_of(service: str) -> Migrations[Connection]:
    def create(connection: Connection) -> None:
        for step in (_first_layout, *UPGRADES):
            step(connection, service)

    def read_format(connection: Connection) -> int:
        is_empty = not inspect(connection).has_table("alembic_version")
        return 0 if is_empty else int(stored_revision(connection).rpartition("_")[2])

    def write_format(connection: Connection, number: int) -> None:
        revision = revisions(service)[number - 1]
        _run(connection, f"DELETE FROM alembic_version; INSERT INTO alembic_version VALUES ('{revision}')")

    return Migrations(create, [partial(step, service=service) for step in UPGRADES], read_format, write_format)


def _key(connection: Connection) -> str:
    """In SQLite, only an INTEGER becomes the row's own key."""
    return f"{'INTEGER' if connection.dialect.name == 'sqlite' else 'BIGINT'} NOT NULL PRIMARY KEY"


def _run(connection: Connection, script: str) -> None:
    for statement in script.split(";"):
        connection.exec_driver_sql(statement)

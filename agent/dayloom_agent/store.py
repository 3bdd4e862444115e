"""agent.db: LangGraph's checkpoints, and beside them each session's open question, undo and transcript."""

import json
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import aiosqlite
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from dayloom_agent.result import AgentResult, Change, Exchange, Question
from dayloom_common.private_files import make_private
from dayloom_common.results import DayloomError, compact

FORMAT = 1
BUSY_SECONDS = 10
KEPT_EXCHANGES = 100
KEPT_ONE_OFFS = 50

# Each `dayloom ask` or `chat` with no session gets one of its own, so that it can be approved and undone.
_ONE_OFF = "ask-" + "[0-9a-f]" * 8

_TABLES = f"""
CREATE TABLE IF NOT EXISTS sessions (
    name TEXT PRIMARY KEY, used_at REAL NOT NULL, question TEXT, changes TEXT, changed_at REAL
);
CREATE TABLE IF NOT EXISTS exchanges (
    id INTEGER PRIMARY KEY, session TEXT NOT NULL, request TEXT NOT NULL, result TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS exchanges_by_session ON exchanges (session, id);
PRAGMA user_version = {FORMAT};
"""

_OLD_ONE_OFFS = f"""
SELECT name FROM sessions WHERE name GLOB '{_ONE_OFF}'
ORDER BY used_at DESC LIMIT -1 OFFSET {KEPT_ONE_OFFS}"""
_LATEST_CHECKPOINT = "SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = :name"
_AFTER_AN_EXCHANGE = (
    """INSERT INTO sessions (name, used_at, question) VALUES (:name, :now, :question)
       ON CONFLICT (name) DO UPDATE SET used_at = :now, question = :question""",
    "INSERT INTO exchanges (session, request, result) VALUES (:name, :request, :result)",
    f"""DELETE FROM exchanges WHERE id IN (
        SELECT id FROM exchanges WHERE session = :name ORDER BY id DESC LIMIT -1 OFFSET {KEPT_EXCHANGES})""",
    f"DELETE FROM writes WHERE thread_id = :name AND checkpoint_id < ({_LATEST_CHECKPOINT})",
    f"DELETE FROM checkpoints WHERE thread_id = :name AND checkpoint_id < ({_LATEST_CHECKPOINT})",
)
_FORGET_OLD_ONE_OFFS = tuple(
    f"DELETE FROM {table} WHERE {column} IN ({_OLD_ONE_OFFS})"
    for table, column in (
        ("writes", "thread_id"),
        ("checkpoints", "thread_id"),
        ("exchanges", "session"),
        ("sessions", "name"),
    )
)


def one_off_name() -> str:
    return f"ask-{secrets.token_hex(4)}"


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error  # An OSError's text has the path.
        raise DayloomError("server_error", f"agent.db, in the data folder, cannot be used: {cause}.") from None


class Store:
    def __init__(self, saver: AsyncSqliteSaver) -> None:
        self.saver = saver

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path | None) -> AsyncIterator["Store"]:
        """With no path, it is kept in memory."""
        if path:
            make_private(path)
        async with aiosqlite.connect(path or ":memory:", timeout=BUSY_SECONDS) as connection:
            store = cls(AsyncSqliteSaver(connection))
            [[found]] = await store._rows("PRAGMA user_version")
            if found > FORMAT:
                raise DayloomError("server_error", "agent.db is from a newer Dayloom. Upgrade to use it.")
            await store.saver.setup()
            await connection.executescript(_TABLES)
            yield store

    async def question(self, name: str) -> Question | None:
        question: Question | None = await self._json("SELECT question FROM sessions WHERE name = ?", name)
        return question

    async def claim(self, name: str, question: Question) -> bool:
        """Close a question before acting on it. It succeeds once, across processes and crashes."""
        claim = "UPDATE sessions SET question = NULL WHERE name = :name AND question = :question"
        return await self._write([claim], name=name, question=compact(question)) == 1

    async def changes(self, name: str) -> list[Change]:
        return await self._json("SELECT changes FROM sessions WHERE name = ?", name) or []

    async def keep_changes(self, name: str, changes: list[Change]) -> None:
        keep = """INSERT INTO sessions (name, used_at, changes, changed_at)
                  VALUES (:name, :now, :changes, :now)
                  ON CONFLICT (name) DO UPDATE SET changes = :changes, changed_at = :now"""
        await self._write([keep], name=name, changes=compact(changes))

    async def last_one_off(self) -> str | None:
        """The one that last changed something."""
        rows = await self._rows(
            "SELECT name FROM sessions WHERE name GLOB ? AND changed_at ORDER BY changed_at DESC LIMIT 1",
            _ONE_OFF,
        )
        return str(rows[0][0]) if rows else None

    async def keep_exchange(self, name: str, request: str, result: AgentResult) -> None:
        await self._write(
            [*_AFTER_AN_EXCHANGE, *(_FORGET_OLD_ONE_OFFS if name.startswith("ask-") else ())],
            name=name,
            request=request,
            result=compact(result),
            question=result["question"] and compact(result["question"]),
        )

    async def transcript(self, name: str) -> list[Exchange]:
        rows = await self._rows("SELECT request, result FROM exchanges WHERE session = ? ORDER BY id", name)
        return [Exchange(request=request, result=json.loads(result)) for request, result in rows]

    async def _json(self, query: str, name: str) -> Any:
        rows = await self._rows(query, name)
        return json.loads(rows[0][0]) if rows and rows[0][0] else None

    async def _rows(self, query: str, *values: str) -> list[sqlite3.Row]:
        async with self.saver.lock:
            return list(await self.saver.conn.execute_fetchall(query, values))

    async def _write(self, statements: list[str], **values: Any) -> int:
        """Run statements as one transaction, and count the rows that they changed."""
        connection, values = self.saver.conn, {**values, "now": time.time()}
        async with self.saver.lock:
            before = connection.total_changes
            try:
                for statement in statements:
                    await connection.execute_fetchall(statement, values)
                await connection.commit()
            except sqlite3.Error:
                await connection.rollback()
                raise
            return connection.total_changes - before

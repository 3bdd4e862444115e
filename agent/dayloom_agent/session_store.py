"""agent.db: each session's conversation and transcript. They are saved together, so they always agree."""

import asyncio
import hashlib
import json
import secrets
import sqlite3
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from dayloom_agent import report
from dayloom_agent.conversation import Conversation
from dayloom_agent.request import Request
from dayloom_agent.result import AgentResult, Exchange, Question, is_undo, unknown_write
from dayloom_agent.session_tables import open_database
from dayloom_contract.results import compact
from dayloom_errors import DayloomError
from dayloom_files.migrations import NewerFormatError
from dayloom_files.private import make_private
from dayloom_files.sqlite import cause_of

KEPT_EXCHANGES = 100
KEPT_ONE_OFFS = 50

# Each `dayloom ask` or `chat` with no session gets one of its own, so that it can be approved and undone.
_ONE_OFF = "ask-" + "[0-9a-f]" * 8

_SAVE = """INSERT INTO sessions (name, used_at, conversation) VALUES (:name, :now, :conversation)
           ON CONFLICT (name) DO UPDATE SET used_at = :now, conversation = :conversation"""
_ADD_EXCHANGE = """INSERT INTO exchanges (session, request, result, message_id)
                   VALUES (:name, :request, :result, :message_id)"""
_SAVE_RESULT = """UPDATE exchanges SET result = :result, changed_at = :changed_at
                  WHERE id = (SELECT max(id) FROM exchanges WHERE session = :name)"""
_LATEST = f"SELECT id FROM exchanges WHERE session = :name ORDER BY id DESC LIMIT {KEPT_EXCHANGES}"
_LAST_WRITE = "SELECT max(id) FROM exchanges WHERE session = :name AND changed_at"
_FORGET_OLD_EXCHANGES = f"""DELETE FROM exchanges
                            WHERE session = :name AND id NOT IN ({_LATEST}) AND id IS NOT ({_LAST_WRITE})"""
_OLD_ONE_OFFS = f"""SELECT name FROM sessions WHERE name GLOB '{_ONE_OFF}'
                    ORDER BY (SELECT max(id) FROM exchanges WHERE session = name) DESC
                    LIMIT -1 OFFSET {KEPT_ONE_OFFS}"""
_LAST_ONE_OFF = f"""SELECT session FROM exchanges WHERE session GLOB '{_ONE_OFF}' AND changed_at
                    ORDER BY id DESC LIMIT 1"""

T = TypeVar("T")


def one_off_name() -> str:
    return f"ask-{secrets.token_hex(4)}"


class SessionStoreError(DayloomError):
    def __init__(self, cause: object) -> None:
        super().__init__("server_error", f"agent.db, in the data folder, cannot be used: {cause}.")


class SessionStore:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, it is kept in memory. Nothing is opened until it is used."""
        self._folder = folder
        self._in_memory: sqlite3.Connection | None = None
        self._thread = ThreadPoolExecutor(1, "agent-db")
        self._queues = defaultdict[str, asyncio.Lock](asyncio.Lock)

    def close(self) -> None:
        if self._in_memory:
            self._thread.submit(self._in_memory.close)
        self._thread.shutdown()

    @asynccontextmanager
    async def locked(self, name: str, pause: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
        """Have the session for one turn. `pause` is awaited for as long as another process has it."""
        async with self._queues[name]:
            while True:
                with self._try_lock(name) as is_mine:
                    if is_mine:
                        yield
                        return
                await pause()

    @asynccontextmanager
    async def locked_if_free(self, name: str) -> AsyncIterator[bool]:
        if self._queues[name].locked():
            yield False
            return
        async with self._queues[name]:
            with self._try_lock(name) as is_mine:
                yield is_mine

    async def load(self, name: str) -> Conversation | None:
        """The caller has the session's lock, so a turn that is stored as running was killed, and is ended here."""
        conversation = await self._conversation(name)
        if conversation and report.is_running(conversation["turn"]):
            report.end(conversation["turn"], "interrupted", report.INTERRUPTED)
            await self.save(name, conversation)
        return conversation

    async def save(self, name: str, conversation: Conversation, new_request: Request | None = None) -> None:
        """The turn's result goes in the latest exchange, or in a new one if a request is given."""
        result, now = report.result_of(conversation["turn"]), time.time()
        # An unknown outcome counts, or `undo` would pass over this turn and reverse an older one.
        wrote = unknown_write(result) or any(change["undo"] for change in result["changes"])
        values = {
            "name": name,
            "now": now,
            "conversation": compact(conversation),
            "request": new_request and new_request.text,
            "message_id": new_request and new_request.message_id,
            "result": compact(result),
            "changed_at": now if wrote and not is_undo(result) else None,
        }

        def write(database: sqlite3.Connection) -> None:
            database.execute(_SAVE, values)
            if new_request is not None:
                database.execute(_ADD_EXCHANGE, values)
                database.execute(_FORGET_OLD_EXCHANGES, values)
                for (old,) in database.execute(_OLD_ONE_OFFS).fetchall():
                    self._forget(database, old)
            database.execute(_SAVE_RESULT, values)

        await self._transaction(write)

    async def with_unknown_writes(self, name: str) -> dict[int, AgentResult]:
        """Results, by the number of their exchange."""
        query = (
            """SELECT id, result FROM exchanges WHERE session = :name AND instr(result, '"tool_status":"unknown"')"""
        )
        return {number: json.loads(result) for number, result in await self._rows(query, name)}

    async def save_settled(self, name: str, conversation: Conversation, number: int, result: AgentResult) -> None:
        def write(database: sqlite3.Connection) -> None:
            database.execute("UPDATE sessions SET conversation = ? WHERE name = ?", [compact(conversation), name])
            database.execute("UPDATE exchanges SET result = ? WHERE id = ?", [compact(result), number])

        await self._transaction(write)

    async def exchanges(self, name: str) -> list[Exchange]:
        query = f"SELECT request, result, message_id FROM exchanges WHERE id IN ({_LATEST}) ORDER BY id"
        exchanges = []
        for request, result, message_id in await self._rows(query, name):
            exchanges.append(Exchange(request=request, result=json.loads(result)))
            if message_id:
                exchanges[-1]["message_id"] = message_id
        return exchanges

    async def has_message(self, name: str, message_id: str) -> bool:
        query = "SELECT 1 FROM exchanges WHERE session = ? AND message_id = ?"
        return bool(await self._transaction(lambda database: database.execute(query, [name, message_id]).fetchone()))

    async def question(self, name: str) -> Question | None:
        conversation = await self._conversation(name)
        return conversation["turn"]["question"] if conversation else None

    async def last_write(self, name: str) -> AgentResult | None:
        """The result of the session's last turn that changed something, or may have."""
        rows = await self._rows(f"SELECT result FROM exchanges WHERE id = ({_LAST_WRITE})", name)
        return json.loads(rows[0][0]) if rows else None

    async def last_one_off(self) -> str | None:
        """The one that last changed something."""
        rows = await self._rows(_LAST_ONE_OFF)
        return str(rows[0][0]) if rows else None

    async def _conversation(self, name: str) -> Conversation | None:
        rows = await self._rows("SELECT conversation FROM sessions WHERE name = :name", name)
        return json.loads(rows[0][0]) if rows else None

    def _forget(self, database: sqlite3.Connection, name: str) -> None:
        database.execute("DELETE FROM exchanges WHERE session = ?", [name])
        database.execute("DELETE FROM sessions WHERE name = ?", [name])
        if path := self._lock_path(name):
            path.unlink(missing_ok=True)

    def _lock_path(self, name: str) -> Path | None:
        # Named by a hash, since some file systems take "Work" and "work" for one name.
        return self._folder and self._folder / "agent.locks" / hashlib.sha256(name.encode()).hexdigest()[:16]

    @contextmanager
    def _try_lock(self, name: str) -> Iterator[bool]:
        """The system frees a file lock when its process dies, however it dies."""
        with ExitStack() as held:
            is_mine = True
            if path := self._lock_path(name):
                try:
                    make_private(path.parent.with_name("agent.db"))  # So that the data folder is private too.
                    make_private(path)
                    held.enter_context(FileLock(path, blocking=False))
                except Timeout:
                    is_mine = False
                except OSError as error:
                    raise SessionStoreError(error.strerror) from None
            yield is_mine

    async def _rows(self, query: str, name: str = "") -> list[Any]:
        return await self._transaction(lambda database: database.execute(query, {"name": name}).fetchall())

    async def _transaction(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def run() -> T:
            if self._folder:  # Opened each time, so that nothing is written to a file that has been moved or deleted.
                with closing(open_database(self._folder / "agent.db")) as database, database:
                    return work(database)
            self._in_memory = self._in_memory or open_database(None)
            with self._in_memory:
                return work(self._in_memory)

        try:
            return await asyncio.wrap_future(self._thread.submit(run))
        except (sqlite3.Error, OSError, NewerFormatError) as error:
            raise SessionStoreError(cause_of(error)) from None

"""Opens agent.db, and brings its tables to today's format."""

import json
import sqlite3
from pathlib import Path

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from dayloom_agent import report
from dayloom_agent.conversation import Conversation, is_write, new_conversation, waiting
from dayloom_agent.result import AgentResult, Change, is_undo, unknown_write
from dayloom_contract.results import compact
from dayloom_files.sqlite import file_migrations, open_sqlite

BUSY_SECONDS = 10

_SESSIONS = "CREATE TABLE sessions (name TEXT PRIMARY KEY, used_at REAL NOT NULL, conversation TEXT NOT NULL)"
# `changed_at` is set if the turn changed something, or may have.
_EXCHANGES = """CREATE TABLE exchanges (
    id INTEGER PRIMARY KEY, session TEXT NOT NULL, request TEXT NOT NULL, result TEXT NOT NULL, changed_at REAL)"""


def open_database(path: Path | None) -> sqlite3.Connection:
    database = open_sqlite(path, BUSY_SECONDS, file_migrations(_create, _from_format_1))
    database.isolation_level = "DEFERRED"  # The first write in a `with database` block begins its transaction.
    return database


def _create(database: sqlite3.Connection) -> None:
    database.execute(_SESSIONS)
    database.execute(_EXCHANGES)
    database.execute("CREATE INDEX exchanges_by_session ON exchanges (session, id)")


def _from_format_1(database: sqlite3.Connection) -> None:
    """Format 1 had conversations in LangGraph's checkpoints, and the changes to undo apart from the transcript."""
    sessions = database.execute("SELECT name, used_at, question, changes, changed_at FROM sessions").fetchall()
    database.execute("DROP TABLE sessions")
    database.execute(_SESSIONS)
    database.execute("ALTER TABLE exchanges ADD COLUMN changed_at REAL")
    database.execute(
        """UPDATE exchanges SET result = json_set(result, '$.said', CASE
           WHEN json_extract(result, '$.status') = 'success' AND json_extract(result, '$.usage.model_calls')
           THEN json_extract(result, '$.reply') ELSE '' END)"""
    )
    for name, used_at, question, changes, changed_at in sessions:
        if conversation := _checkpointed(database, name, question_is_open=question is not None):
            database.execute("INSERT INTO sessions VALUES (?, ?, ?)", [name, used_at, compact(conversation)])
        if changes:
            exchange = _exchange_that_made(database, name, json.loads(changes))
            database.execute("UPDATE exchanges SET changed_at = ? WHERE id = ?", [changed_at, exchange])
    database.execute("DROP TABLE checkpoints")
    database.execute("DROP TABLE writes")


def _checkpointed(database: sqlite3.Connection, name: str, *, question_is_open: bool) -> Conversation | None:
    latest = "SELECT type, checkpoint FROM checkpoints WHERE thread_id = ? ORDER BY checkpoint_id DESC LIMIT 1"
    row = database.execute(latest, [name]).fetchone()
    values = JsonPlusSerializer().loads_typed(row)["channel_values"] if row else {}
    if "turn" not in values:
        return None
    conversation = Conversation(
        turn=values["turn"],
        earlier=values["earlier"],
        known_ids=values["known_ids"],
        read_stored_text=values["read_stored_text"],
    )
    for turn in [*conversation["earlier"], conversation["turn"]]:
        turn["said"] = turn["reply"] if turn["status"] == "success" else ""
    if turn["status"] is None and not question_is_open:  # It was killed after its answer, so any write may have run.
        for call in filter(is_write, waiting(turn)):
            call["status"] = "running"
        report.end(turn, "interrupted", report.INTERRUPTED)
    return conversation


def _exchange_that_made(database: sqlite3.Connection, name: str, changes: list[Change]) -> int | None:
    """A turn that was killed left its changes and no exchange, so it is given one."""
    latest_first = "SELECT id, result FROM exchanges WHERE session = ? ORDER BY id DESC"
    for number, text in database.execute(latest_first, [name]).fetchall():
        result: AgentResult = json.loads(text)
        same = [each["message"] for each in result["changes"]] == [each["message"] for each in changes]
        if same and not is_undo(result) and (changes or unknown_write(result)):
            return int(number)
    turn = new_conversation("", "", 1, confirmed=False)["turn"]
    turn["usage"]["model_calls"] = 1
    report.end(turn, "interrupted", report.INTERRUPTED)
    receipt = "\n".join(f"Changed: {each['message']}" for each in changes)
    values = [name, compact({**report.result_of(turn), "changes": changes, "receipt": receipt})]
    return database.execute("INSERT INTO exchanges (session, request, result) VALUES (?, '…', ?)", values).lastrowid

"""Opens agent.db, and brings its tables to today's format."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from dayloom_agent import report
from dayloom_agent.conversation import Conversation, calls_of, id_argument, is_write, kind_of, new_conversation, waiting
from dayloom_agent.result import AgentResult, Change, is_undo, unknown_write
from dayloom_contract.authors import write_id
from dayloom_contract.results import Json, compact, undo_call
from dayloom_files.sqlite import file_migrations, open_sqlite

BUSY_SECONDS = 10

_SESSIONS = "CREATE TABLE sessions (name TEXT PRIMARY KEY, used_at REAL NOT NULL, conversation TEXT NOT NULL)"
# `changed_at` is set if the turn changed something, or may have. `message_id` is the sender's name for the request.
_EXCHANGES = """CREATE TABLE exchanges (
    id INTEGER PRIMARY KEY, session TEXT NOT NULL, request TEXT NOT NULL, result TEXT NOT NULL, changed_at REAL,
    message_id TEXT)"""


def open_database(path: Path | None) -> sqlite3.Connection:
    database = open_sqlite(path, BUSY_SECONDS, file_migrations(_create, _from_format_1, _from_format_2))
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


def _from_format_2(database: sqlite3.Connection) -> None:
    """Up to format 2 a write's `undo` was a list of restores and deletes, and an undo's steps showed those calls."""
    database.execute("ALTER TABLE exchanges ADD COLUMN message_id TEXT")
    new_calls: dict[tuple[str, str], Json] = {}  # By session, and the last of the calls that each replaces.
    for number, session, text in database.execute("SELECT id, session, result FROM exchanges ORDER BY id").fetchall():
        result = json.loads(text)
        for step in result["steps"]:
            _with_one_undo_call(step["tool_result"] or {})
            shown = compact({"tool": step["tool_name"], "arguments": step["tool_arguments"]})
            if is_undo(result) and (new := new_calls.get((session, shown))):
                step["tool_name"], step["tool_arguments"] = new["tool"], new["arguments"]
        for change in (each for each in result["changes"] if each["undo"]):
            last = compact(change["undo"][-1])
            new_calls[session, last] = _with_one_undo_call(change)["undo"][0]
        database.execute("UPDATE exchanges SET result = ? WHERE id = ?", [compact(result), number])
    for name, text in database.execute("SELECT name, conversation FROM sessions").fetchall():
        conversation = json.loads(text)
        for call in (call for turn in [*conversation["earlier"], conversation["turn"]] for call in calls_of(turn)):
            _with_one_undo_call(call["result"] or {})
            _with_pinned_arguments(call)
        database.execute("UPDATE sessions SET conversation = ? WHERE name = ?", [compact(conversation), name])


def _with_pinned_arguments(call: Any) -> None:
    """Up to format 2 a waiting call's `pins` were arguments to add, such as the version that its question showed."""
    call["arguments"] |= call.pop("pins", {})
    call.pop("subtasks", None)


def _with_one_undo_call(write: Json) -> Json:
    """A change from before there were change ids is known by the version that it left of each record."""
    if calls := write.get("undo"):
        kind, key = kind_of(calls[0]["tool"]), id_argument(calls[0]["tool"])
        left = {call["arguments"][key]: call["arguments"]["expected_version"] for call in reversed(calls)}
        change_id = write.get("change_id") or " ".join(write_id(kind, *each) for each in left.items())
        write["undo"] = [undo_call(kind, calls[-1]["arguments"][key], change_id)]
    return write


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

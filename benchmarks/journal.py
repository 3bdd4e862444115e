"""The journal's costs: "changes since" on a long history, and the size of a note that is a log."""

from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import text

from benchmarks import data
from benchmarks.measuring import Report, Side
from dayloom_contract.results import checked
from dayloom_records import journal
from dayloom_records.backend import Backend
from dayloom_records.storage.store import Draft
from dayloom_records.storage.tables import versions
from dayloom_serving.guard import Caller
from dayloom_tasks.models import Task

_TASKS, _RECENT = 1000, 50
_CLAUDE = Caller(may_write=True, author="claude")
# Copies of each task's first version, by turns of two authors. Made by the tools, a million would take half an hour.
_OLD_VERSIONS = """
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :last)
    INSERT INTO versions (change, record_id, version, action, at, trashed, content, author, change_id, part_of)
    SELECT n * :tasks + id, id, n + 1, 'updated', created_at + n, trashed, content,
        CASE n % 2 WHEN 0 THEN 'claude' ELSE 'page' END, 'old-' || (n * :tasks + id), n * :tasks + id
    FROM numbers, records
"""


def measure(report: Report, scratch: Path, quick: bool, turns: int) -> None:
    with (
        closing(data.backend("tasks", scratch / "short")) as short,
        closing(data.backend("tasks", scratch / "long")) as long,
    ):
        changes_since(report, short, long, 100_000 if quick else 1_000_000, turns)
    _log_size(report, scratch / "log")


def changes_since(report: Report, short: Backend[Any], long: Backend[Any], size: int, turns: int) -> None:
    """Both have the same tasks and the same recent changes. Only the past differs."""
    few, many = _questions(short, 10_000), _questions(long, size)
    for work in few:
        sides = {"10,000 versions": Side(few[work]), f"{size:,} versions": Side(many[work])}
        report.compare(work, sides, turns)
        before, after = (each.cpu_ms for each in report.timings[work].values())
        report.target(f"{work}: {size:,} versions ÷ 10,000, in CPU time", after / before, 1.2)


def _questions(backend: Backend[Any], size: int) -> dict[str, Callable[[], None]]:
    with backend.transaction(write=True) as service:
        service.store.now -= 30 * 86_400
        service.store.add([Draft(Task(title=f"Task {number}")) for number in range(_TASKS)])
        run = service.store.connection.execute
        run(text(_OLD_VERSIONS), {"last": size // _TASKS - 1, "tasks": _TASKS})
        run(text("UPDATE records SET version = :version"), {"version": size // _TASKS})
        run(text("UPDATE counters SET last_change = :size"), {"size": size})
        if service.store.connection.dialect.name == "postgresql":
            run(text("ANALYZE"))  # As its autovacuum would have by now.
    for number in range(_RECENT):
        checked(backend.call("update_task", {"task_id": number + 1, "priority": "high"}, _CLAUDE))
    since = backend.clock.now() - timedelta(hours=1)

    def listing(**filters: str) -> None:
        rows = checked(backend.call("list_tasks", {"changed_since": since.isoformat(), "limit": 200, **filters}))[
            "data"
        ]
        assert len(rows) == _RECENT

    def writes(*where: Any) -> None:
        with backend.transaction(write=False) as service:
            assert len(journal.writes(service.store, *where, limit=200)) == _RECENT

    return {
        "list_tasks, changed_since": listing,
        "list_tasks, changed_since and changed_by": lambda: listing(changed_by="claude"),
        "history --since": lambda: writes(*journal.made(None, since)),
        "history --since --by": lambda: writes(*journal.made("claude", since)),
        "versions after a change number": lambda: writes(versions.c.change > size),
    }


def _log_size(report: Report, folder: Path) -> None:
    words = data.Words()
    with closing(data.backend("notes", folder)) as notes:
        checked(notes.call("create_note", {"title": "Log", "content": "Start"}))
        for _ in range(600):
            checked(notes.call("update_note", {"note_id": 1, "append": words.text(150)[:500]}, _CLAUDE))
    report.target("MB after 600 appends of 500 characters", (folder / "notes.db").stat().st_size / 1e6, 10)

"""Each tool on ten times the data. The service layer is called directly, so no fixed cost flatters the ratio."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks import data
from benchmarks.measuring import Report, Side
from benchmarks.paths import evening
from dayloom_common.results import checked

_WORDS = data.Words().ranked

# By service and name: the arguments of the nth call. Each list fills its page at both sizes.
CALLS: dict[str, dict[str, Callable[[int], dict[str, Any]]]] = {
    "tasks": {
        "get_task": lambda n: {"task_id": n + 1},
        "list_tasks": lambda n: {},
        "list_tasks, by tag and date": lambda n: {"tag": f"tag{n % 30}", "due_from": f"in {n % 60 + 1} days"},
        "list_tasks, overdue": lambda n: {"overdue": True},
        "list_tasks, a rare word": lambda n: {"query": data.RARE},
        "list_tasks, a common word": lambda n: {"query": _WORDS[n % 5]},
        "create_task": lambda n: {"title": f"Task {n}", "due_date": "friday"},
        "update_task": lambda n: {"task_id": n + 1, "title": f"Changed {n}"},
        "complete_task": lambda n: {"task_id": n + 1},
        "delete_task": lambda n: {"task_id": n + 1},
    },
    "calendar": {
        "get_event": lambda n: {"event_id": n + 1},
        "list_events": lambda n: {"start_date": f"in {n + 1} days"},
        "list_events, a rare word": lambda n: {"query": data.RARE, "start_date": "1990-01-01"},
        "list_events, each once": lambda n: {"series": True},
        "create_event": evening,
        "update_event": lambda n: {
            "event_id": n + 1,
            "start_time": "6:00",
            "duration_minutes": 5,
            "scope": "all",
            "busy": False,
        },
        "delete_event": lambda n: {"event_id": n + 1, "scope": "all"},
    },
    "notes": {
        "get_note": lambda n: {"note_id": n + 1},
        "list_notes": lambda n: {"tag": f"tag{n % 30}"},
        "search_notes, a rare word": lambda n: {"query": data.RARE},
        "search_notes, a common word": lambda n: {"query": _WORDS[n % 50]},
        "search_notes, two words": lambda n: {"query": f"{_WORDS[n % 20]} {_WORDS[20 + n % 30]}"},
        "search_notes, part of a word": lambda n: {"query": _WORDS[n % 50][1:]},
        "create_note": lambda n: {"title": f"Note {n}", "content": " ".join(_WORDS[n : n + 60])},
        "update_note": lambda n: {"note_id": n + 1, "append": "More."},
        "delete_note": lambda n: {"note_id": n + 1},
    },
}


def measure(report: Report, tenth: Path, full: Path, turns: int) -> None:
    for service, calls in CALLS.items():
        with ExitStack() as stack:
            backends = {"a tenth": data.backend(service, tenth), "full size": data.backend(service, full)}
            for backend in backends.values():
                stack.enter_context(closing(backend))
            for work, arguments in calls.items():
                sides = {name: _side(backend, work.partition(",")[0], arguments) for name, backend in backends.items()}
                medians = report.compare(f"growth: {work}", sides, turns)
                limit = 3 if work.startswith("search") else 2
                report.target(f"{work}: full size ÷ a tenth", medians["full size"] / medians["a tenth"], limit)


def _side(backend: Any, tool: str, arguments: Callable[[int], dict[str, Any]]) -> Side:
    numbers = count()
    return Side(lambda: checked(backend.call(tool, arguments(next(numbers)))), per_turn=5)

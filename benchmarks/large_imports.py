"""The peak memory of the command, the gateway and the service, for the largest imports and for those past a limit.

A file that is accepted is imported twice, since the second time also reads every stored record.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import servers
from benchmarks.importing import calendar_file, peak_memory
from benchmarks.measuring import Report
from dayloom_files.imports import MOST_ITEMS

CAP_MB = 512
_TEXT = "🙂 " + "notes of the meeting " * 50  # With an emoji, Python takes four bytes for each character.


class Case(NamedTuple):
    service: str
    name: str
    make: Callable[[], bytes | dict[str, bytes]]  # A file, or a folder's files.
    created: int | None  # None if it is refused.


def _table(rows: int, notes: str) -> bytes:
    return b"title,due,notes\n" + "".join(f"Task {each},2027-01-15,{notes}\n" for each in range(rows)).encode()


def _long_events() -> bytes:
    return calendar_file(MOST_ITEMS).replace(b"DESCRIPTION:", f"DESCRIPTION:{_TEXT[:430]}".encode())


def _one_event(lines: bytes) -> bytes:
    return (
        b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20270105\nRRULE:FREQ=DAILY\n" + lines + b"END:VEVENT\nEND:VCALENDAR\n"
    )


def _taskwarrior() -> bytes:
    """Near the limits of both its size and its values."""
    task = {"description": _TEXT[:40], "status": "pending", "due": "20270115T050000Z", "tags": ["ab", "cd", "ef"]}
    tasks = (task | {"uuid": str(each), "project": "Home", "urgency": 1.5} for each in range(MOST_ITEMS))
    return "\n".join(json.dumps(each, ensure_ascii=False) for each in tasks).encode()


PAST_A_LIMIT = {
    "A CSV of a million rows": Case("tasks", "a.csv", lambda: _table(1_000_000, "notes"), None),
    "A calendar of 225,000 events": Case("calendar", "a.ics", lambda: calendar_file(225_000), None),
    "One event with 5 million EXDATEs": Case(
        "calendar", "a.ics", lambda: _one_event(b"EXDATE:20270106\n" * 5_000_000), 0
    ),
    "JSON of 30 million lists": Case("tasks", "a.json", lambda: b"[" + b"[]," * 30_000_000 + b"[]]", None),
}
LARGEST = {
    "100,000 long events": Case("calendar", "a.ics", _long_events, MOST_ITEMS),
    "100,000 long CSV rows": Case("tasks", "a.csv", lambda: _table(MOST_ITEMS, _TEXT[:1000]), MOST_ITEMS),
    "100,000 Taskwarrior tasks": Case("tasks", "a.json", _taskwarrior, MOST_ITEMS),
    "50,000 notes": Case(
        "notes", "a", lambda: {f"{each}.md": f"{each} {_TEXT * 2}"[:2000].encode() for each in range(50_000)}, 50_000
    ),
}


def measure(report: Report, quick: bool) -> None:
    """`quick` leaves out the imports that take minutes."""
    for what, case in (PAST_A_LIMIT if quick else PAST_A_LIMIT | LARGEST).items():
        measure_case(report, what, case)


def measure_case(report: Report, what: str, case: Case) -> None:
    with tempfile.TemporaryDirectory() as scratch, servers.dayloom(Path(scratch)) as system:
        path = Path(scratch, case.name)
        size = _write(path, case.make())
        for again in (False, True) if case.created else (False,):
            started = time.perf_counter()
            output, peaks = _import(system, case.service, path)
            if case.created is None:
                assert "over the limit" in output, output
            else:
                assert json.loads(output)["unchanged" if again else "created"] == case.created, output[:1000]
            shown = ", ".join(f"{name} {peak:.0f}" for name, peak in peaks.items())
            detail = f"{size / 2**20:.0f} MiB, {time.perf_counter() - started:.0f} s; {shown}"
            report.target(f"{what}{', again' * again}: peak MB", max(peaks.values()), CAP_MB, detail=detail)


def _write(path: Path, content: bytes | dict[str, bytes]) -> int:
    if isinstance(content, bytes):
        return path.write_bytes(content)
    path.mkdir()
    return sum((path / name).write_bytes(data) for name, data in content.items())


def _import(system, service: str, path: Path) -> tuple[str, dict[str, float]]:
    """What the command printed, and each process's peak in MB."""
    command = [sys.executable, "-m", "dayloom", "import", str(path), "--json"]
    with ExitStack() as stack:
        process = stack.enter_context(
            subprocess.Popen(command, env=system.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        pids = {"command": process.pid} | {name: system.processes[name].pid for name in ("gateway", service)}
        samples = {name: stack.enter_context(peak_memory(psutil.Process(pid))) for name, pid in pids.items()}
        printed, errors = process.communicate()
    return printed or errors, {name: max(each) / 1e6 for name, each in samples.items()}

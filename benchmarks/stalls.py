"""Legal input that could stall a process, against real processes that are each capped at 512 MB."""

import resource
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from benchmarks import data
from benchmarks.measuring import Report, Side, cpu_seconds
from benchmarks.servers import dayloom, pids
from dayloom_calendar.models import Event, Override
from dayloom_config.settings import Settings
from dayloom_records.storage.store import Draft
from tests.support.http import request
from tests.support.processes import Deployment

CAP = 512 * 2**20
_SIDES = ("checked", "allow_overlap")
NOTES = {
    "tables": ("|" + "a|" * 180 + "\n|" + "-|" * 180 + "\n" + "x\n" * 360 + "\n") * 20,
    "one long link used often": f"[a]: https://example.org/{'x' * 15_000}\n\n" + "[a] " * 3_700,
}


def measure(report: Report, folder: Path, quick: bool) -> None:
    _moved_occurrences(report, folder / "moved")
    data.seed_service("calendar", folder / "feed", 5_000 if quick else 50_000)
    with dayloom(folder / "feed") as system:
        _cap(system)
        _feed(report, system)
    with dayloom(folder / "page") as system:
        system.serve("agent")
        _cap(system)
        _page(report, system)


def _cap(system: Deployment) -> None:
    """A process that needs more fails, and so does the benchmark."""
    for pid in pids(system):
        resource.prlimit(pid, resource.RLIMIT_DATA, (CAP, CAP))


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _moved_occurrences(report: Report, folder: Path) -> None:
    medians = {}
    for moved in (250, 1_000):
        first = datetime.combine(data.TODAY, datetime.min.time()) + timedelta(hours=9)
        starts = (first + timedelta(days=day) for day in range(moved))
        exceptions = {
            each.isoformat(): Override(start=each + timedelta(hours=5), end=each + timedelta(hours=6))
            for each in starts
        }
        event = Event(title="Daily", start=first, end=first + timedelta(minutes=30), timezone=data.ZONE)
        with closing(data.backend("calendar", folder / str(moved))) as backend, backend.transaction(write=True) as each:
            each.store.add([Draft(event.with_changes(recurrence="FREQ=DAILY", exceptions=exceptions))])
        with dayloom(folder / str(moved)) as system:
            _cap(system)
            numbers = count(1)

            def move(allow_overlap: bool, system: Deployment = system, numbers: count = numbers) -> None:
                start = f"{9 + next(numbers) % 2:02}:00"
                system.client.call(
                    "update_event", event_id=1, scope="all", start_time=start, allow_overlap=allow_overlap
                )

            sides = {name: Side(lambda name=name: move(name == "allow_overlap"), pids(system), 2) for name in _SIDES}
            medians[moved] = report.compare(f"a new time for a series with {moved} moved occurrences", sides, 3)
    checked, allowed = (medians[1_000][name] for name in _SIDES)
    detail = f"{checked:.0f} ms"
    report.target("A new time, 1,000 moved occurrences ÷ with allow_overlap", checked / allowed, 3, detail=detail)
    report.target("The same, 1,000 moved occurrences ÷ 250", checked / medians[250]["checked"], 4.5)


def _feed(report: Report, system: Deployment) -> None:
    path = f"/calendar.ics?token={Settings(token=system.token).feed_secret}"
    url, titles = system.address("gateway") + path, count()

    def change() -> None:
        system.client.call("update_event", event_id=1, title=f"Changed {next(titles)}")

    def fetch() -> None:
        assert request(url).status == 200

    def read() -> float:
        return _seconds(lambda: system.client.call("get_event", event_id=1))

    one = _seconds(fetch)
    change()
    with ThreadPoolExecutor(4) as pool:
        began, reads = time.perf_counter(), []
        fetches = [pool.submit(fetch) for _ in range(4)]
        while not all(each.done() for each in fetches):
            reads.append(read())
            time.sleep(0.1)
        four = time.perf_counter() - began
        for each in fetches:
            each.result()
    report.target("Four fetches of a changed feed ÷ one", four / one, 1.5, detail=f"one takes {one:.1f} s")
    report.target(
        "The slowest read meanwhile ÷ one fetch", max(reads) / one, 0.25, detail=f"{max(reads) * 1000:.0f} ms"
    )
    change()
    with ExitStack() as leaving:
        for _ in range(4):
            connection = leaving.enter_context(socket.create_connection(("127.0.0.1", system.port)))
            connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        time.sleep(one / 10)
    calendar = [system.processes["calendar"].pid]
    before = cpu_seconds(calendar)
    time.sleep(one)
    report.target("CPU time after four fetches are abandoned ÷ one fetch", (cpu_seconds(calendar) - before) / one, 0.1)


def _page(report: Report, system: Deployment) -> None:
    def shown(path: str) -> float:
        began = time.perf_counter()
        assert request(f"{system.address('agent')}/page/{path}").status == 200
        return time.perf_counter() - began

    def note(text: str) -> float:
        note_id = system.client.call("create_note", title="Note", content=text)["data"]["id"]
        return shown(f"notes/reader?note={note_id}&whole=1")

    prose = note("Some *plain* words, in a [paragraph](https://example.org).\n\n" * 1_200)
    for name, text in NOTES.items():
        seconds = note(text)
        report.target(f"A note of {name} ÷ 72,000 characters of prose", seconds / prose, 10, detail=f"{seconds:.1f} s")
    weeks = {}
    for minutes in (30, 365 * 24 * 60):
        start = f"{data.TODAY - timedelta(days=400)} 09:00"
        times = {"start_time": start, "duration_minutes": minutes, "recurrence": "FREQ=HOURLY", "busy": False}
        system.client.call("create_event", title="Hourly", **times)
        weeks[minutes] = shown("calendar/week")
    short, long = weeks.values()
    report.target("The week, adding an hourly series of year-long events", long / short, 10, detail=f"{long:.1f} s")

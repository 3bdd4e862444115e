"""Work on many records, on five years of data, beside a release.

Both sides get the same files and the same commands. A figure is the CPU time of the command and all five processes.
"""

import json
import random
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from benchmarks import data, servers
from benchmarks.clients import Api
from benchmarks.importing import calendar_file
from benchmarks.measuring import Report, Timing, cpu_seconds, timing
from tests.support.http import request

_ROUNDS = 3  # The least of them counts, since a busy host can double one step's CPU time.
_FEED = "the-feeds-token-for-the-benchmark"
_SETTINGS = {f"DAYLOOM_{each}_SCHEDULE": "off" for each in ("MIRROR", "MEETING_PREP", "SYNC")}
_SETTINGS |= {"DAYLOOM_REMIND_MINUTES": "off", "DAYLOOM_FEED_TOKEN": _FEED}

Step = tuple[str, float | None, Callable[[], object]]  # What is done, its target, and how.


def measure(report: Report, scratch: Path, release: Path | None, quick: bool) -> None:
    files, thousand = scratch / "files", 100 if quick else 1000
    _write_files(files, thousand)
    spent: dict[tuple[str, float | None], dict[str, list[Timing]]] = defaultdict(lambda: defaultdict(list))
    for number in range(1 if quick else _ROUNDS):
        for what, target, side, each in _round(scratch / str(number), files, release, thousand):
            spent[what, target][side].append(each)
    for (what, target), sides in spent.items():
        least = report.timings[what] = {name: min(each, key=lambda one: one.cpu_ms) for name, each in sides.items()}
        if release and target:
            now, then = (each.cpu_ms / 1000 for each in least.values())
            report.target(f"{what} ÷ the release's", now / then, target, detail=f"{now:.2f} s, {then:.2f} s")


def _round(folder: Path, files: Path, release: Path | None, thousand: int) -> Iterator[tuple]:
    """Each named step's name, target, side and timing, on new data folders."""
    folder.mkdir()
    with ExitStack() as stack:
        url = stack.enter_context(_serving(files))
        sides = {
            name: stack.enter_context(servers.up(python, folder / name, **_SETTINGS))
            for name, python in servers.pythons(release).items()
        }
        for steps in zip(*(_steps(each, files, url, thousand) for each in sides.values()), strict=True):
            for (name, side), (what, target, work) in zip(sides.items(), steps, strict=True):
                processes = [each.pid for each in side.processes]
                began, cpu = time.perf_counter(), cpu_seconds(processes)
                work()
                if what:
                    yield what, target, name, timing([time.perf_counter() - began], cpu_seconds(processes) - cpu)


def _steps(side: servers.Up, files: Path, url: str, thousand: int) -> Iterator[Step]:
    """A step with no name only prepares the next."""
    system, changes = side.system, []

    def run(*arguments: object, **expected: int) -> None:
        command = [*side.command, *map(str, arguments), "--json"]
        done = subprocess.run(command, env=system.environment, cwd=system.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-1000:]
        printed = json.loads(done.stdout)
        counts = {name: len(each) if isinstance(each := printed[name], list) else each for name in expected}
        assert counts == expected, done.stdout[:1000]
        changes.append(printed.get("change_id"))

    def calls(tool: str, arguments: list[dict], author: str | None = None) -> None:
        with closing(Api(system.url, author)) as api:
            for each in arguments:
                api.call(tool, each)

    def first_import() -> None:
        run("import", files / "events.ics", created=20 * thousand)
        run("import", files / "notes", created=3 * thousand)
        run("import", files / "dated.csv", created=3 * thousand)
        run("import", files / "done.csv", created=2 * thousand)
        run("import", files / "open.csv", created=10 * thousand)

    def feed() -> None:
        assert request(f"{system.address('gateway')}/calendar.ics?token={_FEED}").status == 200

    def search() -> None:
        for tool in ("list_tasks", "list_events", "search_notes"):
            calls(tool, [{"query": each} for each in ("zq", "xj", "ba")])

    def undo_last(records: int) -> None:
        run("undo", "--change", changes[-1], undone=records)

    edits = [{"task_id": number + 1, "title": f"Renamed {number}"} for number in range(2 * thousand)]
    backup, empty = system.folder / "backup.zip", system.folder / "empty.zip"
    yield "", None, partial(run, "backup", empty)
    yield "A first import", 0.5, first_import
    yield "Undoing an import of tasks", 0.33, partial(undo_last, 10 * thousand)
    yield "", None, partial(undo_last, 10 * thousand)
    yield "The first mirror", 0.33, partial(run, "run", "mirror", created=3 * thousand)
    yield "A two-letter search", 0.33, search
    yield "Planning 60 days", 0.33, partial(run, "plan", "--days", 60)
    yield "The first fetch of the feed", None, feed
    yield "", None, partial(calls, "update_task", edits, "assistant")
    undo = partial(run, "undo", "--by", "assistant", "--since", "yesterday", undone=len(edits))
    yield "Undoing an assistant's changes", 0.33, undo
    yield "The daily backup", 0.5, partial(run, "run", "backup")
    yield "", None, partial(run, "backup", backup)
    yield "Importing a CSV that completes its tasks", 0.25, partial(run, "import", files / "again/open.csv")
    yield "A restore", 0.33, partial(run, "restore", backup, "--replace")
    yield "", None, partial(run, "restore", empty, "--replace")
    yield "A restore into an empty Dayloom", 0.33, partial(run, "restore", backup)
    yield "", None, partial(run, "sync", "add", "club", f"{url}/club.ics", "--allow-http")
    yield "The first fetch of a calendar file", 0.5, partial(run, "run", "sync", pulled=10 * thousand)


def _write_files(folder: Path, thousand: int) -> None:
    pick, words = random.Random(8), data.Words()
    (folder / "notes").mkdir(parents=True)
    (folder / "again").mkdir()
    (folder / "events.ics").write_bytes(calendar_file(20 * thousand))
    (folder / "club.ics").write_bytes(calendar_file(10 * thousand))
    for number in range(3 * thousand):
        text = "\n\n".join(words.text(40) for _ in range(pick.randint(1, 8)))
        note = f"---\ntags: [tag{pick.randrange(30)}]\n---\n{text}\n"
        (folder / f"notes/{words.text(3)} {number}.md").write_text(note)

    def rows(name: str, count: int, days: range | None) -> list[str]:
        return [
            f"{words.text(4)} {name} {number},{words.text(12)},project {pick.randrange(20)},tag{pick.randrange(30)},"
            + (f"{data.TODAY + timedelta(pick.choice(days))},{pick.choice(['', '', '', 30, 60])}" if days else ",")
            for number in range(count)
        ]

    undated = rows("open", 10 * thousand, None)
    for name, tasks, status in (
        ("dated.csv", rows("dated", 3 * thousand, range(-30, 700)), "pending"),
        ("done.csv", rows("done", 2 * thousand, range(-1800, 0)), "completed"),
        ("open.csv", undated, "pending"),
        ("again/open.csv", undated, "completed"),
    ):
        head = "title,description,project,tags,due_date,duration_minutes,status\n"
        (folder / name).write_text(head + "".join(f"{each},{status}\n" for each in tasks))


@contextmanager
def _serving(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

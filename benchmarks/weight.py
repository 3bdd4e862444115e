"""What `dayloom up` weighs: memory and CPU time for a start and some use, and CPU time at rest with the page open."""

import statistics
import time
from contextlib import closing
from pathlib import Path

import psutil
from playwright.sync_api import Browser

from benchmarks import servers
from benchmarks.clients import McpOverHttp
from benchmarks.measuring import Report
from benchmarks.paths import evening
from dayloom_config.settings import bearer
from tests.support.browser import running_browser
from tests.support.model import ScriptedModel

MEMORY, CPU, REST, CHAT = "summed PSS, MB", "CPU time, s", "CPU at rest, % of a core", "first chat message, s"
_TARGETS = {MEMORY: 1, CPU: 1, REST: 1, CHAT: 1}
_SETTLE_SECONDS = 5


def measure(report: Report, scratch: Path, release: Path | None, quick: bool) -> None:
    pythons = servers.pythons(release)
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in pythons}
    scratch.mkdir()
    with running_browser() as browser:
        for turn in range(1 if quick else 3):
            for name, python in pythons.items():
                runs[name].append(_run(python, scratch / f"{name}-{turn}", browser, 20 if quick else 60))
    for what, limit in _TARGETS.items():
        medians = {name: statistics.median(run[what] for run in each) for name, each in runs.items()}
        detail = ", ".join(f"{name} {value:.3g}" for name, value in medians.items())
        if release:
            report.target(f"{what} ÷ the release's", medians["now"] / medians["release"], limit, detail=detail)
        else:
            print(f"{what}: {detail}. --release compares it.")


def _run(python: str, folder: Path, browser: Browser, rest_seconds: int) -> dict[str, float]:
    with (
        ScriptedModel() as model,
        servers.up(python, folder, **model.env, DAYLOOM_BACKUP_SCHEDULE="") as (system, _, processes),
        browser.new_page() as page,
    ):
        with closing(McpOverHttp(system.url)) as host:
            for number in range(50):
                for tool, arguments in _six_calls(number):
                    host.call(tool, arguments)
        page.set_extra_http_headers(bearer(system.token))  # The release has no link that signs in.
        page.goto(system.address("agent"))
        time.sleep(_SETTLE_SECONDS)  # For the page, and for the routines that answer those calls.
        found = {MEMORY: sum(each.memory_full_info().pss for each in processes) / 2**20, CPU: _cpu(processes)}
        page.wait_for_timeout(rest_seconds * 1000)
        found[REST] = (_cpu(processes) - found[CPU]) / rest_seconds * 100
        model.script("Hello.")
        began = time.perf_counter()
        page.locator("textarea:visible").last.fill("Hello")
        page.keyboard.press("Enter")
        page.get_by_text("Hello.", exact=True).first.wait_for()
        return {**found, CHAT: time.perf_counter() - began}


def _six_calls(number: int) -> list[tuple[str, dict]]:
    return [
        ("create_task", {"title": f"Task {number}", "due_date": f"in {number + 1} days"}),
        ("list_tasks", {}),
        ("create_event", evening(number)),
        ("list_events", {}),
        ("create_note", {"title": f"Note {number}", "content": "A thought about the garden."}),
        ("search_notes", {"query": "garden"}),
    ]


def _cpu(processes: list[psutil.Process]) -> float:
    """From each process's own clock, which is finer than the ticks that psutil reads."""
    return sum(time.clock_gettime(~each.pid << 3 | 2) for each in processes)

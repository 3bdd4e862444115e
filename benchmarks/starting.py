"""How long commands and `dayloom up` take to start."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.measuring import Report, Side, timing
from benchmarks.servers import baseline, dayloom
from tests.support.processes import DAYLOOM, Deployment, status_of
from tests.support.stack import eventually

_IMPORT = "import FastMCP"
_COMMANDS = {
    _IMPORT: [sys.executable, "-c", "from fastmcp import FastMCP"],
    "dayloom --help": [*DAYLOOM, "--help"],
    "dayloom call": [*DAYLOOM, "call", "list_tasks"],
    "dayloom today": [*DAYLOOM, "today"],
}


def measure(report: Report, folder: Path, turns: int) -> None:
    with dayloom(folder) as system:
        run = partial(subprocess.run, env=system.environment, check=True, capture_output=True)
        medians = report.compare(
            "commands", {name: Side(partial(run, each), (), 1) for name, each in _COMMANDS.items()}, turns
        )
    for name in list(_COMMANDS)[1:]:
        report.target(f"{name} ÷ importing FastMCP", medians[name] / medians[_IMPORT], 0.35)

    ours, bare = [], []
    for _ in range(max(turns // 2, 1)):
        with Deployment(folder, DAYLOOM_DATA_DIR=folder) as system:
            started = time.perf_counter()
            system.spawn("up", "up", "--port", str(system.port))
            eventually(lambda: status_of(f"{system.address('gateway')}/readyz") == 200 or time.sleep(0.04), 120)
            ours.append(time.perf_counter() - started)
        started = time.perf_counter()
        with baseline("bare", system.environment):
            bare.append(time.perf_counter() - started)
    up, alone = timing(ours, None), timing(bare, None)
    report.timings["starting"] = {"dayloom up": up, "bare FastMCP": alone}
    report.target("dayloom up ÷ one bare FastMCP server", up.median_ms / alone.median_ms, 4)

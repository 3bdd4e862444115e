"""Starting what is measured."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from dayloom_contract import SERVICES
from tests.support.processes import Deployment, free_port, status_of
from tests.support.stack import eventually


@contextmanager
def dayloom(folder: Path, **settings: str) -> Iterator[Deployment]:
    """The services and the gateway, on the data in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with Deployment(folder, DAYLOOM_DATA_DIR=folder, **settings) as system:
        system.serve(*SERVICES, "gateway")
        eventually(lambda: system.client.get("/readyz")["ready"])
        yield system


class Up(NamedTuple):
    system: Deployment
    command: list[str]  # Its `dayloom`.
    processes: list[psutil.Process]


def pythons(release: Path | None) -> dict[str, str]:
    return {"now": sys.executable} | ({"release": str(release / ".venv/bin/python")} if release else {})


@contextmanager
def up(python: str, folder: Path, **settings: str) -> Iterator[Up]:
    """`dayloom up` of the release that this Python has, on a new data folder."""
    # -I keeps this folder, and any PYTHONPATH, out of the release's imports.
    command = [python, "-I", "-m", "dayloom"]
    with Deployment(folder, **settings) as system:
        with (folder / "up.log").open("w") as log:
            options = {"env": system.environment, "cwd": folder, "stdout": log, "stderr": log}
            system.processes["up"] = started = subprocess.Popen([*command, "up", "--port", str(system.port)], **options)
        eventually(lambda: time.sleep(0.2) or "Dayloom is ready" in system.log("up"), 120)
        yield Up(system, command, [psutil.Process(started.pid), *psutil.Process(started.pid).children()])


@contextmanager
def baseline(kind: str, environment: dict[str, str]) -> Iterator[tuple[str, int]]:
    """Gives its URL and its process id."""
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.baselines", kind, str(port)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: status_of(f"http://127.0.0.1:{port}/"), 120)
            yield f"http://127.0.0.1:{port}/mcp", process.pid
        finally:
            process.kill()


def pids(system: Deployment) -> list[int]:
    return [process.pid for process in system.processes.values()]

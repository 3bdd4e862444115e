"""Starting what is measured."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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

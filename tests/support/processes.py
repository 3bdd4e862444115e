"""Real `dayloom` processes."""

import os
import random
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property

from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import PORT_OFFSETS, local_url
from dayloom_contract import SERVICES
from dayloom_contract.operations import MakeSignInLink
from tests.support.http import TOKEN, request
from tests.support.stack import eventually

DAYLOOM = [sys.executable, "-m", "dayloom"]
CONFIG_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")  # They say where settings.env is.


def free_port():
    """The first of five free ports, below those that the system hands out by itself."""
    while True:
        port = random.SystemRandom().randrange(20_000, 32_000, 5)
        with suppress(OSError), ExitStack() as held:
            for offset in range(5):
                held.enter_context(socket.create_server(("127.0.0.1", port + offset)))
            return port


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("DAYLOOM_", "LLM_"))}
    return inherited | {name: str(value) for name, value in settings.items()}


@contextmanager
def terminal():
    """A device that a process takes for a person's terminal."""
    ends = os.openpty()
    try:
        yield ends[1]
    finally:
        for each in ends:
            os.close(each)


def status_of(url):
    try:
        return request(url).status
    except OSError:
        return None


class Deployment:
    """Processes on five ports with one data folder, each of which is stopped on leaving."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.port = free_port()
        self.url = f"{self.address('gateway')}/mcp"
        urls = {f"DAYLOOM_{name.upper()}_URL": f"{self.address(name)}/mcp" for name in SERVICES}
        own = {"DAYLOOM_DATA_DIR": folder / "data", "DAYLOOM_TIMEZONE": "America/New_York", "DAYLOOM_URL": self.url}
        own |= {
            "DAYLOOM_BACKUP_SCHEDULE": "off",
            "DAYLOOM_TOKEN": TOKEN,
            "DAYLOOM_CLOCK": "24h",
            "DAYLOOM_WEEK_START": "monday",
        }
        own |= dict.fromkeys(CONFIG_FOLDER_VARIABLES, folder / "config")
        self.environment = environment(**own | urls | settings)
        self.processes = {}
        folder.mkdir(exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            if sys.platform != "win32":
                process.send_signal(signal.SIGCONT)
            process.terminate()
        for process in self.processes.values():
            process.wait(60)

    def address(self, name):
        return local_url(name, self.port)

    @cached_property
    def token(self):
        """The owner's. With DAYLOOM_TOKEN="", it is the one that the first start made."""
        return self.environment["DAYLOOM_TOKEN"] or (self.folder / "config/dayloom/token").read_text().strip()

    @property
    def client(self):
        return self.client_of("gateway")

    def client_of(self, process, author=None):
        return GatewayClient(self.address(process), self.token, author=author)

    def sign_in_link(self):
        return self.client_of("agent").run(MakeSignInLink())

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(encoding="utf-8")

    def spawn(self, name, *arguments):
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [*DAYLOOM, *arguments], env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        return self.processes[name]

    def up(self, *options):
        process = self.spawn("up", "up", "--port", str(self.port), *options)
        eventually(lambda: "For another: dayloom open" in self.log("up") or process.poll() is not None, 120)
        assert process.poll() is None, self.log("up")
        return process

    def serve(self, *names):
        for name in names:
            self.spawn(name, "serve", name, "--port", str(self.port + PORT_OFFSETS[name]))
        eventually(lambda: all(self._started(name) for name in names), 120)

    def end(self, name, how=None):
        """Kill it, or send it a signal."""
        process = self.processes[name]
        process.send_signal(how) if how else process.kill()
        return process.wait(60)

    def run(self, *arguments, given="", **settings):
        return subprocess.run(
            [*DAYLOOM, *arguments],
            env=self.environment | settings,
            cwd=self.folder,
            input=given,
            capture_output=True,
            encoding=settings.get("PYTHONIOENCODING", "utf-8"),
            timeout=120,
        )

    def _started(self, name):
        assert self.processes[name].poll() is None, self.log(name)
        return status_of(f"{self.address(name)}/healthz")

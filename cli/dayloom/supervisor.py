"""Running all five processes as children of `dayloom up`."""

import os
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dayloom import liveness
from dayloom.browser import open_in_browser
from dayloom.children import prepare_for_children, start_child
from dayloom.demo import load_demo
from dayloom.folder_lock import sole_use_of
from dayloom.output import complain, say
from dayloom.terminal import is_terminal
from dayloom.welcome import has_started, welcome
from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import PORT_OFFSETS, Settings, local_url, sqlite_url
from dayloom_config.settings_file import NETWORK_VARIABLES, saved_settings
from dayloom_config.stored import StoredSettings
from dayloom_contract import SERVICES
from dayloom_contract.authors import CLI
from dayloom_errors import StartupError
from dayloom_routines.schedule import RoutineSettings
from dayloom_serving.server import GRACE_SECONDS, listen

START_SECONDS = 120
LONGEST_PAUSE_SECONDS = 30
CHECK_SECONDS = 30  # So a closed port is mended within a minute, and a silent process after five.
_TICK_SECONDS = 0.1
_RESTING_TICK_SECONDS = 10 if hasattr(signal, "SIGCHLD") else 0.5  # That signal tells of a child's end at once.


class _Stopped(Exception):
    """Ctrl-C or SIGTERM has arrived."""


class _Child:
    def __init__(self, name: str, port: int) -> None:
        self.name = name
        self.client = GatewayClient(local_url(name, port))
        self._port = port + PORT_OFFSETS[name]
        self._pause = 0.0
        self._restart_at: float | None = None
        self._start()

    def _start(self) -> None:
        self.process = start_child(["serve", self.name, "--supervised", "--port", str(self._port)])
        self.probe = liveness.Probe(self._port)
        self._started_at, self._restart_at = time.monotonic(), None

    def keep_running(self) -> None:
        """Restart the process if it has ended. The pause doubles for one that keeps failing."""
        now = time.monotonic()
        if self._restart_at is not None and now >= self._restart_at:
            self._start()
        elif self._restart_at is None and (code := self.process.poll()) is not None:
            self.ask_to_stop()
            lasted = now - self._started_at > LONGEST_PAUSE_SECONDS
            self._pause = 0.1 if lasted else min(max(self._pause * 2, 0.1), LONGEST_PAUSE_SECONDS)
            self._restart_at = now + self._pause
            complain(f"The {self.name} process stopped with code {code}. Starting it again.")

    def end_if_stuck(self) -> None:
        if self.probe.is_stuck and self.process.poll() is None:
            complain(f"The {self.name} process has stopped answering.")
            self.ask_to_stop()
            self.wait()

    def ask_to_stop(self) -> None:
        self.probe.close()
        assert self.process.stdin
        self.process.stdin.close()

    def wait(self) -> None:
        try:
            self.process.wait(GRACE_SECONDS + 3)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class _Supervisor:
    def __init__(self, port: int) -> None:
        self._port = port
        self._children: dict[str, _Child] = {}
        self._stopping = False
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: setattr(self, "_stopping", True))
        if hasattr(signal, "SIGCHLD"):
            signal.signal(signal.SIGCHLD, lambda *_: None)
        self._signals, self._signalled = socket.socketpair()  # Each signal writes a byte, which ends a tick.
        self._signalled.setblocking(False)
        signal.set_wakeup_fd(self._signalled.fileno())

    def start(self, *names: str) -> None:
        """Start processes, and wait until the last of them is ready."""
        for name in names:
            self._children[name] = _Child(name, self._port)
        deadline = time.monotonic() + START_SECONDS
        while not has_started(self._children[names[-1]].client):
            for child in self._children.values():
                if child.process.poll() is not None:
                    raise StartupError(f"The {child.name} process could not start, so Dayloom has stopped.")
            if time.monotonic() > deadline:
                raise StartupError(f"The {names[-1]} process was not ready after {START_SECONDS} seconds.")
            self._tick(_TICK_SECONDS)

    def watch(self) -> None:
        check_at = 0.0
        while True:
            if time.monotonic() >= check_at:
                liveness.check([child.probe for child in self._children.values()])
                check_at = time.monotonic() + CHECK_SECONDS
            for child in self._children.values():
                child.end_if_stuck()
                child.keep_running()
            is_restarting = any(child.process.poll() is not None for child in self._children.values())
            self._tick(_TICK_SECONDS if is_restarting else _RESTING_TICK_SECONDS)

    def stop(self) -> None:
        """Stop each process before those that it calls, so that its running calls can finish."""
        for names in (["agent"], ["gateway"], SERVICES):
            children = [self._children[name] for name in names if name in self._children]
            for child in children:
                child.ask_to_stop()
            for child in children:
                child.wait()

    def _tick(self, seconds: float) -> None:
        if select.select([self._signals], [], [], seconds)[0]:
            self._signals.recv(1024)
        if self._stopping:
            raise _Stopped


def _settings_for_demo(settings: Settings, folder: Path) -> dict[str, str]:
    """It changes only a copy of the stored settings, and sends nothing to the person's phone."""
    copy = StoredSettings(folder / "settings.json")
    copy.save({**settings.stored.values(), "notify-urls": "", "page-url": ""})
    has_variable = "notify_urls" in RoutineSettings.load().model_fields_set
    # A space is a list of no URLs, whereas an empty variable would let those of .env or settings.env count.
    return {"STORED_FILE": str(copy.path)} | ({"NOTIFY_URLS": " "} if has_variable else {})


def run_all(settings: Settings, port: int, *, demo: bool) -> None:
    clock, token = settings.clock(), settings.owner_token
    url, page_url = f"{local_url('gateway', port)}/mcp", local_url("agent", port)
    own = {"URL": url, "AGENT_URL": page_url}
    own |= {f"{name.upper()}_URL": f"{local_url(name, port)}/mcp" for name in SERVICES}
    with suppress(_Stopped), ExitStack() as stack:
        data_dir = settings.data_dir
        if demo:
            data_dir = Path(stack.enter_context(TemporaryDirectory(prefix="dayloom-demo-")))
            own |= {"DATA_DIR": str(data_dir), "BACKUP_SCHEDULE": "off"} | _settings_for_demo(settings, data_dir)
            own |= {f"{name.upper()}_DATABASE_URL": sqlite_url(data_dir, name) for name in (*SERVICES, "gateway")}
        stack.enter_context(sole_use_of(data_dir, url, page_url))
        for offset in PORT_OFFSETS.values():
            listen("127.0.0.1", port + offset).close()
        network = {name: value for name, value in saved_settings().items() if name in NETWORK_VARIABLES}
        environment = network | os.environ | {f"DAYLOOM_{name}": value for name, value in own.items()}
        prepare_for_children(environment)
        supervisor = _Supervisor(port)
        stack.callback(supervisor.stop)
        supervisor.start(*SERVICES, "gateway")
        if demo:
            load_demo(GatewayClient(url, token, author=CLI), clock.now().date())
        supervisor.start("agent")
        link = welcome(Settings.load().as_owner(), f"{data_dir}{' (thrown away on exit)' if demo else ''}")
        if url != settings.url:
            say(f"For that and other dayloom commands, set DAYLOOM_URL={url}")
        if is_terminal(sys.stdout):
            open_in_browser(link)
        supervisor.watch()

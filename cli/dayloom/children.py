"""Starting a `dayloom` command as a child process.

On Linux a child is forked, once the libraries that the children share are imported. They then load once, and share
their memory. Windows cannot fork, and on macOS the system's own libraries do not survive it.
"""

import gc
import os
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import IO, NoReturn
from weakref import WeakSet

# -P keeps a folder named like one of our packages, in the current folder, from standing in for it.
_DAYLOOM = (sys.executable, "-P", "-m", "dayloom")
_SHARED = ("dayloom.launch", "dayloom_records.app", "sqlalchemy.dialects.sqlite", "uvloop", "httptools")
_pipes = WeakSet[IO[bytes]]()


def prepare_for_children(environment: Mapping[str, str]) -> None:
    """Call this once, before `start_child`."""
    if sys.platform != "linux":
        os.environ.update(environment)
        return
    import setproctitle

    setproctitle.getproctitle()  # It can find where the title is kept only while the environment is unchanged.
    os.environ.update(environment)  # Some libraries read it when they are imported.
    gc.disable()  # Importing makes next to no garbage.
    for name in _SHARED:
        import_module(name)
    gc.freeze()  # Else a child's collector would write to every shared page, and so copy it.
    gc.enable()


def start_child(arguments: Sequence[str]) -> "Forked | subprocess.Popen[bytes]":
    """Its standard input is a pipe from here. It has a session of its own, so that Ctrl-C reaches only its parent."""
    if sys.platform == "linux":
        return Forked(arguments)
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # What Windows has in place of a session.
    return subprocess.Popen([*_DAYLOOM, *arguments], stdin=subprocess.PIPE, start_new_session=True, creationflags=group)


class Forked:
    """As much of `Popen` as the supervisor uses. The parent must have no other thread."""

    def __init__(self, arguments: Sequence[str]) -> None:
        reading, writing = os.pipe()
        self.stdin: IO[bytes] = os.fdopen(writing, "wb", buffering=0)
        _pipes.add(self.stdin)
        sys.stdout.flush()
        self.pid = os.fork()
        if self.pid == 0:
            _run_as_child(arguments, reading)
        os.close(reading)
        self._code: int | None = None

    def poll(self) -> int | None:
        if self._code is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self._code = os.waitstatus_to_exitcode(ended[1])
        return self._code

    def wait(self, timeout: float = float("inf")) -> None:
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("dayloom", timeout)
            time.sleep(0.02)

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)


def _run_as_child(arguments: Sequence[str], stdin: int) -> NoReturn:
    code = 1
    try:
        from setproctitle import setproctitle

        from dayloom.main import main

        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for each in (signal.SIGTERM, signal.SIGCHLD):
            signal.signal(each, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)
        for pipe in _pipes:  # Only the parent may hold them open, since their closing tells each child to stop.
            pipe.close()
        os.dup2(stdin, 0)
        os.close(stdin)
        setproctitle(" ".join([*_DAYLOOM, *arguments]))  # So that `ps` tells the five apart.
        main(arguments, "dayloom")
    except SystemExit as ending:
        code = ending.code if isinstance(ending.code, int) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)  # Going back up the stack would run the parent's clean-up.

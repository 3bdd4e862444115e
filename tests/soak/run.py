"""Killing the five processes at random moments, under load."""

import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from dayloom_config.settings import PORT_OFFSETS
from dayloom_contract.operations import RunSync
from tests.soak.checks import mirror_faults
from tests.soak.load import Load
from tests.soak.moving import as_a_slow_server
from tests.support.caldav import Proxy, running_server
from tests.support.processes import Deployment, status_of
from tests.support.stack import eventually


@contextmanager
def soaked(folder, kills, seed, progress=lambda done: None):
    """Gives the load, once sync and the mirror have caught up. The processes are still running."""
    with (
        running_server("radicale", folder / "radicale") as server,
        Proxy(server.url) as proxy,
        Deployment(folder, DAYLOOM_REMIND_MINUTES="off", DAYLOOM_MEETING_PREP_SCHEDULE="off") as system,
        _running(system) as kill,
    ):
        proxy.answer = as_a_slow_server
        load, finished, pick = Load(system, server.new_phone(), proxy.url, seed), threading.Event(), random.Random(seed)

        def keep_going(one_round, pause):
            one_round()
            while not finished.wait(pause):
                one_round()

        with ThreadPoolExecutor(len(load.users())) as pool:
            users = [pool.submit(keep_going, *each) for each in load.users().items()]
            try:
                for done, name in enumerate(_victims(pick, kills), 1):
                    time.sleep(pick.uniform(0, 1))  # So that the kill comes at a random moment.
                    kill(name)
                    if pick.random() < 0.8:  # Else the next may come while this one is starting.
                        _wait_for_all(system)
                    progress(done)
                    if any(each.done() for each in users):
                        break
            finally:
                finished.set()
        for each in users:
            each.result()
        _wait_for_all(system)
        for _ in range(2):  # What one run pulls may need a push, or be held.
            load.agent.run(RunSync())
            load.vault.release()
        # The mirror is not run: it must catch up by itself. If it never does, `faults` says what it lacks.
        with suppress(AssertionError):
            eventually(lambda: not any(mirror_faults(load)), 300)
        yield load


def _victims(pick, kills):
    names = list(PORT_OFFSETS)
    for number in range(kills):
        if number % len(names) == 0:
            pick.shuffle(names)
        yield names[number % len(names)]


@contextmanager
def _running(system):
    command = [sys.executable, "-P", Path(__file__).with_name("killer.py"), str(system.port)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with (
        (system.folder / "all.log").open("w") as log,
        subprocess.Popen(command, env=system.environment, cwd=system.folder, stderr=log, **pipes) as killer,
    ):

        def kill(name):
            killer.stdin.write(f"{name}\n".encode())
            assert killer.stdout.readline() == b"killed\n", system.log("all")[-2000:]

        _wait_for_all(system)
        try:
            yield kill
        finally:
            killer.stdin.close()
            killer.wait()


def _wait_for_all(system):
    for name in PORT_OFFSETS:
        eventually(lambda name=name: status_of(f"{system.address(name)}/readyz") == 200 or time.sleep(0.05), 120)

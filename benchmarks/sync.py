"""Sync with a real Radicale: the first pull beside vdirsyncer's, a run with nothing to do, and one changed event.

Then a folder of notes, beside a tenth of it.
"""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import data
from benchmarks.measuring import Report, cpu_seconds
from benchmarks.servers import pids
from dayloom_contract.operations import AddFolder, GetLastChange, RunSync
from tests.support.caldav import PASSWORD, Phone, Proxy, Server, running_server
from tests.support.processes import Deployment
from tests.support.stack import eventually
from tests.sync.samples import BERLIN, UNKNOWN, item, vevent
from tests.sync.test_real_clients import VDIRSYNCER
from tests.transfer.samples import ALARM

_OFF = {f"DAYLOOM_{each}_SCHEDULE": "off" for each in ("MIRROR", "MEETING_PREP", "SYNC")}


@dataclass
class Synced:
    system: Deployment
    phone: Phone
    proxy: Proxy
    path: str

    def run(self) -> dict:
        return self.system.client_of("agent").run(RunSync())


def measure(report: Report, folder: Path, events: int, turns: int) -> None:
    with running_server("radicale", folder / "radicale") as server, ExitStack() as stack:
        small, large = (stack.enter_context(_synced(server, folder, each)) for each in (events // 10, events))
        small.run()
        theirs, ours = _vdirsyncer(large, folder / "vdirsyncer"), _seconds(large.run)
        assert large.system.client.run(GetLastChange(service="calendar")) == events
        report.target(
            f"First pull of {events:,} ÷ vdirsyncer's", ours / theirs, 1.2, detail=f"{ours:.1f} s, {theirs:.1f} s"
        )

        large.proxy.seen.clear()
        assert (large.run()["pulled"], large.proxy.writes()) == (0, [])
        report.target("Requests of a run with nothing to do", len(large.proxy.seen), 2)

        for side, change in (("on the server", _change_there), ("here", _change_here)):
            costs = [[_cost(each, change, turn) for each in (small, large)] for turn in range(turns)]
            (cpu_small, sent_small, wall_small), (cpu, sent, wall) = (
                map(statistics.mean, zip(*each, strict=True)) for each in zip(*costs, strict=True)
            )
            what = f"One event changed {side}, {events:,} ÷ {events // 10:,}"
            detail = f"{cpu * 1000:.0f} ms, {cpu_small * 1000:.0f} ms; in all {wall:.2f} s, {wall_small:.2f} s"
            report.target(f"{what}: Dayloom's CPU", cpu / cpu_small, 1.25, detail=detail)
            report.target(f"{what}: requests", sent / sent_small, 1, detail=f"{sent:g}")

    few, many = (_folder_costs(folder / f"notes-{each}", each) for each in (events // 10, events))
    for what, cpu in many.items():
        detail = f"{cpu:.2f} s, {few[what]:.2f} s"
        report.target(f"{what}, {events:,} files ÷ {events // 10:,}: CPU", cpu / few[what], 12, detail=detail)


def _folder_costs(folder: Path, files: int) -> dict[str, float]:
    """The CPU seconds of Dayloom's processes for each step."""
    vault, words, costs = folder / "vault", data.Words(), {}
    (vault / "Old").mkdir(parents=True)
    for number in range(files):
        (vault / f"Old/{words.text(2)} {number}.md").write_text(f"---\ntags: [a]\n---\n{words.text(150)}\n")
    with Deployment(folder, **_OFF) as system:
        system.serve("tasks", "calendar", "notes", "gateway", "agent")
        eventually(lambda: system.client.get("/readyz")["ready"])
        agent = system.client_of("agent")
        agent.run(AddFolder(name="vault", folder=str(vault)))

        def sync(what: str, count: str, *, discard: bool = False) -> None:
            before = cpu_seconds(pids(system))
            assert agent.run(RunSync(discard=discard))[count] == files
            costs[what] = cpu_seconds(pids(system)) - before

        sync("Reading a folder", "pulled")
        (vault / "Old").rename(vault / "New")
        sync("Renaming a folder", "pulled")
        (vault / "New").rename(folder / "deleted")
        sync("Holding a folder's deletion", "held")
        sync("Writing a folder again", "pushed", discard=True)
    return costs


@contextmanager
def _synced(server: Server, folder: Path, events: int) -> Iterator[Synced]:
    phone = server.new_phone()
    path = phone.make("Work")
    stored = folder / "radicale/data/collection-root" / path.strip("/")  # Each PUT would read the whole folder.
    for number in range(events):
        (stored / f"{number}.ics").write_text(_event(number), newline="")
    for number in range(events):  # It fills the server's cache, which would else slow whoever pulls first.
        phone.get(f"{path}{number}.ics")
    phone.request(
        "REPORT", path, '<sync-collection xmlns="DAV:"><sync-token/><prop><getetag/></prop></sync-collection>'
    )
    with Deployment(folder / str(events), **_OFF) as system, Proxy(server.url) as proxy:
        system.serve("tasks", "calendar", "notes", "gateway", "agent")
        eventually(lambda: system.client.get("/readyz")["ready"])
        added = system.run("sync", "add", "home", proxy.url, "--user", phone.user, "--password-stdin", given=PASSWORD)
        assert added.returncode == 0, added.stderr
        yield Synced(system, phone, proxy, path)


def _event(number: int) -> str:
    start = f"{2020 + number % 8}{number % 12 + 1:02}{number % 28 + 1:02}T{8 + number % 10:02}0000"
    lines = [f"DTSTART;TZID=Europe/Berlin:{start}", "DURATION:PT1H", f"DESCRIPTION:{'Notes of it. ' * 9}", UNKNOWN]
    rule = ["RRULE:FREQ=WEEKLY;COUNT=9"] if number % 10 == 0 else []
    return item(BERLIN, vevent(str(number), f"Meeting {number}", "|".join([*lines, *rule, ALARM])))


def _vdirsyncer(synced: Synced, folder: Path) -> float:
    (folder / "lists").mkdir(parents=True)
    login = f'username = "{synced.phone.user}"\npassword = "{PASSWORD}"\n'
    (folder / "config").write_text(VDIRSYNCER.format(folder=folder, url=synced.proxy.url + synced.phone.home) + login)
    command = ["vdirsyncer", "-c", str(folder / "config")]
    subprocess.run([*command, "discover"], input=b"y\n", capture_output=True, check=True)
    return _seconds(lambda: subprocess.run([*command, "sync"], capture_output=True, check=True))


def _change_there(synced: Synced, turn: int) -> None:
    synced.phone.edit(f"{synced.path}{turn}.ics", "SUMMARY:", "SUMMARY:Changed ")


def _change_here(synced: Synced, turn: int) -> None:
    synced.system.client.call("update_event", event_id=turn + 1, scope="all", location="Elsewhere")


def _cost(synced: Synced, change: Callable[[Synced, int], None], turn: int) -> tuple[float, int, float]:
    """The CPU seconds of Dayloom's processes, the requests to the server, and the seconds in all.

    Radicale takes longer over a larger collection. What the processes use at rest in as long a time is taken off.
    """
    change(synced, turn)
    synced.proxy.seen.clear()
    before, results = cpu_seconds(pids(synced.system)), []
    seconds = _seconds(lambda: results.append(synced.run()))
    assert results[0]["pulled"] + results[0]["pushed"] == 1
    after, requests = cpu_seconds(pids(synced.system)), len(synced.proxy.seen)
    time.sleep(seconds)
    return (after - before) - (cpu_seconds(pids(synced.system)) - after), requests, seconds


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started

"""The mirror after one change to a task, with few tasks and with many."""

import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from benchmarks import data
from benchmarks.measuring import Report, Side
from benchmarks.servers import dayloom, pids
from dayloom_contract.operations import AwaitChanges, GetLastChange, GetRecords
from dayloom_contract.source_keys import MIRROR
from tests.support.processes import Deployment
from tests.support.stack import eventually

_OTHERS_OFF = {
    "DAYLOOM_MEETING_PREP_SCHEDULE": "off",
    "DAYLOOM_REMIND_MINUTES": "off",
    "DAYLOOM_MIRROR_SCHEDULE": "12h",
}


def measure(report: Report, folder: Path, tasks: int, turns: int) -> None:
    with ExitStack() as stack:
        sides = {}
        for size in (500, tasks):
            data.seed_service("tasks", folder / str(size), size)
            system = stack.enter_context(dayloom(folder / str(size), **_OTHERS_OFF))
            system.serve("agent")
            eventually(lambda system=system: time.sleep(1) or _has_run(system), 3600)
            sides[f"{size:,} tasks"] = _one_change(system)
        few, many = report.compare("the mirror after one change", sides, turns).values()
    cpu_few, cpu_many = (each.cpu_ms for each in report.timings["the mirror after one change"].values())
    what = f"The mirror after one change, {tasks:,} tasks ÷ 500"
    report.target(what, many / few, 1.25, detail=f"{many:.0f} ms, {few:.0f} ms")
    report.target(f"{what}, in CPU time", cpu_many / cpu_few, 1.25, detail=f"{cpu_many:.0f} ms, {cpu_few:.0f} ms")


def _has_run(system: Deployment) -> bool:
    routines = system.client_of("agent").get("/api/routines")["data"]
    return any(each["name"] == "mirror" and each["last_run"] for each in routines)


def _one_change(system: Deployment) -> Side:
    """From the task's new title until its deadline has it."""
    client, numbers = system.client, count()
    task_id = client.call("create_task", title="Rent", due_date="friday")["data"]["id"]

    def change() -> None:
        after = client.run(GetLastChange(service="calendar"))
        client.call("update_task", task_id=task_id, title=(title := f"Rent {next(numbers)}"))
        while True:
            after = client.run(AwaitChanges(service="calendar", after=after, wait=20))["last"]
            deadlines = client.run(GetRecords(service="calendar", keys=(f"{MIRROR}{task_id}",)))
            if [each["title"] for each in deadlines] == [title]:
                return

    return Side(change, pids(system), per_turn=3)

"""The page's views with much data, and with a tenth of it."""

from contextlib import ExitStack
from pathlib import Path

import httpx2

from benchmarks import data
from benchmarks.measuring import Report, Side
from benchmarks.servers import dayloom, pids
from dayloom_config.settings import bearer

_ROUTINES_OFF = {f"DAYLOOM_{name}_SCHEDULE": "off" for name in ("MIRROR", "MEETING_PREP", "BACKUP")}
# Each view, with all that the browser asks for to draw it.
_VIEWS = {
    "week": ["calendar/week"],
    "day": ["calendar/week?view=day"],
    "month": ["calendar/week?view=month"],
    "tray of tasks": ["tasks/tray?open=1"],
    "tasks": ["tasks/filters", "tasks/list"],
    "a project": ["tasks/filters?project=project+3", "tasks/list?project=project+3"],
    "inbox": ["tasks/filters?inbox=1", "tasks/list?inbox=1"],
    "done": ["tasks/filters?done=1", "tasks/list?done=1"],
    "task editor": ["tasks/editor?id=7"],
    "event editor": ["calendar/editor?id=7"],
    "notes": ["notes/folders", "notes/list", "notes/reader?note=7"],
    "search": [f"{service}/hits?q={data.RARE}" for service in ("tasks", "calendar", "notes")],
    "activity": ["approvals/list", "activity/feed"],
    "history": ["tasks/history?id=7"],
    "trash": ["tasks/trash", "calendar/trash", "notes/trash"],
    "settings": ["clients/list", "sync/list", "export/calendars", "backups/list"],
}


def measure(report: Report, folder: Path, tasks: int, turns: int) -> None:
    """For every 50 tasks there are 20 events and 5 notes."""
    with ExitStack() as stack:
        pages = {}
        for name, size in (("a tenth", tasks // 10), ("all", tasks)):
            for service, amount in (("tasks", size), ("calendar", size * 4 // 5), ("notes", size // 10)):
                data.seed_service(service, folder / str(size), amount)
            system = stack.enter_context(dayloom(folder / str(size), DAYLOOM_REMIND_MINUTES="off", **_ROUTINES_OFF))
            system.serve("agent")
            for number in range(1, 21):  # Else the activity of the smaller would have fewer rows to draw.
                system.client.call("update_task", task_id=number, priority="low", title=f"Changed {number}")
            browser = httpx2.Client(
                base_url=f"{system.address('agent')}/page/", headers=bearer(system.token), trust_env=False, timeout=60
            )
            pages[name] = stack.enter_context(browser), pids(system)
        for view, paths in _VIEWS.items():
            sides = {name: _side(*each, paths) for name, each in pages.items()}
            few, many = report.compare(f"the view {view}", sides, turns).values()
            detail = f"{many:.0f} ms, {few:.0f} ms"
            report.target(f"The view {view}, {tasks:,} tasks ÷ a tenth", many / few, 2, detail=detail)


def _side(browser: httpx2.Client, processes: list[int], paths: list[str]) -> Side:
    return Side(lambda: [browser.get(path).raise_for_status() for path in paths], processes, per_turn=2)

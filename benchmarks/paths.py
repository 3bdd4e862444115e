"""The same work over each path to the data, and over FastMCP's defaults."""

from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks import data
from benchmarks.clients import HANDSHAKE, Api, Mcp, McpOverHttp, McpOverPipes
from benchmarks.measuring import Report, Side
from benchmarks.servers import baseline, dayloom, pids
from dayloom_contract.results import checked
from tests.support.processes import DAYLOOM

SERVICE, GATEWAY, GATEWAY_HANDSHAKE = "service, HTTP", "gateway", "gateway, handshake"
SINGLE_HANDSHAKE, MOUNT = "default FastMCP, handshake", "stock mount"

_numbers = count()
WORK = {
    "tasks": {"get_task": lambda: {"task_id": 7}, "create_task": lambda: {"title": "Pay rent", "due_date": "friday"}},
    "calendar": {"get_event": lambda: {"event_id": 7}, "create_event": lambda: evening(next(_numbers))},
    "notes": {"get_note": lambda: {"note_id": 7}, "create_note": lambda: {"title": "Idea", "content": "A thought."}},
}


def evening(number: int) -> dict[str, Any]:
    """An event that overlaps no other."""
    return {"title": "Call", "start_time": f"in {number // 4 + 1} days {19 + number % 4}:00"}


def workflow(client: Any) -> None:
    """Search the notes, create a task, find a free slot, book it, and cancel it again."""
    note = client.call("search_notes", {"query": data.RARE, "limit": 3})["data"][0]
    client.call("create_task", {"title": f"Read {note['title']}"})
    slot = client.call("list_events", {"free_minutes": 30, "limit": 1})["free_slots"][0]
    booking = {"title": "Reading", "start_time": slot["start_time"], "duration_minutes": 30}
    client.call("delete_event", {"event_id": client.call("create_event", booking)["data"]["id"]})


class _Direct:
    def __init__(self, service: str, folder: Path) -> None:
        self._backend = data.backend(service, folder)
        self.close = self._backend.close

    def call(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return checked(self._backend.call(name, arguments))


def measure(report: Report, folder: Path, turns: int) -> None:
    with ExitStack() as stack:
        system = stack.enter_context(dayloom(folder))
        single_url, single_pid = stack.enter_context(baseline("single", system.environment))
        mount_url, mount_pid = stack.enter_context(baseline("mount", system.environment))
        processes = [*pids(system), single_pid, mount_pid]

        def kept(client: Any) -> Any:
            if isinstance(client, McpOverPipes):
                processes.append(client.process.pid)
            return stack.enter_context(closing(client))

        def compare(work: str, clients: dict[str, Any], call: Any, turns: int = turns) -> dict[str, float]:
            sides = {
                name: Side(partial(call, each), processes, 1 if name == MOUNT else 10) for name, each in clients.items()
            }
            return report.compare(work, sides, turns)

        whole = {
            GATEWAY: kept(McpOverHttp(system.url)),
            GATEWAY_HANDSHAKE: kept(McpOverHttp(system.url, HANDSHAKE)),
            "gateway, /api": kept(Api(system.url)),
            "gateway, dayloom stdio": kept(McpOverPipes([*DAYLOOM, "stdio"], system.environment)),
            MOUNT: kept(McpOverHttp(mount_url)),
        }
        single = {
            "default FastMCP": kept(McpOverHttp(single_url)),
            SINGLE_HANDSHAKE: kept(McpOverHttp(single_url, HANDSHAKE)),
        }
        for service, tools in WORK.items():
            alone = {
                "service layer": kept(_Direct(service, folder)),
                "service, stdio": kept(McpOverPipes([*DAYLOOM, "serve", service, "--stdio"], system.environment)),
                SERVICE: kept(McpOverHttp(f"{system.address(service)}/mcp")),
            }
            for tool, arguments in tools.items():
                headline = tool == "get_task"
                clients = alone | whole | (single if headline else {})
                call = lambda client, tool=tool, arguments=arguments: client.call(tool, arguments())  # noqa: E731
                medians = compare(tool, clients, call, turns * (4 if headline else 1))
                if headline:
                    _targets(report, medians)

        over_http = {name: each for name, each in (whole | single).items() if isinstance(each, McpOverHttp)}
        compare("connecting", over_http, Mcp.reconnect)
        compare(
            "reconnecting, then a read",
            over_http,
            lambda each: (each.reconnect(), each.call("get_task", {"task_id": 7})),
        )
        compare("discovery", {name: each for name, each in whole.items() if isinstance(each, Mcp)}, Mcp.tools)
        compare("workflow of five calls", whole, workflow, max(turns // 3, 2))


def _targets(report: Report, medians: dict[str, float]) -> None:
    report.target("get_task: gateway ÷ service", medians[GATEWAY] / medians[SERVICE], 1.5)
    report.target("get_task: stock mount ÷ gateway", medians[MOUNT] / medians[GATEWAY], 20, at_least=True)
    report.target(
        "get_task, handshake: gateway ÷ default FastMCP", medians[GATEWAY_HANDSHAKE] / medians[SINGLE_HANDSHAKE], 1
    )

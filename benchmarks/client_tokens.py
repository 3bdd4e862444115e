"""What checking a client's token adds to a read."""

from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.clients import McpOverHttp
from benchmarks.measuring import Report, Side
from benchmarks.servers import dayloom, pids
from dayloom_contract.operations import AddClient

OWNER, CLIENT = "DAYLOOM_TOKEN", "a client's token"


def measure(report: Report, folder: Path, turns: int) -> None:
    with dayloom(folder) as system:
        token = system.client.run(AddClient(name="claude", access="ask"))["token"]
        with (
            closing(McpOverHttp(system.url)) as owner,
            closing(McpOverHttp(system.url, token=token)) as own,
        ):
            sides = {
                name: Side(partial(each.call, "get_task", {"task_id": 7}), pids(system))
                for name, each in ((OWNER, owner), (CLIENT, own))
            }
            medians = report.compare("get_task with a token", sides, turns * 10)
    report.target(f"get_task: {CLIENT} ÷ {OWNER}", medians[CLIENT] / medians[OWNER], 1.05)

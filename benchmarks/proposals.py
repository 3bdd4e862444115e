"""A proposal of 100 changes: a write on top of it, and leaving a part out. All goes through the gateway."""

from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.clients import McpOverHttp
from benchmarks.measuring import Report, Side
from benchmarks.servers import dayloom, pids
from dayloom_client.gateway import GatewayClient
from dayloom_contract.operations import AddClient, ListApprovals, ListDependents, ReviewProposals

PLAIN, ON_TOP = "a plain write", "a write on top of 100 waiting ones"
SHOWING, LEAVING_OUT = "showing them", "finding what depends on one of 100 waiting changes"
WAITING = 100


def measure(report: Report, folder: Path, turns: int) -> None:
    """The write needs no approval, which is the dearest case: the waiting changes run both before it and after it.

    It holds the service's write lock for no longer than it takes, so its time also bounds another caller's wait.
    """
    numbers = count()
    with dayloom(folder) as system:
        token = system.client.run(AddClient(name="claude", access="ask"))["token"]
        with closing(McpOverHttp(system.url)) as owner, closing(McpOverHttp(system.url, token=token)) as own:
            asking = GatewayClient(system.url, token)
            for task in system.client.call("list_tasks", status="open", limit=WAITING)["data"]:
                assert (
                    asking.result("update_task", {"task_id": task["id"], "title": "New"})["code"] == "approval_required"
                )

            def write(client: McpOverHttp) -> Side:
                return Side(lambda: client.call("create_task", {"title": f"Task {next(numbers)}"}), pids(system))

            medians = report.compare("create_task under a proposal", {PLAIN: write(owner), ON_TOP: write(own)}, turns)
        first = system.client.run(ListApprovals())["approvals"][0]["approval_id"]
        asked = {SHOWING: ReviewProposals(), LEAVING_OUT: ListDependents(approval_ids=(first,))}
        sides = {name: Side(partial(system.client.run, each), pids(system), 2) for name, each in asked.items()}
        medians |= report.compare("reviewing a proposal", sides, turns)
    report.target(f"{LEAVING_OUT} ÷ {SHOWING}", medians[LEAVING_OUT] / medians[SHOWING], 1.2)
    report.target(f"{ON_TOP} ÷ {PLAIN}", medians[ON_TOP] / medians[PLAIN], 100)

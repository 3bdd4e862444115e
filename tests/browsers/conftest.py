"""`make browsers`. These need npm, Firefox and geckodriver, so their names keep them out of `make test`."""

import pytest

from tests.support.processes import Deployment
from tests.web.helpers import asking_host


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The sample data, with an assistant's changes and two of its questions."""
    with Deployment(tmp_path_factory.mktemp("demo")) as system:
        system.up("--demo")
        host, tasks = asking_host(system, "claude"), system.client.call("list_tasks", status="open")["data"]
        host.call("create_task", title="Book the ferry", due_date="friday")
        host.result("update_task", {"task_id": tasks[0]["id"], "due_date": "next monday", "priority": "high"})
        host.result("update_task", {"task_id": tasks[1]["id"], "description": "Many words. " * 40})
        other = system.client.for_change("cursor")
        other.call("update_task", task_id=tasks[2]["id"], title=f"{tasks[2]['title']} today", priority="high")
        other.call("delete_task", task_id=other.call("create_task", title="A mistake")["data"]["id"])
        many = system.client.for_change("codex")
        for number in range(5):  # One more than Activity lists of a change.
            many.call("create_task", title=f"Pack box {number + 1}")
        yield system

"""The tasks that a person's search finds, in the terminal and on the page."""

from itertools import islice

from dayloom_client.gateway import GatewayClient
from dayloom_contract.tasks import ListTasks, TaskRecord
from dayloom_contract.tools import LARGEST_LIMIT, NAME_LIMIT


def matching_tasks(client: GatewayClient, query: str, count: int) -> list[TaskRecord]:
    """At least `count` if there are so many, open ones first. A tag finds its tasks, with or without a #."""
    tag, limit = query.strip().removeprefix("#"), min(count, LARGEST_LIMIT)
    by_tag = client.records(ListTasks, tag=tag, limit=limit) if 0 < len(tag) <= NAME_LIMIT else ()
    found = (*islice(by_tag, count), *islice(client.records(ListTasks, query=query, limit=limit), count))
    return sorted({task["id"]: task for task in found}.values(), key=lambda task: task["status"] == "completed")

"""All projects, tags and folders. Counting them reads a whole index, so that is done once for each change."""

from functools import lru_cache

from dayloom_client.gateway import GatewayClient
from dayloom_contract.operations import GetLastChange
from dayloom_contract.results import Json, Label
from dayloom_web.context import PageContext


def task_labels(context: PageContext) -> tuple[list[Label], list[Label]]:
    """The projects and the tags."""
    found = _labels(context, "tasks")
    return found["projects"], found["tags"]


def folders(context: PageContext) -> list[Label]:
    found: list[Label] = _labels(context, "notes")["folders"]
    return found


def _labels(context: PageContext, service: str) -> Json:
    return _counted(context.client, service, context.client.run(GetLastChange(service=service)))


@lru_cache(maxsize=8)
def _counted(client: GatewayClient, service: str, _last_change: int) -> Json:
    return client.call(f"list_{service}", labels=True, limit=1)

"""Reading the three services' journals as one."""

import heapq
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from dayloom_client.gateway import GatewayClient
from dayloom_contract import SERVICES
from dayloom_contract.authors import part_of_second
from dayloom_contract.history import HistoryEntry


def latest_changes(client: GatewayClient, services: Sequence[str] = SERVICES, **query: Any) -> list[HistoryEntry]:
    """Newest first. Each service's own order is exact, so it is kept."""
    histories = [client.admin("GET", service, "history", **query)["data"] for service in services]
    return list(heapq.merge(*histories, key=moment, reverse=True))


def moment(change: HistoryEntry) -> tuple[datetime, float]:
    return datetime.fromisoformat(change["at"]), part_of_second(change["change_id"])


def authors(client: GatewayClient, services: Sequence[str] = SERVICES) -> list[str]:
    return sorted({name for service in services for name in client.admin("GET", service, "authors")["data"]})


def who_there_is(names: Sequence[str]) -> str:
    return f"The authors are: {', '.join(names)}." if names else "No change has an author yet."

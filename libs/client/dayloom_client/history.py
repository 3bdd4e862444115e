"""Reading the three services' journals as one."""

import heapq
from collections.abc import Sequence
from datetime import datetime

from dayloom_client.gateway import GatewayClient
from dayloom_contract import SERVICES
from dayloom_contract.authors import part_of_second
from dayloom_contract.history import HistoryEntry
from dayloom_contract.operations import ListAuthors, ListHistory


def latest_changes(
    client: GatewayClient,
    services: Sequence[str] = SERVICES,
    *,
    limit: int = 25,
    record_id: int | None = None,
    by: str | None = None,
    since: str | None = None,
) -> list[HistoryEntry]:
    """Newest first. Each service's own order is exact, so it is kept."""
    asked = (ListHistory(service=each, limit=limit, record_id=record_id, by=by, since=since) for each in services)
    histories = list(map(client.run, asked))
    return list(heapq.merge(*histories, key=moment, reverse=True))


def moment(change: HistoryEntry) -> tuple[datetime, float]:
    return datetime.fromisoformat(change["at"]), part_of_second(change["change_id"])


def authors(client: GatewayClient, services: Sequence[str] = SERVICES) -> list[str]:
    return sorted({name for service in services for name in client.run(ListAuthors(service=service))})


def who_there_is(names: Sequence[str]) -> str:
    return f"The authors are: {', '.join(names)}." if names else "No change has an author yet."

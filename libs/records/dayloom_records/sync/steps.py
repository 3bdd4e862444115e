"""What each of the sync's routes does, in one transaction."""

from collections.abc import Callable
from typing import Any

from dayloom_contract.results import Json
from dayloom_contract.sync import LocalChanges, Outcome
from dayloom_errors import conflict
from dayloom_records.sync import joining
from dayloom_records.sync.collections import Joined
from dayloom_records.sync.exchange import bring_back, exchange
from dayloom_records.sync.format import SyncFormat


def _changes(kind: SyncFormat[Any], account: str, given: Json) -> LocalChanges:
    any_new = joining.join(kind, account, given["collections"])
    return joining.local_changes(kind, account, given["after"], everything=any_new)


def _items(kind: SyncFormat[Any], account: str, given: Json) -> list[Outcome]:
    return exchange(kind, _joined(kind, account, given), given["items"])


def _bring_back(kind: SyncFormat[Any], account: str, given: Json) -> int:
    return bring_back(kind, _joined(kind, account, given), given["uids"])


def _joined(kind: SyncFormat[Any], account: str, given: Json) -> Joined:
    known: list[Joined] = kind.service.joined
    joined = next((each for each in known if (each.id, each.account) == (given["id"], account)), None)
    if joined is None or joining.was_restored(kind.service.store, given["after"]):
        raise conflict("A backup was restored during the sync. The next run goes on from there.")
    return joined


STEPS: dict[str, Callable[[SyncFormat[Any], str, Json], object]] = {
    "sync-changes": _changes,
    "sync-items": _items,
    "sync-bring-back": _bring_back,
    "sync-share": lambda kind, _, given: joining.share(kind, given["name"], given["id"]),
    "sync-leave": lambda kind, account, _: joining.leave(kind, account),
}

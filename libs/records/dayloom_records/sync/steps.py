"""What each of the sync's steps does, in one transaction."""

from typing import Any

from dayloom_contract.operations import SyncBringBack, SyncChanges, SyncItems, SyncShare, SyncStep
from dayloom_errors import conflict
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.sync import joining
from dayloom_records.sync.exchange import bring_back, exchange
from dayloom_records.sync.format import SyncFormat


def take_step(kind: SyncFormat[Any], account: str, step: SyncStep[Any]) -> object:
    match step:
        case SyncChanges():
            any_new = joining.join(kind, account, step.collections)
            return joining.local_changes(kind, account, step.after, everything=any_new)
        case SyncItems():
            return exchange(kind, _joined(kind, account, step), step.items)
        case SyncBringBack():
            return bring_back(kind, _joined(kind, account, step), step.uids)
        case SyncShare():
            return joining.share(kind, step.name, step.collection)
        case _:
            return joining.leave(kind, account)


def _joined(kind: SyncFormat[Any], account: str, step: SyncItems | SyncBringBack) -> Joined:
    known: list[Joined] = kind.service.joined
    joined = next((each for each in known if (each.id, each.account) == (step.collection, account)), None)
    if joined is None or joining.was_restored(kind.service.store, step.after or 0):
        raise conflict("A backup was restored during the sync. The next run goes on from there.")
    return joined

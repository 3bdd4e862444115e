"""What changed and when, and what is in the trash. No tool carries these."""

from typing import Any

from dayloom_common.results import Json, counted, success
from dayloom_common.service import Service
from dayloom_common.storage.store import Change
from dayloom_common.storage.walks import Selection, walk_ids
from dayloom_common.time.moments import at


def history(service: Service[Any], limit: int, record_id: int | None) -> Json:
    entries = [_entry(service, change) for change in service.store.changes(limit, record_id)]
    return success(entries, f"Found {counted(len(entries), 'change')}.")


def trash(service: Service[Any]) -> Json:
    entries = [
        {
            "kind": service.noun,
            "id": record.id,
            "version": record.version,
            "title": record.content.title,
            "at": at(record.updated_at, service.zone).isoformat(),
        }
        for record in walk_ids(service.store, Selection(trashed=True))
    ]
    return success(entries, f"The trash holds {counted(len(entries), service.noun)}.")


def empty_trash(service: Service[Any]) -> Json:
    erased = service.store.empty_trash()
    return success(erased, f"Erased {counted(erased, service.noun)} for good.")


def last_change(service: Service[Any]) -> Json:
    return success(service.store.last_change(), "This number grows with every write.")


def _entry(service: Service[Any], change: Change[Any]) -> Json:
    record = change.record
    previous = service.store.change(record, record.version - 1)
    now = service.fields(record.content)
    then = service.fields(previous.record.content) if previous else now
    return {
        "kind": service.noun,
        "id": record.id,
        "version": record.version,
        "title": record.content.title,
        "at": at(record.updated_at, service.zone).isoformat(),
        "action": change.action,
        "changed": [name for name in now if now[name] != then.get(name)],
    }

"""What a client's call has written in its open transaction, and why the person must be asked about it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from sqlalchemy import update

from dayloom_contract.links import link_to
from dayloom_contract.results import Json, compact
from dayloom_contract.source_keys import has_routine_prefix
from dayloom_records import journal
from dayloom_records.service import AnyService
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import versions

# A waiting question holds a hash of these, and must still be approvable after an upgrade.
_FINGERPRINTED = attrgetter("id", "uid", "version_before", "action", "trashed", "dates", "before", "after", "accounts")
_SHARED = "shared"  # No client has this id.


class Reason(NamedTuple):
    """Why the person must be asked."""

    kind: Literal["changes_others_work", "copies_others_work", "routine_key", "synced", "other_effect"]
    subject: str = ""  # The account that it is synced to, or the other effect.


@dataclass(frozen=True)
class RecordEffect:
    id: int | None  # None for a new record, whose id is not settled until the commit.
    uid: str | None
    version_before: int | None
    action: str
    was_trashed: bool
    trashed: bool
    dates: str  # As they follow its title, before the change.
    before: Json
    after: Json
    accounts: list[str]  # Those that sync it, before the change or after.


@dataclass(frozen=True)
class Effects:
    noun: str
    zone: tzinfo
    as_of: int
    records: list[RecordEffect]
    parent_titles: dict[str, str]  # By link.
    gist: str
    others: list[str]
    why: list[Reason]  # Empty if the client may do this by itself.
    warnings: list[str]

    @property
    def touches_others_work(self) -> bool:
        return any(each.kind in ("changes_others_work", "copies_others_work") for each in self.why)

    def fingerprint(self) -> str:
        """It leaves out `others`: of two changes that make one calendar, the second may follow the first."""
        return hashlib.sha256(compact(list(map(_FINGERPRINTED, self.records))).encode()).hexdigest()


def effects_of(service: AnyService, arguments: Json) -> Effects:
    store = service.store
    writes = journal.writes(store, versions.c.change_id == store.change_id) if store.has_written else []
    first = {write.record_id: write for write in writes}  # The writes come newest first.
    new = {write.record_id for write in writes if write.version == 1}
    named = str(arguments.get(f"{service.noun}_id"))
    records: list[RecordEffect] = []
    why: list[Reason] = []
    for write in sorted(first.values(), key=lambda each: (str(each.record_id) != named, each.change)):
        after = service.load_even_if_trashed(write.record_id)
        before = store.find_version(after, write.version - 1)
        records.append(effect := _effect(service, write.action, before, after, new))
        why += _reasons(service, after, effect)
    if not all(_is_its_own(service, each) for each in service.copied):
        why.append(Reason("copies_others_work"))
    others = service.other_effects()
    why += [Reason("other_effect", each) for each in others]
    parent_ids = {side.get("parent_id") for each in records for side in (each.before, each.after)}
    parents = map(store.find, filter(None, parent_ids))
    return Effects(
        noun=service.noun,
        zone=service.zone,
        as_of=int(service.now.timestamp()),
        records=records,
        parent_titles={link_to(service.noun, each.id): each.content.title for each in parents if each},
        gist=service.gist,
        others=others,
        why=list(dict.fromkeys(why)),
        warnings=service.warnings,
    )


def _effect(
    service: AnyService, action: str, before: Record[Any] | None, after: Record[Any], new: set[int]
) -> RecordEffect:
    def values(record: Record[Any]) -> Json:
        """Without what would differ if the same call came a moment later."""
        found = {**service.values(record.content), "source_key": record.source_key}
        unsettled = ("completed_at", "parent_id") if found.get("parent_id") in new else ("completed_at",)
        return {name: value for name, value in found.items() if name not in unsettled}

    joined = (service.synced_with(each.content) for each in (before, after) if each)
    return RecordEffect(
        id=before.id if before else None,
        uid=before.uid if before else None,
        version_before=before.version if before else None,
        action=action,
        was_trashed=bool(before and before.trashed),
        trashed=after.trashed,
        dates=service.describe_dates(before.content) if before else "",
        before=values(before) if before else {},
        after=values(after),
        accounts=sorted({each.account for each in joined if each and each.account}),
    )


def _reasons(service: AnyService, record: Record[Any], effect: RecordEffect) -> Iterator[Reason]:
    if effect.id and not _is_its_own(service, record.id):
        yield Reason("changes_others_work")
    elif has_routine_prefix(record.source_key):
        yield Reason("routine_key")
    for account in effect.accounts:
        yield Reason("synced", account)


def _is_its_own(service: AnyService, record_id: int) -> bool:
    by_another = versions.c.client_id.is_distinct_from(service.store.client_id)
    return not journal.writes(service.store, versions.c.record_id == record_id, by_another, limit=1)


def disown_new_records(service: AnyService) -> None:
    """Make this change's new records nobody's own work. They keep an id, by which the sync knows approved writes."""
    created = update(versions).filter_by(change_id=service.store.change_id, version=1)
    service.store.connection.execute(created.values(client_id=_SHARED))

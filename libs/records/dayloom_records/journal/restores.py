"""The restores of backups. Each replaces the journal too, so it has a row of its own, in the table `restores`.

A restore is undone by restoring the copy that it made, which only a caller can read. This tells the caller which copy
that is, and what was changed since. The undo is a restore like any other, whose row names the one that it undoes.
"""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, or_, select

from dayloom_contract.authors import RESTORE, ROUTINES
from dayloom_contract.undo import LaterAction, LaterChange, RestoreToUndo
from dayloom_records import journal
from dayloom_records.service import AnyService
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import counters, restores, tombstones, versions
from dayloom_time.moments import at

# A routine can write its records again, so they need no copy, and nobody is asked about them.
NOT_BY_A_ROUTINE: ColumnElement[bool] = or_(versions.c.author.is_(None), versions.c.author.not_in(ROUTINES))
_MOST_LISTED = 50


class Restore(NamedTuple):
    """A row of `restores`. Its `undone` also counts the later restores that undo it."""

    change: int
    change_id: str
    at: int
    copy: str | None
    copy_sha256: str | None
    undoes: int | None
    undone: bool


def made(store: RecordStore[Any], by: str | None = None, since: datetime | None = None) -> list[Restore]:
    """Newest first. An undo goes back to before the restore that it names, and so undoes those in between too."""
    if by not in (None, RESTORE):
        return []
    found, back_to = [], None
    for row in store.connection.execute(select(*restores.c[Restore._fields]).order_by(restores.c.change.desc())):
        is_passed = back_to is not None and row.change >= back_to
        back_to = back_to if is_passed else row.undoes
        found.append(Restore(*row)._replace(undone=is_passed or row.undone))
    return [each for each in found if not since or each.at >= int(since.timestamp())]


def undos_behind(store: RecordStore[Any], restore: Restore) -> int:
    """0 for the restore of a backup, 1 for its undo, 2 for the redo, and so on."""
    count, undoes = 0, restore.undoes
    while undoes:
        count += 1
        undoes = store.connection.scalar(select(restores.c.undoes).where(restores.c.change == undoes))
    return count


def ids_restored_after(store: RecordStore[Any], change: int) -> set[int]:
    """The records that later restores brought back, or gave another content."""
    lists = store.connection.scalars(select(restores.c.record_ids).where(restores.c.change > change))
    return {record_id for each in lists for record_id in json.loads(each)}


def to_undo(service: AnyService, chosen: Sequence[Restore]) -> RestoreToUndo | None:
    """The oldest that is still in effect, since its copy is from before all the others."""
    if not (standing := _in_effect(chosen)):
        return None
    restore, store = standing[-1], service.store
    latest = select(func.max(versions.c.change)).where(versions.c.change > restore.change, NOT_BY_A_ROUTINE)
    numbers = sorted(store.connection.scalars(latest.group_by(versions.c.record_id)), reverse=True)
    writes = journal.writes(store, versions.c.change.in_(numbers[:_MOST_LISTED]))
    return RestoreToUndo(
        change=restore.change,
        change_id=restore.change_id,
        copy=restore.copy,
        copy_sha256=restore.copy_sha256,
        later=[*_changes_without_versions(service, restore), *(_later_write(service, each) for each in writes)],
        unlisted=len(numbers) - len(writes),
    )


def _in_effect(chosen: Sequence[Restore]) -> list[Restore]:
    """A restore and its undo cancel each other, if both are among these."""
    numbers = {each.change for each in chosen}
    return [each for each in chosen if not each.undone and each.undoes not in numbers]


def _changes_without_versions(service: AnyService, restore: Restore) -> list[LaterChange]:
    store = service.store
    later = _in_effect([each for each in made(store) if each.change > restore.change])
    found = [_later(service, each.change, "restored", each.at, RESTORE) for each in later]
    emptyings = select(*tombstones.c["change", "at", "author"]).where(tombstones.c.change > restore.change).distinct()
    for row in store.connection.execute(emptyings.order_by(tombstones.c.change.desc())):
        found.append(_later(service, row.change, "erased", row.at, row.author))
    if (number := store.connection.execute(select(counters.c.last_other_change)).scalar_one()) > restore.change:
        found.append(LaterChange(change=number, action="settings", title="", at=None, by=None))
    return found


def _later_write(service: AnyService, write: journal.Write) -> LaterChange:
    action: LaterAction = "deleted" if write.trashed else "added" if write.version == 1 else "changed"
    title = service.load_even_if_trashed(write.record_id).content.title
    return {**_later(service, write.change, action, write.at, write.author), "title": title}


def _later(service: AnyService, change: int, action: LaterAction, seconds: int, by: str | None) -> LaterChange:
    return LaterChange(change=change, action=action, title="", at=at(seconds, service.zone).isoformat(), by=by)

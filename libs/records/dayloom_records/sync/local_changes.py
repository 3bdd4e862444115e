"""What has changed here, as the journal tells it."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import select

from dayloom_contract.sync import Hold
from dayloom_ical.invitations import SCHEDULED_BY, as_scheduled_by, can_send_mail
from dayloom_ical.resources import Resource
from dayloom_records import journal
from dayloom_records.journal import restores
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import C, Record
from dayloom_records.storage.rewriting import rewrite_kept_lines
from dayloom_records.storage.tables import SYNCED, records, tombstones, versions
from dayloom_records.sync.state import Item, State


def note_changes(state: State[Any], moved: Collection[int] = ()) -> None:
    """Wake the item of each record that was written since the last look, or that depends on one of `moved`."""
    store, progress = state.store, state.progress
    after, progress.after = progress.after, store.last_change()
    if after == progress.after:
        return
    if (latest := next(iter(restores.made(store)), None)) and latest.change > after:
        _note_restore(state, latest, after)
        return
    is_pulled = (versions.c.action == SYNCED) & (versions.c.author == store.author) & versions.c.record_id.not_in(moved)
    written = state.kind.with_dependents(select(versions.c.record_id).where(versions.c.change > after, ~is_pulled))
    for record in map(store.record, store.connection.execute(select(records).where(records.c.id.in_(written))).all()):
        _note(state, record.uid, state.home_of(record))
        for each in progress.deletes:  # A discard leaves alone what someone else has dealt with since.
            if each.uid == record.uid and record.updated_by != (each.by or store.author):
                each.uid = None
    for uid in store.connection.scalars(select(tombstones.c.uid).where(tombstones.c.change > after)).all():
        _note(state, uid, None)


def note_members(state: State[Any], joined: Joined) -> None:
    """For a collection that has just been joined. What it had before, the server may have deleted meanwhile."""
    store, is_new = state.store, state.progress.collections[joined.id].was_listed
    pulled = select(versions.c.record_id).where((versions.c.action == SYNCED) | (versions.c.change <= joined.left_at))
    members = _members(state, joined)
    had = {*store.connection.scalars(pulled), *restores.ids_restored_after(store, 0)} if members and not is_new else ()
    # No write to a meeting named its people while no server was there to mail them.
    meetings = {*store.connection.scalars(select(records.c.id).where(records.c.content.contains(SCHEDULED_BY)))}
    for record_id, uid in members:
        _note(state, uid, joined, "absent" if record_id in had else "mail" if record_id in meetings else None)


def wake(state: State[Any], item: Item) -> None:
    if item.step not in ("fetch", "listing"):
        item.step = "fetch" if item.is_withheld or (item.sent and item.theirs is None) else "decide"
        item.problem = item.problem if item.is_withheld else None
    state.save(item)


def unsent_writes(state: State[C], item: Item, record: Record[C]) -> list[journal.Write]:
    """The record's writes since it agreed with its item, or else its last. The sync's own are left out."""
    after = min(item.agreed.version, record.version) if item.agreed else record.version - 1
    if after == record.version:
        return []
    if after == record.version - 1:  # As most are, and this query costs a fraction of the other.
        writes = [journal.write_of(state.store, record)]
    else:
        writes = journal.writes(state.store, versions.c.record_id == record.id, versions.c.version > after)
    return [each for each in writes if each.author != state.store.author]


def was_edited(state: State[C], item: Item, record: Record[C]) -> bool:
    """By someone here, and in a way that its item shows."""
    if not (writes := unsent_writes(state, item, record)) or not (item.agreed and item.agreed.record):
        return bool(writes)
    return state.kind.differs(state.content(item.agreed.record), record.content)


def mark_if_scheduled(state: State[Any], item: Item) -> None:
    """For a meeting from Dayloom 0.1 or its backups, whose record does not say that the server mails its people."""
    agreed = item.agreed
    if state.kind.is_folder or not (agreed and agreed.record and "ORGANIZER" in agreed.text):
        return
    if not (record := state.record_of(item)):
        return
    if not record.content.scheduled_by and can_send_mail(Resource.of(agreed.text).lines()):
        rewrite_kept_lines(
            state.store.connection,
            record.id,
            lambda lines: as_scheduled_by(lines, state.account) if can_send_mail(lines) else lines,
        )
        marked = state.content(agreed.record).as_scheduled_by(state.account)
        item.agreed = agreed.model_copy(update={"record": marked.stored()})


def _note_restore(state: State[Any], latest: restores.Restore, after: int) -> None:
    """A restore replaces the journal too, so every record is compared. Its undo needs no person if nothing differs."""
    own = [each for each in state.service.joined if each.account == state.account]
    is_undo = restores.undos_behind(state.store, latest) % 2 == 1
    state.progress.restore = None if is_undo or all(each.read_only for each in own) else latest.change
    replaced = restores.ids_restored_after(state.store, after)
    members = {uid: (each, record_id) for each in own for record_id, uid in _members(state, each)}
    for uid in {*members, *state.uids()}:
        joined, record_id = members.get(uid, (None, None))
        _note(state, uid, joined, "restore" if record_id in replaced or not joined else None)


def _members(state: State[Any], joined: Joined) -> list[tuple[int, str]]:
    query = select(records.c.id, records.c.uid).where(records.c.id.in_(state.kind.members(joined.key)))
    return [(row.id, row.uid) for row in state.store.connection.execute(query)]


def _note(state: State[Any], uid: str, home: Joined | None, doubt: Hold | None = None) -> None:
    if item := state.of_record(uid) or (home and Item(collection=home.id, uid=uid)):
        item.doubt = doubt or item.doubt
        if doubt:
            mark_if_scheduled(state, item)
        wake(state, item)

"""Which item an address that is new to Dayloom holds: one that has moved there, a record that is here, or a new one."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from dayloom_contract.sync import RemoteCollection
from dayloom_errors import invalid, quoted
from dayloom_ical.invitations import can_send_mail
from dayloom_ical.resources import Resource
from dayloom_records import journal
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import DELETED, SYNCED, versions
from dayloom_records.sync import matching
from dayloom_records.sync.item_texts import ItemTexts
from dayloom_records.sync.items import Items
from dayloom_records.sync.state import NOWHERE, Agreed, Item, State, place_of
from dayloom_records.transfer.imports import IMPORTED
from dayloom_records.transfer.items import copy_uid


def identified(
    state: State[Any],
    new: Item,
    collections: Mapping[str, RemoteCollection],
    imported: Sequence[Record[Any]],
    *,
    settled: bool,
) -> Item | None:
    """The item that has this address from now on, with its record's uid. None if only a whole listing can tell.

    `imported` are the records that an import may have made of it, if it has no UID.
    """
    assert new.remote_uid
    everywhere = [each for each in state.everywhere("remote_uid", new.remote_uid) if each[1].uid]
    others = [item for account, item in everywhere if account == state.account]
    for other in others:
        moved = other.sent.write if other.sent and other.sent.action == "move" else None
        if moved and moved.collection == new.collection:
            if other.is_on_server:
                state.save(old_copy(other))
            other.agreed, other.sent = moved, None
            return relocated(state, other, new)
    left = [each for each in others if each.gone or collections[each.collection]["is_missing"]]
    left += [each for each in others if each.collection == new.collection and not each.is_on_server]
    if left:
        return relocated(state, min(left, key=lambda each: each.collection != new.collection), new)
    if not settled and any(each.is_on_server for each in others):
        return None
    if any(each.collection == new.collection for each in others):
        raise invalid("The server has another item with the same UID, which counts instead.")
    for account, other in everywhere if collections[new.collection]["place"] else ():
        if account != state.account and other.is_on_server and place_of(other.href or "") == place_of(new.href or ""):
            raise invalid(f"It is synced as {quoted(account)} already, which is the same account. Remove one.")
    found = list(matching.namesakes(state.service, new.remote_uid))
    free = [each for each in (*found, *imported) if _may_take_over(state, each, new)]
    if not free:
        taken = {*(each.uid for each in found), *(item.uid for _, item in everywhere)}
        new.uid = next(uid for number in count() if (uid := copy_uid(new.remote_uid, number)) not in taken)
        return new
    own = state.joined(new.collection)
    new.uid = min(free, key=lambda each: (state.home_of(each) != own, each.trashed)).uid
    return relocated(state, unsent, new) if (unsent := state.of_record(new.uid)) else new


def last_in_common(state: State[Any], items: Items[Any], item: Item) -> Agreed | None:
    """For a record that is taken over: as it last came from outside, so that what was edited here since is kept.

    Else it is the first version, since two installs can make the same record, such as a repeating task's next one.
    """
    if (record := state.record_of(item)) is None or record.trashed:
        return None
    if not record.content.scheduled_by and can_send_mail(Resource.of(item.theirs or "").lines()):
        return None  # Nobody who edited it here meant to mail its people.
    writes = journal.writes(state.store, versions.c.record_id == record.id)
    version = next((each.version for each in writes if each.action in (SYNCED, IMPORTED)), 1)
    then = state.service.load_version(record.id, version).content
    return Agreed(collection=NOWHERE, text=items.new(then, "-").text(), record=then.stored(), version=version)


def follow_copy(state: State[Any], gone: Item, record: Record[Any], texts: ItemTexts[Any]) -> bool:
    """An app that moves an item by copying it has it in two places for a while, and a run may see both.

    The record that was made of the copy then gives way to the older one. Says whether that is in another account now.
    """
    for account, other in [each for uid in texts.uids_of_copies(gone) for each in state.everywhere("remote_uid", uid)]:
        copy = state.record_of(other) if other.step is None else None
        if not (copy and other.agreed and copy.id > record.id) or (joined := state.joined(other.collection)).read_only:
            continue
        writes = journal.writes(state.store, versions.c.record_id == copy.id)
        if texts.may_be_copy(copy) and all(each.action == SYNCED for each in writes):
            state.store.save(copy, copy.content, DELETED, trashed=True)
            other.theirs = other.agreed.text
            if account == state.account:
                relocated(state, gone, other)
                return False
            state.store.save(record, state.kind.filed(record.content, joined.key), SYNCED)
            other.uid, other.step = gone.uid, "decide"
            other.agreed = gone.agreed and gone.agreed.model_copy(update={"collection": other.collection})
            state.save(other, account)
            return True
    return False


def relocated(state: State[Any], item: Item, new: Item) -> Item:
    state.drop(new)
    item.collection, item.href, item.etag, item.remote_uid = new.collection, new.href, new.etag, new.remote_uid
    item.theirs, item.gone, item.problem = new.theirs, False, None
    return item


def old_copy(moved: Item) -> Item:
    """A move that was made by copying and was cut off has left the item at its old address too."""
    address = moved.model_dump(include={"collection", "href", "etag", "title", "theirs"})
    return Item(**address, left_by=moved.uid, agreed=moved.agreed, step="decide" if moved.etag else "fetch")


def _may_take_over(state: State[Any], record: Record[Any], new: Item) -> bool:
    """Not if a server has it, or it is on its way to another account. What was made here never becomes read-only."""
    items = [item for _, item in state.everywhere("uid", record.uid)]
    if any(each.is_on_server for each in items):
        return False
    if record.trashed or state.home_of(record) or any(each.gone and each.agreed for each in items):
        return True
    if state.service.synced_with(record.content):
        return False
    first = journal.writes(state.store, versions.c.record_id == record.id, versions.c.version == 1)[0]
    return first.action in (IMPORTED, SYNCED) or not state.joined(new.collection).read_only

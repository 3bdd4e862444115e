"""Finding what a server has changed, and fetching it into the state."""

from contextlib import suppress

from dayloom_contract.sync import SERVICE_OF
from dayloom_errors import DayloomError
from dayloom_ical.resources import Resource
from dayloom_routines.sync.remote import Collection, Fetched, Listing, Refused, Remote
from dayloom_routines.sync.state import Item, State

_PROGRESS = {"synced_mark", "was_listed", "names", "written"}
_MOST_DAMAGED = 5  # In one batch. With more, it is the server that fails.


def find_collections(remote: Remote, state: State) -> None:
    """One that the server no longer lists keeps its records."""
    listed, known = remote.collections(), {each.id: each for each in state.progress.collections}
    for each in known.values():
        each.is_missing = True
    for found in listed:
        kept = known[found.id].model_dump(include=_PROGRESS) if found.id in known else {}
        known[found.id] = found.model_copy(update=kept)
    state.progress.collections = list(known.values())
    state.commit()


def list_changes(remote: Remote, state: State, collection: Collection) -> None:
    listing = remote.changes(collection, lambda: state.etags(collection.id))
    if _misses_a_write(listing, collection):
        collection.synced_mark = None
        listing = remote.changes(collection, lambda: state.etags(collection.id))
    if listing is None:
        return
    changed, deleted = listing.etags, listing.deleted
    if deleted is None:
        known = state.etags(collection.id)
        changed = {href: etag for href, etag in changed.items() if not etag or known.get(href) != etag}
        deleted = [href for href in known if href not in listing.etags]
    for href in (*changed, *deleted):
        item = next(iter(state.find(collection=collection.id, href=href)), None)
        if href in changed and not (item and changed[href] and item.etag == changed[href]):
            state.save((item or Item(collection=collection.id, href=href)).model_copy(update={"step": "fetch"}))
        elif item and href not in changed and not item.gone:  # The fetch shows whether it is really gone.
            item.step = "fetch"
            item.held = item.held or ("all" if not (listing.etags or collection.url) else None)
            state.save(item)
    collection.was_listed, collection.written = True, set()
    if collection.url:  # A file's items can be fetched only while it is in memory.
        collection.synced_mark = listing.mark
    state.commit()
    fetch_changes(remote, state, collection)
    collection.synced_mark = listing.mark
    state.commit()


def _misses_a_write(listing: Listing | None, collection: Collection) -> bool:
    """Xandikos lists only the difference between two states, so not what Dayloom wrote and a phone then took back."""
    if listing is None:
        return bool(collection.written)
    return listing.deleted is not None and not collection.written <= {*listing.etags, *listing.deleted}


def fetch_changes(remote: Remote, state: State, collection: Collection) -> None:
    arrived = []
    for batch in state.batches(step="fetch", collection=collection.id):
        fetched, failed = _fetch(remote, collection, [each.href for each in batch])
        for item in batch:
            if item.href in failed:
                item.withheld()
            elif item.href in fetched:
                _take(item, fetched[item.href], collection)
                arrived += [item.href] if item.remote_uid and item.uid is None else []
            elif not _take_missing(item, remote, collection):
                state.drop(item)
                continue
            state.save(item)
        state.commit()
    for href in arrived:
        match_by_uid(state, *state.find(collection=collection.id, href=href))
    state.commit()


def _fetch(remote: Remote, collection: Collection, hrefs: list[str]) -> tuple[dict[str, Fetched], list[str]]:
    """With the hrefs that the server fails on. One damaged item fails the request for all that are asked with it."""
    with suppress(Refused):
        return remote.fetch(collection, hrefs), []
    fetched, failed = dict[str, Fetched](), []
    for href in hrefs:
        try:
            fetched |= remote.fetch(collection, [href])
        except Refused:
            failed.append(href)
            if len(failed) > _MOST_DAMAGED or not collection.url:  # A file is read whole, or not at all.
                raise
    return fetched, failed


def _take(item: Item, fetched: Fetched, collection: Collection) -> None:
    if fetched.etag and fetched.etag == item.etag and not item.gone:
        item.step, item.sent = "exchange" if item.service else None, None
        return
    item.etag, item.gone, item.held = fetched.etag, False, None
    item.set_problem(None)
    try:
        resource = Resource.of(fetched.text)
    except DayloomError as error:
        item.refuse(f"It cannot be read. {error.plain}")
        item.incoming = fetched.text
        return
    item.remote_uid, item.service = resource.uid or None, item.service or SERVICE_OF.get(resource.kind)
    if item.service in collection.services:
        item.step, item.incoming = "exchange", fetched.text
    else:  # Such as a journal entry. It stays on the server.
        item.step = item.service = item.remote_uid = None


def _take_missing(item: Item, remote: Remote, collection: Collection) -> bool:
    """For an item that the server did not send. Says whether anything is left to do for it."""
    if (item.uid is None or item.is_withheld) and not remote.is_gone(collection, item.href):
        item.withheld()
        return True
    if item.uid is None:
        return False
    item.step, item.sent, item.incoming = "exchange", None, None
    item.set_problem(None)
    item.gone = item.etag is not None
    item.etag = item.etag and ""  # So that it counts as changed if it is listed again.
    return True


def match_by_uid(state: State, item: Item) -> None:
    """A new href with a known uid is that item under another name, or else a double."""
    assert item.remote_uid
    for other in state.find(remote_uid=item.remote_uid, collection=item.collection):
        if other.href == item.href or other.service != item.service or (other.step == "refused" and not other.uid):
            continue
        if other.gone or other.etag is None:
            state.drop(other)
            state.save(item.model_copy(update={"uid": other.uid, "agreed": other.agreed, "sent": other.sent}))
        else:
            item.refuse("The server has another item with the same UID, which counts instead.")
            item.title = Resource.of(item.incoming or "").components[0].title or ""
            state.save(item)
        return

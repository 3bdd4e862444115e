"""Writing to the server. Each write names the ETag that it was made for, so it overwrites nothing unseen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from dayloom_ical.resources import Resource
from dayloom_routines.sync import holds
from dayloom_routines.sync.remote import Changed, Collection, Refused, Writable
from dayloom_routines.sync.run import Run
from dayloom_routines.sync.state import Item

_SENT_AT_ONCE = 20


def send_deletes(run: Run) -> None:
    for item in holds.deletes_to_make(run, "send"):
        run.collection_of(item).note_written(item.href)
        with _sending(run, item) as server:
            server.delete(run.collection_of(item), item.href, item.etag or "")
            holds.count_delete(run, item)
            run.state.drop(item)
        run.state.commit()


def send_writes(run: Run) -> None:
    for collection in run.collections():
        for batch in run.state.batches(step="send", collection=collection.id):
            writes = [each for each in batch if each.outgoing and each.outgoing["write"] and run.can_sync(each)]
            for item in writes:
                was, item.held = item.held, None if run.is_released(item) else holds.hold_of_write(run.state, item)
                if item.held != was:
                    run.state.save(item)
            allowed = [each for each in writes if not each.held]
            for start in range(0, len(allowed), _SENT_AT_ONCE):
                _put(run, collection, allowed[start : start + _SENT_AT_ONCE])


def _put(run: Run, collection: Collection, items: Sequence[Item]) -> None:
    """What is about to be sent is stored first, so that after a kill it is not taken for the server's own change."""
    for item in items:
        assert item.outgoing and item.outgoing["write"]
        item.sent, item.outgoing, item.step, item.restored = item.outgoing["write"], None, "fetch", False
        collection.note_written(item.href)
        item.remote_uid = Resource.of(item.sent["text"]).uid
        run.state.save(item)
    run.state.commit()
    for item in items:
        assert item.sent
        with _sending(run, item) as server:
            if item.etag is None and item.href in run.added:
                raise Refused("The server accepted it, but does not have it at the address that it was sent to.")
            if etag := server.put(collection, item.href, item.sent["text"], item.etag):
                item.etag, item.agreed, item.sent, item.step = etag, item.sent, None, None
            elif item.etag is None:
                run.added.add(item.href)
            else:  # It is fetched. What the server has not kept is then its own change, and is not sent again.
                item.etag, item.agreed = "", item.sent
            run.state.save(item)
    run.state.commit()


@contextmanager
def _sending(run: Run, item: Item) -> Iterator[Writable]:
    run.check_running()
    try:
        yield cast(Writable, run.remote)  # A file's collection is read-only, so nothing is ever to be sent to it.
        run.pushed += 1
    except Changed:
        item.step, item.sent = "fetch", None
        if (item.href, item.etag) in run.outdated:  # Some servers say 412 for a uid that another collection has.
            item.refuse("The server refused it (HTTP 412). It may have it in another calendar.")
        run.outdated.add((item.href, item.etag))
        run.state.save(item)
    except Refused as error:
        item.refuse(error.plain)
        run.state.save(item)

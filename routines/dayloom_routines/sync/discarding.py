"""Taking back what is held: the server's version of what was going out, and this side's of what it had deleted."""

from collections import defaultdict
from collections.abc import Iterable

from dayloom_contract.operations import SyncBringBack
from dayloom_routines.sync import exchanging, holds
from dayloom_routines.sync.decision import Decision
from dayloom_routines.sync.run import Run
from dayloom_routines.sync.state import Delete, Item


def discard_held(run: Run, decision: Decision) -> None:
    state = run.state
    held = [item for item, _ in holds.held_items(state) if decision.covers(item)]
    made = filter(decision.covers, holds.already_made(state, held))
    _bring_back(run, [*made, *(each for each in held if each.action == "delete" and holds.is_by_someone(each))])
    refused = filter(decision.covers, state.find(step="refused"))
    stuck = [each for each in refused if (decision.covers(state.progress) if each.is_withheld else each.problem)]
    unwanted = []
    for item in (each for each in (*held, *stuck) if each.uid and run.can_sync(each)):
        if item.outgoing and item.etag is None and (item.outgoing["hold"] or item.restored):
            # The server's version is that there is none. A record that was only made meanwhile stays, and is sent.
            item.agreed, item.gone = item.outgoing["write"], True
            unwanted.append(item)
        else:
            _forget_agreement(run, item)
    exchanging.trash_records(run, unwanted)
    exchanging.find_local_changes(run)


def _bring_back(run: Run, deleted: Iterable[Delete | Item]) -> None:
    """The journal then shows each record as changed, so it is sent even if this run is cut off."""
    places: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for each in deleted:
        places[each.collection, each.service].append(each.uid or "")
    for (collection, service), uids in places.items():
        run.pulled += run.ask(SyncBringBack(service=service or "", collection=collection, uids=uids)) or 0


def _forget_agreement(run: Run, item: Item) -> None:
    """The server's item then wins, and a record that the server lacks is sent as new."""
    if item.gone and run.collection_of(item).read_only:  # Its record just stays.
        run.state.drop(item)
        return
    if item.gone:
        item.etag = None
    elif item.agreed and not item.is_withheld:
        item.incoming = item.incoming or item.agreed["text"]
    item.agreed, item.gone, item.held, item.outgoing, item.discarded = None, False, None, None, True
    item.wake()
    run.state.save(item)

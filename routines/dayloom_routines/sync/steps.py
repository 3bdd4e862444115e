"""One run for one account, in order."""

from dayloom_routines.sync import discarding, exchanging, holds, pulling, sending
from dayloom_routines.sync.decision import Decision
from dayloom_routines.sync.run import Run

_MOST_ROUNDS = 4  # A write that meets a newer item needs another round, and so does a task's successor.


def sync(run: Run, *, pull: bool) -> None:
    """Without `pull`, the server is asked only about the items that were changed here."""
    state = run.state
    if pull:
        pulling.find_collections(run.remote, state)
    if run.decision:
        _forget_missing_collections(run, run.decision)
    exchanging.find_local_changes(run)
    if run.decision:
        _decide(run, run.decision)
    if pull:
        _try_refused_again(run)
        for collection in run.collections(listed=False):
            with run.trying(collection):
                pulling.list_changes(run.remote, state, collection)
    for _ in range(_MOST_ROUNDS):
        pulled = run.pulled
        _round(run)
        if run.pulled > pulled:
            _look_for_parents(run)
            exchanging.find_local_changes(run)
        if not (state.count(step="fetch") or state.count(step="exchange")):
            break
    if run.decision:
        holds.settle_decided(run.state, run.decision)
    state.commit()


def _decide(run: Run, decision: Decision) -> None:
    """What has changed here is worked out first, so that a change which has gone further is seen to differ."""
    exchanging.exchange(run, lambda item: item.incoming is None)
    holds.hold_other_halves(run.state)
    was_all_seen = holds.was_all_seen(run, decision)
    if decision.answer == "discard":
        discarding.discard_held(run, decision)
    if was_all_seen and not run.service_errors:
        run.state.progress.hold_all = None


def _round(run: Run) -> None:
    """Deletes go first, so that an item which moves between two collections is never in both."""
    for collection in run.collections():
        with run.trying(collection):
            pulling.fetch_changes(run.remote, run.state, collection)
    exchanging.exchange(run, lambda item: item.gone)
    exchanging.trash(run)
    exchanging.exchange(run, lambda item: item.incoming is not None)
    exchanging.exchange(run, lambda item: True)
    holds.hold_other_halves(run.state)
    sending.send_deletes(run)
    sending.send_writes(run)
    run.state.commit()


def _try_refused_again(run: Run) -> None:
    for item in run.state.find(step="refused"):
        if item.uid or item.is_withheld or (item.service and item.incoming):
            item.wake()
            run.state.save(item)
            if item.remote_uid and item.incoming and not item.uid:
                pulling.match_by_uid(run.state, item)


def _look_for_parents(run: Run) -> None:
    for item in run.state.find(step="lacks_parent"):
        item.step, item.incoming = "exchange", item.agreed["text"] if item.agreed else None
        run.state.save(item)


def _forget_missing_collections(run: Run, decision: Decision) -> None:
    for collection in [each for each in run.state.progress.collections if each.is_missing and decision.covers(each)]:
        run.state.drop_collection(collection.id)
        run.state.progress.collections.remove(collection)

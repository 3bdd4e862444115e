"""Which changes wait for a person, so that no accident empties a calendar or sends mail."""

from collections import Counter
from collections.abc import Iterable, Iterator

from dayloom_contract.sync import ChangedRecord, Hold
from dayloom_routines.sync.decision import Decision, Subject, key_of
from dayloom_routines.sync.run import Run
from dayloom_routines.sync.state import Delete, Item, State, Step

MOST_DELETES_IN_AN_HOUR = 20
SMALLEST_GUARDED_COLLECTION = 5
_HOUR = 3600
_UNTIL_RELEASED = ("many", "all", "unknown")

REASONS: dict[Hold, str] = {
    "mail": "the server may mail a meeting's people, and no person made the change",
    "restore": "a backup was restored",
    "undo": "a change from the server was undone",
    "many": f"more than {MOST_DELETES_IN_AN_HOUR} were deleted within an hour",
    "all": "everything in a calendar or list was deleted",
    "unknown": "the server does not have it, and its calendar or list is read-only",
}


def hold_of_write(state: State, item: Item) -> Hold | None:
    return item.outgoing and (state.progress.hold_all or item.outgoing["hold"])


def held_items(state: State) -> list[tuple[Item, Hold]]:
    """With those that a run did not get as far as marking."""
    items = (each for step in ("send", "trash") for each in state.find(step=step))
    return [(each, why) for each in items if (why := each.held or hold_of_write(state, each))]


def is_by_someone(item: Item) -> bool:
    """Whether a held item is someone's delete. What a restore took away, or a server never had, is nobody's."""
    return item.action in ("delete", "trash") and bool(item.by or item.held in ("mail", "many", "all"))


def already_made(state: State, held: Iterable[Item]) -> list[Delete]:
    """The deletes that went through within an hour of a held one by the same author, and whose records are still gone.

    A held delete has no time until a run gets as far as marking it. It then stands for all that its author has here.
    """
    times = {(each.step, each.by, each.held_at) for each in held if is_by_someone(each)}
    collections = {each.id for each in state.progress.collections}
    found = {
        each.uid: each
        for each in state.progress.deletes
        if each.uid and each.collection in collections
        if any((step, by) == (each.step, each.by) and abs((at or each.at) - each.at) < _HOUR for step, by, at in times)
        if not state.count(uid=each.uid)
    }
    return list(found.values())


def waiting(state: State) -> frozenset[str]:
    """The keys of all that a release or a discard would decide."""
    progress, held = state.progress, [item for item, _ in held_items(state)]
    subjects: list[Subject] = [*held, *already_made(state, held), *state.find(step="refused")]
    subjects += [each for each in progress.collections if each.is_missing]
    return frozenset(map(key_of, [*subjects, progress] if progress.hold_all else subjects))


def was_all_seen(run: Run, decision: Decision) -> bool:
    """Whether the person saw the hold on everything, and each change that it keeps back."""
    pending = (each for step in ("fetch", "exchange", "send") for each in run.state.find(step=step))
    return decision.covers(run.state.progress) and all(
        decision.covers(each) for each in pending if each.uid and run.can_sync(each)
    )


def hold_other_halves(state: State) -> None:
    """Splitting a meeting's series, or moving it to another calendar, also adds an item. Alone, that is a double."""
    items = [(each, each.outgoing) for each in state.find(step="send") if each.outgoing]
    held = {(item.service, group) for item, out in items if out["hold"] == "mail" for group in out["groups"]}
    for item, out in items:
        if item.etag is None and not out["hold"] and any((item.service, each) in held for each in out["groups"]):
            out["hold"] = "mail"
            state.save(item)


def deletes_to_make(run: Run, step: Step) -> Iterator[Item]:
    """The deletes on the server (`send`) or here (`trash`) that may be made. The others are marked as held."""
    state, progress = run.state, run.state.progress
    kept = already_made(state, (item for item, _ in held_items(state))) if progress.deletes else []
    progress.deletes = [each for each in progress.deletes if each.at > run.now - _HOUR or each in kept]
    items = [each for each in state.find(step=step) if not (each.outgoing and each.outgoing["write"])]
    wanted = Counter((each.collection, each.service) for each in items)
    emptied = {place for place, count in wanted.items() if _is_everything(run, step, *place, count)}
    for item in filter(run.can_sync, items):
        too_many = len(_of_the_last_hour(run, step)) >= MOST_DELETES_IN_AN_HOUR
        by_amount: Hold | None = "all" if (item.collection, item.service) in emptied else "many" if too_many else None
        was, since = item.held, item.held_at
        by_amount = was if was in _UNTIL_RELEASED else by_amount
        item.held = None if run.is_released(item) else hold_of_write(state, item) or by_amount
        item.held_at = (since or run.now) if item.held else None
        if (item.held, item.held_at) != (was, since):
            state.save(item)
        if not item.held:
            yield item


def count_delete(run: Run, item: Item) -> None:
    """What a person has released does not count against the next."""
    if not run.is_released(item):
        kept = item.model_dump(include={"collection", "service", "step", "uid", "record_id", "title"})
        run.state.progress.deletes.append(Delete(at=run.now, by=item.by, **kept))


def settle_deletes(run: Run, changed: Iterable[ChangedRecord]) -> None:
    """A discard does not bring back a record that was erased, or that someone else has dealt with since."""
    authors = {each["uid"]: each.get("by") for each in changed}
    for each in run.state.progress.deletes:
        if each.uid in authors and authors[each.uid] != (each.by or run.client.author):
            each.settle()


def settle_decided(state: State, decision: Decision) -> None:
    """So that they do not come up again with the next delete that is held."""
    undecided = already_made(state, (item for item, _ in held_items(state) if decision.covers(item)))
    for each in state.progress.deletes:
        if decision.covers(each) and each not in undecided:
            each.settle()


def _of_the_last_hour(run: Run, step: Step) -> list[Delete]:
    return [each for each in run.state.progress.deletes if each.step == step and each.at > run.now - _HOUR]


def _is_everything(run: Run, step: Step, collection: str, service: str | None, count: int) -> bool:
    """Those that were deleted one by one within the hour count too."""
    earlier = sum((each.collection, each.service) == (collection, service) for each in _of_the_last_hour(run, step))
    if count + earlier < SMALLEST_GUARDED_COLLECTION:
        return False
    return count >= run.state.count_on_server(collection=collection, service=service or "")

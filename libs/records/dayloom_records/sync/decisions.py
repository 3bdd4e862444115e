"""A person's answer to what is held. A release carries it out, and a discard reverses it."""

from typing import Any

from dayloom_contract.sync import Decision
from dayloom_records.storage.tables import SYNCED
from dayloom_records.sync import matching
from dayloom_records.sync.engine import Engine
from dayloom_records.sync.state import Item, State


def carry_out(engine: Engine[Any], decision: Decision) -> None:
    """What has changed here is worked out first, so that a change which has gone further has another key."""
    state, keys = engine.state, set(decision["keys"].split())
    engine.decide_waiting()
    waiting = list(state.waiting("admit", "held", "send", "retry"))
    covered = [each for each in waiting if each.key in keys]
    kept_back = (each for each in waiting if each.step != "retry" and each.plan and each.plan.action != "trash")
    if pause_key(state) in keys and all(each.key in keys for each in kept_back):
        state.progress.restore = None
    made = [each for each in state.progress.deletes if each.key in keys and each.uid]
    if decision["release"]:
        for item in covered:
            item.released = item.key
            state.save(item)
    else:
        deleted = [(each.uid, each.collection) for each in covered if each.plan and each.plan.action == "delete"]
        deleted += [(each.uid, each.collection) for each in made]
        engine.pulled += _bring_back(state, {uid: collection for uid, collection in deleted if uid})
        for item in covered:
            _discard(engine, item)
    for each in made:  # So that they do not come up again with the next delete that is held.
        each.uid = None


def pause_key(state: State[Any]) -> str | None:
    return f"{state.service.noun}.{state.progress.restore}" if state.progress.restore else None


def _bring_back(state: State[Any], collections: dict[str, str]) -> int:
    """Put records that were deleted or moved out of the account into their collections again, and count them."""
    service, kind = state.service, state.kind
    state.store.start_group()
    found = filter(None, (matching.with_uid(service, uid) for uid in collections))
    gone = [(each, state.joined(collections[each.uid])) for each in found if not state.home_of(each)]
    actions = {True: SYNCED, False: "restored"}  # The sync sends every write but those that it calls synced.
    # All leave the trash first, since a subtask may be listed before its parent.
    back = [(state.store.save(each, each.content, actions[joined.read_only]), joined) for each, joined in gone]
    for record, joined in back:
        content = record.content if state.home_of(record) else kind.filed(record.content, joined.key)
        service.save(record, kind.before_saving(record, content, lambda _: None), actions[joined.read_only])
    return len(gone)


def _discard(engine: Engine[Any], item: Item) -> None:
    action, is_doubted = item.plan and item.plan.action, item.plan and item.plan.hold
    if not item.uid or (item.is_withheld and not item.doubt):
        return
    if action == "trash" and engine.state.joined(item.collection).read_only:  # Its record just stays.
        engine.state.drop(item)
    elif action == "add" and (is_doubted or (item.held and item.held.reason == "mail")):
        engine.take_out(item)  # The server's version is that there is none. One that was only made meanwhile is sent.
    else:
        if item.is_on_server and item.agreed and not item.is_withheld:
            item.theirs, item.problem = item.theirs or item.agreed.text, None
        item.agreed = item.plan = item.sent = item.held = item.doubt = None
        if item.theirs is None:  # Nothing is merged, so it can wait its turn with the others.
            engine.go(item, "decide")
        else:
            engine.decide(item, quietly=True)

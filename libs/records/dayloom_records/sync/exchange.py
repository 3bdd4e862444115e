"""One exchange with the routine, in order. All of it is one transaction, so either side may be cut off anywhere."""

from typing import Any

from dayloom_contract.operations import SyncExchange
from dayloom_contract.sync import Exchanged, Job, Mark
from dayloom_records.sync import decisions, holds, joining, local_changes
from dayloom_records.sync.engine import Engine
from dayloom_records.sync.item_texts import ItemTexts
from dayloom_records.sync.report import report
from dayloom_records.sync.state import Followed, State

_DECIDED_AT_ONCE = 500


def exchange(state: State[Any], texts: type[ItemTexts[Any]], asked: SyncExchange) -> Exchanged:
    joining.join(state, asked.collections)
    engine = Engine(state, texts, asked.collections, settled=asked.settled)
    local_changes.note_changes(state)
    _take_what_the_server_said(engine, asked)
    if asked.decision:
        decisions.carry_out(engine, asked.decision)
    _wake_waiting(engine, asked)
    engine.decide_waiting(_DECIDED_AT_ONCE)
    jobs: list[Job] = []
    if asked.stage != "listing" and not state.any_waiting("decide"):
        holds.admit(state, engine.collections, asked.other_deletes)
        jobs = engine.jobs(writes=asked.stage == "writing")
    has_more = state.any_waiting("decide", "admit") or (asked.stage == "writing" and engine.has_jobs())
    state.save_progress()
    return Exchanged(
        marks={key: Mark(mark=each.mark, since=each.since) for key, each in state.progress.collections.items()},
        jobs=jobs,
        has_more=has_more,
        has_writes=state.any_waiting("send"),
        needs_listing=state.any_waiting("listing"),
        awaits_account=state.any_waiting("account"),
        last=state.progress.after,
        pulled=engine.pulled,
        conflicts=state.conflicts,
        report=None if asked.stage == "listing" or has_more else report(state),
    )


def _take_what_the_server_said(engine: Engine[Any], asked: SyncExchange) -> None:
    state = engine.state
    for answer in asked.answers:
        if answer["outcome"] != "fetched":
            engine.take_answer(answer)
    engine.take_found(asked.found)
    for item in (state.get(each["item"]) for each in asked.answers if each["outcome"] == "fetched"):
        if item and item.step == "fetch" and not item.is_on_server:  # A new item that did not arrive.
            engine.take_gone(item)
    for collection, listed in asked.listed.items():
        state.progress.collections[collection] = Followed(was_listed=True, **listed)


def _wake_waiting(engine: Engine[Any], asked: SyncExchange) -> None:
    state, progress = engine.state, engine.state.progress
    if asked.begins:
        for item in state.waiting("account", "retry") if asked.begins == "pull" else state.waiting("account"):
            local_changes.wake(state, item)
    if asked.settled:
        for item in state.waiting("listing"):  # New addresses go first, since each may be where an item has gone.
            if item.theirs is not None:
                engine.decide(item)
        for item in state.waiting("listing"):
            if progress.collections[item.collection].was_listed:
                engine.go(item, "decide")
    if progress.has_pulled and asked.stage == "writing":
        for item in state.waiting("parent"):
            item.theirs = item.agreed.text if item.agreed else None
            engine.go(item, "decide")
        progress.has_pulled = False

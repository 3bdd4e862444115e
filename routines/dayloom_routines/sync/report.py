"""An account's state, for `sync list`, `status`, `doctor` and the page."""

from collections import Counter
from collections.abc import Iterator

from dayloom_contract.results import counted
from dayloom_contract.sync import AccountState, Action, CollectionState, HeldChange, HeldDeletes, Hold, deletes_sentence
from dayloom_errors import quoted
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.holds import REASONS, already_made, held_items, is_by_someone
from dayloom_routines.sync.remote import Collection
from dayloom_routines.sync.run import notice
from dayloom_routines.sync.state import Item, State

_RELEASE = "`dayloom run sync --release`"
_DECIDE = f"`dayloom sync list` shows what. {_RELEASE} carries it out, and --discard reverses it."
_MISSING = f"The server no longer lists it. Its records stay here, and {_RELEASE} stops syncing it."
_WOULD: dict[Action, str] = {
    "add": "be added to the server",
    "change": "be changed on the server",
    "delete": "be deleted on the server",
    "trash": "go to the trash here",
}


def account_state(account: Account, state: State) -> AccountState:
    progress = state.progress
    by_id = {each.id: each for each in progress.collections}
    held = held_items(state)
    found = AccountState(
        name=account.name,
        kind=account.kind,
        host=account.host,
        user=account.user,
        state="ok" if progress.last_success else "new",
        last_success=progress.last_success,
        error=progress.error,
        messages=[],
        collections=[_collection(state, each) for each in progress.collections],
        held=[_held(by_id[each.collection], each, why) for each, why in held],
        deletes=list(_deletes(state, held)),
        refused=[notice(by_id[each.collection], each, each.problem or "") for each in state.find(step="refused")],
        conflicts=state.notices("conflicts"),
        warnings=state.notices("warnings"),
    )
    reasons = Counter(why for _, why in held)
    counts = (
        f"{counted(count, 'change')} {'is' if count == 1 else 'are'} held, since {REASONS[why]}."
        for why, count in reasons.items()
    )
    holds = [" ".join([*counts, *map(deletes_sentence, found["deletes"]), _DECIDE])] if held else []
    if progress.hold_all and progress.hold_all not in reasons:
        holds.append(f"Changes here are held until {_RELEASE}, since {REASONS[progress.hold_all]}.")
    found["messages"] = [*errors_of(found), *holds, *_others(found)]
    found["state"] = "failing" if errors_of(found) or found["refused"] else "held" if holds else found["state"]
    return found


def errors_of(account: AccountState) -> list[str]:
    """What keeps the account, or one of its collections, from being synced."""
    own = [f"{quoted(each['name'])}: {each['error']}" for each in account["collections"] if each["error"]]
    return [account["error"], *own] if account["error"] else own


def _others(account: AccountState) -> Iterator[str]:
    if refused := account["refused"]:
        first, more = (
            refused[0],
            f" So {'is' if len(refused) == 2 else 'are'} {len(refused) - 1:,} more." * (len(refused) > 1),
        )
        yield f"{quoted(first['title'])} in {quoted(first['collection'])} is not synced. {first['reason']}{more}"
    if conflicts := account["conflicts"]:
        yield f"{counted(len(conflicts), 'record')} changed on both sides. `dayloom sync list` shows what was kept."


def _collection(state: State, collection: Collection) -> CollectionState:
    return CollectionState(
        name=collection.name,
        calendar=collection.names.get("calendar"),
        project=collection.names.get("tasks"),
        read_only=collection.read_only,
        items=state.count_on_server(collection=collection.id),
        missing=collection.is_missing,
        error=_MISSING if collection.is_missing else collection.error,
    )


def _held(collection: Collection, item: Item, why: Hold) -> HeldChange:
    reason = f"It would {_WOULD[item.action]}. It is held, since {REASONS[why]}."
    return {**notice(collection, item, reason), "action": item.action}


def _deletes(state: State, held: list[tuple[Item, Hold]]) -> Iterator[HeldDeletes]:
    items = [each for each, _ in held if is_by_someone(each)]
    made, by_id = already_made(state, items), {each.id: each for each in state.progress.collections}
    groups = Counter((each.step, each.by) for each in items)
    for (step, by), count in groups.items():
        reason = "It is already gone from the server." if step == "send" else "It is already in the trash here."
        own = [notice(by_id[each.collection], each, reason) for each in made if (each.step, each.by) == (step, by)]
        yield HeldDeletes(by=by, side="here" if step == "send" else "server", held=count, made=own)

"""An account's state, for `sync list`, `status`, `doctor` and the page."""

from collections import Counter
from collections.abc import Iterator

from dayloom_contract.results import counted
from dayloom_contract.sync import AccountState, CollectionState, Notice
from dayloom_errors import quoted
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.holds import REASONS
from dayloom_routines.sync.remote import Collection
from dayloom_routines.sync.run import notice
from dayloom_routines.sync.state import Item, State

_RELEASE = "`dayloom run sync --release`"
_DECIDE = f"`dayloom sync list` shows what. {_RELEASE} lets it go, and --discard takes it back."
_MISSING = f"The server no longer lists it. Its records stay here, and {_RELEASE} stops syncing it."


def account_state(account: Account, state: State) -> AccountState:
    progress = state.progress
    by_id = {each.id: each for each in progress.collections}
    held = [each for step in ("send", "trash") for each in state.find(step=step) if each.held]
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
        held=[_held(by_id[each.collection], each) for each in held],
        refused=[notice(by_id[each.collection], each, each.problem or "") for each in state.find(step="refused")],
        conflicts=state.notices("conflicts"),
        warnings=state.notices("warnings"),
    )
    holds = [
        f"{counted(count, 'change')} {'is' if count == 1 else 'are'} held, since {REASONS[why]}. {_DECIDE}"
        for why, count in Counter(each.held for each in held).items()
        if why
    ]
    if progress.hold_all and all(each.held != progress.hold_all for each in held):
        holds.append(f"Changes here are held until {_RELEASE}, since {REASONS[progress.hold_all]}.")
    found["messages"] = [*errors_of(found), *holds, *_others(found)]
    found["state"] = "failing" if errors_of(found) or found["refused"] else "held" if holds else found["state"]
    return found


def errors_of(account: AccountState) -> list[str]:
    """What keeps the account, or one of its collections, from being synced."""
    own = [f"{quoted(each['name'])}: {each['error']}" for each in account["collections"] if each["error"]]
    return [account["error"], *own] if account["error"] else own


def waits_for_release(account: AccountState) -> bool:
    """Whether a run that releases or discards has anything to decide."""
    return bool(account["refused"]) or any(_RELEASE in each for each in account["messages"])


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
        error=_MISSING if collection.is_missing else collection.error,
    )


def _held(collection: Collection, item: Item) -> Notice:
    assert item.held
    if item.outgoing is None:
        what = "go to the trash here"
    elif item.outgoing["write"] is None:
        what = "be deleted on the server"
    else:
        what = "be added to the server" if item.etag is None else "be changed on the server"
    return notice(collection, item, f"It would {what}. It is held, since {REASONS[item.held]}.")

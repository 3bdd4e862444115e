"""Adding, sharing with and removing an account. Only a person's command or the page leads here, and no tool."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from dayloom_contract.authors import SYNC
from dayloom_contract.operations import SyncLeave, SyncShare
from dayloom_contract.sync import SERVICE_OF, AccountState, Alert, Review, SyncRun
from dayloom_errors import DayloomError, conflict, invalid, not_found, quoted
from dayloom_routines.sync import exchanging, pulling
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.decision import Decision
from dayloom_routines.sync.state import open_state
from dayloom_routines.sync.syncer import Syncer

if TYPE_CHECKING:
    from dayloom_routines.sync.caldav_server import CalDavServer

_changing = threading.Lock()  # The file of accounts is read, changed and written.


def add(
    syncer: Syncer,
    name: str,
    url: str,
    user: str | None = None,
    password: str | None = None,
    read_only: bool = False,
    allow_http: bool = False,
) -> AccountState:
    """With a name that exists, it takes a new password, or a file's new address."""
    from dayloom_routines.sync.setup import tried_account  # The libraries load only once there is an account.

    account = tried_account(name, url, user, password, read_only=read_only, allow_http=allow_http)
    with _changing:
        if earlier := syncer.accounts.find(account.name):
            if _identity(earlier) != _identity(account):
                raise conflict(
                    f"There is a sync {quoted(earlier.name)} already, with {earlier.host}. Choose another name."
                )
            # A new password must not make it writable.
            read_only = earlier.read_only or account.read_only
            account = account.model_copy(update={"name": earlier.name, "read_only": read_only})
        with syncer.turn(account):
            if not earlier:
                syncer.accounts.state_path(account).unlink(missing_ok=True)
            try:
                _join(syncer, account)
            except DayloomError:
                if not earlier:
                    with suppress(DayloomError):
                        _leave(syncer, account.name)
                    _forget(syncer, account)
                raise
            syncer.accounts.save(account)
    syncer.pull_soon(account)
    return syncer.state_of(account)


def share(syncer: Syncer, name: str, calendar: str | None = None, project: str | None = None) -> AccountState:
    account = existing(syncer, name)
    if account.read_only or account.one_collection:
        what = "read-only" if account.read_only else "one collection. Add its server's own address"
        raise invalid(f"Nothing can be shared with {quoted(account.name)}, since it is {what}.")
    component = "VEVENT" if calendar else "VTODO"
    shared = SyncShare(service=SERVICE_OF[component], name=calendar or project or "")
    with syncer.turn(account), syncer.running(account) as run:
        own_name = run.client.run(shared)
        collection = cast("CalDavServer", run.remote).make_collection(own_name, component)
        run.client.run(SyncShare(service=shared.service, name=shared.name, collection=collection.id))
        run.state.progress.collections.append(collection)
        exchanging.find_local_changes(run)
        run.state.commit()
    syncer.pull_soon(account)
    return syncer.state_of(account)


def remove(syncer: Syncer, name: str) -> str:
    """The services go first, so that a failure leaves no calendar read-only for good."""
    with _changing:
        if not (account := syncer.accounts.find(name)):  # A restored backup may still know it.
            return name if _leave(syncer, name) else existing(syncer, name).name
        with syncer.turn(account):
            _leave(syncer, account.name)
            syncer.accounts.remove(account)
            _forget(syncer, account)
    return account.name


def review(syncer: Syncer, name: str | None = None) -> list[Review]:
    """The keys are read before the state, so that they never stand for more than is shown."""
    accounts = [existing(syncer, name)] if name else syncer.accounts.all()
    return [Review(keys=" ".join(sorted(syncer.waiting(each))), account=syncer.state_of(each)) for each in accounts]


def run(
    syncer: Syncer,
    name: str | None = None,
    release: bool = False,
    discard: bool = False,
    shown: dict[str, str] | None = None,
) -> SyncRun:
    """Without `shown`, what is held is read before any run starts, so that nothing which a run finds is decided."""
    if release and discard:
        raise invalid("Give release or discard, and not both.")
    only = existing(syncer, name).name if name else None
    decisions = {
        each.name: Decision(
            "release" if release else "discard",
            syncer.waiting(each) if shown is None else frozenset(shown.get(each.name, "").split()),
        )
        for each in syncer.accounts.all()
        if release or discard
    }
    return syncer.run_all(only=only, decisions=decisions)


def list_and_mark_seen(syncer: Syncer) -> list[AccountState]:
    return [mark_seen(syncer, account, syncer.state_of(account)) for account in syncer.accounts.all()]


def mark_seen(syncer: Syncer, account: Account, seen: AccountState) -> AccountState:
    """Forget the conflicts and warnings that `seen` lists, and give it back."""
    if seen["conflicts"] or seen["warnings"]:
        with open_state(syncer.accounts.state_path(account)) as stored:
            stored.forget_notices(len(seen["conflicts"]), len(seen["warnings"]))
        syncer.state_of(account)
    return seen


def check(syncer: Syncer) -> list[AccountState]:
    """Each account's state, with whether it answers now. Nothing is synced."""
    from dayloom_routines.sync.setup import try_again

    states = []
    for account in syncer.accounts.all():
        states.append(state := syncer.state_of(account).copy())
        try:
            try_again(account)
        except DayloomError as error:
            others = [each for each in state["alerts"] if each["about"] != "account"]
            state["alerts"] = [Alert(about="account", reason=error.reason, text=error.plain), *others]
            state["messages"] = [each["text"] for each in state["alerts"]]
            state["state"], state["error"] = "failing", error.plain
    return states


def _identity(account: Account) -> object:
    return account.kind == "file" or (account.host.lower(), account.user)


def existing(syncer: Syncer, name: str) -> Account:
    if account := syncer.accounts.find(name):
        return account
    raise not_found(f"There is no sync {quoted(name)}.", reason="no_such_sync")


def _join(syncer: Syncer, account: Account) -> None:
    with syncer.running(account) as run:
        pulling.find_collections(run.remote, run.state)
        for collection in run.state.progress.collections if account.kind == "file" else ():
            collection.synced_mark = None  # It was another address's.
        exchanging.find_local_changes(run)
        if run.service_errors:
            raise conflict(next(iter(run.service_errors.values())))
        run.state.progress.error = run.state.progress.error_reason = None
        run.state.commit()


def _leave(syncer: Syncer, name: str) -> int:
    client = syncer.client.for_change(SYNC + name)
    return sum(client.run(SyncLeave(service=service)) for service in SERVICE_OF.values())


def _forget(syncer: Syncer, account: Account) -> None:
    syncer.accounts.state_path(account).unlink(missing_ok=True)
    syncer.forget(account)

"""Adding, sharing with and removing an account. Only a person's command or the page leads here, and no tool."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from urllib.parse import unquote, urlsplit

from dayloom_contract import KIND_OF, SERVICES
from dayloom_contract.authors import SYNC
from dayloom_contract.operations import SyncEtags, SyncLeave, SyncSeen, SyncShare
from dayloom_contract.sync import SERVICE_OF, AccountState, Alert, Decision, Review, SyncRun
from dayloom_errors import DayloomError, conflict, invalid, not_found, quoted
from dayloom_routines.sync import report
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.run import Run
from dayloom_routines.sync.syncer import Syncer

_SEEN_WAIT_SECONDS = 2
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

    return keep(syncer, tried_account(name, url, user, password, read_only=read_only, allow_http=allow_http))


def keep(syncer: Syncer, account: Account, in_place_of: Mapping[str, str] | None = None) -> AccountState:
    """Store an account that answers. `in_place_of` has the syncs that it ends, each with its successor."""
    with _changing:
        if earlier := syncer.accounts.find(account.name):
            if _identity(earlier) != _identity(account):
                raise name_is_taken(earlier)
            # A new password must not make it writable.
            read_only = earlier.read_only or account.read_only
            account = account.model_copy(update={"name": earlier.name, "read_only": read_only})
        replaced = in_place_of or {}
        with ExitStack() as turns:
            for each in (account, *(existing(syncer, name) for name in replaced)):
                turns.enter_context(syncer.turn(each))
            try:
                for name, successor in replaced.items():
                    _leave(syncer, name, account.services, successor)
                _join(syncer, account, is_new=not earlier)
            except DayloomError:
                if not earlier:
                    with suppress(DayloomError):
                        _leave(syncer, account.name, account.services)
                    syncer.forget(account)
                raise
            syncer.accounts.save(account)
            for each in [existing(syncer, name) for name in replaced]:  # Only now, since its address may be a secret.
                syncer.accounts.remove(each)
                syncer.forget(each)
    syncer.pull_soon(account)
    return syncer.state_of(account)


def name_is_taken(earlier: Account) -> DayloomError:
    return conflict(f"There is a sync {quoted(earlier.name)} already, with {earlier.host}. Choose another name.")


def share(syncer: Syncer, name: str, calendar: str | None = None, project: str | None = None) -> AccountState:
    account = existing(syncer, name)
    if account.kind == "folder":
        raise invalid(f"{quoted(account.name)} is a folder, which has all notes and nothing else.")
    if account.read_only or account.one_collection:
        what = "read-only" if account.read_only else "one collection. Add its server's own address"
        raise invalid(f"Nothing can be shared with {quoted(account.name)}, since it is {what}.")
    component = "VEVENT" if calendar else "VTODO"
    shared = SyncShare(service=SERVICE_OF[component], name=calendar or project or "")
    with _changing, syncer.turn(account), syncer.running(account) as run:
        collection = run.writable.make_collection(run.client.run(shared), component)
        if collection.google_id:
            syncer.accounts.save(account.model_copy(update={"calendars": [*account.calendars, collection.google_id]}))
        run.find_collections()
        run.client.run(SyncShare(service=shared.service, name=shared.name, collection=collection.id))
        run.report()
    syncer.pull_soon(account)
    return syncer.state_of(account)


def remove(syncer: Syncer, name: str) -> str:
    with _changing:
        if not (account := syncer.accounts.find(name)):  # A restored backup may still know it.
            return name if _leave(syncer, name, SERVICES) else existing(syncer, name).name
        with syncer.turn(account):  # The services go first, so that a failure leaves no calendar read-only for good.
            _leave(syncer, account.name, account.services)
            syncer.accounts.remove(account)
            syncer.forget(account)
    return account.name


def review(syncer: Syncer, name: str | None = None) -> list[Review]:
    accounts = [existing(syncer, name)] if name else syncer.accounts.all()
    read = [(each, syncer.progress_of(each)) for each in accounts]
    return [
        Review(keys=report.waiting(progress), account=report.account_state(each, progress)) for each, progress in read
    ]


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
        each.name: Decision(release=release, keys=syncer.waiting(each) if shown is None else shown.get(each.name, ""))
        for each in syncer.accounts.all()
        if release or discard
    }
    return syncer.run_all(only=only, decisions=decisions)


def list_and_mark_seen(syncer: Syncer) -> list[AccountState]:
    return [mark_seen(syncer, account, syncer.state_of(account)) for account in syncer.accounts.all()]


def mark_seen(syncer: Syncer, account: Account, seen: AccountState) -> AccountState:
    """Forget the conflicts and warnings that `seen` lists, and give it back. During a long run they stay."""
    if seen["conflicts"] or seen["warnings"]:
        with suppress(DayloomError), syncer.turn(account, _SEEN_WAIT_SECONDS), syncer.running(account) as run:
            for service in run.progress.reports:
                conflicts, warnings = (
                    sum(each["kind"] == KIND_OF[service] for each in notices)
                    for notices in (seen["conflicts"], seen["warnings"])
                )
                run.client.run(SyncSeen(service=service, conflicts=conflicts, warnings=warnings))
            run.report()
    return seen


def check(syncer: Syncer, round_trip: bool = False) -> list[AccountState]:
    """Each account's state, with whether it answers now. Nothing is synced."""
    from dayloom_routines.sync.setup import remote_of

    states = []
    for account in syncer.accounts.all():
        states.append(state := syncer.state_of(account).copy())
        try:
            if account.kind == "google":
                from dayloom_routines.sync.google.round_trip import check_google

                state["made_round_trip"] = check_google(account, syncer.clock, round_trip=round_trip)
            else:
                with closing(remote_of(account, syncer.clock)) as remote:
                    remote.collections()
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


def _join(syncer: Syncer, account: Account, *, is_new: bool) -> None:
    if is_new:  # If accounts.json was lost, an earlier account of this name has left its state behind.
        syncer.accounts.progress_path(account).unlink(missing_ok=True)
        _leave(syncer, account.name, account.services)
    with syncer.running(account) as run:
        run.progress.addresses = None
        chosen = (None, *account.calendars)  # One of Google's that was unticked is given up, and is not missing.
        run.progress.collections = [each for each in run.progress.collections if each.google_id in chosen]
        run.find_collections()
        for other in syncer.accounts.all() if is_new else ():
            if _has_the_same_items(syncer, run, other):
                raise conflict(f"That is synced as {quoted(other.name)} already, at {other.host}. Remove that first.")
        if account.kind == "file" and not is_new:  # Its mark was given by the address that it had before.
            run.forget_marks()
        run.report()
        if run.service_errors:
            raise conflict(run.service_errors[0])
        run.progress.error = run.progress.error_reason = None


def _has_the_same_items(syncer: Syncer, run: Run, other: Account) -> bool:
    """A server may have several host names, so only an item's path and ETag tell that it is the same."""
    if other.kind == "file":
        return other.url == run.account.url
    paths = {unquote(urlsplit(each.url).path): each for each in syncer.progress_of(other).collections if each.url}
    client = syncer.client.for_change(other.author)
    for collection in run.progress.collections:
        if same := paths.get(unquote(urlsplit(collection.url).path)):
            asked = (SyncEtags(service=service, collection=same.id) for service in same.services)
            known = {(unquote(href), etag) for each in asked for href, etag in client.run(each).items() if etag}
            listing = run.remote.changes(collection, dict)
            if listing and any((unquote(href), etag) in known for href, etag in listing.etags.items()):
                return True
    return False


def _leave(syncer: Syncer, name: str, services: Iterable[str], successor: str | None = None) -> int:
    client = syncer.client.for_change(SYNC + name)
    return sum(client.run(SyncLeave(service=service, successor=successor)) for service in services)

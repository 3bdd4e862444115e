"""An account's state, for `sync list`, `status`, `doctor` and the page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dayloom_contract.mail import mails_words
from dayloom_contract.results import counted
from dayloom_contract.sync import (
    DELETES_IN_AN_HOUR,
    AccountState,
    Action,
    Alert,
    CollectionState,
    Held,
    HeldChange,
    HeldDeletes,
    Hold,
    Kind,
    MadeDelete,
    Notice,
    Refusal,
    deletes_sentence,
    remote_words,
    within_an_hour,
)
from dayloom_errors import as_written
from dayloom_routines.sync.accounts import Account, LeftOut
from dayloom_routines.sync.progress import Progress
from dayloom_routines.sync.remote import Collection

_WOULD: dict[Action, str] = {
    "add": "be added to {remote}",
    "change": "be changed {there}",
    "move": "be moved {there}",
    "delete": "be deleted {there}",
    "trash": "go to the trash here",
}
_SINCE: dict[Hold, str] = {
    "mail": "no undo recalls a mail to a meeting's people",
    "restore": "a backup was restored",
    "undo": "a change from {remote} was undone",
    "many": f"more than {DELETES_IN_AN_HOUR} were deleted within an hour",
    "all": "everything in {collection} was deleted",
    "unknown": "the server does not have it, and its calendar or list is read-only",
    "absent": "what is here is older than this sync, and {remote} may have changed or deleted it since",
}
_LEFT_OUT: dict[LeftOut, str] = {
    "subscribed": "is left out, since the server only subscribes to it.",
    "placeholder": "is left out, since iCloud no longer shows its reminders to other apps.",
}


def account_state(account: Account, progress: Progress) -> AccountState:
    reports = progress.reports.values()
    held, refused = _all_held(progress), [each for report in reports for each in report["refused"]]
    found = AccountState(
        name=account.name,
        kind=account.kind,
        host=account.host,
        user=account.user,
        state="ok" if progress.last_success else "new",
        last_success=progress.last_success,
        progress=None,
        error=progress.error,
        alerts=[],
        messages=[],
        collections=[_collection(progress, each) for each in progress.collections],
        held=[_held(each, account.kind) for each in held],
        deletes=list(_deletes(held, _already_made(progress), account.kind)),
        refused=[_notice(each, each["reason"]) for each in refused],
        conflicts=[each for report in reports for each in report["conflicts"]],
        warnings=[each for report in reports for each in report["warnings"]],
        left_out=[
            Alert(about="collection", reason=why, text=f"{as_written(name)} {_LEFT_OUT[why]}")
            for name, why in account.left_out.items()
        ],
    )
    failures, holds = list(_failures(progress, found)), list(_holds(progress, found, held))
    found["alerts"] = [*failures, *holds, *_refusals(refused)]
    if conflicts := len(found["conflicts"]):
        text = f"{counted(conflicts, 'record')} changed on both sides."
        found["alerts"].append(Alert(about="records", reason="conflicts", text=text))
    found["messages"] = [each["text"] for each in found["alerts"]]
    found["state"] = "failing" if failures or refused else "held" if holds else found["state"]
    return found


def reading(collection: str, done: int, total: int) -> str:
    return f"Reading {as_written(collection)}: {done - done % 100:,} of {total:,}"


def waiting(progress: Progress) -> str:
    """The keys of all that a release or a discard would decide."""
    reports = progress.reports.values()
    things = (*_all_held(progress), *_already_made(progress), *(each for one in reports for each in one["refused"]))
    keys = [each["key"] for each in things] + [each["pause"] for each in reports if each["pause"]]
    return " ".join(sorted([*keys, *(each.id for each in progress.collections if each.is_missing)]))


def _all_held(progress: Progress) -> list[Held]:
    return [each for report in progress.reports.values() for each in report["held"]]


def _already_made(progress: Progress) -> list[MadeDelete]:
    """The deletes that went through within an hour of a held one by the same author, and whose records are gone."""
    held = {(each["side"], each["by"], each["since"]) for each in _all_held(progress)}
    return [
        each
        for report in progress.reports.values()
        for each in report["deletes"]
        if each["can_come_back"]
        if any((side, by) == (each["side"], each["by"]) and within_an_hour(at, each["at"]) for side, by, at in held)
    ]


def _failures(progress: Progress, account: AccountState) -> Iterator[Alert]:
    if progress.error:
        yield Alert(about="account", reason=progress.error_reason or "failed", text=progress.error)
    for each in account["collections"]:
        if each["error"]:
            text = f"{as_written(each['name'])}: {each['error']}"
            yield Alert(about="collection", reason="missing" if each["missing"] else "failed", text=text)


def _holds(progress: Progress, account: AccountState, held: Sequence[Held]) -> Iterator[Alert]:
    kind = account["kind"]
    if reasons := Counter(each["hold"] for each in held):
        counts = (
            f"{counted(count, 'change')} {'is' if count == 1 else 'are'} held, since {_worded(_SINCE[why], kind)}."
            for why, count in reasons.items()
        )
        deletes = (deletes_sentence(each, kind) for each in account["deletes"])
        yield Alert(about="records", reason="held", text=" ".join([*counts, *deletes]))
    if "restore" not in reasons and any(each["pause"] for each in progress.reports.values()):
        yield Alert(about="records", reason="paused", text=f"Changes here are held, since {_SINCE['restore']}.")


def _refusals(refused: Sequence[Refusal]) -> Iterator[Alert]:
    """One for each cause, since each may have its own advice."""
    by_cause = defaultdict(list)
    for each in refused:
        by_cause[each["cause"]].append(each)
    for cause, (first, *others) in by_cause.items():
        more = f" So {'is' if len(others) == 1 else 'are'} {len(others):,} more." if others else ""
        which = f"{as_written(first['title'])} in {as_written(first['collection'])}"
        yield Alert(about="items", reason=cause, text=f"{which} is not synced. {first['reason']}{more}")


def _collection(progress: Progress, collection: Collection) -> CollectionState:
    names = {service: report["names"].get(collection.id) for service, report in progress.reports.items()}
    return CollectionState(
        name=collection.name,
        calendar=names.get("calendar"),
        project=names.get("tasks"),
        has_notes="notes" in collection.services,
        read_only=collection.read_only,
        items=sum(each["counts"].get(collection.id, 0) for each in progress.reports.values()),
        missing=collection.is_missing,
        error="The server no longer lists it. Its records stay here." if collection.is_missing else collection.error,
    )


def _notice(about: Notice, reason: str) -> Notice:
    return Notice(
        kind=about["kind"], id=about["id"], title=about["title"], collection=about["collection"], reason=reason
    )


def _worded(template: str, kind: Kind) -> str:
    remote, there = remote_words(kind)
    return template.format(remote=remote, there=there, collection=remote if kind == "folder" else "a calendar or list")


def _held(held: Held, kind: Kind) -> HeldChange:
    to = f" to {as_written(held['to'])}" if held["to"] else ""
    mails = f", which {mails_words(held['mails'], is_sure=held['is_sure'])}" if held["mails"] else ""
    would, since = _worded(_WOULD[held["action"]], kind), _worded(_SINCE[held["hold"]], kind)
    reason = f"It would {would}{to}{mails}. {held['reason']}It is held, since {since}."
    return HeldChange(**_notice(held, reason), action=held["action"], mails=held["mails"] if held["is_sure"] else [])


def _deletes(held: Sequence[Held], made: Sequence[MadeDelete], kind: Kind) -> Iterator[HeldDeletes]:
    for (side, by), count in Counter((each["side"], each["by"]) for each in held if each["side"]).items():
        reason = (
            _worded("It is already gone from {remote}.", kind) if side == "here" else "It is already in the trash here."
        )
        own = [_notice(each, reason) for each in made if (each["side"], each["by"]) == (side, by)]
        yield HeldDeletes(by=by, side=side, held=count, made=own)

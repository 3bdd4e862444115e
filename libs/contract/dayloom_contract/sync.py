"""What the sync routine and a service say to each other, and what the agent process reports of the sync."""

from collections import Counter
from typing import Literal, NotRequired

from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from dayloom_contract.authors import PEOPLE
from dayloom_contract.results import counted
from dayloom_errors import quoted

SERVICE_OF = {"VEVENT": "calendar", "VTODO": "tasks"}
Kind = Literal["caldav", "file", "google", "folder"]
GOOGLE_API_PAGE = "https://console.cloud.google.com/apis/library/calendar-json.googleapis.com"
GOOGLE_RETURN = "/google"  # The path of the page to which Google sends the browser after a sign-in.

# Why a change waits for a person.
Hold = Literal["mail", "restore", "undo", "many", "all", "unknown", "absent"]
# What a change does: the first four on the server, and the last here.
Action = Literal["add", "change", "move", "delete", "trash"]
Side = Literal["here", "server"]
DELETES_IN_AN_HOUR = 20  # More are held.
HOUR = 3600


class Notice(TypedDict):
    """A conflict, a warning, a held change or an item that is not synced."""

    kind: str | None  # event, task or note.
    id: int | None
    title: str
    collection: str
    reason: str


# What the routine tells a service.


class RemoteCollection(TypedDict):
    id: str
    name: str
    color: str | None
    read_only: bool
    place: str | None  # The same under each of a server's host names. A file has none.
    is_missing: bool  # The server no longer lists it.
    usable: bool  # The server lists it, and it has not failed in this run.
    addresses: list[str]  # The person's, if the server mails a meeting's people.
    user: str | None  # The account's user name, which at most providers is the person's mail address.
    is_google: bool


class Found(TypedDict):
    """What a server has at an address."""

    collection: str
    href: str
    # A `withheld` item is there but was not sent, and a `foreign` one is neither an event nor a task.
    state: Literal["sent", "gone", "withheld", "foreign"]
    etag: str
    text: str  # Of a withheld item, the reason if it is known.


class Listed(TypedDict):
    """A collection whose changes have all been told."""

    mark: str | None
    window_start: int | None  # It no longer lists what ended before this time.


class Answer(TypedDict):
    """How a job went. `outdated` means that the item was not as it was last seen, so nothing was written."""

    item: str
    outcome: Literal["fetched", "done", "outdated", "refused"]
    href: NotRequired[str]
    etag: NotRequired[str | None]
    problem: NotRequired[str]


class Decision(TypedDict):
    """A person's answer. It counts only for what was waiting when they gave it."""

    release: bool  # Else it is a discard.
    keys: str  # A word for each thing. One text, since a request may hold only so many.


class OtherDeletes(TypedDict):
    """Of the account's other service, since deletes are counted and brought back across both."""

    recent: list[Side]
    any_held: bool


# What a service tells the routine.


class Job(TypedDict):
    """One request to the server. The service has noted it, and asks for a fetch if no answer comes."""

    item: str
    action: Action | Literal["fetch"]
    collection: str
    href: str | None  # None for a new item.
    new_href: str | None  # Where a file is to be.
    etag: str | None
    uid: str  # The item's, from which a new address is made.
    text: str
    announcement: str | None  # To be written in place of `text`, and then cleaned, so that its people are mailed.
    tells: bool  # Its people are meant to be mailed.
    to: str | None  # The collection of a move. A fetch then looks there too.


class Mark(TypedDict):
    """How far a service has followed a collection."""

    mark: str | None
    since: dict[str, str | None]  # The ETag of each address that it has written or read since. None if it is gone.


class Waiting(Notice):
    key: str  # For a `Decision`. A change that is edited further has another.


class Held(Waiting):
    action: Action
    to: str | None  # The calendar or project of a move.
    hold: Hold
    mails: list[str]
    is_sure: bool  # Else those are only whom the server may mail.
    since: int
    by: str | None  # Who made the change here.
    side: Side | None  # Where it was deleted, if someone did. What a restore took away is nobody's delete.


class Refusal(Waiting):
    cause: str


class MadeDelete(Waiting):
    at: int
    side: Side
    by: str | None
    can_come_back: bool


class ServiceReport(TypedDict):
    names: dict[str, str]  # Each collection's calendar or project, by its id.
    counts: dict[str, int]
    pause: str | None  # The key of the hold on everything that follows a restore.
    held: list[Held]
    deletes: list[MadeDelete]
    refused: list[Refusal]
    conflicts: list[Notice]
    warnings: list[Notice]


class Exchanged(TypedDict):
    marks: dict[str, Mark]
    jobs: list[Job]
    has_more: bool  # Asking again would give more jobs, or do more.
    has_writes: bool
    needs_listing: bool  # Some items cannot be decided until every collection has been listed.
    awaits_account: bool  # A delete waits until another account has the record.
    last: int  # The last change of the journal that it has seen.
    pulled: int
    conflicts: int
    report: ServiceReport | None  # Left out where another request is sure to follow.


# What the agent process reports.


class HeldChange(Notice):
    action: Action
    mails: list[str]  # Whom it is sure to mail.


class HeldDeletes(TypedDict):
    """One author's deletes that are held, with those of the same hour that have gone through."""

    by: str | None  # None if they were made on the server, or it is not known.
    side: Side  # Where they were made.
    held: int
    made: list[Notice]  # A discard brings these back too.


class CollectionState(TypedDict):
    name: str  # On the server.
    calendar: str | None
    project: str | None
    has_notes: bool
    read_only: bool
    items: int
    missing: bool  # The server no longer lists it.
    error: str | None


class Alert(TypedDict):
    """Something that needs attention. The commands and the page each add what to do about it, by its `reason`."""

    about: Literal["account", "collection", "items", "records"]  # The first three are failures to sync.
    reason: str
    text: str


class AccountState(TypedDict):
    name: str
    kind: Kind
    host: str
    user: str | None
    state: Literal["new", "ok", "held", "failing"]
    last_success: str | None
    progress: str | None  # How far a long run has come.
    error: str | None
    alerts: list[Alert]
    messages: list[str]  # The alerts' texts.
    collections: list[CollectionState]
    left_out: list[Alert]  # What the server listed when it was added, and cannot be synced through it.
    held: list[HeldChange]
    deletes: list[HeldDeletes]
    refused: list[Notice]
    conflicts: list[Notice]
    warnings: list[Notice]
    made_round_trip: NotRequired[bool]  # Only in the answer to a check.


class FolderPreview(TypedDict):
    folder: str
    reads: int
    writes: int


class GoogleSignIn(TypedDict):
    key: str
    address: str  # For the person to open.


class CalendarChoice(TypedDict):
    """One of a Google account's calendars."""

    id: str
    name: str
    read_only: bool
    comes_in: bool
    busy: bool
    synced_as: str | None  # Another account, which has it already.


class Review(TypedDict):
    """What a person is shown before a release or a discard."""

    keys: str  # A word for each thing that waits. One text, since a request may hold only so many.
    account: AccountState


class SyncRun(TypedDict):
    pulled: int
    pushed: int
    conflicts: int
    held: int
    accounts: int
    change_id: str | None
    alerts: list[Alert]  # Each text begins with its account's name.
    errors: list[str]  # The texts of the failures.
    messages: list[str]  # The texts of all.


def file_time(etag: str) -> int:
    """A file's ETag begins with the nanoseconds at which it was last saved."""
    return int(etag.partition(":")[0]) // 10**9


def remote_words(kind: Kind) -> tuple[str, str]:
    """What an account's other side is called, and how to say that something is there."""
    return ("the folder", "in the folder") if kind == "folder" else ("the server", "on the server")


def preview_sentence(preview: FolderPreview) -> str:
    reads, writes = counted(preview["reads"], "file"), counted(preview["writes"], "note")
    at_most = "up to " * bool(preview["writes"])
    return f"Dayloom would read {reads} from {preview['folder']}, and write {at_most}{writes} there."


def deletes_sentence(deletes: HeldDeletes, kind: Kind) -> str:
    remote, there = remote_words(kind)
    by, made = deletes["by"], len(deletes["made"])
    total, is_here = deletes["held"] + made, deletes["side"] == "here"
    who = "You" if by in PEOPLE else by and quoted(by)
    what = f"{who} deleted {total:,}" if who else f"{total:,} {'was' if total == 1 else 'were'} deleted"
    gone = f"gone from {remote}" if is_here else "in the trash here"
    already = f", of which {made:,} {'is' if made == 1 else 'are'} already {gone}" if made else ""
    return f"{what} {'here' if is_here else there}{already}."


def reviewed(account: AccountState) -> list[Notice]:
    """The records that a release or a discard acts on."""
    return [
        *account["held"],
        *(each for deletes in account["deletes"] for each in deletes["made"]),
        *account["refused"],
    ]


def decision_label(account: AccountState, *, release: bool) -> str:
    """What a release or a discard would do, for a button or a question."""
    actions, refused = Counter(each["action"] for each in account["held"]), len(account["refused"])
    remote, there = remote_words(account["kind"])
    writes = actions["add"] + actions["change"] + actions["move"]
    deleted = actions["delete"] + actions["trash"] + sum(len(each["made"]) for each in account["deletes"])
    releasing = [
        (actions["delete"], f"delete {actions['delete']:,} {there}"),
        (actions["trash"], f"delete {actions['trash']:,} here"),
        (writes, f"send {counted(writes, 'change')}"),
        (refused, f"try {refused:,} again"),
    ]
    discarding = [
        (deleted, f"bring back {'all ' * (deleted > 1)}{deleted:,}"),
        (writes + refused, f"keep what {remote} has"),
    ]
    missing = (sum(each["missing"] for each in account["collections"]), "stop syncing what is missing")
    parts = [words for count, words in (*(releasing if release else discarding), missing) if count]
    return " and ".join(parts).capitalize() or "Resume sending"


def run_sentence(run: SyncRun) -> str:
    conflicts = counted(run["conflicts"], "conflict")
    return f"Pulled {run['pulled']:,}, pushed {run['pushed']:,}, {conflicts}, {run['held']:,} held."


def within_an_hour(one: int, other: int) -> bool:
    """Whether two deletes count together. It holds either way, since a clock may be put back."""
    return abs(one - other) < HOUR

"""Proposals. A client's changes that wait for the person are one proposal, in the order in which they were asked."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from dayloom_contract.clients import Labels, Permission
from dayloom_contract.differences import Description
from dayloom_contract.results import Json

# In the journal, in place of a client's id: the person approved this write, and it is no client's own work.
SHARED = "shared"
BURST_SECONDS = 60  # A client's changes with less time between them are one burst of work.

Outcome = Literal["approved", "denied", "failed", "lapsed"]


class Shown(TypedDict):
    """Hashes of what a change was shown to do, by record and field."""

    uids: dict[str, str]  # By id, which a restore of another Dayloom's backup can give to another record.
    does: dict[str, str]
    replaces: dict[str, list[str]]  # What the field held: as stored, and after each earlier waiting change.


class Pins(TypedDict):
    """What makes a call do later what it was shown to do."""

    as_of: int  # The time from which its dates are read.
    timezone: NotRequired[str]  # The user's zone then, in which they are read.
    new_ids: list[int]  # Reserved for the records that it makes.
    shown: Shown | str  # Of a question that Dayloom 0.1 stored, there is only its text.


class Call(TypedDict):
    tool: str
    arguments: Json


class AskedCall(Call):
    key: str  # The service notes it when it makes the call, and so never makes it twice.
    pins: Pins


class Touch(TypedDict):
    """A record, or one occurrence of it, that a change would write."""

    link: str
    occurrence: str | None
    title: str
    is_new: bool
    fields: list[str]  # Those that it changes. Empty if it makes, deletes or brings back the whole.
    sentence: str


class Preview(TypedDict):
    """What a call would change, as its service found by running it and rolling back."""

    summary: str  # `brief` on one line, for the client. It has ids, and no title from another service.
    brief: Description  # For the person. It cuts long text and long lists short.
    details: Description  # It leaves nothing out. Empty if `brief` has it all.
    why: list[str]  # Why the person must be asked, as sentences.
    warnings: list[str]
    pins: Pins
    touches: list[Touch]
    links: list[str]  # Those that it adds, which may name a record that waits in another service.
    labels: Labels | None
    mails: bool  # A server may mail people about it.


class Findings(TypedDict):
    """Which waiting changes turned out to wait no longer, by their keys."""

    made: dict[str, str | None]  # The change that each was made in. Null if it had nothing left to change.
    failed: dict[str, Json]  # The error of each.


class Allowance(Permission):
    id: str
    left: int  # How many more records it covers in this hour.


class Tried(Findings):
    """What came of a client's write. It has one of `result`, `preview` and `same_as`."""

    result: NotRequired[Json]  # It was made, or refused.
    used: NotRequired[tuple[str, int]]  # The permission that let it be made, and for how many records.
    preview: NotRequired[Preview]  # It must wait.
    same_as: NotRequired[str]  # The key of a waiting change that does it already.
    reserved: NotRequired[Json]  # The `id` of the record that a waiting create makes, and any that it makes `also`.


class Made(Findings):
    results: dict[str, Json]  # Of those that were made just now.


class Block(TypedDict):
    """An event on a drawn day. Its times are minutes after midnight, and an all-day event has none."""

    title: str
    minutes: tuple[int, int] | None
    is_changed: bool


class DrawnDay(TypedDict):
    day: str
    before: list[Block]
    after: list[Block]


class NetEffect(TypedDict):
    """What some changes come to together."""

    net: Description
    days: list[DrawnDay]
    more_days: int  # That change too, and are not drawn.


class Reviewed(Findings, NetEffect):
    pass


class Approval(TypedDict):
    """One change of a proposal."""

    approval_id: str
    number: int  # It grows with each change that any client asks for.
    client: str
    summary: str
    brief: Description
    has_details: bool
    why: list[str]
    warnings: list[str]
    mails: bool  # If so, its summary or its warnings say whom.
    asked_at: str
    lapses_at: str
    unfinished: bool  # It was approved, but its service's answer was lost.
    failed: str | None  # Why it can no longer be made.


class WholeApproval(Approval):
    details: Description


class Waiting(TypedDict):
    approvals: list[Approval]  # Oldest first.
    failed: list[Approval]  # Those that the person has not seen yet.
    stamp: str  # It changes when either does.


class Offer(TypedDict):
    """A permission that would have spared the person some of a proposal."""

    permission: Permission
    approval_ids: list[str]


class Proposal(NetEffect):
    client: str
    approvals: list[Approval]
    titles: dict[str, str]  # By link, of the records that it would make.
    offers: list[Offer]


class Overview(TypedDict):
    proposals: list[Proposal]
    failed: list[Approval]
    later: int  # How many more changes wait, which came after those that were asked for.

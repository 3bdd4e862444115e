"""Operations: what Dayloom's processes ask of each other besides the tools. No host sees them.

As with a tool, a class declares each. Its fields are the arguments, and its base's parameter is the type of the answer.
`GatewayClient.run` sends one, and `dayloom_serving.operations` answers it.
"""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar, dataclass_transform

from pydantic import AfterValidator, Field, ValidationInfo
from pydantic.alias_generators import to_snake

from dayloom_contract.arguments import checked_text
from dayloom_contract.clients import Access, ClientRow, NewClient, Permission
from dayloom_contract.differences import Difference
from dayloom_contract.events import CalendarRow, EventId, EventRecord, ShownEvents
from dayloom_contract.history import Change, DeletedOccurrence, HistoryEntry, NewChanges, TrashEntry
from dayloom_contract.notes import MOST_LINK_TARGETS
from dayloom_contract.proposals import (
    Allowance,
    Approval,
    AskedCall,
    Call,
    Made,
    Overview,
    Preview,
    Reviewed,
    Tried,
    Waiting,
    WholeApproval,
)
from dayloom_contract.reminders import LONGEST_NOTIFICATION, ChannelState, Reminder
from dayloom_contract.results import Json, WriteResult
from dayloom_contract.status import AgentStatus, SettingState, Time
from dayloom_contract.sync import (
    AccountState,
    Answer,
    CalendarChoice,
    Decision,
    Exchanged,
    FolderPreview,
    Found,
    GoogleSignIn,
    Listed,
    OtherDeletes,
    RemoteCollection,
    Review,
    SyncRun,
)
from dayloom_contract.tasks import TaskRecord
from dayloom_contract.tools import Query
from dayloom_contract.transfer import ImportPart, Paused
from dayloom_contract.undo import ServiceUndo

R = TypeVar("R")

EFFECT_HEADER = "Dayloom-Effect"  # The gateway knows no operation, so the caller tells it this one's `effect`.
LONGEST_WAIT_SECONDS = 50  # Under the time after which a client or a proxy gives up.
LONG_SECONDS = 620  # A little longer than the gateway waits for a silent service, since its message is the better one.
MOST_CHANGES = 100  # Past this, reading whole lists is quicker than reading each record.
SIGN_IN_MINUTES = 10


def _storable(text: str, about: ValidationInfo) -> str:
    return checked_text(about.field_name or "text", text)


Text = Annotated[str, AfterValidator(_storable)]
LabelKind = Literal["project", "tag"]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Wait = Annotated[int, Field(ge=0, le=LONGEST_WAIT_SECONDS)]


@dataclass_transform(kw_only_default=True)
class Operation(Generic[R]):
    effect: ClassVar[Literal["read", "wait", "write"]] = "read"  # One that waits is a read that may last long.
    seconds: ClassVar[float] = 60  # How long its caller waits.
    uploads: ClassVar[bool] = False  # The body is then a file, and the arguments are in the query.
    service: str  # The process that answers.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(kw_only=True, eq=False, repr=False)(cls)  # Each generated method slows every command's start.

    @classmethod
    def route(cls) -> str:
        return to_snake(cls.__name__)

    def path(self) -> str:
        return f"/admin/{self.service}/{self.route()}"


class _OfAnyService(Operation[R]):
    service: str


class _OfCalendar(Operation[R]):
    service: str = "calendar"


class _OfGateway(Operation[R]):
    service: str = "gateway"


class OfAgent(Operation[R]):
    """These go straight to the agent process. They are not under /admin, so the read-only token may use the reads."""

    service: str = "agent"

    def path(self) -> str:
        return f"/api/{self.route()}"


# The journal.


class GetTime(_OfAnyService[Time]):
    """It needs no database, so a damaged service answers too."""


class ListHistory(_OfAnyService[list[HistoryEntry]]):
    limit: Count = 25
    record_id: Count | None = None
    change_id: Text | None = None
    by: Text | None = None
    since: Text | None = None
    for_program: bool = False  # Each entry then has `diff` in place of `differences`.


class CompareVersions(_OfAnyService[list[Difference]]):
    record_id: Count
    old: Count
    new: Count


class GetTitles(_OfAnyService[dict[str, str]]):
    """By link, of those of these records that exist, in the trash too."""

    seconds = 5  # A change can be shown without them, so a frozen service must not hold it up for long.
    ids: tuple[Count, ...]


class ListActivity(_OfAnyService[list[Change]]):
    limit: Count
    by: Text | None = None


class ListAuthors(_OfAnyService[list[str]]):
    pass


class GetLastChange(_OfAnyService[int]):
    """The number grows with every write."""


class AwaitChanges(_OfAnyService[NewChanges]):
    """Without `after`, it gives the number to start from. With `wait`, it answers once something has changed."""

    effect = "wait"
    after: Count | None = None
    wait: Wait = 0


class GetRecords(_OfAnyService[list[Any]]):
    """Those of these ids or source keys that are outside the trash, whole and in one read."""

    ids: Annotated[tuple[Count, ...], Field(max_length=MOST_CHANGES)] = ()
    keys: Annotated[tuple[Text, ...], Field(max_length=MOST_CHANGES)] = ()


class ListTrash(_OfAnyService[list[TrashEntry]]):
    pass


class EmptyTrash(_OfAnyService[int]):
    effect = "write"
    shown: str | None = None  # The fingerprint of what a person agreed to erase.


class UndoChanges(_OfAnyService[ServiceUndo]):
    """Of these changes, or else of all that an author did since a time."""

    effect, seconds = "write", LONG_SECONDS
    change_ids: tuple[Text, ...] = ()
    by: Text | None = None
    since: Text | None = None
    dry_run: bool = False


class ListUndone(_OfAnyService[dict[str, bool]]):
    """Whether each of these changes has been undone, wholly or in part. One that the journal lacks is left out."""

    change_ids: tuple[Text, ...]


class Settle(_OfAnyService[WriteResult[Any]]):
    """For a caller whose answer was lost: what its change wrote. If that is nothing, it never will write."""

    effect = "write"
    change_id: Text


# Tasks, events and notes.


class CallTools(_OfAnyService[list[bool | Json]]):
    """Many writes in one request, each made or refused by itself. For each: whether it wrote, or its failure."""

    effect = "write"
    calls: Annotated[list[Call], Field(max_length=MOST_CHANGES)]


class RenameLabel(_OfAnyService[int]):
    effect, seconds = "write", LONG_SECONDS
    kind: LabelKind
    old: Text
    new: Text


class ListReminders(_OfAnyService[list[Reminder]]):
    after: Count
    until: Count
    default: Count | None = None  # The minutes for an event that sets none.


class ListComingDates(Operation[list[TaskRecord]]):
    """The repeating tasks that fall on some days, with more `dates` than a row of `list_tasks` has."""

    service: str = "tasks"
    first: date
    last: date


class GetSeriesZone(Operation[str | None]):
    """The zone whose clock a task's later dates follow. It has none unless it repeats and has a time."""

    service: str = "tasks"
    task_id: Count


class ListCalendars(_OfCalendar[list[CalendarRow]]):
    pass


class AddCalendar(_OfCalendar[str]):
    """Make a calendar, even with a name that is nearly another's. The answer is its name."""

    effect = "write"
    name: Text


class ChangeCalendar(_OfCalendar[CalendarRow]):
    effect = "write"
    calendar: Text
    name: Text | None = None
    color: Text | None = None
    counts_as_busy: bool | None = None
    remind: bool | None = None
    read_only: bool | None = None


class ShowDays(_OfCalendar[ShownEvents]):
    """The events of some days in one answer. Each page of `list_events` would expand every series again."""

    first: date
    last: date


class ListEventsBetween(_OfCalendar[list[EventRecord]]):
    """Every page of `list_events` in one answer, for the same reason."""

    start_date: Text
    end_date: Text


class ListNearestEvents(_OfCalendar[list[EventRecord]]):
    """Each matching event once: at its next date, soonest first, and then the others at their latest, latest first.

    All of today counts as to come. Deadlines would only repeat their tasks, so one is given only by its `event_id`.
    """

    limit: Count
    query: Query | None = None
    linked_to: Text | None = None
    event_id: EventId | None = None


class ListDeletedOccurrences(_OfCalendar[list[DeletedOccurrence]]):
    pass


class ListBookedTasks(_OfCalendar[list[int]]):
    """The tasks that have time booked by hand, so that the planner need not ask about each open one."""


class ListFreeTime(_OfCalendar[list[tuple[int, int]]]):
    """All free working time between two instants, in seconds. `list_events` gives only a few slots at a time."""

    start: Count
    end: Count


class ListTasksToPlan(Operation[list[TaskRecord]]):
    """The open tasks that have a duration, that wait for another, or that one of those waits for."""

    service: str = "tasks"


class ListNotePaths(Operation[list[str]]):
    """Where each note's file would be in a synced folder."""

    service: str = "notes"


class FindLinkTargets(Operation[dict[str, list[int]]]):
    """The notes that each name, such as `Work/Plan`, means in a note in `folder`."""

    service: str = "notes"
    targets: Annotated[list[Text], Field(max_length=MOST_LINK_TARGETS)]
    folder: Text = ""


# Files. `dayloom_client.transfer` sends these.


class File:
    """The answer of an operation that is downloaded."""


class GetFeed(_OfCalendar[File]):
    calendar: Text | None = None
    if_none_match: str = ""


class ExportRecords(_OfAnyService[File]):
    seconds = LONG_SECONDS
    format: str
    calendar: Text | None = None


class ImportFiles(_OfAnyService[ImportPart]):
    effect, seconds, uploads = "write", LONG_SECONDS, True
    dry_run: bool = False
    overwrite: bool = False
    day_first: bool | None = None
    encoding: Text | None = None
    timezone: Text | None = None
    origin: Text = ""
    calendar: Text | None = None


class BackUp(_OfAnyService[File]):
    seconds = LONG_SECONDS


class CheckBackup(_OfAnyService[int]):
    """Reads a service's part as a restore would, and gives the number of its records."""

    seconds, uploads = LONG_SECONDS, True


class PauseWrites(_OfAnyService[Paused]):
    """The service refuses all other changes until `ResumeWrites`, or until this caller leaves."""

    effect, seconds = "write", LONG_SECONDS


class ResumeWrites(_OfAnyService[None]):
    effect = "write"


class RestoreBackup(_OfAnyService[str | None]):
    """If the database was damaged, it gives the place where that one is kept."""

    effect, seconds, uploads = "write", LONG_SECONDS, True
    replacing: Count  # The last change that the caller has a copy of.
    copy: Text | None = None  # The path of that copy. The service only stores it.
    copy_sha256: Text | None = None
    undoes: Count | None = None  # The number of the restore whose copy this is.


# Clients and approvals.


class Replaying(_OfAnyService[R]):
    """It runs the calls of one client, in the order in which they were asked."""

    effect = "write"
    client_id: str
    calls: list[AskedCall]


class TryCall(Replaying[Tried]):
    """A write of a client that must ask, on top of its waiting `calls`. It is made only if it need not wait."""

    call: Call
    repeats: str | None  # The key of the same call, if no later one has touched its records.
    reserved: list[str]  # Links to the records that the client's waiting changes would make, in any service.
    allowances: list[Allowance]


class ReviewCalls(Replaying[Reviewed]):
    """Nothing is changed."""


class MakeCalls(Replaying[Made]):
    """Makes them as one change. If any no longer does what was shown, it makes none."""


class PreviewCalls(_OfAnyService[list[tuple[Preview | None, Json | None]]]):
    """For each call, on top of those before it: its preview, or else its error. Nothing is changed."""

    calls: list[Call]


class ListClients(_OfGateway[list[ClientRow]]):
    pass


class AddClient(_OfGateway[NewClient]):
    effect = "write"
    name: Text
    access: Access
    services: tuple[str, ...] = ()  # With none named, it has all.


class RemoveClient(_OfGateway[ClientRow]):
    effect = "write"
    name: Text


class Allow(_OfGateway[ClientRow]):
    effect = "write"
    name: Text
    permission: Permission
    remove: bool = False


class ListApprovals(_OfGateway[Waiting]):
    """With `after`, the stamp of an earlier answer, it answers once that is out of date, or after `wait`."""

    effect = "wait"
    after: str | None = None
    wait: Wait = 0


class GetApproval(_OfGateway[WholeApproval]):
    approval_id: Text


class ReviewProposals(_OfGateway[Overview]):
    up_to: Count | None = None  # Leaves out the changes with a higher number, unless no other waits.


class ListDependents(_OfGateway[list[Approval]]):
    """What would be denied together with these changes of one client."""

    approval_ids: tuple[Text, ...]


class Approve(_OfGateway[list[Json]]):
    """Makes them as one change. Gives each one's result or error, with its `approval_id`."""

    effect = "write"
    approval_ids: tuple[Text, ...]


class Deny(Approve):
    """What depends on one is denied with it. One that has failed then counts as seen."""


# The agent process.


class GetStatus(OfAgent[AgentStatus]):
    pass


class MakeSignInLink(OfAgent[str]):
    effect = "write"


class ChangeSettings(OfAgent[list[SettingState]]):
    """Gives them all. With no values it only shows them, which is for the owner alone too."""

    effect = "write"
    values: dict[str, str]


class Notify(OfAgent[list[ChannelState]]):
    effect = "write"
    text: Annotated[Text, Field(min_length=1, max_length=LONGEST_NOTIFICATION)]
    on_page: bool = False


# The sync, as the commands ask it of the agent process.


class _OfSync(OfAgent[R]):
    effect, seconds = "write", 3600


class AddSync(_OfSync[AccountState]):
    name: Text
    url: Text
    user: Text | None = None
    password: Text | None = None
    read_only: bool = False
    allow_http: bool = False


class PreviewFolder(_OfSync[FolderPreview]):
    name: Text
    folder: Text


class AddFolder(_OfSync[AccountState]):
    name: Text
    folder: Text


class BeginGoogleSignIn(_OfSync[GoogleSignIn]):
    name: Text
    port: int  # The page's, on the machine of the person's browser.
    client: Text | None = None  # The text of the OAuth client's file.
    read_only: bool = False


class ListGoogleCalendars(_OfSync[list[CalendarChoice] | None]):
    """Of a sign-in, or else of the account. None until Google has given access."""

    name: Text
    key: Text | None = None
    address: Text | None = None  # Where Google sent the browser, if that is not on this machine.


class ChooseGoogleCalendars(_OfSync[AccountState]):
    name: Text
    calendars: dict[str, bool]  # Those that come in: whether each counts as busy, by its id.
    key: Text | None = None  # Of the sign-in that this completes.


class ShareSync(_OfSync[AccountState]):
    name: Text
    calendar: Text | None = None
    project: Text | None = None


class RemoveSync(_OfSync[str]):
    name: Text


class ReviewSync(_OfSync[list[Review]]):
    name: Text | None = None


class RunSync(_OfSync[SyncRun]):
    name: Text | None = None
    release: bool = False
    discard: bool = False
    shown: dict[str, str] | None = None  # By account, the keys of its `Review`. Nothing else is then decided.


class ListSyncs(_OfSync[list[AccountState]]):
    """The conflicts that it lists then count as seen."""


class CheckSyncs(_OfSync[list[AccountState]]):
    round_trip: bool = False  # Also write to each Google account, in a calendar that is made for it.


# The sync's steps in a service. The caller's author names the account.


class SyncStep(_OfAnyService[R]):
    effect, seconds = "write", LONG_SECONDS


class SyncExchange(SyncStep[Exchanged]):
    """Tell a service what a server has said, and get the next jobs."""

    collections: list[RemoteCollection]
    answers: list[Answer]
    found: list[Found]
    listed: dict[str, Listed]
    other_deletes: OtherDeletes
    # While it is `listing`, no job is given. When it is `reading`, only fetches are.
    stage: Literal["listing", "reading", "writing"]
    begins: Literal["pull", "push"] | None = None  # In a run's first request. A pull tries again what was refused.
    settled: bool = False  # Every collection was listed as of one moment, so an item that none has is deleted.
    decision: Decision | None = None


class SyncEtags(SyncStep[dict[str, str]]):
    """Of a collection's items, by href."""

    collection: str


class SyncShare(SyncStep[str]):
    name: Text
    collection: str | None = None


class SyncSeen(SyncStep[None]):
    """Forget the oldest so many notices. A run may have added more since they were read."""

    conflicts: Count
    warnings: Count


class SyncLeave(SyncStep[int]):
    successor: str | None = None  # Another account's collection, which is to have the calendar that this one leaves.


class SyncUpgrade(SyncStep[None]):
    """Hand over a part of the state that Dayloom 0.1 kept in the agent process. Each text is that release's JSON."""

    collections: dict[str, bool]  # Whether each was listed.
    after: Count | None
    is_restored: bool
    deletes: list[str]
    notices: str  # A list of pairs: `conflicts` or `warnings`, and the notice's text.
    items: list[str]

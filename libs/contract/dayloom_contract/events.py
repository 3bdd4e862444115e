"""The calendar tools, and an event as they return it."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field

from dayloom_contract import tools
from dayloom_contract.reminders import RemindMinutes
from dayloom_contract.results import Json, ListResult, RecordBase, Result, WriteResult
from dayloom_contract.tools import Returns, about, number, text

LOCATION_LIMIT = URL_LIMIT = 2_000
MOST_MINUTES = 5_256_000
ATTENDEES_LIMIT = 500
COLORS = {
    "blue": "#2563eb", "red": "#dc2626", "purple": "#7c3aed", "green": "#15803d", "orange": "#c2410c",
    "teal": "#0f766e", "pink": "#be185d", "yellow": "#a16207", "gray": "#57534e", "grey": "#57534e",
}  # fmt: skip

Response = Literal["accepted", "tentative", "declined"]
AnyResponse = Literal["accepted", "tentative", "declined", "needs_action"]


class EventValues(TypedDict):
    title: str
    start_time: str
    end_time: str
    all_day: bool
    weekday: str
    description: str | None
    location: str | None
    attendees: list[str]
    timezone: str
    recurrence: str | None
    busy: bool
    calendar: str
    url: str | None
    remind_minutes: list[int]
    occurrence: str | None
    organizer: NotRequired[str]
    scheduled: NotRequired[Literal[True]]  # Its calendar's server mails its people.
    my_response: NotRequired[AnyResponse]  # If the user is a guest.
    responses: NotRequired[dict[str, AnyResponse]]  # By address. Only `get_event` has it.
    declined: NotRequired[Literal[True]]  # By the user, so it is not busy.
    exceptions: NotRequired[list[Json]]  # Each has `occurrence`, `cancelled`, and the values that differ.
    extra_occurrences: NotRequired[list[str]]


class EventRecord(RecordBase, EventValues):
    pass


class FreeSlot(TypedDict):
    start_time: str
    end_time: str
    during: NotRequired[list[str]]  # The titles of the all-day events that it falls in, such as a trip.


class CalendarLabel(TypedDict):
    name: str
    color: str
    read_only: bool
    counts_as_busy: bool


class ShownEvents(TypedDict):
    events: list[EventRecord]
    more: bool  # Some are left out.


class CalendarRow(CalendarLabel):
    """As `dayloom calendars` shows one."""

    remind: bool
    default: bool
    events: int
    earlier_names: NotRequired[list[str]]  # The latest first.
    addresses: NotRequired[list[str]]  # Whose it is. A meeting in it that one of them declined is not busy.
    can_invite: NotRequired[Literal[True]]  # Its server mails a meeting's people.


class EventList(ListResult[EventRecord], total=False):
    default_calendar: str
    free_slots: list[FreeSlot]
    calendars: list[CalendarLabel]


EventId = Annotated[int, number("The event's id.")]
StartTime = Annotated[str, text("Date and time, in ISO or the user's words.")]
OccurrenceStart = Annotated[str, text("In a series: a row's occurrence, or its date.")]
Scope = Annotated[Literal["this", "following", "all"], about("Which occurrences of a series.")]
Clearable = Literal[
    "description", "location", "attendees", "recurrence", "time", "calendar", "url", "remind_minutes", "links"
]


class EventFields(tools.RecordFields):
    title: tools.Title | None = None
    start_time: StartTime | None = None
    end_time: Annotated[str | None, text("When it ends; for all-day, its last day.")] = None
    duration_minutes: Annotated[int | None, number("Length, in place of end_time.", MOST_MINUTES)] = None
    description: tools.Description | None = None
    location: Annotated[str | None, text("Place.", LOCATION_LIMIT)] = None
    url: Annotated[str | None, text("Conference link.", URL_LIMIT)] = None
    calendar: Annotated[str | None, text("Its calendar; a new name makes one.")] = None
    remind_minutes: RemindMinutes | None = None
    attendees: Annotated[list[str] | None, text("All names or addresses.", ATTENDEES_LIMIT)] = None
    invite: Annotated[bool, about("Mail attendees invitations, if asked.")] = False
    timezone: Annotated[str | None, text("IANA zone of its times, if not the user's.")] = None
    recurrence: Annotated[str | None, text("How it repeats, in words or as an RRULE.")] = None
    busy: Annotated[bool | None, about("Omit unless asked: false frees its time. true for days off.")] = None
    allow_overlap: Annotated[bool, about("Double-book, if the user wants that.")] = False


class CreateEvent(EventFields, tools.Creating, Returns[WriteResult[EventRecord]]):
    """Book a new meeting, appointment or time off. It lasts an hour unless told; a date alone makes it all-day.
    A clash with a busy event is refused, with free slots."""

    title: tools.Title
    start_time: StartTime


class GetEvent(tools.Getting, Returns[Result[EventRecord]]):
    """Read one event in full: a series with its exceptions, or one occurrence."""

    event_id: EventId
    occurrence: OccurrenceStart | None = None


class ListEvents(tools.Listing, Returns[EventList]):
    """See the calendar, find events, or find free time with free_minutes.
    For one day, give it as both start_date and end_date. Only list_tasks has a task's later dates."""

    start_date: Annotated[str | None, text("From this date or time; today by default.")] = None
    end_date: Annotated[str | None, text("Through this date, or until this time.")] = None
    query: tools.Query | None = None
    attendee: Annotated[str | None, text("Meetings with this person: name or address.", 500)] = None
    my_response: Annotated[AnyResponse | None, about("Invitations with this answer.")] = None
    free_minutes: Annotated[int | None, number("Add free_slots at least this long.")] = None
    calendar: Annotated[list[str], text("Only these calendars.")] = []  # noqa: RUF012
    timezone: Annotated[str | None, text("IANA zone for dates, work hours, results.")] = None
    labels: Annotated[bool, about("Add all calendars.")] = False
    starts_within: Annotated[bool, about("Leave out what began earlier.")] = False
    series: Annotated[bool, about("Each event once, over all time.")] = False
    newest_first: Annotated[bool, about("Look back from now.")] = False


class UpdateEvent(EventFields, tools.Updating, Returns[WriteResult[EventRecord]]):
    """Move, change, restore, accept or decline an existing event. Send only what changes; a new start keeps the length.
    A series needs occurrence or scope. Invited guests are mailed."""

    not_changes = frozenset({"event_id", "occurrence", "scope", "allow_overlap"})
    discarding = frozenset({"recurrence"})

    event_id: EventId
    occurrence: OccurrenceStart | None = None
    scope: Scope | None = None
    my_response: Annotated[Response | None, about("Answer to the organizer.")] = None
    shift_minutes: Annotated[
        int | None, Field(description="Move it later, or if negative earlier.", ge=-MOST_MINUTES, le=MOST_MINUTES)
    ] = None
    clear: Annotated[list[Clearable], about("Fields to erase; time makes it all-day.")] = []  # noqa: RUF012


class DeleteEvent(tools.Deleting, Returns[WriteResult[bool]]):
    """Cancel an event, moving it to the trash. A series needs occurrence or scope.
    Invited guests are mailed. To decline, use update_event."""

    event_id: EventId
    occurrence: OccurrenceStart | None = None
    scope: Scope | None = None


TOOLS = (CreateEvent, GetEvent, ListEvents, UpdateEvent, DeleteEvent)

"""`remind_minutes`: how long before its start or due time a record's alarms go off."""

from collections.abc import Iterable
from typing import Annotated, TypedDict

from pydantic import Field

from dayloom_contract.tools import text
from dayloom_errors import invalid
from dayloom_time.reminders import LONGEST_MINUTES, MOST_REMINDERS, SILENT

CAUGHT_UP_SECONDS = 7 * 86_400  # After downtime, an open task's reminder still comes if it is no older than this.
LONGEST_NOTIFICATION = 2_000

RemindMinutes = Annotated[
    list[Annotated[int, Field(ge=SILENT)]], text("Alarms, in minutes before; [-1] for none.", MOST_REMINDERS)
]


def distinct_reminders(minutes: Iterable[int]) -> tuple[int, ...]:
    found = tuple(dict.fromkeys(minutes))
    if SILENT in found and len(found) > 1:
        what = "remind_minutes may have -1, which silences it, only by itself."
        raise invalid(what, "remind_minutes", plain="Reminders cannot be both off and set.")
    if len(found) > MOST_REMINDERS or not all(SILENT <= each <= LONGEST_MINUTES for each in found):
        what = f"remind_minutes takes up to {MOST_REMINDERS} numbers from 0 to {LONGEST_MINUTES:,}."
        plain = f"It may have up to {MOST_REMINDERS} reminders, each from 0 to {LONGEST_MINUTES:,} minutes before."
        raise invalid(what, "remind_minutes", plain=plain)
    return found


class Reminder(TypedDict):
    """Its numbers are seconds since 1970."""

    kind: str
    id: int
    title: str
    when: str  # The start or the due date, in the user's zone.
    place: str  # Of a bill, its amount.
    url: str
    at: int
    counted_from: int
    of_use_until: int
    by_assistant: bool  # Whether one last wrote its record.
    by_default: bool  # Its record sets no minutes of its own.


class ChannelState(TypedDict):
    name: str
    ok: bool
    error: str | None

"""The times that the Reminders field offers, in a person's words."""

from collections.abc import Iterable

from dayloom_contract.results import counted
from dayloom_time.moments import spoken_minutes
from dayloom_time.reminders import SILENT

_DAY, _WEEK = 1_440, 10_080
_USUAL = (0, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 360, 720, _DAY, 2 * _DAY, 3 * _DAY, _WEEK, 2 * _WEEK, 4 * _WEEK)


def reminder_words(minutes: int) -> str:
    if minutes in (SILENT, 0):
        return "None" if minutes else "At the time"
    for size, unit in ((_WEEK, "week"), (_DAY, "day"), (60, "hour")):
        if minutes % size == 0:
            return f"{counted(minutes // size, unit)} before"
    days, rest = divmod(minutes, _DAY)
    return f"{counted(days, 'day')} {spoken_minutes(rest)} before" if days else f"{spoken_minutes(rest)} before"


def reminder_choices(own: Iterable[int]) -> dict[int, str]:
    """The usual ones, and any other that the record has."""
    return {minutes: reminder_words(minutes) for minutes in sorted({*_USUAL, *own} - {SILENT})}

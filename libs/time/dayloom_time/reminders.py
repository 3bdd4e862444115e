"""When a reminder goes off: some minutes before a time, or before 09:00 of a whole day."""

from datetime import datetime, time, tzinfo
from typing import Literal, NamedTuple

from dayloom_time.moments import When

SILENT = -1  # As a record's only reminder, this turns its reminders off.
MOST_REMINDERS, LONGEST_MINUTES = 5, 527_040  # The longest is a leap year.


def counted_from(when: When) -> datetime:
    return when if isinstance(when, datetime) else datetime.combine(when, time(9))


class AlarmTimes(NamedTuple):
    """A record's wall-clock times. An event's reminders count from its START, and a task's from its END, the DUE."""

    start: When | None
    end: When | None
    zone: tzinfo
    related: Literal["START", "END"]

    @property
    def own(self) -> When | None:
        return self.start if self.related == "START" else self.end

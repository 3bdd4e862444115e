"""Telling a person what "All events" reaches.

"This and following" splits a series into two records. Only their title connects them, so the other is found by that.
"""

from contextlib import suppress
from zoneinfo import ZoneInfo

from dayloom_contract.events import EventRecord, ListEvents
from dayloom_errors import DayloomError, as_written
from dayloom_time.moments import day_of, from_iso, spoken, wall_in
from dayloom_web.context import PageContext
from dayloom_web.repeats import rule_text

_MOST_SEARCHED = 20


def describe_series(series: EventRecord) -> str:
    return f"All of this series: {_dates(series)}."


def other_series(context: PageContext, series: EventRecord) -> list[str]:
    """A sentence on each other series that has the same title."""
    found: list[EventRecord] = []
    with suppress(DayloomError):  # A title with no word in it cannot be searched for.
        found = context.client.call(ListEvents, series=True, query=series["title"], limit=_MOST_SEARCHED)["data"]
    return [
        f"{as_written(each['title'])} {_dates(each)}, is a separate series, and stays as it is."
        for each in found
        if each["title"] == series["title"] and each["recurrence"] and each["id"] != series["id"]
    ]


def _dates(series: EventRecord) -> str:
    zone = ZoneInfo(series["timezone"])
    start = wall_in(from_iso(series["start_time"]), zone)
    return f"from {spoken(day_of(start))}, {rule_text(series['recurrence'], start, zone) or 'on listed dates'}"

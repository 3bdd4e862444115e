"""What All events reaches. The halves of a split series are separate records, which only their title connects."""

from contextlib import suppress
from zoneinfo import ZoneInfo

from dayloom_contract.events import EventRecord, GetEvent, ListEvents
from dayloom_errors import DayloomError, quoted
from dayloom_time.moments import day_of, from_iso, spoken, wall_in
from dayloom_web.context import PageContext
from dayloom_web.repeats import rule_text

_MOST_SEARCHED = 20


def reach_of_all(context: PageContext, event_id: int) -> list[str]:
    """A sentence on the series, and then one on each other series with its title."""
    series = context.client.call(GetEvent, event_id=event_id)["data"]
    found: list[EventRecord] = []
    with suppress(DayloomError):  # Not every title can be searched for.
        found = context.client.call(ListEvents, series=True, query=series["title"], limit=_MOST_SEARCHED)["data"]
    return [
        f"All of this series: {_dates(series)}.",
        *(
            f"{quoted(each['title'])} {_dates(each)}, is a separate series, and stays as it is."
            for each in found
            if each["title"] == series["title"] and each["recurrence"] and each["id"] != event_id
        ),
    ]


def _dates(series: EventRecord) -> str:
    zone = ZoneInfo(series["timezone"])
    start = wall_in(from_iso(series["start_time"]), zone)
    return f"from {spoken(day_of(start))}, {rule_text(series['recurrence'], start, zone) or 'on listed dates'}"

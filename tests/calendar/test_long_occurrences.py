"""Series with very many occurrences at one time."""

from datetime import date

from dayloom_contract.operations import ShowDays
from dayloom_contract.shown_events import MOST_BEGUN_EARLIER
from tests.support.services import titles

YEAR_LONG = {"start_time": "2025-06-01 09:00", "duration_minutes": 365 * 24 * 60, "recurrence": "hourly", "busy": False}


def test_starts_within_leaves_out_what_began_earlier(calendar):
    calendar.create_event(title="Trip", start_time="2027-01-03", end_time="2027-01-08")
    calendar.create_event(title="Night", start_time="2027-01-01 23:00", duration_minutes=120, recurrence="daily")
    calendar.create_event(title="Holiday", start_time="2027-01-05")
    day = {"start_date": "2027-01-05", "end_date": "2027-01-05"}
    assert titles(calendar.list_events(**day)) == ["Trip", "Night", "Holiday", "Night"]
    assert titles(calendar.list_events(**day, starts_within=True)) == ["Holiday", "Night"]


def test_pages_of_overlapping_occurrences_miss_and_repeat_none(calendar):
    calendar.create_event(title="Long", **YEAR_LONG | {"duration_minutes": 10 * 24 * 60})
    rows = calendar.everything("list_events", start_date="2027-01-05", end_date="2027-01-05", limit=25)
    assert len(rows) == len({row["occurrence"] for row in rows}) == 11 * 24 - 1


def test_what_began_earlier_does_not_crowd_out_the_day(stack):
    stack.client.call("create_event", title="Long", **YEAR_LONG)
    stack.client.call("create_event", title="Dentist", start_time="2027-01-05 15:00")
    shown = stack.client.run(ShowDays(first=date(2027, 1, 5), last=date(2027, 1, 5)))
    events, more = shown["events"], shown["more"]
    assert (len(events), more, "Dentist" in titles(events)) == (MOST_BEGUN_EARLIER + 24 + 1, True, True)

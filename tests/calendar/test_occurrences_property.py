"""Listed occurrences match those of recurring-ical-events."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.services import open_tools
from tests.support.stack import ZONE

ZONES = [
    "America/New_York",
    "Europe/Berlin",
    "Australia/Sydney",
    "Australia/Lord_Howe",
    "Asia/Kolkata",
    "America/St_Johns",
]
PATTERNS = [
    "FREQ=DAILY",
    "FREQ=DAILY;BYMONTH=3,4,10",
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;BYDAY=MO,TH,SU",
    "FREQ=WEEKLY;BYDAY=TU,SU;WKST=SU",
    "FREQ=MONTHLY",
    "FREQ=MONTHLY;BYMONTHDAY=1,-1",
    "FREQ=MONTHLY;BYDAY=2SU,-1FR",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,-1",
    "FREQ=YEARLY",
    "FREQ=YEARLY;BYMONTH=3,11;BYDAY=1SU",
    "FREQ=YEARLY;BYWEEKNO=1,20;BYDAY=MO",
    "FREQ=YEARLY;BYYEARDAY=100,-1",
]
TIMED_PATTERNS = ["FREQ=HOURLY;BYDAY=WE;BYMONTHDAY=1,2,3", "FREQ=WEEKLY;BYHOUR=8,20"]


@st.composite
def series(draw):
    zone = ZoneInfo(draw(st.sampled_from(ZONES)))
    day = draw(st.dates(date(2025, 11, 1), date(2027, 4, 1)))
    clock = draw(st.sampled_from([None, time(0, 30), time(9), time(23, 15)]))
    rule = draw(st.sampled_from(PATTERNS + (TIMED_PATTERNS if clock else [])))
    rule += f";INTERVAL={draw(st.sampled_from([1, 1, 2, 5]))}"
    until = ";UNTIL=20271020T120000Z" if clock else ";UNTIL=20271020"
    rule += draw(st.sampled_from(["", ";COUNT=9", ";COUNT=40", until]))
    return (datetime.combine(day, clock, zone) if clock else day), zone, rule


def reference(source, first, last):
    window = (datetime.combine(first, time(), ZONE), datetime.combine(last + timedelta(days=1), time(), ZONE))
    timed = isinstance(source.events[0].start, datetime)
    return recurring_ical_events.of(source).between(*(window if timed else (each.date() for each in window)))


def shown(when):
    return (when.astimezone(UTC).astimezone(ZONE) if isinstance(when, datetime) else when).isoformat()


def component(start, length, title, **properties):
    event = icalendar.Event()
    for name, value in {"uid": "u", "summary": title, "dtstart": start, "dtend": start + length, **properties}.items():
        event.add(name.replace("_", "-"), value)
    return event


@settings(max_examples=120)
@given(
    series=series(),
    offset=st.integers(-20, 300),
    edits=st.lists(st.tuples(st.integers(0, 30), st.integers(-9, 9)), max_size=3),
)
def test_rules_zones_and_exceptions(tmp_path_factory, series, offset, edits):
    start, zone, rule = series
    timed = isinstance(start, datetime)
    length = timedelta(minutes=20) if timed else timedelta(days=2)
    first = (start.date() if timed else start) + timedelta(days=offset)
    last = first + timedelta(days=200)
    source = icalendar.Calendar()
    source.add_component(component(start, length, "S", rrule=icalendar.vRecur.from_ical(rule)))

    with open_tools("calendar", f"sqlite:///{tmp_path_factory.mktemp('series')}/calendar.db") as calendar:
        event = {"title": "S", "start_time": start.isoformat(), "timezone": zone.key, "recurrence": rule, "busy": False}
        created = calendar.backend.call("create_event", {**event, "duration_minutes": length // timedelta(minutes=1)})
        assume("never matches" not in created.get("error", ""))
        planned = sorted(each.start for each in reference(source, first, last))
        for original, days in {planned[index % len(planned)]: days for index, days in edits if planned}.items():
            if days:
                moved = original + timedelta(days=days)
                source.add_component(component(moved, length, "moved", recurrence_id=original))
                change = {"start_time": moved.isoformat(), "title": "moved", "allow_overlap": True}
                calendar.update_event(event_id=1, occurrence=shown(original), **change)
            else:
                source.events[0].add("exdate", original)
                calendar.delete_event(event_id=1, occurrence=shown(original))
        listed = calendar.everything("list_events", start_date=str(first), end_date=str(last))

    to_last_day = timedelta(days=0 if timed else 1)
    expected = [
        (shown(each.start), shown(each.end - to_last_day), each["summary"]) for each in reference(source, first, last)
    ]
    assert sorted((each["start_time"], each["end_time"], each["title"]) for each in listed) == sorted(expected)

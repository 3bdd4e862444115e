from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.services import open_tools
from tests.support.stack import MONDAY_MORNING, ZONE, held_clock


def slots(result):
    return [f"{slot['start_time'][5:16]}-{slot['end_time'][11:16]}" for slot in result["free_slots"]]


def test_an_overlap_names_the_other_event_and_the_next_free_slots(calendar):
    calendar.create_event(title="Dentist", start_time="friday 10:00")
    error = calendar.refusal("create_event", "conflict_error", title="b", start_time="friday 10:30")
    assert all(part in error for part in ("conflict", '"Dentist"', "Fri 8 Jan 2027 11:00", "allow_overlap"))
    for arguments in ({"start_time": "friday 11:00"}, {"start_time": "friday 9:00"}, {"start_time": "friday"}):
        calendar.create_event(title="fits", **arguments)
    calendar.create_event(title="free", start_time="friday 10:30", busy=False)
    calendar.create_event(title="allowed", start_time="friday 10:30", allow_overlap=True)
    calendar.refusal("create_event", "conflict_error", title="time off", start_time="friday", busy=True)


def test_occurrences_take_part(calendar):
    calendar.create_event(title="one-off", start_time="2027-12-06 09:30")
    series = {"title": "S", "start_time": "2027-01-04 09:00", "recurrence": "weekly"}
    assert "one-off" in calendar.refusal("create_event", "conflict_error", **series)
    calendar.delete_event(event_id=1)
    calendar.create_event(**series)
    calendar.refusal("create_event", "conflict_error", title="b", start_time="2040-01-02 09:30")
    calendar.refusal("update_event", "conflict_error", event_id=2, occurrence="2027-01-11", start_time="2027-01-18")
    calendar.update_event(event_id=2, occurrence="2027-01-11", start_time="09:30")
    calendar.update_event(event_id=2, occurrence="2027-01-25", scope="following", start_time="09:30")
    calendar.delete_event(event_id=2, occurrence="2027-01-18")
    calendar.create_event(title="in its place", start_time="2027-01-18 09:00")
    calendar.update_event(event_id=1, restore_version=1)


def test_a_refused_split_leaves_the_series_whole(calendar):
    before = calendar.create_event(title="S", start_time="2027-01-04 09:00", recurrence="weekly")["data"]
    calendar.create_event(title="b", start_time="2027-02-01 11:00")
    split = {"event_id": 1, "occurrence": "2027-01-11", "scope": "following", "start_time": "11:00"}
    calendar.refusal("update_event", "conflict_error", **split)
    assert calendar.get_event(event_id=1)["data"] == before


def test_only_newly_taken_time_is_checked(calendar):
    calendar.create_event(title="a", start_time="friday 10:00", duration_minutes=120)
    calendar.create_event(title="b", start_time="friday 11:00", allow_overlap=True)
    for change in ({"title": "c"}, {"end_time": "13:00"}, {"start_time": "11:30"}, {"busy": False}):
        calendar.update_event(event_id=2, **change)
    calendar.refusal("update_event", "conflict_error", event_id=2, busy=True)


def test_twenty_five_bookings_of_one_slot_give_one(calendar):
    booking = {"title": "a", "start_time": "friday 10:00"}
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: calendar.backend.call("create_event", booking), range(25)))
    assert sorted(result.get("code", "") for result in results) == ["", *["conflict_error"] * 24]


def test_free_slots_count_every_busy_event_and_no_past_time(calendar):
    calendar.time.now = datetime(2027, 1, 4, 9, 10, 30, tzinfo=ZONE)
    calendar.create_event(title="a", start_time="today 10:00", recurrence="daily")
    calendar.create_event(title="off", start_time="tomorrow", busy=True, allow_overlap=True)
    result = calendar.list_events(free_minutes=45, end_date="wednesday", query="nothing", limit=1)
    assert slots(result) == ["01-04T09:11-10:00", "01-04T11:00-17:00", "01-06T09:00-10:00", "01-06T11:00-17:00"]
    assert slots(calendar.list_events(free_minutes=300))[-1] == "01-15T11:00-17:00"
    assert len(slots(calendar.list_events(free_minutes=5, end_date="2200-01-01"))) == 20
    evening = calendar.list_events(free_minutes=30, start_date="saturday 6pm", end_date="saturday 9pm")
    assert slots(evening) == ["01-09T18:00-21:00"]


QUARTER = timedelta(minutes=15)
MIDNIGHT = MONDAY_MORNING.replace(hour=0)
EVENT = st.tuples(st.integers(0, 190), st.integers(1, 20), st.booleans(), st.booleans())


@settings(max_examples=20)
@given(events=st.lists(EVENT, max_size=8), quarters=st.integers(1, 8), now=st.integers(0, 60))
def test_free_slots_are_exactly_the_gaps(empty_database, events, quarters, now):
    """The model is a grid of quarter hours over two days."""
    free = {each for each in range(now, 192) if 36 <= each % 96 < 48 or 52 <= each % 96 < 68}
    clock = held_clock(MIDNIGHT + now * QUARTER)
    with open_tools("calendar", empty_database(), clock, work_hours="mon-fri 9:00-12:00 13:00-17:00") as calendar:
        for start, length, busy, daily in events:
            calendar.create_event(
                title="a",
                start_time=(MIDNIGHT + start * QUARTER).isoformat(),
                duration_minutes=15 * length,
                busy=busy,
                recurrence="daily" if daily else None,
                allow_overlap=True,
            )
            free -= {start + day + step for day in (0, 96 * daily) for step in range(length) if busy}
        found = calendar.list_events(end_date="tomorrow", free_minutes=15 * quarters)["free_slots"]
    runs = [list(run) for is_free, run in groupby(range(192), free.__contains__) if is_free]
    gaps = [(MIDNIGHT + run[0] * QUARTER, MIDNIGHT + (run[-1] + 1) * QUARTER) for run in runs if len(run) >= quarters]
    assert found == [{"start_time": start.isoformat(), "end_time": end.isoformat()} for start, end in gaps]

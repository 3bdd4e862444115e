"""How the words for an event's times are read. It is Monday 4 January 2027, 08:00, in New York."""

import pytest

from tests.support.services import open_tools

BERLIN = {"title": "Call", "timezone": "Europe/Berlin"}


@pytest.fixture
def calendar(tmp_path):
    """Reading words takes no SQL of its own, so one kind of database is enough."""
    with open_tools("calendar", f"sqlite:///{tmp_path}/calendar.db") as tools:
        yield tools


def span(result):
    return f"{result['data']['start_time'][5:16]} {result['data']['end_time'][5:16]}"


def starts(calendar, first="today", limit=4):
    return [each["start_time"][5:16] for each in calendar.list_events(start_date=first, limit=limit)["data"]]


def refusal(calendar, tool, **arguments):
    result = calendar.backend.call(tool, arguments, calendar.caller)
    assert not result["success"]
    return result


def test_a_range_gives_the_start_and_the_end(calendar):
    for text, meant in {
        "thursday 3-4pm": "01-07T15:00 01-07T16:00",
        "friday 11-1pm": "01-08T11:00 01-08T13:00",
        "friday 7-8:30pm": "01-08T19:00 01-08T20:30",
        "tomorrow from 9 to 5": "01-05T09:00 01-05T17:00",
        "between 8:30 and 17:00 on friday": "01-08T08:30 01-08T17:00",
        "tonight 7-9": "01-04T19:00 01-04T21:00",
        "saturday 10pm-1am": "01-09T22:00 01-10T01:00",
        "saturday 10pm-1am PT": "01-10T01:00 01-10T04:00",
        "friday 11pm-1am UTC": "01-08T18:00 01-08T20:00",
        "friday 9pm to sunday 11am": "01-08T21:00 01-10T11:00",
        "tomorrow 4pm for 90 minutes": "01-05T16:00 01-05T17:30",
        "friday 22:00-11:00": "01-08T22:00 01-09T11:00",
        "friday 14:00-3:30": "01-08T14:00 01-08T15:30",
        "13-15 July": "07-13 07-15",
        "28 dec - 3 jan": "12-28 01-03",
    }.items():
        result = calendar.create_event(title="a", start_time=text, allow_overlap=True)
        assert span(result) == meant, text
    assert refusal(calendar, "create_event", title="a", start_time="3-4pm", end_time="5pm")["field"] == "end_time"
    new_year = calendar.create_event(title="a", start_time="28 dec - 3 jan 2029")["data"]
    assert (new_year["start_time"], new_year["end_time"]) == ("2028-12-28", "2029-01-03")
    for text in ("tomorrow at 10 to 3", "ten to three"):
        assert refusal(calendar, "create_event", title="a", start_time=text)["field"] == "start_time"
    doubt = refusal(calendar, "create_event", title="a", start_time="friday 7-9")
    assert (doubt["field"], doubt["readings"]) == ("start_time", ["friday 7am-9", "friday 7pm-9"])


def test_a_time_in_another_zone_with_no_day_is_on_the_users_today(calendar):
    for text, meant in {
        "9am Tokyo time": "01-04T19:00",
        "3pm Sydney time": "01-04T23:00",
        "2am UTC": "01-04T21:00",
    }.items():
        assert span(calendar.create_event(title="a", start_time=text))[:11] == meant


def test_a_time_is_read_on_the_clock_that_shows_it(calendar):
    calendar.create_event(**BERLIN, start_time="tomorrow 15:00")
    for change, meant in (
        ({"start_time": "10:00"}, "01-05T10:00 01-05T11:00"),
        ({"end_time": "2027-01-05T11:30"}, "01-05T10:00 01-05T11:30"),
        ({"start_time": "8-9pm"}, "01-05T20:00 01-05T21:00"),
        ({"start_time": "friday"}, "01-08T20:00 01-08T21:00"),
        ({"start_time": "9:30"}, "01-08T09:30 01-08T10:30"),
        ({"start_time": "4pm London time", "end_time": "4:45pm"}, "01-08T11:00 01-08T11:45"),
        ({"start_time": "10:00", "timezone": "Europe/Berlin"}, "01-08T04:00 01-08T04:45"),
    ):
        result = calendar.update_event(event_id=1, **change)
        assert (span(result), result["data"]["timezone"], result.get("warnings")) == (meant, "Europe/Berlin", None)


def test_an_event_becomes_the_whole_day_on_which_it_was_shown(calendar):
    calendar.create_event(**BERLIN, start_time="6 jan 02:00")
    assert span(calendar.update_event(event_id=1, clear=["time"])) == "01-05 01-05"


def test_a_distance_counts_from_the_events_own_time(calendar):
    calendar.create_event(**BERLIN, start_time="friday 15:00", end_time="+45 minutes")
    for change, meant in (
        ({"start_time": "+1 hour"}, "01-08T10:00 01-08T10:45"),
        ({"start_time": "2 days later"}, "01-10T10:00 01-10T10:45"),
        ({"end_time": "30 minutes later"}, "01-10T10:00 01-10T11:15"),
        ({"start_time": "half an hour earlier", "end_time": "-1h"}, "01-10T09:30 01-10T10:15"),
        ({"start_time": "the next day at 3"}, "01-11T15:00 01-11T15:45"),
        ({"start_time": "+1 month"}, "02-11T15:00 02-11T15:45"),
        ({"start_time": "in 1 hour"}, "01-04T09:00 01-04T09:45"),
    ):
        assert span(calendar.update_event(event_id=1, **change)) == meant, change
    calendar.create_event(title="Fair", start_time="friday")
    assert refusal(calendar, "update_event", event_id=2, start_time="+1 hour")["field"] == "start_time"


def test_a_distance_moves_each_occurrence_from_its_own_time(calendar):
    calendar.create_event(title="a", start_time="today 9am", recurrence="every monday")
    calendar.update_event(event_id=1, occurrence="11 jan", start_time="+2 hours")
    calendar.update_event(event_id=1, scope="all", start_time="30 minutes later")
    assert starts(calendar, limit=3) == ["01-04T09:30", "01-11T11:30", "01-18T09:30"]
    calendar.update_event(event_id=1, occurrence="18 jan", scope="following", start_time="+1 day")
    assert starts(calendar) == ["01-04T09:30", "01-11T11:30", "01-19T09:30", "01-26T09:30"]


@pytest.mark.parametrize("change", [{"start_time": "+1 week", "occurrence": "4 jan"}, {"start_time": "+1 week at 3pm"}])
def test_a_distance_moves_a_series_to_days_that_it_has_already(calendar, change):
    calendar.create_event(title="a", start_time="today 9am", recurrence="weekly")
    calendar.update_event(event_id=1, scope="all", **change)
    assert starts(calendar)[0][:5] == "01-11"


@pytest.mark.parametrize("end", ["11", "+1 hour"])
@pytest.mark.parametrize("zone", [{}, BERLIN])
def test_an_end_for_a_whole_series_is_not_measured_on_an_occurrence_that_was_moved(calendar, zone, end):
    calendar.create_event(**{"title": "a", **zone}, start_time="tomorrow 9am ET", recurrence="weekly")
    calendar.update_event(event_id=1, occurrence="tomorrow", start_time="7:30-8am")
    assert span(calendar.update_event(event_id=1, scope="all", end_time=end)) == "01-05T09:00 01-05T11:00"


def test_an_end_before_the_start_is_told_on_the_users_clock(calendar):
    calendar.create_event(**BERLIN, start_time="tomorrow 15:00")
    assert refusal(calendar, "update_event", event_id=1, end_time="8am")["error"].endswith("Tue 5 Jan 2027 09:00.")


def test_a_series_that_is_moved_stays_in_its_zone(calendar):
    # It began in a week when Berlin was only five hours ahead.
    calendar.create_event(**BERLIN, start_time="2026-10-27 15:00", recurrence="every tuesday")
    assert calendar.update_event(event_id=1, scope="all", start_time="10:00")["data"]["timezone"] == "Europe/Berlin"
    assert starts(calendar, limit=1) + starts(calendar, "15 mar", 1) == ["01-05T10:00", "03-16T11:00"]
    calendar.update_event(event_id=1, scope="all", recurrence="every tuesday at 11")
    calendar.update_event(event_id=1, occurrence="2027-01-12T11:00", start_time="1")
    assert starts(calendar, limit=3) == ["01-05T11:00", "01-12T13:00", "01-19T11:00"]


@pytest.mark.parametrize("scope", [{"scope": "all"}, {"scope": "following", "occurrence": "7 jan"}])
@pytest.mark.parametrize("rule", ["every weekday until 31 jan", "daily", "every 2 weeks on mon, thu, fri and sun"])
def test_a_series_keeps_the_users_days_when_it_moves_past_its_own_midnight(calendar, rule, scope):
    calendar.create_event(**BERLIN, start_time="today 15:00", recurrence=rule)
    calendar.delete_event(event_id=1, occurrence="8 jan")
    days = [each[:5] for each in starts(calendar, "7 jan", 18)]
    result = calendar.update_event(event_id=1, start_time="8pm", **scope)
    assert starts(calendar, "7 jan", 18) == [f"{day}T20:00" for day in days]
    assert (result["data"]["timezone"], result.get("warnings")) == ("Europe/Berlin", None)


def test_a_drag_past_the_series_own_midnight_keeps_the_users_days(calendar):
    calendar.create_event(**BERLIN, start_time="today 15:00", recurrence="every mon and tue")
    dropped = {"start_time": "2027-01-05T20:00:00-05:00", "end_time": "2027-01-05T21:00:00-05:00"}
    calendar.update_event(event_id=1, occurrence="2027-01-05T09:00:00-05:00", scope="all", **dropped)
    assert starts(calendar) == ["01-04T20:00", "01-05T20:00", "01-11T20:00", "01-12T20:00"]


@pytest.mark.parametrize("rule", ["every tuesday at 8pm", "every day at 9am and 5pm"])
def test_days_and_times_that_the_series_zone_would_turn_into_others_are_refused(calendar, rule):
    calendar.create_event(**BERLIN, start_time="tomorrow 15:00", recurrence="weekly")
    assert refusal(calendar, "update_event", event_id=1, scope="all", recurrence=rule)["reason"] == "zone_needed"


@pytest.mark.parametrize(
    "words",
    [
        {"start_time": "today", "recurrence": "every tuesday at 9am Tokyo time"},
        {"start_time": "tomorrow 9am JST", "recurrence": "every tuesday"},
        {"start_time": "today", "recurrence": "every tuesday at 9am UTC+9"},
    ],
)
def test_a_new_series_follows_the_clock_that_was_named(calendar, words):
    calendar.create_event(title="a", **words)
    assert starts(calendar, limit=1) + starts(calendar, "15 mar", 1) == ["01-04T19:00", "03-15T20:00"]


def test_an_end_that_is_only_an_hour_counts_from_the_start(calendar):
    for start, end, meant in (
        ("april 3 7pm", "9", "04-03T19:00 04-03T21:00"),
        ("april 3 5pm", "7", "04-03T17:00 04-03T19:00"),
        ("april 3 10pm", "1", "04-03T22:00 04-04T01:00"),
        ("april 3 7am", "8:30", "04-03T07:00 04-03T08:30"),
        ("april 3 10am PT", "11", "04-03T13:00 04-03T14:00"),
        ("feb 6 8-5", None, "02-06T08:00 02-06T17:00"),
        ("2027-02-06 5:30:00", None, "02-06T05:30 02-06T06:30"),
    ):
        assert span(calendar.create_event(title="a", start_time=start, end_time=end, busy=False)) == meant
    assert refusal(calendar, "create_event", title="a", start_time="22:00", end_time="10:30")["field"] == "end_time"
    calendar.create_event(title="b", start_time="5pm", recurrence="daily")
    assert span(calendar.update_event(event_id=8, scope="all", end_time="7")) == "01-04T17:00 01-04T19:00"


def test_a_move_by_a_day_keeps_the_time(calendar):
    calendar.create_event(title="a", start_time="friday 3pm")
    assert span(calendar.update_event(event_id=1, start_time="the day before")) == "01-07T15:00 01-07T16:00"
    assert span(calendar.update_event(event_id=1, start_time="same time tomorrow")) == "01-05T15:00 01-05T16:00"


def test_a_span_across_a_clock_change_names_both_clocks(calendar):
    assert "01:30 EDT to 01:30 EST" in calendar.create_event(title="a", start_time="nov 7 1:30am")["message"]


@pytest.mark.parametrize("scope", ["this", "following", "all"])
@pytest.mark.parametrize(
    ("first", "occurrence", "text", "meant"),
    [
        ("2027-08-02", "2027-08-16", "tuesday", "08-17T15:00"),
        ("2027-08-02", "2027-08-16", "tuesday 4-5pm", "08-17T16:00"),
        ("2027-08-02", "2027-08-16", "4pm tuesday", "08-17T16:00"),
        ("2027-08-02", "2027-08-16", "tuesday morning", "08-17T09:00"),
        ("2027-08-02", "2027-08-16", "tuesday same time", "08-17T15:00"),
        ("2027-01-06", "next wednesday", "thursday", "01-14T15:00"),
        ("2027-01-06", "wednesday", "thursday", "01-07T15:00"),
        ("2027-01-04", "next monday", "sunday", "01-10T15:00"),
        ("2027-10-06", "oct 13", "4pm", "10-13T16:00"),
    ],
)
def test_a_weekday_is_the_one_beside_the_occurrence(calendar, scope, first, occurrence, text, meant):
    calendar.create_event(title="Class", start_time=f"{first}T15:00", recurrence="weekly 4 times")
    calendar.update_event(event_id=1, occurrence=occurrence, scope=scope, start_time=text)
    assert meant in starts(calendar, "2027-01-01")
    assert scope != "all" or all(each.endswith(meant[5:]) for each in starts(calendar, "2027-01-01"))


def test_a_date_with_no_year_stays_near_the_event(calendar):
    for was, text, meant in (
        ("2026-12-29", "dec 30", "2026-12-30"),
        ("2028-03-03", "march 5", "2028-03-05"),
        ("2026-12-29", "next dec 30", "2027-12-30"),
        ("2026-12-29", "dec 30 2027", "2027-12-30"),
        ("2026-12-29", "nov 20", "2027-11-20"),
        ("2026-01-10", "jan 15", "2027-01-15"),
        ("2028-01-10", "end of month", "2027-01-31"),
        ("2026-11-03", "tuesday", "2027-01-05"),
    ):
        event_id = calendar.create_event(title="Visit", start_time=was)["data"]["id"]
        assert calendar.update_event(event_id=event_id, start_time=text)["data"]["start_time"] == meant, text


def test_an_occurrence_with_no_year_looks_back_once_its_series_has_begun(calendar):
    calendar.create_event(title="Walk", start_time="2026-12-01T09:00", recurrence="daily")
    later = calendar.update_event(event_id=1, occurrence="today", scope="following", title="Run")["data"]["id"]
    calendar.delete_event(event_id=later, occurrence="dec 30", scope="following")
    assert starts(calendar, "2026-12-29") == ["12-29T09:00"]
    moved = calendar.create_event(title="Gym", start_time="2027-01-06T09:00", recurrence="weekly")["data"]["id"]
    calendar.update_event(event_id=moved, occurrence="jan 6", start_time="2027-01-02T09:00")
    assert calendar.update_event(event_id=moved, occurrence="jan 2", title="Swim")["diff"]


def test_soon_after_midnight_tonight_is_this_night(calendar):
    calendar.time.now = calendar.time.now.replace(hour=0, minute=20)
    assert span(calendar.create_event(title="Stars", start_time="tonight at 1")) == "01-04T01:00 01-04T02:00"
    assert span(calendar.create_event(title="Film", start_time="tonight at 9")) == "01-04T21:00 01-04T22:00"


def test_a_new_event_says_that_its_time_today_is_past(calendar):
    assert calendar.create_event(title="Run", start_time="6am")["warnings"] == ["Mon 4 Jan 2027 06:00 is already past."]
    assert "warnings" not in calendar.create_event(title="Tea", start_time="4pm")

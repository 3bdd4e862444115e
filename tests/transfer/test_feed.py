import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.tz import tzical
from hypothesis import given, settings
from hypothesis import strategies as st
from icalendar import Calendar

from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import Settings
from tests.support.http import request
from tests.support.stack import running_stack
from tests.transfer.samples import counts, event, ics, in_2027, seen_by_others_in_2027

FULL, READ, FEED = "full-token-0123456789", "read-token-0123456789", "feed-token-0123456789"


def fetch(client, path=None, method="GET", **headers):
    path = path or f"/calendar.ics?token={Settings(token=FULL).feed_secret}"
    with client.open(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()}) as reply:
        return reply.status_code, reply.headers, reply.read()


def test_the_feed_shows_others_what_dayloom_shows(user):
    weekly = {"start_time": "2027-03-08 15:00", "timezone": "Europe/Berlin", "recurrence": "FREQ=WEEKLY;UNTIL=20270405"}
    series = user.call("create_event", title="Team; weekly, 会議" * 9, **weekly)["id"]
    user.call("update_event", event_id=series, occurrence="2027-03-15", start_time="2027-03-16", clear=["time"])
    user.call("delete_event", event_id=series, occurrence="2027-03-22")
    user.call("create_event", title="Due: rent", start_time="2027-02-01", source_key="mirror:1")
    user.call("delete_event", event_id=user.call("create_event", title="Gone", start_time="2027-02-02")["id"])

    status, headers, body = fetch(user.client)

    assert (status, headers["Content-Type"]) == (200, "text/calendar; charset=utf-8")
    assert seen_by_others_in_2027(body) == in_2027(user)
    assert len(in_2027(user)) == 5
    assert max(map(len, body.split(b"\r\n"))) <= 75


def test_an_exception_that_icalendar_cannot_tell_is_no_change(user):
    series = user.call("create_event", title="A", start_time="2027-01-05", recurrence="daily")["id"]
    user.call("update_event", event_id=series, occurrence="2027-01-06", timezone="Europe/London")
    assert counts(user.imports(user.exports("calendar", "ics"))) == (0, 0, 1, 0)


def test_the_etag_changes_with_the_calendar_and_with_a_restore(user):
    user.run("backup", "empty.zip")
    tags = [fetch(user.client)[1]["ETag"]]
    assert fetch(user.client, If_None_Match=f'"other", W/{tags[0]}')[::2] == (304, b"")
    assert fetch(user.client, method="HEAD")[1]["ETag"] == tags[0]

    user.call("create_event", title="A", start_time="2027-01-05")
    status, headers, _ = fetch(user.client, If_None_Match=tags[0])
    user.run("restore", "empty.zip", "--replace")

    assert status == 200
    assert len({tags[0], headers["ETag"], fetch(user.client)[1]["ETag"]}) == 3


@pytest.mark.parametrize("name", ["America/New_York", "Australia/Lord_Howe", "Asia/Jerusalem", "Asia/Kolkata"])
def test_a_vtimezone_changes_its_clocks_when_the_zone_does(user, name):
    user.call("create_event", title="A", start_time="2005-01-05 09:00", timezone=name, recurrence="yearly")
    defined, zone = (
        tzical(io.StringIO(fetch(user.client)[2].decode().partition("BEGIN:VEVENT")[0])).get(),
        ZoneInfo(name),
    )

    for year in (2005, 2027, 2150):
        days = [datetime(year, 1, 1, tzinfo=UTC) + timedelta(days=number) for number in range(365)]
        changing = [day for day in days if day.astimezone(zone).dst() != (day + timedelta(1)).astimezone(zone).dst()]
        for moment in [*days[::30], *(day + timedelta(minutes=30 * step) for day in changing for step in range(48))]:
            local = moment.astimezone(zone)
            assert local.replace(tzinfo=defined).utcoffset() == local.utcoffset(), local


@settings(max_examples=5)
@given(st.lists(st.text('\\;,:"^nN\n é<@>', min_size=1, max_size=9).filter(str.strip), min_size=4, max_size=4))
def test_text_stays_text_in_icalendar(user, texts):
    user.wipe("calendar")
    for text in [*texts, "\\: C:\\New", "a\nEND:VEVENT\nBEGIN:VEVENT"]:
        given = {"title": text, "description": text, "location": text, "attendees": [text.strip(), "a <b@c.d>"]}
        user.call("create_event", start_time="2027-01-05", **given)
    before, path = user.contents("calendar"), user.exports("calendar", "ics")

    assert counts(user.imports(path)) == (0, 0, 6, 0)
    user.wipe("calendar")
    user.imports(path)
    assert user.contents("calendar") == before


def test_only_the_feed_token_opens_the_feed_and_it_opens_nothing_else(tmp_path, caplog, user_of):
    caplog.set_level("INFO")
    with running_stack(tmp_path / "data", token=FULL, read_token=READ, feed_token=FEED) as stack:
        gateway = stack.address("gateway")
        assert request(f"{gateway}/calendar.ics?token={FEED}").status == 200
        for path in ("/calendar.ics", f"/calendar.ics?token={FULL}", f"/admin/calendar/get_feed?token={FEED}"):
            assert request(gateway + path, token=None).status == 401
        assert fetch(stack.client, "/calendar.ics")[0] == 401
        assert fetch(GatewayClient(stack.url, FEED), "/admin/calendar/export_records", "POST")[0] == 401
        assert fetch(GatewayClient(stack.url, READ), "/admin/calendar/back_up", "POST")[0] == 403
        assert user_of(stack).imports("a.md", "Text")["created"] == 1
    assert FEED not in caplog.text


def test_sequence_rises_with_each_change_and_does_not_outdate_the_source(user):
    def sequences():
        return [each["SEQUENCE"] for each in Calendar.from_ical(fetch(user.client)[2]).events]

    source = ics(event("DTSTART:20270112T140000Z|RRULE:FREQ=DAILY|SEQUENCE:3"))
    user.imports("a.ics", source)
    seen, series = [sequences()], user.titled("calendar", series=True)["A"]["id"]
    for change in ({"scope": "all", "location": "Here"}, {"occurrence": "2027-01-13", "shift_minutes": 5}):
        user.call("update_event", event_id=series, **change)
        seen.append(sequences())
    assert seen == [[3], [4], [5, 5]]

    edited = user.exports("calendar", "ics").read_text().replace("SUMMARY:A", "SUMMARY:A too")
    assert counts(user.imports("edited.ics", edited)) == (0, 1, 0, 0)
    assert counts(user.imports("a.ics", source.replace("SEQUENCE:3", "SEQUENCE:4"))) == (0, 1, 0, 0)

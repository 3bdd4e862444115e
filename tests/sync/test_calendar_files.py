"""Calendar files by address, such as Google's secret one."""

import gzip
import json
from dataclasses import replace

import pytest

from tests.support.caldav import Proxy, reply
from tests.sync.samples import NOTHING, SERIES, Counts, item, todo, vevent
from tests.transfer.samples import in_2027, seen_by_others_in_2027

SECRET = "/private-0123456789abcdef/basic"


def days(*titles, uids=""):
    return item(*(vevent(uids + each, each, f"DTSTART;VALUE=DATE:202702{ord(each[0]) % 28 + 1:02}") for each in titles))


def publish(user, text, etag='"1"'):
    def answer(seen, _):
        if seen.method != "GET":
            return reply(405)
        return reply(304) if seen.headers.get("If-None-Match") == etag else reply(200, text, ETag=etag)

    user.proxy.answer = answer


@pytest.fixture
def follower(user):
    publish(user, days("A", "B", "C"))
    user.run("sync", "add", "Public holidays", user.proxy.url + SECRET)
    assert user.sync() == Counts(pulled=3)
    return user


def test_it_is_a_read_only_calendar_that_stays_fresh(follower):
    assert follower.client.result("delete_event", {"event_id": 1})["code"] == "forbidden"
    assert follower.sync() == NOTHING
    assert follower.proxy.seen[-1].headers["If-None-Match"] == '"1"'
    publish(follower, days("A", "C", "D").replace("SUMMARY:C", "SUMMARY:C2").replace("20270101T", "20270104T"), '"2"')

    assert follower.sync() == Counts(pulled=3)

    assert sorted(follower.events(calendar=["public holidays"])) == ["A", "C2", "D"]


def test_new_uids_for_the_same_events_double_nothing(follower):
    for number in "23":
        publish(follower, days("A", "B", "C", uids=number), f'"{number}"')
        assert follower.sync() == NOTHING


def test_a_series_with_its_zone_and_exceptions(user):
    publish(user, "\ufeff" + SERIES)
    user.run("sync", "add", "Work", f"{user.proxy.url}/work.ics")
    user.sync()
    assert in_2027(user) == seen_by_others_in_2027(SERIES)


def test_whole_days_that_end_in_utc_are_read_by_the_files_zone(user):
    london = (
        "BEGIN:VTIMEZONE|TZID:GMT Standard Time|BEGIN:STANDARD|DTSTART:16010101T020000|TZOFFSETFROM:+0100"
        "|TZOFFSETTO:+0000|RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10|END:STANDARD|BEGIN:DAYLIGHT|DTSTART:16010101T010000"
        "|TZOFFSETFROM:+0000|TZOFFSETTO:+0100|RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3|END:DAYLIGHT|END:VTIMEZONE"
    )
    text = item(london, vevent("a", "Bins", "DTSTART;VALUE=DATE:20270603|RRULE:FREQ=WEEKLY;UNTIL=20270616T230000Z"))
    publish(user, text)
    user.run("sync", "add", "Work", f"{user.proxy.url}/work.ics")
    user.sync()
    user.imports("a.ics", text, "--calendar", "Imported")
    assert [each["recurrence"] for each in user.listed("calendar", series=True)] == ["FREQ=WEEKLY;UNTIL=20270616"] * 2


def test_a_change_of_only_the_files_zone_moves_its_events(user):
    for zone in ("Europe/Berlin", "Europe/London"):
        publish(user, item(f"X-WR-TIMEZONE:{zone}", vevent("a", "A", "DTSTART:20270201T150000")), f'"{zone}"')
        user.run("sync", "add", "Work", f"{user.proxy.url}/work.ics")
        user.sync()
    assert user.events()["A"]["start_time"] == "2027-02-01T10:00:00-05:00"


def test_events_that_share_a_uid_all_come_in_and_stay_the_same_records(user):
    def listed():
        return {each["id"]: (each["title"], each["start_time"][8:10]) for each in user.listed("calendar")}

    lessons = [("189", "Singing", 4), ("189", "Singing", 5), ("189", "Singing", 6), ("0", "Maths", 8), ("0", "Art", 9)]
    events = [vevent(uid, title, f"DTSTART:2027020{day}T150000Z") for uid, title, day in lessons]
    publish(user, item(*events))
    user.run("sync", "add", "School", user.proxy.url + SECRET)
    assert user.sync() == Counts(pulled=5)
    before = listed()
    exported = json.loads(user.exports("calendar", "json").read_text("utf-8"))["records"]
    user.imports("a.ics", item(*events), "--calendar", "Imported")
    imported = json.loads(user.exports("calendar", "json").read_text("utf-8"))["records"]
    assert {each["uid"].removesuffix("#copy-1") for each in imported} == {each["uid"] for each in exported}
    publish(user, item(*reversed(events)).replace("0205T", "0207T").replace("Maths", "Algebra"), '"2"')

    assert user.sync() == Counts(pulled=2)

    edits = {("Singing", "05"): ("Singing", "07"), ("Maths", "08"): ("Algebra", "08")}
    assert listed().items() >= {key: edits.get(each, each) for key, each in before.items()}.items()


def test_imported_events_with_no_uid_are_taken_over(user):
    lessons = ["DTSTART;TZID=Europe/Paris:20270204T150000|LOCATION:" + room for room in "AB"]
    starts = [*lessons, "DTSTART;VALUE=DATE:20270205", "DTSTART:20270206T090000|RRULE:FREQ=DAILY;COUNT=2"]
    text = item(*(vevent("none", "Singing", each) for each in starts)).replace("UID:none\r\n", "")
    assert "UID" not in text
    user.imports("a.ics", text)
    publish(user, text)
    for _ in range(2):
        user.run("sync", "add", "School", user.proxy.url + SECRET)
        user.sync()
        found = sorted((each["id"], each["calendar"]) for each in user.listed("calendar", series=True))
        assert found == [(number, "School") for number in (1, 2, 3, 4)]
        user.run("sync", "remove", "School")


def test_its_tasks_are_a_read_only_project_and_it_makes_only_what_it_needs(follower):
    def places():
        return [(each["calendar"], each["project"]) for one in states() for each in one["collections"]]

    def states():
        return json.loads(follower.run("sync", "list", "--json"))

    with Proxy() as board:
        board.answer = lambda *_: reply(200, todo("Buy paint", "DUE:20270225T220000Z"))
        follower.run("sync", "add", "Trello", f"{board.url}/a.ics")
        assert follower.sync() == Counts(pulled=1)
        assert places() == [("Public holidays", None), (None, "Trello")]
        assert follower.client.result("complete_task", {"task_id": 1})["code"] == "forbidden"
        publish(follower, days("A", "B", "C") + todo("Flag", uid="A"), '"2"')

        assert follower.sync() == Counts(pulled=1)

    projects = {title: each["project"] for title, each in follower.tasks().items()}
    assert (projects, len(follower.events())) == ({"Buy paint": "Trello", "Flag": "Public holidays"}, 3)


def test_a_file_on_a_host_whose_server_wants_a_password(user):
    def answer(seen, _):
        if seen.path != SECRET:
            return reply(401, WWW_Authenticate="Basic")
        return reply(200, days("A")) if seen.method == "GET" else reply(405)

    user.proxy.answer = answer
    user.run("sync", "add", "Work", user.proxy.url + SECRET)
    assert user.sync() == Counts(pulled=1)


def test_a_file_behind_digest_sign_in(user):
    ask = reply(401, WWW_Authenticate='Digest realm="a", qop="auth", nonce="b"')
    user.proxy.answer = lambda seen, _: reply(200, days("A")) if "Digest" in str(seen.headers) else ask
    user.add(path="/work.ics")
    assert user.sync() == Counts(pulled=1)


@pytest.mark.parametrize(
    ("answer", "sentence"),
    [
        (reply(200, "<html>Sign in</html>"), "not an iCalendar file"),
        (reply(200, days("A", "B", "C")[:200]), "cut short"),
        (reply(200, ""), "not an iCalendar file"),
        (reply(404), "address has changed"),
        (replace(reply(200, Content_Encoding="gzip"), body=gzip.compress(b"\n" * 101 * 2**20, 1)), "limit of 100 MiB"),
    ],
    ids=["page", "cut", "nothing", "missing", "large"],
)
def test_a_bad_download_changes_nothing_and_shows_no_secret(follower, caplog, answer, sentence):
    follower.proxy.answer = lambda *_: answer
    follower.sync(code=1)
    said = follower.run("sync", "list") + follower.run("status") + follower.run("sync", "list", "--json") + caplog.text
    assert (sentence in said, SECRET in said, len(follower.events())) == (True, False, 3)


def test_a_file_with_no_events_empties_nothing_unasked(follower):
    publish(follower, item(), '"2"')
    assert follower.sync() == follower.sync() == Counts(held=3)
    publish(follower, days("A", "B", "C"), '"3"')
    assert follower.sync() == NOTHING


def test_it_keeps_its_calendar_through_a_new_address_a_restore_and_being_added_again(follower):
    follower.run("backup", follower.folder / "backup.zip")
    publish(follower, days("A", "B", "C", "D"))
    follower.run("sync", "add", "public holidays", f"{follower.proxy.url}/new.ics")
    assert follower.sync() == Counts(pulled=1)
    follower.run("restore", follower.folder / "backup.zip", "--replace")
    assert follower.sync() == Counts(pulled=1)
    follower.run("sync", "remove", "public holidays")
    publish(follower, days("A", "B", "D"), '"2"')
    follower.run("sync", "add", "Public holidays", follower.proxy.url + SECRET)

    assert follower.sync() == Counts(held=1)

    follower.sync("--release")
    assert sorted(follower.events(calendar=["Public holidays"])) == ["A", "B", "D"]


def test_a_followed_file_that_is_named_after_an_address_tells_what_was_declined(user):
    text = item(vevent("a", "Demo", "DTSTART:20270112T140000Z|ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.org"))
    publish(user, text.replace("VERSION:2.0", "VERSION:2.0\r\nX-WR-CALNAME:me@example.org"))
    user.run("sync", "add", "Google", user.proxy.url + SECRET)
    user.sync()
    assert user.events()["Demo"]["declined"]
    assert "me@example.org declined" in user.account()["warnings"][0]["reason"]

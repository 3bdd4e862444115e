"""Events make the round trip to the stand-in for Google, and only what changed is written."""

import pytest

from tests.support.caldav import reply
from tests.support.http import request
from tests.sync.faults import losing_answer
from tests.sync.google import at, dates_here
from tests.sync.samples import NOTHING, Counts, meeting

WEEKLY = ["RRULE:FREQ=WEEKLY;COUNT=6"]
MEET = "https://meet.google.com/abc-defg-hij"


@pytest.fixture
def user(google_user):
    google_user.add()
    return google_user


def create(user, title="Plan", **fields):
    own = {"start_time": "2027-01-12 09:00", "calendar": user.phone.user, "allow_overlap": True}
    return user.person("create_event", title=title, **own | fields)["data"]["id"]


def in_step(user, *calendars):
    assert (user.sync().is_settled, user.account()["refused"], user.account()["warnings"]) == (True, [], [])
    assert dates_here(user) == user.phone.dates(*calendars)
    user.phone.writes()
    assert (user.sync(), user.phone.writes()) == (NOTHING, [])


def test_what_google_has_comes_in(user):
    phone, overrides = user.phone, [{"method": "popup", "minutes": 5}, {"method": "email", "minutes": 60}]
    phone.add("Flight", at("01-12T18:00", "Europe/Berlin"), at("01-12T15:00"), description="a, b;\n<b>c</b>")
    phone.add("Trip", "01-14", "01-16", transparency="transparent", reminders={"useDefault": False})
    meet = {"conferenceData": {"createRequest": {"requestId": "1"}}}
    call = phone.add("Call", reminders={"useDefault": False, "overrides": overrides})
    link = phone.api("PATCH", f"calendars/primary/events/{call}", meet, conferenceDataVersion=1)["hangoutLink"]
    team = phone.add("Team", recurrence=[*WEEKLY, "EXDATE:20270209T090000"])
    phone.patch(f"{team}_20270119T140000Z", summary="Demo", start=at("01-20T11:00"), end=at("01-20T12:00"))
    phone.api("DELETE", f"calendars/primary/events/{team}_20270126T140000Z")
    in_step(user)
    shown = ("start_time", "end_time", "timezone", "busy", "remind_minutes", "url", "description")
    events = {title: user.call("get_event", event_id=each["id"]) for title, each in user.events().items()}
    assert [events["Flight"][each] for each in shown] == [
        *("2027-01-12T12:00:00-05:00", "2027-01-12T15:00:00-05:00", "Europe/Berlin"),
        *(True, [30], None, "a, b;\n<b>c</b>"),
    ]
    assert [events["Trip"][each] for each in ("start_time", "end_time", "busy", "remind_minutes")] == [
        *("2027-01-14", "2027-01-15", False, [-1])
    ]
    assert (events["Call"]["remind_minutes"], events["Call"]["url"]) == ([5], link)
    phone.account.entry("primary")["defaultReminders"] = [{"method": "popup", "minutes": 10}]
    in_step(user)
    assert user.events()["Flight"]["remind_minutes"] == [10]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"start_time": "2027-01-12", "end_time": "2027-01-13"},
        {"start_time": "2027-01-12", "remind_minutes": [0, 1440], "recurrence": "FREQ=YEARLY;COUNT=1"},
        {"remind_minutes": [-1], "timezone": "UTC", "busy": False, "duration_minutes": 5},
        {"remind_minutes": [30, 100_000], "timezone": "Asia/Kolkata", "location": "Ünï, \\N;"},
        {"url": "https://example.org/a?b=c,d;e", "description": "Agenda"},
        {"url": MEET, "attendees": ["Bo <bo@elsewhere.test>", "Dee"]},
        {"start_time": "2027-01-30 09:00", "recurrence": "FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1;COUNT=4"},
    ],
)
def test_an_event_made_here_reads_the_same_from_google(user, another, fields):
    event_id = create(user, **fields)
    in_step(user)
    (row,) = user.phone.rows()
    assert (row.get("hangoutLink") == MEET, "attendees" in row, user.phone.google.mails) == (
        MEET in str(fields),
        False,
        [],
    )
    other = another(user)
    other.add()
    other.sync()
    ours, theirs = (each.call("get_event", event_id=event_id) for each in (user, other))
    for each in (ours, theirs):
        each["attendees"], each["remind_minutes"] = sorted(each["attendees"]), sorted(each["remind_minutes"])
    assert {name for name in ours if ours[name] != theirs[name]} <= {
        "updated_by",
        "created_by",
        "version",
        "created_at",
        "updated_at",
    }
    assert ours["version"] <= 2


def test_only_what_changed_is_written_with_the_etag(user):
    unknown = {"colorId": "5", "extendedProperties": {"private": {"app": "1"}}, "visibility": "private"}
    user.phone.add("Plan", description="<p>Hi</p>", **unknown)
    in_step(user)
    (before,) = user.phone.rows()
    user.person("update_event", event_id=1, location="Hall")
    user.proxy.seen.clear()
    assert (user.sync().pushed, user.phone.writes()) == (1, [("PATCH", {"location": "Hall"})])
    assert [each.headers["If-Match"] for each in user.proxy.seen if each.method == "PATCH"] == [before["etag"]]

    def phone_is_first(seen, forward):
        if seen.method == "PATCH" and user.phone.rows()[0]["summary"] == "Plan":
            user.phone.patch(before["id"], summary="Theirs")
        return forward()

    user.proxy.answer = phone_is_first
    user.person("update_event", event_id=1, shift_minutes=30)
    in_step(user)
    (after,) = user.phone.rows()
    assert (after["summary"], after["start"]["dateTime"]) == ("Theirs", "2027-01-12T15:30:00+01:00")
    assert {name: after[name] for name in unknown} == unknown


@pytest.mark.parametrize(
    "made", [pytest.param("here", marks=pytest.mark.slow), pytest.param("there", marks=pytest.mark.slow), "split there"]
)
def test_each_write_to_a_series_and_its_undo(google_user, made):
    user, phone = google_user, google_user.phone
    work = phone.account.make("Work")
    user.add()
    if made == "here":
        create(user, recurrence="FREQ=WEEKLY;COUNT=6")
    else:
        key = phone.add("Plan", recurrence=WEEKLY, colorId="5")
    if made == "split there":
        phone.account.split("primary", key, at("01-26T09:00"), location="Annex")
    in_step(user)
    user.person("update_event", event_id=1, occurrence="2027-02-02", title="Demo", shift_minutes=60)
    user.person("delete_event", event_id=1, occurrence="2027-02-09")
    in_step(user)
    one, later = {"occurrence": "2027-01-19"}, {"occurrence": "2027-02-02", "scope": "following"}
    whole = [{"location": "Hall"}, {"shift_minutes": 90}, {"duration_minutes": 20}, {"remind_minutes": [5]}]
    whole += [{"calendar": "Work"}, {"timezone": "Europe/Paris"}, {"recurrence": "FREQ=WEEKLY;COUNT=9"}]
    writes = [("update_event", {**each, "scope": "all"}) for each in [*whole, {"clear": ["recurrence"]}]]
    writes += [("update_event", {**each, "shift_minutes": 30}) for each in (one, later)]
    writes += [("delete_event", each) for each in (one, later, {"scope": "all"})]
    for tool, arguments in writes:
        (undo,) = user.person(tool, event_id=1, **arguments)["undo"]
        in_step(user, "primary", work)
        assert made == "here" or {each.get("colorId") for each in phone.rows()} <= {"5"}, arguments
        user.person(undo["tool"], **undo["arguments"])
        in_step(user, "primary", work)
    assert [title for _, title, _ in phone.dates()] == ["Plan", "Plan", "Plan", "Demo", "Plan"]


@pytest.mark.parametrize("method", ["POST", "PATCH", "DELETE"])
def test_a_lost_answer_doubles_and_drops_nothing(user, method):
    def lose_each_answer():
        user.proxy.answer = losing_answer(method)
        for _ in range(3):
            user.command("run", "sync")
        user.proxy.answer = user.proxy.pass_on
        in_step(user)

    user.sync()
    create(user, recurrence="FREQ=WEEKLY;COUNT=4")
    user.person("update_event", event_id=1, occurrence="2027-01-19", title="Demo")
    lose_each_answer()
    user.person("update_event", event_id=1, scope="all", location="Hall")
    user.person("delete_event", event_id=1, occurrence="2027-01-26")
    lose_each_answer()
    assert [each[1:] for each in user.phone.dates()] == [("Plan", "Hall"), ("Demo", "Hall"), ("Plan", "Hall")]


def test_other_apps_properties_go_with_a_split_and_a_move(google_user):
    user, phone, others = google_user, google_user.phone, {"shared": {"room": "7"}, "private": {"app": "1"}}
    work = phone.account.make("Work")
    phone.add("Plan", recurrence=WEEKLY, extendedProperties=others)
    user.add()
    user.sync()
    user.person("update_event", event_id=1, occurrence="2027-02-02", scope="following", title="Later")
    user.sync()
    user.person("update_event", event_id=1, scope="all", calendar="Work")
    in_step(user, work)
    found = [each["extendedProperties"] for each in phone.rows(work)]
    assert [(each["shared"], each["private"]["app"]) for each in found] == [({"room": "7"}, "1")] * 2
    feed = request(user.stack.address("gateway") + user.stack.feed_path()).body
    assert (b"Plan" in feed, b"extendedProp" in feed) == (True, False)


@pytest.mark.parametrize("method", ["POST", "PATCH"])
def test_a_move_that_is_cut_off_keeps_what_google_leaves_behind(google_user, method):
    user, phone = google_user, google_user.phone
    work = phone.account.make("Work")
    key = phone.add("Plan", recurrence=WEEKLY, extendedProperties={"private": {"app": "1"}})
    user.add()
    user.sync()
    user.person("update_event", event_id=1, scope="all", remind_minutes=[5], attendees=["Dee"])
    user.person("update_event", event_id=1, occurrence="2027-01-19", title="Demo", remind_minutes=[9])
    user.sync()
    user.person("update_event", event_id=1, scope="all", calendar="Work")
    user.proxy.answer = losing_answer(method)
    user.sync(code=1)
    user.proxy.answer = user.proxy.pass_on
    phone.patch(f"{key}_20270126T140000Z", work, summary="Theirs")
    in_step(user, work)
    dates = [(each["title"], each["remind_minutes"], each["attendees"]) for each in user.listed("calendar")]
    assert dates[:3] == [("Plan", [5], ["Dee"]), ("Demo", [9], ["Dee"]), ("Theirs", [5], ["Dee"])]
    assert {each["extendedProperties"]["private"]["app"] for each in phone.rows(work)} == {"1"}


def test_a_deleted_event_comes_back_even_after_googles_trash_is_emptied(user):
    user.phone.add("Theirs")
    create(user)
    in_step(user)
    for _ in range(2):
        undos = [user.person("delete_event", event_id=each)["undo"][0] for each in (1, 2)]
        in_step(user)
        user.phone.account.empty_trash("primary")
        for each in undos:
            user.person(each["tool"], **each["arguments"])
        in_step(user)
    assert sorted(each["id"] for each in user.events().values()) == [1, 2]


def test_googles_own_types_are_never_written_as_it_forbids(google_user):
    user, seed, times = (
        google_user,
        google_user.phone.account.seed,
        {"start": at("01-12T09:00"), "end": at("01-12T10:00")},
    )
    user.phone.account.make("Work")
    day, free = {"start": at("01-13"), "end": at("01-14")}, {"transparency": "transparent"}
    yearly = {"recurrence": ["RRULE:FREQ=YEARLY"], "visibility": "private", "birthdayProperties": {"type": "birthday"}}
    declining = {"autoDeclineMode": "declineAllConflictingInvitations"}
    seed("primary", summary="birthday", eventType="birthday", **day, **free, **yearly)
    seed("primary", summary="gmail", eventType="fromGmail", **times, attendees=[{"email": user.phone.user}])
    seed("primary", summary="focus", eventType="focusTime", focusTimeProperties={"chatStatus": "available"}, **times)
    seed("primary", summary="away", eventType="outOfOffice", outOfOfficeProperties=declining, **times)
    place = {"workingLocationProperties": {"type": "homeOffice"}, "visibility": "public"}
    seed("primary", summary="home", eventType="workingLocation", **day, **free, **place)
    user.add()
    user.sync()
    events = user.events()
    assert {title for title, each in events.items() if each["busy"]} == {"gmail", "focus", "away"}
    changes = [{"title": "New"}, {"remind_minutes": [900]}, {"location": "Hall"}, {"calendar": "Work"}]
    changes += [{"start_time": "2027-01-20 11:00"}, {"start_time": "2027-01-21"}, {"busy": False}, {"busy": True}]
    refused = dict.fromkeys(events, "")
    for title, event in events.items():
        for change in (each | {"occurrence": "2027-01-13"} if title == "birthday" else each for each in changes):
            result = user.client.result(
                "update_event", {"event_id": event["id"], "scope": "all", "allow_overlap": True, **change}
            )
            refused[title] += "." if result["success"] else {"google_forbids": "x"}[result["reason"]]
            assert (user.sync().is_settled, user.account()["refused"]) == (True, []), (title, change)
    assert refused == {
        "birthday": "..xxxx.x",
        "gmail": "x.xxxx..",
        "focus": "...x..x.",
        "away": "...xxxx.",
        "home": "...xx..x",
    }
    too_long = {"title": "Long", "start_time": "2027-03-01", "calendar": "Work", "description": "x" * 8193}
    assert "8,192" in user.client.result("create_event", too_long)["error"]


def test_an_idle_run_is_one_request_for_each_calendar_and_an_expired_token_changes_nothing(google_user):
    user, phone, google = google_user, google_user.phone, google_user.phone.google
    work = phone.account.make("Work")
    keys = [phone.add(f"E{number}", recurrence=WEEKLY * (number % 2)) for number in range(7)]
    google.page_size, google.empty_first_page = 2, True
    user.add()
    in_step(user)
    google.page_size, google.empty_first_page = None, False
    user.proxy.seen.clear()
    assert (user.sync(), len(user.proxy.seen)) == (NOTHING, 2)
    phone.api("DELETE", f"calendars/primary/events/{keys[0]}")
    phone.account.empty_trash("primary")
    phone.api("POST", f"calendars/primary/events/{keys[1]}/move", destination=work)
    ids = {title: each["id"] for title, each in user.events().items() if title != "E0"}
    phone.account.expire_sync_tokens()
    phone.account.expire_access_tokens()
    assert (user.sync(), phone.writes()) == (Counts(pulled=2), [])
    assert {title: each["id"] for title, each in user.events().items()} == ids


def test_a_move_between_two_listings_is_no_delete(google_user):
    user, phone = google_user, google_user.phone
    key = phone.add("Plan", calendar=(work := phone.account.make("Work")))
    user.add()
    in_step(user, work)

    def moving(seen, forward):
        if work.partition("@")[0] in seen.path and phone.rows(work):
            phone.api("POST", f"calendars/{work}/events/{key}/move", destination="primary")
        return forward()

    user.proxy.answer = moving
    assert user.sync() == Counts(pulled=1)
    assert [(each["version"], each["calendar"]) for each in user.events().values()] == [(2, phone.user)]


def test_the_quota_is_waited_for_and_an_outage_deletes_nothing(user):
    user.phone.add("Theirs")
    user.phone.account.quota_errors = 2
    in_step(user)
    for answer in (reply(404, "Not here"), reply(200, "<html>Sign in</html>"), reply(503)):
        user.proxy.answer = lambda seen, forward, answer=answer: answer
        assert (user.sync(code=1), list(user.events())) == (NOTHING, ["Theirs"])


def test_a_series_that_both_sides_split_has_each_date_once(user):
    keys = [user.phone.add(title, recurrence=WEEKLY) for title in ("Split", "Renamed")]
    in_step(user)
    ids = {title: each["id"] for title, each in user.events().items()}
    for key in keys:
        user.phone.account.split("primary", key, at("01-26T09:00"), location="Annex")
    user.person("update_event", event_id=ids["Split"], occurrence="2027-02-02", scope="following", title="Later")
    user.person("update_event", event_id=ids["Renamed"], scope="all", title="New")
    counts = user.sync()
    reasons = " ".join(each["reason"] for each in user.account()["conflicts"])
    assert (counts.conflicts, "in the trash" in reasons, "only its earlier dates" in reasons) == (2, True, True)
    assert (len(user.phone.dates()), dates_here(user)) == (12, user.phone.dates())


def test_odd_events_keep_their_details_and_stop_nothing(user):
    seed, far = user.phone.account.seed, {"dateTime": "9999-12-31T20:00:00Z", "timeZone": "Pacific/Auckland"}
    zoom = {"entryPoints": [{"entryPointType": "video", "uri": "https://zoom.example/1"}]}
    seed(
        "primary",
        summary="Flight",
        start=at("01-12T18:00", "Europe/Berlin"),
        end=at("01-12T15:00"),
        conferenceData=zoom,
    )
    seed("primary", summary="Far", start=far, end=far)
    user.sync()
    assert (list(user.events()), len(user.account()["refused"])) == (["Flight"], 1)
    (undo,) = user.person("update_event", event_id=1, shift_minutes=30, url=MEET)["undo"]
    user.sync()
    user.person(undo["tool"], **undo["arguments"])
    assert user.sync().is_settled
    (row,) = (each for each in user.phone.rows() if each["summary"] == "Flight")
    assert (row["end"]["timeZone"], row["description"]) == ("America/New_York", "Link: https://zoom.example/1")
    assert user.events()["Flight"]["url"] == "https://zoom.example/1"


def test_a_link_as_apple_writes_it_leaves_the_description_alone(user):
    lines = "DESCRIPTION:Agenda|URL;VALUE=URI:https://example.org/a"
    user.imports("a.ics", meeting("Plan", more=lines), "--calendar", user.phone.user)
    in_step(user)
    assert [user.events()["Plan"][each] for each in ("description", "url")] == ["Agenda", "https://example.org/a"]
    assert user.phone.rows()[0]["description"] == "Agenda\n\nLink: https://example.org/a"


def test_a_series_that_cannot_be_written_holds_up_no_other(user):
    for title, more in (("Odd", ["RDATE;VALUE=PERIOD:20270115T090000Z/PT3H"]), ("Plain", [])):
        times = {"start": at("01-12T09:00"), "end": at("01-12T10:00")}
        user.phone.account.seed("primary", summary=title, **times, recurrence=[*WEEKLY, *more])
    user.sync()
    for each in user.events().values():
        user.person("update_event", event_id=each["id"], scope="all", location="Hall", allow_overlap=True)
    assert (user.sync(), [each["title"] for each in user.account()["refused"]]) == (Counts(pushed=1), ["Odd"])


def test_a_changed_date_comes_back_after_the_rule_itself_has_cancelled_it(user):
    key = user.phone.add("Plan", recurrence=WEEKLY)
    user.phone.patch(f"{key}_20270209T140000Z", summary="Demo")
    in_step(user)
    (undo,) = user.person("delete_event", event_id=1, occurrence="2027-02-02", scope="following")["undo"]
    in_step(user)
    user.person(undo["tool"], **undo["arguments"])
    (undo,) = user.person("delete_event", event_id=1, occurrence="2027-02-09", scope="this")["undo"]
    in_step(user)
    user.person(undo["tool"], **undo["arguments"])
    in_step(user)
    assert [title for _, title, _ in user.phone.dates()] == ["Plan"] * 4 + ["Demo", "Plan"]

"""Adding and removing a sync, its secrets, its faults and its schedule."""

import json
import zipfile
from datetime import timedelta

import pytest

from dayloom_contract.operations import GetLastChange
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.addresses import check_same_site
from dayloom_routines.sync.remote import Unreachable
from tests.support.caldav import PASSWORD, Proxy, reply
from tests.support.http import request
from tests.support.stack import eventually
from tests.support.systems import has_mode
from tests.sync.samples import NOTHING, Counts, filled, meeting, todo


def told(user):
    return [user.command(*each).output for each in (("sync", "list"), ("status",), ("doctor",))]


def test_a_collection_never_joins_one_that_is_here(anyone):
    anyone.imports("a.ics", meeting("Mine"))
    anyone.person("create_task", title="Mine", project="Personal")
    path = anyone.phone.make("Personal", "VEVENT", "VTODO")
    anyone.phone.put(f"{path}a.ics", meeting("Both"))
    anyone.phone.put(f"{path}b.ics", todo("Theirs"))

    assert 'the calendar "Personal (home)" and the project "Personal (home)"' in anyone.add()

    assert (anyone.sync(), anyone.proxy.writes()) == (Counts(pulled=2), [])
    assert sorted(each["calendar"] for each in anyone.listed("calendar")) == ["Personal", "Personal (home)"]
    assert json.loads(anyone.run("calendars", "--json"))[1]["remind"] is False
    anyone.assistant("update_event", event_id=2, location="Here")
    assert anyone.sync() == Counts(pushed=1)
    assert "UID:Both\r\n" in anyone.phone.get(f"{path}a.ics").replace("\r", "").replace("\n", "\r\n")


def test_sharing_uploads_a_calendar_and_a_project(anyone):
    anyone.person("create_event", title="Dinner", start_time="today 7pm")
    parent = anyone.person("create_task", title="Tiles", project="Kitchen & <bath>")["data"]["id"]
    anyone.person("create_task", title="Measure", parent_id=parent)
    anyone.add()
    assert anyone.sync() == NOTHING
    anyone.run("sync", "share", "HOME", "--calendar", "personal")
    anyone.run("sync", "share", "home", "--project", "kitchen & <bath>")

    assert (anyone.sync(), anyone.sync()) == (Counts(pushed=3), NOTHING)

    assert sorted(map(anyone.phone.titles, anyone.phone.hrefs(anyone.phone.home))) == [["Dinner"], ["Measure", "Tiles"]]
    assert sorted(each["name"] for each in anyone.account()["collections"]) == ["Kitchen & <bath>", "Personal"]
    assert "already" in anyone.run("sync", "share", "home", "--calendar", "Personal", code=1)
    assert "no project" in anyone.run("sync", "share", "home", "--project", "Nope", code=1)
    assert len(anyone.phone.hrefs(anyone.phone.home)) == 2


def test_removing_keeps_the_records_and_adding_again_doubles_nothing(user):
    path = filled(user, 2)
    assert 'as "home" already' in user.add(name="again", code=1)
    user.run("sync", "remove", "home")
    assert (json.loads(user.run("sync", "list", "--json")), len(user.events())) == ([], 2)
    assert not any(PASSWORD.encode() in each.read_bytes() for each in (user.stack.settings.data_dir / "sync").iterdir())

    user.add(name="other", path=path)

    assert (user.sync(), sorted(user.events(calendar=["Work"]))) == (NOTHING, ["E0", "E1"])


def test_a_run_with_nothing_to_do_asks_once_and_writes_nothing(anyone):
    filled(anyone, 3)
    anyone.assistant("update_event", event_id=1, title="New")
    anyone.sync()
    last = anyone.client.run(GetLastChange(service="calendar"))
    for most in (2, 1):
        anyone.proxy.seen.clear()
        assert (anyone.sync(), len(anyone.proxy.seen), anyone.proxy.writes()) == (NOTHING, most, [])
    assert anyone.client.run(GetLastChange(service="calendar")) == last


def test_changes_go_out_by_themselves_and_come_in_on_the_schedule(syncing, monkeypatch):
    monkeypatch.setenv("DAYLOOM_SYNC_SCHEDULE", "5m")
    with syncing() as user:
        path = user.phone.make("Work")
        user.phone.put(f"{path}a.ics", meeting("First"))
        user.add()
        eventually(user.events)
        user.assistant("create_event", title="Mine", start_time="today", calendar="Work")
        eventually(lambda: len(user.phone.hrefs(path)) == 2)
        user.phone.put(f"{path}b.ics", meeting("Second"))
        user.stack.clock.source.now += timedelta(minutes=5)
        assert eventually(lambda: user.events().get("Second"))["created_by"] == "sync:home"


@pytest.mark.parametrize(
    ("answer", "sentence"),
    [
        (reply(401, WWW_Authenticate="Basic"), "refused the user name or the password"),
        (None, "cannot be reached"),
        (reply(429, Retry_After="120"), "too many requests"),
        (reply(503), "is down for now"),
    ],
)
def test_a_failing_server_gets_a_sentence_and_the_others_still_sync(user, answer, sentence):
    filled(user, 1)
    with Proxy() as feed:
        feed.answer = lambda *_: reply(200, meeting("Holiday"))
        user.run("sync", "add", "days", f"{feed.url}/a.ics")
        user.proxy.answer = lambda *_: answer

        assert user.sync(code=1) == Counts(pulled=1)

        assert all(sentence in each and "no longer lists" not in each for each in told(user))
        user.proxy.answer = user.proxy.pass_on
        user.sync()
        assert not any(sentence in each for each in told(user))


def test_one_refused_item_gets_a_sentence_and_the_rest_still_syncs(user):
    path = filled(user, 0)
    for title in ("Bad", "Good"):
        user.assistant("create_event", title=title, start_time="today", calendar="Work")
    user.phone.put(f"{path}a.ics", meeting("Each second", more="RRULE:FREQ=SECONDLY;COUNT=3"))
    user.proxy.answer = lambda seen, forward: reply(412) if b"SUMMARY:Bad" in seen.body else forward()

    assert user.sync() == Counts(pushed=1)

    assert sorted(each["title"] for each in user.account()["refused"]) == ["Bad", "Each second"]
    assert all("is not synced" in each for each in told(user))
    assert (user.command("run", "sync").exit_code, user.last_run["errors"]) == (1, user.last_run["messages"])
    user.proxy.answer = user.proxy.pass_on
    user.phone.delete(f"{path}a.ics")
    assert (user.sync(), user.account()["state"]) == (Counts(pushed=1), "ok")


@pytest.mark.parametrize("by", ["the flag", "the server"])
def test_a_read_only_collection_takes_no_write(user, by):
    def without_privileges(seen, forward):
        found = forward()
        for name in (b"all", b"write", b"write-content"):
            found.body = found.body.replace(b"<%s />" % name, b"<read />")
        return found

    path = user.phone.make("Team", "VEVENT", "VTODO")
    user.phone.put(f"{path}a.ics", meeting("A"))
    user.phone.put(f"{path}b.ics", todo("B"))
    user.proxy.answer = user.proxy.pass_on if by == "the flag" else without_privileges
    user.add(*["--read-only"] * (by == "the flag"))
    user.add()  # As for a new password.
    user.sync()

    writes = [
        ("delete_event", {"event_id": 1}),
        ("complete_task", {"task_id": 1}),
        ("create_task", {"title": "x", "parent_id": 1}),
    ]
    assert [user.client.result(*each)["code"] for each in writes] == ["forbidden"] * 3
    assert all("Read-only" in each for each in told(user))
    user.phone.edit(f"{path}b.ics", "SUMMARY:B", "SUMMARY:C")
    assert (user.sync(), user.proxy.writes()) == (Counts(pulled=1), [])
    user.run("sync", "remove", "home")
    assert all(user.client.result(*each)["success"] for each in writes)


def test_a_collection_that_the_server_drops_keeps_its_records(user):
    user.phone.delete(filled(user, 2))
    user.sync(code=1)
    assert "no longer lists it" in user.run("status")
    assert (user.sync("--release"), user.account()["collections"], len(user.events())) == (NOTHING, [], 2)


def test_a_stopped_service_holds_up_only_its_own_records(user):
    user.phone.put(user.phone.make("Chores", "VTODO") + "a.ics", todo("A"))
    path = user.phone.make("Work")
    user.phone.put(f"{path}a.ics", meeting("B"))
    user.add()
    user.stack.stop("tasks")
    assert user.sync(code=1) == Counts(pulled=1)
    user.stack.start("tasks")
    assert user.sync() == Counts(pulled=1)


def test_the_password_is_in_one_private_file_and_nowhere_else(user, caplog):
    caplog.set_level("INFO", "dayloom")
    assert "refused the user name or the password" in user.add(password="wrong", code=1)
    assert not user.stack.settings.data_dir.joinpath("sync/accounts.json").exists()
    filled(user, 1)
    user.run("backup", user.folder / "backup.zip")

    holding = [each for each in user.stack.settings.data_dir.rglob("*.*") if PASSWORD.encode() in each.read_bytes()]

    assert [(each.name, has_mode(each)) for each in holding] == [("accounts.json", True)]
    with zipfile.ZipFile(user.folder / "backup.zip") as backup:
        shown = [backup.read(name).decode() for name in backup.namelist()]
    assert not any(PASSWORD in each for each in (*shown, *told(user), str(user.account()), caplog.text))


def test_only_the_full_token_changes_a_sync(syncing):
    with syncing(token="full-token-0123456789", read_token="read-token-0123456789") as user:
        url, body = f"{user.stack.address('agent')}/api/add_sync", {"name": "a", "url": user.proxy.url}
        assert [request(url, body, token=each).status for each in (None, "read-token-0123456789")] == [401, 403]
        assert user.proxy.seen == []


def test_a_password_follows_no_redirect_to_another_site(user):
    with Proxy() as other:
        user.proxy.answer = lambda seen, _: reply(307, Location=other.url + seen.path)
        assert "another site" in user.add(code=1)
        assert "another site" in user.add(path="/secret.ics", code=1)
        assert other.seen == []


def test_a_user_name_with_no_password_is_asked_for_one(user):
    assert "asks for a password" in user.add(password="", code=1)


def test_an_item_with_escapes_in_its_address_comes_and_goes(anyone):
    path = anyone.phone.make("Work")
    for number, name in enumerate(("a%2540b", "c%20d", "%C3%A4%25")):
        anyone.phone.put(f"{path}{name}.ics", meeting(f"E{number}", number + 1))
    anyone.add()
    assert anyone.sync() == Counts(pulled=3)
    anyone.person("update_event", event_id=anyone.events()["E0"]["id"], location="Here")
    anyone.person("delete_event", event_id=anyone.events()["E2"]["id"])

    assert (anyone.sync(), anyone.sync()) == (Counts(pushed=2), NOTHING)

    assert "LOCATION:Here" in anyone.phone.get(f"{path}a%2540b.ics")
    assert len(anyone.phone.hrefs(path)) == 2


def test_subscriptions_and_iclouds_placeholder_are_named_and_left_out(user):
    def with_a_subscription(seen, forward):
        found = forward()
        subscription = (
            b"<response><href>/holidays/</href><propstat><prop><displayname>Holidays</displayname><resourcetype>"
            b'<collection/><subscribed xmlns="http://calendarserver.org/ns/"/></resourcetype></prop></propstat></response>'
        )
        if seen.headers.get("Depth") == "1" and b"displayname" in seen.body:
            found.body = found.body.replace(b"</multistatus>", subscription + b"</multistatus>")
        return found

    notice = todo("Wo sind meine Erinnerungen?", "DESCRIPTION:Mehr unter https://support.apple.com/HT210220", "a")
    user.phone.put(user.phone.make("Erinnerungen ⚠️", "VTODO") + "a.ics", notice)
    user.phone.put(user.phone.make("Urgent ⚠️", "VTODO") + "a.ics", todo("Mine"))
    user.proxy.answer = with_a_subscription

    said = user.add()

    assert '"Holidays" is left out, since the server only subscribes to it. To follow it' in said
    assert '"Erinnerungen ⚠️" is left out' in said
    assert (user.sync(), list(user.tasks()), user.account()["state"]) == (Counts(pulled=1), ["Mine"], "ok")
    assert [each["project"] for each in user.account()["collections"]] == ["Urgent ⚠️"]


def test_a_failed_add_says_what_to_change(user):
    assert "does not speak HTTPS" in user.run("sync", "add", "a", user.proxy.url.removeprefix("http://"), code=1)
    assert "with --user" in user.run("sync", "add", "a", user.proxy.url, code=1)
    user.proxy.answer = lambda *_: None
    assert user.add(code=1).endswith("Check that it is up and that you are online.\n")
    assert "--allow-http" in user.run("sync", "add", "a", "http://calendar.invalid/secret.ics", code=2)


@pytest.mark.parametrize(
    ("own", "other", "allowed"),
    [
        ("https://caldav.icloud.com", "https://p42-caldav.icloud.com:443/1/calendars/", True),
        ("https://p01-calendars.icloud.com/a", "https://p63-calendars.icloud.com/a", True),
        ("https://example.org", "https://dav.example.org/", True),
        ("https://dav.example.org", "http://dav.example.org/", False),
        ("https://dav.example.org", "https://dav.example.org:8443/", False),
        ("https://ana.example.org", "https://ben.example.org/", False),
        ("https://example.org", "https://example.org.example.com/", False),
        ("https://example1.org", "https://example2.org/", False),
        ("https://dav.example.org", "https://dav.example.org@example.com/", False),
        ("https://192.0.2.1", "https://193.0.2.1/", False),
    ],
)
def test_which_hosts_are_one_site(own, other, allowed):
    account = Account(name="a", kind="caldav", url=own)
    if allowed:
        assert check_same_site(account, other) is None
    else:
        with pytest.raises(Unreachable):
            check_same_site(account, other)


def test_a_run_that_failed_while_a_service_was_starting_is_soon_tried_again(syncing, monkeypatch):
    monkeypatch.setenv("DAYLOOM_SYNC_SCHEDULE", "12h")
    with syncing() as user:
        filled(user, 0)  # The first scheduled run could pull an event before this one does.
        user.stack.stop("calendar")
        user.sync(code=1)
        user.stack.start("calendar")
        user.stack.clock.source.now += timedelta(seconds=9)  # The pause has doubled at most twice.

        assert eventually(lambda: user.account()["state"] == "ok")


def test_a_run_whose_outcome_cannot_be_stored_fails(user):
    filled(user, 1)
    (path,) = (user.stack.settings.data_dir / "sync").glob("????????????.json")
    path.unlink()
    path.mkdir()  # As on a full disk, it cannot be written.

    user.sync(code=1)

    assert (user.account()["state"], "cannot be used" in user.last_run["errors"][0]) == ("failing", True)
    path.rmdir()
    assert (user.sync(), user.account()["state"]) == (NOTHING, "ok")

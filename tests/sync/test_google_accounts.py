"""Signing in to the stand-in for Google, and choosing its calendars."""

import json
import subprocess
import sys
import zipfile
from urllib.parse import parse_qs, quote, urlsplit

import httpx2
import pytest

from dayloom_contract.operations import BeginGoogleSignIn, GetStatus, ListGoogleCalendars
from dayloom_errors import DayloomError
from tests.support.caldav import Proxy, reply
from tests.support.systems import has_mode
from tests.sync.faults import losing_exchange
from tests.sync.google import GooglePhone, allowed, at, client_file
from tests.sync.samples import NOTHING, Counts, item, vevent


def add_by_command(user, *options, pastes):
    command = [sys.executable, "-m", "dayloom", "sync", "add", "home", "google", *options]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        command, env=user.stack.environment() | {"OAUTHLIB_INSECURE_TRANSPORT": "1"}, text=True, **pipes
    ) as process:
        try:
            address = next(line for line in process.stderr if line.startswith("http")).strip()
            if pastes:
                print("nonsense", allowed(address), sep="\n", file=process.stdin, flush=True)
            else:
                assert "has given access" in httpx2.get(allowed(address), trust_env=False).text
            assert process.wait(60) == 0, process.stderr.read()
            return parse_qs(urlsplit(address).query), process.stdout.read()
        finally:
            process.kill()


def test_the_command_signs_in_through_the_browser_and_again_with_a_pasted_address(google_user):
    user, account = google_user, google_user.phone.account
    account.make("Hidden", selected=False)
    path = user.write("client_secret.json", "\ufeff" + client_file(user.phone.google, user.proxy))
    asked, said = add_by_command(user, "--client-file", str(path), pastes=False)
    scopes = [each.rpartition("/")[2] for each in asked["scope"][0].split()]
    assert scopes == ["calendar.calendarlist.readonly", "calendar.events", "calendar.app.created"]
    assert 'Added "home", with 1 collection' in said
    user.phone.add("Plan")
    user.sync()

    account.revoke()
    user.person("update_event", event_id=1, title="Waited")
    failed = user.command("run", "sync")
    assert failed.stderr.strip().endswith(
        f"Google has ended Dayloom's access to {account.email}. "
        "Run `dayloom sync add` again with the same name, and google as its address."
    )
    add_by_command(user, pastes=True)
    user.sync()
    assert ([each["summary"] for each in user.phone.rows()], user.account()["state"]) == (["Waited"], "ok")
    stored = user.stack.settings.data_dir / "sync" / "accounts.json"
    (token,) = (each["password"] for each in json.loads(stored.read_text()))
    user.run("backup", user.folder / "backup.zip")
    with zipfile.ZipFile(user.folder / "backup.zip") as backup:
        assert not any(token.encode() in backup.read(each) for each in backup.namelist())
    assert (has_mode(stored), token in user.run("status", "--json")) == (True, False)


def test_a_sign_in_that_goes_wrong_says_why_and_stores_nothing(google_user):
    user, google, account = google_user, google_user.phone.google, google_user.phone.account

    def failure(client=None, name="home"):
        with pytest.raises(DayloomError) as raised:
            client = client_file(google, user.proxy) if client is None else client
            begun = user.agent.run(BeginGoogleSignIn(name=name, port=1, client=client))
            user.agent.run(ListGoogleCalendars(name=name, key=begun["key"], address=allowed(begun["address"])))
        return raised.value.plain

    assert "not the file of an OAuth client" in failure("[1]")
    assert "Desktop app" in failure('{"web": {}}')
    assert "did not accept the sign-in (invalid_client)" in failure(
        client_file(google, user.proxy).replace("-secret", "")
    )
    account.unticked = {"https://www.googleapis.com/auth/calendar.events"}
    assert "Tick every box" in failure()
    account.unticked, account.denies = set(), True
    assert "did not give access (access_denied)" in failure()
    account.denies, google.api_enabled = False, False
    assert "Calendar API is turned off" in failure()
    forged = httpx2.get(user.stack.settings.page_url() + "/google?state=x&code=y", trust_env=False)
    assert (forged.status_code, json.loads(user.run("sync", "list", "--json"))) == (400, [])
    google.api_enabled = True
    user.add()
    assert 'is synced as "home" already' in failure(name="again")
    assert f"you signed in as {GooglePhone(google).user}" in failure()


def test_the_person_chooses_what_comes_in_and_what_is_busy(google_user):
    user, phone, boss = google_user, google_user.phone, GooglePhone(google_user.phone.google)
    phone.account.subscribe(boss.user, "reader", summaryOverride="Boss")
    boss.add("Secret", visibility="private")
    phone.add("Match", calendar=phone.account.make("Sport", selected=False))
    user.add()
    user.sync()

    def calendars():
        rows = json.loads(user.run("calendars", "--json"))
        return {each["name"]: (each["counts_as_busy"], each["read_only"]) for each in rows if not each["default"]}

    assert (calendars(), list(user.events())) == ({phone.user: (True, False), "Boss": (False, True)}, ["Busy"])
    assert user.client.result("update_event", {"event_id": 1, "title": "x"})["reason"] == "read_only"
    assert "has no calendar" in user.command("sync", "calendars", "home", "--add", "Spot").stderr
    user.run("sync", "calendars", "home", "--add", "sport", "--free", "Sport", "--remove", "Boss")
    boss.add("Later")
    user.sync()
    assert (calendars()["Sport"], sorted(user.events()), user.account()["state"]) == (
        (False, False),
        ["Busy", "Match"],
        "ok",
    )

    user.person("create_event", title="Mine", start_time="2027-01-13", calendar="Garden")
    user.run("sync", "share", "home", "--calendar", "Garden")
    assert user.sync().is_settled
    (garden,) = (key for key, each in phone.account.entries.items() if each["summary"] == "Garden")
    assert [each["summary"] for each in phone.rows(garden)] == ["Mine"]


@pytest.mark.parametrize("how", ["followed", "imported"])
def test_what_came_from_googles_own_file_keeps_its_records_and_links(google_user, how):
    user, phone = google_user, google_user.phone
    own, foreign = (
        phone.add("Plan"),
        phone.account.seed("primary", iCalUID="x@y", summary="Old", start=at("01-13"), end=at("01-14")),
    )
    text = item(
        f"X-WR-CALNAME:{phone.user}",
        vevent(f"{own}@google.com", "Plan", "DTSTART:20270112T140000Z|DTEND:20270112T150000Z|STATUS:CONFIRMED"),
        vevent(foreign["iCalUID"], "Old", "DTSTART;VALUE=DATE:20270113|TRANSP:OPAQUE"),
    )
    with Proxy() as feed:
        feed.answer = lambda *_: reply(200, text)
        if how == "followed":
            user.run("sync", "add", "feed", f"{feed.url}/calendar/ical/{quote(phone.user)}/private-1/basic.ics")
            user.sync()
        else:
            user.imports("export.ics", text)
        before = {title: (each["id"], each["calendar"]) for title, each in user.events().items()}
        user.person("create_task", title="Prepare", links=[f"event:{before['Plan'][0]}"])
        user.add()
        assert (user.sync().is_settled, phone.writes(), user.account()["name"]) == (True, [], "home")
    kept = 2 if how == "followed" else 1
    assert {t: (e["id"], e["calendar"])[:kept] for t, e in user.events().items()} == {
        t: e[:kept] for t, e in before.items()
    }
    user.person("update_event", event_id=before["Old"][0], title="New")
    assert (user.sync(), sorted(each["summary"] for each in phone.rows())) == (Counts(pushed=1), ["New", "Plan"])


def test_a_long_first_run_shows_how_far_it_is(google_user):
    user = google_user
    for number in range(2050):
        user.phone.account.seed("primary", summary=f"E{number}", start=at("01-13"), end=at("01-14"))
    user.add()
    seen = []
    with losing_exchange(lambda _: seen.append(user.agent.run(GetStatus())["sync"][0]["progress"])):
        user.sync()
    assert [each.rpartition(": ")[2] for each in seen if each] == ["1,000 of 2,050", "2,000 of 2,050"]
    assert (user.account()["progress"], user.account()["collections"][0]["items"]) == (None, 2050)


def test_the_doctor_makes_a_round_trip_only_when_asked(google_user):
    user, phone = google_user, google_user.phone
    user.add()
    user.sync()
    assert ("deleted at Google" in user.command("doctor").stdout, phone.writes()) == (False, [])
    assert "made, changed, read back and deleted at Google" in user.command("doctor", "--round-trip").stdout
    assert (list(phone.account.entries), phone.rows(), user.sync()) == ([phone.user], [], NOTHING)

    def without_the_condition(seen, forward):
        seen.headers.pop("If-Match", None)
        return forward()

    user.proxy.answer = without_the_condition
    assert "took a write with an outdated ETag" in user.command("doctor", "--round-trip").stdout
    assert list(phone.account.entries) == [phone.user]

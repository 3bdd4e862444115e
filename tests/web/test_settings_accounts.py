"""Sync accounts, clients and notifications on the page, over plain HTTP, with a token set."""

import json
import logging
import re

import pytest
from lxml import html

from dayloom_client.gateway import GatewayClient
from dayloom_client.host_configurations import HOST_NAMES, LOCAL_HOSTS, WEB_HOSTS
from dayloom_contract.operations import ListClients
from dayloom_web.settings.routes import AREA
from tests.support.caldav import PASSWORD, running_server
from tests.support.page_events import page_state
from tests.sync.samples import meeting
from tests.web.helpers import Visitor, made
from tests.web.settings_helpers import fields_of, text_of

TOKEN, READ_TOKEN = "full-token-0123456789", "read-token-0123456789"


@pytest.fixture(scope="module")
def site(serve):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dayloom_routines.sync.syncer.Syncer.follow", lambda _: None)  # Only the test's runs push.
        yield serve(token=TOKEN, read_token=READ_TOKEN)


@pytest.fixture
def user(site):
    return Visitor(site, Authorization=f"Bearer {TOKEN}")


@pytest.fixture(scope="module")
def radicale(tmp_path_factory):
    with running_server("radicale", tmp_path_factory.mktemp("radicale")) as server:
        yield server


def add_account(user, phone, name, password=PASSWORD, **more):
    form = fields_of(user.view("sync/editor")) | {"name": name, "url": phone.url, "user": phone.user}
    return user.act("sync/add", **form | {"password": password} | more)


def connect(user, **values):
    return user.act("clients/connect", **fields_of(user.view("clients/connecting")) | values)


def configuration(result):
    return html.fromstring(result["next"]).xpath("string(//pre)")


def token_in(result):
    return re.search(r"dlc_\w+", configuration(result))[0]


def test_an_account_is_added_shared_with_and_removed_and_its_password_shows_nowhere(site, user, radicale, caplog):
    caplog.set_level(logging.INFO)
    phone = radicale.new_phone()
    phone.put(phone.make("Family") + "a.ics", meeting("Dinner"))
    made(site, "task", title="Paint", project="House")

    wrong = add_account(user, phone, "Home", "not it")
    assert "refused the user name or the password" in wrong["error"]
    assert "dayloom sync" not in wrong["error"]
    assert "Allow http" in add_account(user, phone, "Home", url="http://calendar.invalid")["error"]
    added = add_account(user, phone, "Home")
    assert added["message"] == 'Added "Home". 1 change came in, and 0 went out.'
    assert "already" in add_account(user, phone, "home")["error"]
    assert user.act("sync/sign-in", name="Home", user=phone.user, password=PASSWORD)["success"]
    share = fields_of(user.view("sync/sharing", name="Home")) | {"what": "project:House"}
    assert all(user.act("sync/share", **share)["success"] for _ in range(2))

    assert sorted(title for each in phone.hrefs(phone.home) for title in phone.titles(each)) == ["Dinner", "Paint"]
    shown = [user.view("sync/list").text, user.view("sync/editor", name="Home").text, json.dumps(added), caplog.text]
    assert "In step" in shown[0]
    assert not any("ssword 0123" in each for each in shown)
    assert [user.act("sync/remove", name="Home")["message"][:14] for _ in range(2)] == [
        'Removed "Home"',
        "It was removed",
    ]


def test_what_is_held_goes_only_as_it_was_shown_and_conflicts_stay_until_seen(site, user, radicale):
    phone = radicale.new_phone()
    work = phone.make("Work")
    for day in range(11, 16):
        phone.put(f"{work}{day}.ics", meeting(f"Shift {day}", day))
    add_account(user, phone, "Job")
    events = list(site.client.records("list_events", calendar=["Work"]))
    phone.edit(f"{work}11.ics", "SUMMARY:Shift 11", "SUMMARY:Theirs")
    site.client.call("update_event", event_id=events[0]["id"], title="Mine")
    user.act("sync/run", name="Job")
    [seen] = html.fromstring(user.view("sync/list").text).xpath("//*[@data-post='/page/sync/seen']/@data-values")
    assert not user.act("sync/seen", name="Job", fingerprint="of others")["success"]
    assert user.act("sync/seen", **json.loads(seen))["message"] == "Cleared."
    assert "Changed on both sides" not in user.view("sync/list").text

    for decision, left in (("discard", 5), ("release", 0)):
        early = fields_of(user.view("sync/held", name="Job"))
        for event in list(site.client.records("list_events", calendar=["Work"])):
            site.client.call("delete_event", event_id=event["id"])
        [warning] = user.act("sync/run", name="Job")["warnings"]
        assert warning.endswith("To decide, press Review under Sync in Settings.")
        assert "has changed" in user.act(f"sync/{decision}", **early)["error"]
        assert len(phone.hrefs(work)) == 5
        assert user.act(f"sync/{decision}", **fields_of(user.view("sync/held", name="Job")))["success"]
        assert len(phone.hrefs(work)) == len(list(site.client.records("list_events", calendar=["Work"]))) == left


def test_the_review_says_who_deleted_how_many_and_one_button_brings_back_all(site, user, radicale):
    phone = radicale.new_phone()
    work = phone.make("Rota")
    for day in range(1, 27):
        phone.put(f"{work}{day}.ics", meeting(f"Shift {day}", day))
    add_account(user, phone, "Rota")
    for event in list(site.client.records("list_events", series=True, calendar=["Rota"]))[:25]:
        site.client.for_change("claude").call("delete_event", event_id=event["id"])
    user.act("sync/run", name="Rota")

    review = user.view("sync/held", name="Rota")

    assert '"claude" deleted 25 here, of which 20 are already gone from the server.' in text_of(review)
    assert text_of(review).endswith("Bring back all 25 Cancel Delete 5 on the server")
    assert user.act("sync/discard", **fields_of(review))["success"]
    assert len(phone.hrefs(work)) == len(list(site.client.records("list_events", series=True, calendar=["Rota"]))) == 26
    assert "In step" in html.fromstring(user.view("sync/list").text).get_element_by_id("account-Rota").text_content()


def test_an_assistant_gets_its_token_once_and_a_new_one_only_when_replaced(site, user):
    first = token_in(connect(user, host="cursor", notes=""))
    assistant = GatewayClient(site.url, first)
    assert [assistant.result(f"list_{each}", {})["success"] for each in ("tasks", "notes")] == [True, False]
    listed = user.view("clients/list")
    assert "cursor Asks first Tasks, calendar Last used" in text_of(listed)
    assert first not in listed.text

    assert "Replace it" in connect(user, host="cursor")["choices"]
    assert assistant.result("list_tasks", {})["success"]
    second = GatewayClient(site.url, token_in(connect(user, host="cursor", replace="cursor")))
    assert [each.result("list_tasks", {})["success"] for each in (assistant, second)] == [False, True]

    [row] = [each for each in site.client.run(ListClients()) if each["name"] == "cursor"]
    assert "already" in user.act("clients/remove", name="cursor", made="2020-01-01")["message"]
    assert "no longer works" in user.act("clients/remove", name="cursor", made=row["created_at"])["message"]
    assert not second.result("list_tasks", {})["success"]


def test_claude_desktop_is_given_no_path_inside_a_cache(site, user, tmp_path, monkeypatch):
    before = site.client.run(ListClients())
    (tmp_path / "CACHEDIR.TAG").touch()
    monkeypatch.setattr("sys.prefix", str(tmp_path / "archive/environment"))
    assert "uv tool install" in connect(user, host="claude-desktop")["error"]
    assert len(site.client.run(ListClients())) == len(before)


def test_every_host_is_offered_with_the_address_that_reaches_the_gateway(site, user, monkeypatch):
    assert HOST_NAMES.keys() == {*LOCAL_HOSTS, *WEB_HOSTS}
    assert "no public address" in connect(user, host="chatgpt")["error"]
    assert "at least one" in connect(user, tasks="", calendar="", notes="")["error"]
    assert site.url in configuration(connect(user, host="other"))
    monkeypatch.setenv("DAYLOOM_COMPOSE_PROJECT", "mine")
    monkeypatch.setenv("DAYLOOM_COMPOSE_PORT", "9100")
    assert "http://127.0.0.1:9100/mcp" in configuration(connect(user, host="codex"))
    desktop = configuration(connect(user, host="claude-desktop"))
    assert "mine-agent-1" in desktop
    assert TOKEN not in desktop


def test_only_the_owner_reaches_the_settings(site, user):
    routes = [*(("GET", each) for each in AREA.views), *(("POST", each) for each in AREA.actions), *AREA.transfers]
    for token in ("", READ_TOKEN, token_in(connect(user, host="vscode", access="write"))):
        stranger = Visitor(site, Authorization=f"Bearer {token}")
        assert {stranger.request(method, f"/page/{path}").status for method, path in routes} == {401}


def test_a_test_notification_says_which_channels_worked(site, user):
    page_state(site)
    result = user.act("notifications/test")
    assert result["message"] == "Sent to this page."
    assert result["warnings"][0].startswith("Not sent to the desktop.")

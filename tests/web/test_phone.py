"""A phone, in Chromium at a phone's size: through a TLS proxy, and notified by Apprise's ntfy at a receiver."""

import json
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
import segno
from playwright.sync_api import expect

from tests.routines.test_notifying import Receiver
from tests.support.browser import WAIT_MS, running_browser
from tests.support.http import cookie_from, request
from tests.support.page_events import page_state
from tests.support.stack import ZONE, eventually, running_stack
from tests.support.tls_proxy import BAD_GATEWAY, TRUST, TlsProxy
from tests.web.hazards import PHONE
from tests.web.helpers import Visitor, asking_host, click, made, press, start_page, stored, undo
from tests.web.test_stored_settings import change

ANDROID = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Mobile Safari/537.36"
)


@pytest.fixture(scope="module")
def browser():
    with running_browser(TRUST) as started:
        yield started


@pytest.fixture
def proxy(tmp_path):
    with closing(TlsProxy(tmp_path)) as running:
        yield running


@pytest.fixture
def ntfy():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def home(tmp_path, monkeypatch, proxy, ntfy):
    monkeypatch.setenv("DAYLOOM_PAGE_URL", proxy.url)
    monkeypatch.setenv("DAYLOOM_NOTIFY_URLS", ntfy.address("ntfy", "?mode=private&image=no"))
    monkeypatch.setenv("DAYLOOM_MEETING_PREP_SCHEDULE", "off")
    monkeypatch.setattr("dayloom_routines.notifications.approval_alerts._PAUSE_SECONDS", 0)
    with running_stack(tmp_path / "data") as stack:
        proxy.port = stack.ports["agent"]
        start_page(stack)
        yield stack


@pytest.fixture
def phone(browser):
    faults = []
    with browser.new_context(**PHONE, user_agent=ANDROID, timezone_id=ZONE.key, reduced_motion="reduce") as context:
        context.set_default_timeout(WAIT_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []


def pair(home, phone):
    phone.goto(re.search(r'id="pairing-link">([^<]+)', Visitor(home).view("devices/pairing").text)[1])


def tap(ntfy, phone, count):
    """Opens what ntfy's app would, and gives the notification's lines."""
    lines = ntfy.messages(count)[count - 1]
    assert lines[-1] == ntfy.seen[count - 1].headers["X-Click"]
    phone.goto(lines[-1])
    return lines[:-1]


def wait_for_copy(phone, text):
    kept = "navigator.serviceWorker.ready.then(() => caches.match('/kept/page')).then((page) => page?.text() ?? '')"
    eventually(lambda: text in phone.evaluate(kept))


def what_is_kept(phone):
    return phone.evaluate("caches.keys().then((names) => [...names, ...Object.keys(localStorage)])")


def add(phone, text):
    phone.get_by_label("New task").fill(text)
    press(phone, "Add")


def titles(home):
    return sorted(each["title"] for each in home.client.records("list_tasks"))


def test_pair_get_a_proposal_tap_approve_undo_and_be_signed_out(home, proxy, ntfy, phone, visit):
    desk = visit(home, "/settings")
    press(desk, "Sign in a phone")
    link = desk.locator("#pairing-link").inner_text()
    assert desk.locator(".qr-code path").last.get_attribute("d") in segno.make_qr(link, error="m").svg_inline(
        light="#fff"
    )
    phone.goto(link)
    [cookie] = phone.context.cookies()
    assert (phone.url, cookie["secure"], cookie["httpOnly"]) == (f"{proxy.url}/", True, True)
    assert request(link.replace(proxy.url, home.address("agent")), token=None).status == 401
    expect(desk.locator(".toast")).to_have_text(re.compile("Signed in Chrome on Android."))
    expect(desk.locator("#editor")).to_be_hidden()

    event = made(home, "event", title="Dentist", start_time="today 3pm")
    asking_host(home, "claude").result("update_event", {"event_id": event["id"], "start_time": "tomorrow 3pm"})
    [line] = tap(ntfy, phone, 1)
    approve = phone.get_by_role("button", name="Approve")
    expect(approve).to_be_in_viewport()
    assert ("Dentist" in line, stored(home, "event", event)) == (True, event)
    approve.tap()
    phone.locator(".toast").wait_for()
    assert stored(home, "event", event)["start_time"].startswith("2027-01-05T15")
    undo(phone)
    assert stored(home, "event", event)["start_time"] == event["start_time"]
    tap(ntfy, phone, 1)
    expect(phone.locator(".toast")).to_contain_text("no longer waits")

    wait_for_copy(phone, "Dentist")
    press(desk, "Sign out Chrome on Android")
    expect(phone.get_by_text("scan the code")).to_be_visible()
    eventually(lambda: what_is_kept(phone) == [])
    expect(desk.locator("#settings [id^=device-]")).to_have_text([re.compile("This one")])


def test_a_reminder_opens_its_record_and_is_snoozed_and_done(home, ntfy, phone):
    pair(home, phone)
    task = made(home, "task", title="Call the bank", due_date="today 8:30am", description="Ask about the fee")
    time, editor = home.clock.source, phone.locator("#editor")
    time.now += timedelta(minutes=30)
    tap(ntfy, phone, 1)
    expect(editor).to_contain_text("Ask about the fee")
    press(phone, "1 hour")
    expect(phone.locator("#reminders")).to_be_empty()

    home.stop("agent")
    start_page(home)
    time.now += timedelta(hours=1)
    click(phone.locator("#reminders").get_by_role("button", name="Snooze"))
    expect(phone.locator("#reminders")).to_be_empty()
    ntfy.seen.clear()
    time.now += timedelta(minutes=10)
    assert tap(ntfy, phone, 1)[0].startswith("Call the bank was due")
    assert stored(home, "task", task) == task
    click(editor.get_by_role("button", name="Done"))
    expect(phone.locator("#reminders")).to_be_empty()
    tap(ntfy, phone, 1)
    expect(editor).to_contain_text("It is done already.")

    press(phone, "Close")
    other = made(home, "task", title="Water", due_date="today 9:41am")
    time.now += timedelta(minutes=1)
    click(phone.locator("#reminders").get_by_role("button", name="Done"))
    phone.locator(".toast").wait_for()
    assert [stored(home, "task", each)["status"] for each in (task, other)] == ["completed"] * 2


def test_an_events_reminder_opens_its_own_date_and_is_not_snoozed_past_its_end(home, ntfy):
    made(home, "event", title="Standup", start_time="today 8:05am", end_time="today 8:20am", recurrence="daily")
    user, time = Visitor(home), home.clock.source
    time.now += timedelta(days=1)
    occasion = ntfy.messages(1)[0][-1].partition("=")[2]

    shown = user.view("reminders/record", occasion=occasion).text
    assert ("5 Jan" in shown, "10 minutes" in shown, "1 hour" in shown) == (True, True, False)
    assert "over by then" in user.act("reminders/snooze", occasion=occasion, minutes=60)["error"]
    assert user.act("reminders/snooze", occasion=occasion)["success"]
    time.now += timedelta(minutes=10)
    assert ntfy.messages(2)[1][0].startswith("Standup began")
    assert [each["done_path"] for each in page_state(home)["notices"]] == ["/page/reminders/done"]
    assert 'data-submit="/page/reminders/done"' in shown
    assert user.act("reminders/done", occasion=occasion)["success"]
    assert page_state(home)["notices"] == []
    assert "is over" in user.act("reminders/snooze", occasion="task-9-1")["error"]
    assert user.view("reminders/record", occasion="note-1-1").status == 422


def test_with_no_connection_it_shows_what_was_seen_and_sends_each_task_once(home, proxy, phone):
    made(home, "event", title="<b>Dentist</b>", start_time="tomorrow 3pm")
    made(home, "task", title="Pay rent", due_date="friday")
    pair(home, phone)
    wait_for_copy(phone, "Pay rent")
    phone.get_by_role("link", name="Tasks").click()
    proxy.cut_at = b'"success":true'
    add(phone, "Answer lost")
    expect(phone.locator("#kept-tasks")).to_contain_text("Answer lost")
    assert "Answer lost" in titles(home)
    click(phone.get_by_role("link", name="Show what was last seen"))
    expect(phone.locator("[data-day='2027-01-05']")).to_contain_text("<b>Dentist</b>")
    add(phone, "Buy milk tomorrow")
    add(phone, "Ring Ann at 6:30")

    proxy.cut(BAD_GATEWAY)
    phone.evaluate("localStorage['dayloom-kept-seen'] -= 3 * 3600_000")
    phone.reload()
    expect(phone.locator("#age")).to_contain_text("3 hours ago")
    expect(phone.locator("[data-day='2027-01-08']")).to_contain_text("Pay rent")
    expect(phone.locator("#kept-tasks li")).to_have_count(3)

    proxy.mend()
    phone.evaluate("dispatchEvent(new Event('online'))")
    phone.get_by_role("link", name="Tasks").click()
    expect(phone.locator("#kept-tasks li")).to_have_text([re.compile("Ring Ann at 6:30Not added")])
    assert titles(home) == ["Answer lost", "Buy milk", "Pay rent"]
    press(phone, "Help")
    press(phone, "Sign out")
    expect(phone.get_by_text("scan the code")).to_be_visible()
    eventually(lambda: what_is_kept(phone) == [])


def test_a_task_that_waited_is_read_as_of_when_it_was_typed(site):
    assert Visitor(site).act("tasks/add", title="Buy milk tomorrow", waited=2 * 86_400)["success"]
    assert [each["due_date"] for each in site.client.records("list_tasks", query="milk")] == ["2027-01-03"]


def test_a_share_starts_a_task_and_saves_nothing_by_itself(site, visit):
    target = json.loads(Visitor(site).request("GET", "/static/manifest.webmanifest").text)["share_target"]
    shared = "A good recipe https://example.org/soup"
    page = visit(site, f"{target['action']}?{urlencode({target['params']['text']: shared})}", **PHONE)
    expect(page.get_by_label("New task")).to_have_value("A good recipe")
    assert (page.url, "A good recipe" in titles(site)) == (f"{site.address('agent')}/tasks", False)
    press(page, "Add")
    page.locator(".toast").wait_for()
    assert site.client.call("list_tasks", query="recipe", brief=False)["data"][0]["description"] == shared
    expect(page.get_by_label("What was shared")).to_be_hidden()


def test_a_sign_in_from_before_the_list_stays_and_joins_it(site, tmp_path):
    old = Visitor(site, Cookie=cookie_from(site.sign_in_link()))
    [listed] = tmp_path.rglob("*-devices.json")
    listed.unlink()
    [fingerprint] = re.findall(r'id="device-([^"]+)', old.view("devices/list").text)
    unused = site.sign_in_link()

    said = [Visitor(site).act("devices/sign-out", id=each)["message"] for each in (fingerprint, fingerprint, "x")]

    assert said == ["Signed out A program.", *["That device is signed out already."] * 2]
    assert (old.view("devices/list").status, request(unused, token=None).status) == (401, 401)
    assert "HTTPS address" in Visitor(site).view("devices/pairing").json["error"]


@pytest.fixture
def kept(home, phone):
    """A phone that has its copy, and shows Tasks."""
    made(home, "task", title="Seed", project="Home")
    pair(home, phone)
    wait_for_copy(phone, "Seed")
    phone.get_by_role("link", name="Tasks").click()
    return phone


def test_a_task_that_is_typed_on_a_hanging_connection_outlives_the_page(home, kept):
    kept.context.route("**/page/**", lambda _: None)
    kept.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    add(kept, "Buy milk")
    add(kept, "Buy tea")
    assert sum("task" in each for each in what_is_kept(kept)) == 2
    expect(kept.locator("#down")).to_contain_text("not answering")
    expect(kept.locator("#kept-tasks li")).to_have_count(2)

    kept.context.unroute_all(behavior="ignoreErrors")
    kept.reload()
    expect(kept.locator("#tasks .title")).to_have_count(3)
    assert titles(home) == ["Buy milk", "Buy tea", "Seed"]


def test_signing_out_under_help_ends_unused_links(site):
    user, unused = Visitor(site, Cookie=cookie_from(site.sign_in_link())), site.sign_in_link()
    user.request("POST", "/sign-out", b"")
    assert (user.view("devices/list").status, request(unused, token=None).status) == (401, 401)


def test_editing_a_kept_task_keeps_its_date_its_filter_and_when_it_was_typed(home, proxy, kept):
    kept.goto(f"{proxy.url}/tasks?project=Home")
    expect(kept.locator("#tasks .title")).to_have_text("Seed")
    proxy.cut()
    (link := kept.get_by_role("link", name="Show what was last seen")).wait_for()
    kept.locator(".quick-add [name=due_date]").fill("tomorrow")
    add(kept, "Pay rnet")
    [key] = [each for each in what_is_kept(kept) if "task" in each]
    task = json.loads(kept.evaluate("(key) => localStorage[key]", key))
    kept.evaluate(
        "(task) => localStorage[task.key] = JSON.stringify(task)", task | {"typedAt": task["typedAt"] - 2 * 86_400_000}
    )
    click(link)
    kept.locator("#age").wait_for()
    press(kept, "Edit it")
    add(kept, "Pay rent")
    add(kept, "Other")

    proxy.mend()
    kept.reload()
    eventually(lambda: len(titles(home)) == 3)
    added = {each["title"]: (each.get("due_date"), each.get("project")) for each in home.client.records("list_tasks")}
    assert (added["Pay rent"], added["Other"]) == (("2027-01-03", "Home"), (None, None))


@pytest.mark.parametrize("is_open", [True, False])
def test_the_copy_is_erased_at_an_address_that_is_given_up(tmp_path, proxy, phone, is_open):
    with running_stack(tmp_path / "data") as home:
        proxy.port = home.ports["agent"]
        start_page(home)
        change(home, page_url=proxy.url)
        pair(home, phone)
        wait_for_copy(phone, "Other open tasks")
        if not is_open:
            phone.goto("about:blank")
        change(home, page_url="https://other.localhost")
        if is_open:
            phone.evaluate("dispatchEvent(new Event('online'))")
        else:
            phone.goto(proxy.url)
        expect(phone.get_by_text("no longer at this address")).to_be_visible()
        eventually(lambda: "dayloom-kept" not in what_is_kept(phone))


def test_signing_in_again_replaces_the_earlier_sign_in(site):
    first = cookie_from(site.sign_in_link())
    second = request(site.sign_in_link(), token=None, headers={"Cookie": first}).headers["Set-Cookie"].partition(";")[0]
    assert Visitor(site, Cookie=first).view("devices/list").status == 401
    assert Visitor(site, Cookie=second).view("devices/list").text.count('id="device-') == 1


def test_a_proposals_link_leads_to_the_rest_of_it(home, ntfy, phone):
    pair(home, phone)
    home.stop("agent")  # So that one notification tells of both changes.
    host = asking_host(home, "claude")
    for task in [made(home, "task", title=each) for each in "AB"]:
        host.result("update_task", {"task_id": task["id"], "title": "New"})
    start_page(home)
    ntfy.messages(1)
    first = re.search(r"ids&#34;:&#34;([\w-]+)", Visitor(home).view("approvals/list").text)[1]
    assert Visitor(home).act("approvals/deny", ids=first)["success"]
    tap(ntfy, phone, 1)
    expect(phone.locator(".proposal h2")).to_contain_text("1 change")
    assert phone.locator(".toast").all_inner_texts() == []


def test_the_copy_is_erased_once_the_sign_in_has_run_out(proxy, kept):
    proxy.cut()
    for days, words in ((89, "Seed"), (91, "sign-in has ended")):
        kept.clock.set_fixed_time(datetime.now(UTC) + timedelta(days))
        kept.reload()
        expect(kept.locator("body")).to_contain_text(words)
    assert "Seed" not in kept.inner_text("body")
    eventually(lambda: what_is_kept(kept) == [])


def test_sign_out_waits_for_a_connection(proxy, kept):
    proxy.cut()
    press(kept, "Help")
    expect(button := kept.get_by_role("button", name="Sign out", exact=True)).to_be_disabled()
    proxy.mend()
    expect(button).to_be_enabled()

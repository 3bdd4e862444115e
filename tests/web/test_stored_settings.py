"""Settings that are changed while Dayloom runs, by the command and on the page."""

import json
import re
import zipfile
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from dayloom.main import main
from dayloom_agent.models.settings import ModelSettings
from dayloom_config.settings import Settings
from dayloom_contract import SERVICES
from dayloom_contract.operations import ChangeSettings
from dayloom_routines.routines_db import RoutinesDb
from dayloom_time.clock import Clock
from dayloom_web.app import agent_app
from tests.routines.test_notifying import Receiver
from tests.support.caldav import reply
from tests.support.http import request
from tests.support.model import API_KEY, Failure, call
from tests.support.stack import ZONE, HeldTime, eventually, running_stack
from tests.support.systems import has_mode
from tests.web.helpers import Visitor, asking_host, click, field, made, press, save, stored
from tests.web.settings_helpers import fields_of, text_of

READ_TOKEN = "only-reads-0123456789"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A Dayloom that was started with no setting of the person's. Each test starts the agent process itself."""
    for routine in ("MIRROR", "MEETING_PREP", "SYNC"):
        monkeypatch.setenv(f"DAYLOOM_{routine}_SCHEDULE", "off")
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: ZONE.key)
    unset = dict.fromkeys(("timezone", "clock_style", "week_start"))
    with running_stack(tmp_path / "data", start=(), read_token=READ_TOKEN, **unset) as stack:
        stack.clock = Clock(stack.settings.zone, HeldTime())
        yield stack


def started(stack, before_the_agent=lambda: None):
    for name in (*SERVICES, "gateway"):
        stack.start(name)
    before_the_agent()
    stack.start("agent", agent_app(stack.settings, stack.clock))
    return Visitor(stack)


def dayloom(stack, *arguments, **more):
    return CliRunner().invoke(main, arguments, env=stack.environment(), **more)


def change(stack, **values):
    stack.client_of("agent").run(ChangeSettings(values={name.replace("_", "-"): each for name, each in values.items()}))


def test_every_process_follows_a_journey_and_nothing_moves(home):
    user = started(home)
    event = made(home, "event", title="Call", start_time="tomorrow 9am")
    host = asking_host(home, "host")
    waiting = host.result("update_event", {"event_id": event["id"], "start_time": "tomorrow 10am"})
    home.stop("notes")

    assert dayloom(home, "settings", "timezone", "asia/tokyo").output == "Asia/Tokyo\n"

    home.start("notes")
    zones = lambda: {each.get("timezone") for each in home.client.readiness()["services"].values()}  # noqa: E731
    eventually(lambda: zones() == {"Asia/Tokyo"})
    assert stored(home, "event", event)["start_time"] == "2027-01-05T23:00:00+09:00"
    assert made(home, "task", title="Pack", due_date="tomorrow 9am")["due_date"] == "2027-01-05T09:00:00+09:00"
    assert "Switch back to America/New_York" in user.view("preferences/list", names="timezone").text
    assert "Wed 6 Jan 2027 00:00" in dayloom(home, "approvals").output
    assert "Wed 6 Jan 2027 00:00" in dayloom(home, "approve", waiting["approval_id"]).output
    assert stored(home, "event", event)["start_time"] == "2027-01-06T00:00:00+09:00"


def test_the_calendar_follows_its_settings_and_refuses_wrong_ones(home):
    started(home)
    change(home, work_hours="tue 10am-11:00", default_calendar="Home")
    assert made(home, "event", title="Tea", start_time="today 4pm")["calendar"] == "Home"
    slots = home.client.call("list_events", free_minutes=30, end_date="friday")["free_slots"]
    assert [each["start_time"] for each in slots] == ["2027-01-05T10:00:00-05:00"]

    before = dayloom(home, "settings").output
    wrong = {"timezone": "Mars", "page-url": "http://far.example", "notify-urls": "no://hush", "model-key": "a hush"}
    for name, value in {**wrong, "digest-schedule": "5m", "clock": "13h", "nothing": "1"}.items():
        refused = dayloom(home, "settings", name, value)
        assert (refused.exit_code, name in refused.output, "hush" in refused.output) == (2, True, False)
    assert dayloom(home, "settings").output == before
    assert dayloom(home, "settings", "default-calendar", "").output == "Personal\n"


def test_only_the_owner_sets_them_the_environment_wins_and_secrets_stay_in(home, tmp_path, monkeypatch):
    monkeypatch.setenv("DAYLOOM_REMIND_MINUTES", "7")
    (tmp_path / ".env").write_text("LLM_MODEL=from-file")
    assert "is not running" in dayloom(home, "settings", "model-key", "-", input="hush-hush\n").output
    user = started(home)
    change(home, notify_urls=f"json://127.0.0.1:{home.ports['agent']}/hush-hush", page_url="https://phone.example/")

    told = dayloom(home, "settings", "remind-minutes", "3").output
    assert told.startswith("7\n") and "DAYLOOM_REMIND_MINUTES in the environment sets this" in told
    assert "wins" in user.act("preferences/save", name="remind-minutes", value="4")["error"]
    rows = text_of(user.view("preferences/list", names="model,notify-urls"))
    assert "from-file LLM_MODEL in .env sets this" in rows and "json #1" in rows

    assert dayloom(home, "backup", "all.zip").exit_code == 0
    with zipfile.ZipFile("all.zip") as backup:
        shown = [repr(backup.read(name)) for name in backup.namelist()]
    shown += [dayloom(home, "settings", *more).output for more in ((), ("--json",), ("model-key",))]
    shown += [rows, user.view("model/form").text, user.view("preferences/editor", name="notify-urls").text]
    assert "hush" not in "".join(shown)
    assert has_mode(home.settings.stored.path)

    url, body = home.address("agent"), b'{"values": {"name": "clock", "value": "12h"}}'
    for token in (None, READ_TOKEN, asking_host(home, "host")._token):
        for path in (ChangeSettings(values={}).path(), "/page/preferences/save"):
            assert request(url + path, body, method="POST", token=token).status in (401, 403)
    statuses = [user.request("GET", "/healthz", Host=host).status for host in ("phone.example", "other.example")]
    assert statuses == [200, 403]


def test_an_american_reads_and_types_twelve_hours_in_a_week_from_sunday(home):
    user = started(home)
    change(home, clock="12h", week_start="sunday")
    result = home.client.call("create_event", title="Tea", start_time="today 15:30")
    assert ("3:30 PM to 4:30 PM" in result["message"], result["data"]["start_time"][11:16]) == (True, "15:30")
    assert home.client.call("create_task", title="Call", due_date="next sunday")["data"]["due_date"] == "2027-01-10"
    week = text_of(user.view("calendar/week"))
    assert "3 – 9 January" in week and "3:30 PM" in week and "11 PM" in week and not re.search(r"1[3-9]:\d\d", week)
    assert re.search(r"^Sun 3 Jan 2027 to Sat 9 .*3:30 PM to 4:30 PM", dayloom(home, "week").output, re.DOTALL)

    change(home, work_hours="mon 00:00-12:30 22:00-24:00")
    form = fields_of(user.view("preferences/editor", name="work-hours"))
    assert (
        form["value"] == "mon 12:00 AM-12:30 PM 10:00 PM-12:00 AM" and user.act("preferences/save", **form)["success"]
    )
    assert home.settings.work_hours.week[0] == ((0, 750), (1320, 1440))

    for due in ("2027-01-05T00:05:00-05:00", "2027-01-05T12:00:15-05:00"):
        task = made(home, "task", title="Pill", due_date=due, recurrence=f"FREQ=DAILY;BYHOUR={int(due[11:13])},19")
        form = fields_of(user.view("tasks/editor", id=task["id"]))
        again = made(home, "task", title="Again", due_date=form["due_date"], recurrence=form["recurrence"])
        assert (again["due_date"], "M" in form["due_date"], "PM" in form["recurrence"]) == (due, True, True)


def test_ntfy_gets_a_test_and_then_reminders_and_a_digest_in_the_new_zone(home):
    user = started(home)
    made(home, "event", title="Call", start_time="today 9am")
    with Receiver() as ntfy:
        form = {**fields_of(user.view("phone/ntfy")), "server": f"http://{urlsplit(ntfy.url).netloc}"}
        assert user.act("phone/test-ntfy", **form)["success"]
        assert json.loads(ntfy.seen[0].body)["topic"] == form["topic"]
        assert user.act("phone/add-ntfy", **form)["success"]
        change(home, timezone="America/Los_Angeles", clock="12h", remind_minutes="30", digest_schedule="05:20")
        home.clock.source.now += timedelta(minutes=30)

        lines = [line for message in ntfy.messages(3) for line in message]
        assert "Call starts at 6:00 AM" in lines and "6:00 AM · Call" in lines
    assert "did not take" in user.act("phone/test-ntfy", **form)["error"]


def test_a_scheduled_plan_moves_into_the_working_hours_of_the_new_zone(home, monkeypatch):
    monkeypatch.setenv("DAYLOOM_PLAN_SCHEDULE", "06:00")
    started(home, lambda: made(home, "task", title="Tax", due_date="friday", duration_minutes=60))

    def blocks():
        return [each["start_time"] for each in home.client.records("list_events", calendar="Plan", end_date="friday")]

    eventually(lambda: home.client.call("list_events", end_date="friday")["data"])
    assert blocks() == ["2027-01-04T09:00:00-05:00"]
    change(home, timezone="Asia/Tokyo")
    eventually(lambda: blocks() == ["2027-01-05T09:00:00+09:00"])

    home.stop("agent")
    dayloom(home, "settings", "work-hours", "mon-fri 13:00-17:00")
    home.start("agent", agent_app(home.settings, home.clock))
    eventually(lambda: blocks() == ["2027-01-05T13:00:00+09:00"])


def test_the_pages_address_is_checked_before_it_is_kept(home):
    user = started(home)
    assert "not Dayloom’s page" in user.act("phone/save", value=home.address("gateway"))["error"]
    home.stop("notes")
    assert "Nothing answers" in user.act("phone/save", value=home.address("notes"))["error"]
    assert home.settings.phone_url is None
    assert user.act("phone/save", value=home.address("notes"), unchecked="on")["success"]
    assert "A Dayloom page answers" in user.act("phone/save", value=home.address("agent"))["message"]
    assert home.settings.phone_url == home.address("agent")


def test_a_first_run_in_a_container_then_the_chat_then_a_journey(home, visit, model, monkeypatch):
    monkeypatch.setenv("DAYLOOM_COMPOSE_PROJECT", "dayloom")
    monkeypatch.setenv("DAYLOOM_COMPOSE_AGENT_PORT", str(home.ports["agent"]))
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Etc/UTC")
    user = started(home)
    user.act("preferences/browser", timezone="UTC", clock="nonsense")
    page = visit(home, locale="en-US", timezone_id="America/Chicago")
    expect(page.locator(".head").first).to_have_text("Sun 3")
    expect(page.locator(".hours .gutter")).to_contain_text("3 PM")
    expect(page.locator("#zone-notice")).to_be_hidden()
    assert home.clock.zone.key == "America/Chicago"

    press(page, "Use the chat")
    for label, text in (("Address", model.url), ("Key", API_KEY)):
        field(page, label).fill(text)
    page.locator("#editor [name=model]").fill("scripted")
    model.script(Failure(401, "No."), call("check_connection", word="hello"), "It works.", "Hello there.")
    for said in ("rejected the key. Check the key in Settings.", "It works"):
        press(page, "Test")
        expect(page.locator("#editor .test")).to_contain_text(said)
    save(page)
    page.get_by_label("Message").fill("Hello")
    page.keyboard.press("Enter")
    expect(page.locator("#log")).to_contain_text("Hello there.")

    away = visit(home, locale="de-DE", timezone_id="Europe/Berlin")
    press(away, "Switch to Europe/Berlin")
    expect(away.locator("#zone-notice")).to_be_hidden()
    click(page.get_by_role("button", name="Switch back to America/Chicago"))
    press(away, "Not now")
    expect(away.locator("#zone-notice")).to_be_hidden()
    assert (home.clock.zone.key, home.settings.clock_style) == ("America/Chicago", "12h")
    click(page.locator("[data-tab=Settings]"))
    expect(page.locator(".way-back")).to_have_count(1)
    expect(page.locator(".way-back")).to_be_hidden()

    model.script("Another model.")
    assert user.act("model/save", **{"model": "other", "model-url": model.url})["success"]
    page.get_by_label("Message").fill("Who?")
    page.keyboard.press("Enter")
    expect(page.locator("#log")).to_contain_text("Another model.")
    assert (model.requests[-1]["model"], home.settings.stored.values()["model-key"]) == ("other", API_KEY)
    user.act("model/save", **{"model": "other", "model-url": home.address("notes")})
    assert "model-key" not in home.settings.stored.values()


def test_a_key_is_used_only_at_the_address_that_it_was_given_for(home, monkeypatch):
    own, other = home.address("tasks"), home.address("notes")
    dayloom(home, "settings", "model-url", own)
    dayloom(home, "settings", "model-key", "-", input="hush\n")
    assert dayloom(home, "settings", "model-key", "-", input="\n").exit_code == 2
    for url, key in ((other, None), ("", None), (own, "hush")):
        dayloom(home, "settings", "model-url", url)
        assert ModelSettings.load().snapshot().api_key == key
    monkeypatch.setenv("LLM_BASE_URL", other)
    assert ModelSettings.load().api_key is None


def test_the_form_takes_no_new_address_for_the_key_of_a_variable(home, monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "hush")
    user = started(home)
    with Receiver() as other:
        for action in ("model/test", "model/save"):
            assert "LLM_API_KEY" in user.act(action, **{"model": "m", "model-url": other.address("http")})["error"]
        assert not other.seen
        refused = dayloom(home, "settings", "model-url", other.address("http"))
        assert (refused.exit_code != 0, "LLM_API_KEY" in refused.output) == (True, True)
        home.settings.stored.save({"model-url": other.address("http")})  # As before the variable was set.
        assert ModelSettings.load().snapshot().api_key is None
        monkeypatch.setenv("LLM_BASE_URL", other.address("http"))
        assert ModelSettings.load().snapshot().api_key == "hush"


def test_the_default_calendar_may_have_any_name_that_the_tools_take(home, monkeypatch):
    name = "Family 👨\u200d👩\u200d👧"
    assert dayloom(home, "settings", "default-calendar", name).exit_code == 0
    assert home.settings.default_calendar == name
    monkeypatch.setenv("DAYLOOM_DEFAULT_CALENDAR", name.replace(" ", "\xa0"))
    assert Settings.load().default_calendar == name


def test_a_proposal_is_read_in_the_zone_that_was_left_and_told_in_the_new_one(home):
    started(home)
    task = made(home, "task", title="Pill", due_date="tomorrow 9am")
    series = made(home, "event", title="Run", start_time="today 11am", recurrence="daily")
    calls = {
        "Sat 9 Jan 2027 07:00": ("update_task", {"task_id": task["id"], "due_date": "friday 5pm"}),
        "Wed 6 Jan 2027 01:00": ("delete_event", {"event_id": series["id"], "occurrence": "tomorrow", "scope": "this"}),
    }
    waiting = {said: asking_host(home, each[0][:6]).result(*each)["approval_id"] for said, each in calls.items()}
    change(home, timezone="Asia/Tokyo")
    for said, approval in waiting.items():
        approved = dayloom(home, "approve", approval)
        assert (approved.exit_code, said in approved.output) == (0, True), approved.output


def test_going_west_repeats_neither_the_digest_nor_a_whole_days_reminder(home):
    started(home)
    made(home, "task", title="Rent", due_date="today", remind_minutes=[0])
    made(home, "task", title="Later", due_date="today 12:10", remind_minutes=[0])
    with Receiver() as phone:
        home.clock.source.now += timedelta(minutes=65)
        change(home, notify_urls=phone.address(), digest_schedule="07:00")
        phone.messages(2)
        change(home, timezone="America/Los_Angeles")
        home.clock.source.now += timedelta(hours=3, minutes=5)
        eventually(lambda: "sent already" in str(home.client_of("agent").get("/api/routines")))
        assert [each[:-1] for each in phone.messages(3)[2:]] == [["Later is due at 09:10"]]


def test_a_channel_keeps_its_memory_and_its_messages_through_an_upgrade_and_a_new_list(home):
    nine = home.clock.seconds() + 3600

    def as_an_earlier_release_left_it():
        rent = made(home, "task", title="Rent", due_date="today", remind_minutes=[0])
        made(home, "task", title="Tax", due_date="today", remind_minutes=[0])
        memory = {"since": 0, "sent": {f"task {rent['id']} {nine} {nine}": nine}}
        RoutinesDb(home.settings.data_dir).set("reminders sent to json #1", memory)
        home.clock.source.now += timedelta(minutes=65)

    with Receiver() as old, Receiver() as new:
        dayloom(home, "settings", "notify-urls", old.address())
        started(home, as_an_earlier_release_left_it)
        assert old.messages(1)[0][:-1] == ["Tax is due on Mon 4 Jan 2027"]
        working, old.answer = old.answer, lambda *_: reply(500, "{}")
        change(home, digest_schedule="07:00")
        old.messages(2)

        change(home, notify_urls=f"{new.address()} {old.address()}")
        assert len(new.messages(1)[0][:-1]) == 2
        old.answer = working
        home.clock.source.now += timedelta(minutes=5)
        assert old.messages(3)[2][0] == "Due today:"


def test_the_command_shows_what_is_in_force_on_the_persons_clock(home):
    dayloom(home, "settings", "clock", "12h")
    shown = dayloom(home, "settings", "work-hours", "mon-fri 9-5pm; sat 10-12pm 1:30-5pm").stdout
    assert shown == "mon-fri 9:00 AM-5:00 PM; sat 10:00 AM-12:00 PM 1:30 PM-5:00 PM\n"
    home.settings.stored.save({"digest-schedule": "x"})
    state = json.loads(dayloom(home, "settings", "digest-schedule", "--json").stdout)
    assert (state["value"], state["is_set"]) == ("off", False)


@pytest.mark.parametrize(("typed", "zone"), [("Los Angeles", "America/Los_Angeles"), ("EST", "America/New_York")])
def test_a_zone_is_taken_as_people_call_it(home, typed, zone):
    started(home)
    change(home, timezone=typed)
    assert home.client.call("list_events")["timezone"] == zone


def test_a_quickly_added_repeat_keeps_its_zone_on_twelve_hours(home):
    user = started(home)
    change(home, clock="12h")
    assert user.act("tasks/add", title="Call tomorrow 3pm Europe/London every day")["success"]
    assert [each["due_date"] for each in home.client.records("list_tasks")] == ["2027-01-05T10:00:00-05:00"]


def test_a_rejected_key_is_looked_for_where_it_was_given(home, model, monkeypatch):
    started(home)
    change(home, model="scripted", model_url=model.url, model_key=API_KEY)
    model.script(Failure(401), Failure(401))
    assert "rejected the key. Check the key in Settings." in dayloom(home, "ask", "Hello").output
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    assert "rejected the key. Check LLM_API_KEY." in dayloom(home, "ask", "Hello").output

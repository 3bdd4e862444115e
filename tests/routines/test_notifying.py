"""Reminders and the digest, through Apprise to receivers on loopback. It is Monday 4 January 2027, 08:00."""

import json
import threading
import time
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from dayloom.main import main
from dayloom_errors import DayloomError
from dayloom_routines.notifications.channels import Message, channels_of
from tests.support.caldav import Proxy, reply
from tests.support.page_events import page_state
from tests.support.stack import MONDAY_MORNING, eventually


class Receiver(Proxy):
    def __init__(self):
        super().__init__()
        self.answer = lambda *_: reply(200, "{}")

    def address(self, scheme="json", query=""):
        return f"{scheme}://{urlsplit(self.url).netloc}/secret-topic{query}"

    def messages(self, count):
        """Each one's lines, once there are so many."""
        eventually(lambda: len(self.seen) >= count)
        return [json.loads(each.body)["message"].splitlines() for each in self.seen]


@pytest.fixture
def phone(monkeypatch):
    for routine in ("MIRROR", "MEETING_PREP", "BACKUP"):
        monkeypatch.setenv(f"DAYLOOM_{routine}_SCHEDULE", "off")
    with Receiver() as receiver:
        monkeypatch.setenv("DAYLOOM_NOTIFY_URLS", receiver.address())
        yield receiver


def at(stack, **later):
    stack.clock.source.now = MONDAY_MORNING + timedelta(**later)


def link(stack, record=None, **later):
    """Where a message leads: to the page, or to the reminder of a record that starts or is due that much later."""
    query = f"?reminder={record}-{(MONDAY_MORNING + timedelta(**later)).timestamp():.0f}" if record else ""
    return f"{stack.address('agent')}/{query}"


def on_page(stack):
    return [each["text"] for each in page_state(stack)["notices"]]


def dayloom(stack, *arguments):
    return CliRunner().invoke(main, arguments, env=stack.environment(), catch_exceptions=False)


def task(stack, title, minutes):
    due = (MONDAY_MORNING + timedelta(minutes=minutes)).isoformat()
    return stack.client.call("create_task", title=title, due_date=due, remind_minutes=[0])["data"]["id"]


def test_one_comes_once_follows_a_move_and_is_dropped_when_done(stack, phone):
    stack.start("agent")
    place = {"location": "Mill\nLane", "url": "https://example.org/a"}
    stack.client.call("create_event", title="Dentist", start_time="today 9am", **place)
    done, moved = task(stack, "Done", 50), task(stack, "Call the bank", 50)
    stack.client.call("complete_task", task_id=done)
    stack.client.call("update_task", task_id=moved, due_date="today 11am")

    at(stack, minutes=50)

    first = ["Dentist starts at 09:00 · Mill Lane · https://example.org/a", link(stack, "event-1", hours=1)]
    assert (phone.messages(1), on_page(stack)) == ([first], first[:1])
    stack.stop("agent")
    stack.start("agent")
    at(stack, minutes=51)
    eventually(lambda: on_page(stack))
    at(stack, hours=3)
    assert phone.messages(2) == [first, ["Call the bank is due at 11:00", link(stack, f"task-{moved}", hours=3)]]


def test_after_downtime_what_is_still_of_use_is_one_message(stack, phone):
    stack.start("agent")
    stack.stop("agent")
    task(stack, "Call the bank", 60)
    for title, start in (("Over", "today 10am"), ("Under way", "tomorrow 7:30am"), ("Soon", "tomorrow 9am")):
        stack.client.call("create_event", title=title, start_time=start, remind_minutes=[90, 120])
    at(stack, days=1)
    stack.stop("tasks")

    stack.start("agent")
    on_page(stack)
    stack.start("tasks")

    lines = ["Soon starts at 09:00", "Under way began at 07:30", "Call the bank was due on Mon 4 Jan 2027 09:00"]
    assert phone.messages(1) == [[*lines, link(stack)]]


def test_what_is_still_to_come_is_not_hidden_by_what_was_missed(stack, phone):
    for number in range(12):
        task(stack, f"T{number}", 20 + number)
    stack.client.call("create_event", title="Dentist", start_time="today 9am")
    at(stack, minutes=50)

    stack.start("agent")

    first = ["Dentist starts at 09:00", "T11 was due at 08:31"]
    [lines] = phone.messages(1)
    assert (lines[:2], lines[-2], on_page(stack)[:2]) == (first, "and 3 more", first)


def test_new_settings_repeat_no_reminder(stack, phone, monkeypatch):
    stack.client.call("create_task", title="Told", due_date="today 8:20am")
    stack.client.call("create_event", title="Told too", start_time="today 8:30am")
    stack.client.call("create_event", title="New", start_time="today 9:01am", allow_overlap=True)
    at(stack, minutes=20)
    stack.start("agent")
    phone.messages(1)
    stack.stop("agent")
    monkeypatch.setenv("DAYLOOM_REMIND_MINUTES", "5")
    monkeypatch.setenv("DAYLOOM_NOTIFY_URLS", f"other://first {phone.address()}")
    at(stack, minutes=56)

    stack.start("agent")

    assert phone.messages(2)[1] == ["New starts at 09:01", link(stack, "event-2", minutes=61)]


@pytest.mark.slow
def test_no_assistant_can_flood_a_phone(stack, phone):
    for number in range(60):
        task(stack, f"T{number}", 1 + number / 12)
    stack.start("agent")
    for count, minutes in enumerate((1.5, 2, 2.5), 1):
        at(stack, minutes=minutes)
        phone.messages(count)
    for minutes, due in ((3, 25), (3.5, 31)):
        at(stack, minutes=minutes)
        eventually(lambda due=due: len(on_page(stack)) == due)
    assert len(phone.seen) == 3
    stack.client.for_change("cli").call("create_task", title="Mine", due_date="today 8:04am")

    at(stack, minutes=4)

    assert phone.messages(4)[3][:-1] == ["Mine is due at 08:04"]
    at(stack, minutes=10)
    assert phone.messages(5)[4][-2:] == ["and 31 more", link(stack)]


def test_a_failing_channel_is_shown_tried_again_and_delays_no_other(stack, phone, monkeypatch, caplog):
    with Receiver() as slow:
        answering = threading.Event()
        slow.answer = lambda *_: answering.wait(30) and reply(500)
        monkeypatch.setenv(
            "DAYLOOM_NOTIFY_URLS", f"{slow.address(query='?rto=30')} {phone.address()} nonsense://secret-topic"
        )
        stack.start("agent")
        task(stack, "A", 1)
        at(stack, minutes=1)
        assert len(phone.messages(1)) == len(slow.messages(1)) == 1
        answering.set()
        shown = eventually(lambda: "did not take" in (said := dayloom(stack, "status").output) and said)
        assert ("Address 3" in shown, "secret-topic" in shown + caplog.text + str(on_page(stack))) == (True, False)

        slow.answer = phone.answer
        at(stack, minutes=2)

        assert slow.messages(2)[1][0] == "A was due at 08:01"
        eventually(lambda: "did not take" not in dayloom(stack, "status").output)
        assert len(phone.seen) == 1


def test_a_slow_answer_is_waited_for(phone, monkeypatch):
    monkeypatch.setattr("apprise.URLBase.socket_read_timeout", 0.01)  # In place of its 4 seconds.
    phone.answer = lambda *_: time.sleep(0.1) or reply(200, "{}")
    patient, hasty = channels_of((phone.address(), phone.address(query="?rto=0.01")))
    patient.send(Message("Dayloom", "Hello"))
    with pytest.raises(DayloomError, match="did not take"):
        hasty.send(Message("Dayloom", "Hello"))


def test_stored_text_stays_text(stack, phone, monkeypatch):
    urls = (phone.address(query="?format=html"), phone.address(query="?format=markdown"), phone.address("mmost"))
    monkeypatch.setenv("DAYLOOM_NOTIFY_URLS", " ".join(urls))
    stack.start("agent")
    task(stack, "<b>x</b> [a](https://example.org) @channel", 1)
    at(stack, minutes=1)
    eventually(lambda: len(phone.seen) == 3)
    texts = [sent.get("message") or sent["text"] for sent in (json.loads(each.body) for each in phone.seen)]
    assert sorted(text[:8] for text in texts) == ["&lt;b&gt", "Reminder", "\\<b\\>x\\<"]
    assert not any(each in sorted(texts)[1] for each in ("@channel", "](", "<b>"))


def test_with_no_way_to_reach_the_person_status_and_the_page_say_so(stack):
    stack.start("agent")
    assert "Set DAYLOOM_NOTIFY_URLS" in eventually(lambda: on_page(stack))[0]
    assert "Set DAYLOOM_NOTIFY_URLS" in dayloom(stack, "status").output


def test_notify_and_doctor_say_which_channels_work(stack, phone, monkeypatch):
    with Receiver() as broken:
        broken.answer = lambda *_: reply(500)
        monkeypatch.setenv("DAYLOOM_NOTIFY_URLS", f"{phone.address()} {broken.address()}")
        alone = dayloom(stack, "notify", "Hello", "there", "--json")
        stack.start("agent")
        dayloom(stack, "notify", "Unseen")
        assert "Unseen" not in str(on_page(stack))
        running = dayloom(stack, "notify", "Again", "--json")
        assert on_page(stack)[0] == "Dayloom\nAgain"
        checks = {
            each["name"]: each["status"] for each in json.loads(dayloom(stack, "doctor", "--json").stdout)["checks"]
        }
    worked = [[each["ok"] for each in json.loads(result.stdout)] for result in (alone, running)]
    assert (worked, running.exit_code) == ([[True, False], [True, False, True]], 1)
    assert (phone.messages(4)[:3], checks["json #1"], checks["json #2"]) == (
        [["Hello there"], ["Unseen"], ["Again"]],
        "ok",
        "fault",
    )


def test_the_digest_comes_once_a_day_with_what_assistants_changed_since_the_last(stack, phone, monkeypatch):
    monkeypatch.setenv("DAYLOOM_DIGEST_SCHEDULE", "08:30")
    monkeypatch.setenv("DAYLOOM_REMIND_MINUTES", "off")
    person, claude = (stack.client.for_change(each).call for each in ("cli", "claude"))
    person("create_task", title="Tax", due_date="2027-01-01")
    person("create_task", title="Rent", due_date="today", amount="900 EUR")
    person("create_event", title="Due: Rent", start_time="today", source_key="mirror:2")
    claude("create_event", title="Dentist", start_time="today 3pm", location="Mill Lane")
    stack.start("agent")

    at(stack, minutes=30)

    assert phone.messages(1)[0][:-1] == [
        *("Events:", "15:00 · Dentist · Mill Lane", ""),
        *("Due today:", "Rent · 900 EUR", ""),
        *("Overdue:", "Tax · Fri 1 Jan 2027", ""),
        *("Changed by assistants:", "claude added the event Dentist"),
    ]
    assert on_page(stack)[0].endswith("claude added the event Dentist")
    stack.stop("agent")
    at(stack, hours=2)
    claude("delete_task", task_id=1)
    stack.start("agent")
    at(stack, days=1, hours=3)
    assert phone.messages(2)[1][-3:-1] == ["Changed by assistants:", "claude deleted the task Tax"]
    assert len(phone.seen) == 2

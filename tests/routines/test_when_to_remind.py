"""Which reminders the services find. It is Monday 4 January 2027, 08:00, in New York."""

from datetime import datetime, timedelta

import pytest

from dayloom_contract import SERVICES
from dayloom_contract.operations import ChangeCalendar, ListReminders
from tests.support.stack import ZONE, running_stack
from tests.transfer.conftest import User
from tests.transfer.samples import ALARM, event, ics

MONDAY = datetime(2027, 1, 4, 8, tzinfo=ZONE)


@pytest.fixture
def stack(tmp_path, empty_database):
    url = empty_database()
    urls = {f"{each}_database_url": url for each in SERVICES} if url.startswith("postgres") else {}
    with running_stack(tmp_path / "data", my_addresses="me@example.org", **urls) as running:
        yield running


def found(stack, days=2, default=10):
    now = int(stack.clock.now().timestamp())
    query = {"after": now - 7 * 86_400, "until": now + days * 86_400, "default": default}
    rows = (
        each for service in ("calendar", "tasks") for each in stack.client.run(ListReminders(service=service, **query))
    )
    return sorted((f"{datetime.fromtimestamp(each['at'], ZONE):%m-%d %H:%M}", each["title"]) for each in rows)


def test_who_gets_the_default_and_who_gets_none(stack):
    def add(title, **fields):
        stack.client.call("create_event", title=title, **{"start_time": "today 3pm", "allow_overlap": True, **fields})

    add("Busy")
    add("Own", remind_minutes=[0, 60])
    add("Next year", start_time="2028-01-04 15:00", remind_minutes=[525_600])
    add("Birthday", start_time="2027-01-06", remind_minutes=[1440])
    add("Silent", remind_minutes=[-1])
    add("Free", busy=False)
    add("All day", start_time="tomorrow")
    add("Deadline", source_key="mirror:1", remind_minutes=[5])
    add("Partner", calendar="Kim")
    add("On the phone", calendar="Synced", remind_minutes=[5])
    stack.client.run(ChangeCalendar(calendar="Kim", counts_as_busy=False))
    stack.client.run(ChangeCalendar(calendar="Synced", remind=False))
    for title, fields in {
        "Timed": {"due_date": "tomorrow 9am"},
        "Bill": {"due_date": "2027-01-08", "remind_minutes": [4320]},
        "Day": {"due_date": "tomorrow"},
        "Done": {"due_date": "tomorrow 9am", "status": "completed"},
        "Prep": {"due_date": "today 3pm", "source_key": "prep:1"},
    }.items():
        stack.client.call("create_task", title=title, **fields)

    own = [
        ("01-04 14:00", "Own"),
        ("01-04 15:00", "Next year"),
        ("01-04 15:00", "Own"),
        ("01-05 09:00", "Bill"),
        ("01-05 09:00", "Birthday"),
        ("01-05 09:00", "Timed"),
    ]
    assert found(stack, default=None) == own
    assert found(stack) == sorted([*own, ("01-04 14:50", "Busy")])
    assert "off in the calendar" in stack.client.call("update_event", event_id=10, remind_minutes=[1])["warnings"][0]
    assert "no due date" in stack.client.call("create_task", title="a", remind_minutes=[1])["warnings"][0]


def test_each_occurrence_reminds_in_its_own_zone_across_clock_changes(stack):
    series = {"start_time": "2027-03-08 15:00", "timezone": "Europe/Berlin", "recurrence": "FREQ=WEEKLY;COUNT=6"}
    stack.client.call("create_event", title="A", **series)
    stack.client.call("delete_event", event_id=1, occurrence="2027-03-22")
    stack.client.call("update_event", event_id=1, occurrence="2027-04-05", shift_minutes=30, remind_minutes=[2880])
    stack.client.call("update_event", event_id=1, occurrence="2027-04-12", remind_minutes=[-1])
    assert [at for at, _ in found(stack, days=120)] == ["03-08 08:50", "03-15 09:50", "03-29 08:50", "04-03 09:30"]


def test_what_is_set_too_late_reminds_at_its_own_time_and_old_data_not_at_all(stack, tmp_path):
    declined = "DTSTART:20270105T140000Z|ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.org"
    under_way = f"DTSTART:20270104T125500Z|DURATION:PT1H|{ALARM}"
    User(stack, tmp_path).imports("a.ics", ics(event(under_way), event(f"{declined}|{ALARM}", "b")))
    stack.client.call("create_task", title="Overdue", due_date="today 7am")
    stack.client.call("create_task", title="Soon", due_date="today 8:05am")
    assert found(stack) == [("01-04 08:05", "Soon")]


def test_an_edit_after_its_time_neither_repeats_nor_loses_a_reminder(stack):
    stack.client.call("create_event", title="A", start_time="today 9am")
    stack.clock.source.now = MONDAY + timedelta(minutes=55)
    stack.client.call("update_event", event_id=1, title="B")
    assert found(stack) == [("01-04 08:50", "B")]
    stack.client.call("update_event", event_id=1, shift_minutes=2)
    assert found(stack) == [("01-04 09:02", "B")]
    stack.clock.source.now = MONDAY + timedelta(minutes=122)
    assert found(stack) == []


def test_a_task_reminds_at_its_time_and_its_write_says_so(stack):
    made = stack.client.call("create_task", title="Tea", due_date="in 10 minutes")
    assert found(stack) == [("01-04 08:10", "Tea")]
    assert made["message"].endswith(". The reminder comes at 08:10.")
    moved = stack.client.call("update_task", task_id=1, due_date="friday", remind_minutes=[1440, 0, 14_400])
    assert moved["message"].endswith(". The reminder comes on Thu 7 Jan 2027 08:10 and on Fri 8 Jan 2027 08:10.")
    assert "reminder comes" not in stack.client.call("update_task", task_id=1, remind_minutes=[-1])["message"]


def test_a_missed_tick_does_not_silence_a_repeating_task(stack):
    stack.client.call("create_task", title="Pills", recurrence="every day at 9am")
    stack.clock.source.now = MONDAY + timedelta(days=10)
    assert found(stack, days=1) == [("01-14 09:00", "Pills")]

"""A clock that was a day ahead is corrected. Nothing may wait for it to catch up."""

from datetime import timedelta

from dayloom_contract.clients import RECORDS_AN_HOUR
from dayloom_contract.operations import AddClient, Allow
from tests.routines.helpers import start_agent
from tests.routines.test_notifying import Receiver
from tests.support.http import call_tool
from tests.support.stack import eventually


def test_schedules_reminders_and_the_digest_go_on(stack, user, monkeypatch):
    clock = stack.clock.source
    user.task("Today's", due_date="today 08:30")
    user.task("Tomorrow's", due_date="tomorrow 08:00")
    clock.now += timedelta(days=1)
    with Receiver() as phone:
        monkeypatch.setenv("DAYLOOM_NOTIFY_URLS", phone.address())
        monkeypatch.setenv("DAYLOOM_DIGEST_SCHEDULE", "07:00")
        settled = start_agent(stack)
        phone.messages(2)

        clock.now -= timedelta(days=1)
        soon = {"mirror": "04T08:15", "meeting-prep": "04T18:00", "sync": "04T08:05", "digest": "05T07:00"}
        eventually(lambda: soon.items() <= {(k, str(v["next_run"])[8:16]) for k, v in settled().items()})
        phone.messages(3)
        clock.now += timedelta(minutes=30)
        phone.messages(4)
        clock.now += timedelta(hours=23, minutes=30)
        phone.messages(6)
        said = str([each.body for each in phone.seen])
    assert (said.count("Your day, Mon"), said.count("Your day, Tue")) == (1, 2)


def test_a_permission_that_was_used_up_counts_again(stack, user):
    def complete(ids):
        return call_tool(stack.url, "complete_task", {"task_id": ids[0], "also_ids": ids[1:]}, token=token)["success"]

    token = stack.client.run(AddClient(name="host", access="ask"))["token"]
    stack.client.run(Allow(name="host", permission={"action": "complete", "service": None, "scope": None}))
    user.create_task(title="One", also_titles=["More"] * (RECORDS_AN_HOUR + 1))
    assert complete(list(range(3, RECORDS_AN_HOUR + 3))) and not complete([1])
    stack.clock.source.now -= timedelta(days=1)
    assert complete([2])

"""A client with `ask`, and what is synced."""

from tests.clients.conftest import Owner
from tests.sync.samples import PEOPLE, Counts, meeting


def test_what_would_reach_a_server_waits_even_if_it_is_the_client_s_own(user):
    owner = Owner(user.stack)
    claude = owner.add()
    claude.call("create_task", title="Tiles", project="House")
    user.phone.make("Work")
    user.add()
    user.run("sync", "share", "home", "--project", "House")
    user.sync()

    claude.asks("create_event", title="Lunch", start_time="tomorrow noon", calendar="work")
    claude.asks("create_task", title="Grout", parent_id=1)
    claude.asks("update_task", task_id=1, clear=["project"])

    assert [each["why"] for each in owner.json("approvals")] == [['It would be synced to "home".']] * 3


def test_an_approved_change_to_a_meeting_is_not_held_again(user):
    user.phone.put(user.phone.make("Work") + "a.ics", meeting("Review", more=PEOPLE))
    user.add()
    user.sync()
    owner = Owner(user.stack)
    asked = owner.add().asks("update_event", event_id=1, shift_minutes=60)
    assert "may mail the people" in owner.command("approvals").stdout

    owner.approve(asked)

    assert user.sync() == Counts(pushed=1)

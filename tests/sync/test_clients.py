"""A client with `ask`, and what is synced."""

from dayloom_agent import Agent, AgentSession
from tests.clients.conftest import Owner
from tests.support.model import ScriptedModel, call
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
    owner.command("deny --all")
    asked = claude.asks("create_task", title="Glue", also_titles=["Tape"], project="House")
    assert asked["also"] == [{"id": asked["id"] + 1, "title": "Tape"}]
    assert '2 tasks added to "House": "Glue", "Tape".' in owner.command("approvals").stdout


def test_an_approved_change_to_a_meeting_is_not_held_again(user):
    user.phone.put(user.phone.make("Work") + "a.ics", meeting("Review", more=PEOPLE))
    user.add()
    user.sync()
    owner = Owner(user.stack)
    asked = owner.add().asks("update_event", event_id=1, shift_minutes=60)
    shown = owner.command("approvals").stdout
    assert 'the server of "home" may mail ana@example.org and kim@example.org' in shown
    assert shown.count("may mail") == 1

    owner.approve(asked)

    assert user.sync() == Counts(pushed=1)


def test_the_history_says_what_a_sync_did(user):
    path = user.phone.make("Work") + "a.ics"
    user.phone.put(path, meeting("Review"))
    user.add()
    user.sync()
    user.phone.edit(path, "SUMMARY:", "SUMMARY:Late ")
    user.sync()
    user.phone.delete(path)
    user.sync()
    user.phone.put(path, meeting("Review"))
    user.sync()

    told = [line for line in user.run("history").splitlines() if "the event" in line]
    assert [line.split(" the event")[0].split()[-1] for line in told] == ["restored", "deleted", "changed", "added"]


def test_no_permission_covers_a_change_that_mails(user):
    work = user.phone.make("Work")
    user.phone.put(work + "a.ics", meeting("Review", more=PEOPLE))
    user.add()
    user.sync()
    owner = Owner(user.stack)
    claude = owner.add()
    for action in ("add", "change"):
        owner.command(f"clients allow claude {action} --in Work")

    lunch = claude.call("create_event", title="Lunch", start_time="2027-03-01 12:00", calendar="Work")["data"]
    claude.call("update_event", event_id=lunch["id"], shift_minutes=30)
    claude.asks("update_event", event_id=1, shift_minutes=60)


def test_the_agent_asks_before_it_mails_and_the_sync_does_not_ask_again(user):
    user.phone.put(user.phone.make("Work") + "a.ics", meeting("Review", more=PEOPLE))
    user.add()
    user.sync()
    with ScriptedModel() as model, Agent(user.stack.settings, model=model.settings, clock=user.stack.clock) as agent:
        session = AgentSession(agent, "work")
        model.script(call("update_event", event_id=1, shift_minutes=60), "Moved.")

        asked = session.invoke("Move event 1 by an hour")

        assert ("may mail ana@example.org and kim@example.org" in asked["reply"], "Stored text" in asked["reply"]) == (
            True,
            False,
        )
        assert user.sync() == Counts()
        assert session.invoke("yes")["status"] == "success"
    assert user.sync() == Counts(pushed=1)

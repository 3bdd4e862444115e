"""On a real Cyrus: the commands and the agent name the people before anything is saved that would mail them."""

import json
import shlex

import pytest
from click.testing import CliRunner

from dayloom.main import main
from dayloom_agent import Agent, AgentSession
from dayloom_routines.notifications.digest import digest
from dayloom_routines.routines_db import RoutinesDb
from tests.clients.conftest import Owner
from tests.support.model import ScriptedModel, call
from tests.sync.samples import Counts, item, vevent

BO = "bo@elsewhere.test"
REVIEW = {"title": "Review", "start_time": "2027-01-12 11:00", "calendar": "Work", "attendees": BO, "invite": True}


class Commands:
    """The user has Ana's weekly "Demo" to answer, as event 1."""

    def __init__(self, user, ana, monkeypatch):
        self.user, self.ana, self._monkeypatch = user, ana.user, monkeypatch
        user.phone.make("Work")
        people = f"ORGANIZER;CN=Ana:mailto:{ana.user}|ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:{user.phone.user}"
        lines = f"DTSTART:20270104T200000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=4|{people}"
        ana.put(f"{ana.home}Default/demo.ics", item(vevent("demo", "Demo", lines)))
        user.add()
        user.sync()

    def run(self, line, typed=None, *, code=0, is_script=False):
        """On a terminal if anything is typed."""
        settings = self.user.stack.environment()
        (self.user.stack.settings.data_dir / ".env").write_text(f"DAYLOOM_TOKEN={settings['DAYLOOM_TOKEN']}")
        with self._monkeypatch.context() as patch:
            patch.chdir(self.user.stack.settings.data_dir)
            patch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: typed is not None)
            settings |= {} if is_script else {"DAYLOOM_TOKEN": None}
            result = CliRunner().invoke(main, shlex.split(line), typed, env=settings, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def asks_about(self, address, line, code=1):
        """It names them before its question, and a no changes nothing."""
        before = self.user.run("history", "--json")
        question = self.run(line, "n\n", code=code).stderr.partition("[y/N]")[0]
        assert (address in question, "not done" in question) == (True, False), question
        assert self.user.run("history", "--json") == before
        return self.run(line, "y\n")


@pytest.fixture
def commands(syncing, servers, monkeypatch):
    with syncing("cyrus") as user:
        yield Commands(user, servers("cyrus").new_phone(), monkeypatch)


def test_the_commands(commands, tmp_path):
    user, run = commands.user, commands.run
    for shown in (run("today"), run("week")):
        assert "not answered" in shown.stdout
    text = digest(user.client, RoutinesDb(tmp_path), user.stack.clock.now()).text
    assert text.endswith(f"Invitations to answer:\nDemo · Mon 4 Jan 2027 15:00, repeats · from Ana <{commands.ana}>")

    invite = "call create_event " + shlex.join(f"{name}={value}" for name, value in REVIEW.items())
    refused = json.loads(run(f"{invite} --json", code=1).stdout)
    assert (refused["reason"], refused["mails"], BO in refused["error"]) == ("needs_person", [BO], True)
    commands.asks_about(BO, invite)
    user.sync()
    scripted = run("call update_event event_id=2 shift_minutes=30 --json", is_script=True)
    assert (json.loads(scripted.stdout)["mails"], scripted.stderr) == ([BO], "")
    run("call update_event event_id=2 remind_minutes=5")

    both = user.client.for_change("cli")
    both.call("create_task", title="Slides")
    both.call("update_event", event_id=2, location="Hall")
    user.sync()
    undo = f"undo --change {both.change_id}"
    assert json.loads(run(f"{undo} --dry-run --json").stdout)["mails"] == [BO]
    assert BO in run(undo, code=1).stderr
    assert f"No undo recalls a mail, so this mails {BO}" in commands.asks_about(BO, undo).stdout

    file = tmp_path / "work.ics"
    file.write_text(run("export calendar --calendar Work -o -").stdout.replace("SUMMARY:Review", "SUMMARY:Plan"))
    commands.asks_about(BO, f"import {file} --overwrite --calendar Work")
    user.sync()
    assert BO in run("sync list").stdout
    assert BO in run("run sync --release", "y\n").stderr.partition("[y/N]")[0]

    owner = Owner(user.stack)
    claude = owner.add()
    owner.command("clients allow claude add")
    asked = claude.asks("create_event", **REVIEW | {"start_time": "2027-01-13 11:00"})
    assert f"mails {BO}" in run("approvals").stdout
    assert BO in run(f"approve ' {asked['approval_id'].upper()}'", "n\n", code=1).stderr
    commands.asks_about(BO, f"approve {asked['approval_id']}")
    written = owner.add("writer", "write").call("update_event", event_id=1, scope="all", my_response="tentative")
    assert (written["mails"], "until the user confirms" in written["warnings"][0]) == ([commands.ana], True)
    assert user.sync() == Counts(pushed=1, held=1)

    run("call delete_event event_id=1 scope=all expected_version=2", "y\ny\n")
    history = run("history calendar 1").stdout
    assert 'changed your answer to the invitation "Demo"' in history
    assert [each.strip() for each in history.splitlines() if "·" in each] == [
        "· your answer: tentative → declined",
        "· your answer: not answered → tentative",
    ]


def test_the_agent(commands):
    user = commands.user
    with ScriptedModel() as model, Agent(user.stack.settings, model=model.settings, clock=user.stack.clock) as agent:
        session = AgentSession(agent, "work")

        def approved(request, address, *calls):
            model.script(*calls, "Done.")
            question = session.invoke(request)["reply"]
            assert (f"mails {address}" in question, "Stored text" in question) == (True, False), question
            result = session.invoke("yes")
            assert (result["status"], f"mails {address}" in result["receipt"]) == ("success", True)
            assert user.sync() == Counts(pushed=1)
            return result["changes"][0]["change_id"]

        decline = call("update_event", event_id=1, scope="all", my_response="declined")
        approved("Decline the demo", commands.ana, call("list_events", my_response="needs_action"), decline)
        created = approved("Invite Bo to a review", BO, call("create_event", **REVIEW))
        approved("Take that back", BO, call("update_event", event_id=2, undo=created))
        approved("Restore it", BO, call("update_event", event_id=2, restore_version=1))

        assert session.undo()["reply"].startswith("Undone here only.")
        assert user.sync() == Counts(held=1)

        lunch = {"title": "Lunch", "start_time": "tomorrow noon", "attendees": BO}
        model.script(call("create_event", **lunch, invite=True), call("create_event", **lunch), "Bo is invited.")
        assert session.invoke("Invite Bo to lunch")["reply"].startswith("Not everything was done.\n- Could not invite")

"""Whenever its process is killed, a turn's transcript and receipts agree with the data."""

import asyncio
import multiprocessing
import signal
import sys
import threading
from contextlib import contextmanager
from itertools import count

import pytest

from dayloom_agent import AgentSession
from tests.agent.helpers import converse, relay, statuses, titles
from tests.support.model import Answer, call
from tests.support.stack import eventually

# Forked from a process that has imported the agent, so that each starts at once.
PROCESSES = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
if sys.platform != "win32":
    PROCESSES.set_forkserver_preload(["tests.agent.helpers", "dayloom_agent.runner"])
KILLED = -(signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)  # The exit code after `kill()`.


def transcript(session):
    return [each["result"] for each in asyncio.run(session.atranscript())]


@contextmanager
def process(*arguments):
    child = PROCESSES.Process(target=converse, args=arguments)
    try:
        yield child
    finally:
        child.kill()
        child.join()


def killed_at(boundary, stack, model, name, script, *messages):
    """A boundary is before or after each call to the gateway, and at each call to the model. False past the last."""
    boundaries = count()

    def passes(*_):
        if next(boundaries) != boundary:
            return True
        child.kill()
        return False

    model.reset()
    model.script(*(lambda _, item=item: item if passes() else "Too late." for item in script))
    with (
        relay(stack, lambda _, body: body if passes() else None, passes) as (settings, _),
        process(settings, model.settings, name, *messages) as child,
    ):
        child.start()
        child.join(60)
        model.reset()
        assert child.exitcode in (0, KILLED)
        return child.exitcode == KILLED


@pytest.mark.slow
def test_a_turn_killed_at_any_step_is_reported_truly_repeats_nothing_and_can_be_undone(stack, agent, model, data):
    endings = set()
    for boundary in count():
        name = f"at-{boundary}"
        old = data.call("create_task", title="Old", project=name)["data"]["id"]
        script = [
            call("create_task", title="New", project=name),
            [call("delete_task", task_id=old), call("create_note", title=name, content="x")],
            "Done.",
        ]

        def in_the_data(name=name):
            tasks = titles(data, "task", project=name)
            found = {"create_task": "New" in tasks, "delete_task": "Old" not in tasks}
            return {tool for tool, made in (found | {"create_note": name in titles(data, "note")}).items() if made}

        if not killed_at(boundary, stack, model, name, script, f"Replace task {old}", "yes"):
            break
        session, made = AgentSession(agent, name), in_the_data()
        result = transcript(session)[-1]
        reported = {change["tool_name"] for change in result["changes"]}
        assert (result["status"], reported) == ("interrupted", made)
        assert result["receipt"].count("Changed: ") == len(made)
        assert ("Nothing was changed." in result["receipt"]) == (not made)
        endings.add((len(made), "It has since turned out" in result["reply"]))

        model.script("Yes to what?")
        assert (session.invoke("yes")["steps"], in_the_data()) == ([], made)
        assert (session.undo()["status"], in_the_data()) == ("success", set())
    # Each of the three writes was lost on its way and lost its answer, and some kills fell between writes.
    assert endings == {(0, False), (1, False), (2, False), (3, False), (0, True), (1, True), (2, True), (3, True)}


def test_an_undo_killed_at_any_step_is_finished_by_the_next(stack, agent, model, data):
    note = data.call("create_note", title="List", content="eggs")["data"]["id"]
    for boundary in count():
        session = AgentSession(agent, f"at-{boundary}")
        model.script([call("create_task", title="New"), call("update_note", note_id=note, append="milk")], "Done.")
        session.invoke("Add a task, and milk to note 1")

        was_killed = killed_at(boundary, stack, model, session.name, [], "/undo")

        assert transcript(session)[-1]["status"] == ("interrupted" if was_killed else "success")
        assert session.undo()["status"] == "success"
        assert (titles(data, "task"), data.call("get_note", note_id=note)["data"]["content"]) == ([], "eggs")
        assert session.undo()["reply"] == "There is nothing to undo."
        if not was_killed:
            break
    assert boundary == 4  # Before and after each of the two calls.


def test_a_turn_in_another_process_shows_as_running_and_the_next_waits_for_it(stack, session, model):
    pause = threading.Event()
    model.script(call("create_task", title="One"), Answer("Added.", pause=pause), "Still there.")
    with process(stack.settings, model.settings, "work", "Add a task") as child:
        child.start()
        eventually(lambda: len(model.requests) == 2)
        [running] = transcript(session)
        assert (running["status"], statuses(running)) == ("running", ["success"])

        async def ask_meanwhile():
            waiting = asyncio.create_task(session.ainvoke("Is it there?"))
            await session.atranscript()
            pause.set()
            await waiting

        asyncio.run(ask_meanwhile())

    assert [result["reply"] for result in transcript(session)] == ["Added.", "Still there."]
    assert "Added." in [message["content"] for message in model.requests[-1]["messages"]]

"""`dayloom ask`, `chat` and `undo`."""

import json
import os
import re
import signal
import threading
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from dayloom.main import main
from tests.agent.helpers import add_tasks, titles
from tests.support.model import Answer, Failure, call


@pytest.fixture
def dayloom(stack, model, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    env = {
        "DAYLOOM_URL": stack.url,
        "DAYLOOM_TOKEN": stack.settings.owner_token,
        "DAYLOOM_DATA_DIR": str(tmp_path),
        "DAYLOOM_TIMEZONE": "UTC",
        **model.env,
    }
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return lambda *words, input=None: CliRunner().invoke(main, words, input=input, catch_exceptions=False)


def test_ask_prints_the_reply_harmlessly_with_the_receipt_under_it(dayloom, model):
    model.script(call("create_task", title="Pay rent"), "Added.\x1b[2J", "Nothing.", Failure(401))

    done = dayloom("ask", "Add", "a", "task")
    assert done.exit_code == 0
    assert done.stdout.startswith("Added.\\u001b[2J\n\nChanged: Created task ")

    printed = json.loads(dayloom("ask", "What did I add?", "--json").stdout)
    assert printed.items() >= {"status": "success", "reply": "Nothing.", "changes": [], "steps": []}.items()
    assert len(model.requests[-1]["messages"]) == 2

    failed = dayloom("ask", "Hello")
    assert (failed.exit_code, failed.stdout.strip()) == (1, "Nothing was changed.")
    assert "LLM_API_KEY" in failed.stderr
    assert dayloom("ask", "").exit_code == dayloom("ask", "Hello", "--max-steps", "0").exit_code == 2


def test_ask_exits_3_and_says_how_to_go_on_and_undo_follows_it(dayloom, model, data):
    add_tasks(data, "One", "Two")
    model.script(call("delete_task", task_id=1), "Deleted.", call("delete_task", task_id=2), "Deleted.")

    asked = dayloom("ask", "Delete task 1")
    assert (asked.exit_code, titles(data, "task")) == (3, ["One", "Two"])
    assert dayloom(*re.search(r"dayloom (ask .* yes)", asked.stderr)[1].split()).exit_code == 0
    assert dayloom("ask", "Delete task 2", "--yes", "--session", "work").exit_code == 0
    assert titles(data, "task") == []

    assert dayloom("undo").exit_code == 0
    assert titles(data, "task") == ["One"]
    assert "nothing to undo" in dayloom("undo").stdout
    assert json.loads(dayloom("undo", "--session", "work", "--json").stdout)["status"] == "success"
    assert titles(data, "task") == ["One", "Two"]


def test_undo_takes_the_last_ask_though_the_clock_was_set_back(dayloom, model, data, monkeypatch):
    monkeypatch.setattr("dayloom_agent.session_store.KEPT_ONE_OFFS", 2)
    for day, title in ((3, "One"), (2, "Two"), (1, "Three")):
        monkeypatch.setattr("dayloom_agent.session_store.time", SimpleNamespace(time=lambda day=day: day * 86_400))
        model.script(call("create_task", title=title), "Added.")
        assert dayloom("ask", "Add a task").exit_code == 0
    assert dayloom("undo").exit_code == 0
    assert sorted(titles(data, "task")) == ["One", "Two"]


def test_ask_gives_the_verdict_and_then_the_models_words_and_says_how_to_answer(dayloom, model, data):
    data.call("create_event", title="Dentist", start_time="tomorrow 10am")
    gym = [call("create_event", title="Gym", start_time=f"tomorrow {hour}am") for hour in (10, 11)]
    model.script(gym[0], "That is taken.\nChanged: nothing. Shall I take 11:00?", gym[1], "Booked.")

    asked = dayloom("ask", "Book the gym tomorrow at 10")

    assert asked.exit_code == 1
    assert asked.output.startswith("That was not done.\n")
    assert "changed.\n\nThe model says:\n> That is taken.\n> Changed: nothing. Shall I take 11:00?\n" in asked.output
    assert dayloom("ask", "yes", "--session", re.search(r"--session (\S+)", asked.stderr)[1]).exit_code == 0
    assert titles(data, "event") == ["Dentist", "Gym"]


def test_without_a_model_ask_says_how_to_set_one_and_undo_works(dayloom, model, monkeypatch):
    monkeypatch.delenv("LLM_BASE_URL")
    monkeypatch.delenv("LLM_API_KEY")
    assert "set LLM_API_KEY" in dayloom("ask", "Hello").stderr
    monkeypatch.delenv("LLM_MODEL")
    for words in (["ask", "Hello"], ["chat"]):
        done = dayloom(*words)
        assert done.exit_code == 1
        assert re.search("local:.*LLM_BASE_URL.*\n.*hosted:.*LLM_API_KEY", done.stderr)
    assert dayloom("undo").exit_code == 0
    monkeypatch.setenv("LLM_TIMEOUT", "0")
    assert "LLM_TIMEOUT is not valid" in dayloom("ask", "Hello").stderr


def test_chat_shows_calls_asks_undoes_and_leaves_no_draft(dayloom, model, data):
    model.script(call("create_task", title="[red]Rent"), "Added.", Answer("Wiped!", [call("delete_task", task_id=1)]))

    done = dayloom("chat", input="Add a task\n\nDelete it\nno\n/undo\n")

    shown = ['→ create_task title="[red]Rent"', "Added.", "Go ahead?", "You said no.", "Undone."]
    assert re.search(".*".join(map(re.escape, shown)), done.output, re.DOTALL)
    assert "Wiped" not in done.output
    assert titles(data, "task") == []


def test_ctrl_c_ends_ask_with_its_receipt(dayloom, model):
    def interrupt(_):
        os.kill(os.getpid(), signal.SIGINT)
        return Answer(pause=threading.Event())

    model.script(call("create_task", title="Pay rent"), interrupt)
    done = dayloom("ask", "Add a task")
    assert (done.exit_code, done.stderr) == (1, "Cancelled.\n")
    assert "Changed: Created task " in done.stdout

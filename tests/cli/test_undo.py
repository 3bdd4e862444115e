"""`dayloom history`, `trash` and `undo`, for changes by anyone."""

import json
import os
import subprocess
import sys
from datetime import timedelta

import pytest

from dayloom_contract.operations import ListTrash
from dayloom_time.clock import Clock
from tests.cli.test_commands import run
from tests.support.processes import DAYLOOM, environment
from tests.support.stack import MONDAY_MORNING, ZONE, HeldTime, running_stack


@pytest.fixture
def time():
    return HeldTime()


@pytest.fixture
def stack(tmp_path, time):
    with running_stack(tmp_path / "data", Clock(ZONE, time)) as running:
        yield running


@pytest.fixture
def dayloom(stack):
    return lambda command: run(command, **stack.environment())


@pytest.fixture
def claude(stack):
    return stack.client_of("gateway", "claude").call


def hint(text):
    return text.splitlines()[-1].partition("dayloom ")[2]


def titles(stack, kind):
    return [each["title"] for each in stack.client.records(f"list_{kind}s")]


def test_history_reads_like_a_statement(stack, dayloom, claude, time):
    stack.client.call("create_task", title="Rent", due_date="friday")
    stack.client.call("create_event", title="Swim", start_time="today 9pm", recurrence="daily")
    time.now += timedelta(days=1)
    moved = claude("update_task", task_id=1, due_date="2027-01-11 17:00", priority="high", duration_minutes=90)
    claude("delete_event", event_id=1, occurrence="2027-01-06", scope="this")
    claude("update_event", event_id=1, occurrence="2027-01-07", scope="this", location="Lake")
    claude("delete_event", event_id=1, occurrence="2027-01-09", scope="following")
    claude("update_event", event_id=1, scope="all", start_time="8pm")
    dayloom(f"undo --change {moved['change_id']}")
    text = dayloom("history").stdout
    for part in (
        f'{moved["change_id"]}  changed the task "Rent" (undone since)',
        "due date: Fri 8 Jan 2027 → Mon 11 Jan 2027 17:00",
        "priority: medium → high",
        'undid a change to the task "Rent"',
        "cancelled the occurrence on Wed 6 Jan 2027 21:00",
        'the occurrence on Thu 7 Jan 2027 21:00, place: none → "Lake"',
        "repeats: every day → every day until Fri 8 Jan 2027",
        "start: Mon 4 Jan 2027 21:00 → Mon 4 Jan 2027 20:00",
    ):
        assert text.count(part) == 1, part
    assert ("08:00  claude  " in text, "08:00  You, in a terminal (cli)  " in text) == (True, True)
    assert (text.count("cancelled"), "FREQ" in text) == (1, False)
    (item,) = json.loads(dayloom("history tasks --by claude --json").stdout)
    assert (item["by"], item["change_id"], item["diff"]) == ("claude", moved["change_id"], moved["diff"])
    assert "differences" not in item
    assert sorted(item["changed"]) == ["due_date", "duration_minutes", "priority"]
    assert {each["by"] for each in json.loads(dayloom("history --since today --json").stdout)} == {"claude", "cli"}
    assert "The authors are: api, claude, cli." in dayloom("history --by cluade").stdout
    assert dayloom("history --since soonish").exit_code == 2
    dayloom("undo --change event-1-v2")
    assert "brought back the occurrence on Wed 6 Jan 2027 20:00" in dayloom("history calendar").stdout


def test_history_orders_the_services_within_one_second(stack, dayloom):
    for number, kind in enumerate(["note", "task", "note", "task"]):
        client = stack.client.for_change("script")
        client.change_id = f"{number * 3:x}00abcdef012"
        client.call(f"create_{kind}", title=str(number), **({"content": "a"} if kind == "note" else {}))
    assert [each["title"] for each in json.loads(dayloom("history --json").stdout)] == ["3", "2", "1", "0"]


def test_the_trash_shows_real_deletions_first_and_its_hints_work(stack, dayloom, claude, time):
    claude("create_task", title="Child")
    claude("create_task", title="Parent")
    claude("update_task", task_id=1, parent_id=2)
    claude("delete_task", task_id=2)
    claude("create_event", title="Swim", start_time="today 9am", recurrence="daily")
    claude("delete_event", event_id=1, occurrence="2027-01-06", scope="following")
    time.now += timedelta(hours=1)
    dayloom(f"undo --change {claude('create_note', title='Mistake', content='a')['change_id']}")
    text = dayloom("trash").stdout
    assert text.index("Deleted:") < text.index("Child") < text.index("from an undo") < text.index("Mistake")
    assert hint(text) == "undo --change task-2-v2"
    assert {each["title"]: each["change_id"] for each in json.loads(dayloom("trash --json").stdout)}[
        "Parent"
    ] == "task-2-v2"
    assert (dayloom(hint(text)).exit_code, sorted(titles(stack, "task"))) == (0, ["Child", "Parent"])
    assert hint(dayloom("trash").stdout) == "trash --occurrences"

    claude("create_event", title="Dentist", start_time="2027-01-07 09:00")
    text = dayloom("trash --occurrences").stdout
    assert '"Swim", on Wed 6 Jan 2027 09:00 and all later ones' in text
    assert "Warning:" in dayloom(hint(text)).stdout
    assert json.loads(dayloom("trash --occurrences --json").stdout) == []
    assert dayloom("trash --occurrences --empty").exit_code == 2


def test_the_trashs_hint_brings_back_one_record_of_a_larger_change(stack, dayloom):
    client = stack.client.for_change("script")
    for title in ("Rent", "Tax"):
        client.call("delete_task", task_id=client.call("create_task", title=title)["data"]["id"])
    assert (dayloom(hint(dayloom("trash").stdout)).exit_code, titles(stack, "task")) == (0, ["Tax"])


def test_an_authors_changes_are_shown_undone_and_redone(stack, dayloom, claude):
    claude("create_task", title="Mine")
    claude("create_task", title="Shared")
    claude("create_note", title="Soup", content="a")
    stack.client.call("update_task", task_id=2, priority="high")
    dry = dayloom("undo --by claude --since today --dry-run --json")
    report = json.loads(dry.stdout)
    assert report["undone"] == [{"kind": "task", "id": 1, "title": "Mine"}, {"kind": "note", "id": 1, "title": "Soup"}]
    assert [(each["id"], "by an unnamed program" in each["reason"]) for each in report["skipped"]] == [(2, True)]
    assert (dry.exit_code, report["change_id"], titles(stack, "note")) == (1, None, ["Soup"])
    done = dayloom("undo --by claude --since today")
    assert (done.exit_code, titles(stack, "task"), titles(stack, "note")) == (1, ["Shared"], [])
    assert (dayloom(hint(done.stdout)).exit_code, titles(stack, "note")) == (0, ["Soup"])
    assert "undone already" in dayloom(hint(done.stdout)).stdout


def test_what_is_not_there_is_named(dayloom, claude, time):
    claude("create_task", title="a")
    for options, hint in (("--change nope", "`dayloom history`"), ("--by nope --since today", "are: claude.")):
        result = dayloom(f"undo {options}")
        assert (result.exit_code, '"nope" was not found' in result.stderr, hint in result.stderr) == (1, True, True)
    time.now += timedelta(days=1)
    result = dayloom("undo --by claude --since today")
    assert (result.exit_code, "Nothing to undo" in result.stdout) == (0, True)
    assert dayloom("undo --by claude --since soonish").exit_code == 2


@pytest.mark.parametrize(
    "options",
    [
        "--by a",
        "--since today",
        "--change a --by b --since today",
        "--change a --session s",
        "--dry-run",
        "--change ''",
    ],
)
def test_options_that_do_not_fit_are_refused(options):
    result = run(f"undo {options}")
    assert (result.exit_code, "Usage:" in result.stderr) == (2, True)


def test_undoing_a_change_does_not_load_the_agent(stack, claude):
    code = (
        "import sys; from dayloom.main import main; main(standalone_mode=False); print('dayloom_agent' in sys.modules)"
    )
    command = [sys.executable, "-c", code, "undo", "--change", claude("create_task", title="a")["change_id"]]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(**stack.environment()))
    assert (done.stdout.splitlines()[-1], titles(stack, "task")) == ("False", [])


def test_plain_undo_says_whose_changes_are_newer(stack, dayloom, claude, time):
    claude("create_task", title="Before")
    assert hint(dayloom("undo").stdout) == f"undo --by claude --since {MONDAY_MORNING.date()}"
    time.now += timedelta(minutes=1)
    stack.client_of("gateway", "agent").call("create_task", title="Agent's")
    assert "--by" not in dayloom("undo").output
    time.now += timedelta(minutes=1)
    claude("create_task", title="After")
    result = dayloom("undo --json")
    assert json.loads(result.stdout)["changes"] == []
    assert (dayloom(hint(result.stderr)).exit_code, titles(stack, "task")) == (0, ["Before", "Agent's"])


def test_an_undo_says_what_becomes_of_each_record_and_names_the_undo_that_began_it(stack, dayloom, claude):
    stack.client.call("create_task", title="Old")
    stack.client.call("create_note", title="Soup", content="leek")
    claude("delete_task", task_id=1)
    claude("update_note", note_id=1, content="beet")
    claude("update_note", note_id=1, content="kale")
    claude("create_task", title="New")
    first = dayloom(f"undo --change {claude('create_task', title='Last')['change_id']}").stdout
    text = dayloom("undo --by claude --since today").stdout
    for row in ('"Old" (out of the trash)', '"New" (to the trash)', '"Soup" (earlier values back)'):
        assert row in text
    assert hint(text) == hint(first)
    assert [len(stack.client.call("search_notes", query=word)["data"]) for word in ("leek", "beet", "kale")] == [
        1,
        0,
        0,
    ]


def test_a_skip_names_whose_edit_is_in_the_way_and_not_whose_undo_came_last(stack, dayloom, claude):
    made = claude("create_task", title="Rent")
    stack.client.call("update_task", task_id=1, priority="high")
    dayloom(f"undo --change {claude('update_task', task_id=1, title='Pay rent')['change_id']}")
    assert "last by an unnamed program" in dayloom(f"undo --change {made['change_id']}").stdout


def test_a_partial_undo_says_how_much_of_a_record_stays(stack, dayloom, claude):
    stack.client.call("create_task", title="Rent")
    claude("update_task", task_id=1, priority="high")
    claude("update_task", task_id=1, title="Pay rent")
    stack.client.call("update_task", task_id=1, priority="low")
    assert "All is undone but 1 change. It has been changed again" in dayloom("undo --by claude --since today").stdout


@pytest.mark.parametrize("command", ["history", "trash"])
def test_the_rest_is_shown_while_a_service_is_down(stack, dayloom, claude, command):
    claude("delete_task", task_id=claude("create_task", title="Rent")["data"]["id"])
    stack.stop("notes")
    result = dayloom(command)
    assert (result.exit_code, "Rent" in result.stdout, "leaves out notes" in result.stderr) == (1, True, True)
    assert "Rent" not in dayloom(f"{command} --json").stdout  # A script would take a part for the whole.


def test_a_long_list_is_cut_short(dayloom, claude):
    for number in range(52):
        claude("create_task", title=f"Task {number}")
    assert "and 2 more" in dayloom("undo --by claude --since today").stdout
    assert "and 2 more" in dayloom("trash").stdout


def test_what_reaches_the_trash_between_the_question_and_the_yes_is_not_erased(stack):
    def delete(title):
        stack.client.call("delete_task", task_id=stack.client.call("create_task", title=title)["data"]["id"])

    def empty(meanwhile):
        keyboard, terminal = os.openpty()
        options = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*DAYLOOM, "trash", "--empty"], env=environment(**stack.environment()), **options) as ran:
            question = "".join(iter(lambda: ran.stderr.read(1) or "?", "?"))
            meanwhile()
            os.write(keyboard, b"y\n")
            ran.communicate(timeout=60)
        os.close(keyboard)
        os.close(terminal)
        return question, ran.returncode, len(stack.client.run(ListTrash(service="tasks")))

    delete("Shown")
    assert empty(lambda: delete("Unseen")) == ("Erase 1 record for good", 1, 2)
    assert empty(lambda: None) == ("Erase 2 records for good", 0, 0)

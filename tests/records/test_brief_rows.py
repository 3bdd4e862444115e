"""What a list gives a caller that does not say `brief`."""

from pathlib import Path

import pytest
import yaml

from dayloom_contract.brief import brief_row
from dayloom_contract.conference_text import without_boilerplate
from dayloom_contract.tasks import ListTasks
from dayloom_contract.tools import is_listing
from tests.support.services import on_sqlite_alone

INVITATIONS = yaml.safe_load((Path(__file__).parents[2] / "benchmarks/invitations.yaml").read_bytes())


def test_every_list_is_brief_unless_told_and_our_own_client_tells_it(stack):
    stack.client.call("create_task", title="Rent", description="d" * 81)
    stack.client.call("create_event", title="Rent", start_time="tomorrow")
    stack.client.call("create_note", title="Rent", content="Due monthly.")
    lists = {"list_tasks": {}, "list_events": {}, "list_notes": {}, "search_notes": {"query": "rent"}}
    takes_brief = {each["name"]: "brief" in each["inputSchema"]["properties"] for each in stack.client.tools()}
    assert takes_brief == {name: is_listing(name) for name in takes_brief}
    for tool, arguments in lists.items():
        assert "created_at" not in stack.client.result(tool, arguments)["data"][0]
        assert "created_at" in stack.client.result(tool, {**arguments, "brief": False})["data"][0]
    brief = {"id": 1, "title": "Rent", "description": "d" * 80, "version": 1, "truncated": True}
    assert stack.client.result("list_tasks", {})["data"] == [brief]
    assert [each["description"] for each in stack.client.records(ListTasks)] == ["d" * 81]


@on_sqlite_alone
@pytest.mark.parametrize(
    ("first", "later", "is_whole"),
    [(None, None, False), (False, None, True), (None, False, True), (False, True, False)],
)
def test_a_later_page_is_as_brief_as_the_first_unless_told(tasks, first, later, is_whole):
    tasks.create_task(title="a")
    tasks.create_task(title="b")
    cursor = tasks.list_tasks(limit=1, brief=first)["next_cursor"]
    assert ("created_at" in tasks.list_tasks(cursor=cursor, brief=later)["data"][0]) is is_whole


@on_sqlite_alone
def test_an_invitation_keeps_its_agenda_and_its_link(calendar):
    for agenda in ("Agree the budget.", ""):
        for service, text in INVITATIONS.items():
            calendar.create_event(title=service, start_time="tomorrow", description=text.replace("AGENDA", agenda))
    rows = calendar.list_events(brief=None)["data"]
    assert [each.get("description") for each in rows] == ["Agree the budget."] * 7 + [None] * 7
    for row in rows:
        assert (row["truncated"], row["url"].replace("&", "&amp;") in INVITATIONS[row["title"]]) == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        "Password: hunter2\n+1 555 010 0199\n" + "_" * 40,
        "Compare Webex with Microsoft Teams.\n\nJoin the choir afterwards.",
        "Zoom meeting with the bank\nTopic: the mortgage",
    ],
)
def test_a_persons_own_words_stay(text):
    assert without_boilerplate(text) == text


@on_sqlite_alone
def test_words_beside_a_link_stay_and_a_task_keeps_the_link_too(tasks):
    text = "Budget review at https://zoom.us/j/123"
    assert without_boilerplate(text) == "Budget review at"
    tasks.create_task(title="a", description=text)
    assert tasks.list_tasks(brief=None)["data"][0]["description"] == text


def test_half_a_link_is_never_given_as_the_link():
    assert "url" not in brief_row({"url": None, "description": "Join https://zoom.us/j/812", "truncated": True})


@on_sqlite_alone
def test_a_search_shows_a_note_by_its_snippet_which_has_all_of_a_short_one(notes):
    notes.create_note(title="long", content="x " * 300 + "needle")
    notes.create_note(title="short", content=(text := "x " * 90 + "needle"))
    short, long = notes.search_notes(query="needle", brief=None)["data"]
    assert (short["snippet"], long["snippet"].endswith("needle")) == (text, True)
    assert [(each["content"], each["truncated"]) for each in (short, long)] == [(text[:80], True)] * 2


def test_keys_that_it_does_not_know_are_passed_on():
    row = {"id": 1, "blocked": True, "waits_for": [2], "dates": ["2027-02-01"], "waiting": "To be moved.", "count": 0}
    assert brief_row(row) == row


@on_sqlite_alone
@pytest.mark.parametrize(
    ("service", "noun", "field", "more"),
    [
        ("tasks", "task", "description", {}),
        ("calendar", "event", "description", {"start_time": "tomorrow"}),
        ("notes", "note", "content", {}),
    ],
)
def test_a_text_that_was_cut_cannot_be_written_back_over_the_whole(request, empty_database, service, noun, field, more):
    tools, whole = request.getfixturevalue(service), "".join(f"word {number:04} " for number in range(100))
    getattr(tools, f"create_{noun}")(title="Long", **{field: whole}, **more)
    update, own = getattr(tools, f"update_{noun}"), {f"{noun}_id": 1}
    for brief in (True, False):
        cut = getattr(tools, f"list_{noun}s")(brief=brief)["data"][0][field]
        for text in (cut, cut.rstrip() + "\nCash.", f"{cut} Call Bob.", cut.replace("word 0001", "other")):
            assert "rest would be lost" in tools.refusal(f"update_{noun}", **own, **{field: text})
    for text in (f"{whole} Call Bob.", whole[:150], "Another text.", whole):
        assert update(**own, **{field: text})["diff"]
    lease = "Bring the signed lease, two forms of ID and the deposit cheque to the office on Monday."
    for text in (lease, lease.replace("Monday", "Friday"), whole):
        assert update(**own, **{field: text})["diff"]
    assert getattr(tools.by("page"), f"update_{noun}")(**own, **{field: cut})["diff"]

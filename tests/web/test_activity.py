"""The activity, approvals, a record's history and emptying the trash. It is Monday 4 January 2027."""

import json
from datetime import timedelta

import pytest
from lxml import html
from playwright.sync_api import expect

from tests.web.helpers import Visitor, asking_host, click, made, stored
from tests.web.settings_helpers import dropped, fields_of, text_of


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def user(site):
    return Visitor(site)


def by(site, author, tool, **arguments):
    return site.client.for_change(author).call(tool, **arguments)["data"]


def later(site, **time):
    site.clock.source.now += timedelta(**time)


def groups(user, **query):
    sections = html.fromstring(user.view("activity/feed", **query).text).xpath("//section")
    return [[text_of(html.tostring(each, encoding=str)) for each in one.xpath(".//h2|.//li")] for one in sections]


def press_undo(user, row):
    values = html.fromstring(user.view("activity/feed").text).xpath("//*[@data-post]/@data-values")[row]
    return user.act("history/undo", **json.loads(values))


def test_changes_are_grouped_by_author_and_time_and_say_from_and_to(site, user):
    task = by(site, "page", "create_task", title="<b>Rent</b>", due_date="friday")
    series = by(site, "page", "create_event", title="Gym", start_time="tomorrow 7am", recurrence="weekly")
    later(site, hours=1)
    by(site, "claude", "update_task", task_id=task["id"], due_date="saturday", recurrence="monthly")
    later(site, minutes=5)
    by(site, "claude", "delete_event", event_id=series["id"], occurrence="2027-01-12", scope="this")
    later(site, hours=1)
    by(site, "claude", "complete_task", task_id=task["id"])

    latest, earlier, first = groups(user)

    assert latest[0] == "claude · Today 10:05"
    assert "Completed the task <b>Rent</b>" in latest[1]
    assert "Added the task <b>Rent</b> due Tue 9 Feb 2027" in latest[1]
    assert earlier[0] == "claude · Today 09:00–09:05"
    assert "Cancelled the occurrence on Tue 12 Jan 2027 07:00" in earlier[1]
    assert "Due date: Fri 8 Jan 2027 → Sat 9 Jan 2027 Repeats: every month" in earlier[2]
    assert (first[0], len(first)) == ("You · Today 08:00", 3)
    assert groups(user, by="page") == [first]


def test_every_view_shows_each_edit_to_a_long_note_and_no_other(site, user):
    lines = [f"Line {number} of the plan." for number in range(6000)]
    note = by(site, "page", "create_note", title="Plan", content="\n".join(lines))
    lines[3], lines[30], lines[5555] = "Line 3 of the new plan.", "Line 30 of a plan.", "Line 5555 of the map."
    by(site, "claude", "update_note", note_id=note["id"], content="\n".join(lines))

    def marked(view, **query):
        page = html.fromstring(user.view(view, **query).text)
        return page.xpath("//del/text()"), page.xpath("//ins/text()")

    went, came = ["the", "plan"], ["new ", "a", "map"]
    assert marked("activity/feed") == marked("notes/history", id=note["id"]) == (went, came)
    assert marked("notes/version", id=note["id"], wanted=1) == (came, went)


def test_links_and_parents_are_shown_by_their_titles_even_from_the_trash(site, user):
    made(site, "note", title="Packing list", content="x")
    for title in ("Trip", "Pack"):
        made(site, "task", title=title)
    by(site, "page", "update_task", task_id=2, parent_id=1, links=["note:1"])
    site.client.call("delete_note", note_id=1)
    asking_host(site, "claude").result("update_task", {"task_id": 2, "clear": ["links"]})

    assert 'Parent: the task "Trip" Links: the note "Packing list"' in text_of(user.view("tasks/history", id=2))
    assert 'Change the task "Pack" Links: the note "Packing list"' in text_of(user.view("approvals/list"))
    site.stop("notes")
    assert "Links: a note that cannot be found" in text_of(user.view("activity/feed"))


def test_a_group_that_is_drawn_in_part_is_headed_by_its_end(site, user):
    for _ in range(21):
        later(site, minutes=1)
        by(site, "claude", "create_task", title="One more")

    assert groups(user)[0][0] == "claude · Today until 08:21"


def test_an_import_is_one_row_that_hides_nothing_older_and_is_undone_and_redone_whole(site, user):
    by(site, "claude", "create_task", title="Before it")
    later(site, minutes=1)
    parts = [("VEVENT", "DTSTART")] * 60 + [("VTODO", "DTSTAMP")] * 2
    items = (f"BEGIN:{a}\nUID:{n}\nSUMMARY:S\n{b}:20270201T100000Z\nEND:{a}\n" for n, (a, b) in enumerate(parts))
    files = {"both.ics": f"BEGIN:VCALENDAR\n{''.join(items)}END:VCALENDAR\n"}
    assert user.act("import/apply", **fields_of(dropped(user, files)))["success"]

    [_, imported], [_, older] = groups(user)
    assert "And 58 more" in imported
    assert "Before it" in older

    later(site, minutes=1)
    assert press_undo(user, 0)["message"].startswith('Undone: "S" and 61 more')
    assert groups(user)[1][1].endswith("Undone")
    assert [len(list(site.client.records(f"list_{kind}s"))) for kind in ("task", "event")] == [1, 0]
    later(site, minutes=1)
    assert press_undo(user, 0)["message"].startswith("Redone")
    assert [row.split()[-1] for row in groups(user)[0][1:]] == ["Undo", "Undone"]
    assert [len(list(site.client.records(f"list_{kind}s"))) for kind in ("task", "event")] == [3, 60]


def test_a_change_whose_writes_are_not_in_a_row_is_listed_once_and_hides_none_between(site, user):
    one_change = site.client.for_change("agent")
    one_change.call("create_task", title="First half")
    by(site, "claude", "create_task", title="Between")
    one_change.call("create_task", title="Second half")

    rows = sorted(row for group in groups(user) for row in group[1:])

    assert rows == ["Added the task Between Undo", "Added the task First half Added the task Second half Undo"]


def test_undoing_all_since_does_only_what_was_shown(site, user):
    kept, renamed, shared = (by(site, "page", "create_task", title=title) for title in ("Kept", "Mine", "Shared"))
    by(site, "claude", "update_task", task_id=kept["id"], priority="high")
    later(site, hours=1)
    for task in (renamed, shared):
        by(site, "claude", "update_task", task_id=task["id"], title="Claude's")
    by(site, "page", "update_task", task_id=shared["id"], title="Mine again")
    shown = user.view("history/since", by="claude", **{"from": "2027-01-04T09:00:00"})
    assert "undoes those to 1 record , and skips those to 1 record . These stay Mine again" in text_of(shown)
    assert "These are undone Mine Title: Mine → Claude's" in text_of(shown)
    note = by(site, "claude", "create_note", title="Meanwhile", content="x")

    refused = user.act("history/undo-since", **fields_of(shown))
    assert "Meanwhile The note goes to the trash" in text_of(refused["form"])
    assert stored(site, "note", note)["trashed"] is False
    form = dict(html.fromstring(refused["form"]).form_values())
    wider = user.act("history/undo-since", **form | {"since": "yesterday"})
    assert "undoes those to 3 records" in text_of(wider["form"])

    assert user.act("history/undo-since", **form)["message"] == "Partly undone."
    tasks = [stored(site, "task", each) for each in (kept, renamed, shared)]
    assert [each["title"] for each in tasks] == ["Kept", "Mine", "Mine again"]
    assert (tasks[0]["priority"], list(site.client.records("list_notes"))) == ("high", [])


def undo_all_form(user, **query):
    """The form that the last "Undo all since…" opens."""
    address = html.fromstring(user.view("activity/feed", **query).text).xpath("//*[@class='bar']/*/@data-open")[-1]
    return user.request("GET", address)


@pytest.mark.parametrize(("count", "query"), [(25, {}), (25, {"by": "claude"}), (105, {})])
def test_undoing_all_since_reaches_the_rows_of_its_group_that_are_not_drawn(site, user, count, query):
    events = [by(site, "page", "create_event", title="E", start_time=f"{2030 + n}-01-01") for n in range(count)]
    by(site, "claude", "create_task", title="In an earlier sitting")
    later(site, hours=1)
    for event in events:
        later(site, seconds=1)
        by(site, "claude", "delete_event", event_id=event["id"])

    done = user.act("history/undo-since", **fields_of(undo_all_form(user, **query)))

    assert done["message"] == f"Undid the changes to {count} records."
    assert list(site.client.records("list_events", trashed=True)) == []
    assert len(list(site.client.records("list_tasks"))) == 1


def test_undoing_all_since_begins_with_a_changes_first_write_in_any_service(site, user):
    one_change = site.client.for_change("agent")
    one_change.call("create_note", title="First", content="x")
    later(site, seconds=5)
    one_change.call("create_task", title="Second")

    assert "undoes those to 2 records" in text_of(undo_all_form(user))


def test_a_rows_undo_reaches_its_part_that_is_older_than_what_is_drawn(site, user):
    one_change = site.client.for_change("agent")
    note = one_change.call("create_note", title="First", content="x")["data"]
    for number in range(22):
        by(site, "claude", "create_note", title=f"Between {number}", content="x")
    later(site, seconds=5)
    one_change.call("create_task", title="Second")

    press_undo(user, 0)

    assert [each["id"] for each in site.client.records("list_notes", trashed=True)] == [note["id"]]


def test_a_version_is_shown_before_it_is_restored_and_comes_out_of_the_trash(site, user):
    note = by(site, "page", "create_note", title="Plan", content="Ask Ann\nBook room")
    by(site, "claude", "update_note", note_id=note["id"], content="Ask Bob\nBook room")
    shown = user.view("notes/version", id=note["id"], wanted=1)
    assert "Text: Ask Bob → Ann" in text_of(shown)
    by(site, "claude", "delete_note", note_id=note["id"])

    refused = user.act("notes/restore", **fields_of(shown))
    assert "It comes out of the trash" in text_of(refused["form"])
    assert "claude Today 08:00 Deleted the note" in text_of(user.view("notes/history", id=note["id"]))

    assert user.act("notes/restore", **dict(html.fromstring(refused["form"]).form_values()))["success"]
    assert stored(site, "note", note)["content"] == "Ask Ann\nBook room"


def test_emptying_the_trash_erases_nothing_that_was_not_counted(site, user):
    first, second = (made(site, "task", title=title) for title in ("First", "Second"))
    site.client.call("delete_task", task_id=first["id"])
    shown = user.view("trash/emptying")
    site.client.call("delete_task", task_id=second["id"])

    refused = user.act("trash/empty", **fields_of(shown))
    assert "This erases 2 tasks" in text_of(refused["form"])

    form = dict(html.fromstring(refused["form"]).form_values())
    messages = [user.act("trash/empty", **form)["message"] for _ in range(2)]
    assert messages == ["Erased 2 records for good.", "The trash is empty already."]


def test_emptying_the_trash_leaves_the_undo_of_a_restore_and_asks_again_for_a_routines_task(site, user):
    made(site, "task", title="Early")
    user.act("backups/make")
    late = made(site, "task", title="Late")
    confirmation = user.view("backups/confirm", name="dayloom-daily-20270104-080000.zip")
    restored = user.act("backups/restore", **fields_of(confirmation))
    site.client.call("delete_task", task_id=made(site, "task", title="Shown")["id"])
    assert user.act("trash/empty", **fields_of(user.view("trash/emptying")))["success"]
    question = user.act("history/undo", **restored["button"]["values"])["form"]
    assert "Erased tasks from the trash" in text_of(question)
    assert user.act("history/undo", **fields_of(question)).get("message") == "Undone."

    shown = user.view("trash/emptying")
    by(site, "meeting-prep", "delete_task", task_id=late["id"])
    assert "This erases 1 task" in text_of(user.act("trash/empty", **fields_of(shown))["form"])


def test_the_rest_is_listed_while_a_service_is_down(site, user):
    by(site, "claude", "create_task", title="Still here")
    site.stop("notes")

    shown = text_of(user.view("activity/feed"))

    assert ("changes in notes are missing" in shown, "Still here" in shown) == (True, True)


def test_a_click_is_dropped_when_another_rows_undo_has_just_come_under_the_mouse(site, visit):
    by(site, "claude", "create_task", title="Older")
    page = visit(site, "/activity")
    page.locator(".notices").evaluate("row => row.hidden = true")
    page.locator(".changes .undo").hover()
    page.evaluate("performance.now = () => 0")  # However slow this machine is, no time passes for the page.
    later(site, seconds=1)
    by(site, "claude", "create_task", title="Newer")
    expect(page.locator(".changes .undo")).to_have_count(2)

    page.mouse.down()
    page.mouse.up()
    click(page.locator(".changes .undo").last)

    expect(page.locator(".toast p")).to_have_text(['Undone: "Older".'])
    assert [each["title"] for each in site.client.records("list_tasks")] == ["Newer"]


def test_restoring_a_series_that_was_split_says_that_the_other_half_goes_back_too(site, user):
    series = by(site, "page", "create_event", title="Piano", start_time="tomorrow 7am", recurrence="daily")
    by(site, "page", "update_event", event_id=series["id"], occurrence="friday", scope="following", start_time="6am")

    assert "goes back too" in text_of(user.view("calendar/version", id=series["id"], wanted=1))

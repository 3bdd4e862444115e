"""The task list, search and the trash do what they show."""

import html
import json
import re
from contextlib import closing
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from dayloom.launch import open_backend
from dayloom_contract.operations import ListDeletedOccurrences
from dayloom_records.storage.joined_collections import Joined
from tests.support.stack import MONDAY_MORNING
from tests.web.hazards import PHONE
from tests.web.helpers import Visitor, click, field, made, press, save, stored, undo


@pytest.fixture(scope="module")
def user(site):
    return Visitor(site)


def text_of(answer):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", answer.text)).split())


def edit(site, user, task, scope="this", **typed):
    version = stored(site, "task", task)["version"]
    result = user.act("tasks/save", typed, id=task["id"], version=version, scope=scope, **typed)
    assert result["success"], result
    return stored(site, "task", task)


@pytest.mark.parametrize(
    ("was", "typed", "due"),
    [
        (None, "7am", "01-05T07:00"),
        (None, "9am", "01-04T09:00"),
        ("2027-01-04 15:00", "7am", "01-05T07:00"),
        ("2026-12-01", "9am", "01-04T09:00"),
        ("2027-02-01", "7am", "02-01T07:00"),
        (None, "today 7am", "01-04T07:00"),
        ("2027-01-02 15:00", "+1 hour", "01-02T16:00"),
    ],
)
def test_a_time_alone_is_never_in_the_past(site, user, was, typed, due):
    assert edit(site, user, made(site, "task", title="Ring", due_date=was), due_date=typed)["due_date"][5:16] == due


def test_each_sign_begins_a_tag(site, user):
    task = edit(site, user, made(site, "task", title="Sweep"), tags='#home #urgent @out, issue #4, "a #b", two words')
    assert task["tags"] == ["home", "urgent", "out", "issue #4", "a #b", "two words"]


def test_a_series_from_another_zone_shows_that_zone_and_stays_in_it(site, user):
    def next_due():
        return site.client.call("complete_task", task_id=task["id"])["next"]["due_date"]

    for typed, due in (
        ({"recurrence": "every 2 weeks on tuesday"}, "2027-03-22T20:00:00-04:00"),
        ({"recurrence": "every tuesday at 10am"}, "2027-03-15T21:00:00-04:00"),
        ({"due_date": "8 Mar 2027 8pm", "scope": "following"}, "2027-03-15T21:00:00-04:00"),
    ):
        task = made(site, "task", title="Report", due_date="9 Mar 2027 9am Asia/Tokyo", recurrence="every tuesday")
        shown = text_of(user.view("tasks/editor", id=task["id"]))
        assert "It repeats in Asia/Tokyo, where it is due Tue 9 Mar 2027 09:00." in shown
        edit(site, user, task, **typed)
        assert next_due() == due
    task = made(site, "task", title="Here", due_date="9 Mar 2027 9am", recurrence="every tuesday")
    assert "It repeats in" not in text_of(user.view("tasks/editor", id=task["id"]))


def test_a_question_or_a_projects_name_finds_tasks_and_events(site, user):
    made(site, "event", title="Dentist", start_time="2027-02-02 10:00")
    made(site, "task", title="Renew insurance", project="Paperwork")
    for service, words, found in (
        ("calendar", "when is the dentist?", True),
        ("calendar", "When's my next dentist appointment", True),
        ("calendar", "the dentist", True),
        ("calendar", "when is the vet?", False),
        ("tasks", "insurance?", True),
        ("tasks", "when is the insurance due?", True),
        ("tasks", "paperwork", True),
        ("tasks", "paperwork renew", True),
        ("tasks", "insurance for Will", False),
    ):
        assert ("matches." not in user.view(f"{service}/hits", q=words).text) == found, words


def test_previews_and_snippets_have_no_markdown(site, user):
    text = "# Trip\n\n**Pack** the [[Gear list|gear]] ![[tent.png|300]]\n\n- [ ] [Map](https://maps.test/a)\n> `quokka`"
    made(site, "note", title="Camp", content=text)
    cut = f"**{'so ' * 40}bold** wombat\n\n| a | b |\n|---|---|\n| 9 - 5 | [the site](https://x.test/{'y' * 200})"
    made(site, "note", title="Long", content=cut)
    for view, query in (("hits", {"q": "quokka"}), ("list", {"q": "quokka"}), ("list", {})):
        assert "Trip Pack the gear tent.png ☐ Map quokka" in text_of(user.view(f"notes/{view}", **query))
    assert text_of(user.view("notes/hits", q="wombat")).endswith("so bold wombat a b 9 - 5 the site…")


def test_a_note_may_be_only_a_title(site, user):
    assert not re.search("<textarea[^>]*required", user.view("notes/editor").text)
    assert user.act("notes/save", title="Only this")["success"]
    assert made(site, "note", title="And this")["content"] == ""


def test_emptying_the_trash_takes_the_deleted_dates_too(site, user):
    series = made(site, "event", title="Swim", start_time="2027-05-03 09:00", recurrence="FREQ=DAILY;COUNT=5")
    site.client.call("delete_event", event_id=series["id"], occurrence="2027-05-04", scope="this")
    deleted = site.client.call("delete_event", event_id=series["id"], occurrence="2027-05-06", scope="this")
    undone = site.client.call("update_event", event_id=series["id"], undo=deleted["change_id"])
    question = user.view("trash/emptying").text
    assert "1 deleted part" in question
    assert user.act("trash/empty", fingerprint=re.search('value="(\\w{64})"', question)[1])["success"]
    assert "Swim" not in user.view("calendar/trash").text
    site.client.call("delete_event", event_id=series["id"], occurrence="2027-05-05", scope="this")
    site.client.call("update_event", event_id=series["id"], undo=undone["change_id"])  # It was not in that trash.
    assert [each["occurrence"][5:10] for each in site.client.run(ListDeletedOccurrences())] == ["05-05", "05-06"]


@pytest.mark.parametrize(
    ("typed", "dates", "wanted", "preview"),
    [
        ("+1 week", ["2027-02-01", "2027-03-01 09:00"], ["02-08", "03-08T09:00"], "From the date of each"),
        (
            "7am",
            ["2027-02-01", "2027-03-01 09:00", "2027-01-01", None],
            ["02-01T07:00", "03-01T07:00", "01-05T07:00", "01-05T07:00"],
            "On the day of each, or else Tue 5 Jan",
        ),
    ],
)
def test_selected_tasks_are_moved_each_from_its_own_date(site, user, typed, dates, wanted, preview):
    def dues():
        return [(stored(site, "task", each)["due_date"] or "")[5:16] for each in tasks]

    tasks = [made(site, "task", title="Put off", due_date=due) for due in dates]
    before = dues()
    result = user.act("tasks/save-picked", ids=" ".join(str(each["id"]) for each in tasks), due_date=typed)
    assert dues() == wanted
    user.act("history/undo", **result["button"]["values"])
    assert dues() == before
    assert text_of(user.view("dates/preview", text=typed, day="several")).startswith(preview)
    assert "5 Jan" in user.view("dates/preview", text="tomorrow", day="several").text


def test_a_time_for_selected_tasks_tells_which_it_reached(site, user):
    tasks = [made(site, "task", title="Ring", due_date=due, project=due) for due in (None, "2027-02-01", None)]
    ids = [str(each["id"]) for each in tasks]
    site.client.call("delete_task", task_id=ids[2])
    assert not user.act("tasks/save-picked", ids=" ".join(ids[1:]), due_date="4pm")["success"]
    assert stored(site, "task", tasks[1])["version"] == 1

    backend = open_backend("tasks", site.settings, site.clock)
    with closing(backend), backend.transaction(write=True) as service:
        service.set_joined([Joined(id="theirs", key="2027-02-01", account="club", read_only=True)])
    result = user.act("tasks/save-picked", ids=" ".join(ids[:2]), due_date="4pm")
    assert result["error"].startswith("Changed 1 task. Of the others: ")
    assert result["partly"] and user.act("history/undo", **result["button"]["values"])["success"]
    assert stored(site, "task", tasks[0])["due_date"] is None


def test_a_second_try_does_not_say_done_of_a_first_that_was_undone(site, user):
    task = made(site, "task", title="Post")
    first = site.client.call("complete_task", task_id=task["id"])["change_id"]
    site.client.call("update_task", task_id=task["id"], undo=first)
    form = {"values": {"ids": str(task["id"]), "status": "completed"}, "lost": [first]}
    answer = json.loads(user.request("POST", "/page/tasks/tick-picked", json.dumps(form).encode()).text)
    assert answer["message"] == "The first try had worked, and has been undone since. Nothing was done again."
    assert answer["button"] is None


@pytest.mark.parametrize("way", ["undone", "reopened", "two back"])
def test_a_successor_does_not_come_back_beside_an_open_task_of_its_series(site, user, way):
    call = site.client.call
    first = made(site, "task", title="Bins", project=way, due_date="2027-01-05", recurrence="weekly")
    done = [call("complete_task", task_id=first["id"])]
    if way == "two back":
        done.append(call("complete_task", task_id=done[0]["next"]["id"]))
    following = done[-1]["next"]
    if way == "reopened":
        deleted = call("delete_task", task_id=following["id"])
        call("update_task", task_id=first["id"], status="pending")
        assert not user.act("history/undo", service="tasks", change_id=deleted["change_id"])["success"]
    else:
        for each in reversed(done):
            call("update_task", task_id=each["data"]["id"], undo=each["change_id"])
    [trashed] = [each for each in site.client.records("list_tasks", trashed=True) if each["id"] == following["id"]]
    assert "Tue 5 Jan 2027" in user.act("tasks/restore", id=trashed["id"], version=trashed["version"])["error"]
    assert len(call("list_tasks", project=way, status="open")["data"]) == 1


def test_a_deleted_parent_and_more_tasks_leave_no_view_stuck(site, visit):
    parent = made(site, "task", title="Party")
    made(site, "task", title="Errand 0", also_titles=[f"Errand {number}" for number in range(1, 10)])
    page = visit(site, f"/tasks?parent={parent['id']}")
    click(page.locator(".row", has_text="Party"))
    save(page, "Delete")
    expect(page).to_have_url(re.compile("/tasks$"))
    expect(page.locator("#filter-all")).to_be_visible()

    page.goto(site.address("agent") + "/search?q=errand")
    click(page.get_by_role("link", name="More tasks"))
    expect(page.locator("#search h2")).to_have_count(1)
    page.get_by_label("Search everything").fill("party")
    expect(page.locator("#search h2")).to_have_count(3)


def test_several_tasks_are_picked_by_keys_or_taps_and_changed_as_one(site, visit):
    made(site, "task", title="A", also_titles=["B", "C", "D"], project="Heap", tags=["heap"])
    page = visit(site, "/tasks?tag=heap")
    titles, count = page.locator("#tasks .title"), page.locator("#picked-count")
    page.locator("#tasks .row").first.focus()
    for key in ("x", "Shift+ArrowDown", "ArrowDown", "ArrowDown", "Space"):
        page.keyboard.press(key)
    made(site, "task", title="E", tags=["heap"])
    expect(titles).to_have_count(5)
    expect(page.locator("#tasks .row[aria-pressed=true] .title")).to_have_text(["A", "B", "D"])
    page.keyboard.press("e")
    field(page, "Project").fill("Sorted")
    field(page, "Due").fill("tomorrow")
    save(page)
    moved = site.client.call("list_tasks", project="Sorted")["data"]
    tomorrow = str(MONDAY_MORNING.date() + timedelta(days=1))
    assert [(each["title"], each["due_date"]) for each in moved] == [(each, tomorrow) for each in "ABD"]
    page.keyboard.press("Escape")
    expect(count).to_be_hidden()
    undo(page)
    assert len(site.client.call("list_tasks", project="Heap")["data"]) == 4

    page = visit(site, "/tasks", **PHONE)
    click(page.locator("#filter-project-Heap"))
    titles = page.locator("#tasks .title")
    press(page, "Select")
    page.go_back()
    expect(page.locator("#picked-count")).to_be_hidden()
    expect(page).to_have_url(re.compile("project=Heap$"))
    press(page, "Select")
    # Else Playwright may scroll each row to one place, and the page ignores a quick second tap there.
    titles.get_by_text("B").evaluate("title => title.scrollIntoView({ block: 'center' })")
    for title in "ABC":
        titles.get_by_text(title).tap()
    press(page, "Complete")
    expect(titles).to_have_text(["D"])
    expect(page.locator("#picked-count")).to_be_hidden()
    undo(page)
    expect(titles).to_have_count(4)

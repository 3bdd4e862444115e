"""Quick add, subtasks, and the lists of tasks."""

import html
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from dayloom_web.tasks.entry_words import minutes_of, split_entry, title_without
from tests.support.stack import MONDAY_MORNING
from tests.web.helpers import Visitor, click, made, press, stored


@pytest.fixture(scope="module")
def user(site):
    return Visitor(site)


def task_of(site, title):
    [task] = [each for each in site.client.records("list_tasks", query=title) if each["title"] == title]
    return task


def rows(user, **query):
    found = re.findall(r'depth-(\d).*?class="title"[^>]*>(.*?)<', user.view("tasks/list", **query).text, re.DOTALL)
    return ["-" * int(depth) + title for depth, title in found]


@pytest.mark.parametrize(
    "title",
    [
        *("Read Friday Night Lights", "Buy sun cream", "Fix issue #12", "Call May", "March for science", "Chapter 3"),
        *("Call Tom", "Enjoy the sun", "Movie night", "Slides for friday 3pm", "Read John 3:16", "Read The Daily"),
        *("Black Friday", "Friday", "Plan Christmas", "Book seat 3a", "Upgrade to 3.11", "Vote +1", "Ask in #general"),
        *("Check every door", "Swim twice weekly", "Buy 2 march tickets", "#home", "Prepare the SAT"),
        *("Read USA Today", "Read Psychology Today", "Swim 400m", "Buy 10m cable", "Book 2 hour slot", "call tom"),
        *("Buy a $5 card", "Look at 3 flats", "Visit the 15th floor", "Write weekly report", "Check every 3 doors"),
        *("Plan friday's party", "Offer support 24/7", "Work on christmas cards", 'Watch "Next Friday"', "Mail a@b.c"),
        *("Keep a record of every day", "Go on the 15th floor"),
    ],
)
def test_an_ordinary_title_stays_whole(title):
    assert split_entry(title, MONDAY_MORNING) == []


@pytest.mark.parametrize(
    "marked",
    [
        *("Dentist <the 15th at 3pm>", "<tomorrow> call mom <p1> <#Work>", "Call mom <friday> about the trip"),
        *("Read USA Today <at 3pm>", "Read Psychology Today <tomorrow>", "Call Anna <Friday>", "Call Tom <at 3pm>"),
        *("Call <tomorrow> the dentist <at 3pm>", "Report <tomorrow> <2h>", "Report <tomorrow 3pm> <for 1h30>"),
        *("Call <in 1 hour 30 minutes>", "Pay <40 EUR> to Anna <friday>", "Pay <$1,200> <every month on the 1st>"),
        *("Buy <2 days before christmas>", "Dentist <tom 3pm>", "Mow lawn <sat>", "Call May <tomorrow>"),
        *("Team lunch <tomorrow>", "Read chapter 3 <tomorrow>", "Buy <tomorrow> 2 tickets", "Meet <at 3> with Anna"),
        *("Meet <@5pm> <@work>", "Stop by <tomorrow>", "Write weekly report <every friday>", "Mix 1/2 <tomorrow>"),
        *("Stretch <daily at 7am> <for 10 min>", "Slides for friday <by tomorrow>", "Move monday meeting <tomorrow>"),
        *("Call CST office <tomorrow>", "Fix tap <#Home Repair> now", "tomorrow <#work>", "Review Q3 <at 3pm>"),
        *("Pay rent <on the 1st of every month>", "Pay <1st of each month> <p1>", "Pay <last day of the month>"),
        *("Pay <at the end of every month>", "Call the first client <every monday>", "Start backup <daily>"),
        *("Pay <by the 5th of every month>", "Call bank <(tomorrow)>", "Call <(tomorrow)> <at 3pm>"),
        *('Watch "Next Friday" <at 8pm>', "Plan friday's party <at 3pm>", "Pay <15 jan> <9.30 EUR>"),
        *("Go <at 3pm> on the 15th floor", "Go on the 15th floor <at 3pm>", "Lunch <friday at noon> on 14th Street"),
        *("Mop <weekly> on the 3rd floor", "Dentist <jan 15th> bring card", "Party <friday the 15th> bring cake"),
        *("<at 3pm on the 15th> call mom", "Go <at 3pm on the 15th> with Bob", "Go <(at 3pm on the 15th)> north"),
        "Move car <jan 15th> street cleaning <at 9am>",
    ],
)
def test_details_are_read_whole_wherever_they_stand(marked):
    text = re.sub("[<>]", "", marked)
    details = split_entry(text, MONDAY_MORNING, ["Home Repair"])
    spans = sorted(span for each in details for span in each.spans if not each.doubt)
    assert [text[start:end] for start, end in spans] == re.findall("<(.*?)>", marked)
    assert title_without(text, details) == " ".join(re.sub("<.*?>", "", marked).split())


@pytest.mark.parametrize(
    "phrase",
    [
        *("feb 30 at 3pm", "this week at 3pm", "in march at 3pm", "wendesday at 3pm", "tomorrow 3-4pm", "mon wed fri"),
        *("friday at 25:00", "friday or saturday", "jan 5 - jan 9", "every 3 workdays at 9am", "sat and sun"),
        *("every monday except holidays", "every day until 32 may", "3/4 at 3pm"),
        *("Friday Dr Smith at 3pm", "the 15th downtown at 3pm", "at 3pm downtown the 15th ok", "sat downtown at 3pm"),
        *("3/4", "before monday", "jan 10-15", "jan 10 - 15", "jan 10-15 at 3pm", "15 jan 9.30"),
        *("at 9am the 3rd test", "9pm 3rd chapter", "every month on the 1st deck"),
        pytest.param("at 3 " * 190, id="at 3, many times"),
    ],
)
def test_no_part_is_taken_of_a_phrase_that_cannot_be_read(phrase):
    assert [bool(each.doubt) for each in split_entry(f"Go {phrase}", MONDAY_MORNING)] == [True]


def test_lengths():
    lengths = {"30m": 30, "1h30": 90, "1.5h": 90, "for an hour and a half": 90, "For half an hour": 30, "2h 5 min": 125}
    assert {words: minutes_of(split_entry(f"Go {words}", MONDAY_MORNING)[0].words) for words in lengths} == lengths


def test_a_line_from_todoist_is_shown_and_each_part_can_be_turned_back(site, user):
    typed = "p1 Buy milk tomorrow #Shops @errand for 20 min €3.50"
    shown = user.view("tasks/reading", title=typed).text
    assert "New project" in shown
    assert re.findall('data-keep="(.*?)"', shown) == ["tomorrow", "#Shops", "@errand", "p1", "for 20 min", "€3.50"]
    user.act("tasks/add", title=typed)
    wanted = {"due_date": "2027-01-05", "project": "Shops", "tags": ["errand"], "priority": "high", "amount": "€3.50"}
    assert (wanted | {"duration_minutes": 20}).items() <= task_of(site, "Buy milk").items()
    user.act("tasks/add", title=typed, keep="p1\ntomorrow")
    assert task_of(site, "p1 Buy milk tomorrow")["due_date"] is None


@pytest.mark.parametrize(
    ("typed", "title", "due", "rule"),
    [
        ("Movie night friday", "Movie night", "2027-01-08", None),
        ("Chapter 3 tomorrow 3pm", "Chapter 3", "2027-01-05T15:00:00-05:00", None),
        ("Call Sue tomorrow.", "Call Sue", "2027-01-05", None),
        ("Meet Anna at 12am", "Meet Anna", "2027-01-05T00:00:00-05:00", None),
        ("Meet Bob at 9am", "Meet Bob", "2027-01-04T09:00:00-05:00", None),
        ("Tax by 31 jan", "Tax", "2027-01-31", None),
        ("Club first tuesday of every month", "Club", "2027-01-05", "FREQ=MONTHLY;BYDAY=1TU"),
        ("Quiz last friday every month", "Quiz", "2027-01-29", "FREQ=MONTHLY;BYDAY=-1FR"),
        ("Pay 15th march monthly", "Pay", "2027-03-15", "FREQ=MONTHLY"),
        ("Swim fridays at 6pm", "Swim", "2027-01-08T18:00:00-05:00", "FREQ=WEEKLY;BYDAY=FR"),
        ("Bins every thursday", "Bins", "2027-01-07", "FREQ=WEEKLY;BYDAY=TH"),
        ("Pills every day at 7am", "Pills", "2027-01-05T07:00:00-05:00", "FREQ=DAILY"),
        ("Gym every monday at 7am", "Gym", "2027-01-11T07:00:00-05:00", "FREQ=WEEKLY;BYDAY=MO"),
        ("Dentist tomorrow 3:30", "Dentist", "2027-01-05T15:30:00-05:00", None),
        ("Ring Jo 4pm London time", "Ring Jo", "2027-01-04T11:00:00-05:00", None),
        ("Sync 9am JST every wednesday", "Sync", "2027-01-05T19:00:00-05:00", "FREQ=WEEKLY;BYDAY=WE"),
        ("Picnic two sundays from now", "Picnic", "2027-01-17", None),
        ("Report every tuesday at 9am JST", "Report", "2027-01-04T19:00:00-05:00", "FREQ=WEEKLY;BYDAY=TU"),
        ("Meet friday 9 jan", "Meet friday 9 jan", None, None),
    ],
)
def test_an_entry_that_was_not_previewed_says_how_it_was_read(site, user, typed, title, due, rule):
    warnings = " ".join(user.act("tasks/add", title=typed)["warnings"])
    task = task_of(site, title)
    assert (task["due_date"], task["recurrence"]) == (due, rule)
    assert ('Read "' if due else "it is part of the title") in warnings


def test_what_was_shown_is_saved_though_the_day_and_the_projects_have_changed(site, user):
    typed = "Sweep tomorrow #yard every! 2 weeks"
    [shown] = re.findall(r'<data value="(.*?)"', user.view("tasks/reading", title=typed).text)
    made(site, "task", title="Rake", project="Yard")
    site.clock.source.now = MONDAY_MORNING + timedelta(days=1)
    user.act("tasks/add", title=typed, shown=html.unescape(shown))
    user.act("tasks/add", title="Mow tomorrow #yard", shown=html.unescape(shown))
    site.clock.source.now = MONDAY_MORNING
    sweep, mow = task_of(site, "Sweep"), task_of(site, "Mow")
    assert (sweep["due_date"], sweep["tags"], sweep["repeat_mode"]) == ("2027-01-05", ["yard"], "after_completion")
    assert (mow["due_date"], mow["tags"], mow["project"]) == ("2027-01-06", [], "Yard")


def test_the_reading_shows_words_can_be_kept_and_subtasks_are_added_and_ticked(site, visit):
    page = visit(site, "/tasks?project=Flat")
    entry, chips = page.get_by_label("New task"), page.locator(".entry-reading .chip")
    entry.fill("Pay rent friday #home every month")
    expect(chips).to_have_text(["Fri 8 Jan 2027", "every month", "Project Flat", "Tag #home"])
    entry.press("Enter")
    entry.fill("Watch Freaky Friday")
    click(page.locator("[data-keep=Friday]"))
    expect(page.locator(".entry-reading b")).to_have_text("Watch Freaky Friday")
    page.keyboard.press("Enter")
    expect(page.locator("#tasks .title")).to_have_text(["Pay rent", "Watch Freaky Friday"])
    wanted = {"due_date": "2027-01-08", "tags": ["home"], "recurrence": "FREQ=MONTHLY", "repeat_mode": "every_date"}
    assert wanted.items() <= task_of(site, "Pay rent").items()

    click(page.locator(".row", has_text="Pay rent"))
    click(page.get_by_role("link", name="Add a subtask"))
    page.keyboard.type("Find the account\n")
    press(page, "Complete Find the account")
    expect(page.locator(".is-done.depth-1 .title")).to_have_text("Find the account")
    subtask = task_of(site, "Find the account")
    assert (subtask["parent_id"], subtask["project"]) == (task_of(site, "Pay rent")["id"], "Flat")


def test_a_time_with_two_readings_is_refused_and_each_is_a_button(site, visit):
    page = visit(site, "/tasks?project=Meals")
    entry = page.get_by_label("New task")
    entry.fill("Dinner friday at 6:30 #food")
    entry.press("Enter")
    expect(page.locator(".quick-add .problem")).to_contain_text("6:30pm (18:30)")
    expect(page.locator(".readings button")).to_have_text(["friday at 6:30am", "friday at 6:30pm"])
    expect(page.locator(".quick-add").get_by_text("6:30pm (18:30)")).to_have_count(1)
    expect(page.locator(".entry-reading .chip:not(.kept)")).to_have_count(0)
    press(page, "friday at 6:30pm")
    expect(page.locator(".quick-add .problem")).to_be_hidden()
    expect(entry).to_have_value("Dinner friday at 6:30pm #food")
    page.keyboard.press("Enter")
    click(page.locator("#tasks .row", has_text="Dinner"))
    assert task_of(site, "Dinner")["due_date"] == "2027-01-08T18:30:00-05:00"

    page.locator("#task-due").fill("saturday 7:15")
    press(page, "Save")
    press(page, "saturday 7:15am")
    press(page, "Save")
    expect(page.locator("#editor")).to_be_hidden()
    assert task_of(site, "Dinner")["due_date"] == "2027-01-09T07:15:00-05:00"


def test_a_subtask_is_under_its_parent_unless_it_is_more_pressing(site, user):
    trip = made(site, "task", title="Trip", tags=["trip"], due_date="2027-02-01", project="Away")
    pack = made(site, "task", title="Pack", tags=["trip"], parent_id=trip["id"])
    made(site, "task", title="Socks", tags=["trip"], parent_id=pack["id"], due_date="2027-01-20")
    made(site, "task", title="Visa", tags=["trip"], parent_id=trip["id"], due_date="2027-01-01", project="Away")
    assert rows(user, tag="trip") == ["Visa", "Trip", "-Pack", "--Socks"]
    assert rows(user, tag="trip", inbox=1) == ["Socks", "Pack"]
    user.act("tasks/save", ["parent_id"], id=pack["id"], version=1, parent_id="")
    assert stored(site, "task", pack)["parent_id"] is None


def test_done_is_newest_first_with_dates(site, user):
    for title, days in (("Middle", 3), ("Oldest", 9), ("Newest", 0)):
        site.clock.source.now = MONDAY_MORNING - timedelta(days=days)
        made(site, "task", title=title, project="Past", status="completed")
    assert rows(user, project="Past", done=1) == ["Newest", "Middle", "Oldest"]
    dates = re.findall(r'"due">(.*?)<', user.view("tasks/list", project="Past", done=1).text)
    assert dates == ["Done today", "Done Fri 1 Jan", "Done Sat 26 Dec 2026"]


def test_a_tag_is_renamed_in_tasks_and_notes_and_one_undo_takes_both_back(site, user):
    task, note = made(site, "task", title="T", tags=["wrok"]), made(site, "note", title="N", content="x", tags=["wrok"])

    def tags():
        return stored(site, "task", task)["tags"] + stored(site, "note", note)["tags"]

    assert "#wrok" in user.view("tasks/filters").text
    result = user.act("labels/rename", kind="tag", old="wrok", new="#work")
    assert (tags(), result["go"]) == (["work", "work"], "/tasks?tag=work")
    assert "#wrok" not in user.view("tasks/filters").text
    user.act("history/undo", **result["button"]["values"])
    assert tags() == ["wrok", "wrok"]

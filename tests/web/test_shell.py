"""The frame around the views: a hang, typing ahead, and a phone's reminders, toasts and Back."""

import re
import time
from contextlib import contextmanager, suppress
from datetime import timedelta

from playwright.sync_api import Error, expect

from tests.web.hazards import PHONE
from tests.web.helpers import button, click, field, made, press


@contextmanager
def unanswered(page, address):
    """Requests to this address wait until the block ends."""
    held, holding = [], [True]
    page.route(re.compile(address), lambda route: held.append(route) if holding else route.fallback())
    yield
    holding.clear()
    for route in held:
        with suppress(Error):  # The page has given up on it.
            route.continue_()


def test_a_hang_is_reported_and_gives_back_what_was_typed(site, visit):
    page = visit(site, "/tasks")
    page.locator("#tasks .nothing").wait_for()
    with unanswered(page, "/page/"):
        page.reload()
        page.get_by_label("New task").fill("Call Jo")
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        page.keyboard.type("3nIdeas")
        page.clock.set_system_time(time.time() + 10)
        expect(page.locator("#down")).to_contain_text("Dayloom is not answering")
        expect(page.get_by_label("New task")).to_have_value("Call Jo")
        expect(page.locator(".quick-add .problem")).to_contain_text("did not answer")
        expect(page.get_by_label("Typed so far")).to_have_value("Ideas")
    expect(field(page, "Title")).to_have_value("Ideas")
    expect(page.locator("#down")).to_be_empty()


def test_typing_in_an_opened_task_goes_after_its_title(site, visit):
    made(site, "task", title="Call")
    page = visit(site, "/tasks")
    with unanswered(page, "/page/tasks/editor"):
        click(page.locator("#tasks .row"))
        page.keyboard.type(" Jo")
    expect(field(page, "Title")).to_have_value("Call Jo")


def test_typing_ahead_lands_where_it_would_on_a_fast_server(site, visit):
    first, _ = (made(site, "note", title=title, content=title) for title in ("Alpha", "Beta"))
    page = visit(site, f"/notes?note={first['id']}")
    page.on("dialog", lambda question: question.accept())
    button(page, "Edit").wait_for()
    with unanswered(page, "/page/notes/editor"):
        page.keyboard.type("nList\teggs\nmilk")
    expect(field(page, "Title")).to_have_value("List")
    expect(field(page, "Text")).to_have_value("eggs\nmilk")
    expect(field(page, "Text")).to_be_focused()
    page.keyboard.press("Escape")

    with unanswered(page, "/page/notes/reader"):
        page.get_by_role("link", name="Beta").click()
        page.keyboard.type("eMore ")
    expect(field(page, "Text")).to_have_value("More Beta")
    page.keyboard.press("Escape")

    with unanswered(page, "/page/calendar/"):
        page.keyboard.type("1nteam 2\t0315")
    expect(field(page, "Title")).to_have_value("team 2")
    expect(page.locator("#editor .problem")).to_contain_text("0315")


def test_on_a_phone_back_closes_a_dialog_and_toasts_and_sign_out_show_whole(site, visit):
    for number in range(3):
        made(site, "task", title=f"{number} " + "a rather long title " * 9, project="Long")
    page = visit(site, "/tasks?project=Long", **PHONE)
    for number in range(3):
        click(page.get_by_role("button", name=f"Complete {number}"))
        expect(page.locator(".toast")).to_have_count(number + 1)
    for toast in page.locator(".toast").all()[:2]:
        expect(toast).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".toast").last).not_to_be_in_viewport()

    page.get_by_role("link", name="Notes").click()
    press(page, "Help")
    expect(button(page, "Sign out")).to_be_in_viewport(ratio=1)
    page.evaluate("history.back()")
    expect(page.locator("#help")).to_be_hidden()
    press(page, "New note")
    field(page, "Title").fill("Half typed")
    for answer in ("dismiss", "accept"):
        expect(field(page, "Title")).to_be_visible()
        page.once("dialog", lambda question, answer=answer: getattr(question, answer)())
        with page.expect_event("dialog"):
            page.evaluate("history.back()")
    expect(page.locator("#editor")).to_be_hidden()
    expect(page.locator("#notes")).to_be_visible()
    page.go_back()
    expect(page.locator("#tasks")).to_be_visible()


def test_dismissed_reminders_stay_away_among_many_and_a_phones_form_hides_none(site, visit):
    for number in range(7):
        made(site, "task", title=f"Early {number}", due_date="today 8:30am")
    made(site, "task", title="Late", due_date="today 8:40am")
    page = visit(site, "/notes", **PHONE)
    site.clock.source.now += timedelta(minutes=30)
    reminders = page.locator("#reminders")
    click(reminders.locator("p", has_text="Early 4").get_by_label("Dismiss"))
    press(page, "New note")
    field(page, "Title").fill("Half typed")
    site.clock.source.now += timedelta(minutes=10)
    expect(reminders).to_contain_text("Late")
    expect(reminders).not_to_contain_text("Early 4")
    click(reminders.locator("p", has_text="Late").get_by_role("button", name="Snooze"))
    expect(reminders).not_to_contain_text("Late")
    expect(field(page, "Title")).to_have_value("Half typed")

"""Activity names what it would undo, and opens what it leaves out. It is Monday 4 January 2027."""

from datetime import timedelta

from lxml import html
from playwright.sync_api import expect

from tests.support.stack import eventually
from tests.web.hazards import PHONE, slow_server, stop_redrawing
from tests.web.helpers import Visitor, asking_host, button, click, field, made, press
from tests.web.settings_helpers import text_of

WORKING = "(each) => getComputedStyle(each, '::after').content.includes('Working')"


def test_a_long_change_opens_whole_and_without_its_authors_later_ones(site):
    user, one_change = Visitor(site), site.client.for_change("bulk")
    one_change.call("create_task", title="Item 0", also_titles=[f"Item {n}" for n in range(1, 100)])
    one_change.call("create_note", title="Item 100", content="x")
    site.client.for_change("bulk").call("create_task", title="Later", also_titles=["Later"] * 2)

    def opened(reply, label):
        [address] = html.fromstring(reply.text).xpath(f"//button[contains(., '{label}')]/@data-open")
        return user.request("GET", address)

    first = opened(user.view("activity/feed", by="bulk"), "And 97 more")
    assert text_of(first).count("Added the") == 100
    titles = html.fromstring(opened(first, "And 1 more").text).xpath("//*[@class='record']//text()")
    assert sorted(titles) == sorted(f"Item {n}" for n in range(101))
    assert text_of(user.view("history/since", by="bulk", **{"from": "today"})).count("goes to the trash") == 104


def test_on_a_phone_undo_all_follows_its_time_and_approving_stays_at_the_top(site, visit):
    tasks = [made(site, "task", title=f"Chore {number}") for number in range(12)]
    cursor = lambda task, **fields: site.client.for_change("cursor").call("update_task", task_id=task["id"], **fields)  # noqa: E731
    cursor(tasks[0], due_date="friday")
    site.clock.source.now += timedelta(hours=1)
    for task in tasks[1:]:
        cursor(task, priority="high")
    site.client.call("update_task", task_id=tasks[1]["id"], priority="low")
    claude = asking_host(site, "claude")
    claude.result("update_task", {"task_id": tasks[0]["id"], "description": "A line\n" * 80})
    page = visit(site, "/activity", **PHONE)
    page.locator(".changes").first.wait_for()

    page.locator(".proposal .facts").last.scroll_into_view_if_needed()
    with slow_server(page):
        button(page, "Approve").tap()
        assert page.locator("body").evaluate(WORKING)
    expect(page.locator(".proposal")).to_have_count(0)
    expect(page.get_by_role("heading", name="Activity")).to_be_in_viewport()

    click(page.locator(".changes", has_text="cursor ·").first.get_by_role("button", name="Undo all since"))
    expect(page.locator("#editor").get_by_text("It has been changed again since")).to_be_in_viewport()
    expect(page.locator("#undo-done")).to_contain_text("Priority: medium → high")
    field(page, "Since").fill("yesterday")
    expect(page.locator("#undo-done")).to_contain_text("Due date: Fri 8 Jan 2027")
    with slow_server(page):
        click(page.locator("#editor .primary"))
        assert page.locator("#editor").evaluate(WORKING)
        press(page, "Cancel")
        assert page.locator("body").evaluate(WORKING)
    expect(page.locator(".toast").first).to_contain_text("Partly undone")
    eventually(lambda: not page.locator("body").evaluate(WORKING))


def test_a_slow_quick_add_and_a_slow_view_show_that_they_are_at_work(site, visit):
    page = visit(site, "/tasks?tag=slow")
    page.get_by_label("New task", exact=True).fill("Wait for the import")
    eventually(lambda: page.locator("#task-list > *").count() and not page.locator("body").evaluate(WORKING))
    with slow_server(page):
        page.keyboard.press("Enter")
        assert page.locator("body").evaluate(WORKING)
    expect(page.locator("#task-list")).to_contain_text("Wait for the import")
    eventually(lambda: not page.locator("body").evaluate(WORKING))
    stop_redrawing(page)
    click(page.locator("#tasks a.chip", has_text="Done"))
    assert page.locator("body").evaluate(WORKING)

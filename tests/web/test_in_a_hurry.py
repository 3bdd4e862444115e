"""Typing, focus and place are kept, and nothing stale is acted on. The clock stands at Monday 4 January 2027, 08:00."""

from playwright.sync_api import expect

from tests.web.hazards import PHONE, answer_lost, double_click, offline, slow_server
from tests.web.helpers import button, click, field, made, press, save, stored


def titles(site, kind, **filters):
    return [each["title"] for each in site.client.records(f"list_{kind}s", **filters)]


def test_quick_add_keeps_entries_apart_and_loses_none_that_is_refused(site, visit):
    page = visit(site, "/tasks?project=Shop")
    entry = page.get_by_label("New task")
    entry.focus()
    with slow_server(page):
        page.keyboard.type("jam\nbread rolls\nte")
    expect(page.locator("#tasks .title")).to_have_text(["jam", "bread rolls"])
    expect(entry).to_have_value("te")

    with slow_server(page):
        page.keyboard.type("a")
        page.keyboard.press("Tab")
        page.keyboard.type("whenever\neggs")
    expect(page.locator(".quick-add .problem")).to_contain_text("“tea, whenever”: The due date")
    expect(entry).to_have_value("eggs")
    press(page, "Edit it")
    expect(entry).to_have_value("tea")
    page.get_by_label("Due", exact=True).fill("")
    page.keyboard.press("Enter")
    press(page, "Edit it")
    with offline(page):
        page.keyboard.press("Enter")
        expect(page.locator(".quick-add .problem")).to_contain_text("did not answer")
    page.keyboard.press("Enter")
    expect(page.locator("#tasks .title")).to_have_text(["jam", "bread rolls", "tea", "eggs"])
    expect(page.locator(".quick-add .problem")).to_be_hidden()


def test_typing_ahead_a_lost_answer_and_delete_lose_no_text(site, visit):
    page = visit(site, "/notes")
    held = []
    page.route("**/page/notes/editor", lambda route: held.append(route))
    with page.expect_request("**/page/notes/editor"):
        page.keyboard.type("nLunch 12")
    page.evaluate("fetch('/healthz')")
    held[0].continue_()
    expect(field(page, "Title")).to_have_value("Lunch 12")
    field(page, "Text").fill("Soup")
    with answer_lost(page):
        press(page, "Save")
        expect(page.locator("#editor .problem")).to_contain_text("did not answer")
    field(page, "Text").fill("Soup and bread")
    save(page)
    [note] = site.client.call("search_notes", query="Lunch")["data"]
    assert note["content"] == "Soup and bread"

    press(page, "Edit")
    field(page, "Text").fill("Unsaved")
    page.once("dialog", lambda question: question.dismiss())
    press(page, "Delete")
    save(page)
    assert stored(site, "note", note)["content"] == "Unsaved"


def test_booking_anyway_covers_only_what_was_named_and_free_times_are_buttons(site, visit):
    made(site, "event", title="Dentist", start_time="2027-02-02 09:00")
    page = visit(site, "/?date=2027-02-02")
    with double_click(button(page, "New event")):
        field(page, "Title").wait_for()
    page.keyboard.type("Call")
    field(page, "Time zone").fill("Europe/London")
    field(page, "Start time").fill("14:00")
    press(page, "Save")
    expect(page.locator("#editor .problem")).to_contain_text("Dentist")
    made(site, "event", title="Newcomer", start_time="2027-02-02 09:30", duration_minutes=30, allow_overlap=True)
    press(page, "Book it anyway")
    expect(page.locator("#editor .problem")).to_contain_text("Newcomer")

    press(page, "Tue 2 Feb 2027 15:00")
    expect(button(page, "Book it anyway")).to_have_count(0)
    save(page)
    expect(page.locator(".event", has_text="Call")).to_contain_text("10:00–11:00")


def test_an_event_keeps_its_place_lines_and_the_view_follows_it(site, visit):
    event = made(site, "event", title="Fair", start_time="2027-03-02 10:00", location="Hall 2\r\nMain Street")
    page = visit(site, "/?date=2027-03-02")
    page.locator(".event").click()
    field(page, "Place").press("Control+End")
    page.keyboard.type(" 5")
    field(page, "Start date").fill("2027-03-17")
    field(page, "All day").check()
    save(page)
    expect(page.get_by_role("heading", name="15 – 21 March 2027")).to_be_visible()
    expect(page.locator(".event")).to_be_focused()
    expect(page.locator(".head.filled")).to_have_text("Wed 17")
    assert {"location": "Hall 2\r\nMain Street 5", "busy": False}.items() <= stored(site, "event", event).items()


def test_the_focus_follows_a_task_and_a_second_enter_ticks_no_other(site, visit):
    for title in ("One", "Two", "Three"):
        made(site, "task", title=title, project="Focus")
    page = visit(site, "/tasks?project=Focus")
    page.locator(".row", has_text="Two").press("Enter")
    field(page, "Due").fill("tomorrow")
    save(page)
    expect(page.locator(".upcoming .row")).to_be_focused()

    page.keyboard.press("Shift+Tab")
    button(page, "Complete One").focus()
    page.keyboard.down("Enter")
    expect(button(page, "Complete Three")).to_be_focused()
    page.keyboard.down("Enter")  # The key is still held, and repeats.
    page.keyboard.up("Enter")
    click(page.locator(".toast").first.get_by_label("Dismiss"))
    expect(button(page, "Complete Three")).to_be_focused()
    assert titles(site, "task", project="Focus", status="open") == ["Two", "Three"]


def test_a_note_opens_at_its_top_and_escape_ends_a_search(site, visit):
    for title in ("Scroll A", "Scroll B"):
        made(site, "note", title=title, content="Line\n\n" * 200)
    made(site, "note", title="Other", content="Short")
    page = visit(site, "/notes?q=scroll")
    page.get_by_role("link", name="Scroll A").click()
    page.locator(".reader .bar h1", has_text="Scroll A").wait_for()
    page.locator(".reader").evaluate("reader => reader.scrollTop = 2000")
    page.get_by_role("link", name="Scroll B").click()
    expect(page.locator(".reader .bar h1", has_text="Scroll B")).to_be_in_viewport()
    page.get_by_label("Search notes").press("Escape")
    expect(page.get_by_role("link", name="Other")).to_be_visible()
    expect(page.get_by_label("Search notes")).to_have_value("")


def test_on_a_phone_toasts_cover_nothing_and_each_undo_stays(site, visit):
    for number in range(4):
        made(site, "task", title=f"Chore {number}", project="Toasts")
    page = visit(site, "/tasks?project=Toasts", **PHONE)
    for number in range(4):
        press(page, f"Complete Chore {number}")
        expect(page.locator(".row")).to_have_count(3 - number)
    view, toasts = page.locator("main").bounding_box(), page.locator("#toasts").bounding_box()
    assert view["y"] + view["height"] <= toasts["y"]
    click(page.locator(".toast", has_text="Chore 0").get_by_role("button", name="Undo"))
    expect(page.locator("#tasks .title")).to_have_text("Chore 0")

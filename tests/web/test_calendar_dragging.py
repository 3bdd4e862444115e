"""The calendar in the hands: dragging by mouse, touch and keys, going to a date, and hiding a calendar."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.web.hazards import PHONE, answer_lost
from tests.web.helpers import button, click, field, made, press, save, stored, undo


@pytest.fixture
def open_at(site, visit):
    def open_at(query, **options):
        page = visit(site, f"/?{query}", **options)
        page.locator(".notices").evaluate("row => row.hidden = true")  # One that came later would move the grid.
        page.locator(".grid").wait_for()
        return page

    return open_at


def spot(page, day, hour):
    box = page.locator(f"#day-{day}").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] * hour / 24


def middle(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def carry(page, start, end, words):
    """Press, move, and wait for the preview."""
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    expect(page.locator("#drag-status")).to_have_text(words)


def let_go(page, label):
    page.mouse.up()
    shows(page, label)


def shows(page, label):
    expect(page.get_by_role("button", name=label).first).to_be_visible()
    expect(page.locator("mark, dialog[open]")).to_have_count(0)


def test_a_mouse_moves_resizes_and_creates(site, open_at):
    event = made(site, "event", title="Call", start_time="2027-02-01 10:00")
    page = open_at("date=2027-02-01")
    carry(page, spot(page, "2027-02-01", 10.5), spot(page, "2027-02-02", 12), "Tue 2 Feb, 11:30–12:30")
    page.keyboard.press("Escape")
    page.mouse.up()
    expect(page.locator("mark, body.waiting, dialog[open]")).to_have_count(0)

    carry(page, spot(page, "2027-02-01", 10.5), spot(page, "2027-02-03", 13.8), "Wed 3 Feb, 13:15–14:15")
    made(site, "event", title="Live", start_time="2027-02-01 09:00")
    expect(page.locator(".event", has_text="Live")).to_be_visible()
    expect(page.locator("#day-2027-02-03 mark")).to_have_text("13:15–14:15 Call")
    let_go(page, "Call, 13:15–14:15, Wed 3 Feb")
    assert stored(site, "event", event)["version"] == 2

    carry(page, middle(page, "#day-2027-02-03 [data-edge=end]"), spot(page, "2027-02-03", 15), "Wed 3 Feb, 13:15–15:00")
    let_go(page, "Call, 13:15–15:00")
    undo(page)
    shows(page, "Call, 13:15–14:15")

    carry(page, spot(page, "2027-02-05", 11), spot(page, "2027-02-05", 9.1), "Fri 5 Feb, 09:00–11:00")
    page.mouse.up()
    field(page, "Title").fill("Drawn")
    save(page)
    shows(page, "Drawn, 09:00–11:00, Fri 5 Feb")


@pytest.mark.parametrize(("day", "rule"), [("2027-03-01", None), ("2027-11-15", "FREQ=WEEKLY;BYDAY=MO;COUNT=2")])
def test_a_drag_is_one_request(site, open_at, day, rule):
    event = made(site, "event", title=f"On {day}", start_time=f"{day} 10:00", recurrence=rule)
    page, requests = open_at(f"date={day}"), []
    page.on("request", lambda request: requests.append((request.method, urlsplit(request.url).path)))
    for key in ("ArrowRight", "Enter"):
        page.locator(".event").press(key)
    if rule:
        expect(field(page, "Repeats")).to_have_value(re.compile("2 times"))
        expect(field(page, "This event")).to_be_focused()
        field(page, "All events").check()
        save(page)
    shows(page, f"On {day}, 10:00–11:00, Tue")
    redraws = ("/page/calendar/week", "/page/tasks/tray")
    assert [each for each in requests if each[1] not in redraws] == [("POST", "/page/calendar/drop")]
    assert stored(site, "event", event)["version"] == 2


def test_a_drop_asks_about_an_overlap_and_survives_a_lost_answer(site, open_at):
    event = made(site, "event", title="Call", start_time="2027-02-08 10:00")
    made(site, "event", title="Lunch", start_time="2027-02-09 12:00")
    page = open_at("date=2027-02-08")
    carry(page, spot(page, "2027-02-08", 10.5), spot(page, "2027-02-09", 12.5), "Tue 9 Feb, 12:00–13:00")
    page.mouse.up()
    expect(page.locator("#editor .problem")).to_contain_text('It clashes with "Lunch"')
    save(page, "Book it anyway")
    shows(page, "Call, 12:00–13:00, Tue 9 Feb")

    call = middle(page, f"[data-record^=event-{event['id']}-]")
    with answer_lost(page):
        carry(page, call, spot(page, "2027-02-10", 9.5), "Wed 10 Feb, 09:00–10:00")
        page.mouse.up()
        page.get_by_text("Dayloom did not answer").wait_for()
    save(page)
    expect(page.locator(".toast").first).to_contain_text("The first try had worked")
    assert stored(site, "event", event)["version"] == 3


def test_bars_move_and_stretch_and_the_month_leads_to_a_day(site, open_at):
    made(site, "event", title="Trip", start_time="2027-04-05", end_time="2027-04-06")
    for hour in range(10, 15):
        made(site, "event", title=f"At{hour}", start_time=f"2027-04-21 {hour}:00")
    page = open_at("date=2027-04-05")
    monday, wednesday = (middle(page, f".cell[data-day='2027-04-0{day}']") for day in (5, 7))
    carry(page, monday, wednesday, "Wed 7 Apr – Thu 8 Apr, all day")
    let_go(page, "Trip, Wed 7 Apr 2027, all day until Thu 8 Apr")

    page.keyboard.press("Shift+M")
    page.locator("#month").wait_for()
    carry(page, middle(page, "[data-edge=end]"), middle(page, "#cell-2027-04-13"), "Wed 7 Apr – Tue 13 Apr, all day")
    let_go(page, "until Tue 13 Apr")
    carry(page, middle(page, ".event.timed"), middle(page, "#cell-2027-04-29"), "Thu 29 Apr, 10:00–11:00")
    expect(page.locator(".more-events")).to_have_text("+2 more")
    let_go(page, "At10, 10:00–11:00, Thu 29 Apr")
    undo(page)
    click(page.locator(".more-events"))
    expect(page.locator(".day .event")).to_have_count(5)

    page.keyboard.press("g")
    page.keyboard.type("3 may\n")
    expect(page.locator(".week h1")).to_have_text("Mon 3 May 2027")
    page.keyboard.press("g")
    click(page.locator("#picker").get_by_role("link", name="Tue 18 May"))
    expect(page.locator(".week h1")).to_have_text("Tue 18 May 2027")


def test_keys_move_resize_create_and_book(site, open_at):
    made(site, "event", title="Call", start_time="2027-06-13 10:00")
    task = made(site, "task", title="Tax return", duration_minutes=50)
    page = open_at("date=2027-06-13")
    page.locator(".event").focus()
    for key in ("ArrowDown", "Shift+ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.get_by_role("status").filter(has_text="Mon 14 Jun, 10:15–11:30")).to_be_visible()
    expect(page.locator("#day-2027-06-14 mark")).to_be_visible()
    page.keyboard.press("Enter")
    shows(page, "Call, 10:15–11:30, Mon 14 Jun")
    expect(page.locator(".event")).to_be_focused()

    for key in ("a", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    field(page, "Title").fill("Placed")
    save(page)
    shows(page, "Placed, 09:00–10:00, Tue 15 Jun")

    page.keyboard.press("b")
    expect(page.locator(".to-book")).to_be_focused()
    for key in ("ArrowLeft", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    shows(page, "Tax return, 08:45–09:35, Mon 14 Jun")
    carry(page, middle(page, ".to-book"), spot(page, "2027-06-17", 11.1), "Thu 17 Jun, 11:00–11:50")
    let_go(page, "Tax return, 11:00–11:50, Thu 17 Jun")
    assert len(site.client.call("list_events", linked_to=f"task:{task['id']}")["data"]) == 2


def test_a_swipe_scrolls_and_a_held_finger_drags_past_the_edges(site, open_at):
    event = made(site, "event", title="Call", start_time="2027-07-05 10:00")
    page = open_at("date=2027-07-05", **PHONE)
    session, status = page.context.new_cdp_session(page), page.locator("#drag-status")

    def touch(kind, *points):
        touches = [{"x": x, "y": y} for x, y in points]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})

    page.clock.install()  # So that a slow machine cannot turn the swipe into a long press.
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    x, y = spot(page, "2027-07-05", 10.3)
    touch("Start", (x, y))
    for by in (20, 40, 60):
        touch("Move", (x, y + by))
    touch("Cancel")
    page.clock.resume()
    expect(status).to_be_empty()
    assert spot(page, "2027-07-05", 10.3)[1] > y

    x, y = spot(page, "2027-07-05", 10.3)
    touch("Start", (x, y))
    expect(status).to_have_text("Mon 5 Jul, 10:00–11:00")
    touch("Move", (370, y))
    expect(page.locator(".event:visible")).to_have_count(0)
    hours = page.locator("#hours").bounding_box()
    touch("Move", (x, hours["y"] + hours["height"] + 5))
    expect(status).to_contain_text("23:45 –")
    day = page.locator(".day.chosen").get_attribute("data-day")
    touch("Move", spot(page, day, 20.3))
    touch("End")
    shows(page, "Call, 20:00–21:00")
    assert "2027-07-06" <= day == stored(site, "event", event)["start_time"][:10]


def test_a_calendar_is_hidden_visibly_and_changed_once(site, open_at):
    made(site, "event", title="Match", start_time="2027-08-02 10:00", calendar="<b>Club</b>")
    page = open_at("date=2027-08-02")
    press(page, "Calendars")
    field(page, "<b>Club</b>").uncheck()
    page.reload()
    expect(page.locator("#hidden-calendars")).to_contain_text("Hidden: <b>Club</b>, with 1 event here.")
    expect(page.locator(".event")).to_have_count(0)
    press(page, "Show all")

    press(page, "Calendars")
    press(page, "Change <b>Club</b>")
    field(page, "Name").fill("Team")
    press(page, "Teal")
    with answer_lost(page):
        click(button(page, "Save"))
        page.get_by_text("Dayloom did not answer").wait_for()
    save(page)
    expect(page.get_by_role("button", name="Mon 2 Aug 2027, Team")).to_have_css("--color", "#0f766e")

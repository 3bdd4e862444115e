"""The calendar does what was meant, and says what a save runs into. It is 22:30 on Monday 4 January 2027."""

from datetime import timedelta

import pytest
from lxml import html
from playwright.sync_api import expect

from dayloom_contract.operations import ChangeCalendar
from tests.web.hazards import PHONE
from tests.web.helpers import Visitor, click, field, made, press, save, stored
from tests.web.test_calendar_dragging import carry, middle, open_at, shows, spot  # noqa: F401
from tests.web.test_calendar_rules import Inputs, drag


@pytest.fixture(scope="module")
def site(serve):
    site = serve()
    site.clock.source.now += timedelta(hours=14, minutes=30)
    return site


def booked(site, task):
    events = site.client.records("list_events", linked_to=f"task:{task['id']}", calendar=["Personal"])
    return [each["start_time"][5:16] for each in events]


def drop_task(site, task, day, start="23:00", end="23:30", **more):
    span = {"start_day": day, "start_clock": start, "end_day": day, "end_clock": end}
    return Visitor(site).act("calendar/drop", task=task["id"], title=task["title"], **span, **more)


@pytest.mark.parametrize(
    ("day", "taken", "start"),
    [
        ("2027-02-01", ("09:00", "10:07"), "10:15"),
        ("2027-02-02", ("09:00", "17:00"), "17:00"),
        ("2027-02-06", ("12:00", "13:00"), "09:00"),
        ("2027-02-03", ("08:00", "21:45"), None),
    ],
)
def test_a_task_dropped_on_a_day_gets_its_first_free_time(site, day, taken, start):
    made(site, "event", title="Taken", start_time=f"{day} {taken[0]}", end_time=f"{day} {taken[1]}")
    task = made(site, "task", title="Letters")
    result = drop_task(site, task, day, any_time="on")
    assert booked(site, task) == ([f"{day[5:]}T{start}"] if start else [])
    assert start or "no free 30 min" in result["error"]


def test_time_booked_past_a_deadline_says_so(site):
    user, task = Visitor(site), made(site, "task", title="Tax", due_date="2027-03-02")
    late = ['It ends after the deadline of "Tax", Tue 2 Mar 2027.']
    assert drop_task(site, task, "2027-03-02")["warnings"] == []
    assert drop_task(site, task, "2027-03-03")["warnings"] == late
    form = Inputs(user.view("calendar/editor", date="2027-03-04", task=task["id"], title="Tax").text).values
    assert user.act("calendar/save", **form, calendar="Personal")["warnings"] == late
    site.client.call("complete_task", task_id=task["id"])
    assert drop_task(site, task, "2027-03-05")["warnings"] == []


def test_a_block_dropped_on_a_meeting_says_so(site):
    user, task = Visitor(site), made(site, "task", title="Slides")
    made(site, "event", title="Review", start_time="2027-03-09 10:00")
    made(site, "event", title="Theirs", start_time="2027-03-10 10:00", calendar="Family")
    site.client.run(ChangeCalendar(calendar="Family", counts_as_busy=False))
    key = f"plan:{task['id']}:1+60"
    block = made(site, "event", title="Slides", start_time="2027-03-08 10:00", busy=False, source_key=key)
    [warning] = drag(user, block, "2027-03-09T10:30", "2027-03-09T11:30")["warnings"]
    assert 'lies under "Review"' in warning
    assert drag(user, stored(site, "event", block), "2027-03-10T10:30", "2027-03-10T11:30")["warnings"] == []


def test_the_offline_copy_has_tasks_in_their_days(site):
    made(site, "task", title="Water", due_date="2027-01-06 18:00", recurrence="every 2 days")
    made(site, "task", title="Far off", due_date="2027-06-01")
    copy = html.fromstring(Visitor(site).view("offline/copy").text)
    assert copy.xpath("//*[@data-day][contains(., 'Water')]/@data-day") == [f"2027-01-{day:02}" for day in (6, 8, 10)]
    assert "Due 18:00" in copy.get_element_by_id("days").text_content()
    assert [each in copy.get_element_by_id("open-tasks").text_content() for each in ("Water", "Far off")] == [
        False,
        True,
    ]


def test_late_at_night_and_with_a_hidden_calendar(site, open_at):  # noqa: F811
    task = made(site, "task", title="Call the bank", duration_minutes=45, due_date="tomorrow")
    made(site, "event", title="Match", start_time="2027-01-16 10:00", calendar="Club")
    page = open_at("view=month")
    press(page, "Book time for a task")
    page.locator(".to-book").first.wait_for()
    carry(page, middle(page, f"#to-book-{task['id']}"), middle(page, "#cell-2027-01-05"), "Tue 5 Jan, first free time")
    page.mouse.up()
    shows(page, "Call the bank, 09:00–09:45, Tue 5 Jan")

    press(page, "Calendars")
    field(page, "Club").uncheck()
    press(page, "Done")
    site.client.run(ChangeCalendar(calendar="Club", name="Team"))
    press(page, "New event")
    field(page, "Title").fill("Cup")
    field(page, "Calendar").select_option("Team")
    for is_all_day, last_day in ((True, "2027-01-04"), (False, "2027-01-05"), (True, "2027-01-04")):
        field(page, "All day").set_checked(is_all_day)
        expect(field(page, "End date")).to_have_value(last_day)
    page.evaluate("import('/static/views.js').then((views) => views.refresh({everything: true}))")
    expect(page.locator("#hidden-calendars")).to_contain_text("Hidden: Team, with 1 event")
    save(page)
    expect(page.get_by_role("button", name="Cup, Mon 4 Jan 2027, all day, Team")).to_be_visible()
    expect(page.locator(".toast").first).to_contain_text("was hidden")
    assert "#" not in page.url


def test_on_a_narrow_phone(site, open_at):  # noqa: F811
    event = made(site, "event", title="Call", start_time="2027-09-29 10:00")
    page = open_at("date=2027-09-29", **PHONE | {"viewport": {"width": 320, "height": 640}})
    carry(page, spot(page, "2027-09-29", 10.5), middle(page, ".head >> nth=4"), "Fri 1 Oct, 10:00–11:00")
    page.mouse.up()
    shows(page, "Call, 10:00–11:00, Fri 1 Oct")
    assert stored(site, "event", event)["start_time"].startswith("2027-10-01T10:00")

    for view in ("Week", "Day"):
        click(page.get_by_role("link", name=view, exact=True))
        expect(page.locator(".periods [aria-current]")).to_have_text(view)
        heading, pager, last = (
            page.locator(each).bounding_box() for each in ("#jump-button", ".pager", "[data-key=n]:visible")
        )
        assert heading["x"] + heading["width"] <= pager["x"]
        assert last["x"] + last["width"] <= 320

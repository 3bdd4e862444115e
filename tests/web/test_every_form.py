"""Every way to write, against every hazard. A new form or button joins them with one function here."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

import pytest
from playwright.sync_api import expect

from dayloom_contract.operations import Deny, ListApprovals, ListHistory
from tests.web.hazards import PHONE, answer_lost, double_click, second_tab, slow_server, stop_redrawing
from tests.web.helpers import asking_host, button, click, field, made, press

FORMS = {}
_numbers = count(1)


@dataclass
class Case:
    """A name and a day that no other test uses."""

    site: object
    name: str
    day: date

    def changes(self):
        """The ids of all that the page, the planner and this case's host have changed."""
        histories = (
            self.site.client.run(ListHistory(service=each, limit=200)) for each in ("tasks", "calendar", "notes")
        )
        return {row["change_id"] for each in histories for row in each if row["by"] in ("page", "plan", self.name)}


@pytest.fixture
def case(site):
    number = next(_numbers)
    return Case(site, f"Case{number}", date(2028, 1, 3) + timedelta(weeks=number))


def form(arrange):
    """`arrange` stores what is needed. It gives the address, and what fills the form in and gives its button."""
    FORMS[arrange.__name__] = arrange
    return arrange


def editing(opener, submit="Save", **typed):
    def fill_in(page):
        click(page.locator(opener).first)
        for label, text in typed.items():
            field(page, label).fill(text)
        return page.locator("#editor").get_by_role("button", name=submit)

    return fill_in


def with_tasks(case, **fields):
    for title in ("First", "Second"):
        made(case.site, "task", title=title, project=case.name, **fields)
    return f"/tasks?project={case.name}"


def with_event(case):
    made(case.site, "event", title=case.name, start_time=f"{case.day} 10:00")
    return f"/?date={case.day}"


@form
def new_task(case):
    def fill_in(page):
        page.get_by_label("New task").fill(case.name)
        return button(page, "Add")

    return f"/tasks?project={case.name}", fill_in


@form
def new_event(case):
    return f"/?date={case.day}", editing("#week [data-key=n]", Title=case.name)


@form
def new_note(case):
    return "/notes", editing("#notes [data-key=n]", Title=case.name, Text="Typed")


@form
def edit_task(case):
    return with_tasks(case), editing(".row", Title="Typed")


@form
def edit_event(case):
    return with_event(case), editing(".event:not(.deadline)", Title="Typed")


@form
def edit_note(case):
    note = made(case.site, "note", title=case.name, content="Old")
    return f"/notes?note={note['id']}", editing(".reader [data-key=e]", Text="Typed")


@form
def tick_in_a_note(case):
    note = made(case.site, "note", title=case.name, content="- [ ] Milk\n- [ ] Milk")
    return f"/notes?note={note['id']}", lambda page: page.get_by_role("checkbox", name="Milk").first


@form
def delete_event(case):
    return with_event(case), editing(".event:not(.deadline)", "Delete")


@form
def tick_bill(case):
    return with_tasks(case, due_date="2027-02-01", recurrence="monthly"), lambda page: button(page, "Complete First")


@form
def move_several(case):
    def fill_in(page):
        page.locator(".row").first.wait_for()
        press(page, "Select")
        press(page, "All")
        return editing("#picked-edit", Due="1 feb")(page)

    return with_tasks(case), fill_in


@form
def skip_date(case):
    return with_tasks(case, due_date="2027-02-01", recurrence="monthly"), editing(".row", "Skip this date")


@form
def restore(case):
    for title in ("Older", case.name):
        case.site.client.call("delete_task", task_id=made(case.site, "task", title=title)["id"])
    return "/trash", lambda page: button(page, f"Restore {case.name}")


@form
def plan(case):
    made(case.site, "task", title=case.name, duration_minutes=30)
    return "/", editing("[data-key=p]", "Apply")


@form
def undo(case):
    def fill_in(page):
        press(page, "Complete First")
        expect(page.locator(".row")).to_have_count(1)
        return button(page, "Undo")

    return with_tasks(case), fill_in


@form
def drag_event(case):
    def fill_in(page):
        page.locator(".event", has_text=case.name).first.press("ArrowDown")
        page.keyboard.press("Enter")
        return page.locator("#editor").get_by_role("button", name="Save")

    made(case.site, "event", title=case.name, start_time=f"{case.day} 10:00", recurrence="FREQ=DAILY;COUNT=2")
    return f"/?date={case.day}", fill_in


@form
def rename_project(case):
    return with_tasks(case), editing("#rename-project", Name=f"{case.name} renamed")


def changed_by_a_host(case):
    """The task, once a host has renamed it."""
    task = made(case.site, "task", title="Old", project=case.name)
    return case.site.client.for_change(case.name).call("update_task", task_id=task["id"], title="New")["data"]


@form
def undo_in_activity(case):
    changed_by_a_host(case)
    return f"/activity?by={case.name}", lambda page: page.locator(".changes .undo")


@form
def undo_all_since(case):
    changed_by_a_host(case)
    return f"/activity?by={case.name}", editing(".changes .bar button", "Undo")


@form
def restore_a_version(case):
    def fill_in(page):
        click(page.locator(".deed .record"))
        press(page, "Restore…")
        return button(page, "Restore")

    changed_by_a_host(case)
    return f"/activity?by={case.name}", fill_in


def asked(case, count):
    waiting = case.site.client.run(ListApprovals())["approvals"]
    case.site.client.run(Deny(approval_ids=tuple(each["approval_id"] for each in waiting)))
    host = asking_host(case.site, case.name)
    for _ in range(count):
        host.result("complete_task", {"task_id": made(case.site, "task", title=case.name)["id"]})
    return "/activity"


@form
def approve(case):
    return asked(case, 1), lambda page: page.locator(f"#{page.locator('.proposal').get_attribute('id')} .primary")


@form
def approve_parts(case):
    def fill_in(page):
        press(page, "Leave parts out…")
        page.locator("#editor").get_by_role("checkbox").first.uncheck()
        return page.locator("#editor").get_by_role("button", name="Approve")

    return asked(case, 2), fill_in


def drawn(page):
    page.evaluate("import('/static/views.js').then((views) => views.refresh())")


def settled(page):
    """Wait until a write has been answered with success, and all is drawn again."""
    page.locator(".toast:not(.failed)").first.wait_for()
    expect(page.locator("[aria-busy]:visible, dialog[open]")).to_have_count(0)
    drawn(page)


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.slow
def test_a_double_click_writes_once(case, visit, name):
    path, fill_in = FORMS[name](case)
    page = visit(case.site, path)
    control = fill_in(page)
    before, posts = case.changes(), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    with double_click(control), page.expect_response(lambda response: response.request.method == "POST"):
        settled(page)
    settled(page)
    assert (len(posts), len(case.changes() - before)) == (1, 1)
    assert page.evaluate("document.activeElement !== document.body")


@pytest.mark.parametrize("name", FORMS)
def test_on_a_phone_a_lost_answer_and_then_a_slow_one_write_once(case, visit, name):
    path, fill_in = FORMS[name](case)
    page = visit(case.site, path, **PHONE)
    control = fill_in(page)
    control.wait_for()
    drawn(page)
    stop_redrawing(page)  # The second try must not depend on a redraw, which would also take the button away.
    before, posts = case.changes(), []
    with answer_lost(page):
        click(control)
        page.get_by_text("Dayloom did not answer").wait_for()
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    with slow_server(page), page.expect_request(lambda request: request.method == "POST"):
        for _ in range(2):
            control.dispatch_event("click")
    page.locator(".toast:not(.failed)", has_text=re.compile("first try|already")).wait_for()
    assert (len(posts), len(case.changes() - before)) == (1, 1)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


@pytest.mark.parametrize("name", [name for name in FORMS if not name.startswith("new") and name != "undo"])
@pytest.mark.slow
def test_a_second_tab_does_not_repeat_or_overwrite_the_firsts_write(case, visit, name):
    path, fill_in = FORMS[name](case)
    first = visit(case.site, path)
    second = second_tab(first)
    controls, before = [fill_in(first), fill_in(second)], case.changes()
    with slow_server(second):
        click(controls[1])
        click(controls[0])
        first.locator(".toast").wait_for()
    second.locator(".toast, #editor .problem p").first.wait_for()
    assert len(case.changes() - before) == 1
    if name in ("edit_task", "edit_event"):  # A note merges, and both tabs typed the same.
        expect(second.locator(".differences ins")).to_have_text("Typed")


def test_cancelling_a_form_that_was_sent_says_that_it_goes_on(case, visit):
    page = visit(case.site, with_event(case))
    save = editing(f'[data-open]:has-text("{case.name}")', Title="Renamed")(page)
    page.on("dialog", lambda question: question.accept())
    with slow_server(page):
        click(save)
        press(page, "Cancel")
        page.get_by_text("It was sent already, so it goes on.").wait_for()
    page.locator(".toast", has_text="Renamed").wait_for()

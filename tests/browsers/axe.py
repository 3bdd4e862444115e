"""Deque's axe-core on every view and dialog: light and dark, on a desktop and a phone."""

import subprocess
import tarfile

import pytest
from playwright.sync_api import expect

from tests.support.browser import running_browser
from tests.support.processes import Deployment
from tests.web.hazards import PHONE
from tests.web.helpers import click

AXE = "axe-core@4.14.1"
SCREENS = {"desktop": {"viewport": {"width": 1280, "height": 800}}, "phone": PHONE}
ICS = b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nSUMMARY:Dentist\nDTSTART:20270201T100000Z\nEND:VEVENT\nEND:VCALENDAR\n"
# The address, and what is then clicked in turn.
STATES = {
    "week": ["/"],
    "day": ["/?view=day"],
    "month": ["/?view=month"],
    "tray": ["/", "[data-key=b]"],
    "go to a date": ["/", "#jump-button"],
    "calendars": ["/", "#calendars-button"],
    "a calendar": ["/", "#calendars-button", "#editor [data-open]"],
    "new event": ["/", "#week [data-key=n]"],
    "an event": ["/", ".event.meeting"],
    "plan": ["/", "[data-key=p]"],
    "tasks": ["/tasks"],
    "done": ["/tasks?done=1"],
    "a share": ["/tasks?shared_title=Soup&shared_url=https://example.org"],
    "a reminder": ["/?reminder=task-1-1"],
    "a task": ["/tasks", "#tasks .row"],
    "selected tasks": ["/tasks", "#pick", "#tasks .row"],
    "notes": ["/notes"],
    "a note": ["/notes?note=1"],
    "note editor": ["/notes?note=1", ".reader [data-key=e]"],
    "search": ["/search?q=the"],
    "activity": ["/activity"],
    "a proposal's parts": ["/activity", ".proposal [data-open]"],
    "undo all since": ["/activity?by=cursor", ".changes .bar button"],
    "one change": ["/activity?by=codex", ".changes .rest"],
    "history": ["/activity?by=cursor", ".deed:has-text('Changed') .record"],
    "a version": ["/activity?by=cursor", ".deed:has-text('Changed') .record", "#editor li [data-open]"],
    "trash": ["/trash"],
    "emptying": ["/trash", "#trash .bar button"],
    "settings": ["/settings"],
    "connect": ["/settings", "#settings [data-open$=connecting]"],
    "sync account": ["/settings", "#settings [data-open$='sync/editor']"],
    "chat": ["/chat"],
    "help": ["/", "#help-button"],
}


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    subprocess.run(["npm", "pack", "--silent", AXE], cwd=folder, check=True)
    with tarfile.open(next(folder.iterdir())) as package:
        return package.extractfile("package/axe.min.js").read().decode()


@pytest.fixture(scope="module")
def browser():
    with running_browser() as started:
        yield started


@pytest.fixture(params=SCREENS)
def page(browser, request):
    with browser.new_context(timezone_id="America/New_York", reduced_motion="reduce", **SCREENS[request.param]) as tabs:
        yield tabs.new_page()


def settle(page):
    page.evaluate("import('/static/views.js').then((views) => views.refresh())")
    expect(page.locator("body.waiting, [aria-busy=true]:visible, [data-loading]:visible")).to_have_count(0)


def reach(page, system, path, *selectors):
    page.context.request.get(system.sign_in_link())
    page.goto(system.address("agent") + path)
    for selector in selectors:
        click(page.locator(selector).locator("visible=true").first)
        settle(page)
    settle(page)


def violations(page, axe):
    page.evaluate(axe)
    found = []
    sized = "view=month" not in page.url  # Its events are small. WCAG allows that, since the day has them at full size.
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        rules = page.evaluate("(enabled) => axe.run({rules: {'target-size': {enabled}}})", sized)["violations"]
        found += [f"{scheme}, {rule['id']}: {node['html'][:150]}" for rule in rules for node in rule["nodes"][:3]]
    return found


@pytest.mark.parametrize("state", STATES)
def test_a_view(page, axe, demo, state):
    reach(page, demo, *STATES[state])
    found = violations(page, axe)
    assert not found, "\n".join(found)


def test_signing_in_the_welcome_an_import_and_a_toast(page, axe, tmp_path):
    with Deployment(tmp_path) as system:
        system.up()
        page.goto(system.address("agent"))
        page.locator("summary").click()
        found = violations(page, axe)
        page.locator("[type=password]").fill(system.token)
        page.keyboard.press("Enter")
        page.locator("#welcome").wait_for()
        found += violations(page, axe)
        page.locator("[type=file]").first.set_input_files({"name": "a.ics", "mimeType": "text/calendar", "buffer": ICS})
        page.locator("#editor").wait_for()
        found += violations(page, axe)
        click(page.locator("#editor .primary"))
        page.locator(".toast").wait_for()
        found += violations(page, axe)
    assert not found, "\n".join(found)

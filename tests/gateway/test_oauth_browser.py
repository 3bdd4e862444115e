"""The whole flow, with the MCP SDK's OAuth client as the app and Chromium as the person."""

import asyncio
import queue
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client
from mcp.client.oauth import AuthorizationFailedError, BrowserAuth
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

from tests.support.browser import running_browser
from tests.support.oauth import OWNER, App, client_rows, public_stack
from tests.support.stack import ServedApp

NAME = "<b>Notes</b> & co"


@pytest.fixture(scope="module")
def browser():
    with running_browser() as started:
        yield started


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 320, "height": 640}) as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    with public_stack(tmp_path_factory.mktemp("data"), ["tasks", "notes"]) as stack:
        stack.settings = stack.settings.model_copy(update={"public_url": stack.address("gateway")})
        stack.start("gateway")
        yield stack


def run_app(page, work, person):
    """The app gets a thread of its own, since Playwright has this one's event loop."""
    links = queue.Queue()

    async def open_url(url):
        links.put(url)

    async def app():
        async with asyncio.timeout(90):
            return await work(BrowserAuth(NAME, open_url=open_url))

    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(asyncio.run, app())
        page.goto(links.get(timeout=60))
        person()
        return outcome.result()


def test_the_person_lets_an_app_in_and_it_works_refreshes_and_leaves(public, page):
    def person():
        expect(page.get_by_role("heading")).to_have_text(f"Let {NAME} use your Dayloom?")
        expect(page.get_by_text("You will return to http://127.0.0.1:")).to_be_visible()
        expect(page.get_by_role("radio").first).to_be_checked()
        expect(page.get_by_label("Ask first")).to_be_checked()
        page.get_by_label("Notes", exact=True).uncheck()
        page.get_by_label("Your Dayloom token").fill("a wrong token")
        page.get_by_role("button", name="Allow").click()
        expect(page.get_by_role("alert")).to_contain_text("That is not the token")
        page.get_by_label("Your Dayloom token").fill(OWNER)
        page.keyboard.press("Enter")
        expect(page.get_by_text("You can close this tab")).to_be_visible()

    async def work(auth):
        async with Client(public.url, auth=auth) as client:
            await client.call_tool("create_task", {"title": "From the app"})
            await auth.for_server(public.url).refresh()
            listed = await client.call_tool("list_tasks", {})
        rows = client_rows(public)
        await auth.for_server(public.url).delete_tokens()
        return listed.structured_content["data"], rows

    (task,), (row,) = run_app(page, work, person)
    assert (row["name"], row["access"], row["services"]) == (task["created_by"], "ask", ["tasks", "calendar"])
    assert client_rows(public) == []


def test_the_person_denies_it_without_the_token(public, page):
    with pytest.raises(AuthorizationFailedError) as refused:
        run_app(
            page, lambda auth: auth.for_server(public.url).authorize(), page.get_by_role("button", name="Deny").click
        )
    assert refused.value.reason == "access_denied"
    assert client_rows(public) == []


def test_the_page_fits_a_phone_follows_dark_mode_and_cannot_be_framed(public, page):
    app = App.registered(public, f"https://{'a' * 60}.example/{'b' * 300}", client_name="W" * 100)
    url = app.gateway + app.consent_path(resource=None)
    page.goto(url)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 245, 242)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 28)")

    framer = ServedApp(Starlette(routes=[Route("/", HTMLResponse(f'<iframe src="{url}"></iframe>'))]))
    try:
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(framer.url)
    finally:
        framer.stop()

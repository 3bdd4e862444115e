"""The whole flow, with the MCP SDK's OAuth client as the app and Chromium as the person."""

import asyncio
import html
import queue
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client
from mcp.client.oauth import AuthorizationFailedError, BrowserAuth
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

from tests.support.browser import running_browser
from tests.support.http import request
from tests.support.oauth import OWNER, App, client_rows, public_stack, query_of
from tests.support.stack import ServedApp, running_stack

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
def local(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("data"), start=["tasks", "notes", "gateway", "agent"]) as stack:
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


def test_the_person_lets_an_app_in_and_it_works_refreshes_and_leaves(local, page):
    def person():
        expect(page.get_by_role("heading")).to_have_text(f"Let {NAME} use your Dayloom?")
        expect(page.get_by_text("You will return to http://127.0.0.1:")).to_be_visible()
        expect(page.get_by_label("Ask first")).to_be_checked()
        expect(page.get_by_label("Ask first")).to_be_checked()
        page.get_by_label("Notes", exact=True).uncheck()
        page.get_by_label("Your Dayloom token").fill("a wrong token")
        page.get_by_role("button", name="Allow").click()
        expect(page.get_by_role("alert")).to_contain_text("That is not the owner's token")
        page.get_by_label("Your Dayloom token").fill(OWNER)
        page.keyboard.press("Enter")
        expect(page.get_by_text("You can close this tab")).to_be_visible()

    async def work(auth):
        async with Client(local.url, auth=auth) as client:
            await client.call_tool("create_task", {"title": "From the app"})
            await auth.for_server(local.url).refresh()
            listed = await client.call_tool("list_tasks", {"brief": False})
        rows = client_rows(local)
        await auth.for_server(local.url).delete_tokens()
        return listed.structured_content["data"], rows

    (task,), (row,) = run_app(page, work, person)
    assert (row["name"], row["access"], row["services"]) == (task["created_by"], "ask", ["tasks", "calendar"])


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_in_a_signed_in_browser_consent_is_one_click(local, page, name):
    url = local.url.replace("127.0.0.1", name)

    async def work(auth):
        async with Client(url, auth=auth) as client:
            made = await client.call_tool("create_task", {"title": name})
        await auth.for_server(url).delete_tokens()
        return made.structured_content["success"]

    page.goto(local.sign_in_link())
    assert run_app(page, work, page.get_by_role("button", name="Allow").click)


def test_a_person_who_signs_in_meanwhile_goes_on_and_a_cookie_that_was_signed_out_allows_nothing(local, page):
    app = App.registered(local, f"{local.address('gateway')}/healthz")
    page.goto(app.gateway + app.authorize_path())
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_role("alert")).to_contain_text("not signed in")
    (other := page.context.new_page()).goto(local.sign_in_link())
    expect(page.locator("#key")).not_to_have_value("")
    page.get_by_role("button", name="Allow").click()
    page.wait_for_url("**/healthz?code=*")

    app.connect(access="read")
    page.goto(app.gateway + app.authorize_path())
    expect(page.get_by_label("Go on as test-app")).to_be_checked()
    expect(page.get_by_label("Only read")).to_be_checked()

    cookie = {"Cookie": "{name}={value}".format(**page.context.cookies()[0])}
    key = other.evaluate("localStorage.getItem('dayloom-key')")
    assert app.answer(token=None, key=key, headers=cookie | {"Origin": local.address("agent")}).status == 403
    assert app.answer(token=None, key=key, headers=cookie).status == 303
    # An app's callback on this machine is sent the cookie too.
    assert app.answer(token=None, headers=cookie).status == 403
    assert request(f"{local.address('agent')}/page/clients/list", token=None, headers=cookie).status == 401
    assert local.settings.feed_secret not in request(local.address("agent"), token=None, headers=cookie).text
    request(f"{local.address('agent')}/sign-out", b"", token=None, headers=cookie)
    assert app.answer(token=None, key=key, headers=cookie).status == 403


def test_a_request_to_the_public_address_can_be_allowed_on_the_machine_itself(tmp_path, page):
    with public_stack(tmp_path, ["tasks", "gateway", "agent"]) as stack:
        app = App.registered(stack, f"{stack.address('gateway')}/healthz")
        page.goto(stack.sign_in_link())
        page.goto(html.unescape(re.search(r'href="(http[^"]+)"', app.request(app.consent_path()).text)[1]))
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url("**/healthz?code=*")
        answer = query_of(page.url)
        assert (answer["iss"], app.is_let_in(app.redeem(answer["code"]).json)) == (app.url, True)


def test_a_token_for_another_local_server_is_refused(local):
    refused = App.registered(local, "http://127.0.0.1:1/back").authorize(resource="http://127.0.0.1:2/mcp")
    assert query_of(refused.headers["Location"])["error"] == "invalid_target"


def test_the_person_denies_it_without_the_token(local, page):
    before = client_rows(local)
    with pytest.raises(AuthorizationFailedError) as refused:
        run_app(
            page, lambda auth: auth.for_server(local.url).authorize(), page.get_by_role("button", name="Deny").click
        )
    assert refused.value.reason == "access_denied"
    assert client_rows(local) == before


def test_the_page_fits_a_phone_follows_dark_mode_and_cannot_be_framed(local, page):
    app = App.registered(local, f"https://{'a' * 60}.example/{'b' * 300}", client_name="W" * 100)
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

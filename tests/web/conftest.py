import os
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.browser import WAIT_MS, running_browser
from tests.support.model import ScriptedModel
from tests.support.stack import ZONE, running_stack
from tests.web.helpers import start_page


@pytest.fixture(scope="module")
def browser():
    """Closed with each module, since Playwright keeps an event loop running in this thread."""
    with running_browser() as started:
        yield started


@contextmanager
def _served(folder, model=None, syncs=True, mirrors=True, **settings):
    with running_stack(folder / "data", **settings) as stack:
        # A module's fixtures come before the one that hides the developer's settings.
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            for name in [name for name in os.environ if name.startswith(("DAYLOOM_", "LLM_"))]:
                patch.delenv(name)
            patch.setenv("DAYLOOM_MEETING_PREP_SCHEDULE", "off")
            patch.setenv("DAYLOOM_BACKUP_SCHEDULE", "off")
            if not syncs:
                patch.setenv("DAYLOOM_SYNC_SCHEDULE", "off")
            if not mirrors:
                patch.setenv("DAYLOOM_MIRROR_SCHEDULE", "off")
            start_page(stack, model)
        yield stack


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Starts a Dayloom that lasts for the module."""
    with ExitStack() as exits:
        yield lambda **more: exits.enter_context(_served(tmp_path_factory.mktemp("web"), **more))


@pytest.fixture(scope="module")
def site(serve):
    """Shared by a module's tests, so each keeps to records and weeks of its own."""
    return serve()


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def visit(browser):
    """Opens a tab, signed in. A script error, a breach of the policy or a request elsewhere fails the test."""
    faults, contexts = [], []

    def open_tab(stack, path="/", signed_in=True, **options):
        origin = stack.address("agent")
        defaults = {"timezone_id": ZONE.key, "reduced_motion": "reduce", "viewport": {"width": 1280, "height": 800}}
        contexts.append(context := browser.new_context(**{**defaults, **options}))
        context.set_default_timeout(WAIT_MS)
        if signed_in:
            context.request.get(stack.sign_in_link(), max_redirects=0)
        context.on("request", lambda request: request.url.startswith(f"{origin}/") or faults.append(request.url))
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(origin + path)
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []

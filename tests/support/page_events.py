"""Reading the page's server-sent events, as a browser does."""

import json
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

from dayloom_config.settings import bearer


@contextmanager
def page_events(stack):
    """Gives the states, one for each event, until the stream ends."""
    asked = Request(f"{stack.address('agent')}/page/events", headers=bearer(stack.settings.owner_token))
    with build_opener(ProxyHandler({})).open(asked, timeout=30) as stream:
        yield (json.loads(line.removeprefix(b"data: ")) for line in stream if line.strip())


def page_state(stack):
    """The first state that a page is sent."""
    with page_events(stack) as states:
        return next(states)

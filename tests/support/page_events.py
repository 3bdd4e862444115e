"""Reading the page's server-sent events, as a browser does."""

import json
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener


@contextmanager
def page_events(stack, **headers):
    """Gives the states, one for each event, until the stream ends."""
    asked = Request(f"{stack.address('agent')}/page/events", headers=headers)
    with build_opener(ProxyHandler({})).open(asked, timeout=30) as stream:
        yield (json.loads(line.removeprefix(b"data: ")) for line in stream if line.strip())

"""What an impatient person, a slow server and a bad connection do to a page. None depends on the machine's speed."""

import re
import time
from contextlib import contextmanager

PHONE = {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True}  # For `visit`.
_WRITES = "**/page/*/*"  # Every action. A view's address has a query, or is passed on below.


@contextmanager
def double_click(control, gap=0.3):
    """Clicks, runs the block, and clicks the same spot. The page sees `gap` seconds between, however long it took."""
    control.page.locator(".notices").evaluate("row => row.hidden = true")  # One that came now would move the control.
    control.click(trial=True)
    box, began = control.bounding_box(), time.time()
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left", "clickCount": 1}
    session = control.page.context.new_cdp_session(control.page)

    def click_at(seconds):
        for half in ("mousePressed", "mouseReleased"):
            session.send("Input.dispatchMouseEvent", {"type": half, "timestamp": seconds, **spot})

    click_at(began - gap)
    yield
    click_at(began)


@contextmanager
def _writes_routed(page, handle):
    page.route(_WRITES, lambda route: handle(route) if route.request.method == "POST" else route.fallback())
    yield
    page.unroute(_WRITES)


@contextmanager
def slow_server(page):
    """Holds the page's writes until the block ends. Gives the list of them."""
    held, holding = [], [True]
    page.route(
        _WRITES, lambda route: held.append(route) if holding and route.request.method == "POST" else route.fallback()
    )
    yield held
    holding.clear()
    for route in held:
        route.continue_()


def stop_redrawing(page):
    """From now on no view is answered, as on a connection that hangs."""
    page.route(re.compile(r"/page/\w+/\w+\?"), lambda route: None)


def answer_lost(page):
    """Within the block a write is made, and then the connection drops."""

    def lose(route):
        route.fetch()
        route.abort()

    return _writes_routed(page, lose)


def offline(page):
    """Within the block a write never arrives."""
    return _writes_routed(page, lambda route: route.abort())


def second_tab(page):
    """The same address in the same browser. It is redrawn as a visible tab is."""
    other = page.context.new_page()
    other.goto(page.url)
    return other

"""What one area of the page, such as the calendar, adds to the routes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import Response

from dayloom_errors import Advice
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form

View = Callable[[PageContext, Form], str]
Action = Callable[[PageContext, Form], ActionResult]
Transfer = Callable[[PageContext, Request], Awaitable[Response]]


@dataclass(frozen=True)
class Area:
    """Each key is `PART/NAME`, served at `/page/PART/NAME`. A PART that names a service uses only that one."""

    views: dict[str, View] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)
    transfers: dict[tuple[str, str], Transfer] = field(default_factory=dict)  # Of files, by method and key.
    advice: Advice = field(default_factory=dict)  # For the errors and warnings of its actions.

"""What one area of the page, such as the calendar, adds to the routes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form

View = Callable[[PageContext, Form], str]
Action = Callable[[PageContext, Form], ActionResult]


@dataclass(frozen=True)
class Area:
    """Each key is `PART/NAME`, served at `/page/PART/NAME`. A PART that names a service uses only that one."""

    views: dict[str, View] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)

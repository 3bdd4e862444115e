"""Waiting for a service's one writer, which an import or a large undo keeps for many seconds, here or in a replica.

The gateway takes a long silence for a frozen service. So a service soon answers that it has not started a write,
and the write is then asked for again.
"""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from dayloom_errors import DayloomError
from dayloom_serving.guard import Caller

# Most hosts give up after a minute, and a last try that begins at this limit must end before then.
LONGEST_SECONDS = 45
NOT_STARTED = "not_started"

T = TypeVar("T")


def not_started(service: str) -> DayloomError:
    text = f"A very large change or another program still holds the {service} database, so this was not done."
    text += " Try again after it."
    return DayloomError("connection_error", text, reason=NOT_STARTED, service=service, outcome="not_applied")


async def in_turn(attempt: Callable[[], Awaitable[T]], caller: Caller) -> T:
    """A caller that has left may send its write again, so nothing more is tried for it."""
    last = caller.came_at + LONGEST_SECONDS
    while True:
        try:
            return await attempt()
        except DayloomError as error:
            if error.reason != NOT_STARTED or time.monotonic() > last or await caller.has_left():
                raise

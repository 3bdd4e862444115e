"""The page's server-sent events: what has changed, what is down or held, what reminds, and what waits.

Each event is the whole state, so a browser that was away has caught up with the first one.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from dayloom_contract.results import Json, compact
from dayloom_contract.status import overriding_words
from dayloom_errors import DayloomError, with_advice
from dayloom_serving.stopping import unless_stopping, while_wanted
from dayloom_web.access import Access
from dayloom_web.chat import Chat
from dayloom_web.context import PageContext
from dayloom_web.reminders import done_path

HEARTBEAT_SECONDS = 3  # The state is sent again, so that proxies keep the stream and stream.js can tell a dead one.
_ADVICE = {"damaged": "Backups in Settings brings a backup back."}


class Live:
    def __init__(self, context: PageContext, access: Access, chat: Chat) -> None:
        self._context, self._access, self._chat = context, access, chat
        self._journals = context.scheduler.journals
        self._streams: set[asyncio.Event] = set()  # Each is set when its stream has something to send.
        self._state: Json = {}

    async def events(self, request: Request) -> Response:
        return StreamingResponse(self._stream(request), 200, {"X-Accel-Buffering": "no"}, "text/event-stream")

    def wake_streams(self) -> None:
        """Each checks that its browser is still signed in, and sends the state."""
        for woken in self._streams:
            woken.set()

    async def _stream(self, request: Request) -> AsyncIterator[str]:
        with self._listening() as woken, suppress(DayloomError):  # The browser has left, or Dayloom is stopping.
            while self._access.allows(request):
                woken.clear()
                yield f"data: {compact(self._state)}\n\n"
                await while_wanted(request, unless_stopping(request, _heartbeat_or(woken)))

    @contextmanager
    def _listening(self) -> Iterator[asyncio.Event]:
        if not self._streams:
            self._loop = asyncio.get_running_loop()
            for journal in self._journals.values():
                journal.listen(self._publish_soon)
            self._tick()
        self._streams.add(woken := asyncio.Event())
        try:
            self._publish_if_changed()
            yield woken
        finally:
            self._streams.remove(woken)
            if not self._streams:
                for journal in self._journals.values():
                    journal.stop_listening(self._publish_soon)
                self._timer.cancel()

    def _tick(self) -> None:
        """Only the journals announce their changes. The rest of the state is in memory, and is read every second."""
        self._timer = self._loop.call_later(1.002 - time.time() % 1, self._tick)
        self._publish_if_changed()

    def _publish_soon(self, _: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._publish_if_changed)

    def _publish_if_changed(self) -> None:
        if self._streams and (state := self._read()) != self._state:
            self._state = state
            self.wake_streams()

    def _read(self) -> Json:
        """A view is drawn again when one of the `stamps` that it watches has changed."""
        scheduler, catalogue = self._context.scheduler, self._context.catalogue
        down = dict.fromkeys(
            self._problem(service, error) for service, each in self._journals.items() if (error := each.error)
        )
        last_changes = {service: None if each.error else each.last for service, each in self._journals.items()}
        return {
            "stamps": {
                **last_changes,
                "minute": f"{self._context.clock.now():%Y-%m-%dT%H:%M}",
                "approvals": scheduler.approvals.stamp,
                "routines": scheduler.stamp(),
                "settings": catalogue.stored.stamp(),
                "devices": [self._access.devices.stamp, self._context.settings.phone_url],
            },
            "down": [*down, *scheduler.syncer.notices()],
            "notices": [
                {**each, "done_path": done_path(occasion)} if (occasion := each.get("occasion")) else each
                for each in scheduler.outbox.page_notices()
            ],
            "empty": _is_empty(list(last_changes.values())),
            "waiting": scheduler.approvals.count,
            "chat_loading": self._chat.is_loading,
            "settings": {
                "stamp": catalogue.stored.stamp(),
                "zone": self._context.clock.zone.key,
                "previous_zone": catalogue.previous_zone(),
                "zone_overridden": overriding_words(catalogue.state("timezone")),
                "clock": catalogue.settings.clock_style,
                "model": catalogue.usable_model(),
                "unknown": catalogue.unknown(),
            },
        }

    def _problem(self, service: str, error: DayloomError) -> str:
        if "service" in error.details:
            return f"The {service} service is not answering. The rest still works, and it will rejoin by itself."
        if error.code == "connection_error":
            url = self._context.client.url
            return f"The gateway at {url} is not answering. This page will carry on once it is back."
        return f"The {service} service cannot be used. {with_advice(error.plain, error.reason, {}, _ADVICE)}"


def _is_empty(last_changes: list[int | None]) -> bool | None:
    """None while it is not known."""
    return False if any(last_changes) else None if None in last_changes else True


async def _heartbeat_or(woken: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(woken.wait(), HEARTBEAT_SECONDS)

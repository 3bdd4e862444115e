"""The calendar as an iCalendar feed that a phone subscribes to. It is built once for each change."""

import asyncio
import gzip
import hashlib
import time
from io import BytesIO
from typing import IO, Any, NamedTuple, cast
from weakref import WeakKeyDictionary

from starlette.requests import Request
from starlette.responses import Response

from dayloom_contract import VERSION
from dayloom_contract.operations import GetFeed
from dayloom_contract.results import compact
from dayloom_records.backend import Backend
from dayloom_records.storage.preferences import read_preferences
from dayloom_serving.stopping import while_wanted
from dayloom_serving.streams import file_response


class _Built(NamedTuple):
    tag: str
    began: float
    packed: bytes  # With gzip, which makes it small enough to keep in memory.


class _Cache:
    def __init__(self) -> None:
        self._building = asyncio.Lock()
        self._latest: _Built | None = None

    async def current(self, backend: Backend[Any], name: str | None, tag: str) -> _Built:
        """Callers take turns. If the one that builds it leaves, the next builds it."""
        asked = time.monotonic()
        async with self._building:
            if not (self._latest and (self._latest.tag == tag or self._latest.began > asked)):
                self._latest = await backend.transact(lambda service: _build(service, name), long=True)
            return self._latest


_caches: WeakKeyDictionary[Backend[Any], dict[str | None, _Cache]] = WeakKeyDictionary()  # By calendar.


async def feed(backend: Backend[Any], asked: GetFeed, request: Request) -> Response:
    name = asked.calendar
    key, tag = await backend.transact(lambda service: _key_and_tag(service, name))
    known = {each.strip().removeprefix("W/") for each in asked.if_none_match.split(",")}
    if known & {tag, "*"}:
        return Response(status_code=304, headers=_headers(tag))
    cache = _caches.setdefault(backend, {}).setdefault(key, _Cache())
    built = await while_wanted(request, cache.current(backend, name, tag))
    return file_response(cast(IO[bytes], gzip.open(BytesIO(built.packed))), "text/calendar", _headers(built.tag))


def _headers(tag: str) -> dict[str, str]:
    return {"ETag": tag, "Cache-Control": "private, no-cache"}


def _build(service: Any, name: str | None) -> _Built:
    from dayloom_calendar.formats import ics_writer  # On first use, so that the service starts without icalendar.

    began, tag, packed = time.monotonic(), _key_and_tag(service, name)[1], BytesIO()
    with gzip.open(packed, "wb", compresslevel=1) as out:
        ics_writer.write_feed(service, cast(IO[bytes], out), name and _calendar(service, name).name)
    return _Built(tag, began, packed.getvalue())


def _calendar(service: Any, name: str) -> Any:
    """A phone keeps the address that it subscribed to, so a calendar's earlier names still work."""
    return service.calendars.find_even_if_renamed(name) or service.calendars.existing(name)


def _key_and_tag(service: Any, name: str | None) -> tuple[str | None, str]:
    """The key of the calendar that was asked for, if any, and the ETag of its feed."""
    store, key = service.store, _calendar(service, name).key if name else None
    # The change number alone would repeat in a database that was wiped and filled again.
    latest = [(record.uid, record.updated_at) for record in store.latest_versions(1)]
    settings = [service.zone.key, service.calendars.default_name, read_preferences(store.connection)]
    state = compact([VERSION, key, store.last_change(), latest, settings])
    return key, f'"{hashlib.sha256(state.encode()).hexdigest()[:32]}"'

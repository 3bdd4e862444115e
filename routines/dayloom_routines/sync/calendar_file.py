"""A calendar file at an address, as a read-only collection whose items are its events and tasks."""

import io
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

import httpx2

from dayloom_contract.results import compact, json_object
from dayloom_errors import DayloomError
from dayloom_files.imports import DEFAULT_ENCODING, IMPORT_BYTES, File
from dayloom_routines.sync.accounts import Account
from dayloom_routines.sync.connection import Connection
from dayloom_routines.sync.file_items import FileItems
from dayloom_routines.sync.remote import Collection, Fetched, Listing, Refused, Remote, Unreachable, fingerprint
from dayloom_time.clock import Clock

LONGEST_SECONDS = 60
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# Some tenants of Microsoft 365 answer all but a browser with an error (nextcloud/server, issue 54799).
_BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/139.0.0.0 Safari/537.36"


class _Seen(NamedTuple):
    mark: str | None  # The headers that ask for the file only if it has changed, as JSON.
    services: list[str]


# By address. Only the file tells what it holds, and that must not cost a download in each run.
_last_seen: dict[str, _Seen] = {}


class CalendarFile(Remote):
    def __init__(self, account: Account, clock: Clock) -> None:
        self._account, self._clock = account, clock
        self._connection = Connection(account, _BROWSER, LONGEST_SECONDS / 2)
        self._seen: _Seen | None = None  # The file as it is now, once the server was asked.
        self._file: FileItems | None = None
        self._items: dict[str, Fetched] | None = None

    def close(self) -> None:
        self._connection.close()
        self._file = self._items = None

    def check(self) -> None:
        """Raises unless the address gives a calendar."""
        self._download(None)

    def collections(self) -> list[Collection]:
        """It is known by its name, so that it can be given a new secret address."""
        name, last = self._account.name, _last_seen.get(self._account.url)
        self._download(last and last.mark)
        self._seen = seen = _last_seen[self._account.url]
        return [Collection(id=fingerprint("file", name.casefold()), name=name, services=seen.services, read_only=True)]

    def changes(self, collection: Collection, known: Callable[[], Mapping[str, str]]) -> Listing | None:
        if not (self._file or (self._seen and self._seen.mark == collection.synced_mark)):
            self._download(collection.synced_mark)
        if not (self._file and self._seen):
            return None
        if not set(self._file.services) <= set(collection.services):
            return None  # It gained tasks or events during this run. The next one has a place for them.
        items = self._file.items(known(), self._clock.now())
        self._items = {unquote(href): each for href, each in items.items()}
        etags = {href: each.etag for href, each in items.items()}
        return Listing(etags, None, self._seen.mark, self._file.window_start(self._clock.now()))

    def fetch(self, collection: Collection, hrefs: Sequence[str]) -> dict[str, Fetched]:
        if self._items is None:
            raise Refused("The file has not been read yet. The next run reads it.")
        return {href: found for href in hrefs if (found := self._items.get(unquote(href)))}

    def is_gone(self, collection: Collection, href: str) -> bool:
        return unquote(href) not in (self._items or ())

    def _download(self, mark: str | None) -> None:
        """Read the file, unless it is as it was at the mark."""
        url, host, deadline = self._account.url, self._account.host, time.monotonic() + LONGEST_SECONDS
        conditions = json_object((mark or "{}").encode())
        with self._connection.request("GET", url, conditions) as response:
            if (status := response.status_code) == 304 and conditions:
                return
            if status != 200:
                raise Unreachable(f"{host} did not give the calendar (HTTP {status}).", 300, "no_calendar_file")
            file = File(f"What {host} sent", self._body(response, deadline))
        response.default_encoding = DEFAULT_ENCODING
        encoding = response.encoding or DEFAULT_ENCODING
        try:
            # The response's own text would lose a character that is folded over two lines.
            self._file = FileItems(file.name, file.open(encoding, "surrogateescape", newline=None), self._clock.zone)
        except (DayloomError, UnicodeError, LookupError) as error:
            not_text = f"The calendar is not {encoding.upper().removesuffix('-SIG')} text."
            cause = error.plain if isinstance(error, DayloomError) else not_text
            raise Unreachable(f"{cause} Its events stay as they are.", 300) from None
        conditions = {ask: response.headers[name] for name, ask in _CONDITIONS.items() if name in response.headers}
        services = self._file.services or (_last_seen[url].services if url in _last_seen else ["calendar"])
        self._seen = _last_seen[url] = _Seen(compact(conditions), services)

    def _body(self, response: httpx2.Response, deadline: float) -> bytes:
        body, host = io.BytesIO(), self._account.host
        too_large = Unreachable(f"The calendar at {host} is over the limit of {IMPORT_BYTES >> 20} MiB.", 3600)
        if (size := response.headers.get("Content-Length", "")).isdecimal() and int(size) > IMPORT_BYTES:
            raise too_large
        for chunk in response.iter_bytes():
            if body.write(chunk) and body.tell() > IMPORT_BYTES:
                raise too_large
            if time.monotonic() > deadline:
                raise Unreachable(f"{host} did not send the calendar within {LONGEST_SECONDS} seconds.", 300)
        return body.getvalue()

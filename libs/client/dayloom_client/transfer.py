"""Uploading and downloading a service's files through the gateway."""

from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import httpx2

from dayloom_client.gateway import GatewayClient, admin_path
from dayloom_contract.results import Json, checked, is_result, json_object
from dayloom_errors import DayloomError

EXPORT_FORMATS = {"tasks": ("csv", "ics", "json"), "calendar": ("ics", "json"), "notes": ("markdown", "json")}
SILENCE_SECONDS = 620  # A little longer than the gateway waits, whose message is the better one.


def download(client: GatewayClient, service: str, route: str, out: IO[bytes], **query: Any) -> int:
    """Returns how many records were written. A download that is cut short raises."""
    with client.open("GET", admin_path(service, route, query), timeout=SILENCE_SECONDS) as response:
        if response.status_code != 200 or "X-Records" not in response.headers:
            result_data(json_object(response.read()), response)
        out.writelines(response.iter_bytes())
        return int(response.headers.get("X-Records", 0))


def upload(
    client: GatewayClient,
    service: str,
    route: str,
    body: bytes | IO[bytes],
    progress: Callable[[Json], None] = lambda _: None,
    /,
    **query: Any,
) -> Json:
    """Returns the result's data. `progress` is given each report of `stage`, `done` and `total`."""
    # A refusal would otherwise come in the middle of the upload, and look like a broken connection.
    client.admin("GET", service, "access")
    path, headers = admin_path(service, route, query), {"Content-Type": "application/octet-stream"}
    # Given the file, httpx2 would unpack a zip's member once more, only to learn its length.
    content = body if isinstance(body, bytes) else iter(lambda: body.read(2**16), b"")
    with client.open("POST", path, content, headers=headers, timeout=SILENCE_SECONDS) as response:
        return result_data(_last_line(response, progress), response)


def result_data(result: Json, response: httpx2.Response) -> Json:
    if not is_result(result):
        text = f"The service stopped answering (HTTP {response.status_code}). It made all of its changes or none"
        raise DayloomError("connection_error", f"{text}: run the command again.", outcome="unknown")
    data: Json = checked(result)["data"]
    return data


def _last_line(response: httpx2.Response, progress: Callable[[Json], None]) -> Json:
    unfinished = b""
    last: Json = {}
    with suppress(httpx2.TransportError):  # The last line tells whether the result came before the connection broke.
        for chunk in response.iter_bytes():  # `iter_lines` would also break at a U+2028 in a user's text.
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            if lines and "stage" in (last := json_object(lines[-1])):
                progress(last)
    return json_object(unfinished) or last  # A refusal has no line end.

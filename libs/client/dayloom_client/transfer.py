"""Uploading and downloading a service's files through the gateway."""

from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

import httpx2

from dayloom_client.gateway import GatewayClient
from dayloom_contract.operations import File, Operation
from dayloom_contract.results import Json, checked, is_result, json_object
from dayloom_contract.transfer import Progress
from dayloom_errors import DayloomError

R = TypeVar("R")


def download(client: GatewayClient, operation: Operation[File], out: IO[bytes]) -> int:
    """Returns how many records were written. A download that is cut short raises."""
    with client.showing_progress(operation.service) as progress, client.send(operation) as response:
        if response.status_code != 200 or "X-Records" not in response.headers:
            result_data(json_object(response.read()), response)
        for chunk in response.iter_bytes():
            progress(Progress(stage="Saving", done=0, total=0))
            out.write(chunk)
        return int(response.headers.get("X-Records", 0))


def upload(client: GatewayClient, operation: Operation[R], body: bytes | IO[bytes]) -> R:
    # Given the file, httpx2 would unpack a zip's member once more, only to learn its length.
    content = body if isinstance(body, bytes) else iter(lambda: body.read(2**20), b"")
    with client.showing_progress(operation.service) as progress, client.send(operation, content) as response:
        return cast(R, result_data(_last_line(response, progress), response))


def result_data(result: Json, response: httpx2.Response) -> Any:
    if not is_result(result):
        text = f"The service stopped answering (HTTP {response.status_code}). It made all of its changes or none"
        raise DayloomError("connection_error", f"{text}, so try again.", reason="cut_off", outcome="unknown")
    return checked(result)["data"]


def _last_line(response: httpx2.Response, progress: Callable[[Progress], None]) -> Json:
    unfinished = b""
    last: Json = {}
    with suppress(httpx2.TransportError):  # The last line tells whether the result came before the connection broke.
        for chunk in response.iter_bytes():  # `iter_lines` would also break at a U+2028 in a user's text.
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            if lines and "stage" in (last := json_object(lines[-1])):
                progress(cast(Progress, last))
    return json_object(unfinished) or last  # A refusal has no line end.

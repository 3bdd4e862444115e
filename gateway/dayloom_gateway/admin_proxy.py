"""Passing an operation on to its service, streaming both ways."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from urllib.parse import quote

import aiohttp
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from dayloom_config.settings import base_url
from dayloom_contract.operations import EFFECT_HEADER, File, Operation
from dayloom_contract.results import compact
from dayloom_gateway.upstream import CALL_TIMEOUT, Unreachable, Upstream
from dayloom_serving.guard import current_caller
from dayloom_serving.stopping import unless_stopping, while_wanted

_RESPONSE_HEADERS = ("content-type", "content-disposition", "cache-control", "etag", "x-records")
_ASKING_SECONDS = 3
# An import or a restore may work for minutes, so only a long silence counts as a failure.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=CALL_TIMEOUT.sock_connect, sock_read=600)


async def forward(request: Request, upstream: Upstream, route: str) -> Response:
    """If the caller leaves, so does the gateway, and the service gives up the work."""
    body_read, effect = asyncio.Event(), request.headers.get(EFFECT_HEADER, "write")

    async def body() -> AsyncIterator[bytes]:
        async for chunk in request.stream():
            yield chunk
        body_read.set()

    length = {name: value for name, value in request.headers.items() if name == "content-length"}
    reply = _send(upstream, f"{quote(route)}?{request.url.query}", body(), length, write=effect == "write")
    wanted = while_wanted(request, reply, body_read)
    return await (unless_stopping(request, wanted) if effect == "wait" else wanted)


async def download(request: Request, upstream: Upstream, operation: Operation[File]) -> Response:
    """For an operation that the gateway itself asks for."""

    async def body() -> AsyncIterator[bytes]:
        yield compact(vars(operation)).encode()

    return await while_wanted(request, _send(upstream, operation.route(), body(), {}, write=False))


async def _send(
    upstream: Upstream, route: str, body: AsyncIterator[bytes], headers: Mapping[str, str], *, write: bool
) -> Response:
    """The body is sent only once the service asks for it. So a frozen one is found at once, and never gets the work."""
    has_asked = False

    async def once_asked_for() -> AsyncIterator[bytes]:
        nonlocal has_asked
        patience.reschedule(None)
        has_asked = True
        async for chunk in body:
            yield chunk

    try:
        async with asyncio.timeout(_ASKING_SECONDS) as patience:
            reply = await upstream.session.post(
                f"{base_url(upstream.url)}/admin/{route}",
                data=once_asked_for(),
                expect100=True,
                headers={**headers, **current_caller.get().headers()},
                timeout=_TIMEOUT,
                allow_redirects=False,
            )
    except (Unreachable, TimeoutError) as error:
        problem = error if isinstance(error, Unreachable) else Unreachable.because(error)
        raise problem.error(upstream.name, write=write and has_asked) from None

    async def chunks() -> AsyncIterator[bytes]:
        # If the service dies here, the error cuts the response short, so no client takes it for whole.
        async with reply:
            async for chunk in reply.content.iter_any():
                yield chunk

    passed = {name: reply.headers[name] for name in _RESPONSE_HEADERS if name in reply.headers}
    return StreamingResponse(chunks(), reply.status, passed)

"""Passing a request on to a service's internal routes, streaming both ways."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from urllib.parse import quote

import aiohttp
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from dayloom_config.settings import base_url
from dayloom_gateway.upstream import CALL_TIMEOUT, Unreachable, Upstream
from dayloom_serving.guard import current_caller
from dayloom_serving.stopping import while_wanted

_REQUEST_HEADERS = ("content-type", "content-length", "if-none-match")
_RESPONSE_HEADERS = ("content-type", "content-disposition", "cache-control", "etag", "x-records")
# An import or a restore may work for minutes, so only a long silence counts as a failure.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=CALL_TIMEOUT.sock_connect, sock_read=600)


async def forward(request: Request, upstream: Upstream, route: str, query: Mapping[str, str]) -> Response:
    """If the caller leaves, so does the gateway, and the service gives up the work."""
    if request.method != "POST":
        return await while_wanted(request, _forward(request, upstream, route, query, None))
    body_read = asyncio.Event()

    async def body() -> AsyncIterator[bytes]:
        async for chunk in request.stream():
            yield chunk
        body_read.set()

    return await while_wanted(request, _forward(request, upstream, route, query, body()), body_read)


async def _forward(
    request: Request, upstream: Upstream, route: str, query: Mapping[str, str], body: AsyncIterator[bytes] | None
) -> Response:
    headers = {name: request.headers[name] for name in _REQUEST_HEADERS if name in request.headers}
    writing = False
    try:
        await upstream.readiness()  # Finds a frozen service now, and not after the long wait.
        writing = request.method not in ("GET", "HEAD")
        reply = await upstream.session.request(
            request.method,
            f"{base_url(upstream.url)}/admin/{quote(route)}",
            params=query,
            data=body,
            headers={**headers, **current_caller.get().headers()},
            timeout=_TIMEOUT,
            allow_redirects=False,
        )
    except Unreachable as problem:
        raise problem.error(upstream.name, write=writing) from None

    async def chunks() -> AsyncIterator[bytes]:
        # If the service dies here, the error cuts the response short, so no client takes it for whole.
        async with reply:
            async for chunk in reply.content.iter_any():
                yield chunk

    passed = {name: reply.headers[name] for name in _RESPONSE_HEADERS if name in reply.headers}
    return StreamingResponse(chunks(), reply.status, passed)

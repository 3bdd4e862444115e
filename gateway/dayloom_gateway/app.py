"""The gateway's routes."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing

from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from dayloom_contract import SERVICES
from dayloom_contract.results import Json
from dayloom_contract.settings import Settings
from dayloom_errors import DayloomError, invalid, not_found
from dayloom_gateway.access.control import AccessControl
from dayloom_gateway.access.routes import owner_routes
from dayloom_gateway.admin_proxy import forward
from dayloom_gateway.catalogue import Catalogue
from dayloom_gateway.metrics import Metrics
from dayloom_gateway.openapi import describe
from dayloom_serving.app import build_app
from dayloom_serving.calls import Calls
from dayloom_serving.guard import current_caller, respond, same_secret
from dayloom_serving.mcp import ToolServer
from dayloom_serving.stopping import unless_stopping
from dayloom_time.clock import Clock

FEED_PATH = "/calendar.ics"


def gateway_app(settings: Settings, clock: Clock, stop: Callable[[str], None]) -> ASGIApp:
    """`stop` is told why the gateway cannot go on."""
    catalogue = Catalogue(settings, stop)
    metrics = Metrics()
    access = AccessControl(settings, clock, catalogue)
    calls = Calls(access, metrics.observe)

    async def call_tool(request: Request) -> Response:
        arguments = _arguments(await request.body())
        return respond(await calls.call(request.path_params["name"], arguments, current_caller.get()))

    async def openapi(_: Request) -> Response:
        tools = await calls.listed(current_caller.get())
        return JSONResponse(describe(tools, needs_token=settings.token is not None))

    async def admin(request: Request) -> Response:
        upstream = catalogue.upstreams.get(request.path_params["service"])
        if upstream is None:
            raise not_found(f"That service was not found. There are {', '.join(SERVICES)}.")
        route = request.path_params["route"]
        reply = forward(request, upstream, route, request.query_params)
        return await (unless_stopping(request, reply) if route == "changes" else reply)  # That one may wait long.

    async def feed(request: Request) -> Response:
        locked = settings.token or settings.feed_token
        if locked and not same_secret(request.query_params.get("token", ""), settings.feed_token):
            raise DayloomError("unauthorized", f"Set DAYLOOM_FEED_TOKEN, and open {FEED_PATH}?token= with it.")
        query = {name: value for name, value in request.query_params.items() if name != "token"}
        return await forward(request, catalogue.upstreams["calendar"], "feed", query)

    @asynccontextmanager
    async def running() -> AsyncIterator[None]:
        async with catalogue.running():
            with closing(access):
                yield

    public = None
    if settings.public_url:
        from dayloom_gateway.oauth.public_gateway import PublicGateway  # Only a public gateway pays for it.

        public = PublicGateway(settings, clock, access.database, access.clients)
        settings = settings.model_copy(update={"allowed_hosts": settings.allowed_hosts | {public.host}})
    open_paths = {FEED_PATH, *(public.paths if public else ())}

    guarded = build_app(
        "gateway",
        settings,
        routes=[
            *(public.routes if public else ()),
            Route("/api/tools/{name}", call_tool, methods=["POST"]),
            Route("/openapi.json", openapi),
            Route("/metrics", metrics.page),
            Route(FEED_PATH, feed),
            *owner_routes(access),
            Route("/admin/{service}/{route}", admin, methods=["GET", "POST", "DELETE"]),
        ],
        readiness=catalogue.readiness,
        running=running,
        mcp=ToolServer("dayloom", calls, current_caller.get).stateless_app(),
        checks_itself=lambda path: path in open_paths,
        find_client=access.find_client,
    )
    return public.in_front_of(guarded) if public else guarded


def _arguments(body: bytes) -> Json:
    try:
        arguments = from_json(body.decode("utf-8-sig") or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise invalid(f"The request is not valid JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise invalid("The request must be a JSON object that holds the tool's arguments.")
    return arguments

"""What OAuth adds to the gateway: its routes, and a layer in front of the guard."""

from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dayloom_config.settings import Settings
from dayloom_contract.clients import TOKEN_PREFIX
from dayloom_errors import DayloomError, not_found
from dayloom_gateway.access.control import AccessControl
from dayloom_gateway.oauth.addresses import CONSENT_PATH, SCOPE, Addresses
from dayloom_gateway.oauth.guesses import WINDOW_SECONDS, Guesses
from dayloom_serving.guard import LOOPBACK_NAMES, bearer_token, respond
from dayloom_time.clock import Clock

if TYPE_CHECKING:
    from dayloom_gateway.oauth.endpoints import Endpoints

_RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource/mcp"
# Each path's method of `Endpoints`, and its HTTP methods.
_FOR_APPS = {
    _RESOURCE_METADATA_PATH: ("resource_metadata", ["GET"]),
    _RESOURCE_METADATA_PATH.removesuffix("/mcp"): ("resource_metadata", ["GET"]),
    "/.well-known/oauth-authorization-server": ("server_metadata", ["GET"]),
    "/register": ("register", ["POST"]),
    "/token": ("token", ["POST"]),
    "/revoke": ("revoke", ["POST"]),
}
OAUTH_PATHS = {**_FOR_APPS, "/authorize": ("authorize", ["GET", "POST"]), CONSENT_PATH: ("consent", ["GET", "POST"])}
_REQUEST_BYTES = 16 * 2**10  # For these routes, which anyone may call.


class OAuthFront:
    def __init__(self, settings: Settings, clock: Clock, access: AccessControl) -> None:
        self._settings = settings
        self._clock = clock
        self._access = access
        self._guesses = Guesses(clock)
        self.public_hosts = {str(urlsplit(settings.public_url).hostname)} if settings.public_url else set()
        self.routes = [Route(path, self._answer, methods=methods) for path, (_, methods) in OAUTH_PATHS.items()]

    @cached_property
    def _endpoints(self) -> "Endpoints":
        """Imported on first use, since its libraries would weigh on every gateway that no app asks."""
        from dayloom_gateway.oauth.endpoints import Endpoints

        return Endpoints(self._settings, self._clock, self._access, self._guesses)

    async def _answer(self, request: Request) -> Response:
        addresses = Addresses.of(request, self._settings.public_url)
        if addresses.own is None:
            raise not_found("OAuth works only on Dayloom's own machine, and at DAYLOOM_PUBLIC_URL if that is set.")
        response: Response = await getattr(self._endpoints, OAUTH_PATHS[request.scope["path"]][0])(request, addresses)
        return response

    def in_front_of(self, guarded: ASGIApp) -> ASGIApp:
        # Some apps send their access token to every address, even once it has expired.
        tokenless = _without_header(guarded, b"authorization", starting=b"bearer")
        for_people = RequestBodyLimitMiddleware(tokenless, _REQUEST_BYTES)
        # An app may run in a page. These routes hold no data and take no cookie, so any origin may use them.
        for_apps = CORSMiddleware(
            _without_header(for_people, b"origin"),
            allow_origins=["*"],
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                return await guarded(scope, receive, send)
            if scope["path"] in OAUTH_PATHS:
                return await (for_apps if scope["path"] in _FOR_APPS else for_people)(scope, receive, send)
            request = Request(scope)
            try:
                self._count_guesses(request)
            except DayloomError as error:
                response = respond(error.result())
                response.headers["Retry-After"] = str(WINDOW_SECONDS)
                return await response(scope, receive, send)
            return await guarded(scope, receive, self._offering_oauth(request, send))

        return app

    def _count_guesses(self, request: Request) -> None:
        """Clients' tokens are too long to guess. They, and callers on this machine, are never locked out."""
        host, settings = request.headers.get("host", "").lower(), self._settings
        by_public_name = any(name in host for name in self.public_hosts - LOOPBACK_NAMES)
        if by_public_name or "x-forwarded-for" in request.headers:
            for guess in (bearer_token(request.headers), request.query_params.get("token")):
                if guess and not guess.startswith(TOKEN_PREFIX):
                    self._guesses.check(
                        request, guess, (settings.owner_token, settings.read_token, settings.feed_secret)
                    )

    def _offering_oauth(self, request: Request, send: Send) -> Send:
        async def send_with_challenge(message: Message) -> None:
            is_refused = message.get("status") == 401 and request.scope["path"] == "/mcp"
            if is_refused and (url := Addresses.of(request, self._settings.public_url).own):
                error = 'error="invalid_token", ' if bearer_token(request.headers) else ""
                challenge = f'Bearer {error}resource_metadata="{url}{_RESOURCE_METADATA_PATH}", scope="{SCOPE}"'
                MutableHeaders(scope=message)["WWW-Authenticate"] = challenge
            await send(message)

        return send_with_challenge


def _without_header(inner: ASGIApp, name: bytes, starting: bytes = b"") -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        headers = [each for each in scope["headers"] if not (each[0] == name and each[1].lower().startswith(starting))]
        await inner({**scope, "headers": headers}, receive, send)

    return app

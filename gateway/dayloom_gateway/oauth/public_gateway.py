"""What DAYLOOM_PUBLIC_URL adds to the gateway: OAuth's routes, and a layer in front of the guard."""

from urllib.parse import urlsplit

from fastmcp.server.auth.redirect_validation import is_loopback_host
from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dayloom_contract.clients import TOKEN_PREFIX
from dayloom_contract.settings import Settings
from dayloom_errors import DayloomError
from dayloom_gateway.access.clients import Clients
from dayloom_gateway.access.database import GatewayDatabase
from dayloom_gateway.oauth.apps import Apps
from dayloom_gateway.oauth.consent import Consent
from dayloom_gateway.oauth.grants import SCOPE, Grants
from dayloom_gateway.oauth.guesses import WINDOW_SECONDS, Guesses
from dayloom_gateway.oauth.provider import Provider
from dayloom_gateway.oauth.routes import RESOURCE_METADATA_PATH, routes_for_apps, routes_for_people
from dayloom_serving.guard import bearer_token, respond
from dayloom_time.clock import Clock

_REQUEST_BYTES = 16 * 2**10  # For OAuth's routes, which anyone may call.


class PublicGateway:
    def __init__(self, settings: Settings, clock: Clock, database: GatewayDatabase, clients: Clients) -> None:
        assert settings.public_url and settings.token
        self._url = settings.public_url
        self._chosen_tokens = (settings.token, settings.read_token, settings.feed_token)
        self._guesses = Guesses(clock)
        provider = Provider(self._url, Apps(database, settings.token), Grants(database, clock, self._url), clients)
        for_apps = routes_for_apps(provider)
        self._paths_for_apps = {route.path for route in for_apps}
        self.routes = [*for_apps, *routes_for_people(Consent(provider, self._guesses, settings.token))]
        self.paths = {route.path for route in self.routes}
        self.host = str(urlsplit(self._url).hostname)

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
            if scope["path"] in self.paths:
                return await (for_apps if scope["path"] in self._paths_for_apps else for_people)(scope, receive, send)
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
        by_public_name = self.host in request.headers.get("host", "").lower() and not is_loopback_host(self.host)
        if by_public_name or "x-forwarded-for" in request.headers:
            for guess in (bearer_token(request.headers), request.query_params.get("token")):
                if guess and not guess.startswith(TOKEN_PREFIX):
                    self._guesses.check(request, guess, self._chosen_tokens)

    def _offering_oauth(self, request: Request, send: Send) -> Send:
        async def send_with_challenge(message: Message) -> None:
            if message.get("status") == 401 and request.scope["path"] == "/mcp":
                error = 'error="invalid_token", ' if bearer_token(request.headers) else ""
                challenge = f'Bearer {error}resource_metadata="{self._url}{RESOURCE_METADATA_PATH}", scope="{SCOPE}"'
                MutableHeaders(scope=message)["WWW-Authenticate"] = challenge
            await send(message)

        return send_with_challenge


def _without_header(inner: ASGIApp, name: bytes, starting: bytes = b"") -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        headers = [each for each in scope["headers"] if not (each[0] == name and each[1].lower().startswith(starting))]
        await inner({**scope, "headers": headers}, receive, send)

    return app

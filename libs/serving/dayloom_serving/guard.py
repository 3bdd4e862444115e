"""The checks in front of every route of every process: Host, Origin, token and size."""

import asyncio
import hmac
import re
import secrets
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from email.utils import formatdate
from functools import partial
from itertools import accumulate
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dayloom_config.compose import ComposeSettings
from dayloom_config.settings import Settings
from dayloom_contract import SERVICES
from dayloom_contract.authors import API, AUTHOR_HEADER, CHANGE_HEADER, author_headers, author_in
from dayloom_contract.clients import TOKEN_PREFIX, Client
from dayloom_contract.mail import MAIL_HEADER
from dayloom_contract.results import Json, compact, http_status
from dayloom_errors import DayloomError, invalid, quoted
from dayloom_serving.streams import limited_stream

REQUEST_BYTES = 8 * 2**20
DEEPEST_JSON = 32
# The limit on a request's JSON outside its strings. Parsing one such byte can take a hundred bytes of memory.
STRUCTURE_BYTES = 64 * 2**10
LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
HEALTH_PATHS = ("/healthz", "/readyz")
# Internal, in seconds since 1970. Each answer tells its process's time, so a deadline can be given on that clock.
TIME_HEADER, DEADLINE_HEADER = "Dayloom-Time", "Dayloom-Deadline"
BARRED_HEADER = "Dayloom-Barred"  # Internal. The gateway names the services that the calling client may not use.

_STREAMED_PATHS = ("/admin/", "/page/files/")  # Files go through these routes, which have their own limits.
_SECONDS = re.compile(r"[0-9]{1,12}(\.[0-9]{1,9})?")
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([\w.-]+))(?::\d+)?")
ID = re.compile(r"[\w-]{8,64}", re.ASCII)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NESTING = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


async def _never() -> bool:
    return False


@dataclass(frozen=True)
class Caller:
    may_write: bool
    request_id: str = field(default_factory=lambda: secrets.token_hex(6))
    author: str | None = None
    change_id: str | None = None  # If the caller has named its change.
    deadline: float | None = None  # After this time it no longer waits, so its call must not take effect.
    client: Client | None = None  # In the gateway, if its token is a client's.
    is_stranger: bool = False  # It has no token, at one of the paths that need none.
    barred_services: frozenset[str] = frozenset()  # It may not use these, nor see what a routine made from them.
    mail_seen: frozenset[str] | None = None  # The words of its MAIL_HEADER, if it has one.
    came_at: float = field(default_factory=time.monotonic)
    has_left: Callable[[], Awaitable[bool]] = _never  # Whether it has closed its connection.

    def headers(self) -> dict[str, str]:
        """For passing the request on."""
        barred = {BARRED_HEADER: ",".join(self.barred_services)} if self.barred_services else {}
        seen = {MAIL_HEADER: ",".join(self.mail_seen)} if self.mail_seen else {}
        return {"X-Request-Id": self.request_id, **author_headers(self.author, self.change_id), **barred, **seen}


# It has no default, so code that runs outside a checked request fails instead of gaining access.
current_caller: ContextVar[Caller] = ContextVar("current_caller")


def check_may_write() -> None:
    if not current_caller.get().may_write:
        raise _read_only_token()


def _read_only_token() -> DayloomError:
    return DayloomError("forbidden", "The read-only token cannot do this.")


def phone_host(settings: Settings) -> str | None:
    return urlsplit(settings.phone_url or "").hostname


def same_secret(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.encode())


def seconds_in(header: str) -> float | None:
    return float(header) if _SECONDS.fullmatch(header) else None


def respond(result: Json, status: int | None = None) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if result.get("code") == "unauthorized" else None
    return Response(compact(result), status or http_status(result), headers, "application/json")


FindClient = Callable[[str], Awaitable[Client | None]]


class Guard:
    """`checks_itself` picks the paths that take another credential than a bearer token, and check it.

    Only the gateway has `find_client`, which looks up a client's token.
    """

    def __init__(
        self, app: ASGIApp, settings: Settings, checks_itself: Callable[[str], bool], find_client: FindClient | None
    ) -> None:
        self._find_client = find_client
        self._app = app
        self._owner_token, self._read_token = settings.owner_token, settings.read_token
        self._way_in = _way_in(has_clients=find_client is not None)
        self._settings, self._hosts = settings, LOOPBACK_NAMES | settings.allowed_hosts
        self._checks_itself = checks_itself

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if scope["path"] == "/mcp/":
            scope["path"] = "/mcp"  # Many clients do not follow a redirect.
        path, headers = scope["path"], Headers(scope=scope)
        try:
            self._check_host_and_origin(headers)
            caller = await self._caller(path, headers)
            if scope["method"] not in ("GET", "HEAD") and not path.startswith(_STREAMED_PATHS):
                body = await _checked_body(Request(scope, receive))
                caller = replace(caller, has_left=partial(_has_left, receive))
                if await caller.has_left():  # A process that was frozen wakes to requests that nobody waits for.
                    return None
                receive = _replaying(body, receive)
        except ClientDisconnect:
            return None
        except DayloomError as error:
            status = 413 if error.reason == "too_large" and not path.startswith("/api/") else None
            return await respond(error.result(), status)(scope, receive, send)
        current_caller.set(caller)
        return await self._app(scope, receive, _with_response_headers(send, caller))

    def _check_host_and_origin(self, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        match = _HOST.fullmatch(host)
        if not match or (match[1] or match[2]) not in {*self._hosts, phone_host(self._settings)}:
            text = f"The host {quoted(host)} is not allowed. Add its name to DAYLOOM_ALLOWED_HOSTS."
            raise DayloomError("forbidden", text, reason="unknown_host")
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise DayloomError("forbidden", f"A page of another origin, {quoted(origin)}, may not use Dayloom.")

    async def _caller(self, path: str, headers: Headers) -> Caller:
        ids = {"request_id": headers.get("x-request-id", ""), "change_id": headers.get(CHANGE_HEADER, "")}
        given: Json = {name: each for name, each in ids.items() if ID.fullmatch(each)}
        given["deadline"] = seconds_in(headers.get(DEADLINE_HEADER, ""))
        given["barred_services"] = frozenset(SERVICES).intersection(headers.get(BARRED_HEADER, "").split(","))
        given["mail_seen"] = frozenset(headers[MAIL_HEADER].split(",")) if headers.get(MAIL_HEADER) else None
        # An MCP call may name its client in its body, so the MCP server settles that author.
        given["author"] = author_in(headers.get(AUTHOR_HEADER, "")) or (None if path == "/mcp" else API)

        token = bearer_token(headers)
        if same_secret(token, self._owner_token):
            return Caller(may_write=True, **given)
        if same_secret(token, self._read_token):
            if path.startswith("/admin/"):
                raise _read_only_token()
            return Caller(may_write=False, **given)
        if path in HEALTH_PATHS or self._checks_itself(path):
            return Caller(may_write=False, is_stranger=True, **given)
        client = await self._client(token)
        if path != "/mcp" and not path.startswith("/api/tools/"):
            raise DayloomError("forbidden", "A client may only call tools. The rest is for Dayloom's owner.")
        # A client can neither name another author nor join another's change.
        given |= {"author": client.name, "change_id": None}
        given["barred_services"] = frozenset(SERVICES).difference(client.services)
        return Caller(may_write=client.access != "read", client=client, **given)

    async def _client(self, token: str) -> Client:
        if not token:
            raise DayloomError("unauthorized", f"Dayloom needs a token, and this request had none. {self._way_in}")
        if self._find_client and token.startswith(TOKEN_PREFIX) and (client := await self._find_client(token)):
            return client
        # A host that has a token in its configuration goes on sending it, even after a sign-in.
        text = f"This token is wrong, has expired or was revoked, so take it out of the configuration. {self._way_in}"
        raise DayloomError("unauthorized", text, reason="invalid_token")


def _way_in(*, has_clients: bool) -> str:
    command = ComposeSettings.load().command
    if not has_clients:
        return (
            "Send the owner's token as `Authorization: Bearer TOKEN`. It is DAYLOOM_TOKEN, or else in the file `token` "
            "in Dayloom's config folder. A client's token is only for the gateway."
        )
    return (
        f"To let an assistant in, sign in from its list of MCP servers, or run `{command} connect HOST`. For a script, "
        f"run `{command} clients add NAME --access ask`, and send that token as `Authorization: Bearer TOKEN`."
    )


def bearer_token(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def _checked_body(request: Request) -> bytes:
    too_large = invalid(f"The request is over the limit of {REQUEST_BYTES >> 20} MiB.", reason="too_large")
    body = bytearray()
    async for chunk in limited_stream(request, REQUEST_BYTES, too_large):
        body += chunk
    is_form = request.headers.get("content-type", "").startswith(("application/x-www", "multipart/"))
    parsed_as_json = not is_form or request.scope["path"].startswith(("/api/", "/mcp"))
    if parsed_as_json and (len(body) > STRUCTURE_BYTES or body.count(b"[") + body.count(b"{") > DEEPEST_JSON):
        _check_structure(body)
    return bytes(body)


async def _has_left(receive: Receive) -> bool:
    """Call this only once the body is read."""
    leaving = asyncio.ensure_future(receive())
    for _ in range(3):  # The server reads the end of the connection, and then `receive` learns of it.
        await asyncio.sleep(0)
    return not leaving.cancel()


def _check_structure(body: bytearray) -> None:
    structure = _STRING.sub(b"0", body, count=STRUCTURE_BYTES)
    if len(structure) > STRUCTURE_BYTES:
        raise invalid(f"The request has more than {STRUCTURE_BYTES >> 10} KiB of JSON outside its strings.")
    if max(accumulate(_NESTING.get(byte, 0) for byte in structure)) > DEEPEST_JSON:
        raise invalid(f"The request is nested more than {DEEPEST_JSON} levels deep.")


def _replaying(body: bytes, receive: Receive) -> Receive:
    pending: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return replay


def _with_response_headers(send: Send, caller: Caller) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [
                *message.get("headers", ()),
                (b"date", formatdate(usegmt=True).encode()),
                (b"x-request-id", caller.request_id.encode()),
                (TIME_HEADER.lower().encode(), b"%.3f" % time.time()),
                (b"x-content-type-options", b"nosniff"),
                (b"cross-origin-resource-policy", b"same-origin"),
            ]
        await send(message)

    return send_with_headers

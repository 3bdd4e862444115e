"""Speaking to one service. A request is sent once, and a failure says whether it may have arrived."""

import json
import time
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Any, TypeVar, cast

# Everything else uses httpx2. Here it would make each read through the gateway cost about a third more CPU time.
import aiohttp

from dayloom_config.settings import Settings, base_url, bearer
from dayloom_contract import VERSION
from dayloom_contract.operations import Operation
from dayloom_contract.results import Json, Readiness, ToolDefinition, checked, compact, is_result, json_object
from dayloom_errors import DayloomError, Wording
from dayloom_serving.guard import DEADLINE_HEADER, TIME_HEADER, Caller, seconds_in
from dayloom_serving.hop import HOP_HEADER
from dayloom_serving.turns import NOT_STARTED, in_turn

R = TypeVar("R")

PROTOCOL = "2026-07-28"  # It has no handshake, so each request stands alone.
CALL_TIMEOUT = aiohttp.ClientTimeout(total=8, sock_connect=3, ceil_threshold=60)
DEADLINE_SECONDS = 7.5  # Less than the wait, so that a slow service can still say that it did nothing.
QUICK_TIMEOUT = aiohttp.ClientTimeout(total=1.5)
IDLE_SECONDS = 30

_META = {
    "io.modelcontextprotocol/protocolVersion": PROTOCOL,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": {"name": "dayloom-gateway", "version": VERSION},
}
_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": PROTOCOL,
    HOP_HEADER: "1",
}


class Unreachable(Exception):
    """The text finishes a sentence that begins with the service's name."""

    def __init__(self, reason: str, *, arrived: bool) -> None:
        super().__init__(reason)
        self.arrived = arrived

    @classmethod
    def because(cls, error: Exception) -> "Unreachable":
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return cls("cannot be reached", arrived=False)
        if isinstance(error, TimeoutError):
            return cls("did not answer in time", arrived=True)
        return cls("dropped the connection", arrived=True)

    def error(self, service: str, *, write: bool) -> DayloomError:
        what = f"The {service} service {self}."
        if not (write and self.arrived):
            advice = Wording("`dayloom status` shows what is running; try", "Try") + " again once it is back."
            text = f"{what} This was not done. " + advice
            return DayloomError("connection_error", text, reason="service_down", service=service, outcome="not_applied")
        return DayloomError(
            "connection_error",
            f"{what} The change may or may not have been made: list or get the record before you send it again.",
            plain=f"{what} Check whether the change was made before you try again.",
            service=service,
            outcome="unknown",
        )


class Upstream:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.url = settings.service_url(name)
        self.tools: list[ToolDefinition] | None = None  # As it last listed them.
        self.problem: str | None = "has not been asked yet"  # Why the latest listing failed.
        self._clock_ahead = 0.0  # How far its clock is ahead of this machine's, in seconds.
        # A pool of its own, so a frozen service uses up no other's connections.
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS, use_dns_cache=False),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=bearer(settings.owner_token),
            middlewares=[_send_once],
        )

    async def list_tools(self) -> list[ToolDefinition]:
        tools = (await self._mcp("tools/list", {}, {}, QUICK_TIMEOUT)).get("tools")
        if not isinstance(tools, list) or not all(map(_is_tool, tools)):
            raise Unreachable("sent a malformed list of tools", arrived=True)
        return tools

    async def call_tool(self, name: str, arguments: Json, caller: Caller) -> Json:
        return await in_turn(partial(self._call_tool, name, arguments, caller), caller)

    async def _call_tool(self, name: str, arguments: Json, caller: Caller) -> Json:
        headers = {"Mcp-Name": name, **self._headers_for(caller)}
        reply = await self._mcp("tools/call", {"name": name, "arguments": arguments}, headers, CALL_TIMEOUT)
        with suppress(LookupError, TypeError, ValueError):
            result: Json = json.loads(reply["content"][0]["text"])
            if is_result(result) and result["success"] != reply.get("isError", False):
                return checked(result) if result.get("reason") == NOT_STARTED else result
        raise Unreachable("sent a malformed reply", arrived=True)

    async def write(self, operation: Operation[R], caller: Caller) -> R:
        """A failure is raised, with its `outcome` if the service did not answer."""
        return await in_turn(partial(self._write, operation, caller), caller)

    async def _write(self, operation: Operation[R], caller: Caller) -> R:
        url, body = f"{base_url(self.url)}/admin/{operation.route()}", BytesIO(compact(vars(operation)).encode())
        try:
            status, reply = await self._fetch(
                "POST", url, data=body, headers=self._headers_for(caller), timeout=CALL_TIMEOUT
            )
            if not is_result(reply):
                raise Unreachable(f"sent a malformed reply (HTTP {status})", arrived=True)
            if status == 401 or reply.get("reason") == "forbidden":
                raise Unreachable(f"refused the gateway ({reply['error']})", arrived=False)
        except Unreachable as problem:
            raise problem.error(self.name, write=True) from None
        return cast(R, checked(reply)["data"])

    def _headers_for(self, caller: Caller) -> dict[str, str]:
        return {DEADLINE_HEADER: f"{time.time() + self._clock_ahead + DEADLINE_SECONDS:.3f}", **caller.headers()}

    async def readiness(self) -> Readiness:
        status, reply = await self._fetch("GET", f"{base_url(self.url)}/readyz", timeout=QUICK_TIMEOUT)
        passed = {key: reply[key] for key in ("reason", "damaged", "timezone") if key in reply}
        return cast(Readiness, {"ready": status == 200, **passed})

    async def _mcp(self, method: str, params: Json, headers: dict[str, str], timeout: aiohttp.ClientTimeout) -> Json:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": _META}}
        body, headers = BytesIO(compact(message).encode()), {**_HEADERS, "Mcp-Method": method, **headers}
        status, reply = await self._fetch("POST", self.url, data=body, headers=headers, timeout=timeout)
        if status == 200 and isinstance(result := reply.get("result"), dict):
            return result
        if 400 <= status < 500 and is_result(reply) and not reply["success"]:
            if reply["code"] == "validation_error":
                raise DayloomError.from_result(reply)
            raise Unreachable(f"refused the gateway ({reply['error']})", arrived=False)
        raise Unreachable(f"sent a malformed reply (HTTP {status})", arrived=True)

    async def _fetch(self, method: str, url: str, **options: Any) -> tuple[int, Json]:
        sent = time.time()
        try:
            async with self.session.request(method, url, allow_redirects=False, **options) as response:
                # Only from a quick answer: one that was long on its way would make every deadline too early.
                if (theirs := seconds_in(response.headers.get(TIME_HEADER, ""))) and time.time() - sent < 1:
                    self._clock_ahead = theirs - time.time()
                return response.status, json_object(await response.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable.because(error) from None


async def _send_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    try:
        return await send(request)
    except aiohttp.ClientError as error:  # If aiohttp saw this, it would send a GET or a DELETE again.
        raise Unreachable.because(error) from None


def _is_tool(tool: Any) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("name"), str) and isinstance(tool.get("inputSchema"), dict)

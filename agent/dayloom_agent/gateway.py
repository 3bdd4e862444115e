"""The agent's only way to data: one kept MCP client of the gateway, and the services' journals behind it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import cast

import httpx2
import mcp.types
from jsonschema import Draft202012Validator
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from pydantic import ValidationError

from dayloom_agent.conversation import Effect, kind_of
from dayloom_agent.models.interface import ToolSpec
from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import Settings, bearer
from dayloom_contract import SERVICE_OF, SERVICES
from dayloom_contract.authors import AGENT, CHANGE_META, author_headers
from dayloom_contract.operations import Settle, UndoChanges
from dayloom_contract.results import Json, is_result
from dayloom_contract.undo import ServiceUndo
from dayloom_errors import DayloomError, not_found

# This revision has no handshake and no session, so a restarted gateway needs no reconnecting.
PROTOCOL = "2026-07-28"
CALL_SECONDS = 60
CATALOGUE_SECONDS = 30
KEEP_ALIVE_SECONDS = 2  # Below the server's, so that no write goes down a connection as it closes.


@dataclass(frozen=True)
class Tool(ToolSpec):
    effect: Effect
    validator: Draft202012Validator


class _NotMcp(httpx2.RequestError):
    def __init__(self, refusal: Json | None) -> None:
        super().__init__("The answer is not an MCP message.")
        self.refusal = refusal


class Gateway:
    def __init__(self, client: Client, settings: Settings) -> None:
        self._client = client
        self._admin = GatewayClient.from_settings(settings, AGENT)
        self._url = self._admin.url
        self._tools: dict[str, Tool] = {}
        self._fresh_until = 0.0

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: Settings) -> AsyncIterator["Gateway"]:
        """Sends nothing yet, so it works while the gateway is down."""
        async with httpx2.AsyncClient(
            headers=bearer(settings.client_token) | author_headers(AGENT),
            timeout=httpx2.Timeout(CALL_SECONDS, connect=5),
            limits=httpx2.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
            event_hooks={"response": [_screen]},
            trust_env=False,
        ) as http:
            transport = streamable_http_client(settings.url, http_client=http, keep_open_on_network_error=True)
            async with Client(transport, mode=PROTOCOL, validate_tool_results=False, cache=None) as client:
                yield cls(client, settings)

    async def tools(self) -> dict[str, Tool]:
        if time.monotonic() >= self._fresh_until:
            try:
                listed = (await self._client.list_tools()).tools
            except (MCPError, ValidationError) as error:
                raise self._failure(error) from None
            if not listed:
                raise DayloomError("connection_error", "No service is up. `dayloom status` shows why.")
            self._tools = {tool.name: _tool(tool) for tool in listed}
            # A service that was down when the gateway started has no tools in the list, and may be back any time.
            if len(set(map(kind_of, self._tools))) >= len(SERVICES):
                self._fresh_until = time.monotonic() + CATALOGUE_SECONDS
        return self._tools

    async def call(self, tool: str, arguments: Json, change_id: str | None = None) -> Json:
        """Send a call once, and return its success or failure. Raise if the gateway itself fails."""
        try:
            # Client.call_tool may send a call again. The session's never does.
            meta = cast(mcp.types.RequestParamsMeta, {CHANGE_META: change_id}) if change_id else None
            answer = await self._client.session.call_tool(tool, arguments, meta=meta)
            match answer.content:
                case [mcp.types.TextContent(text=text)] if is_result(result := json.loads(text)):
                    return dict(result)
            raise ValueError("not a result")
        except Exception as error:  # Whatever went wrong, the call may have arrived.
            raise self._failure(error) from None

    async def settle(self, tool: str, change_id: str) -> Json:
        """The result of a write whose answer was lost. If it was not made, it never will be. Raises if not known."""
        made = await asyncio.to_thread(self._admin.run, Settle(service=_service_of(tool), change_id=change_id))
        if made["undo"]:
            return dict(made)
        return DayloomError(
            "connection_error", "Its answer was lost, and it was not made.", outcome="not_applied"
        ).result()

    async def preview_undo(self, tool: str, change: str) -> ServiceUndo:
        """What this tool's `undo` would do. Nothing is changed."""
        preview = UndoChanges(service=_service_of(tool), change_ids=tuple(change.split()), dry_run=True)
        return await asyncio.to_thread(self._admin.run, preview)

    def _failure(self, error: Exception) -> DayloomError:
        self._fresh_until = 0
        cause = error.__cause__
        if isinstance(cause, _NotMcp) and cause.refusal:
            return DayloomError.from_result(cause.refusal)
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            advice = "start it with `dayloom up`, or set DAYLOOM_URL"
            text = f"The gateway at {self._url} cannot be reached: {advice}."
            return DayloomError("connection_error", text, outcome="not_applied")
        what = "stopped answering" if isinstance(cause, httpx2.TransportError) else "did not answer as Dayloom does"
        return DayloomError("connection_error", f"The gateway at {self._url} {what}.", outcome="unknown")


def _service_of(tool: str) -> str:
    if not (service := SERVICE_OF.get(kind_of(tool))):
        raise not_found(f"{tool} is not a tool of Dayloom's own services, so it has no journal.")
    return service


async def _screen(response: httpx2.Response) -> None:
    """Catch JSON that is not MCP: the client would lose a refusal's words, and log a trace for the rest."""
    if response.headers.get("content-type", "").startswith("application/json"):
        body = await response.aread()
        try:
            mcp.types.jsonrpc_message_adapter.validate_json(body)
        except ValidationError:
            raise _NotMcp(_refusal_in(body) if response.is_client_error else None) from None


def _refusal_in(body: bytes) -> Json | None:
    try:
        result = json.loads(body)
    except ValueError:
        return None
    return result if is_result(result) and not result["success"] else None


def _tool(listed: mcp.types.Tool) -> Tool:
    hints = listed.annotations or mcp.types.ToolAnnotations()
    # As MCP has it, a tool is destructive unless it says otherwise.
    effect: Effect = "read" if hints.read_only_hint else "write" if hints.destructive_hint is False else "delete"
    schema = listed.input_schema
    return Tool(listed.name, listed.description or "", schema, effect, Draft202012Validator(schema))

"""The agent's only way to data: the tools that the gateway lists, and the services' journals behind it."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from jsonschema import Draft202012Validator

from dayloom_agent.conversation import Call, Effect, kind_of
from dayloom_agent.models.interface import ToolSpec
from dayloom_client.gateway import GatewayClient
from dayloom_client.history import layout_for
from dayloom_config.settings import Settings
from dayloom_contract import SERVICE_OF, SERVICES
from dayloom_contract.authors import AGENT
from dayloom_contract.differences import Description, differences_in
from dayloom_contract.operations import MakeCalls, PreviewCalls, Settle
from dayloom_contract.proposals import SHARED, AskedCall, Preview
from dayloom_contract.results import WORDINGS, Json, ToolDefinition, with_wordings
from dayloom_contract.tools import is_edit
from dayloom_errors import DayloomError, not_found
from dayloom_wording.comparison import shortened

CATALOGUE_SECONDS = 30


@dataclass(frozen=True)
class Tool(ToolSpec):
    effect: Effect
    validator: Draft202012Validator


class Gateway:
    """The client blocks, so each call gets a thread. Making this sends nothing, so the gateway may be down."""

    def __init__(self, settings: Settings) -> None:
        self._client = GatewayClient.from_settings(settings, AGENT)
        self._tools: dict[str, Tool] = {}
        self._fresh_until = 0.0

    async def tools(self) -> dict[str, Tool]:
        if time.monotonic() >= self._fresh_until:
            if not (listed := await asyncio.to_thread(self._client.tools)):
                raise DayloomError("connection_error", "No service is up.", reason="service_down")
            self._tools = {each["name"]: _tool(each) for each in listed}
            # A service that was down when the gateway started has no tools in the list, and may be back any time.
            if len(set(map(kind_of, self._tools))) >= len(SERVICES):
                self._fresh_until = time.monotonic() + CATALOGUE_SECONDS
        return self._tools

    async def call(self, tool: str, arguments: Json, change_id: str | None = None) -> Json:
        """Send a call once, and return its success or failure. Raise if the gateway itself fails."""
        client = self._client.for_change(AGENT, change_id) if change_id else self._client
        try:
            return _storable(await asyncio.to_thread(client.answer_to, tool, arguments))
        except DayloomError:
            self._fresh_until = 0
            raise

    async def settle(self, tool: str, change_id: str) -> Json:
        """The result of a write whose answer was lost. If it was not made, it never will be. Raises if not known."""
        made = await asyncio.to_thread(self._client.run, Settle(service=_service_of(tool), change_id=change_id))
        if made["undo"]:
            return _storable(dict(made))
        return DayloomError(
            "connection_error", "Its answer was lost, and it was not made.", outcome="not_applied"
        ).result()

    async def previews(self, calls: Sequence[Call]) -> list[tuple[Preview | None, Json | None]]:
        """Of writes to one service. There are none for another's tool, or if the agent has only a client's token."""
        if not (service := SERVICE_OF.get(kind_of(calls[0]["tool"]))):
            return []
        asked = PreviewCalls(
            service=service, calls=[{"tool": each["tool"], "arguments": each["arguments"]} for each in calls]
        )
        try:
            return await asyncio.to_thread(self._client.run, asked)
        except DayloomError as error:
            if error.code != "forbidden":
                raise
            return []

    async def in_words(self, preview: Preview) -> str:
        """Every record and field, since there is nowhere else to look. Only a long value is cut."""
        whole: Description = [
            each
            if isinstance(each, str)
            else {**each, "differences": shortened(each["differences"], len(each["differences"]))}
            for each in preview["details"]
        ] or preview["brief"]
        layout = await asyncio.to_thread(layout_for, self._client, differences_in(whole))
        return " ".join([layout.summary(whole) or "Change nothing.", *preview["warnings"]])

    async def make_approved(self, call: Call) -> Json:
        """As `call`, but the service makes it only if it still does what its question showed."""
        key = call["change_id"]
        asked = AskedCall(key=key, tool=call["tool"], arguments=call["arguments"], pins=call["pins"])
        making = MakeCalls(service=_service_of(call["tool"]), client_id=SHARED, calls=[asked])
        try:
            made = await asyncio.to_thread(self._client.for_change(AGENT, key).run, making)
        except DayloomError as error:
            if "service" not in error.details:
                raise
            return error.result()
        return made["results"].get(key) or made["failed"][key]


def _storable(result: Json) -> Json:
    """A receipt may be written from a stored result, and JSON alone keeps only the model's wording."""
    if not result["success"]:
        return result
    return result | {WORDINGS: [list(pair) for pair in with_wordings(result)[WORDINGS]]}


def _service_of(tool: str) -> str:
    if not (service := SERVICE_OF.get(kind_of(tool))):
        raise not_found(f"{tool} is not a tool of Dayloom's own services, so it has no journal.")
    return service


def _tool(listed: ToolDefinition) -> Tool:
    hints, schema = listed.get("annotations") or {}, listed["inputSchema"]
    # As MCP has it, a tool is destructive unless it says otherwise.
    keeps_records = hints.get("destructiveHint") is False or is_edit(listed["name"])
    effect: Effect = "read" if hints.get("readOnlyHint") else "write" if keeps_records else "delete"
    return Tool(listed["name"], listed.get("description") or "", schema, effect, Draft202012Validator(schema))

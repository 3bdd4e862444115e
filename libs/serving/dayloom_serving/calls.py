"""The one path that every tool call takes, in a service or the gateway, from MCP or plain HTTP."""

import time
from collections.abc import Callable, Mapping
from typing import Protocol

from dayloom_contract.arguments import nearest
from dayloom_contract.authors import API, is_assistant
from dayloom_contract.results import Json, ToolDefinition
from dayloom_errors import DayloomError, not_found, quoted
from dayloom_serving.guard import Caller
from dayloom_serving.logs import log, reported


class Toolbox(Protocol):
    async def definitions(self, caller: Caller, wanted: str | None = None) -> Mapping[str, ToolDefinition]:
        """The caller's tools by name, as MCP lists them. Raises if it cannot tell whether `wanted` is one."""

    async def run(self, name: str, arguments: Json, caller: Caller) -> Json: ...


def is_read_only(definition: ToolDefinition) -> bool:
    return (definition.get("annotations") or {}).get("readOnlyHint") is True


class Calls:
    def __init__(self, toolbox: Toolbox, observe: Callable[[str, str, float], None] = lambda *_: None) -> None:
        """`observe` is told each call's tool, outcome and seconds."""
        self._toolbox = toolbox
        self._observe = observe

    async def listed(self, caller: Caller) -> list[ToolDefinition]:
        definitions = await self._toolbox.definitions(caller)
        return [each for each in definitions.values() if caller.may_write or is_read_only(each)]

    async def call(self, name: str, arguments: Json, caller: Caller) -> Json:
        started = time.perf_counter()
        tool = "unknown"  # A name that is no tool's is the caller's text, and stays out of logs and metrics.
        try:
            definitions = await self._toolbox.definitions(caller, name)
            if name not in definitions:
                hint = f" Did you mean {nearest(name, list(definitions))}?" if definitions else ""
                raise not_found(f"The tool {quoted(name)} was not found.{hint}", reason="no_such_tool")
            tool = name
            if not caller.may_write and not is_read_only(definitions[name]):
                raise DayloomError("forbidden", f"{name} changes data, and this token may only read.")
            result = await self._toolbox.run(name, arguments, caller)
        except Exception as error:
            result = reported(error).result()
        seconds, outcome = time.perf_counter() - started, result.get("code", "success")
        # The page, the commands and the routines report their own failures, and their calls would bury the rest.
        if is_assistant(caller.author or API):
            log.info("tool=%s outcome=%s ms=%.1f request=%s", tool, outcome, seconds * 1000, caller.request_id)
        self._observe(tool, outcome, seconds)
        return result

"""Which service offers which tool. A service's tools stay listed while it is down."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

from dayloom_config.settings import Settings
from dayloom_contract import SERVICES
from dayloom_contract.results import Json, Readiness, ToolDefinition
from dayloom_errors import DayloomError
from dayloom_gateway.upstream import Unreachable, Upstream
from dayloom_serving.calls import is_read_only
from dayloom_serving.guard import Caller
from dayloom_serving.logs import log

REFRESH_SECONDS = 10
RETRY_SECONDS = 0.5


class Catalogue:
    def __init__(self, settings: Settings, stop: Callable[[str], None]) -> None:
        self._settings = settings
        self._stop = stop
        self.upstreams: dict[str, Upstream] = {}
        self._definitions: dict[str, ToolDefinition] = {}
        self._owners: dict[str, Upstream] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.upstreams = {name: Upstream(name, self._settings) for name in SERVICES}
        watchers = [asyncio.create_task(self._watch(upstream)) for upstream in self.upstreams.values()]
        try:
            yield
        finally:
            for watcher in watchers:
                watcher.cancel()
            await asyncio.gather(*watchers, return_exceptions=True)
            await asyncio.gather(*(upstream.session.close() for upstream in self.upstreams.values()))

    async def definitions(self, wanted: str | None = None) -> Mapping[str, ToolDefinition]:
        if wanted not in self._definitions:
            # Ask now, so that a service that has just come up need not wait for the next refresh.
            await asyncio.gather(*map(self._refresh, self._never_listed()))
            if wanted is not None and wanted not in self._definitions and (silent := self._never_listed()):
                names = " and the ".join(each.name for each in silent)
                raise Unreachable(str(silent[0].problem), arrived=False).error(names, write=False)
        return self._definitions

    def service_of(self, tool: str) -> str:
        return self._owners[tool].name

    async def run(self, name: str, arguments: Json, caller: Caller) -> Json:
        upstream, write = self._owners[name], not is_read_only(self._definitions[name])
        try:
            return await upstream.call_tool(name, arguments, caller)
        except Unreachable as problem:
            raise problem.error(upstream.name, write=write) from None

    async def readiness(self) -> Readiness:
        states = await asyncio.gather(*map(self._service_readiness, self.upstreams.values()))
        services = dict(zip(self.upstreams, states, strict=True))
        return {"ready": all(state["ready"] for state in states), "tools": len(self._definitions), "services": services}

    def _never_listed(self) -> list[Upstream]:
        return [each for each in self.upstreams.values() if each.tools is None]

    async def _service_readiness(self, upstream: Upstream) -> Readiness:
        try:
            state = await upstream.readiness()
            if upstream.problem:
                await self._refresh(upstream)
            if state["ready"] and upstream.problem:
                raise Unreachable(upstream.problem, arrived=False)
        except Unreachable as problem:
            state = {"ready": False, "reason": f"The {upstream.name} service {problem}."}
        return {**state, "tools": len(upstream.tools or ())}

    async def _watch(self, upstream: Upstream) -> None:
        while True:
            await self._refresh(upstream)
            await asyncio.sleep(RETRY_SECONDS if upstream.problem else REFRESH_SECONDS)

    async def _refresh(self, upstream: Upstream) -> None:
        try:
            if (tools := await upstream.list_tools()) != upstream.tools:
                self._adopt(upstream, tools)
            upstream.problem = None
        except (Unreachable, DayloomError) as problem:
            if not upstream.problem:
                log.warning("The %s service %s.", upstream.name, problem)
            upstream.problem = str(problem)

    def _adopt(self, changed: Upstream, tools: list[ToolDefinition]) -> None:
        definitions: dict[str, ToolDefinition] = {}
        owners: dict[str, Upstream] = {}
        for upstream in self.upstreams.values():
            for tool in tools if upstream is changed else upstream.tools or ():
                if first := owners.get(name := tool["name"]):
                    self._stop(
                        f"The {first.name} and {upstream.name} services both offer a tool named {name}. "
                        f"Check DAYLOOM_{first.name.upper()}_URL and DAYLOOM_{upstream.name.upper()}_URL."
                    )
                    raise Unreachable("offers a tool that another service has", arrived=False)
                definitions[name], owners[name] = tool, upstream
        changed.tools, self._definitions, self._owners = tools, definitions, owners

"""A client's limits, put on its calls. The owner's calls pass straight through."""

import asyncio
import os
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from dayloom_config.settings import Settings
from dayloom_contract.clients import Client
from dayloom_contract.results import Json, ToolDefinition
from dayloom_contract.tools import is_edit
from dayloom_errors import DayloomError
from dayloom_gateway.catalogue import Catalogue
from dayloom_serving.calls import is_read_only
from dayloom_serving.guard import Caller
from dayloom_time.clock import Clock

if TYPE_CHECKING:
    from dayloom_gateway.access.approvals import Approvals
    from dayloom_gateway.access.ask_client import AskClients
    from dayloom_gateway.access.clients import Clients
    from dayloom_gateway.access.database import GatewayDatabase
    from dayloom_gateway.access.proposals import Proposals

WRITES_A_MINUTE = 600
# The audience of an OAuth grant on this machine. It names no port, so the grant outlives a move to another.
LOOPBACK = "loopback"


class AccessControl:
    """Its stores are imported on first use: SQLAlchemy would weigh on every gateway that has no clients."""

    def __init__(self, settings: Settings, clock: Clock, catalogue: Catalogue) -> None:
        self._settings = settings
        self._clock = clock
        self._catalogue = catalogue
        self._minute, self._writes = 0, Counter[str]()
        self.changed = asyncio.Event()  # Set, and then replaced, when this gateway has changed what waits.
        self.is_shared = bool(settings.gateway_database_url)  # Then another gateway may change that too.
        self.audiences = [LOOPBACK, *filter(None, [settings.public_url])]  # An OAuth grant for any other is void.

    @cached_property
    def database(self) -> "GatewayDatabase":
        from dayloom_gateway.access.database import GatewayDatabase

        return GatewayDatabase(self._settings.database_url("gateway"))

    @cached_property
    def clients(self) -> "Clients":
        from dayloom_gateway.access.clients import Clients

        return Clients(self.database, self._clock, self.audiences)

    @cached_property
    def proposals(self) -> "Proposals":
        from dayloom_gateway.access.proposals import Proposals

        return Proposals(self.database, self._clock, self._catalogue, self.tell_of_change)

    @cached_property
    def approvals(self) -> "Approvals":
        from dayloom_gateway.access.approvals import Approvals

        return Approvals(self.proposals)

    @cached_property
    def ask_clients(self) -> "AskClients":
        from dayloom_gateway.access.ask_client import AskClients
        from dayloom_gateway.access.news import News

        return AskClients(self.proposals, News(self.proposals, is_shared=self.is_shared))

    def tell_of_change(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    def may_have_clients(self) -> bool:
        # os.path gives False for a folder that cannot be read, where pathlib raises.
        return self.is_shared or os.path.exists(self._settings.data_dir / "gateway.db")  # noqa: PTH110

    async def find_client(self, token: str) -> Client | None:
        return await self.clients.find(token)

    async def definitions(self, caller: Caller, wanted: str | None = None) -> Mapping[str, ToolDefinition]:
        every = await self._catalogue.definitions(wanted)
        if (client := caller.client) is None:
            return every
        own = {name: each for name, each in every.items() if self._catalogue.service_of(name) in client.services}
        if wanted in every and wanted not in own:
            text = f"This client may use only the tools of: {', '.join(client.services)}."
            raise DayloomError("forbidden", text, reason="other_service")
        if client.access == "ask":  # Dayloom asks before such a client's edit, so its host need not ask too.
            for name in filter(is_edit, own):
                own[name] = {**own[name], "annotations": {**own[name].get("annotations", {}), "destructiveHint": False}}
        return own

    async def run(self, name: str, arguments: Json, caller: Caller) -> Json:
        if client := caller.client:
            if writes := not is_read_only((await self._catalogue.definitions(name))[name]):
                self._count_write(client)
            if client.access == "ask":
                return await self.ask_clients.run(name, arguments, client, caller, writes=writes)
        return await self._catalogue.run(name, arguments, caller)

    def close(self) -> None:
        if "database" in vars(self):
            self.database.close()

    def _count_write(self, client: Client) -> None:
        if (minute := self._clock.seconds() // 60) != self._minute:
            self._minute, self._writes = minute, Counter()
        self._writes[client.id] += 1
        if self._writes[client.id] > WRITES_A_MINUTE:
            text = f"A client may send {WRITES_A_MINUTE} writes a minute, so this was not done. Try again in a minute."
            raise DayloomError("rate_limited", text, reason="too_many_writes")

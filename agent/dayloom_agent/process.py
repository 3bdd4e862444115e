"""The agent process."""

import asyncio
from contextlib import nullcontext

from starlette.types import ASGIApp

from dayloom_common.client import GatewayClient
from dayloom_common.results import DayloomError, Json
from dayloom_common.serving.app import build_app
from dayloom_common.settings import Settings
from dayloom_common.time.clock import Clock


def agent_app(settings: Settings, clock: Clock) -> ASGIApp:
    client = GatewayClient.from_settings(settings)

    async def readiness() -> Json:
        try:
            await asyncio.to_thread(client.get, "/healthz")
        except DayloomError as error:
            return {"ready": False, "reason": str(error)}
        return {"ready": True}

    return build_app("agent", settings, routes=[], readiness=readiness, running=nullcontext)

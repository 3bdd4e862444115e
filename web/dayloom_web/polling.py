"""What an open page asks every few seconds: whether anything has changed, what is down or held, and what reminds."""

import asyncio

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from dayloom_contract import SERVICES
from dayloom_errors import DayloomError
from dayloom_web.context import PageContext
from dayloom_web.messages import without_backticks


async def poll(context: PageContext, _: Request) -> Response:
    """A view is drawn again when one of the `stamps` that it watches has changed."""
    scheduler = context.scheduler
    states = await asyncio.gather(*(run_in_threadpool(_last_change, context, service) for service in SERVICES))
    stamps = {service: stamp for service, (stamp, _) in zip(SERVICES, states, strict=True)}
    down = list(dict.fromkeys(problem for _, problem in states if problem))
    minute, empty = f"{context.clock.now():%Y-%m-%dT%H:%M}", all(stamp == 0 for stamp in stamps.values())
    notices = [{**each, "text": without_backticks(each["text"])} for each in scheduler.outbox.page_notices()]
    told = {"down": list(map(without_backticks, down + scheduler.syncer.notices())), "notices": notices}
    return JSONResponse({"stamps": {**stamps, "minute": minute}, **told, "empty": empty})


def _last_change(context: PageContext, service: str) -> tuple[int | None, str | None]:
    """The number of a service's latest change, or else why it cannot be had."""
    client = context.client
    try:
        return client.admin("GET", service, "last-change")["data"], None
    except DayloomError as error:
        if "service" in error.details:
            return None, f"The {service} service is not answering. The rest still works, and it will rejoin by itself."
        if error.code == "connection_error":
            return None, f"The gateway at {client.url} is not answering. This page will carry on once it is back."
        return None, f"The {service} service cannot be used. {error}"

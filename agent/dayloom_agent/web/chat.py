"""The chat. The agent, and LangGraph with it, is loaded when it is first needed."""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import TYPE_CHECKING

from starlette.concurrency import run_in_threadpool

from dayloom_agent.models.settings import ModelSettings
from dayloom_agent.result import AgentExecutionError, AgentResult
from dayloom_agent.web.forms import Form
from dayloom_agent.web.rendering import render
from dayloom_common.results import DayloomError, Json, StartupError, compact, conflict, invalid
from dayloom_common.settings import Settings
from dayloom_common.time.clock import Clock

if TYPE_CHECKING:
    from dayloom_agent.agent import Agent
    from dayloom_agent.session import AgentSession


class Chat:
    def __init__(self, settings: Settings, clock: Clock, model: ModelSettings) -> None:
        self._settings, self._clock, self._model = settings, clock, model
        self._agent: Agent | None = None
        self._loading = asyncio.Lock()

    async def close(self) -> None:
        async with self._loading:
            if self._agent:
                await run_in_threadpool(self._agent.close)

    async def transcript(self, name: str) -> str:
        session = await self._session(name)
        question = await session.aquestion()
        return "".join(
            _shown(each["request"], each["result"], answerable=each["result"]["question"] == question)
            for each in await session.atranscript()
        )

    async def stop(self, name: str) -> None:
        (await self._session(name)).cancel()

    async def events(self, form: Form) -> AsyncIterator[str]:
        """One turn, as lines of JSON. The last is the whole `exchange`, or an `error`."""
        try:
            session = await self._session(form["conversation"])
            if form["undo"]:
                yield _line(await _undo(session, form["undo"]))
                return
            # A yes must not reach a question that this tab has not shown.
            question_id = form["question"] or ("unseen" if await session.aquestion() else None)
            async with aclosing(session.astream(form["text"], question_id=question_id)) as events:
                async for event in events:
                    yield _line(_for_page(event, form["text"]))
        except DayloomError as error:
            yield _line({"type": "error", "text": str(error)})

    async def _session(self, name: str) -> "AgentSession":
        if not re.fullmatch(r"web-[0-9a-f]{8}", name):
            raise invalid("That is not one of the page's conversations.")
        if missing := self._model.missing():
            raise invalid(missing)
        async with self._loading:
            return await run_in_threadpool(self._open, name)

    def _open(self, name: str) -> "AgentSession":
        from dayloom_agent import Agent, AgentSession

        try:
            self._agent = self._agent or Agent(self._settings, model=self._model, clock=self._clock)
        except StartupError as error:
            raise DayloomError("server_error", str(error)) from None
        return AgentSession(self._agent, name)


async def _undo(session: "AgentSession", mark: str) -> Json:
    """The agent undoes its latest changes. They must be the ones whose button was pressed."""
    from dayloom_agent.undo import REQUEST

    marks = [found for each in await session.atranscript() if (found := _mark(each["result"]))]
    if mark in marks and mark != marks[-1]:
        raise conflict("This conversation has changed something since, in another tab. Reload to see it.")
    try:
        result = await session.aundo()
    except AgentExecutionError as error:
        result = error.result
    return {"type": "exchange", "html": _shown(REQUEST, result)}


def _for_page(event: Json, request: str) -> Json:
    match event["type"]:
        case "call":
            running = {**event, "tool_status": "running", "tool_result": None, "tool_error": None}
            return {"type": "step", "html": render("step.html", step=running)}
        case "step":
            return {"type": "step", "html": render("step.html", step=event["step"])}
        case "result":
            return {"type": "exchange", "html": _shown(request, event["result"])}
    return event


def _shown(request: str, result: AgentResult, *, answerable: bool = True) -> str:
    from dayloom_agent.undo import REQUEST

    undone = request == REQUEST and result["status"] == "success"
    return render(
        "exchange.html", request=request, result=result, answerable=answerable, mark=_mark(result), undone=undone
    )


def _mark(result: AgentResult) -> str | None:
    """Names a turn's changes, if it made any."""
    calls = [change["undo"] for change in result["changes"] if change["undo"]]
    return hashlib.sha256(compact(calls).encode()).hexdigest()[:16] if calls else None


def _line(event: Json) -> str:
    return compact(event) + "\n"

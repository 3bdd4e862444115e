"""The chat. The agent, and LangGraph with it, is loaded when it is first needed."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING

from starlette.concurrency import run_in_threadpool

from dayloom_agent.models.settings import ModelSettings
from dayloom_agent.request import REPEATED, Request, SessionKey
from dayloom_agent.result import Exchange, outcome
from dayloom_contract.results import Json, compact
from dayloom_errors import DayloomError, StartupError, invalid
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.receipts import exchange_html, undone_changes, with_receipt, without_repeats
from dayloom_web.rendering import render

if TYPE_CHECKING:
    from dayloom_agent.runner import Runner

_UNDO_TEXT = "Undo the changes on that receipt."


class Chat:
    def __init__(self, context: PageContext, model: ModelSettings) -> None:
        self._context, self._model = context, model
        self._runner: Runner | None = None
        self._loading = asyncio.Lock()
        self._turns: dict[Request, asyncio.Task[None]] = {}  # Those that are running.

    @property
    def is_loading(self) -> bool:
        return self._runner is None and self._loading.locked()

    async def close(self) -> None:
        for request in self._turns:
            request.stop()
        await asyncio.gather(*self._turns.values(), return_exceptions=True)
        async with self._loading:
            if self._runner:
                await run_in_threadpool(self._runner.close)

    async def transcript(self, name: str) -> str:
        session, runner = _session(name), await self._loaded()
        # A turn that has only just begun is not stored yet, so this tells the page to look again.
        running = "<i aria-busy hidden></i>" * any(each.session == session for each in self._turns)
        exchanges, question = await runner.transcript(session), await runner.question(session)
        undone = await undone_changes(self._context, exchanges)
        shown = (
            exchange_html(each, undone, answerable=each["result"]["question"] == question)
            for each in without_repeats(exchanges)
        )
        return "".join(shown) + running

    def start(self, form: Form) -> AsyncIterator[str]:
        """One turn, as lines of JSON. It can be stopped from this moment on, and goes on if nobody reads them."""
        session = _session(form["conversation"])
        request = Request.to_undo(session, _UNDO_TEXT) if form["undo"] else Request(form["text"], session=session)
        request.message_id, request.question_id = form.change_id, form["question"] or None
        request.spares_unseen_question = True  # Another tab may have been asked it.
        events = asyncio.Queue[Json | None]()
        self._turns[request] = asyncio.create_task(self._take_turn(request, session, form, events.put_nowait))
        return _lines(events)

    def stop(self, name: str) -> None:
        for request in self._turns:
            if request.session == _session(name):
                request.stop()

    async def _take_turn(
        self, request: Request, session: SessionKey, form: Form, tell: Callable[[Json | None], None]
    ) -> None:
        """The last event is the whole `exchange`, an `error`, or that the message is `repeated`. None follows it."""
        try:
            runner = await self._loaded()
            earlier = await runner.transcript(session) if request.undo or request.question_id else []
            if request.undo:
                request.to_reverse = with_receipt(earlier, form["undo"])
            async with aclosing(runner.events(request)) as events:
                async for event in events:
                    tell(_for_page(event, request, earlier))
        except DayloomError as error:
            tell({"type": "repeated" if error.reason == REPEATED else "error", "text": error.plain})
        finally:
            del self._turns[request]
            tell(None)

    async def _loaded(self) -> "Runner":
        if missing := self._model.missing():
            raise invalid(missing)
        async with self._loading:
            return await run_in_threadpool(self._load)

    def _load(self) -> "Runner":
        from dayloom_agent.runner import Runner

        try:
            self._runner = self._runner or Runner(self._context.settings, self._context.clock, self._model)
        except StartupError as error:
            raise DayloomError("server_error", str(error)) from None
        return self._runner


async def _lines(events: asyncio.Queue[Json | None]) -> AsyncIterator[str]:
    while event := await events.get():
        yield compact(event) + "\n"


def _session(name: str) -> SessionKey:
    if not re.fullmatch(r"web-[0-9a-f]{8}", name):
        raise invalid("That is not one of the page's conversations.")
    return SessionKey(name, on_disk=True)


def _for_page(event: Json, request: Request, earlier: list[Exchange]) -> Json:
    match event["type"]:
        case "call":
            running = {**event, "tool_status": "running", "tool_result": None, "tool_error": None}
            return {"type": "step", "html": render("step.html", step=running, outcome=outcome)}
        case "step":
            return {"type": "step", "html": render("step.html", step=event["step"], outcome=outcome)}
        case "result":
            exchange = Exchange(request=request.text, result=event["result"], message_id=request.message_id or "")
            shown = without_repeats([*earlier[-1:], exchange])[-1]
            return {"type": "exchange", "html": exchange_html(shown, {}, answerable=True)}
    return event

"""The chat. The agent, and LangGraph with it, is loaded when it is first needed."""

import asyncio
import hashlib
import re
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from starlette.concurrency import run_in_threadpool

from dayloom_agent.models.settings import ModelSettings
from dayloom_agent.request import Request, SessionKey
from dayloom_agent.result import AgentResult, Exchange, changes_left_to_undo, is_undo, outcome
from dayloom_config.settings import Settings
from dayloom_contract.results import Json, compact
from dayloom_errors import DayloomError, StartupError, conflict, invalid
from dayloom_time.clock import Clock
from dayloom_web.forms import Form
from dayloom_web.rendering import render

if TYPE_CHECKING:
    from dayloom_agent.runner import Runner

_UNDO_TEXT = "Undo the changes on that receipt."


class Chat:
    def __init__(self, settings: Settings, clock: Clock, model: ModelSettings) -> None:
        self._settings, self._clock, self._model = settings, clock, model
        self._runner: Runner | None = None
        self._loading = asyncio.Lock()
        self._turns: dict[Request, asyncio.Task[None]] = {}  # Those that are running.
        self._seen = deque[str | None](maxlen=1000)  # The ids of the latest messages.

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
        shown = (_html(each, exchanges, answerable=each["result"]["question"] == question) for each in exchanges)
        return "".join(shown) + running

    def start(self, form: Form) -> AsyncIterator[str]:
        """One turn, as lines of JSON. It can be stopped from this moment on, and goes on if nobody reads them."""
        session = _session(form["conversation"])
        request = Request.to_undo(session, _UNDO_TEXT) if form["undo"] else Request(form["text"], session=session)
        events = asyncio.Queue[Json | None]()
        if form.change_id and form.change_id in self._seen:
            events.put_nowait({"type": "repeated"})
            events.put_nowait(None)
        else:
            self._seen.append(form.change_id)
            self._turns[request] = asyncio.create_task(self._take_turn(request, session, form, events.put_nowait))
        return _lines(events)

    def stop(self, name: str) -> None:
        for request in self._turns:
            if request.session == _session(name):
                request.stop()

    async def _take_turn(
        self, request: Request, session: SessionKey, form: Form, tell: Callable[[Json | None], None]
    ) -> None:
        """The last event is the whole `exchange`, or an `error`. None follows it."""
        try:
            runner = await self._loaded()
            if request.undo:
                request.to_reverse = _with_receipt(await runner.transcript(session), form["undo"])
            # A yes must not reach a question that this tab has not shown.
            request.question_id = form["question"] or ("unseen" if await runner.question(session) else None)
            async with aclosing(runner.events(request)) as events:
                async for event in events:
                    tell(_for_page(event, request.text))
        except DayloomError as error:
            tell({"type": "error", "text": error.plain})
            with suppress(ValueError):  # It was not taken, so it may be sent again.
                self._seen.remove(form.change_id)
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
            self._runner = self._runner or Runner(self._settings, self._clock, self._model)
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


def _for_page(event: Json, request: str) -> Json:
    match event["type"]:
        case "call":
            running = {**event, "tool_status": "running", "tool_result": None, "tool_error": None}
            return {"type": "step", "html": render("step.html", step=running, outcome=outcome)}
        case "step":
            return {"type": "step", "html": render("step.html", step=event["step"], outcome=outcome)}
        case "result":
            result: AgentResult = event["result"]
            failed = result["status"] not in ("success", "cancelled", "denied", "confirmation_required")
            html = _html(Exchange(request=request, result=result), [])
            return {"type": "exchange", "html": html, "in_vain": failed and not result["steps"]}
    return event


def _html(exchange: Exchange, transcript: list[Exchange], *, answerable: bool = True) -> str:
    result = exchange["result"]
    undo_id = None if is_undo(result) else _receipt_id(result)
    undone = undo_id and not changes_left_to_undo(result, transcript)
    return render("exchange.html", **exchange, answerable=answerable, undo_id=undo_id, undone=undone, outcome=outcome)


def _receipt_id(result: AgentResult) -> str | None:
    """Names a receipt's changes, if it has any. Undo calls hold change ids, so no two turns share them."""
    calls = [change["undo"] for change in result["changes"] if change["undo"]]
    return hashlib.sha256(compact(calls).encode()).hexdigest()[:16] if calls else None


def _with_receipt(transcript: list[Exchange], receipt_id: str) -> AgentResult:
    for each in transcript:
        if _receipt_id(each["result"]) == receipt_id and not is_undo(each["result"]):
            return each["result"]
    raise conflict("That receipt is too old to undo here. Activity can undo its changes.")

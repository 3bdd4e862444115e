"""What one turn works with: the model, the gateway and its session's store, and the way to stop it."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from dayloom_agent import report
from dayloom_agent.conversation import Call, Conversation, Turn, calls_of, is_write, new_conversation, went_with_parent
from dayloom_agent.gateway import Gateway, Tool
from dayloom_agent.models.interface import Message, Model, ModelError, Reply
from dayloom_agent.request import REPEATED, Request
from dayloom_agent.result import ToolStatus
from dayloom_agent.session_store import SessionStore
from dayloom_agent.unknown_writes import load_settled
from dayloom_contract.authors import new_change_id
from dayloom_contract.results import Json, success
from dayloom_contract.tools import is_listing
from dayloom_contract.undo import ALREADY_UNDONE
from dayloom_errors import DayloomError, conflict, not_found
from dayloom_time.clock import Clock

MODEL_ATTEMPTS = 3
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60  # Most limits are by the minute.
POLL_SECONDS = 0.05

T = TypeVar("T")


@dataclass
class Run:
    request: Request
    gateway: Gateway
    model: Model
    clock: Clock
    store: SessionStore | None  # With none, nothing of the turn is kept.

    def __post_init__(self) -> None:
        request = self.request
        self.session_name = request.session.name if request.session else ""
        self.conversation = new_conversation(request.text, self.today(), request.max_steps, confirmed=request.confirmed)
        self.tools: dict[str, Tool] = {}
        self._drafted = False

    @property
    def turn(self) -> Turn:
        return self.conversation["turn"]

    def today(self) -> str:
        return self.clock.now().date().isoformat()

    # The session

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Conversation | None]:
        """Wait until no other turn has the session, in any process, and give its stored conversation."""
        if self.store is None:
            yield None
            return
        async with self.store.locked(self.session_name, lambda: self.unless_stopped(asyncio.sleep(POLL_SECONDS))):
            if self.request.message_id and await self.store.has_message(self.session_name, self.request.message_id):
                raise conflict("That message had arrived already, so it was not done again.", reason=REPEATED)
            yield await load_settled(self.store, self.gateway, self.session_name)

    async def save(self, *, new_exchange: bool = False) -> None:
        if self.store:
            await self.store.save(self.session_name, self.conversation, self.request if new_exchange else None)

    # The gateway

    async def send(self, call: Call) -> None:
        """Send a call once. A write is stored before and after, so that a killed process leaves a true record."""
        if is_write(call):
            await self._store_as_running(call)
        self._tell("call", tool_name=call["tool"], tool_arguments=call["arguments"])
        lost = None
        try:
            result = await (self._write(call) if is_write(call) else self._read_whole(call))
        except DayloomError as error:
            if error.code == "cancelled":
                raise
            lost, result = error, error.result()
        if is_write(call) and result.get("outcome") == "unknown":
            try:
                lost, result = None, await self.gateway.settle(call["tool"], call["change_id"])
            except DayloomError:
                self.finish(call, "unknown", report.unanswered(call, result))
                # Were the model to go on, it might make the same change a second time.
                raise DayloomError(
                    result["code"], "I stopped, because I could not tell whether a change was made."
                ) from None
        if went_with_parent(self.turn, call, result):
            self.finish(call, "skipped", not_found("Not needed: it is in the trash already.").result())
        else:
            self.finish(call, "success" if result["success"] else "error", result)
        if lost:
            raise lost
        if is_write(call):
            await self.save()

    async def _write(self, call: Call) -> Json:
        """It is never cancelled, so that its outcome is known."""
        if "pins" in call:
            return await self.gateway.make_approved(call)
        result = await self.gateway.call(call["tool"], call["arguments"], call["change_id"])
        if self.request.undo and result.get("reason") == ALREADY_UNDONE:
            return success(True, "It is undone already.", undo=[])
        return result

    async def _read_whole(self, call: Call) -> Json:
        """The agent's caller gets whole rows, whatever the model asked for. The prompt makes them brief."""
        whole = {"brief": False} if is_listing(call["tool"]) else {}
        return await self.read(call["tool"], call["arguments"] | whole)

    async def read(self, tool: str, arguments: Json) -> Json:
        return await self.unless_stopped(self.gateway.call(tool, arguments))

    def finish(self, call: Call, status: ToolStatus, result: Json) -> None:
        call["status"], call["result"] = status, result
        number = next(number for number, each in enumerate(calls_of(self.turn), 1) if each is call)
        self._tell("step", step=report.step_of(number, call))

    async def _store_as_running(self, call: Call) -> None:
        call["status"], call["change_id"] = "running", new_change_id()
        try:
            await self.save()
            self.check_not_stopped()
        except DayloomError:
            call["status"] = "waiting"
            raise

    # The model

    async def ask_model(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, stream: bool = False
    ) -> Reply:
        usage, on_text = self.turn["usage"], self._draft if stream and self.request.listener else None
        attempt = 0
        while True:
            attempt += 1
            self.check_not_stopped()
            usage["model_calls"] += 1
            try:
                reply = await self.unless_stopped(self.model.complete(messages, tools, on_text))
                usage["input_tokens"] += reply.input_tokens
                usage["output_tokens"] += reply.output_tokens
                if reply.calls or reply.text.strip():
                    return reply
                raise ModelError("model_empty_reply", "The model returned nothing.", retry=True, wait=0)
            except ModelError as error:
                self.retract()
                wait = FIRST_WAIT_SECONDS * 2 ** (attempt - 1) if error.wait is None else error.wait
                if not error.retry or attempt == MODEL_ATTEMPTS or wait > LONGEST_WAIT_SECONDS:
                    raise
            await self.unless_stopped(asyncio.sleep(wait))

    def retract(self) -> None:
        """Take back streamed text that has turned out not to be the reply."""
        if self._drafted:
            self._drafted = False
            self._tell("retract")

    def _draft(self, text: str) -> None:
        self._drafted = True
        self._tell("text", text=text)

    def _tell(self, kind: str, **details: Any) -> None:
        if self.request.listener:
            self.request.listener({"type": kind, **details})

    # Stopping

    def check_not_stopped(self) -> None:
        if self.request.stopping.done():
            raise DayloomError("cancelled", "Cancelled.")

    async def unless_stopped(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work that is safe to drop, and drop it if the user stops the turn."""
        task, loop = asyncio.create_task(work), asyncio.get_running_loop()
        self.request.stopping.add_done_callback(lambda _: task.done() or loop.call_soon_threadsafe(task.cancel))
        try:
            return await task
        except asyncio.CancelledError:
            self.check_not_stopped()
            raise

"""One run of the graph: what its nodes work with, and the way to stop it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dayloom_agent.gateway import Gateway, Tool
from dayloom_agent.models.interface import Message, Model, ModelError, Reply
from dayloom_agent.result import Change
from dayloom_agent.state import Turn
from dayloom_common.results import DayloomError, Json
from dayloom_common.time.clock import Clock

MODEL_ATTEMPTS = 3
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30

T = TypeVar("T")
Listener = Callable[[Json], None]
Journal = Callable[[list[Change]], Awaitable[None]]


@dataclass
class Run:
    gateway: Gateway
    model: Model
    clock: Clock
    turn: Turn  # Also held here, so that its writes can be reported whatever becomes of the graph.
    listener: Listener | None = None
    journal: Journal | None = None  # Keeps the changes that `undo` is to reverse.
    undoing: list[Change] | None = None
    declined: bool = False  # The user answered the last question with something else.
    tools: dict[str, Tool] = field(default_factory=dict)
    _stopped: bool = False
    _waiting_on: asyncio.Task[Any] | None = None
    _drafted: bool = False

    def today(self) -> str:
        return self.clock.now().date().isoformat()

    def tell(self, kind: str, **details: Any) -> None:
        if self.listener:
            self.listener({"type": kind, **details})

    def stop(self) -> None:
        """End the turn as soon as is safe. A write that is under way finishes, so its outcome is known."""
        self._stopped = True
        if self._waiting_on:
            self._waiting_on.cancel()

    def check_not_stopped(self) -> None:
        if self._stopped:
            raise DayloomError("cancelled", "Cancelled.")

    async def discover(self) -> None:
        self.tools = await self._unless_stopped(self.gateway.tools())

    async def read(self, tool: str, arguments: Json) -> Json:
        return await self._unless_stopped(self.gateway.call(tool, arguments))

    async def ask_model(
        self, turn: Turn, messages: Sequence[Message], tools: Sequence[Tool] = (), *, stream: bool = False
    ) -> Reply:
        on_text = self._draft if stream and self.listener else None
        attempt = 0
        while True:
            attempt += 1
            turn["usage"]["model_calls"] += 1
            try:
                reply = await self._unless_stopped(self.model.complete(messages, tools, on_text))
                turn["usage"]["input_tokens"] += reply.input_tokens
                turn["usage"]["output_tokens"] += reply.output_tokens
                if reply.calls or reply.text.strip():
                    return reply
                raise ModelError("model_empty_reply", "The model returned nothing.", retry=True, wait=0)
            except ModelError as error:
                self.retract()
                wait = FIRST_WAIT_SECONDS * 2 ** (attempt - 1) if error.wait is None else error.wait
                if not error.retry or attempt == MODEL_ATTEMPTS or wait > LONGEST_WAIT_SECONDS:
                    raise
            await self._unless_stopped(asyncio.sleep(wait))

    def retract(self) -> None:
        """Take back streamed text that has turned out not to be the reply."""
        if self._drafted:
            self._drafted = False
            self.tell("retract")

    def _draft(self, text: str) -> None:
        self._drafted = True
        self.tell("text", text=text)

    async def _unless_stopped(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.create_task(work)
        self._waiting_on = task
        if self._stopped:
            task.cancel()
        try:
            return await task
        except asyncio.CancelledError:
            self.check_not_stopped()
            raise

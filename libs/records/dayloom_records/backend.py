"""A service with its database open: runs each call in one transaction, off the event loop."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar
from zoneinfo import ZoneInfo

from dayloom_config.settings import Settings
from dayloom_contract.authors import AGENT, PEOPLE, ROUTINES, new_change_id
from dayloom_contract.operations import Operation
from dayloom_contract.results import Json, ToolDefinition, with_wordings
from dayloom_contract.source_keys import prefixes_made_from
from dayloom_contract.tools import Arguments, Effect, Tool, tool_name
from dayloom_errors import DayloomError, invalid
from dayloom_records import mail, mail_holds
from dayloom_records.outline import Outline
from dayloom_records.service import AnyService
from dayloom_records.storage.database import Database
from dayloom_records.storage.dialect import LONG_READERS, READERS
from dayloom_records.storage.hidden import Hidden
from dayloom_records.storage.store import RecordStore
from dayloom_serving import turns
from dayloom_serving.guard import Caller, current_caller
from dayloom_serving.operations import Handler, answered
from dayloom_time.clock import Clock

# With the wait for the database's own lock, this stays under the time that the gateway waits.
QUEUE_WAIT_SECONDS = 4
_NOBODY = Caller(may_write=True)

S = TypeVar("S", bound=AnyService)
T = TypeVar("T")


@dataclass(frozen=True)
class Definition(Generic[S]):
    """The parts of one service."""

    name: str
    service: type[S]
    tools: Sequence[type[Arguments]]  # `service` has a method for each, under the tool's name.
    operations: Sequence[Handler["Backend[Any]"]]  # Besides those that every service has.
    outline: type[Outline] = Outline


class _Patience:
    """How long a caller waits for a piece of work: until its deadline, or until it leaves."""

    def __init__(self, service: str, deadline: float | None = None) -> None:
        self._service = service
        self.deadline = deadline

    def end(self) -> None:
        self.deadline = 0

    def check(self) -> None:
        if self.deadline is not None and time.time() > self.deadline:
            text = f"The {self._service} service could not do this in time, so it was not done. Try again in a moment."
            raise DayloomError(
                "connection_error", text, reason="too_slow", service=self._service, outcome="not_applied"
            )


class Backend(Generic[S]):
    def __init__(self, definition: Definition[S], settings: Settings, clock: Clock) -> None:
        self.definition = definition
        self.settings = settings
        self.clock = clock
        url = settings.database_url(definition.name)
        self.database = Database(definition.name, url, definition.service.content_type)
        self._tools = {tool.name: tool for tool in map(Tool, definition.tools)}
        self._definitions = {name: tool.definition for name, tool in self._tools.items()}
        # Separate pools, so that writes waiting for their turn never hold up a read.
        self._readers = ThreadPoolExecutor(READERS, "reader")
        self._long_readers = ThreadPoolExecutor(LONG_READERS, "long-reader")
        self._writer = ThreadPoolExecutor(1, "writer")
        self.paused_for: str | None = None  # The change id of a running restore, which alone may write.
        self.written = asyncio.Event()  # Set, and then replaced, after each write that this process serves.
        self._followed: ZoneInfo | None = None
        self._follow_zone()

    def _follow_zone(self) -> None:
        """Before any call, so that each edit of a floating time is made on the clock that its author sees."""
        if (zone := self.clock.zone) == self._followed:
            return
        with suppress(DayloomError):  # A service with a damaged database must still start. The next call tries again.
            with self.transaction(write=False) as service:
                is_behind = bool(service.left_in_another_zone())
            if is_behind:
                with self.transaction(write=True) as service:
                    service.follow_zone()
            self._followed = zone

    @contextmanager
    def transaction(
        self, *, write: bool, caller: Caller = _NOBODY, still_wanted: Callable[[], None] = lambda: None
    ) -> Iterator[S]:
        service, dialect = self.definition.service, self.database.dialect
        still_wanted()
        if write:
            self._check_not_paused(caller)
        with self.database.transaction(write=write) as connection:
            now, change_id = self.clock.seconds(), caller.change_id or new_change_id()
            store = RecordStore(service.content_type, connection, dialect, now, caller.author, change_id, still_wanted)
            store.hidden = Hidden(connection, prefixes_made_from(caller.barred_services, self.definition.name))
            if write and caller.change_id:
                store.check_not_abandoned()
            yield (serving := service(store, self.clock, self.settings))
            if store.meetings and caller.mail_seen is not None:
                mail.check_seen(serving, caller.mail_seen)
            if write:
                still_wanted()

    def _check_not_paused(self, caller: Caller) -> None:
        if self.paused_for not in (None, caller.change_id):
            text = "A backup is being restored, so this was not done. Try again once the restore has ended."
            raise DayloomError("connection_error", text, reason="restoring", outcome="not_applied")

    def call(self, name: str, raw: Mapping[str, Any], caller: Caller = _NOBODY) -> Json:
        """For tests and benchmarks: run a tool in this thread."""
        try:
            work, write = self.prepare(name, raw, caller)
            return self._transact(work, write, caller, lambda: None)
        except DayloomError as error:
            return error.result()

    async def transact(
        self, work: Callable[[S], T], *, write: bool = False, long: bool = False, caller: Caller = _NOBODY
    ) -> T:
        """Run one transaction in a worker thread. `long` marks a read whose work grows with the database."""
        if write:
            self._check_not_paused(caller)  # It would else wait for the whole restore before it is refused.
        attempt = partial(self.in_worker, partial(self._transact, work, write, caller), write, long, caller.deadline)
        if caller.deadline:  # Whoever set it asks again if the write has not started.
            return await attempt()
        return await turns.in_turn(attempt, caller)

    async def in_worker(
        self, job: Callable[[Callable[[], None]], T], write: bool, long: bool = False, deadline: float | None = None
    ) -> T:
        """The job is given a check that raises past the deadline, or once this is cancelled.

        A write waits for its turn. With a deadline it waits only a while, and is then `not_started`.
        """
        patience = _Patience(self.definition.name, deadline)
        future = (self._writer if write else self._long_readers if long else self._readers).submit(job, patience.check)
        waiting = asyncio.wrap_future(future)
        try:
            if write and deadline:
                await asyncio.wait([waiting], timeout=QUEUE_WAIT_SECONDS)
                if future.cancel():
                    raise turns.not_started(self.definition.name)
            return await waiting
        finally:
            patience.end()
            waiting.cancel()
            if write:
                self.written.set()
                self.written = asyncio.Event()

    async def search_for_damage(self) -> None:
        await self.in_worker(self.database.search_for_damage, write=False, long=True)

    async def definitions(self, caller: Caller, wanted: str | None = None) -> Mapping[str, ToolDefinition]:
        return self._definitions

    async def run(self, name: str, arguments: Json, caller: Caller) -> Json:
        """Every served call of a tool comes here. This and `definitions` make the backend a `Toolbox`."""
        work, write = self.prepare(name, arguments, caller)
        if write and not caller.deadline:  # It has not come through the gateway.
            return await turns.in_turn(lambda: self.transact(work, write=True, caller=_from_now(caller)), caller)
        return await self.transact(work, write=write, caller=caller)

    def close(self) -> None:
        for pool in (self._readers, self._long_readers, self._writer):
            pool.shutdown()
        self.database.close()

    def prepare(self, name: str, raw: Mapping[str, Any], caller: Caller = _NOBODY) -> tuple[Callable[[S], Json], bool]:
        """A call as work for one transaction, and whether it may write."""
        arguments = self.read(name, raw, caller)
        return lambda service: run_tool(service, arguments), arguments.effect is not Effect.READ

    def read(self, name: str, raw: Mapping[str, Any], caller: Caller = _NOBODY) -> Arguments:
        if name not in self._tools:
            raise invalid("This service has no such tool.")
        return self._tools[name].read(raw, by_routine=caller.author in ROUTINES)

    def _transact(self, work: Callable[[S], T], write: bool, caller: Caller, still_wanted: Callable[[], None]) -> T:
        self._follow_zone()
        with self.transaction(write=write, caller=caller, still_wanted=still_wanted) as service:
            return work(service)


def _from_now(caller: Caller) -> Caller:
    return replace(caller, deadline=time.time() + turns.LONGEST_SECONDS)


def run_tool(service: AnyService, arguments: Arguments) -> Json:
    result: Json = getattr(service, tool_name(type(arguments)))(arguments)
    if arguments.effect is not Effect.READ:
        result["change_id"] = service.store.change_id if service.store.has_written else None
    addresses, sentences = mail_holds.told(service)
    if addresses:
        result["mails"] = addresses
    if addresses and getattr(arguments, "undo", None):
        service.warn("No undo recalls a mail, so its people are told of this as a new change.")
    service.warnings += sentences
    if service.warnings:
        result["warnings"] = service.warnings
    if service.store.author in (*PEOPLE, AGENT):
        result = with_wordings(result)
    # A host may cut a long result, so what a model most needs comes first.
    return {key: result[key] for key in ("message", "success", "warnings", "free_slots") if key in result} | result


def in_transaction(
    kind: type[Operation[T]], work: Callable[[Any, Any], T], *, long: bool = False
) -> Handler[Backend[Any]]:
    """An operation whose work is given the service, in one transaction, and what was asked."""

    def run(backend: Backend[Any], asked: Operation[T]) -> Awaitable[T]:
        write, caller = kind.effect == "write", current_caller.get()
        return backend.transact(lambda service: work(service, asked), write=write, long=long, caller=caller)

    return answered(kind, run)

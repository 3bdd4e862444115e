"""Running the routines on time, inside the agent process.

Timers stand still while a laptop sleeps. So rather than set one for 18:00, a job looks at the clock every
second and starts whatever has fallen due.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Any

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dayloom_agent.routines.memory import Memory
from dayloom_agent.routines.mirror import run_mirror
from dayloom_agent.routines.planning import apply_plan, plan_week
from dayloom_agent.routines.prep import run_prep
from dayloom_agent.routines.reading import user_now
from dayloom_agent.routines.settings import RoutineSettings, Timing, spoken_timing
from dayloom_common.client import GatewayClient
from dayloom_common.results import Json, counted, success
from dayloom_common.serving.guard import respond
from dayloom_common.serving.logs import log, reported
from dayloom_common.settings import Settings
from dayloom_common.time.clock import Clock

RETRY = timedelta(minutes=1)
_SECOND = timedelta(seconds=1)
_QUOTING_CODES = ("validation_error", "conflict_error", "not_found")  # Their text can hold the user's.


class _Stopped(Exception):
    pass


class _StoppableClient(GatewayClient):
    """Ends a run between two calls. The next start finishes its work."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.url, settings.client_token)
        self.stopping = threading.Event()

    def result(self, tool: str, arguments: Mapping[str, Any]) -> Json:
        if self.stopping.is_set():
            raise _Stopped
        return super().result(tool, arguments)


@dataclass
class _Routine:
    name: str
    timing: Timing
    run: Callable[[], str]
    next_run: datetime | None = None
    last_run: Json | None = None
    running: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class Routines:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        timings = RoutineSettings.load()
        self._clock = clock
        self._zone: tzinfo = clock.zone  # Until the calendar has named the user's.
        self._client = _StoppableClient(settings)
        self._memory = Memory(settings.data_dir)
        self._prep_timing = timings.meeting_prep_schedule
        self._routines = [
            _Routine("mirror", timings.mirror_schedule, self._mirror),
            _Routine("meeting-prep", timings.meeting_prep_schedule, self._prep),
            _Routine("plan", timings.plan_schedule, self._plan),
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._client.stopping.clear()
        for routine in self._routines:
            routine.next_run = None if routine.timing is None else self._now()
        scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        scheduler.add_job(self._start_due, "interval", [scheduler], seconds=1, next_run_time=datetime.now(UTC))
        scheduler.start()
        try:
            yield
        finally:
            self._client.stopping.set()
            # Waiting in shutdown would hold a lock that a job which is adding another needs.
            scheduler.shutdown(wait=False)
            while any(routine.running for routine in self._routines):
                await asyncio.sleep(0.02)

    def routes(self) -> list[Route]:
        async def listing(_: Request) -> Response:
            return respond(success(self.states(), f"Found {counted(len(self._routines), 'routine')}."))

        return [Route("/api/routines", listing)]

    def states(self) -> list[Json]:
        return [
            {
                "name": routine.name,
                "schedule": spoken_timing(routine.timing),
                "running": routine.running,
                "last_run": routine.last_run,
                "next_run": routine.next_run and routine.next_run.astimezone(self._zone).isoformat(),
            }
            for routine in self._routines
        ]

    def _start_due(self, scheduler: BackgroundScheduler) -> None:
        for routine in self._routines:
            if self._is_due(routine):
                scheduler.add_job(self._attempt, args=[routine])

    def _is_due(self, routine: _Routine) -> bool:
        return not routine.running and routine.next_run is not None and routine.next_run <= self._now()

    def _attempt(self, routine: _Routine) -> None:
        with routine.lock:
            if not self._is_due(routine):
                return
            routine.running = True
        began = self._now()
        try:
            self._run(routine, began)
        except _Stopped:
            pass
        except Exception as error:
            failure = reported(error)
            reason = "`dayloom status` has the reason." if failure.code in _QUOTING_CODES else failure
            log.error("routine=%s outcome=%s %s", routine.name, failure.code, reason)
            routine.next_run = self._now() + RETRY
            routine.last_run = {"at": began.astimezone(self._zone).isoformat(), **failure.result()}
        finally:
            routine.running = False

    def _run(self, routine: _Routine, began: datetime) -> None:
        remembered = f"last success of {routine.name}"
        if isinstance(routine.timing, time):
            self._zone = user_now(self._client).tzinfo or self._zone
            if last := self._memory.get(remembered):
                at = datetime.fromisoformat(last["at"])
                if at <= began < (due := self._after(routine, at)):
                    routine.next_run, routine.last_run = due, last
                    return
        message = routine.run()
        last = {"at": began.astimezone(self._zone).isoformat(), "success": True, "message": message}
        if isinstance(routine.timing, time):
            self._memory.set(remembered, last)
        log.info("routine=%s outcome=success %s", routine.name, message)
        routine.next_run, routine.last_run = self._after(routine, began), last

    def _after(self, routine: _Routine, moment: datetime) -> datetime:
        if isinstance(routine.timing, timedelta):
            return moment + routine.timing
        assert routine.timing is not None
        trigger = CronTrigger(hour=routine.timing.hour, minute=routine.timing.minute, timezone=self._zone)
        due: datetime = trigger.get_next_fire_time(None, moment + _SECOND)
        return due.astimezone(UTC)

    def _now(self) -> datetime:
        return self._clock.now().astimezone(UTC)

    def _mirror(self) -> str:
        return run_mirror(self._client).sentence("event")

    def _prep(self) -> str:
        # Before its time of day, the run that was missed is yesterday's, whose tomorrow is today.
        early = isinstance(self._prep_timing, time) and self._now().astimezone(self._zone).time() < self._prep_timing
        return run_prep(self._client, self._memory, days_ahead=0 if early else 1).sentence("task")

    def _plan(self) -> str:
        return apply_plan(self._client, plan_week(self._client)).sentence()

"""Running the routines on time, inside the agent process.

Timers stand still while a laptop sleeps. So each routine has a thread that looks at the clock every second, and runs
it once its `next_run` has passed. Between its runs, the mirror's thread also handles the tasks that have changed,
and meeting prep's removes the tasks of meetings that are over.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import partial
from typing import Any, cast

from dayloom_client.gateway import GatewayClient
from dayloom_client.journal import Journal
from dayloom_config.compose import ComposeSettings
from dayloom_config.settings import Settings
from dayloom_contract import SERVICES
from dayloom_contract.authors import SCHEDULER
from dayloom_contract.results import Json
from dayloom_contract.status import LastRun, RoutineState
from dayloom_contract.sync import run_sentence
from dayloom_errors import DayloomError
from dayloom_routines.backups.daily import DailyBackups
from dayloom_routines.follower import Follower
from dayloom_routines.mirror import run_mirror
from dayloom_routines.notifications.approval_alerts import ApprovalAlerts
from dayloom_routines.notifications.channels import Channel, Desktop, Message
from dayloom_routines.notifications.digest import digest
from dayloom_routines.notifications.outbox import Outbox
from dayloom_routines.notifications.routine_alerts import BackupAlerts, SyncAlerts
from dayloom_routines.notifications.snoozes import Snoozes
from dayloom_routines.notifications.upcoming import Upcoming
from dayloom_routines.planning.run import apply_plan, plan_week
from dayloom_routines.prep.run import remove_finished, run_prep
from dayloom_routines.routines_db import RoutinesDb
from dayloom_routines.schedule import RoutineSettings, Timing, next_time, spoken_timing
from dayloom_routines.sync.syncer import Syncer
from dayloom_routines.ticks import next_tick
from dayloom_routines.user import user_now
from dayloom_serving.logs import log, reported
from dayloom_time.clock import Clock

RETRY = timedelta(minutes=1)
SET_BACK = timedelta(minutes=1)  # Any less only delays a run by as much.
TIDYING = timedelta(minutes=5)
_LAST_SUCCESS = "last success of "
_DIGEST_DAY = "day of the last digest"
_PLAN_HOURS = "zone and working hours of the plan"  # They are stored, since they may change while this is down.
_UNLOGGED_CODES = ("validation_error", "conflict_error", "not_found")  # Their messages can quote the user's text.


class _Stopped(BaseException):
    """The process is stopping. It is no Exception, so that it is not reported as a failed run."""


class _StoppableClient(GatewayClient):
    """Ends a run between two calls once `stopping` is set. The run after the next start does the rest."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.url, settings.owner_token, author=SCHEDULER)
        self.stopping = threading.Event()

    def result(self, tool: str, arguments: Mapping[str, Any]) -> Json:
        if self.stopping.is_set():
            raise _Stopped
        return super().result(tool, arguments)


@dataclass
class _Routine:
    name: str
    timing: Timing  # The digest's follows its setting.
    run: Callable[[], str]
    between_runs: Callable[[], None] = lambda: None
    after_run: Callable[[LastRun], None] = lambda _: None
    next_run: datetime | None = None
    last_run: LastRun | None = None
    running: bool = False
    made_under: object = None  # The settings that `next_run` was worked out with.
    last_looked: datetime | None = None  # At the clock.


class Scheduler:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.timings = timings = RoutineSettings.load()
        self._clock = clock
        self._zone: tzinfo = clock.zone  # The calendar's zone replaces this at the first daily run.
        self._client = client = _StoppableClient(settings)
        self._db = RoutinesDb(settings.data_dir)
        self._prep_timing = timings.meeting_prep_schedule
        self._tidied = self._now()
        self.journals = {service: Journal(client, service) for service in SERVICES}  # The page shares them.
        # It follows the tasks and writes only events, so its own writes never wake it.
        follower = Follower(self.journals["tasks"], partial(run_mirror, client))
        self.syncer = Syncer(client, self.journals, settings.data_dir, clock, client.stopping)
        self._follows_for_sync = timings.sync_schedule is not None
        self._settings = settings
        self._local_url = ComposeSettings.load().page_url(settings)
        self.upcoming = Upcoming(client, self.journals, timings, Snoozes(self._db))
        self.outbox = Outbox(timings, self.upcoming, self._db, clock, self._page_url)
        alerts = SyncAlerts(self.syncer, self.outbox)
        self.approvals = ApprovalAlerts(client, self.outbox, self._db)
        self.backups = DailyBackups(settings.data_dir, timings.backup_dir)
        self._backup_routine = _Routine(
            "backup", timings.backup_schedule, self._backup, after_run=BackupAlerts(self.outbox).after_run
        )
        self._routines = [
            _Routine("mirror", timings.mirror_schedule, lambda: run_mirror(client).sentence("event"), follower.step),
            _Routine("meeting-prep", timings.meeting_prep_schedule, self._prep, self._tidy_prep),
            _Routine("plan", timings.plan_schedule, lambda: apply_plan(client, plan_week(client))[0].sentence()),
            _Routine("sync", timings.sync_schedule, self._sync, lambda: alerts.step(self._now().timestamp())),
            _Routine("digest", timings.digest_schedule, self._digest),
            self._backup_routine,
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._client.stopping.clear()
        scheduled = [routine for routine in self._routines if routine.timing or routine.name == "digest"]
        for routine in scheduled:
            routine.made_under = None
            self._follow_settings(routine)
        threads = [threading.Thread(target=self._run_when_due, args=[each], daemon=True) for each in scheduled]
        threads += self.outbox.threads(self._client.stopping)
        if self._follows_for_sync:
            threads.append(threading.Thread(target=self.syncer.follow, daemon=True))
        with suppress(DayloomError):  # So that the page shows what is held from the start.
            await asyncio.to_thread(self.syncer.states)
        for thread in threads:
            thread.start()
        # Nothing joins this one, since it may be waiting for the gateway's answer.
        threading.Thread(target=self.approvals.follow, args=[self._client.stopping], daemon=True).start()
        try:
            yield
        finally:
            self._client.stopping.set()
            for thread in threads:
                await asyncio.to_thread(thread.join)
            for journal in self.journals.values():
                journal.stop()

    def states(self) -> list[RoutineState]:
        return list(map(self._state, self._routines))

    def stamp(self) -> str:
        """It changes when a run of the sync or of the backup begins or ends, or a sync gets on or needs attention."""
        runs = [(each.running, each.last_run) for each in self._routines if each.name in ("sync", "backup")]
        return str(hash(repr((runs, self.syncer.notices(), self.syncer.under_way(), self.syncer.runs_ended))))

    def backup_state(self) -> RoutineState:
        return self._state(self._backup_routine)

    def back_up_now(self) -> LastRun:
        """This run does not move the next scheduled one."""
        routine, began = self._backup_routine, self._now()
        try:
            run = LastRun(at=began.astimezone(self._zone).isoformat(), success=True, message=self._backup(asked=True))
        except DayloomError as error:
            run = self._failure(routine, began, error)
        routine.last_run = run
        return run

    def _state(self, routine: _Routine) -> RoutineState:
        if last := routine.last_run:  # The zone may have changed since.
            last = {**last, "at": datetime.fromisoformat(last["at"]).astimezone(self._zone).isoformat()}
        return {
            "name": routine.name,
            "schedule": spoken_timing(routine.timing),
            "running": routine.running,
            "last_run": last,
            "next_run": routine.next_run.astimezone(self._zone).isoformat() if routine.next_run else None,
        }

    def _run_when_due(self, routine: _Routine) -> None:
        with suppress(_Stopped):
            while not self._client.stopping.is_set():
                self._follow_clock(routine)
                self._follow_settings(routine)
                if routine.next_run and routine.next_run <= (began := self._now()):
                    routine.running = True
                    try:
                        routine.last_run, routine.next_run = self._run(routine, began)
                    except Exception as error:
                        routine.last_run, routine.next_run = self._failure(routine, began, error), self._now() + RETRY
                    finally:
                        routine.running = False
                    routine.after_run(routine.last_run)
                try:
                    routine.between_runs()
                except Exception as error:
                    self._failure(routine, self._now(), error)
                next_tick(self._client.stopping)

    def _follow_clock(self, routine: _Routine) -> None:
        """Once the clock is set back, `next_run` is too far off. So it is worked out anew, as for other settings."""
        now = self._now()
        if routine.last_looked and now < routine.last_looked - SET_BACK:
            routine.made_under = None
        routine.last_looked = now

    def _follow_settings(self, routine: _Routine) -> None:
        """Another zone or schedule makes a routine due, as a start does. A daily one then finds its next time."""
        if routine.name == "digest":
            routine.timing = self.timings.digest_schedule
        is_plan = routine.name == "plan"
        settings = routine.timing, self._clock.zone, is_plan and self._settings.work_hours
        if settings != routine.made_under:
            if is_plan:
                with suppress(DayloomError):  # The run meets the same failure, and reports it.
                    if self._db.get(_PLAN_HOURS) != (hours := f"{settings[1]} {settings[2]}"):
                        self._db.set(_LAST_SUCCESS + routine.name, None)  # Its blocks must not wait a day to move.
                        self._db.set(_PLAN_HOURS, hours)
            routine.made_under, routine.last_looked = settings, self._now()
            routine.next_run = routine.last_looked if routine.timing else None

    def _run(self, routine: _Routine, began: datetime) -> tuple[LastRun, datetime]:
        """Gives the last run, and the time of the next. A daily run is stored, so that a restart does not repeat it."""
        assert routine.timing is not None
        key, is_daily = _LAST_SUCCESS + routine.name, isinstance(routine.timing, time)
        if is_daily:
            self._zone = user_now(self._client).tzinfo or self._zone
            if last := self._db.get(key):
                at = datetime.fromisoformat(last["at"])
                if at <= began < (due := next_time(routine.timing, at, self._zone)):
                    return last, due
        last = LastRun(at=began.astimezone(self._zone).isoformat(), success=True, message=routine.run())
        if is_daily:
            self._db.set(key, last)
        return last, next_time(routine.timing, began, self._zone)

    def _failure(self, routine: _Routine, began: datetime, error: Exception) -> LastRun:
        failure = error if isinstance(error, DayloomError) else reported(error)  # `reported` logs a fault of ours.
        reason = "`dayloom status` has the reason." if failure.code in _UNLOGGED_CODES else failure
        log.error("routine=%s outcome=%s %s", routine.name, failure.code, reason)
        return cast(LastRun, {"at": began.astimezone(self._zone).isoformat(), **failure.result()})

    def _page_url(self, channel: Channel) -> str:
        """The desktop's browser is signed in at this machine's own address."""
        return self._local_url if isinstance(channel, Desktop) else self._settings.phone_url or self._local_url

    def _now(self) -> datetime:
        return self._clock.now().astimezone(UTC)

    def _sync(self) -> str:
        """An account that fails is tried again by itself, so this is no failure of the routine."""
        run = self.syncer.run_all(scheduled=True)
        return run_sentence(run) if run["accounts"] else "Nothing to change."

    def _digest(self) -> str:
        now = self._now().astimezone(self._zone)
        last = self._db.get(_LAST_SUCCESS + "digest")
        if last and datetime.fromisoformat(last["at"]) > now and (self._db.get(_DIGEST_DAY) or "") > str(now.date()):
            self._db.set(_DIGEST_DAY, None)  # The clock was set back, so that day is still to come.
        if isinstance(timing := self.timings.digest_schedule, time) and now.time() < timing:
            return "Yesterday's is of no more use."
        # Going west brings its time round again, and across the date line even that of the day before.
        if self._db.get(_DIGEST_DAY) in (str(now.date()), str(now.date() + timedelta(days=1))):
            return "Today's was sent already."
        self.outbox.post(digest(self._client, self._db, now))
        self._db.set(_DIGEST_DAY, str(now.date()))
        return "Handed it to each channel."

    def _backup(self, *, asked: bool = False) -> str:
        run = self.backups.run(self._client, asked=asked)
        if run.warning:
            self.outbox.post(Message("Dayloom has far fewer records than before", run.warning, "/settings"))
        if run.damage:
            self.outbox.post(Message("Dayloom's backup is incomplete", f"{run.damage}\n{run.message}", "/settings"))
        return " ".join(filter(None, (run.message, run.warning, run.damage)))

    def _tidy_prep(self) -> None:
        if abs(self._now() - self._tidied) >= TIDYING:
            self._tidied = self._now()
            with suppress(DayloomError):  # The next run meets the same failure, and reports it.
                remove_finished(self._client)

    def _prep(self) -> str:
        # Before its time of day, the run that was missed is yesterday's, whose tomorrow is today.
        early = isinstance(self._prep_timing, time) and self._now().astimezone(self._zone).time() < self._prep_timing
        return run_prep(self._client, self._db, days_ahead=0 if early else 1).sentence("task")

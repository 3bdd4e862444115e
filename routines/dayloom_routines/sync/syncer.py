"""The accounts' runs: on a command, on the schedule, and soon after a change here. Each has a thread of its own."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from dayloom_client.background import in_background
from dayloom_client.gateway import GatewayClient
from dayloom_client.journal import Journal
from dayloom_contract.authors import new_change_id
from dayloom_contract.sync import AccountState, Alert, Decision, HeldChange, SyncRun
from dayloom_errors import DayloomError, conflict, quoted
from dayloom_routines.sync import report, upgrade
from dayloom_routines.sync.accounts import Account, Accounts
from dayloom_routines.sync.fetching import FETCHED_AT_ONCE
from dayloom_routines.sync.progress import Progress
from dayloom_routines.sync.remote import Unreachable
from dayloom_routines.sync.run import Run
from dayloom_routines.sync.watching import Watch
from dayloom_routines.ticks import Pause, next_tick
from dayloom_serving.logs import log, reported
from dayloom_time.clock import Clock

_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 15, 300
_OWN_RETRY_SECONDS = 2  # If one of Dayloom's services failed. Mostly it is just starting.


@dataclass
class _Turns:
    """One account's runs take turns."""

    services: list[str] = field(default_factory=list)  # Whose journals it follows.
    folder: Path | None = None  # To be watched.
    lock: threading.Lock = field(default_factory=threading.Lock)
    seen: dict[str, int] = field(default_factory=dict)  # The last change of each service's journal that a run saw.
    awaits_account: bool = False  # Then another account's push is a reason to run.
    wants_push: bool = False
    wants_pull: bool = False
    pause: Pause = field(default_factory=Pause)  # No run starts during it, unless a person asks for it.
    failures: int = 0
    unstored_error: str | None = None  # Why the last run left no outcome in its file, as on a full disk.

    def pull_soon(self) -> None:
        self.wants_pull, self.pause = True, Pause()


class Syncer:
    def __init__(
        self,
        client: GatewayClient,
        journals: Mapping[str, Journal],
        data_dir: Path,
        clock: Clock,
        stopping: threading.Event,
    ) -> None:
        self.client, self.accounts, self.clock, self._stopping = client, Accounts(data_dir), clock, stopping
        self._turns: dict[str, _Turns] = defaultdict(_Turns)
        self._journals = journals
        self._watches: dict[str, Watch] = {}  # By account.
        self._runs: dict[str, Run] = {}  # Those under way, by account.
        self.runs_ended = 0
        self._known: dict[str, AccountState] = {}  # By account, as it was last read or run.

    def run_all(
        self, *, scheduled: bool = False, only: str | None = None, decisions: Mapping[str, Decision] | None = None
    ) -> SyncRun:
        """`only` names the one account to run. The `decisions` are by account."""
        change_id, accounts = new_change_id(), [each for each in self.accounts.all() if only in (None, each.name)]
        total = SyncRun(
            pulled=0,
            pushed=0,
            conflicts=0,
            held=0,
            accounts=len(accounts),
            change_id=None,
            alerts=[],
            errors=[],
            messages=[],
        )
        due = [each for each in accounts if not scheduled or self._is_due(each)]
        decided = decisions or {}
        runs = self._results([self._start(each, change_id, pull=True, decision=decided.get(each.name)) for each in due])
        woken = (each for each in due if self._turns[each.name].awaits_account and any(run.pushed for run in runs))
        for run in (*runs, *self._results([self._start(each, change_id, pull=False) for each in woken])):
            for count in ("pulled", "pushed", "conflicts"):
                total[count] += getattr(run, count)
        for state in (each for each in self.states() if only in (None, each["name"])):
            total["held"] += len(state["held"])
            total["alerts"] += [
                Alert(about=each["about"], reason=each["reason"], text=f"{state['name']}: {each['text']}")
                for each in state["alerts"]
            ]
        total["errors"] = [each["text"] for each in total["alerts"] if each["about"] != "records"]
        total["messages"] = [each["text"] for each in total["alerts"]]
        return {**total, "change_id": change_id if total["pulled"] else None}

    def states(self) -> list[AccountState]:
        return [self.state_of(each) for each in self.accounts.all()]

    def state_of(self, account: Account) -> AccountState:
        state = self._remember(account, self.progress_of(account))
        return {**state, "progress": self.under_way().get(account.name)}

    def under_way(self) -> dict[str, str]:
        """How far each long run has come, by account. It reads no file."""
        reading = {name: run.reading for name, run in list(self._runs.items())}
        return {name: report.reading(*each) for name, each in reading.items() if each and each[2] > FETCHED_AT_ONCE}

    def progress_of(self, account: Account) -> Progress:
        if self._old_state(account).exists():
            try:
                with self.turn(account), self.running(account):
                    pass
            except DayloomError as error:
                return Progress(error=error.plain)
        progress = Progress.read(self.accounts.progress_path(account))
        if unstored := self._turns[account.name].unstored_error:
            progress.error, progress.error_reason = unstored, None
        return progress

    def waiting(self, account: Account) -> str:
        """The keys for a `Decision`."""
        return report.waiting(self.progress_of(account))

    def notices(self) -> list[str]:
        """What needs attention, as the banner of the page words it. It reads no file, since the page asks often."""
        return [
            f"Sync {quoted(name)}: {each['text']} See Sync in Settings."
            for name, state in list(self._known.items())
            for each in state["alerts"]
        ]

    def held(self) -> dict[str, list[HeldChange]]:
        """Of each account that holds changes. It reads no file."""
        return {name: state["held"] for name, state in list(self._known.items()) if state["held"]}

    def follow(self) -> None:
        """Until the process stops, send each change within seconds, and try again what has failed."""
        listened = set[str]()
        while next_tick(self._stopping):
            self._keep_watching()
            for name, turns in list(self._turns.items()):
                for service in set(turns.services) - listened:
                    self._journals[service].listen(lambda _: None)  # Its `last` is kept up only while someone listens.
                    listened.add(service)
                if turns.lock.locked():
                    continue
                has_news = any(last > turns.seen.get(service, -1) for service, last in self._lasts(turns).items())
                is_wanted = turns.wants_push or turns.wants_pull or (has_news and turns.folder)
                if is_wanted and not turns.pause.lasts_at(self._now()):
                    with suppress(DayloomError):
                        if account := self.accounts.find(name):
                            self._start(account, new_change_id(), pull=turns.wants_pull)
                elif has_news:
                    turns.wants_push = True  # It goes at the next tick, so that a burst goes to a server as one.
        self._keep_watching()

    def pull_soon(self, account: Account) -> None:
        self._turns[account.name].pull_soon()

    def forget(self, account: Account) -> None:
        self._old_state(account).unlink(missing_ok=True)
        self.accounts.progress_path(account).unlink(missing_ok=True)
        self._turns.pop(account.name, None)
        self._known.pop(account.name, None)

    @contextmanager
    def turn(self, account: Account, most_seconds: float = -1) -> Iterator[None]:
        if not (lock := self._turns[account.name].lock).acquire(timeout=most_seconds):
            raise conflict(f"{quoted(account.name)} is being synced.")
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def running(self, account: Account, change_id: str | None = None) -> Iterator[Run]:
        """Within the account's turn."""
        from dayloom_routines.sync.setup import remote_of  # The libraries load only once there is an account.

        client, path = self.client.for_change(account.author, change_id), self.accounts.progress_path(account)
        if is_upgraded := (old := self._old_state(account)).exists():
            upgrade.hand_over(client, account, old).stored_at(path).save()
        with closing(remote_of(account, self.clock)) as remote:
            run = Run(account, client, remote, Progress.read(path), int(self._now()), self._check_running)
            if is_upgraded:
                run.report()
                old.unlink()
            self._runs[account.name] = run
            try:
                yield run
            finally:
                del self._runs[account.name]
                run.progress.save()
                self._remember(account, run.progress)
                self.runs_ended += 1

    def _old_state(self, account: Account) -> Path:
        return self.accounts.progress_path(account).with_suffix(".db")

    def _remember(self, account: Account, progress: Progress) -> AccountState:
        self._known[account.name] = state = report.account_state(account, progress)
        return state

    def _lasts(self, turns: _Turns) -> dict[str, int]:
        return {each: last for each in turns.services if (last := self._journals[each].last) is not None}

    def _is_due(self, account: Account) -> bool:
        """A folder that is watched needs no schedule, unless something waits to be tried again."""
        is_idle = account.name in self._watches and self.state_of(account)["state"] != "failing"
        return not (self._turns[account.name].pause.lasts_at(self._now()) or is_idle)

    def _keep_watching(self) -> None:
        folders = {
            name: each for name, each in list(self._turns.items()) if each.folder and not self._stopping.is_set()
        }
        for name in self._watches.keys() - folders.keys():
            self._watches.pop(name).stop()
        for name, turns in folders.items():
            if turns.folder and name not in self._watches:
                self._watches[name] = Watch(turns.folder, turns.pull_soon)

    def _start(
        self, account: Account, change_id: str, *, pull: bool, decision: Decision | None = None
    ) -> Future[Run | None]:
        def work() -> Run | None:
            try:
                with self.turn(account):
                    current = self.accounts.find(account.name)  # It may have been removed meanwhile.
                    return self._run(current, change_id, pull, decision) if current else None
            except Exception as error:
                self._note_failure(account, failure := reported(error))
                self._turns[account.name].unstored_error = failure.plain
                return None

        return in_background(work)

    def _run(self, account: Account, change_id: str, pull: bool, decision: Decision | None) -> Run:
        turns = self._turns[account.name]
        turns.services, turns.folder = account.services, Path(account.url) if account.kind == "folder" else None
        pull = pull or turns.folder is not None  # A listing is quick, and no write must go to a folder that is missing.
        turns.wants_push, turns.wants_pull, turns.seen = False, turns.wants_pull and not pull, self._lasts(turns)
        with self.running(account, change_id) as run:
            failure, progress = _failure_of(run, pull, decision), run.progress
            if failure:
                progress.error = failure.plain + " Dayloom keeps trying." * (failure.reason != "signed_out")
                progress.error_reason = failure.reason
            elif pull:
                progress.error, progress.error_reason, turns.failures, turns.pause = None, None, 0, Pause()
                if not run.failed:
                    progress.last_success = self.clock.now().isoformat(timespec="seconds")
        turns.unstored_error = None
        answers = {service: link.last for service, link in run.links.items() if link.last}
        turns.seen |= {service: each["last"] for service, each in answers.items()}
        turns.awaits_account = any(each["awaits_account"] for each in answers.values())
        for other in list(self._turns.values()) if run.pushed else ():
            other.wants_push |= other.awaits_account or (other is not turns and other.lock.locked())
        if failure:
            self._note_failure(account, failure, _OWN_RETRY_SECONDS if run.service_errors else _RETRY_SECONDS)
        return run

    def _note_failure(self, account: Account, failure: DayloomError, first_pause: int = _RETRY_SECONDS) -> None:
        turns = self._turns[account.name]
        pause = min(first_pause * 2**turns.failures, _LONGEST_RETRY_SECONDS)
        turns.pause = Pause(self._now(), max(pause, failure.pause_seconds if isinstance(failure, Unreachable) else 0))
        turns.wants_pull, turns.failures = True, min(turns.failures + 1, 10)
        log.error("routine=sync outcome=%s `dayloom sync list` has the reason.", failure.code)

    def _results(self, futures: list[Future[Run | None]]) -> list[Run]:
        while wait(futures, 0.5).not_done:
            self._check_running()
        return [run for each in futures if (run := each.result())]

    def _check_running(self) -> None:
        if self._stopping.is_set():
            raise Unreachable("Dayloom was stopped during the sync. The next run does the rest.")

    def _now(self) -> float:
        return self.clock.now().timestamp()


def _failure_of(run: Run, pull: bool, decision: Decision | None) -> DayloomError | None:
    try:
        run.sync(pull=pull, decision=decision)
    except Exception as error:
        return reported(error)
    return Unreachable(" ".join(run.service_errors)) if run.service_errors else None

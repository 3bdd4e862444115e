"""Telling the person that the sync holds changes for them, or that the daily backup fails."""

from dayloom_contract.status import LastRun
from dayloom_routines.notifications.channels import Message
from dayloom_routines.notifications.outbox import Outbox
from dayloom_routines.notifications.wording import first_lines, short
from dayloom_routines.sync.syncer import Syncer

_QUIET_SECONDS = 3600
_LONGEST_REASON = 500


class SyncAlerts:
    """One message when something is held that the person was not told of, and at most one an hour."""

    def __init__(self, syncer: Syncer, outbox: Outbox) -> None:
        self._syncer, self._outbox = syncer, outbox
        self._told: set[tuple[str, str | None, int | None]] = set()  # Each record's account, kind and id.
        self._told_at = -float("inf")

    def step(self, now: float) -> None:
        held = self._syncer.held()
        records = {(name, each["kind"], each["id"]) for name, own in held.items() for each in own}
        self._told &= records
        if records == self._told or abs(now - self._told_at) < _QUIET_SECONDS:
            return
        changes = [each for own in held.values() for each in own]
        changes.sort(key=lambda each: not each["mails"])  # A reason names them, and a long list is cut.
        lines = [
            *(f"{short(name)}: {len(own):,} held" for name, own in held.items()),
            *first_lines([f"{short(each['title'])}: {short(each['reason'], _LONGEST_REASON)}" for each in changes]),
            "To decide, press Review under Sync in Settings.",
        ]
        self._outbox.post(Message("The sync waits for you", "\n".join(lines), "/settings"), on_page=False)
        self._told, self._told_at = records, now


class BackupAlerts:
    """Tells once, and not again until a backup has worked. It stores nothing, since the disk may be full."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._failures = 0
        self._told = False

    def after_run(self, run: LastRun) -> None:
        if run["success"]:
            self._failures, self._told = 0, False
            return
        self._failures += 1
        may_be_starting = self._failures == 1 and run.get("code") == "connection_error"
        if not (self._told or may_be_starting):
            self._told = True
            text = f"{run.get('plain', run['error'])}\nIt is tried again each minute. Earlier backups stay."
            self._outbox.post(Message("Dayloom's backup failed", text, "/settings"))

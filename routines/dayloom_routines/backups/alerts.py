"""Telling the person that the daily backup fails."""

from dayloom_contract.status import LastRun
from dayloom_routines.notifications.channels import Message
from dayloom_routines.notifications.outbox import Outbox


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
            self._outbox.post(Message("Dayloom's backup failed", text))

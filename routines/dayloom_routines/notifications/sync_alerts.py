"""Telling the person that the sync holds changes for them."""

from dayloom_routines.notifications.channels import Message
from dayloom_routines.notifications.outbox import Outbox
from dayloom_routines.notifications.wording import short
from dayloom_routines.sync.syncer import Syncer

_QUIET_SECONDS = 3600


class SyncAlerts:
    """One message when more is held than was told, and at most one an hour."""

    def __init__(self, syncer: Syncer, outbox: Outbox) -> None:
        self._syncer, self._outbox = syncer, outbox
        self._told, self._told_at = 0, -float("inf")

    def step(self, now: float) -> None:
        if abs(now - self._told_at) < _QUIET_SECONDS:
            return
        held = self._syncer.held_counts()
        if sum(held.values()) > self._told:
            lines = [f"{short(name)}: {count:,} held" for name, count in held.items()]
            advice = "To decide, press Review under Sync in Settings. `dayloom sync list` shows it too."
            self._outbox.post(Message("The sync waits for you", "\n".join([*lines, advice])), on_page=False)
            self._told_at = now
        self._told = sum(held.values())

"""Telling the person that a change waits for their approval."""

import threading

from dayloom_client.gateway import GatewayClient
from dayloom_client.history import layout_for
from dayloom_contract.clients import Approval
from dayloom_contract.differences import differences_in
from dayloom_contract.operations import LONGEST_WAIT_SECONDS, ListApprovals
from dayloom_errors import DayloomError
from dayloom_routines.notifications.channels import Message
from dayloom_routines.notifications.outbox import Outbox
from dayloom_routines.notifications.wording import first_lines
from dayloom_routines.routines_db import RoutinesDb
from dayloom_serving.logs import reported
from dayloom_time.clock import Clock
from dayloom_wording.layout import Layout

QUIET_SECONDS = 60  # After a notification. What is asked meanwhile goes in one more, so that a flood is not passed on.
_RETRY_SECONDS = 2
_TOLD = "approvals that were told of"


class ApprovalAlerts:
    def __init__(self, client: GatewayClient, outbox: Outbox, db: RoutinesDb, clock: Clock, page_url: str) -> None:
        self._client, self._outbox, self._db, self._clock, self._page_url = client, outbox, db, clock, page_url
        self.waiting: list[Approval] = []
        self.stamp = ""  # It changes when `waiting` does.
        self._told_at: int | None = None
        self._has_untold = False

    def follow(self, stopping: threading.Event) -> None:
        stamp = None
        while not stopping.is_set():
            try:
                wait = 1 if self._has_untold else LONGEST_WAIT_SECONDS
                answer = self._client.run(ListApprovals(after=stamp, wait=wait))
                self.waiting, stamp = answer["approvals"], answer["stamp"]
                self.stamp = stamp
                if self.waiting and not stopping.is_set():
                    self._tell()
            except DayloomError:
                stamp = None
                stopping.wait(_RETRY_SECONDS)
            except Exception as error:
                reported(error)
                stopping.wait(QUIET_SECONDS)

    def _tell(self) -> None:
        told, now = set(self._db.get(_TOLD) or ()), self._clock.seconds()
        new = [each for each in self.waiting if each["approval_id"] not in told]
        self._has_untold = bool(new) and self._told_at is not None and 0 <= now - self._told_at < QUIET_SECONDS
        if new and not self._has_untold:
            self._db.set(_TOLD, [each["approval_id"] for each in self.waiting])
            self._outbox.post(self._message(new), on_page=False)  # The page shows them by itself.
            self._told_at = now

    def _message(self, new: list[Approval]) -> Message:
        layout = layout_for(self._client, differences_in(*(each["brief"] for each in new)))
        lines = first_lines([_line(each, layout) for each in new])
        title = "A change waits" if len(new) == 1 else f"{len(new)} changes wait"
        where = f"Answer at {self._page_url}/activity or with `dayloom approvals`."
        return Message(f"{title} for your approval", "\n".join([*lines, "", where]))


def _line(approval: Approval, layout: Layout) -> str:
    cut = " This is cut short: read all of it before you approve." if approval["has_details"] else ""
    return f"{approval['client']} asks: {layout.summary(approval['brief'])}{cut}"

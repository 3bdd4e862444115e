"""Telling the person that a proposal waits for them, once for each burst of an assistant's work."""

import threading
import time
from datetime import datetime
from urllib.parse import urlencode

from dayloom_client.gateway import GatewayClient
from dayloom_client.proposals import proposal_layout
from dayloom_contract.operations import LONGEST_WAIT_SECONDS, ListApprovals, ReviewProposals
from dayloom_contract.proposals import BURST_SECONDS, Approval, Proposal
from dayloom_contract.results import counted
from dayloom_errors import DayloomError
from dayloom_routines.notifications.channels import Message
from dayloom_routines.notifications.outbox import Outbox
from dayloom_routines.notifications.wording import first_lines
from dayloom_routines.routines_db import RoutinesDb
from dayloom_serving.logs import reported
from dayloom_wording.changes import author_words

# A burst is told of once it has paused this long, so that the message has all of it, or has lasted the second time.
_PAUSE_SECONDS, _LONGEST_DELAY_SECONDS = 3, 30
_RETRY_SECONDS, _AFTER_A_BUG_SECONDS = 2, 60
_LONGEST_LINE = 200
_TOLD = "approvals that were told of"


class ApprovalAlerts:
    def __init__(self, client: GatewayClient, outbox: Outbox, db: RoutinesDb) -> None:
        self._client, self._outbox, self._db = client, outbox, db
        self.count = 0  # Of the changes that wait, or have failed unseen.
        self.stamp = ""  # It changes when they do.
        self._untold_since: float | None = None

    def follow(self, stopping: threading.Event) -> None:
        stamp = None
        while not stopping.is_set():
            try:
                stamp = self._step(stamp, stopping)
            except DayloomError:
                stamp = None
                stopping.wait(_RETRY_SECONDS)
            except Exception as error:
                reported(error)
                stopping.wait(_AFTER_A_BUG_SECONDS)

    def _step(self, after: str | None, stopping: threading.Event) -> str:
        wait = LONGEST_WAIT_SECONDS if self._untold_since is None else _PAUSE_SECONDS
        answer = self._client.run(ListApprovals(after=after, wait=wait))
        waiting, self.stamp = answer["approvals"], answer["stamp"]
        self.count = len(waiting) + len(answer["failed"])
        clients = _with_untold_burst(waiting, set(self._db.get(_TOLD) or ())) if waiting else set()
        self._untold_since = (self._untold_since or time.monotonic()) if clients else None
        is_due = self._untold_since and (
            self.stamp == after or time.monotonic() - self._untold_since > _LONGEST_DELAY_SECONDS
        )
        if is_due and not stopping.is_set():
            proposals = self._client.run(ReviewProposals())["proposals"]
            self._db.set(_TOLD, [each["approval_id"] for proposal in proposals for each in proposal["approvals"]])
            self._untold_since = None
            for proposal in (each for each in proposals if each["client"] in clients):
                self._outbox.post(self._message(proposal), on_page=False)  # The page shows it by itself.
        return self.stamp

    def _message(self, proposal: Proposal) -> Message:
        layout = proposal_layout(self._client, proposal)
        lines = [layout.summary([each]) for each in proposal["net"]]
        lines = first_lines([each[:_LONGEST_LINE] + "…" * (len(each) > _LONGEST_LINE) for each in lines])
        title = f"{author_words(proposal['client'])} proposes {counted(len(proposal['approvals']), 'change')}"
        told = {"proposal": proposal["client"], "last": proposal["approvals"][-1]["number"]}
        return Message(title, "\n".join(lines), f"/activity?{urlencode(told)}")


def _with_untold_burst(waiting: list[Approval], told: set[str]) -> set[str]:
    """The clients with a change that neither was told of, nor follows closely on one that was and still waits."""
    clients, last_known = set(), dict[str, float]()
    for each in waiting:
        client, asked_at = each["client"], datetime.fromisoformat(each["asked_at"]).timestamp()
        if each["approval_id"] in told or abs(asked_at - last_known.get(client, 0)) < BURST_SECONDS:
            last_known[client] = asked_at
        else:
            clients.add(client)
    return clients

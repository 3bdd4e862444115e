"""Following the three services' journals while a page is open. All tabs share these followers."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from dayloom_client.gateway import GatewayClient
from dayloom_contract import SERVICES
from dayloom_contract.changes import LONGEST_WAIT_SECONDS
from dayloom_errors import DayloomError

_RETRY_SECONDS = 1
_BURST_SECONDS = 0.25  # After a change, so that a burst of writes is drawn a few times a second at most.


class JournalState(NamedTuple):
    last_change: int | None = None
    problem: str | None = None  # Why the number cannot be had, for a person.


class Journals:
    """Nothing joins these threads. They only read, so a process that is stopping can leave them behind."""

    def __init__(self, client: GatewayClient, changed: Callable[[], None]) -> None:
        self._client, self._changed = client, changed
        self._followers: dict[str, threading.Thread] = {}
        self.states = dict.fromkeys(SERVICES, JournalState())

    def start(self) -> None:
        for service in SERVICES:
            self._start(service)

    def stop(self) -> None:
        self._followers = {}
        self.states = dict.fromkeys(SERVICES, JournalState())

    def doubt(self, service: str) -> None:
        """Ask anew. A frozen service looks like a quiet one until its follower's long wait is over."""
        if service in self._followers and self.states[service].last_change is not None:
            self.states[service] = JournalState()
            self._start(service)

    def _start(self, service: str) -> None:
        self._followers[service] = thread = threading.Thread(target=self._follow, args=[service], daemon=True)
        thread.start()

    def _follow(self, service: str) -> None:
        after = None
        while self._is_wanted(service):
            state = self.ask(service, after)
            if state.problem and after is not None:
                state = self.ask(service)  # A wait that was cut off does not tell what is down, if anything is.
            if self._is_wanted(service) and state != self.states[service]:
                self.states[service] = state
                self._changed()
            after = state.last_change
            time.sleep(_RETRY_SECONDS if state.problem else _BURST_SECONDS)

    def _is_wanted(self, service: str) -> bool:
        return self._followers.get(service) is threading.current_thread()

    def ask(self, service: str, after: int | None = None) -> JournalState:
        """With `after`, it waits for a later change."""
        try:
            answer = self._client.admin("GET", service, "changes", after=after, wait=LONGEST_WAIT_SECONDS)
        except DayloomError as error:
            return JournalState(problem=self._problem(service, error))
        return JournalState(answer["data"]["last"])

    def _problem(self, service: str, error: DayloomError) -> str:
        if "service" in error.details:
            return f"The {service} service is not answering. The rest still works, and it will rejoin by itself."
        if error.code == "connection_error":
            return f"The gateway at {self._client.url} is not answering. This page will carry on once it is back."
        return f"The {service} service cannot be used. {error}"

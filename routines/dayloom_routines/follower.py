"""Following a service's journal, so that a routine answers a change without waiting for its schedule."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from dayloom_client.gateway import GatewayClient
from dayloom_contract.changes import LONGEST_WAIT_SECONDS, Changes
from dayloom_errors import DayloomError

# The seconds before trying again, by the failure's code. Any other would only repeat, and is left to the schedule.
_RETRY_SECONDS = {"connection_error": 2, "server_error": 30}


class Follower:
    """`handle` is given the ids that changed in `service`, or None for all. It writes to the service `target`."""

    def __init__(
        self, client: GatewayClient, service: str, target: str, handle: Callable[[Sequence[int] | None], object]
    ) -> None:
        self._client, self._service, self._target, self._handle = client, service, target, handle
        self._after: int | None = None
        self._answer: Future[Changes] | None = None
        self._pause = 0  # Above 0 after a failure.

    def step(self) -> None:
        """Handle what has changed, if anything has. Of several failures in a row, only the first is raised."""
        if self._answer and not self._answer.done():
            return
        answer, self._answer = self._answer, None
        try:
            if answer:
                self._catch_up(answer.result())
                self._pause = 0
        except Exception as error:
            code = error.code if isinstance(error, DayloomError) else "server_error"
            was_failing, self._pause = self._pause > 0, _RETRY_SECONDS.get(code, 2)
            if not was_failing:
                raise
        # Nothing joins this thread. It only reads, so a process that is stopping can leave it behind.
        self._answer = Future()
        threading.Thread(target=self._ask, args=[self._answer], daemon=True).start()

    def _catch_up(self, changes: Changes) -> None:
        before, self._after = self._after, changes["last"]
        try:
            if changes["read_all"] or changes["ids"]:
                self._handle(None if changes["read_all"] else changes["ids"])
        except DayloomError as error:
            if error.code in _RETRY_SECONDS:
                self._after = before
            raise

    def _ask(self, answer: Future[Changes]) -> None:
        try:
            if self._pause:
                time.sleep(self._pause)
                self._client.admin("GET", self._target, "last-change")  # Unlike a tool's call, this is not logged.
            query = {"after": self._after, "wait": LONGEST_WAIT_SECONDS}
            answer.set_result(self._client.admin("GET", self._service, "changes", **query)["data"])
        except Exception as error:
            answer.set_exception(error)

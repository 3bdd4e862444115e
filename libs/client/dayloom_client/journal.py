"""Following a service's journal, so that the page and the routines learn of a write at once."""

import threading
import time
from collections.abc import Callable

from dayloom_client.gateway import GatewayClient
from dayloom_contract.history import NewChanges
from dayloom_contract.operations import LONGEST_WAIT_SECONDS, AwaitChanges
from dayloom_errors import DayloomError

Listener = Callable[[NewChanges | None], object]  # It is given None when the service fails.

_RETRY_SECONDS = 1
_BURST_SECONDS = 0.25  # After a change, so that a burst of writes is told a few times a second at most.


class Journal:
    """All listeners share one thread, which runs while there are any. It only reads, so nothing joins it."""

    def __init__(self, client: GatewayClient, service: str) -> None:
        self._client, self._service = client, service
        self._listeners: list[Listener] = []
        self._thread: threading.Thread | None = None
        self._lock = threading.RLock()
        self.last: int | None = None  # The number of the last change that the listeners were told of.
        self.error: DayloomError | None = None  # Why the service cannot be asked at present.

    def listen(self, listener: Listener) -> None:
        with self._lock:
            self._listeners.append(listener)
            if self._thread is None:
                self.ask_anew()

    def stop_listening(self, listener: Listener) -> None:
        with self._lock:
            self._listeners = [each for each in self._listeners if each != listener]
            if not self._listeners:
                self.stop()

    def stop(self) -> None:
        with self._lock:
            self._listeners.clear()
            self._thread = self.last = self.error = None

    def ask_anew(self) -> None:
        """A frozen service looks like a quiet one until the long wait for its next change is over."""
        with self._lock:
            if self._listeners and not self.error:
                self._thread = threading.Thread(target=self._follow, daemon=True)
                self._thread.start()

    def _follow(self) -> None:
        wait = 0
        while self._thread is threading.current_thread():
            try:
                self._tell(self._client.run(AwaitChanges(service=self._service, after=self.last, wait=wait)), None)
                wait = LONGEST_WAIT_SECONDS
                time.sleep(_BURST_SECONDS)
            except DayloomError as error:
                if not wait:  # A wait that was cut off does not tell what is down, if anything is.
                    self._tell(None, error)
                    time.sleep(_RETRY_SECONDS)
                wait = 0

    def _tell(self, changes: NewChanges | None, error: DayloomError | None) -> None:
        with self._lock:
            if self._thread is threading.current_thread():
                self.last, self.error = changes["last"] if changes else self.last, error
                for listener in self._listeners:
                    listener(changes)

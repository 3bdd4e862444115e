"""Telling a process that has stopped answering from one that is only slow.

Checks are counted and the clock is never read, so the time that a laptop sleeps counts for nothing.
"""

import select
import socket
from collections.abc import Collection
from contextlib import suppress

MOST_SILENCES = 10
MOST_REFUSALS = 2
_CONNECT_SECONDS = 4  # Windows takes two seconds to say that a port is closed.


class Probe:
    """Asks one process's /healthz, which waits for no database and no running call.

    A question stays open from one check to the next, so an answer counts however late it comes.
    """

    def __init__(self, port: int) -> None:
        self._port = port
        self._question: socket.socket | None = None
        self._has_listened = False
        self.silences = self.refusals = 0

    @property
    def is_stuck(self) -> bool:
        return self.silences >= MOST_SILENCES or self.refusals >= MOST_REFUSALS

    def take_answer(self) -> bool:
        """Whether the open question has been answered. It never waits."""
        answer = b""
        if self._question and select.select([self._question], [], [], 0)[0]:
            with suppress(OSError):
                answer = self._question.recv(4096)
            self.close()
        return bool(answer)

    def ask(self) -> None:
        if self._question:
            return
        try:
            self._question = socket.create_connection(("127.0.0.1", self._port), _CONNECT_SECONDS)
            self._has_listened, self.refusals = True, 0
            self._question.sendall(b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")
        except ConnectionRefusedError:
            self.refusals += self._has_listened  # A process that is still starting has no port yet.
        except OSError:
            self.close()

    def close(self) -> None:
        if self._question:
            self._question.close()
            self._question = None


def check(probes: Collection[Probe]) -> None:
    """Silence counts only while another process answers. If none does, it is the machine that is overloaded."""
    if answered := [each for each in probes if each.take_answer()]:
        for each in probes:
            each.silences = 0 if each in answered else each.silences + 1
    for each in probes:
        each.ask()

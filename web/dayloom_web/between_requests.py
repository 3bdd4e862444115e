"""What the settings keep between two requests. It is only in memory, so a restart leaves no file behind."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dayloom_errors import invalid
from dayloom_files.imports import File

_REMEMBERED = 100


class Upload(NamedTuple):
    files: list[File]
    folder: str | None  # Its name, if a folder was dropped.

    @property
    def size(self) -> int:
        return sum(len(each.data) for each in self.files)


@dataclass
class _Ticket:
    lock: threading.Lock = field(default_factory=threading.Lock)
    result: Mapping[str, object] | None = None


class Pending:
    def __init__(self) -> None:
        self.uploads: dict[str, Upload] = {}  # Those that wait for a yes, oldest first.
        self._tickets = OrderedDict[str, _Ticket]()
        self._lock = threading.Lock()

    def upload(self, key: str) -> Upload:
        if (found := self.uploads.get(key)) is None:
            raise invalid("Dayloom no longer has that file. Drop it or choose it again.")
        return found

    def once(self, ticket: str, work: Callable[[], Mapping[str, object]]) -> Mapping[str, object]:
        """A form has one ticket however often it is sent. A later try waits for the first, and gets its result."""
        if not ticket:
            raise invalid("The form could not be read. Nothing was changed.")
        with self._lock:
            tries = self._tickets.setdefault(ticket, _Ticket())
            if len(self._tickets) > _REMEMBERED:
                self._tickets.popitem(last=False)
        with tries.lock:
            if tries.result:
                return {**tries.result, "message": f"The first try had worked. {tries.result['message']}"}
            tries.result = work()
            return tries.result

"""The current time and the user's zone, passed in to whatever needs them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Clock:
    zone: ZoneInfo
    source: Callable[[], datetime] = lambda: datetime.now(UTC)

    def now(self) -> datetime:
        return self.source().astimezone(self.zone).replace(microsecond=0)

    def seconds(self) -> int:
        """The time in seconds since 1970."""
        return int(self.source().timestamp())

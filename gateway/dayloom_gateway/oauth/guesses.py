"""Slowing down whoever guesses at the tokens that the owner chose."""

import ipaddress
from collections import deque
from collections.abc import Iterable

from starlette.requests import Request

from dayloom_errors import DayloomError
from dayloom_serving.guard import same_secret
from dayloom_time.clock import Clock

WINDOW_SECONDS = 60
WRONG_PER_ADDRESS = 10
WRONG_IN_ALL = 300  # For a guesser with many addresses, or behind a proxy that lets it forge them.


class Guesses:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._wrong: deque[tuple[int, str]] = deque()  # Times and addresses.

    def check(self, request: Request, guess: str, tokens: Iterable[str | None]) -> bool:
        """Over the limit a right guess is refused too, or the answer would still tell right from wrong."""
        now, address = self._clock.seconds(), _address(request)
        while self._wrong and abs(now - self._wrong[0][0]) >= WINDOW_SECONDS:
            self._wrong.popleft()
        if len(self._wrong) >= WRONG_IN_ALL or sum(each == address for _, each in self._wrong) >= WRONG_PER_ADDRESS:
            text = "Too many wrong tokens were tried. Wait a minute, and try again."
            raise DayloomError("rate_limited", text, reason="too_many_guesses")
        if any(same_secret(guess, token) for token in tokens):
            return True
        self._wrong.append((now, address))
        return False


def _address(request: Request) -> str:
    """The proxy writes the last address of X-Forwarded-For. With IPv6, one machine has a whole /64."""
    forwarded = ",".join(request.headers.getlist("x-forwarded-for")).rpartition(",")[2].strip()
    try:
        address = ipaddress.ip_address(forwarded or (request.client.host if request.client else ""))
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or int(address) >> 64)
    return str(address)

"""The cookie of a browser that is signed in. The page sets it, and OAuth's consent in the gateway reads it too.

A browser sends a cookie to every port of its host: on this machine, to a host's OAuth callback and to other users'
servers. So there the cookie alone opens only the page's empty shell. All else needs the key too, which the page keeps
in its local storage, where no other port can read it. The cookie is `EXPIRY.RANDOM.KIND.SIGNATURE`.
"""

import hashlib
import hmac
import secrets
import threading
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from dayloom_config.settings_file import config_folder
from dayloom_files.private import make_private, naming_file_errors, once_free, written_atomically
from dayloom_serving.guard import LOOPBACK_NAMES, same_secret
from dayloom_time.clock import Clock

COOKIE_SECONDS = 90 * 86_400
_WITH_KEY, _ALONE = "with-key", "alone"
_revoking = threading.Lock()


class SignInCookie:
    def __init__(self, owner_token: str, clock: Clock) -> None:
        self._owner_token = owner_token
        self._clock = clock
        # Two Dayloom pages on one host, with different tokens, must not sign each other out.
        self.name = f"dayloom-{self._signature('name')[:8]}"
        self.key = self._signature("key")

    def is_in(self, request: Request) -> bool:
        cookie = request.cookies.get(self.name, "")
        signed, _, signature = cookie.rpartition(".")
        is_genuine = same_secret(signature, self._signature(f"until {signed}"))
        return is_genuine and self.still_counts(_fingerprint(cookie))

    def still_counts(self, fingerprint: str) -> bool:
        return self._is_unexpired(fingerprint) and fingerprint not in _revoked()

    def fingerprint(self, request: Request) -> str:
        """It names a sign-in, and opens nothing."""
        return _fingerprint(request.cookies.get(self.name, ""))

    def opens_all(self, request: Request, key: str) -> bool:
        is_alone = request.cookies.get(self.name, "").split(".")[2:3] == [_ALONE]
        return self.is_in(request) and (is_alone or same_secret(key, self.key))

    def give(self, request: Request, back: str, *, secure: bool) -> tuple[Response, str]:
        """A response that leads to `back`, with any key in the fragment, and the new cookie's fingerprint.

        A program gets no key: it has no local storage, and follows no stranger.
        """
        with_key = request.headers.get("sec-fetch-mode") == "navigate" and request.url.hostname in LOOPBACK_NAMES
        response = RedirectResponse(f"{back}#key={self.key}" if with_key else back, 303)
        signed = f"{self._clock.seconds() + COOKIE_SECONDS}.{secrets.token_hex(8)}.{_WITH_KEY if with_key else _ALONE}"
        cookie = f"{signed}.{self._signature(f'until {signed}')}"
        response.set_cookie(
            self.name,
            cookie,
            max_age=COOKIE_SECONDS,
            httponly=True,
            samesite="lax",  # Strict would ask again after a link from elsewhere. Only a POST writes.
            secure=secure,
        )
        return response, _fingerprint(cookie)

    def revoke(self, fingerprint: str) -> None:
        """The cookie is listed until it expires, so that a copy of it stops working too."""
        with _revoking:
            lines = [*filter(self._is_unexpired, _revoked()), fingerprint]
            with naming_file_errors(_revoked_file()):
                make_private(_revoked_file())
            with written_atomically(_revoked_file()) as file:
                file.write("\n".join(lines).encode())

    def seconds_left(self, fingerprint: str) -> int:
        return int(fingerprint.partition(".")[0]) - self._clock.seconds()

    def _is_unexpired(self, fingerprint: str) -> bool:
        return self.seconds_left(fingerprint) > 0

    def _signature(self, text: str) -> str:
        return hmac.digest(self._owner_token.encode(), f"cookie {text}".encode(), "sha256").hex()


def _revoked_file() -> Path:
    return config_folder() / "signed-out.txt"  # Under Compose, both processes have that folder.


def _revoked() -> list[str]:
    with naming_file_errors(file := _revoked_file()):
        return once_free(file.read_text).split() if file.exists() else []


def _fingerprint(cookie: str) -> str:
    """It begins with the expiry, as the cookie does."""
    return f"{cookie.partition('.')[0]}.{hashlib.sha256(cookie.encode()).hexdigest()}"

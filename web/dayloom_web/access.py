"""Signing in to the page. Where a token is set, a request needs it, or the cookie that signing in gives."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from dayloom_contract.private_files import make_private, naming_file_errors, written_atomically
from dayloom_contract.settings import Settings
from dayloom_serving.guard import current_caller, same_secret
from dayloom_time.clock import Clock
from dayloom_web.rendering import render

COOKIE_SECONDS = 90 * 86_400
SHELL_PATHS = ("/", "/tasks", "/notes", "/search", "/activity", "/trash", "/settings", "/chat")


@dataclass(frozen=True)
class Access:
    """A browser sends a host's cookies to all its ports, so the cookie is a signed expiry and not the token."""

    settings: Settings
    clock: Clock

    def allows(self, request: Request) -> bool:
        if current_caller.get().may_write:
            return True
        return self._is_good(request.cookies.get(_cookie_name(request), ""))

    async def to_start(self, _: Request) -> Response:
        """For the addresses that a form leaves in the browser's history."""
        return RedirectResponse("/", 303)

    async def sign_in(self, request: Request) -> Response:
        fields = dict(parse_qsl((await request.body())[:4096].decode(errors="replace")))
        token, back = fields.get("token", "").strip(), fields.get("back", "")
        back = back if back.partition("?")[0] in SHELL_PATHS else "/"
        if not same_secret(token, self.settings.token):
            return sign_in_form(back, "read_only" if same_secret(token, self.settings.read_token) else "wrong")
        response = RedirectResponse(back, 303)
        response.set_cookie(
            _cookie_name(request),
            self._signed(f"{int(self.clock.now().timestamp()) + COOKIE_SECONDS}-{secrets.token_hex(8)}"),
            max_age=COOKIE_SECONDS,
            httponly=True,
            samesite="lax",  # Strict would ask again after a link from elsewhere. Only a POST writes.
            secure=request.headers.get("origin", "").startswith("https:"),
        )
        return response

    async def sign_out(self, request: Request) -> Response:
        if self._is_good(cookie := request.cookies.get(_cookie_name(request), "")):
            self._revoke(cookie)
        response = RedirectResponse("/", 303)
        response.delete_cookie(_cookie_name(request), httponly=True)
        return response

    def _is_good(self, cookie: str) -> bool:
        if not self.settings.token or not same_secret(cookie, self._signed(cookie.partition(".")[0])):
            return False
        return self._is_unexpired(cookie) and _listed(cookie) not in self._revoked()

    def _is_unexpired(self, cookie: str) -> bool:
        return int(_expiry(cookie)) > self.clock.now().timestamp()

    def _signed(self, name: str) -> str:
        """A cookie's name is its expiry, and then what tells it from others."""
        assert self.settings.token
        signature = hmac.new(self.settings.token.encode(), f"page until {name}".encode(), "sha256")
        return f"{name}.{signature.hexdigest()}"

    @property
    def _revoked_file(self) -> Path:
        return self.settings.data_dir / "signed-out.txt"

    def _revoked(self) -> list[str]:
        with naming_file_errors(self._revoked_file):
            return self._revoked_file.read_text().split() if self._revoked_file.exists() else []

    def _revoke(self, cookie: str) -> None:
        lines = [*filter(self._is_unexpired, self._revoked()), _listed(cookie)]
        make_private(self._revoked_file)
        with written_atomically(self._revoked_file) as file:
            file.write("\n".join(lines).encode())


def _expiry(cookie: str) -> str:
    return cookie.partition(".")[0].partition("-")[0]


def _listed(cookie: str) -> str:
    """How a cookie that was signed out is listed, until it expires."""
    return f"{_expiry(cookie)}.{hashlib.sha256(cookie.encode()).hexdigest()}"


def sign_in_form(back: str, refused: str | None = None) -> Response:
    return HTMLResponse(render("sign_in.html", back=back, refused=refused), 401, {"WWW-Authenticate": "Bearer"})


def _cookie_name(request: Request) -> str:
    """It includes the port, so that two Dayloom pages on one host do not sign each other out."""
    port = request.headers["host"].rpartition(":")[2]
    return f"dayloom-{port}" if port.isdigit() else "dayloom"

"""Signing in to the page, by a link that works once or with the owner's token."""

import secrets
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from dayloom_config.compose import ComposeSettings
from dayloom_config.settings import Settings, base_url
from dayloom_contract.operations import SIGN_IN_MINUTES
from dayloom_serving.guard import current_caller, same_secret
from dayloom_serving.sign_in_cookie import SignInCookie
from dayloom_time.clock import Clock
from dayloom_web.rendering import render

_KEY_HEADER = "Dayloom-Key"
SHELL_PATHS = ("/", "/tasks", "/notes", "/search", "/activity", "/trash", "/settings", "/chat")


class Access:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._compose = ComposeSettings.load()
        self._cookie = SignInCookie(settings.owner_token, clock)
        self._links: dict[str, int] = {}  # When each unused link's code lapses. A restart ends them all.

    def allows(self, request: Request) -> bool:
        return current_caller.get().may_write or self._cookie.opens_all(request, request.headers.get(_KEY_HEADER, ""))

    def allows_shell(self, request: Request) -> bool:
        """The shell and its files hold no record and no secret. A browser fetches them without the key."""
        return current_caller.get().may_write or self._cookie.is_in(request)

    async def new_link(self) -> str:
        now, code = self._clock.seconds(), secrets.token_urlsafe(18)
        self._links = {each: lapse for each, lapse in self._links.items() if lapse > now}
        self._links[code] = now + SIGN_IN_MINUTES * 60
        return f"{self._compose.page_url(self._settings)}/sign-in?code={code}"

    async def follow_link(self, request: Request) -> Response:
        code = request.query_params.get("code")
        # A HEAD is a program that checks the link, and must not use it up.
        if code and request.method == "GET" and self._links.pop(code, 0) > self._clock.seconds():
            return self._signed_in(request, "/")
        if not code:
            return self.sign_in_page(request.query_params.get("back", "/"))
        return RedirectResponse("/", 303) if self.allows_shell(request) else self.sign_in_page("/", "link")

    async def key_frame(self, _: Request) -> Response:
        """OAuth's consent page, and no other, may frame this, which hands it the key."""
        gateway, nonce = base_url(self._compose.gateway_url(self._settings)), secrets.token_urlsafe(16)
        policy = f"default-src 'none'; script-src 'nonce-{nonce}'; frame-ancestors {gateway}"
        return HTMLResponse(render("key.html", gateway=gateway, nonce=nonce), 200, {"Content-Security-Policy": policy})

    async def sign_in(self, request: Request) -> Response:
        fields = dict(parse_qsl((await request.body())[:4096].decode(errors="replace")))
        token, back = fields.get("token", "").strip(), fields.get("back", "")
        back = back if back.partition("?")[0] in SHELL_PATHS else "/"
        if not same_secret(token, self._settings.owner_token):
            return self.sign_in_page(back, "read_only" if same_secret(token, self._settings.read_token) else "token")
        return self._signed_in(request, back)

    async def sign_out(self, request: Request) -> Response:
        self._cookie.revoke(request, response := RedirectResponse("/", 303))
        return response

    def sign_in_page(self, back: str, refused: str | None = None) -> Response:
        html = render(
            "sign_in.html", back=back, refused=refused, command=self._compose.command, minutes=SIGN_IN_MINUTES
        )
        return HTMLResponse(html, 401, {"WWW-Authenticate": "Bearer"})

    def _signed_in(self, request: Request, back: str) -> Response:
        # A form says where it came from. A link leads to the page's own address.
        origin = request.headers.get("origin") or self._compose.page_url(self._settings)
        return self._cookie.give(request, back, secure=origin.startswith("https:"))

"""The person's part: from the app's link to the consent page, and back to the app."""

import json
import secrets
from urllib.parse import parse_qs, urlsplit

from fastmcp.server.auth.redirect_validation import build_client_redirect, is_loopback_host
from jinja2 import Environment, PackageLoader, StrictUndefined
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.provider import AuthorizeError
from mcp.shared.auth import InvalidRedirectUriError
from pydantic import AnyUrl, ValidationError
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from dayloom_config.compose import ComposeSettings
from dayloom_config.settings import Settings, base_url
from dayloom_contract import SERVICES
from dayloom_contract.clients import ACCESS_LEVELS, Access, Client
from dayloom_contract.results import http_status
from dayloom_errors import DayloomError, invalid
from dayloom_gateway.oauth.addresses import CONSENT_PATH
from dayloom_gateway.oauth.apps import App, destination
from dayloom_gateway.oauth.grants import Earlier
from dayloom_gateway.oauth.guesses import Guesses
from dayloom_gateway.oauth.provider import ConsentRequest, Provider
from dayloom_serving.sign_in_cookie import SignInCookie
from dayloom_time.clock import Clock

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
# No app's client has these names. The second stands for the one that the app most likely was, if there is any.
_NEW_CLIENT, _AS_BEFORE = "+", "*"


class Consent:
    def __init__(self, settings: Settings, clock: Clock, guesses: Guesses) -> None:
        self._guesses = guesses
        self._owner_token = settings.owner_token
        self._cookie = SignInCookie(settings.owner_token, clock)
        compose = ComposeSettings.load()
        self._command, self._local_url = compose.command, base_url(compose.gateway_url(settings))
        self._page_url = compose.page_url(settings)

    async def authorize(self, request: Request, provider: Provider) -> Response:
        """The SDK checks the request. Its refusals are put in a person's words."""
        response = await AuthorizationHandler(provider).handle(request)
        target = response.headers.get("location")
        if target is None:
            has_document = request.query_params.get("client_id", "").startswith("https://")
            return _problem_page(json.loads(bytes(response.body))["error_description"], has_document=has_document)
        if target.startswith(f"{provider.addresses.own}{CONSENT_PATH}?"):
            return response
        target, parts = build_client_redirect(target, {}, iss=str(provider.addresses.own)), urlsplit(target)
        if parts.scheme in ("http", "https") and is_loopback_host(parts.hostname):
            return _redirect(target)
        # Anyone can register any address. Going there unasked would lend this one's name to a phishing link.
        return _problem_page(parse_qs(parts.query)["error_description"][-1], way_back=target)

    async def ask(self, request: Request, provider: Provider) -> Response:
        """Anyone can write this page's address, so the request in it is checked again."""
        try:
            asked = ConsentRequest.model_validate(dict(request.query_params))
            provider.check_request(asked)
            if (app := await provider.get_client(asked.client_id)) is None:
                return _problem_page("Dayloom does not know this app.")
            app.validate_redirect_uri(asked.redirect_uri)
        except (ValidationError, AuthorizeError, InvalidRedirectUriError):
            return _problem_page("This page's address was cut short or changed.")
        earlier = await provider.grants.earlier(app, asked.redirect_uri)
        if request.method != "POST":
            if provider.addresses.local and request.url.hostname == "localhost" and not self._cookie.is_in(request):
                return _redirect(str(request.url.replace(hostname="127.0.0.1")))  # A link signs in under that name.
            # What a client may do is no stranger's business.
            first = _first_choice(_proven(earlier) if self._cookie.is_in(request) else None)
            return self._form(request, provider, app, asked, earlier, first)
        issuer = provider.address_for(asked.resource)
        async with request.form(max_files=0) as form:
            if form.get("answer") == "deny":
                return _back_to_app(issuer, asked, error="access_denied")
            try:
                access, services = _chosen(form)
                self._check_owner(request, form)
                audience, client = provider.addresses.audience(issuer), _chosen_client(form, earlier)
                code = await provider.grants.allow(app, asked, audience, access, services, client)
            except DayloomError as error:
                return self._form(request, provider, app, asked, earlier, form, error)
        return _back_to_app(issuer, asked, code=code)

    def _check_owner(self, request: Request, form: FormData) -> None:
        if self._cookie.opens_all(request, str(form.get("key", ""))):
            return
        if not (token := str(form.get("token", "")).strip()):
            raise DayloomError("forbidden", "This browser is not signed in to Dayloom yet, so nothing was allowed.")
        if not self._guesses.check(request, token, [self._owner_token]):
            raise DayloomError("forbidden", "That is not the owner's token.")

    def _form(
        self,
        request: Request,
        provider: Provider,
        app: App,
        asked: ConsentRequest,
        earlier: list[Earlier],
        chosen: FormData,
        error: DayloomError | None = None,
    ) -> Response:
        """Anyone can open it. So unless the browser is signed in, it is the same whichever clients there are."""
        signed_in = self._cookie.is_in(request) and not (error and error.code == "forbidden")
        proven = _proven(earlier)
        if signed_in:
            names, first = [each.client.name for each in earlier], proven and proven.name
        else:
            names, first = [_AS_BEFORE], _AS_BEFORE if proven or app.is_vouched_for(asked.redirect_uri) else None
        ticked = next(each for each in (chosen.get("client"), first, _NEW_CLIENT) if each in (*names, _NEW_CLIENT))
        return _page(
            "consent.html",
            http_status(error.result()) if error else 200,
            name=app.client_name or "an app with no name",
            publisher=app.cimd_document and app.cimd_document.client_id.host,
            return_address=asked.redirect_uri,
            destination=destination(asked.redirect_uri),
            earlier=names,
            new_client=_NEW_CLIENT,
            chosen_client=ticked,
            services=SERVICES,
            chosen=chosen,
            error=error,
            signed_in=signed_in,
            key_frame=provider.addresses.local and self._page_url,
            command=self._command,
            # A browser sends its cookie only to the name under which it signed in, which is not the public one.
            local_page=not provider.addresses.local and f"{self._local_url}{CONSENT_PATH}?{request.url.query}",
        )


def _proven(earlier: list[Earlier]) -> Client | None:
    return next((each.client for each in earlier if each.is_proven), None)


def _first_choice(client: Client | None) -> FormData:
    access, services = (client.access, client.services) if client else ("ask", SERVICES)
    return FormData([("access", access), *(("services", each) for each in services)])


def _chosen_client(form: FormData, earlier: list[Earlier]) -> Client | None:
    """Unless the person says so, an app that only has another's name does not become that one."""
    proven, latest = _proven(earlier), earlier[0].client if earlier else None
    choices = {"": proven, _NEW_CLIENT: None, _AS_BEFORE: proven or latest}
    choices |= {each.client.name: each.client for each in earlier}
    if (name := str(form.get("client", ""))) not in choices:
        raise invalid("This app cannot go on as that client. Choose again.")
    return choices[name]


def _chosen(form: FormData) -> tuple[Access, list[str]]:
    access = next((each for each in ACCESS_LEVELS if each == form.get("access")), None)
    services = [each for each in SERVICES if each in form.getlist("services")]
    if access is None or not services:
        raise invalid("Choose what it may do, and at least one of tasks, calendar and notes.")
    return access, services


def _back_to_app(issuer: str, asked: ConsentRequest, **answer: str) -> Response:
    answer |= {} if asked.state is None else {"state": asked.state}
    return _redirect(build_client_redirect(str(asked.redirect_uri), answer, iss=issuer))


def _redirect(target: str) -> Response:
    """303, since after a 307 the browser would post the owner's token on to the app."""
    return RedirectResponse(target, 303, {"Cache-Control": "no-store"})


def _page(template: str, status: int, **values: object) -> HTMLResponse:
    nonce = secrets.token_urlsafe(16)
    # No `form-action`: Chrome holds every redirect after the form to it, and the app's own are unknown.
    policy = f"default-src 'none'; style-src 'nonce-{nonce}'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    if frame := values.get("key_frame"):
        policy += f"; script-src 'nonce-{nonce}'; frame-src {frame}"
    headers = {
        "Content-Security-Policy": policy,
        "X-Frame-Options": "DENY",
        "Referrer-Policy": "same-origin",  # With `no-referrer` the form's Origin is null, which the guard refuses.
        "Cache-Control": "no-store",
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(nonce=nonce, **values), status, headers)


def _problem_page(detail: str, way_back: str | None = None, has_document: bool = False) -> HTMLResponse:
    host = way_back and (destination(AnyUrl(way_back)) or "the app")
    return _page("problem.html", 400, detail=detail, way_back=way_back, host=host, has_document=has_document)

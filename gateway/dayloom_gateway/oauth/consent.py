"""The person's part: from the app's link to the consent page, and back to the app."""

import json
from urllib.parse import parse_qs, urlsplit

from fastmcp.server.auth.redirect_validation import build_client_redirect, is_loopback_host
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.provider import AuthorizeError
from mcp.shared.auth import InvalidRedirectUriError
from pydantic import ValidationError
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from dayloom_contract import SERVICES
from dayloom_contract.clients import ACCESS_LEVELS
from dayloom_contract.results import http_status
from dayloom_errors import DayloomError, invalid
from dayloom_gateway.oauth.apps import App
from dayloom_gateway.oauth.guesses import Guesses
from dayloom_gateway.oauth.pages import page, problem_page
from dayloom_gateway.oauth.provider import CONSENT_PATH, ConsentRequest, Provider

_FIRST_CHOICE = FormData([("access", "ask"), *(("services", each) for each in SERVICES)])


class Consent:
    def __init__(self, provider: Provider, guesses: Guesses, owner_token: str) -> None:
        self._provider = provider
        self._guesses = guesses
        self._owner_token = owner_token

    async def authorize(self, request: Request) -> Response:
        """The SDK checks the request. Its refusals are put in a person's words."""
        response = await AuthorizationHandler(self._provider).handle(request)
        target = response.headers.get("location")
        if target is None:
            has_document = request.query_params.get("client_id", "").startswith("https://")
            return problem_page(json.loads(bytes(response.body))["error_description"], has_document=has_document)
        if target.startswith(f"{self._provider.public_url}{CONSENT_PATH}?"):
            return response
        target, parts = build_client_redirect(target, {}, iss=self._provider.public_url), urlsplit(target)
        if is_loopback_host(parts.hostname):
            return _redirect(target)
        # Anyone can register any address. Going there unasked would lend this one's name to a phishing link.
        return problem_page(parse_qs(parts.query)["error_description"][-1], way_back=target)

    async def ask(self, request: Request) -> Response:
        """Anyone can write this page's address, so the request in it is checked again."""
        try:
            asked = ConsentRequest.model_validate(dict(request.query_params))
            self._provider.check_request(asked)
            if (app := await self._provider.get_client(asked.client_id)) is None:
                return problem_page("Dayloom does not know this app.")
            app.validate_redirect_uri(asked.redirect_uri)
        except (ValidationError, AuthorizeError, InvalidRedirectUriError):
            return problem_page("This page's address was cut short or changed.")
        if request.method != "POST":
            return _form(app, asked, _FIRST_CHOICE)
        async with request.form(max_files=0) as form:
            if form.get("answer") == "deny":
                return self._back_to_app(asked, error="access_denied")
            try:
                return self._back_to_app(asked, code=await self._allow(request, app, asked, form))
            except DayloomError as error:
                return _form(app, asked, form, error)

    async def _allow(self, request: Request, app: App, asked: ConsentRequest, form: FormData) -> str:
        access = next((each for each in ACCESS_LEVELS if each == form.get("access")), None)
        services = [each for each in SERVICES if each in form.getlist("services")]
        if access is None or not services:
            raise invalid("Choose what it may do, and at least one of tasks, calendar and notes.")
        if not self._guesses.check(request, str(form.get("token", "")).strip(), [self._owner_token]):
            raise DayloomError("forbidden", "That is not the token. Copy the value of DAYLOOM_TOKEN, and try again.")
        return await self._provider.grants.allow(app, asked, access, services)

    def _back_to_app(self, asked: ConsentRequest, **answer: str) -> Response:
        answer |= {} if asked.state is None else {"state": asked.state}
        return _redirect(build_client_redirect(str(asked.redirect_uri), answer, iss=self._provider.public_url))


def _form(app: App, asked: ConsentRequest, chosen: FormData, error: DayloomError | None = None) -> Response:
    return page(
        "consent.html",
        http_status(error.result()) if error else 200,
        name=app.client_name or "an app with no name",
        publisher=app.cimd_document and app.cimd_document.client_id.host,
        return_address=asked.redirect_uri,
        returns_to_device=is_loopback_host(asked.redirect_uri.host),
        services=SERVICES,
        chosen=chosen,
        error=error,
    )


def _redirect(target: str) -> Response:
    """303, since after a 307 the browser would post the owner's token on to the app."""
    return RedirectResponse(target, 303, {"Cache-Control": "no-store"})

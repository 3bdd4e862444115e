"""The HTML that a person sees while connecting an app."""

import secrets
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def page(template: str, status: int, **values: object) -> HTMLResponse:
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


def problem_page(detail: str, way_back: str | None = None, has_document: bool = False) -> HTMLResponse:
    host = way_back and urlsplit(way_back).hostname
    return page("problem.html", 400, detail=detail, way_back=way_back, host=host, has_document=has_document)

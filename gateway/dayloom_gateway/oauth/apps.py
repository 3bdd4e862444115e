"""The apps that ask to connect: those that registered, and those whose id is the address of a metadata document."""

import asyncio
import hmac
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from fastmcp.server.auth.cimd import CIMDDocument, CIMDFetcher
from fastmcp.server.auth.oauth_proxy.models import ProxyDCRClient
from fastmcp.server.auth.redirect_validation import is_loopback_host
from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl, ValidationError
from sqlalchemy import Connection, delete, func, insert, select

from dayloom_contract.authors import author_name
from dayloom_gateway.access.database import GatewayDatabase
from dayloom_gateway.access.tables import oauth_grants, oauth_registrations
from dayloom_serving.logs import log

MOST_REGISTRATIONS = 1000
# Looking up a stranger's host name can hold a thread for long, and the database needs the same threads.
_FETCHES_AT_ONCE = 3
# Beside these, an app's own scheme is a reversed domain name (RFC 8252). Any other, such as `microsoft-edge`, may
# have a browser carry the code to a stranger, while the person is told that it stays on the device.
_APP_SCHEMES = ("cursor", "vscode", "vscode-insiders", "windsurf", "jetbrains")
# claude.ai keeps its documents from some data centres. This much of them stands in, if they cannot be fetched.
_KNOWN_DOCUMENTS = {
    "https://claude.ai/oauth/mcp-oauth-client-metadata": ("Claude", ["https://claude.ai/api/mcp/auth_callback"]),
    "https://claude.ai/oauth/claude-code-client-metadata": (
        "Claude Code",
        ["http://localhost/callback", "http://127.0.0.1/callback"],
    ),
}


class App(OAuthClientInformationFull):
    cimd_document: CIMDDocument | None = None  # FastMCP finds the keys of an app that signs its requests here.
    secret_salt: str | None = None

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """An exact match, but for a loopback address's port. Given the document, FastMCP would allow wildcards."""
        exact = ProxyDCRClient(client_id=self.client_id, redirect_uris=self.redirect_uris)
        return exact.validate_redirect_uri(redirect_uri)

    def is_vouched_for(self, redirect_uri: AnyUrl) -> bool:
        """Whether its document names who gets the code. Any program on the device can give a document's id."""
        return self.cimd_document is not None and destination(redirect_uri) is not None

    def validate_scope(self, requested_scope: str | None) -> None:
        """The person chooses what an app may do, so the scopes that it asks for are ignored."""


class Apps:
    def __init__(self, database: GatewayDatabase, owner_token: str) -> None:
        self._database = database
        self._owner_token = owner_token
        self._documents = CIMDFetcher()  # It refuses private addresses and redirects, and caches.
        self._fetching = asyncio.Semaphore(_FETCHES_AT_ONCE)

    async def register(self, asked: OAuthClientInformationFull) -> None:
        """The SDK answers with `asked`, so what is changed in it here reaches the app."""
        asked.redirect_uris = _usable(asked.redirect_uris or ())
        if not asked.redirect_uris:
            text = "A redirect address must be HTTPS, loopback or an app's own, with no user name and no fragment."
            raise RegistrationError("invalid_redirect_uri", text)
        app = App(
            **asked.model_dump(include={"client_id", "redirect_uris", "grant_types", "token_endpoint_auth_method"}),
            client_name=author_name(asked.client_name or ""),
            secret_salt=secrets.token_hex(32) if asked.client_secret else None,
        )
        asked.client_secret = self._secret(app)

        def work(db: Connection) -> None:
            number = (db.scalar(select(func.max(oauth_registrations.c.number))) or 0) + 1
            db.execute(insert(oauth_registrations).values(app_id=app.client_id, number=number, app=stored(app)))
            db.execute(delete(oauth_registrations).where(oauth_registrations.c.number <= number - MOST_REGISTRATIONS))

        await self._database.write(work)

    async def current(self, app_id: str) -> App | None:
        """The app as it describes itself now, for asking the person."""
        return await (self._fetched(app_id) if self._documents.is_cimd_client_id(app_id) else self._stored(app_id))

    async def get_client(self, app_id: str) -> App | None:
        """The app as it was granted, for the SDK to authenticate. So a refresh waits for no other server."""
        app = await self._stored(app_id)
        if app is None and self._documents.is_cimd_client_id(app_id):
            return App(client_id=app_id, token_endpoint_auth_method="none")  # It has no grant, and is told so.
        return app and app.model_copy(update={"client_secret": self._secret(app)})

    async def _stored(self, app_id: str) -> App | None:
        """A grant has its own copy of its app, which no flood of registrations pushes out."""
        granted = select(oauth_grants.c.app).filter_by(app_id=app_id).order_by(oauth_grants.c.granted_at.desc())
        registered = select(oauth_registrations.c.app).filter_by(app_id=app_id)
        if not app_id.isprintable():  # PostgreSQL fails on a NUL.
            return None
        found = await self._database.read(lambda db: db.scalar(granted) or db.scalar(registered), None)
        return App.model_validate(found) if found else None

    async def _fetched(self, url: str) -> App | None:
        try:
            async with self._fetching:
                document = await self._documents.fetch(url)
        except Exception as error:  # An odd address or body raises more than FastMCP's own two errors.
            log.warning("An app's metadata document could not be used: %s.", type(error).__name__)
            if url not in _KNOWN_DOCUMENTS:
                return None
            (name, addresses), grants = _KNOWN_DOCUMENTS[url], ["authorization_code", "refresh_token"]
            document = CIMDDocument.model_validate(
                {"client_id": url, "client_name": name, "redirect_uris": addresses, "grant_types": grants}
            )
        if str(document.client_id) != url:  # FastMCP overlooks a final slash.
            return None
        return App(
            client_id=url,
            client_name=author_name(document.client_name or ""),
            redirect_uris=_usable(document.redirect_uris),
            grant_types=document.grant_types,
            token_endpoint_auth_method=document.token_endpoint_auth_method,
            cimd_document=document,
        )

    def _secret(self, app: App) -> str | None:
        """The SDK compares the secret itself and not a hash, so it is derived, and never stored.

        The app never sees the salt, so its secret is no help in guessing the owner's token.
        """
        return app.secret_salt and hmac.digest(app.secret_salt.encode(), self._owner_token.encode(), "sha256").hex()


def stored(app: App) -> dict[str, Any]:
    return app.model_dump(mode="json", exclude_none=True, exclude={"client_secret"})


def destination(address: AnyUrl) -> str | None:
    """The host that gets a code that is sent there, or None for a program on the person's device."""
    return address.host if address.scheme == "https" and not is_loopback_host(address.host) else None


def _usable(addresses: Iterable[AnyUrl | str]) -> list[AnyUrl]:
    """An app may list others beside these."""
    usable = []
    for address in addresses:
        with suppress(ValidationError):
            url = AnyUrl(str(address))
            is_native = url.scheme in _APP_SCHEMES or re.fullmatch(r"[a-z]+(\.[\w-]+){2,}", url.scheme)
            is_secure = url.scheme == "https" or (url.scheme == "http" and is_loopback_host(url.host)) or is_native
            if is_secure and not (url.username or url.password) and url.fragment is None:
                usable.append(url)
    return usable

"""What answers at each of OAuth's paths. The MCP SDK's handlers speak the protocol.

FastMCP's ready-made routes are not used: they know no metadata documents, and answer `invalid_grant` with 401.
"""

from typing import Any, cast

from fastmcp.server.auth.auth import PrivateKeyJWTClientAuthenticator
from fastmcp.server.auth.cimd import ASSERTION_ALGORITHMS, CIMDClientManager
from mcp.server.auth.handlers.metadata import MetadataHandler, ProtectedResourceMetadataHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.provider import AuthorizeError
from mcp.server.auth.routes import TOKEN_PATH, build_metadata
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthMetadata, ProtectedResourceMetadata
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from dayloom_config.settings import Settings
from dayloom_gateway.access.control import AccessControl
from dayloom_gateway.oauth.addresses import SCOPE, Addresses
from dayloom_gateway.oauth.apps import Apps
from dayloom_gateway.oauth.consent import Consent
from dayloom_gateway.oauth.grants import Grants
from dayloom_gateway.oauth.guesses import Guesses
from dayloom_gateway.oauth.provider import SCOPES, Provider
from dayloom_time.clock import Clock

_REGISTRATION = ClientRegistrationOptions(enabled=True)


class Endpoints:
    def __init__(self, settings: Settings, clock: Clock, access: AccessControl, guesses: Guesses) -> None:
        self._apps = Apps(access.database, settings.owner_token)
        self._grants = Grants(access.database, clock, access.audiences, settings)
        self._clients = access.clients
        self._consent = Consent(settings, clock, guesses)
        self._signing_apps = CIMDClientManager()  # It remembers the assertions that were used.

    async def resource_metadata(self, request: Request, addresses: Addresses) -> Response:
        return await ProtectedResourceMetadataHandler(_resource_metadata(str(addresses.own))).handle(request)

    async def server_metadata(self, request: Request, addresses: Addresses) -> Response:
        return await MetadataHandler(_server_metadata(addresses)).handle(request)

    async def register(self, request: Request, addresses: Addresses) -> Response:
        return await RegistrationHandler(self._provider(addresses), _REGISTRATION).handle(request)

    async def authorize(self, request: Request, addresses: Addresses) -> Response:
        return await self._consent.authorize(request, self._provider(addresses))

    async def consent(self, request: Request, addresses: Addresses) -> Response:
        return await self._consent.ask(request, self._provider(addresses))

    async def token(self, request: Request, addresses: Addresses) -> Response:
        provider = self._provider(addresses)
        async with request.form(max_files=0) as form:
            try:
                for named in form.getlist("resource"):  # The SDK drops it unread.
                    provider.address_for(str(named))
            except AuthorizeError as error:
                return JSONResponse({"error": error.error, "error_description": error.error_description}, 400)
            provider.asked_scopes = str(form.get("scope", "")).split()
            response: Response = await TokenHandler(provider, self._authenticator(addresses)).handle(request)
            return response

    async def revoke(self, request: Request, addresses: Addresses) -> Response:
        async with request.form(max_files=0):
            return await RevocationHandler(self._provider(addresses), self._authenticator(addresses)).handle(request)

    def _provider(self, addresses: Addresses) -> Provider:
        return Provider(addresses, self._apps, self._grants, self._clients)

    def _authenticator(self, addresses: Addresses) -> PrivateKeyJWTClientAuthenticator:
        """ChatGPT signs its requests. Of its first argument, the authenticator uses only `get_client`."""
        url = f"{addresses.own}{TOKEN_PATH}"
        return PrivateKeyJWTClientAuthenticator(cast(Any, self._apps), self._signing_apps, url)


def _resource_metadata(url: str) -> ProtectedResourceMetadata:
    return ProtectedResourceMetadata.model_validate(
        {
            "resource": f"{url}/mcp",
            "authorization_servers": [url],
            "scopes_supported": [SCOPE],
            "resource_name": "Dayloom",
        }
    )


def _server_metadata(addresses: Addresses) -> OAuthMetadata:
    url = str(addresses.own)
    metadata = build_metadata(AnyHttpUrl(url), None, _REGISTRATION, RevocationOptions(enabled=True)).model_dump()
    metadata |= {
        "issuer": url,  # As text it gains no final slash. Apps compare it letter for letter.
        "scopes_supported": SCOPES,
        # A document is fetched from the internet. A host on this machine registers instead, which works offline.
        "client_id_metadata_document_supported": url == addresses.public,
        "authorization_response_iss_parameter_supported": True,
    }
    for endpoint in ("token_endpoint", "revocation_endpoint"):
        metadata[f"{endpoint}_auth_methods_supported"].append("private_key_jwt")
        metadata[f"{endpoint}_auth_signing_alg_values_supported"] = sorted(ASSERTION_ALGORITHMS)
    return OAuthMetadata.model_validate(metadata)

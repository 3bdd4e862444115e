"""OAuth's addresses. The MCP SDK's handlers speak the protocol.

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
from mcp.server.auth.routes import AUTHORIZATION_PATH, REGISTRATION_PATH, REVOCATION_PATH, TOKEN_PATH, build_metadata
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthMetadata, ProtectedResourceMetadata
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from dayloom_gateway.oauth.consent import Consent
from dayloom_gateway.oauth.grants import SCOPE
from dayloom_gateway.oauth.provider import CONSENT_PATH, SCOPES, Provider

RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource/mcp"
_REGISTRATION = ClientRegistrationOptions(enabled=True)


def routes_for_people(consent: Consent) -> list[Route]:
    return [
        Route(AUTHORIZATION_PATH, consent.authorize, methods=["GET", "POST"]),
        Route(CONSENT_PATH, consent.ask, methods=["GET", "POST"]),
    ]


def routes_for_apps(provider: Provider) -> list[Route]:
    url = provider.public_url
    # ChatGPT signs its requests. Of its first argument, the authenticator uses only `get_client`.
    authenticator = PrivateKeyJWTClientAuthenticator(cast(Any, provider.apps), CIMDClientManager(), url + TOKEN_PATH)
    resource = ProtectedResourceMetadataHandler(_resource_metadata(url))

    async def token(request: Request) -> Response:
        async with request.form(max_files=0) as form:
            try:
                for named in form.getlist("resource"):  # The SDK drops it unread.
                    provider.check_resource(str(named))
            except AuthorizeError as error:
                return JSONResponse({"error": error.error, "error_description": error.error_description}, 400)
            response: Response = await TokenHandler(provider, authenticator).handle(request)
            return response

    async def revoke(request: Request) -> Response:
        async with request.form(max_files=0):
            return await RevocationHandler(provider, authenticator).handle(request)

    return [
        Route(RESOURCE_METADATA_PATH, resource.handle),
        Route(RESOURCE_METADATA_PATH.removesuffix("/mcp"), resource.handle),
        Route("/.well-known/oauth-authorization-server", MetadataHandler(_server_metadata(url)).handle),
        Route(REGISTRATION_PATH, RegistrationHandler(provider, _REGISTRATION).handle, methods=["POST"]),
        Route(TOKEN_PATH, token, methods=["POST"]),
        Route(REVOCATION_PATH, revoke, methods=["POST"]),
    ]


def _resource_metadata(url: str) -> ProtectedResourceMetadata:
    return ProtectedResourceMetadata.model_validate(
        {
            "resource": f"{url}/mcp",
            "authorization_servers": [url],
            "scopes_supported": [SCOPE],
            "resource_name": "Dayloom",
        }
    )


def _server_metadata(url: str) -> OAuthMetadata:
    metadata = build_metadata(AnyHttpUrl(url), None, _REGISTRATION, RevocationOptions(enabled=True)).model_dump()
    metadata |= {
        "issuer": url,  # As text it gains no final slash. Apps compare it letter for letter.
        "scopes_supported": SCOPES,
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }
    for endpoint in ("token_endpoint", "revocation_endpoint"):
        metadata[f"{endpoint}_auth_methods_supported"].append("private_key_jwt")
        metadata[f"{endpoint}_auth_signing_alg_values_supported"] = sorted(ASSERTION_ALGORITHMS)
    return OAuthMetadata.model_validate(metadata)

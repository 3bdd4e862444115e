"""Apps and grants, as the MCP SDK's OAuth handlers ask for them."""

import math
import re
from urllib.parse import urlencode

from fastmcp.server.auth import AccessToken, OAuthProvider
from mcp.server.auth.provider import (
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    RefreshToken,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from dayloom_gateway.access.clients import Clients
from dayloom_gateway.oauth.addresses import CONSENT_PATH, SCOPE, Addresses
from dayloom_gateway.oauth.apps import App, Apps
from dayloom_gateway.oauth.grants import OFFLINE_SCOPE, Grants

SCOPES = [SCOPE, OFFLINE_SCOPE]


class ConsentRequest(AuthorizationParams):
    """It travels in the consent page's address, so nothing is stored before the person allows it."""

    client_id: str
    state: str | None = None
    scopes: list[str] | None = None


class Provider(OAuthProvider):
    """`Grants` gives only what has not expired by Dayloom's clock, so the SDK is told of no expiry."""

    def __init__(self, addresses: Addresses, apps: Apps, grants: Grants, clients: Clients) -> None:
        super().__init__(base_url=str(addresses.own))
        self.addresses = addresses
        self.apps = apps
        self.grants = grants
        self._clients = clients
        self.asked_scopes: list[str] = []  # Of a refresh. They are ignored, but the SDK refuses any that a token lacks.

    def address_for(self, resource: str | None) -> str:
        """The issuer of a token for this resource."""
        if address := self.addresses.named_by(resource):
            return address
        raise AuthorizeError("invalid_target", f"This server gives tokens only for {self.addresses.own}/mcp.")

    def check_request(self, asked: AuthorizationParams) -> None:
        self.address_for(asked.resource)
        if not re.fullmatch(r"[\w-]{43}", asked.code_challenge, re.ASCII):
            raise AuthorizeError("invalid_request", "code_challenge must be a SHA-256 hash in base64url.")

    async def get_client(self, client_id: str) -> App | None:
        return await self.apps.current(client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        await self.apps.register(client_info)

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        self.check_request(params)
        query = {"client_id": client.client_id, **params.model_dump(mode="json", exclude_none=True)}
        query["resource"] = self.address_for(params.resource)  # The person may go on at another of the addresses.
        return f"{self.addresses.own}{CONSENT_PATH}?{urlencode(query)}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        if (grant := await self.grants.by_code(authorization_code)) is None:
            return None
        return AuthorizationCode(
            code=authorization_code, client_id=grant.app_id, scopes=SCOPES, expires_at=math.inf, **grant.request
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        if issued := await self.grants.redeem(authorization_code.code):
            return issued
        raise TokenError("invalid_grant", "The code was used already. Connect again.")

    async def load_refresh_token(self, client: OAuthClientInformationFull, refresh_token: str) -> RefreshToken | None:
        if (grant := await self.grants.by_refresh_token(refresh_token)) is None:
            return None
        scopes = [*SCOPES, *self.asked_scopes]
        return RefreshToken(token=refresh_token, client_id=grant.app_id, scopes=scopes, subject=grant.client_id)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        if issued := await self.grants.refresh(refresh_token.token):
            return issued
        raise TokenError("invalid_grant", "The refresh token was used already. Connect again.")

    async def load_access_token(self, token: str) -> AccessToken | None:
        client = await self._clients.find(token)
        if client is None or (grant := await self.grants.by_client(client.id)) is None:
            return None
        return AccessToken(token=token, client_id=grant.app_id, scopes=SCOPES, subject=client.id)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        assert token.subject
        await self.grants.revoke(token.subject)

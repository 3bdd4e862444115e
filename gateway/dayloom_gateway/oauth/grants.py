"""What the person allowed: first a code, and then a client with an access token and a refresh token."""

import re
import secrets
import unicodedata
from collections.abc import Collection
from itertools import chain, count
from typing import Any

from mcp.server.auth.provider import AuthorizationParams
from mcp.shared.auth import OAuthToken
from sqlalchemy import Connection, Row, Select, delete, insert, select, update

from dayloom_contract.authors import is_reserved
from dayloom_contract.clients import Access
from dayloom_gateway.access.clients import insert_client, insert_token, is_taken, outlast_trust, token_hash
from dayloom_gateway.access.database import GatewayDatabase
from dayloom_gateway.access.tables import clients, oauth_grants, tokens
from dayloom_gateway.oauth.addresses import SCOPE
from dayloom_gateway.oauth.apps import App, stored
from dayloom_serving.logs import log
from dayloom_time.clock import Clock

OFFLINE_SCOPE = "offline_access"
CODE_SECONDS = 5 * 60
ACCESS_SECONDS = 60 * 60
IDLE_SECONDS = 90 * 24 * 60 * 60
# An app may refresh twice at once. For this long the loser is only refused, and not taken for a thief.
RACE_SECONDS = 30
_LONGEST_NAME = 40

Grant = Row[Any]


class Grants:
    """Only hashes are stored. A refresh token is `FAMILY.RANDOM`, so its grant knows a used one however old."""

    def __init__(self, database: GatewayDatabase, clock: Clock, audiences: list[str]) -> None:
        self._database = database
        self._clock = clock
        self._audiences = audiences

    async def allow(
        self, app: App, asked: AuthorizationParams, audience: str, access: Access, services: Collection[str]
    ) -> str:
        """The code. There is no client until the app brings it back."""
        code, now = secrets.token_urlsafe(32), self._clock.seconds()
        grant = insert(oauth_grants).values(
            code_hash=token_hash(code),
            app_id=app.client_id,
            app=stored(app),
            request=asked.model_dump(
                mode="json", include={"code_challenge", "redirect_uri", "redirect_uri_provided_explicitly"}
            ),
            audience=audience,
            access=access,
            services=list(services),
            granted_at=now,
            expires_at=now + CODE_SECONDS,
        )

        def work(db: Connection) -> None:
            lapsed = oauth_grants.c.expires_at <= now
            db.execute(delete(clients).where(clients.c.id.in_(select(oauth_grants.c.client_id).where(lapsed))))
            db.execute(delete(oauth_grants).where(lapsed))
            db.execute(grant)

        await self._database.write(work)
        return code

    async def by_code(self, code: str) -> Grant | None:
        return await self._find(code_hash=token_hash(code))

    async def by_refresh_token(self, token: str) -> Grant | None:
        return await self._find(family_hash=token_hash(_family(token)))

    async def by_client(self, client_id: str) -> Grant | None:
        return await self._find(client_id=client_id)

    async def redeem(self, code: str) -> OAuthToken | None:
        """Makes the client. A code that comes twice may have been stolen, so the client goes again."""

        def work(db: Connection) -> OAuthToken | Grant | None:
            grant = db.execute(self._live(code_hash=token_hash(code))).first()
            if grant is None or grant.client_id:
                return grant
            name = _free_name(db, grant.app.get("client_name", ""))
            client = insert_client(db, name, grant.access, grant.services, self._clock.seconds())
            return self._issue(db, grant, client.id, secrets.token_urlsafe(24))

        return await self._unless_replayed(await self._database.write(work))

    async def refresh(self, token: str) -> OAuthToken | None:
        """A used token means that two parties hold this grant, so it is revoked."""

        def work(db: Connection) -> OAuthToken | Grant | None:
            grant = db.execute(self._live(family_hash=token_hash(_family(token)))).first()
            if grant is None:
                return None
            if token_hash(token) == grant.refresh_hash:
                return self._issue(db, grant, grant.client_id, _family(token))
            lost_race = self._clock.seconds() - grant.refreshed_at < RACE_SECONDS
            return None if lost_race and token_hash(token) == grant.previous_refresh_hash else grant

        return await self._unless_replayed(await self._database.write(work))

    async def revoke(self, client_id: str) -> None:
        """The grant and its tokens go with the client."""
        await self._database.write(lambda db: db.execute(delete(clients).filter_by(id=client_id)))
        await outlast_trust()

    async def _unless_replayed(self, outcome: OAuthToken | Grant | None) -> OAuthToken | None:
        if not isinstance(outcome, Row):
            return outcome
        log.warning("An app sent a code or refresh token that was used already, so its client was removed.")
        await self.revoke(outcome.client_id)
        return None

    async def _find(self, **key: str) -> Grant | None:
        return await self._database.read(lambda db: db.execute(self._live(**key)).first(), None)

    def _live(self, **key: str) -> Select[Any]:
        query = select(oauth_grants).filter_by(**key).where(oauth_grants.c.audience.in_(self._audiences))
        return query.where(oauth_grants.c.expires_at > self._clock.seconds())

    def _issue(self, db: Connection, grant: Grant, client_id: str, family: str) -> OAuthToken:
        now = self._clock.seconds()
        # The access token before this one stays until it expires, since calls that carry it may be on their way.
        db.execute(delete(tokens).filter_by(client_id=client_id).where(tokens.c.hash != grant.access_hash))
        access_token = insert_token(db, client_id, now + ACCESS_SECONDS, grant.audience)
        refresh_token = f"{family}.{secrets.token_urlsafe(32)}"
        db.execute(
            update(oauth_grants)
            .filter_by(code_hash=grant.code_hash)
            .values(
                client_id=client_id,
                access_hash=token_hash(access_token),
                family_hash=token_hash(family),
                refresh_hash=token_hash(refresh_token),
                previous_refresh_hash=grant.refresh_hash,
                refreshed_at=now,
                expires_at=now + IDLE_SECONDS,
            )
        )
        issued = OAuthToken(access_token=access_token, expires_in=ACCESS_SECONDS, scope=SCOPE)
        if "refresh_token" in grant.app["grant_types"]:
            issued.refresh_token, issued.scope = refresh_token, f"{SCOPE} {OFFLINE_SCOPE}"
        return issued


def _family(refresh_token: str) -> str:
    return refresh_token.partition(".")[0]


def _free_name(db: Connection, app_name: str) -> str:
    """Plain ASCII is easy to type in a command, and cannot pass for another author's name."""
    letters = unicodedata.normalize("NFKD", app_name.casefold()).encode("ascii", "ignore").decode()
    name = re.sub("[^a-z0-9]+", "-", letters)[:_LONGEST_NAME].strip("-") or "app"
    if is_reserved(name):
        name += "-app"
    return next(each for each in chain([name], (f"{name}-{n}" for n in count(2))) if not is_taken(db, each))

"""What the person allowed: first a code, and then a client with access tokens and refresh tokens.

A grant ends when its app signs out, stays away, or seems to have been robbed. Its client stays for a while, with all
that waits, so that the app can sign in again as the same one.
"""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from mcp.server.auth.provider import AuthorizationParams
from mcp.shared.auth import OAuthToken
from pydantic import AnyUrl
from sqlalchemy import Connection, Row, Select, delete, insert, select, update

from dayloom_config.settings import Settings
from dayloom_contract.authors import is_reserved
from dayloom_contract.clients import Access, Client
from dayloom_gateway.access.clients import client_of, insert_client, insert_token, is_taken, outlast_trust, token_hash
from dayloom_gateway.access.database import GatewayDatabase
from dayloom_gateway.access.tables import clients, oauth_grants, tokens
from dayloom_gateway.oauth.addresses import SCOPE
from dayloom_gateway.oauth.apps import App, destination, stored
from dayloom_serving.logs import log
from dayloom_time.clock import Clock

OFFLINE_SCOPE = "offline_access"
CODE_SECONDS = 5 * 60
ACCESS_SECONDS = 60 * 60
_DAY = 24 * 60 * 60
IDLE_SECONDS = 90 * _DAY
# Each process of a host refreshes with its own copy of a token, at once or hours later, so a used one works a while.
# It cannot be told from a thief. But without a public address a thief is on this machine, where the owner's token is.
_PUBLIC_GRACE_SECONDS, _LOCAL_GRACE_SECONDS = 60 * 60, _DAY
KEPT_SECONDS = 30 * _DAY  # The client of a grant that has ended.
_MOST_TOKENS = 200  # Of each kind, in one grant.
_LONGEST_NAME = 40

Grant = Row[Any]


@dataclass(frozen=True)
class Earlier:
    """A client that an app may have been before. Only the person can say that it was."""

    client: Client
    is_proven: bool  # It has this app's id, and not only its name, and no other app is likely to give that id.


class Grants:
    """Only hashes are stored. A refresh token is `FAMILY.SECRET`, so its grant knows a used one however old."""

    def __init__(self, database: GatewayDatabase, clock: Clock, audiences: list[str], settings: Settings) -> None:
        self._database = database
        self._clock = clock
        self._audiences = audiences
        self._key = settings.owner_token.encode()
        self._grace = _PUBLIC_GRACE_SECONDS if settings.public_url else _LOCAL_GRACE_SECONDS

    async def earlier(self, app: App, redirect_uri: AnyUrl) -> list[Earlier]:
        """The latest first. Most hosts register anew for each sign-in, so a namesake at the same place counts too."""
        query = select(clients, *oauth_grants.c["app_id", "app", "request"]).join(oauth_grants)
        query = query.order_by(oauth_grants.c.granted_at.desc())
        place = destination(redirect_uri)
        id_is_proof = app.cimd_document is None or app.is_vouched_for(redirect_uri)
        return [
            Earlier(client_of(row), id_is_proof and row.app_id == app.client_id)
            for row in await self._database.read(lambda db: db.execute(query).all(), [])
            if destination(AnyUrl(row.request["redirect_uri"])) == place
            and (row.app_id == app.client_id or row.app.get("client_name") == app.client_name)
        ]

    async def allow(
        self,
        app: App,
        asked: AuthorizationParams,
        audience: str,
        access: Access,
        services: Collection[str],
        earlier: Client | None,
    ) -> str:
        """The code. No client is made or changed until the app brings it back."""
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
            earlier_client_id=earlier and earlier.id,
        )

        def work(db: Connection) -> None:
            lapsed = oauth_grants.c.expires_at <= now - KEPT_SECONDS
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
        """A code that comes twice may have been stolen, so its grant ends."""

        def work(db: Connection) -> OAuthToken | Grant | None:
            grant = db.execute(self._live(code_hash=token_hash(code))).first()
            if grant is None or grant.client_id:
                return grant
            return self._issue(db, grant, self._client_for(db, grant), self._successor(secrets.token_urlsafe(24)), {})

        issued = await self._unless_replayed(await self._database.write(work))
        if issued and (grant := await self.by_code(code)) and grant.earlier_client_id:
            await outlast_trust()  # Of the earlier sign-in's tokens.
        return issued

    async def refresh(self, token: str) -> OAuthToken | None:
        """A used token gets the newest one, so that a grant has one line of tokens and a thief cannot keep another.

        A token that comes after its grace may have been stolen, so its grant ends.
        """

        def work(db: Connection) -> OAuthToken | Grant | None:
            grant, now = db.execute(self._live(family_hash=token_hash(_family(token)))).first(), self._clock.seconds()
            if grant is None:
                return None
            usable = {key: at for key, at in grant.refresh_hashes.items() if not at or abs(now - at) < self._grace}
            if (key := token_hash(token)) not in usable:
                return grant
            newest = self._successor(token)
            while usable.get(token_hash(newest)):
                newest = self._successor(newest)
            return self._issue(db, grant, grant.client_id, newest, usable | {key: usable[key] or now})

        return await self._unless_replayed(await self._database.write(work))

    async def revoke(self, client_id: str) -> None:
        def work(db: Connection) -> None:
            db.execute(delete(tokens).filter_by(client_id=client_id))
            ended: dict[str, Any] = {"family_hash": None, "refresh_hashes": {}, "expires_at": self._clock.seconds()}
            db.execute(update(oauth_grants).filter_by(client_id=client_id).values(ended))

        await self._database.write(work)
        await outlast_trust()

    def _successor(self, token: str) -> str:
        """It is derived, so that it can be given again although only its hash is stored."""
        return f"{_family(token)}.{hmac.digest(self._key, f'refresh {token}'.encode(), 'sha256').hex()}"

    def _client_for(self, db: Connection, grant: Grant) -> str:
        """The earlier one gets what the person has chosen now, and loses its earlier sign-in. It may be gone."""
        chosen = {"access": grant.access, "services": grant.services}
        earlier: str = grant.earlier_client_id
        if earlier and db.execute(update(clients).filter_by(id=earlier).values(chosen)).rowcount:
            for table in (tokens, oauth_grants):
                db.execute(delete(table).filter_by(client_id=earlier))
            return earlier
        return insert_client(
            db, _free_name(db, grant.app.get("client_name", "")), now=self._clock.seconds(), **chosen
        ).id

    async def _unless_replayed(self, outcome: OAuthToken | Grant | None) -> OAuthToken | None:
        if not isinstance(outcome, Row):
            return outcome
        log.warning("An app sent a code or refresh token that was used already, so it must sign in again.")
        await self.revoke(outcome.client_id)
        return None

    async def _find(self, **key: str) -> Grant | None:
        return await self._database.read(lambda db: db.execute(self._live(**key)).first(), None)

    def _live(self, **key: str) -> Select[Any]:
        query = select(oauth_grants).filter_by(**key).where(oauth_grants.c.audience.in_(self._audiences))
        return query.where(oauth_grants.c.expires_at > self._clock.seconds())

    def _issue(
        self, db: Connection, grant: Grant, client_id: str, refresh_token: str, hashes: dict[str, int | None]
    ) -> OAuthToken:
        now = self._clock.seconds()
        # Earlier access tokens stay until they expire, since the host's other processes hold them.
        live = select(tokens.c.hash).filter_by(client_id=client_id).where(tokens.c.expires_at > now)
        kept = live.order_by(tokens.c.expires_at.desc()).limit(_MOST_TOKENS)
        db.execute(delete(tokens).filter_by(client_id=client_id).where(tokens.c.hash.not_in(kept)))
        access_token = insert_token(db, client_id, now + ACCESS_SECONDS, grant.audience)
        db.execute(
            update(oauth_grants)
            .filter_by(code_hash=grant.code_hash)
            .values(
                client_id=client_id,
                family_hash=token_hash(_family(refresh_token)),
                refresh_hashes=dict([*hashes.items(), (token_hash(refresh_token), None)][-_MOST_TOKENS:]),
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

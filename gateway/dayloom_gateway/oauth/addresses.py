"""The addresses at which the gateway is an authorization server: loopback, and DAYLOOM_PUBLIC_URL."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import AnyUrl, ValidationError
from starlette.requests import Request

from dayloom_gateway.access.control import LOOPBACK
from dayloom_serving.guard import LOOPBACK_NAMES

SCOPE = "dayloom"
CONSENT_PATH = "/consent"


@dataclass(frozen=True)
class Addresses:
    """As one request sees them. Only its Host header tells on which port Compose has published the gateway."""

    public: str | None
    local: str | None  # The origin of a request that came to a loopback name, and through no proxy.

    @classmethod
    def of(cls, request: Request, public_url: str | None) -> "Addresses":
        origin = _origin(f"http://{request.headers.get('host')}")
        is_local = _is_loopback(origin) and "x-forwarded-for" not in request.headers
        return cls(public_url, origin if is_local else None)

    @property
    def own(self) -> str | None:
        """The one that the request was sent to."""
        return self.local or self.public

    def named_by(self, resource: str | None) -> str | None:
        """The one that an app asks a token for. Hosts from before MCP 2025-06-18 name none, and some only an origin."""
        if not resource:
            return self.own
        named = _origin(resource)
        is_local = self.local and _is_loopback(named) and urlsplit(named).port == urlsplit(self.local).port
        return named if is_local or named == self.public else None

    def audience(self, address: str) -> str:
        return address if address == self.public else LOOPBACK


def _origin(url: str) -> str:
    """In the spelling that DAYLOOM_PUBLIC_URL gets. A path other than /mcp stays, and so matches no address."""
    try:
        return str(AnyUrl(url)).rstrip("/").removesuffix("/mcp")
    except ValidationError:
        return ""


def _is_loopback(origin: str) -> bool:
    parts = urlsplit(origin)
    return parts.hostname in LOOPBACK_NAMES and origin == f"http://{parts.netloc}" and not parts.username

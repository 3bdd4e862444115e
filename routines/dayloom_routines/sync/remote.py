"""What a run needs of a server or a calendar file, and the ways in which those fail."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from pydantic import BaseModel, Field

from dayloom_contract.sync import Job
from dayloom_errors import DayloomError
from dayloom_routines.sync.accounts import Account

LONGEST_PAUSE_SECONDS = 6 * 3600
_WRONG_PASSWORD_SECONDS = 1800  # Some servers lock an account that fails again and again.


class Collection(BaseModel):
    """One of the server's calendars or lists."""

    id: str
    url: str = ""
    name: str
    color: str | None = None
    services: list[str]  # A collection may hold both events and tasks.
    read_only: bool
    has_tokens: bool = False  # Whether its marks are sync tokens (RFC 6578), which list what has changed since.
    mark: str | None = None  # It changes with every write.
    synced_mark: str | None = Field(default=None, exclude=True)  # The mark up to which its changes are known.
    addresses: list[str] = []  # The person's, where they are not the same in all of an account's collections.
    google_id: str | None = None
    is_missing: bool = False
    error: str | None = None
    failing_since: int | None = None


class Listing(NamedTuple):
    etags: dict[str, str]  # By href.
    deleted: list[str] | None  # None if `etags` has every item.
    mark: str | None
    window_start: datetime | None = None  # How far back a calendar file reaches. What ended earlier was not deleted.


class Fetched(NamedTuple):
    etag: str
    text: str
    problem: str | None = None  # Why it cannot be read, in place of its text.


class Written(NamedTuple):
    href: str
    etag: str | None  # None if the item must be fetched to know what the server has made of it.


class Remote(Protocol):
    """One serves one run."""

    def close(self) -> None:
        return

    def collections(self) -> list[Collection]: ...

    def addresses(self) -> list[str]:
        """The person's mail addresses, if the server mails a meeting's people. It invites from the first."""
        return []

    def changes(self, collection: Collection, known: Callable[[], Mapping[str, str]]) -> Listing | None:
        """None if nothing has changed. `known` gives the ETags that are here."""

    def fetch(self, collection: Collection, hrefs: Sequence[str]) -> dict[str, Fetched]: ...

    def is_gone(self, collection: Collection, href: str) -> bool:
        """A second opinion before a record is deleted, since a listing can be wrong."""


class Writable(Protocol):
    def make_collection(self, name: str, component: str) -> Collection: ...

    def new_href(self, collection: Collection, job: Job) -> str:
        """For a new or moved item. The same on each try, so that a write whose answer was lost is not made twice."""

    def put(self, collection: Collection, job: Job) -> Written:
        """Without an ETag, it makes a new item."""

    def move(self, collection: Collection, href: str, etag: str, to: Collection, new_href: str) -> None:
        """Its text stays as it is, and nobody is mailed. If it fails, the item is at one address or at both."""

    def finish_move(self, collection: Collection, to: Collection, job: Job) -> None:
        """After a move with no answer, and before the item is fetched, for a remote that moves in several steps."""

    def delete(self, collection: Collection, href: str, etag: str, *, tells: bool = False) -> None:
        """Without `tells`, an invitation is not declined."""


class Changed(Exception):
    """The item is not as it was last seen, so nothing was written."""


class Unreachable(DayloomError):
    """Nothing of the account can be synced for now."""

    def __init__(self, text: str, pause_seconds: float = 0, reason: str | None = None) -> None:
        super().__init__("connection_error", text, reason=reason)
        self.pause_seconds = min(pause_seconds, LONGEST_PAUSE_SECONDS)


class Refused(DayloomError):
    """One collection or one item cannot be synced. The rest can."""

    def __init__(self, text: str, reason: str | None = None) -> None:
        super().__init__("conflict_error", text, reason=reason)


class Busy(Unreachable):
    def __init__(self, host: str, status: int, retry_after: float | None) -> None:
        what = "says there are too many requests" if status == 429 else "is down for now"
        super().__init__(f"The server {host} {what} (HTTP {status}).", retry_after or 60)
        self.status, self.retry_after = status, retry_after


class WrongPassword(Unreachable):
    def __init__(self, account: Account) -> None:
        refused = "refused the user name or the password. Many providers need an app password."
        is_given = account.user and account.password
        reason, what = ("wrong_password", refused) if is_given else ("needs_password", "asks for a password.")
        super().__init__(f"{account.host} {what}", _WRONG_PASSWORD_SECONDS, reason)


def not_answering(host: str, error: Exception) -> Unreachable:
    """The libraries' own messages hold the address, so only their kind is used."""
    if "certificate" in str(error).lower():  # The trust stores of macOS and Windows have their own words.
        return Unreachable(
            f"The certificate of {host} is not trusted. For your own, name its file in SSL_CERT_FILE.", 300
        )
    if "WRONG_VERSION_NUMBER" in str(error) or "record layer failure" in str(error):
        return Unreachable(f"The server {host} does not speak HTTPS. Check its port, or begin with http://.", 300)
    how = "did not answer in time" if "Timeout" in type(error).__name__ else "cannot be reached"
    return Unreachable(f"The server {host} {how}. Check that it is up and that you are online.")


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:24]

"""Clients, who each have a token of their own, and the changes that wait for the person's approval."""

from dataclasses import dataclass
from typing import Literal, TypedDict, get_args

from dayloom_contract.differences import Description

Access = Literal["read", "ask", "write"]
ACCESS_LEVELS: tuple[Access, ...] = get_args(Access)
ACCESS_WORDS: dict[Access, str] = {
    "read": "may only read",
    "ask": "may read, create, and change its own work, and must ask you for the rest",
    "write": "may change everything",
}
# Marks a token as a client's, so that no other token is looked up in the gateway's database.
TOKEN_PREFIX = "dlc_"


@dataclass(frozen=True)
class Client:
    id: str  # Never reused, as a name may be.
    name: str
    access: Access
    services: tuple[str, ...]


class ClientRow(TypedDict):
    name: str
    access: Access
    services: list[str]
    created_at: str
    last_used: str | None


class NewClient(ClientRow):
    token: str


class Preview(TypedDict):
    """What a call would change, as its service found by running it and rolling back."""

    summary: str  # `brief` on one line, for the client. It has ids, and no title from another service.
    brief: Description  # For the person. It cuts long text and long lists short.
    details: Description  # It leaves nothing out. Empty if `brief` has it all.
    why: list[str]  # Why the person must be asked, as sentences.
    warnings: list[str]
    as_of: int  # The time from which its dates were read.
    fingerprint: str  # Of the change, and of the versions that it would replace.


class Approval(TypedDict):
    """A change that waits."""

    approval_id: str
    client: str
    summary: str
    brief: Description
    has_details: bool
    why: list[str]
    warnings: list[str]
    asked_at: str
    lapses_at: str
    unfinished: bool  # It was approved, but its service's answer was lost.


class WholeApproval(Approval):
    details: Description


class Waiting(TypedDict):
    approvals: list[Approval]  # Oldest first.
    stamp: str  # It changes when they do.

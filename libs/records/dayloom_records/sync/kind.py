"""What the sync needs to know of a kind of record, whatever its items look like."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple

from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.queries import SqlQuery
from dayloom_records.storage.record import C, Record
from dayloom_time.words import Warn


class Pulled(NamedTuple, Generic[C]):
    """A record that an item has made or changed."""

    before: Record[C] | None
    after: Record[C]
    by_dayloom: bool  # Whether a Dayloom made the item, as a second one on the same server does.


class SyncKind(ABC, Generic[C]):
    collection_noun: ClassVar[str]
    is_folder: ClassVar[bool] = False  # Its items are files on this machine, and not on a server.

    def __init__(self, service: Any) -> None:
        self.service = service

    # Calendars or projects. Each is known by its key.

    @abstractmethod
    def is_taken(self, name: str) -> bool: ...

    def new_key(self, name: str, color: str | None) -> str:
        return name

    @abstractmethod
    def existing_key(self, name: str) -> str:
        """Raises if there is none of this name."""

    @abstractmethod
    def name_of(self, key: str) -> str: ...

    def set_read_only(self, key: str, read_only: bool) -> None:
        """For a service that keeps this itself."""
        return

    def set_user(self, key: str, user: str | None) -> None:
        """For a service that needs to know whose collection it is."""
        return

    @abstractmethod
    def members(self, key: str) -> SqlQuery:
        """The ids of its records outside the trash."""

    def with_dependents(self, ids: SqlQuery) -> SqlQuery:
        """These ids, and those of the records that are in a collection only because one of these is."""
        return ids

    def ended_before(self, record: Record[C], seconds: int) -> bool:
        """For a kind of record that ends, and that a calendar file may then leave out."""
        return False

    @abstractmethod
    def filed(self, content: C, key: str) -> C: ...

    @abstractmethod
    def differs(self, one: C, other: C) -> bool:
        """In a way that an item shows."""

    def is_invitation(self, content: C) -> bool:
        """Whether the person is only invited to it, and so may not count its revisions."""
        return False

    # Storing.

    def before_saving(self, record: Record[C] | None, content: C, warn: Warn) -> C:
        return content

    def after_saving(self, joined: Joined, saved: Sequence[Pulled[C]]) -> None:
        """Called once for a batch."""
        return

"""What the engine needs done with an item's text, which is iCalendar or a note's file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic

from dayloom_contract.sync import RemoteCollection
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import C, Record
from dayloom_records.sync.kind import Pulled
from dayloom_records.sync.state import Agreed, Item, State


@dataclass
class Merge(Generic[C]):
    record: Record[C] | None
    pulled: Pulled[C] | None = None  # If the record was saved.
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class ItemTexts(ABC, Generic[C]):
    """Of one collection, for one exchange. A method may change the item, and leaves saving it to the engine."""

    def __init__(self, state: State[C], joined: Joined) -> None:
        self.state, self.joined = state, joined

    @abstractmethod
    def take_in(self, item: Item) -> bool:
        """Note the title and the UID of `item.theirs`. False if it is of another kind, such as a journal entry."""

    @abstractmethod
    def identified(self, new: Item, collections: Mapping[str, RemoteCollection], *, settled: bool) -> Item | None:
        """The item that has this new address from now on, with its record's uid. None if only a listing can tell."""

    @abstractmethod
    def merged(self, item: Item, record: Record[C] | None) -> Merge[C]:
        """Merge `item.theirs` into the record, and note what the two now agree on."""

    @abstractmethod
    def written(self, item: Item, record: Record[C]) -> Agreed:
        """The record as its item. The text stays as agreed if only what no item holds was changed, such as a link."""

    def uids_of_copies(self, gone: Item) -> list[str]:
        """The UIDs that a copy of the item would have."""
        return [gone.remote_uid or ""]

    def may_be_copy(self, record: Record[C]) -> bool:
        """Whether a record whose item has the UID of one that is gone may stand for that same item."""
        return True

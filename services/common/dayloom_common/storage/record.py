"""What a service stores, and what it tells the indexes about it."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict

EVERY_RECORD = ""  # The label of the listing that holds them all.


class Place(NamedTuple):
    """Where a record stands in its listings. Within a shelf, order is by position, rank and then id."""

    shelf: int
    position: int
    rank: int


class Content(BaseModel):
    """The part of a record that has versions. Its JSON is the stored format."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str

    @abstractmethod
    def place(self, change: int) -> Place:
        """`change` numbers the write among all of the service's writes."""

    @abstractmethod
    def labels(self) -> set[str]:
        """The listings that hold the record, besides that of every record."""

    @abstractmethod
    def searched_text(self) -> str: ...

    @abstractmethod
    def tokens(self) -> set[str]:
        """Its tokens in the word index. They change only when `searched_text` does."""

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def stored(self) -> str:
        return self.model_dump_json(exclude_none=True)


C = TypeVar("C", bound=Content)


@dataclass  # Never changed, but not frozen: that is several times slower to make, and a listing makes hundreds.
class Record(Generic[C]):
    kind: type[C]
    id: int
    version: int
    uid: str  # Names the record outside Dayloom, in exports and imports.
    source_key: str | None
    source_digest: str | None  # Of the arguments that it was created with.
    created_at: int
    updated_at: int
    trashed: bool
    stored: str

    @cached_property
    def content(self) -> C:
        return self.kind.model_validate_json(self.stored)

    def holds(self, content: C) -> bool:
        # Compared as stored text, since Python takes both readings of a repeated hour to be equal.
        return self.content.stored() == content.stored()

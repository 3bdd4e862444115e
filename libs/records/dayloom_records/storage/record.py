"""A stored record, its versioned content, and the rows and tokens that index it."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict
from sqlalchemy import MetaData, Table

from dayloom_contract.source_keys import routine_links
from dayloom_ical.floating import floating_in, floats_in
from dayloom_ical.invitations import as_scheduled_by, scheduled_by
from dayloom_records.storage.terms import fold, trigrams

IndexRows = dict[Table, list[dict[str, object]]]


class Words(NamedTuple):
    tokens: set[str]
    counts: dict[str, object] | None = None  # Its row in `word_counts`, for a kind of record that is ranked.


class Content(BaseModel):
    """The part of a record that has versions. Its JSON is the stored format."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    index_tables: ClassVar[MetaData]  # The service's own tables, which its listings query.

    title: str
    links: tuple[str, ...] = ()
    routine_state: str | None = None

    @abstractmethod
    def index_rows(self, change: int) -> IndexRows:
        """Its rows in the index tables. `change` numbers the write among all of the service's writes."""

    @abstractmethod
    def searched_text(self) -> str: ...

    def words(self) -> Words:
        """Its tokens for the word index. They must change only when `searched_text` does."""
        return Words(trigrams(fold(self.searched_text())))

    @property
    def floats_in(self) -> str | None:
        """If its times have no zone of their own, the one in which they are held."""
        return floats_in(getattr(self, "ical", None))

    def fixed(self) -> Self:
        """A copy whose times stay in their zone."""
        return self.with_changes(ical=floating_in(getattr(self, "ical", None), None)) if self.floats_in else self

    @property
    def scheduled_by(self) -> str | None:
        """The account whose server is left to mail its people."""
        return scheduled_by(getattr(self, "ical", None))

    def as_scheduled_by(self, account: str | None) -> Self:
        lines = getattr(self, "ical", None)
        return self if account == self.scheduled_by else self.with_changes(ical=as_scheduled_by(lines, account))

    @property
    def times_zone(self) -> str | None:
        """The zone of its times of day, if it has any."""
        return None

    def implied(self, source_key: str | None) -> dict[str, object]:
        """The newer fields of a record from before there were links, derived from its source key and its text."""
        return {"links": links} if (links := routine_links(source_key)) else {}

    def with_changes(self, **changes: object) -> Self:
        """The content with new values in these fields. It is copied only if need be, since that is slow."""
        for name, value in changes.items():
            if getattr(self, name) is not value:
                return self.model_copy(update=changes)
        return self

    def stored(self) -> str:
        return self.model_dump_json(exclude_none=True)


C = TypeVar("C", bound=Content)


@dataclass  # Never changed, but not frozen: that is several times slower to make, and a listing makes hundreds.
class Record(Generic[C]):
    content_type: type[C]
    id: int
    version: int
    uid: str  # Names the record outside Dayloom, in exports and imports.
    source_key: str | None
    source_digest: str | None  # A hash of the create call's arguments, to recognise a retry.
    created_at: int
    updated_at: int
    trashed: bool
    stored: str
    created_by: str | None
    updated_by: str | None

    @cached_property
    def content(self) -> C:
        content = self.content_type.model_validate_json(self.stored)
        implied = None if "links" in content.model_fields_set else content.implied(self.source_key)
        return content.with_changes(**implied) if implied else content

    def has_content(self, content: C) -> bool:
        # Compared as stored text, since Python takes both readings of a repeated hour to be equal.
        return self.is_stored_as(content.stored())

    def is_stored_as(self, stored: str) -> bool:
        """An older release's text may spell the same content otherwise."""
        return stored == self.stored or stored == self.content.stored()

    def at_version(self, version: int, stored: str, at: int, by: str | None, *, trashed: bool) -> "Record[C]":
        identity = self.uid, self.source_key, self.source_digest, self.created_at
        other = Record(self.content_type, self.id, version, *identity, at, trashed, stored, self.created_by, by)
        if stored == self.stored and "content" in vars(self):  # It need not be read again.
            other.content = self.content
        return other

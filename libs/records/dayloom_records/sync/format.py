"""What the sync needs to know of events, or of tasks, whose items are iCalendar."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic

from dayloom_ical.floating import FLOATS_IN
from dayloom_ical.invitations import SCHEDULED_BY
from dayloom_ical.resources import Resource
from dayloom_ical.times import TimeReader
from dayloom_ical.writer import TimeWriter
from dayloom_records.service import UndoFields
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import C
from dayloom_records.sync.kind import SyncKind
from dayloom_time.words import Warn

Field = tuple[Any, ...]  # A key of `SyncFormat.fields`.
_BOOKKEEPING = ("SEQUENCE", "CREATED", "X-MOZ-GENERATION", FLOATS_IN, SCHEDULED_BY)


@dataclass
class Remote(Generic[C]):
    """An item as a record."""

    content: C
    cancelled: bool = False
    lacks_parent: bool = False
    unwritable: bool = False  # A change to its record cannot be written into it.
    mirrored: bool = False  # It is as some install's mirror wrote it. The mirror here goes by its own task.


class SyncFormat(SyncKind[C]):
    component: ClassVar[str]
    time_field: ClassVar[Field]

    # Reading, merging and writing an item.

    @abstractmethod
    def read(self, resource: Resource, times: TimeReader, joined: Joined, warn: Warn) -> Remote[C]: ...

    @abstractmethod
    def fields(self, content: C) -> UndoFields:
        """What is merged one by one, in a form that is equal wherever the meaning is."""

    @abstractmethod
    def field_name(self, field: Field) -> str | None:
        """For a person. None for the kept lines, which nobody edits here."""

    def differs(self, one: C, other: C) -> bool:
        return bool(differing(self, one, other))

    def field_names(self, fields: Iterable[Field]) -> str:
        return ", ".join(filter(None, dict.fromkeys(map(self.field_name, fields))))

    def uids_by_import(self, content: C) -> Iterable[str]:
        """Those that an import gives to the first, the second and each further item like this one with no UID."""
        return ()

    def base_of_merge(self, base: C, remote: C, agreed: C) -> C:
        """What the server's version is compared with."""
        return base

    def respelled(self, sent: C, remote: C) -> C:
        """What was sent, in the server's spelling where that means the same."""
        return sent

    def lacking_parts(self, fields: Iterable[Field], remote: C) -> list[Field]:
        """Those of the fields that are about a part, such as one date of a series, and that `remote` does not have."""
        return []

    @abstractmethod
    def taking(self, content: C, other: C, fields: Collection[Field]) -> C:
        """The content with these fields of the other. Raises if they do not fit together."""

    def edits_over_deletes(
        self, ours: Collection[Field], theirs: Collection[Field], local: C, remote: C
    ) -> tuple[list[Field], list[str]]:
        """The fields to take, where one side deleted a part that the other edited, and a sentence for each part."""
        return list(theirs), []

    @abstractmethod
    def components(self, content: C, parts: Collection[str], zones: TimeWriter) -> dict[str, list[str]]:
        """The lines of each component, without its UID. The main one is under "", and `parts` are given if possible."""

    @abstractmethod
    def parts_of(self, resource: Resource, times: TimeReader, content: C) -> Sequence[str | None]:
        """Which of `components` each of the resource's is."""

    def in_own_zone(self, old: C, new: C, *, item_floats: bool) -> tuple[C, C]:
        """A record as it agreed with its item, and as it is. It floats if its item does, unless it was given a zone."""
        implied = ((not old.floats_in and old.times_zone) or self.service.zone.key) if item_floats else None
        old, new = (self.service.in_own_zone(each, each.floats_in or implied) for each in (old, new))
        return old, new

    def signature(self, content: C, uid: str) -> dict[str, list[str]]:
        """The properties to add whenever the record's item is written."""
        return {}

    def after_writing(self, resource: Resource, times: TimeReader, old: list[str], new: list[str]) -> None:
        """May change more of an item into which the differences between these two main components were written."""
        return

    def invites(self, content: C) -> bool:
        """Whether a server is to mail the people of a new item."""
        return False

    def as_sent(self, old: C | None, new: C) -> C:
        """What is written of a record, to a server that has `old`."""
        return new

    def dates_to_answer_again(self, old: C) -> set[str]:
        """The parts that a guest has dropped. One that comes back needs a component, or the organizer is not told."""
        return set()

    def after_merging(self, merged: C, agreed: C, local: C, remote: C) -> tuple[C, list[str]]:
        """Put back a change made here that no field of its own holds, or give a sentence for a conflict."""
        return merged, []

    def has_lost_its_split(self, agreed: C, local: C, merged: C) -> bool:
        """Whether the server's end of a series has won over the one that it was given here."""
        return False

    def replaces_item(self, old: C, new: C) -> bool:
        """Whether this change lets an unwritable item be written afresh, with nothing lost."""
        return False


def differing(kind: SyncFormat[C], one: C, other: C) -> list[Field]:
    old, new = (kind.fields(kind.service.in_own_zone(each)) for each in (one, other))
    return [field for field in {**old, **new} if old[field] != new[field]]


def comparable_lines(lines: Iterable[str] | None) -> tuple[str, ...]:
    """Kept lines, without their order and what servers and apps write by themselves."""
    return tuple(sorted(line for line in lines or () if not line.upper().startswith(_BOOKKEEPING)))

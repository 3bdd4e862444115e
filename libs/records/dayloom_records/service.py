"""The rules that hold for every record: source keys, versions, the trash and undo."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar, cast

from sqlalchemy import select

from dayloom_config.settings import Settings
from dayloom_contract.authors import API, ROUTINES, SYNC, is_assistant
from dayloom_contract.brief import brief_row, is_cut_from
from dayloom_contract.links import distinct_links
from dayloom_contract.results import Diff, RecordBase, Result, UndoCall, WriteResult, compact, undo_call
from dayloom_contract.tools import NAME_LIMIT, Creating, RecordFields, Updating, trimmed
from dayloom_errors import Wording, as_written, conflict, field_words, invalid, named, not_found, quoted
from dayloom_ical.floating import FLOATS_IN
from dayloom_ical.invitations import people
from dayloom_records.storage.joined_collections import Joined, joined_collections, save_joined
from dayloom_records.storage.preferences import read_preferences
from dayloom_records.storage.record import C, Record
from dayloom_records.storage.store import Draft, RecordStore
from dayloom_records.storage.tables import DELETED, SYNCED, records
from dayloom_records.tool_diff import diff_of
from dayloom_time.clock import Clock
from dayloom_time.moments import at
from dayloom_time.zones import find_zone
from dayloom_wording.merge import Merger, merged_items, merged_lines

R = TypeVar("R", bound=RecordBase)  # A record as tools return it.
UndoFields = dict[tuple[Any, ...], Any]  # The values of stored fields, by the names that are undone together.


class Service(ABC, Generic[C, R]):
    """One instance serves one transaction. A subclass has a method for each tool."""

    noun: ClassVar[str]
    content_type: type[C]
    undone_together: ClassVar[tuple[tuple[str, ...], ...]] = ()  # Stored fields that make sense only as a whole.
    # For stored fields in which two authors' changes can both stand. Any other field is one value.
    mergers: ClassVar[Mapping[str, Merger]] = {
        "description": merged_lines,
        "tags": merged_items,
        "attendees": merged_items,
        "links": lambda *sides: distinct_links(merged_items(*sides)),
    }

    def __init__(self, store: RecordStore[C], clock: Clock, settings: Settings) -> None:
        self.store = store
        self.zone = clock.zone
        self.asked_in = self.zone  # Arguments are read in it. For a call that has waited, the user may have left it.
        self.now = at(store.now, self.zone)
        self.settings = settings
        self.warnings: list[str] = []  # For the tool's result.

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    @staticmethod
    @abstractmethod
    def checked(content: C, /) -> C:
        """The content as it is stored: trimmed, and within its limits. Raises a validation error otherwise."""

    @staticmethod
    def check_preferences(preferences: Mapping[str, Any], /) -> None:
        """Raise a ValueError if a backup's are not what this service stores."""
        joined_collections(preferences)

    @abstractmethod
    def fields(self, content: C) -> Mapping[str, object]:
        """A record's own fields, as tools return them."""

    def values(self, content: C) -> dict[str, object]:
        """All that a diff compares."""
        return {**self.fields(content), "links": list(content.links)}

    def brief(self, row: R) -> R:
        return cast(R, brief_row(row))

    def spoken_dates(self, content: C) -> str:
        return ""

    def describe_dates(self, content: C) -> str:
        """As they follow a record's title in a message."""
        return (dates := self.spoken_dates(content)) and ", " + dates

    def view(self, record: Record[C], fields: Mapping[str, object] | None = None) -> R:
        """The record as tools return it. Pass `fields` to show other values, such as one occurrence's."""
        common: RecordBase = {
            "id": record.id,
            "links": list(record.content.links),
            "version": record.version,
            "source_key": record.source_key,
            "trashed": record.trashed,
            "created_at": at(record.created_at, self.zone).isoformat(),
            "updated_at": at(record.updated_at, self.zone).isoformat(),
            "created_by": record.created_by,
            "updated_by": record.updated_by,
        }
        if record.content.routine_state and self.store.author in ROUTINES:
            common["routine_state"] = record.content.routine_state
        return cast(R, {"id": record.id, **(fields or self.fields(record.content)), **common})  # The id comes first.

    def describe(self, record: Record[C]) -> str:
        return named(self.noun, record.id, record.content.title) + self.describe_dates(record.content)

    def subject(self, record: Record[C]) -> Wording:
        """A record, to begin a sentence with."""
        return Wording(f"{self.noun.title()} {record.id}", f"The {self.noun} {as_written(record.content.title)}")

    def result(self, verb: str, record: Record[C], diff: Diff | None = None) -> Result[R]:
        return Result(success=True, data=self.view(record), message=self.message(verb, record, diff))

    def message(self, verb: str, record: Record[C], diff: Diff | None = None) -> str:
        return f"{verb} " + self.describe(record) + changed_fields(diff or {}) + "."

    # Loading. Each of these raises not_found.

    def load_even_if_trashed(self, record_id: int) -> Record[C]:
        record = self.store.find(record_id)
        if record is None:
            raise not_found(
                f"{self.noun.title()} {record_id} was not found. list_{self.noun}s shows the ids.",
                field=f"{self.noun}_id",
                plain=f"There is no {self.noun} with the number {record_id}.",
            )
        return record

    def load(self, record_id: int, expected_version: int | None = None) -> Record[C]:
        record = self.load_even_if_trashed(record_id)
        if record.trashed:
            raise not_found(
                f"{self.noun.title()} {record_id} was not found: it is in the trash. "
                f"update_{self.noun} with restore_version={record.version} brings it back.",
                reason="in_trash",
                field=f"{self.noun}_id",
                plain=f"{self.subject(record).plain} is in the trash. Restore it first.",
            )
        self.check_unchanged(record, expected_version)
        return record

    def load_version(self, record_id: int, version: int | None) -> Record[C]:
        if version is None:
            return self.load(record_id)
        record = self.load_even_if_trashed(record_id)
        if then := self.store.find_version(record, version):
            return then
        raise not_found(
            f"Version {version} of {self.noun} {record_id} was not found. It has versions 1 to {record.version}.",
            reason="no_such_version",
            plain=f"{self.subject(record).plain} has no version {version}.",
        )

    def check_unchanged(self, record: Record[C], version: int | None) -> None:
        if version is None or version == record.version:
            return
        then = self.store.find_version(record, version)
        if not then or then.trashed != record.trashed or not record.has_content(then.content):
            raise conflict(
                f"Version conflict: {self.noun} {record.id} has changed since version {version}, and is at "
                f"version {record.version}. This was not done. Read it again before you write.",
                reason="stale_version",
                field="expected_version",
                plain=f"{self.subject(record).plain} was changed elsewhere meanwhile, so it was left as it is.",
            )

    def check_not_cut(self, arguments: Updating, name: str, old: str | None, *lengths: int) -> None:
        """Refuse an assistant's text that was made from the beginning that a result shows, and so lacks the rest."""
        new = getattr(arguments, name)
        if old and new and is_assistant(self.store.author or API) and is_cut_from(new, old, *lengths):
            text = (
                f"{name} has the {self.noun}'s text only as far as a result shows it, so the rest would be lost. "
                f"Read all of it with get_{self.noun}. To drop the rest on purpose, first erase {name} with clear."
            )
            raise invalid(text, name, reason="cut_text", plain="The new text has only the beginning of the old one.")

    # Writing. Tools and imports store records only through `add`, `save` and `trash`.

    def add(self, drafts: Sequence[Draft[C]], action: str = "created") -> list[Record[C]]:
        self._check_write(*(each.content for each in drafts))
        return self.store.add([each._replace(content=self._checked(each.content)) for each in drafts], action)

    def save(self, before: Record[C], content: C, action: str = "updated") -> Record[C]:
        self._check_write(before.content, content)
        return self.store.save(before, self._checked(content), action)

    def _check_write(self, *contents: C) -> None:
        if (self.store.author or "").startswith(SYNC):  # The sync alone writes to what is read-only.
            return
        for content in contents:
            self.check_writable(content)

    def recipients(self, old: C | None, new: C, joined: Joined, *, is_gone: bool) -> tuple[set[str], bool]:
        """Whom a server mails when its `old` becomes `new` or is deleted, and whether that is sure.

        Of any record but an event, any change may mail any of its people.
        """
        changes = old is not None and (is_gone or old.stored() != new.stored())
        found = people(getattr(old, "ical", None)) if changes else []
        return {each.address for each in found if each.address and each.is_mailed} - set(joined.addresses), False

    def check_writable(self, content: C) -> None:
        """Raise if it is in a read-only calendar or project."""

    @staticmethod
    def floated(content: C, old: str, new: str, /) -> C:
        """The content with the same wall-clock times, floating in another zone."""
        return content

    def in_own_zone(self, content: C, zone: str | None = None) -> C:
        """Times that float, or that are to float if they are in `zone`, move to the user's zone.

        Those that were given another zone float no longer.
        """
        zone = zone or content.floats_in
        if zone and find_zone(zone) and content.times_zone in (None, zone):
            return self.floated(content, zone, self.zone.key)
        return content.fixed()

    def left_in_another_zone(self) -> list[Record[C]]:
        """The records whose times float in a zone that the user has left."""
        floats, is_here = (records.c.content.contains(f'"{FLOATS_IN}:{each}') for each in ("", f'{self.zone.key}"'))
        query = select(records).where(floats, ~is_here, ~records.c.trashed)
        return [self.store.record(row) for row in self.store.connection.execute(query).all()] if self.joined else []

    def follow_zone(self) -> None:
        """No item changes with this, so it counts as the sync's own write, which is neither sent nor held."""
        for record in self.left_in_another_zone():
            joined = self.synced_with(record.content)
            self.store.author = f"{SYNC}{joined.account}" if joined else None
            self.store.start_group()
            self.store.save(record, self.in_own_zone(record.content), SYNCED)

    def _checked(self, content: C) -> C:
        content = self.in_own_zone(content)
        return self.checked(content.with_changes(links=distinct_links(content.links)) if content.links else content)

    def trash(self, before: Record[C], also: str = "") -> WriteResult[bool]:
        self._check_write(before.content)
        self.store.save(before, before.content, DELETED, trashed=True)
        message = "Moved to the trash: " + self.describe(before) + f"{also}."
        return WriteResult(success=True, data=True, message=message, undo=self.undo_calls(before.id))

    def empty_trash(self) -> int:
        """Gives the number of records that were erased."""
        return self.store.empty_trash()

    def create(self, arguments: Creating, build: Callable[[], C]) -> WriteResult[R]:
        """Store what `build` makes. A retry, known by its source key, returns the first record and builds nothing."""
        key = arguments.source_key
        digest = hashlib.sha256(compact(arguments.given()).encode()).hexdigest() if key else None
        earlier = self.store.find_source_key(key) if key else None
        if earlier is None:
            (record,) = self.add([Draft(build(), None, key, digest)])
            undo = self.undo_calls(record.id)
            return cast(WriteResult[R], {**self.result("Created", record), "created": True, "undo": undo})
        if earlier.trashed or earlier.source_digest != digest:
            state = "is in the trash" if earlier.trashed else "was created with other arguments"
            raise conflict(
                f"source_key conflict: {quoted(key)} belongs to {self.noun} {earlier.id}, which {state}. "
                f"Use another key, or update_{self.noun}.",
                reason="source_key_used",
                field="source_key",
                plain=f"{self.subject(earlier).plain} was made from the same source already.",
                existing={"id": earlier.id, "version": earlier.version, "trashed": earlier.trashed},
            )
        return cast(WriteResult[R], {**self.result("Already had", earlier), "created": False, "undo": []})

    def restore(self, record_id: int, arguments: Updating) -> WriteResult[R]:
        before = self.load_even_if_trashed(record_id)
        self.check_unchanged(before, arguments.expected_version)
        after = self.save_restored(before, self.load_version(record_id, arguments.restore_version).content)
        self.warnings += self.restore_warnings(before, after)
        return self.update_result(before, after, "Restored")

    def restore_warnings(self, before: Record[C], after: Record[C]) -> list[str]:
        """A restore or an undo is not refused for what a new write would be, such as an overlap. It says so."""
        return []

    def save_restored(self, record: Record[C], content: C) -> Record[C]:
        return self.save(record, content, "restored")

    def update_result(self, before: Record[C], after: Record[C], verb: str = "Updated") -> WriteResult[R]:
        verb = "Changed nothing in" if after.version == before.version else verb
        diff = diff_of(self.values(before.content), self.values(after.content))
        return self.written(self.result(verb, after, diff), after.id, diff)

    def written(self, result: Result[R], record_id: int, diff: Diff) -> WriteResult[R]:
        return cast(WriteResult[R], {**result, "undo": self.undo_calls(record_id), "diff": diff})

    def undo_calls(self, record_id: int) -> list[UndoCall]:
        """The call that reverses this transaction, if it has written. It must have written that record."""
        change_id = self.store.has_written and self.store.change_id
        return [undo_call(self.noun, record_id, change_id)] if change_id else []

    def relabelled(self, kind: str, old: str, new: str) -> list[tuple[Record[C], C]]:
        """Each record that has a project or a tag, with what it holds once that has the new name."""
        return []

    def rename(self, kind: str, old: str, new: str) -> int:
        """Rename a project or a tag, and count the records that changed."""
        changed = 0
        for record, content in self.relabelled(kind, old, trimmed(kind, new, NAME_LIMIT)):
            self.store.start_group()
            changed += self.save(record, content) is not record
        return changed

    @abstractmethod
    def scopes(self, content: C) -> list[str]:
        """The project, calendar or folders that a record is in, which a permission may name. The innermost is last."""

    def copied_from(self, added: C) -> list[int]:
        """The records that may have been copied along with this new one, though they were not written themselves."""
        return []

    def other_effects(self) -> list[str]:
        """What this transaction did besides writing records, for which a client must ask. Each is a verb phrase."""
        return []

    # Sync.

    @cached_property
    def joined(self) -> list[Joined]:
        return joined_collections(read_preferences(self.store.connection))

    def set_joined(self, joined: list[Joined]) -> None:
        save_joined(self.store.connection, joined)
        self.joined = joined

    def synced_with(self, content: C) -> Joined | None:
        """The server's collection that a record belongs in."""
        return None

    def home_in(self, account: str | None, record: Record[C] | None) -> Joined | None:
        """The collection of this account that a record belongs in. One in the trash has none."""
        joined = self.synced_with(record.content) if record and not record.trashed else None
        return joined if joined and joined.account == account else None

    # What undo.py needs to know of a kind of record.

    def undo_fields(self, content: C, /) -> UndoFields:
        return grouped(content.model_dump(), *self.undone_together)

    def from_undo_fields(self, fields: UndoFields) -> C:
        """Raises if they do not fit together."""
        return self.content_type.model_validate(ungrouped(fields))

    def settle_merged(self, merged: C, /, *sides: C) -> C:
        """Put right a field that holds only together with others, after those were taken from different sides."""
        return merged

    def was_edited(self, then: Record[C], now: Record[C]) -> bool:
        """If so, an undo leaves the record out of the trash."""
        return not now.has_content(then.content)

    def check_undone(self, record: Record[C]) -> None:
        """Raise if an undo has left a record at odds with others, or moved it into or out of what is read-only."""
        self.check_writable(record.content)
        if (left := self.store.find_version(record, record.version - 1)) and not self.is_from_a_rename(record):
            self.check_writable(left.content)

    def is_from_a_rename(self, record: Record[C]) -> bool:
        """Whether this version only gives its collection another name, which even a read-only one may get."""
        return False

    def finish_undo(self, after: int, undone: Mapping[int, Record[C]]) -> None:
        """Write whatever must follow from an undo.

        The undo's own writes have change numbers above `after`. `undone` has the records as they were before it.
        """


AnyService = Service[Any, Any]


def with_links(content: C, given: RecordFields, clear: Collection[str] = ()) -> C:
    return content.with_changes(links=distinct_links(given.links or ())) if given.links or "links" in clear else content


def changed_fields(diff: Diff) -> Wording:
    """For a message, such as "; changed due date, priority". A person is spared what another field implies."""
    follows = {"my_response": ("busy", "declined"), "scheduled": ("organizer",)}
    said = [name for name in diff if not any(name in follows.get(each, ()) for each in diff)]
    said = ["invitations" if name == "scheduled" else name for name in said]
    implied = ("completed_at", "all_day", *(("exceptions",) if "my_response" in diff else ()))
    words = ", ".join(field_words(name) for name in said if name not in implied)
    names = ", ".join(name.replace("_", " ") for name in said)
    return Wording(names and f"; changed {names}", words and f"; changed {words}")


def grouped(values: Mapping[str, Any], *groups: tuple[str, ...]) -> UndoFields:
    names = [*groups, *((name,) for name in values if not any(name in group for group in groups))]
    return {group: tuple(values[name] for name in group) for group in names}


def ungrouped(fields: UndoFields) -> dict[str, Any]:
    return {name: value for names, values in fields.items() for name, value in zip(names, values, strict=True)}

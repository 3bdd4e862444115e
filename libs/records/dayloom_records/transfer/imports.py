"""Merging what files hold into a service's records. The rules are the same for every format.

Each service's `formats/importer.py` subclasses `Import`. `read_all` turns the files into items. `merge` matches them
to stored records by uid, plans what becomes of each, and then, unless it is a dry run, writes the plan.
"""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Any, Generic, TypeVar
from zoneinfo import ZoneInfo

from sqlalchemy import select

from dayloom_contract.authors import IMPORT
from dayloom_contract.results import counted
from dayloom_errors import as_written
from dayloom_files.imports import DEFAULT_ENCODING, HELD_BYTES, MOST_ITEMS, File, TooMuchError
from dayloom_ical.shared_uids import shared_uid
from dayloom_records import journal
from dayloom_records.journal.history import cause_of, reversed_by
from dayloom_records.service import Service
from dayloom_records.storage.record import C, Record
from dayloom_records.storage.store import Draft, RecordStore
from dayloom_records.storage.tables import counters
from dayloom_records.transfer.items import ImportItem, ImportSummary, revision
from dayloom_records.transfer.spool import PackedContents, StoredRecords
from dayloom_serving.streams import Progress

IMPORTED = "imported"
_BATCH, _BATCH_BYTES = 500, 2**20

T = TypeVar("T", bound=ImportItem[Any])
Each = TypeVar("Each", bound=ImportItem[Any])
Step = TypeVar("Step")


@dataclass(frozen=True)
class ImportOptions:
    dry_run: bool = False
    overwrite: bool = False
    encoding: str = DEFAULT_ENCODING
    day_first: bool | None = None
    timezone: ZoneInfo | None = None  # For times whose file names no zone, or an unknown one.
    origin: str = ""  # The folder or zip that the files' names are relative to.
    calendar: str | None = None  # The one that events go into.


@dataclass
class Import(ABC, Generic[C, T]):
    """One import: `read_all`, then `merge`. Reading needs no database, so it holds no lock."""

    options: ImportOptions
    now: datetime
    zone: ZoneInfo
    progress: Progress
    scratch: IO[bytes] = field(default_factory=io.BytesIO)  # Holds the items' contents, to keep them out of memory.
    summary: ImportSummary = field(default_factory=ImportSummary)
    items: list[T] = field(default_factory=list)
    stored: StoredRecords[C] = field(default_factory=StoredRecords)
    # The plan, which a dry run makes too.
    new_ids: dict[str, int] = field(default_factory=dict)  # By uid: the ids that the store will give.
    planned: PackedContents[C] = field(default_factory=PackedContents)  # The content to store.
    revived: list[int] = field(default_factory=list)  # Ids that an undone import left in the trash.
    updated: list[int] = field(default_factory=list)
    withdrawn: list[int] = field(default_factory=list)  # Ids that go to the trash.
    _item_count: int = 0
    _held_bytes: int = 0

    @abstractmethod
    def read(self, file: File) -> None:
        """Add a file's items. Raises a validation error if the file as a whole cannot be read."""

    @abstractmethod
    def match_stored(self, store: RecordStore[C]) -> None:
        """Match items to stored records, where the uids in the files are not enough for that."""

    @abstractmethod
    def content_to_store(self, service: Any, item: T, current: C | None) -> C:
        """The content to store for an item. Fields that its format lacks are taken from `current`."""

    def is_outdated(self, item: T, current: C) -> bool:
        """Whether the file itself says that the item is older than what is stored."""
        return False

    def is_another(self, item: T, current: C) -> bool:
        """Whether the item looks like another record than the one that has its uid."""
        return False

    def read_all(self, files: Sequence[File]) -> None:
        """A single file that cannot be read is refused. Among several, it is skipped."""
        for file in self.with_progress("Reading", files):
            with self.summary.skipping(file.name, None) if len(files) > 1 else nullcontext():
                self.read(file)

    def count_items(self, count: int) -> None:
        """Readers call this before they parse the items, so that a file with too many is refused quickly."""
        self._item_count += count
        if self._item_count > MOST_ITEMS:
            raise TooMuchError(f"{MOST_ITEMS:,} events, tasks or notes")

    def hold(self, item: ImportItem[C], also: int = 0) -> None:
        """Move an item's content to the scratch file, and count it. `also` is the size of its other fields."""
        self.count_bytes(item.packed.size + also)
        item.packed = item.packed.moved_to(self.scratch)

    def count_bytes(self, size: int) -> None:
        """Enforce a limit on what is stored, since an item can be far larger than its part of the file."""
        self._held_bytes += size
        if self._held_bytes > HELD_BYTES:
            raise TooMuchError(f"{HELD_BYTES >> 20} MiB of text and dates to store")

    def merge(self, service: Service[C, Any]) -> ImportSummary:
        self._match_shared_uids(service.store)
        self.match_stored(service.store)
        self.plan(service)
        if self.options.dry_run:
            return self.summary
        self.write(service)
        for record_id in self.withdrawn:
            current = service.load_even_if_trashed(record_id)
            if not current.trashed:  # A subtask may have gone with its parent.
                service.store.start_group()
                service.trash(current)
        self.progress("Saving", 1, 1)  # This raises, and so rolls back, if the caller has left.
        return self.summary

    def _match_shared_uids(self, store: RecordStore[C]) -> None:
        """Of the items that share a UID, one may be stored under it, from when it had it alone."""
        marked = [(item, plain) for item in self.items if (plain := shared_uid(item.uid)) != item.uid]
        self.stored.look_up(store, (uid for item, plain in marked for uid in (item.uid, plain)))
        taken = {item.uid for item in self.items}
        for item, plain in marked:
            record = None if plain in taken or item.uid in self.stored else self.stored.get(plain)
            if record and not self.is_another(item, record.content):
                item.uid = plain
                taken.add(plain)

    def plan(self, service: Any) -> None:
        """Decide what becomes of each item, and write nothing."""
        self.items = items = list(self.distinct(self.items, lambda item: item.uid).values())
        self.stored.look_up(service.store, (item.uid for item in items))
        new = [each for each in items if not (each.uid in self.stored or each.withdrawn or each.update_only)]
        last_id = service.store.connection.execute(select(counters.c.last_id)).scalar_one()
        for record_id, item in enumerate(new, last_id + 1):
            self.new_ids[item.uid], self.planned.packed[record_id] = record_id, item.packed
        for item in items:
            self._plan_revival(service.store, item)
        linked: list[T] = []
        not_created: dict[str, list[T]] = {}  # By reason. An export can have hundreds, so they share a remark.
        for item in self.with_progress("Comparing", items):
            record = self.stored.get(item.uid)
            if item.uid in self.new_ids:
                item.content = content = self.content_to_store(service, item, None)
                self.summary.name("created", content.title)
                linked += [item] if content.links else []
                self.planned.packed[self.new_ids[item.uid]] = item.packed
            elif item.withdrawn and (record is None or record.trashed):
                self.skip(item, item.withdrawn)
            elif record is None:
                not_created.setdefault(item.update_only or "", []).append(item)
            elif record.trashed:
                self.skip(item, "It is in the trash, and stays there.", "in_trash")
            else:
                self._plan_update(service.store, item, record, self.content_to_store(service, item, record.content))
        for reason, (first, *others) in not_created.items():
            self.skip(first, f"{reason} The same goes for {len(others):,} more." if others else reason)
            self.summary.skipped += len(others)
        self.summary.created, self.summary.updated = len(self.new_ids), len(self.updated) + len(self.withdrawn)
        if linked:
            ids = "Links name ids, and an import gives new ones, so check them. A backup keeps every id."
            self.summary.warn(linked[0].place, None, f"{counted(len(linked), 'new record')} came with links. {ids}")

    def _plan_revival(self, store: RecordStore[C], item: T) -> None:
        """A record whose import was undone counts as new and keeps its id, since nobody chose to delete it."""
        record = self.stored[item.uid] if item.uid in self.stored.trashed else None
        if record and not (item.withdrawn or item.update_only) and is_undone_import(store, record):
            self.revived.append(record.id)
            self.stored.forget(item.uid)
            self.new_ids[item.uid], self.planned.packed[record.id] = record.id, item.packed

    def _plan_update(self, store: RecordStore[C], item: T, record: Record[C], content: C) -> None:
        if record.has_content(content) and not item.withdrawn:
            self.summary.unchanged += 1
        elif not self.options.overwrite and self.is_outdated(item, record.content):
            self.skip_outdated(item, record)
        elif not self.may_replace(store, item, record):
            self.skip(item, "It was edited here since, and stays as it is.", "edited_here")
        elif item.withdrawn:
            self.withdrawn.append(record.id)
            self.summary.name("updated", record.content.title)
            self.summary.warn(item.place, item.content.title, f"{item.withdrawn} It goes to the trash.")
        else:
            self.updated.append(record.id)
            self.summary.name("updated", record.content.title)
            item.content = content
            self.planned.packed[record.id] = item.packed
            if not item.revision and self.is_another(item, record.content):
                titles = f"{as_written(content.title)} replaces {as_written(record.content.title)}"
                advice = "If they are not the same, undo the import and give one of them another uid."
                self.summary.warn(item.place, content.title, f"{titles}, which has the same uid. {advice}")

    def write(self, service: Any) -> None:
        revived = set(self.revived)
        new = [(uid, record_id) for uid, record_id in self.new_ids.items() if record_id not in revived]
        created = {item.uid: item.created_at for item in self.items if item.created_at}
        drafts: list[Draft[C]] = []
        size = 0
        for uid, record_id in self.with_progress("Saving", new):
            size += self.planned.packed[record_id].size
            drafts.append(Draft(self.planned[record_id], uid, created_at=created.get(uid)))
            if len(drafts) == _BATCH or size > _BATCH_BYTES or record_id == new[-1][1]:
                service.store.start_group()
                service.add(drafts, IMPORTED)
                drafts, size = [], 0
        with service.store.indexing_words_once():
            for record_id in self.with_progress("Updating", [*self.revived, *self.updated]):
                service.store.start_group()
                service.save(service.load_even_if_trashed(record_id), self.planned[record_id], IMPORTED)

    def with_progress(self, stage: str, steps: Collection[Step]) -> Iterator[Step]:
        for done, step in enumerate(steps):
            self.progress(stage, done, len(steps))
            yield step

    def distinct(self, items: Iterable[Each], key: Callable[[Each], str]) -> dict[str, Each]:
        """The first item with each key. The others are skipped."""
        first: dict[str, Each] = {}
        for item in items:
            if (earlier := first.setdefault(key(item), item)) is not item:
                other = f"{as_written(earlier.content.title)} at {earlier.place}"
                self.skip(item, f"It has the same uid as {other}, which counts instead.")
        return first

    def skip(self, item: ImportItem[Any], reason: str, cause: str | None = None) -> None:
        self.summary.skip(item.place, item.content.title, reason, cause)

    def skip_outdated(self, item: ImportItem[Any], record: Record[C]) -> None:
        title = as_written(record.content.title)
        self.skip(item, f"The file says that it is older than {title}, which stays.", "outdated")

    def may_replace(self, store: RecordStore[C], item: T, record: Record[C]) -> bool:
        """Whether no edit is lost: the record is as it was when the file was exported, or when it was last imported."""
        if self.options.overwrite or (item.revision and item.revision == revision(record)):
            return True
        then = last_imported(store, record)
        return then is not None and record.has_content(then)


def is_undone_import(store: RecordStore[C], record: Record[C]) -> bool:
    """Whether the record is in the trash because the import that made it was undone."""
    undone = reversed_by(store, cause_of(store, record)) if record.trashed else None
    return undone is not None and (undone.action == IMPORTED or undone.author == IMPORT)


def last_imported(store: RecordStore[C], record: Record[C]) -> C | None:
    """What the record's latest import gave it, leaving out imports that were undone."""
    imports = journal.writes_with_action(store, record.id, IMPORTED)
    undone = journal.standing_undos(store, record.id) if imports and imports[0].version < record.version else {}
    then = next((store.find_version(record, each.version) for each in imports if each.change not in undone), None)
    return then.content if then else None

"""Importing tasks: giving each a uid, linking subtasks to their parents, and continuing completed series."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count

from dayloom_errors import DayloomError, invalid, quoted
from dayloom_files.imports import File
from dayloom_ical.components import Block
from dayloom_ical.extra_lines import sequence_of
from dayloom_ical.times import TimeReader
from dayloom_records.storage.store import RecordStore
from dayloom_records.transfer.ics_files import read_blocks
from dayloom_records.transfer.imports import Import, last_imported
from dayloom_records.transfer.items import ImportItem, derived_uid, given_uid, unlike
from dayloom_records.transfer.spool import Packed, PackedContents
from dayloom_tasks.completion import add_successor, missing_successor
from dayloom_tasks.formats.cells import WITHDRAWN, normalized
from dayloom_tasks.formats.csv_tasks import read_csv
from dayloom_tasks.formats.dates import DateReader
from dayloom_tasks.formats.json_tasks import read_json
from dayloom_tasks.formats.merge import RowOutline, merged
from dayloom_tasks.formats.successors import RecurringTasks
from dayloom_tasks.formats.task_row import TaskRow, task_of
from dayloom_tasks.formats.vtodo import todo_row, waiting_for
from dayloom_tasks.models import Task
from dayloom_tasks.service import Tasks
from dayloom_tasks.subtasks import check_parent
from dayloom_tasks.waits import check_no_cycle, stored_waits
from dayloom_time.moments import day_of, spoken
from dayloom_time.words import Warn

_SHORTEST_ID = 8  # A shorter id only numbers a file's rows, and the next file uses it again.
_DEEPEST = 500
_READERS = {".csv": read_csv, ".tsv": read_csv, ".json": read_json, ".jsonl": read_json}


@dataclass(kw_only=True)
class TaskItem(ImportItem[Task]):
    row: RowOutline
    parent: "TaskItem | None" = None  # It is set only if the parent is in the same file.
    waits_for: "tuple[TaskItem | None, ...]" = ()  # Likewise, for each name in its row.


@dataclass
class TasksImport(Import[Task, TaskItem]):
    # Items with no uid, by their project, parent and title.
    _namesakes: dict[str, list[TaskItem]] = field(default_factory=dict)
    _successors: PackedContents[Task] = field(default_factory=PackedContents)  # By the id of the task before each.
    _ancestors: dict[int, Task] = field(default_factory=dict)  # A cache, since each subtask checks all its ancestors.
    _waits: dict[int, Iterable[int]] = field(default_factory=dict)  # What each task waits for, once it has been read.

    def read(self, file: File) -> None:
        items: list[TaskItem] = []
        references: dict[str, dict[str, TaskItem]] = {key: {} for key in ("uid", "id", "row", "title")}
        parent_titles: list[str] = []
        for row in self._rows(file):
            with self.summary.skipping(row.place, row.get("title")) as warn:
                items.append(item := self._item(row, warn))
                parent_titles.append(row.parent_title)
                for key, named in references.items():
                    if row.get(key) and ("parent" in row.texts or "waits_for" in row.texts):
                        named.setdefault(given_uid(row.get(key)), item)

        def in_file(name: str) -> TaskItem | None:
            return next((named[name] for named in references.values() if name in named), None)

        for item, parent_title in zip(items, parent_titles, strict=True):
            item.parent = in_file(given_uid(item.row.parent)) if item.row.parent else None
            item.waits_for = tuple(in_file(given_uid(name)) for name in item.row.waits_for)
            if not item.uid:
                task = item.content
                names = (task.project, item.parent.content.title if item.parent else parent_title, task.title)
                key = derived_uid("task", *(normalized(name or "") for name in names))
                self._namesakes.setdefault(key, []).append(item)
        self.items += items

    def _item(self, row: TaskRow, warn: Warn) -> TaskItem:
        task = task_of(row, self.now, self.zone, warn)
        if not row.get("revision"):  # In Dayloom's own export, the user chose these values.
            _warn_of_contradictions(task, row, warn)
        own_id = derived_uid("task", row.get("id")) if len(row.get("id")) >= _SHORTEST_ID else ""
        item = TaskItem(place=row.place, uid=given_uid(row.get("uid")) or own_id, content=task, row=RowOutline.of(row))
        item.revision = row.get("revision")
        item.withdrawn = f"It is {status}." if (status := normalized(row.get("status"))) in WITHDRAWN else None
        links = (item.uid, item.revision, item.row.parent, item.row.follows, item.row.anchor, *item.row.waits_for)
        self.hold(item, sum(map(len, links)))
        return item

    def match_stored(self, store: RecordStore[Task]) -> None:
        """Give uids to tasks that have none. Those with one name, such as each month's rent, match by due date."""
        firsts = {key: (derived_uid(key, 1), derived_uid(key, 2)) for key in self._namesakes}
        self.stored.look_up(store, chain.from_iterable(firsts.values()))
        for key, items in self._namesakes.items():
            uids = chain(firsts[key], (derived_uid(key, number) for number in count(3)))
            known = self._stored_namesakes(store, key, firsts[key])
            by_due: dict[object, list[str]] = {}
            for uid in known if len(known) + len(items) > 2 else ():
                record = self.stored[uid]
                by_due.setdefault((last_imported(store, record) or record.content).due, []).append(uid)
            for item in items:
                item.uid = same.pop(0) if by_due and (same := by_due.get(item.content.due)) else ""
            taken = {item.uid for item in items}
            # If the file has fewer of them than are stored, a new date could belong to any, so add a task.
            taken |= set(known) if len(items) < len(known) else set()
            for item in items:
                item.uid = item.uid or next(uid for uid in uids if uid not in taken)
        rows = (item.row for item in self.items)
        links = (given_uid(name) for row in rows for name in (row.parent, row.follows, *row.waits_for))
        self.stored.look_up(store, filter(None, links))

    def content_to_store(self, service: Tasks, item: TaskItem, current: Task | None) -> Task:
        task = item.content.with_changes(parent_id=self._parent_id(service, item), follows_id=self._follows_id(item))
        task = waiting_for(task, self._waited_for(service, item)) if item.row.waits_for else task
        self._waits.pop(self._id_of(item.uid) or 0, None)
        self._ancestors.pop(self._id_of(item.uid) or 0, None)
        if len(self._ancestors) > 2 * _DEEPEST:
            self._ancestors.clear()
        if current is None:
            return task
        task = merged(task, item.row, current)
        if current.repeat and not task.repeat and "recurrence" not in item.row.given:
            self.summary.warn(item.place, task.title, "It has no due date any more, so it stops repeating.")
        return task

    def is_outdated(self, item: TaskItem, current: Task) -> bool:
        return "ical" in item.row.given and sequence_of(item.content.ical) < sequence_of(current.ical)

    def is_another(self, item: TaskItem, current: Task) -> bool:
        return unlike(item.content.title, current.title, same_time=item.content.due == current.due)

    def plan(self, service: Tasks) -> None:
        """A recurring task that the import completes gets its successor, as with complete_task."""
        super().plan(service)
        updated = set(self.updated)
        completed: dict[int, TaskItem] = {}
        for item in self.items:
            task_id = self._id_of(item.uid)
            is_new = item.uid in self.new_ids and not item.row.completion_settled
            written = task_id and (is_new or task_id in updated) and self.planned[task_id]
            if (
                task_id
                and written
                and written.completed
                and written.repeat
                and (is_new or not self.stored[item.uid].content.completed)
            ):
                completed[task_id] = item
        if not completed:
            return
        recurring = RecurringTasks(service.store, self.planned, map(self._follows_id, self.items))
        for task_id, item in self.with_progress("Comparing", completed.items()):
            task, anchored = self.planned[task_id], item.uid in self.stored or bool(item.row.anchor)
            is_last = recurring.is_last(task_id, task, anchored=anchored)
            if is_last and (following := missing_successor(service, task_id, task)):
                self._successors.packed[task_id] = Packed.of(following, self.scratch)
                self.summary.created += 1
                dates = service.describe_dates(following)
                self.summary.warn(item.place, task.title, f"It repeats, so the next one is added{dates}.")

    def write(self, service: Tasks) -> None:
        super().write(service)
        for task_id, task in self.with_progress("Saving", self._successors.items()):
            service.store.start_group()
            add_successor(service, task_id, task)

    def _rows(self, file: File) -> Iterator[TaskRow]:
        if read := _READERS.get(file.suffix):
            dates = DateReader(self.now, self.options.timezone or self.zone, self.options.day_first)
            yield from read(self, file, dates)
            return
        for block, overrides, times in _with_overrides(read_blocks(self, file, "Reading tasks")):
            with self.summary.skipping(block.place, block.title) as warn:
                yield todo_row(block.parse(), [each.parse() for each in overrides], block.place, times, warn)

    def _stored_namesakes(self, store: RecordStore[Task], key: str, first_two: Iterable[str]) -> list[str]:
        first = [uid for uid in first_two if uid in self.stored]
        for start in count(3, 50) if first[1:] or len(self._namesakes[key]) > 1 else ():
            uids = [derived_uid(key, number) for number in range(start, start + 50)]
            self.stored.look_up(store, uids)
            if not (found := [uid for uid in uids if uid in self.stored]):
                break
            first += found
        return first

    def _id_of(self, uid: str) -> int | None:
        return self.stored.id_of(uid) or self.new_ids.get(uid)

    def _follows_id(self, item: TaskItem) -> int | None:
        return self._id_of(given_uid(item.row.follows))

    def _waited_for(self, service: Tasks, item: TaskItem) -> dict[str, int]:
        """The ids of the tasks that it waits for, by the names that its row gives them."""

        def waits_of(task_id: int) -> Iterable[int]:
            if task_id not in self._waits:
                planned = self.planned.get(task_id)
                self._waits[task_id] = (planned.waits_for or ()) if planned else stored_waits(service.store)(task_id)
            return self._waits[task_id]

        warn, ids = partial(self.summary.warn, item.place, item.content.title), {}
        for name, other in zip(item.row.waits_for, item.waits_for, strict=True):
            if other_id := self._id_of(other.uid if other else given_uid(name)):
                ids[name] = other_id
            else:
                warn(f"It waits for {quoted(other.content.title if other else name).plain}, which was not imported.")
        try:
            check_no_cycle(self._id_of(item.uid) or 0, ids.values(), waits_of)
        except DayloomError as error:
            warn(f"It waits for nothing here. {error.plain}")
            return {}
        return ids

    def _parent_id(self, service: Tasks, item: TaskItem) -> int | None:
        if not (name := item.row.parent):
            return None
        parent_id = self._id_of(item.parent.uid if item.parent else given_uid(name))
        try:
            if parent_id is None:
                title = item.parent.content.title if item.parent else name
                raise invalid(f"Its parent, {quoted(title).plain}, was not imported.")
            check_parent(service, parent_id, self._id_of(item.uid), ChainMap(self._ancestors, self.planned), _DEEPEST)
        except DayloomError as error:
            self.summary.warn(item.place, item.content.title, f"It has no parent here. {error.plain}")
            return None
        return parent_id


def _with_overrides(blocks: Iterable[tuple[Block, TimeReader]]) -> Iterator[tuple[Block, list[Block], TimeReader]]:
    """Each VTODO with those that change its dates. Those can be anywhere in the file, so the series come last."""
    series: list[tuple[Block, TimeReader]] = []
    overrides: dict[str | None, list[tuple[Block, TimeReader]]] = {}
    for block, times in blocks:
        if block.name != "VTODO":  # The calendar service reads the rest.
            continue
        if block.peek("RECURRENCE-ID"):
            overrides.setdefault(block.peek("UID"), []).append((block, times))
        elif block.peek("RRULE") or block.peek("RDATE"):
            series.append((block, times))
        else:
            yield block, [], times
    for block, times in series:
        yield block, [each for each, _ in overrides.pop(block.peek("UID") or "", ())], times
    yield from ((block, [], times) for group in overrides.values() for block, times in group)


def _warn_of_contradictions(task: Task, row: TaskRow, warn: Warn) -> None:
    if task.start_date and task.due and task.start_date > day_of(task.due):
        warn(f"It starts on {spoken(task.start_date)}, after it is due. Both dates are kept.")
    if row.dates.get("completed_at") and not task.completed and normalized(row.get("status")) not in WITHDRAWN:
        warn("It has a date of completion, but its status is open. The status counts.")

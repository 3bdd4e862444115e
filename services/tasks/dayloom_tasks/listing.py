"""The tasks that match a listing's filters: open ones first, by due date and then priority."""

import heapq
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Table, bindparam, exists, select

from dayloom_contract.arguments import LARGEST_INTEGER
from dayloom_contract.operations import ListComingDates
from dayloom_contract.tasks import ListTasks, TaskRecord
from dayloom_errors import invalid
from dayloom_records.listings.changes import Changed
from dayloom_records.storage.queries import SortKey, SqlQuery, common_filters, linking_to, ordered, read
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import name_key, records
from dayloom_records.storage.terms import contains_words
from dayloom_tasks.models import PRIORITY_ORDER, Task, TaskService
from dayloom_tasks.next_task import later_dates
from dayloom_tasks.tables import ORDER, SLACK, task_index, task_tags
from dayloom_tasks.waits import is_blocked
from dayloom_time.moments import DAY, DAY_SECONDS, NEVER, When, at, day_of, floating, instant, is_timed, spoken
from dayloom_time.phrases import read_range, read_since

KEY_SIZE = 4  # Completed or not, the instant it is due, its priority, and its id.
MOST_DATES = 10  # In a row.
_DATES_A_DAY = 4


def _filtered(
    store: RecordStore[Task], filters: ListTasks, changed: Changed, today: date
) -> tuple[Table, list[ColumnElement[bool]]]:
    """To add a filter, give it a column in tables.py and a condition here."""
    tasks = task_tags if filters.tag else task_index
    among = [*changed.ids, *linking_to(store, filters.linked_to)]
    if filters.parent_id:
        among.append(select(task_index.c.id).filter_by(trashed=filters.trashed, parent_id=filters.parent_id))
    where = common_filters(store, tasks, filters.trashed, filters.source_key, filters.query, *among)
    if filters.tag:
        where.append(tasks.c.tag == name_key(filters.tag))
    if filters.project:
        where.append(tasks.c.project == name_key(filters.project))
    if filters.status in ("pending", "in_progress"):  # open and completed use the column `completed`.
        where.append(tasks.c.status == filters.status)
    if filters.priority:
        where.append(tasks.c.priority == PRIORITY_ORDER.index(filters.priority))
    match filters.only:
        case "no_project":
            where.append(tasks.c.project.is_(None))
        case "no_date":
            where.append(tasks.c.due_at == NEVER)
        case "startable":
            where.append(tasks.c.start_day <= today.toordinal())
        case "bills":
            where.append(tasks.c.is_bill)
    return tasks, where


@cache  # Making a statement costs more than running it.
def _by_due_date(tasks: Table) -> SqlQuery:
    query = (
        select(records)
        .join(tasks)
        .where(tasks.c.completed == bindparam("completed"), tasks.c.has_time == bindparam("has_time"))
        .where(tasks.c.due_at <= bindparam("last_due"))
    )
    return ordered(query, tasks.c.due_at, tasks.c.priority, tasks.c.id)


def tasks_with(store: RecordStore[Task], column: str, value: int, *, trashed: bool) -> list[Record[Task]]:
    """All tasks with this value in a column of `task_index`, such as `parent_id`. Open ones come first."""
    return store.records(_by_value(column), value=value, trashed=trashed)


def successor(store: RecordStore[Task], task_id: int) -> Record[Task] | None:
    return next(iter(tasks_with(store, "follows_id", task_id, trashed=False)), None)


@cache
def _by_value(column: str) -> SqlQuery:
    where = task_index.c[column] == bindparam("value"), task_index.c.trashed == bindparam("trashed")
    return select(records).join(task_index).where(*where).order_by(*task_index.c[ORDER])


def coming_dates(
    store: RecordStore[Task], record: Record[Task], now: datetime, zone: ZoneInfo, first: int, last: int
) -> Iterator[When]:
    """Its due date and its later dates between two instants, in order. One that was reopened has only the former."""
    due = record.content.due_in(zone)
    begins, ends = _instants(due, due, zone)
    own = [due] if due and begins <= last and ends >= first else []
    later = (each for each in later_dates(record.content, now, zone, first, last) if each != due)
    if not (following := list(islice(later, 1))) or successor(store, record.id):
        return iter(own)
    return heapq.merge(own, chain(following, later), key=lambda each: instant(each, zone))


def repeating_tasks(service: TaskService, asked: ListComingDates) -> list[TaskRecord]:
    """An hourly task would fill the days, so each task has a few dates for each day at most."""
    store, span = service.store, _instants(asked.first, asked.last, service.zone)
    most = _DATES_A_DAY * max((asked.last - asked.first).days + 1, 0)
    rows: list[TaskRecord] = []
    for record in _repeating(store, task_index, common_filters(store, task_index, trashed=False), span[1]):
        if dates := list(islice(coming_dates(store, record, service.now, service.zone, *span), most)):
            rows.append({**service.view(record), "dates": [each.isoformat() for each in dates]})
    return rows


def _repeating(
    store: RecordStore[Task], tasks: Table, where: list[ColumnElement[bool]], last: int
) -> list[Record[Task]]:
    ids = select(task_index.c.id).filter_by(trashed=False).where(task_index.c.repeats_from <= last + SLACK)
    # With a join, SQLite would start from the filters, and read every task that passes them.
    query = select(records).where(records.c.id.in_(ids), exists().where(tasks.c.id == records.c.id, *where))
    return [store.record(row) for row in store.connection.execute(query)]


class TaskListing:
    def __init__(
        self, store: RecordStore[Task], filters: ListTasks, changed: Changed, now: datetime, zone: ZoneInfo
    ) -> None:
        self._store = store
        self._filters = filters
        self._now = now
        self._zone = zone
        self._with_more_dates: set[int] = set()
        self._from, self._to = read_range(("due_from", "due_to"), filters.due_from, filters.due_to, now)
        self._first, self._last = _instants(self._from, self._to, zone)
        if self._last < self._first:
            read_as = _spoken_bounds("due", self._from, self._to)
            raise invalid(f"due_to is before due_from:{read_as}. Give the earlier date as due_from.", "due_to")
        self._table, self._where = _filtered(store, filters, changed, now.date())
        self._by_coming_dates = bool(self._from) and not (filters.overdue or filters.trashed)
        others = [self._table.c.repeats_from.is_(None)] if self._by_coming_dates else []
        self._query = _by_due_date(self._table).where(*self._where, *others)
        self._done_from, self._done_to = _completed_bounds(filters, now)
        self._only_open = filters.overdue or filters.only == "startable"
        if (self._done_from or self._done_to) and (self._only_open or filters.status not in (None, "completed")):
            text = "completed_from and completed_to find completed tasks, but another filter wants open ones."
            raise invalid(text, "status")

    def window(self) -> str:
        """The date bounds as they were read, for a message."""
        return _spoken_bounds("due", self._from, self._to) + _spoken_bounds("completed", self._done_from, self._done_to)

    def tasks(self, start: SortKey | None) -> Iterator[tuple[SortKey, Record[Task]]]:
        found = self._latest_completed(start) if self._done_from or self._done_to else self._soonest_due(start)
        return (each for each in found if self._matches(each[1].content))

    def with_dates(self, record: Record[Task], row: TaskRecord) -> TaskRecord:
        if self._by_coming_dates and record.content.repeat and not record.content.completed:
            dates = self._dates(record)
            row["dates"] = [each.isoformat() for each in islice(dates, MOST_DATES)]
            if next(dates, None):
                self._with_more_dates.add(record.id)
        return row

    def about_more_dates(self, page: list[TaskRecord]) -> str:
        """For a message: the rows whose `dates` leave some out."""
        ids = [str(each["id"]) for each in page if each["id"] in self._with_more_dates]
        return f" More dates follow for task{'s' * (len(ids) > 1)} {', '.join(ids)}." if ids else ""

    def _matches(self, task: Task) -> bool:
        """The filters that the indexes cannot settle."""
        if self._filters.query and not contains_words(self._filters.query, task.searched_text()):
            return False
        return self._filters.only != "startable" or not is_blocked(self._store, task)

    def _dates(self, record: Record[Task]) -> Iterator[When]:
        return coming_dates(self._store, record, self._now, self._zone, self._first, self._last)

    def _coming(self, start: SortKey) -> list[tuple[SortKey, Record[Task]]]:
        """The open repeating tasks, each placed by its first date in the window."""
        found: list[tuple[SortKey, Record[Task]]] = []
        for record in _repeating(self._store, self._table, self._where, self._last):
            if first := next(self._dates(record), None):
                key = _instants(first, first, self._zone)[1], PRIORITY_ORDER.index(record.content.priority), record.id
                found += [((0, *key), record)] if key >= start else []
        return sorted(found, key=itemgetter(0))

    def _soonest_due(self, start: SortKey | None) -> Iterator[tuple[SortKey, Record[Task]]]:
        status = self._filters.status
        for completed in [False, True] if status is None else [status == "completed"]:
            if (completed and self._only_open) or (start and start[0] > completed):
                continue
            resume = start[1:] if start and start[0] == completed else (self._first, 0, 0)
            # When a whole day ends depends on the reader's zone, so no index can order days among times.
            days, times = (self._read(completed, has_time, resume) for has_time in (False, True))
            coming = self._coming(resume) if self._by_coming_dates and not completed else []
            yield from heapq.merge(days, times, coming, key=itemgetter(0))

    def _latest_completed(self, start: SortKey | None) -> Iterator[tuple[SortKey, Record[Task]]]:
        tasks = self._table
        earliest, latest = _instants(self._done_from, self._done_to, self._zone)
        query = select(records).join(tasks).where(*self._where, tasks.c.completed_at >= earliest)
        query = ordered(query, tasks.c.completed_at, tasks.c.id, descending=True)
        for key, record in read(self._store, query, start[:2] if start else (latest, LARGEST_INTEGER)):
            if not (self._from or self._to) or self._is_due_in_range(record.content):
                yield (*key, 0, 0), record

    def _is_due_in_range(self, task: Task) -> bool:
        due = task.due_in(self._zone)
        first, last = _instants(due, due, self._zone)
        return due is not None and first <= self._last and last >= self._first

    def _read(self, completed: bool, has_time: bool, start: SortKey) -> Iterator[tuple[SortKey, Record[Task]]]:
        def as_due_at(seconds: int) -> int:
            return seconds if has_time or abs(seconds) >= NEVER else floating(seconds, self._zone)

        last = as_due_at(self._last)
        if self._to and not has_time:
            last += DAY_SECONDS - 1 - last % DAY_SECONDS  # A whole day counts if any of it is in range.
        if self._from:
            last = min(last, NEVER - 1)
        if self._filters.overdue:
            last = min(last, as_due_at(int(self._now.timestamp())) - 1)
        first = (as_due_at(start[0]), *start[1:])
        rows = read(self._store, self._query, first, completed=completed, has_time=has_time, last_due=last)
        for (due, priority, task_id), record in rows:
            if not has_time and due != NEVER:
                due = instant(at(due + 1, UTC).date(), self._zone) - 1  # The day's last second for this reader.
            yield (int(completed), due, priority, task_id), record


def _instants(first: When | None, last: When | None, zone: ZoneInfo) -> tuple[int, int]:
    """The first and the last second within two bounds."""
    end = NEVER if last is None else instant(last, zone) if is_timed(last) else instant(last + DAY, zone) - 1
    return instant(first, zone) if first else -NEVER, end


def _completed_bounds(filters: ListTasks, now: datetime) -> tuple[When | None, When | None]:
    """They look back, so `monday` is the latest one."""
    assert now.tzinfo
    since = filters.completed_from and read_since("completed_from", filters.completed_from, now)
    first = (since.isoformat() if since.time() != time() else str(since.date())) if since else None
    bounds = read_range(("completed_from", "completed_to"), first, filters.completed_to, now)
    if filters.completed_to and bounds[1] and day_of(bounds[1]) > now.date():
        bounds = bounds[0], _latest_end(filters.completed_to, bounds[0], now) or bounds[1]
    if bounds[0] and bounds[1] and day_of(bounds[1]) < day_of(bounds[0]):
        read_as = _spoken_bounds("completed", *bounds)
        raise invalid(f"completed_to is before completed_from:{read_as}. Give the earlier date first.", "completed_to")
    return bounds


def _latest_end(text: str, first: When | None, now: datetime) -> When | None:
    """For words that come round again, such as `friday`: the last time that they did, unless that is before `first`."""
    names = "completed_to", "completed_to"
    began, ahead = read_since(names[0], text, now), read_range(names, text, None, now)[0]
    if ahead is None or began.date() >= day_of(ahead) or (first and began.date() < day_of(first)):
        return None
    return read_range(names, None, text, began)[1]


def _spoken_bounds(verb: str, first: When | None, last: When | None) -> str:
    bounds = [f"{word} {spoken(bound)}" for word, bound in (("from", first), ("to", last)) if bound]
    return f" {verb} {' '.join(bounds)}" if bounds else ""

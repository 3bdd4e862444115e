"""`waits_for` over time: which round of a repeating task is waited for, and warnings of tasks that are out of order."""

from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from datetime import UTC, date, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, select

from dayloom_errors import DayloomError, named
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import records
from dayloom_tasks.listing import successor
from dayloom_tasks.models import Task, TaskService
from dayloom_tasks.tables import SLACK, task_index
from dayloom_tasks.waits import check_no_cycle, stored_waits
from dayloom_time.moments import NEVER, day_of, instant, is_timed


def with_next_waits(service: TaskService, earlier: Task, task: Task, task_id: int | None = None) -> Task:
    """`task` is the round after `earlier`. Where both wait for one that is done, it waits for that one's successor.

    A successor that is due after it belongs to a later round, unless the two were as far out of order before.
    """

    def this_round(other_id: int) -> int:
        other = service.store.find(other_id)
        if not other or other_id not in (earlier.waits_for or ()):
            return other_id
        lag = max(_day(other.content, service.zone) - _day(earlier, service.zone), timedelta())
        seen = set()  # An imported file can make a ring of successors.
        while other.content.completed and other.id not in seen and (following := successor(service.store, other.id)):
            if _day(following.content, service.zone) - _day(task, service.zone) > lag:
                break
            seen.add(other.id)
            other = following
        return other.id

    waits_for = task.waits_for and tuple(dict.fromkeys(map(this_round, task.waits_for)))
    with suppress(DayloomError):  # It keeps its waits if the new ones would make a cycle.
        if task_id:
            check_no_cycle(task_id, waits_for, stored_waits(service.store))
        return task.with_changes(waits_for=waits_for)
    return task


def hand_on_waits(service: TaskService, done: Record[Task]) -> str:
    """For tasks that began their next round before this one was done. Says so, for a message."""
    said = ""
    repeating = select(task_index.c.id).filter_by(trashed=False).where(task_index.c.repeats_from.is_not(None))
    for waiter in _waiters(service, {done.id}, records.c.id.in_(repeating)):
        if earlier := waiter.content.follows_id and service.store.find(waiter.content.follows_id):
            task = with_next_waits(service, earlier.content, waiter.content, waiter.id)
            joined = service.synced_with(task)
            if not (waiter.has_content(task) or (joined and joined.read_only)):
                service.save(waiter, task)
                said += "; " + named("task", waiter.id, task.title) + " now waits for the next one"
    return said


def warn_of_order(service: TaskService, written: Sequence[tuple[Task | None, Record[Task]]]) -> None:
    """Only of what this call has put out of order. Each pair is a task before and after it."""
    moved: dict[int, tuple[Task, Record[Task]]] = {}
    for before, after in written:
        task = after.content
        is_moved = not before or before.due_in(service.zone) != task.due_in(service.zone)
        for other in map(service.store.find, task.waits_for or ()):
            if not other or other.trashed or other.content.completed:
                continue
            if not task.completed and (not before or is_moved or other.id not in (before.waits_for or ())):
                _warn_if_early(service, after, other)
            elif task.completed and not (before and before.completed):
                name = named("task", other.id, other.content.title)
                service.warn(service.subject(after) + " was waiting for " + name + ", which is still open.")
        if before and is_moved and task.due and not task.completed:
            moved[after.id] = before, after
    if moved:
        _warn_of_passed_waiters(service, moved)


def _warn_of_passed_waiters(service: TaskService, moved: Mapping[int, tuple[Task, Record[Task]]]) -> None:
    """One search serves all the moved tasks, since it reads every open task between their old and new dates."""

    def due_at(task: Task) -> int:
        return instant(due, UTC) if (due := task.due_in(UTC)) else -NEVER

    since = min(due_at(before) for before, _ in moved.values()) - SLACK
    passed = task_index.c.due_at.between(since, max(due_at(after.content) for _, after in moved.values()) + SLACK)
    ids = select(task_index.c.id).filter_by(trashed=False, completed=False)
    ids = ids.where(task_index.c.has_time.in_((False, True)), passed)  # Naming has_time lets the index serve.
    for waiter in _waiters(service, moved.keys(), records.c.id.in_(ids)):
        for before, after in (moved[each] for each in waiter.content.waits_for or () if each in moved):
            if not _is_early(waiter.content, before, service.zone):
                _warn_if_early(service, waiter, after)


def _warn_if_early(service: TaskService, waiter: Record[Task], other: Record[Task]) -> None:
    if _is_early(waiter.content, other.content, service.zone):
        name = named("task", other.id, other.content.title)
        service.warn(service.subject(waiter) + " is due before " + name + ", which it waits for.")


def _is_early(waiter: Task, other: Task, zone: ZoneInfo) -> bool:
    own, others = waiter.due_in(zone), other.due_in(zone)
    if not (own and others):
        return False
    return own < others if is_timed(own) and is_timed(others) else day_of(own) < day_of(others)


def _waiters(service: TaskService, task_ids: Set[int], among: ColumnElement[bool]) -> list[Record[Task]]:
    store = service.store
    rows = store.connection.execute(select(records).where(among, records.c.content.contains('"waits_for":')))
    found = (store.record(row) for row in rows if row.id not in store.hidden)
    return [each for each in found if not task_ids.isdisjoint(each.content.waits_for or ())]


def _day(task: Task, zone: ZoneInfo) -> date:
    return day_of(task.due_in(zone) or date.min)

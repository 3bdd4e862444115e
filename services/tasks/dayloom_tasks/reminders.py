"""When tasks remind."""

from collections.abc import Iterable, Iterator

from sqlalchemy import select

from dayloom_contract.reminders import CAUGHT_UP_SECONDS
from dayloom_contract.source_keys import PREP
from dayloom_records.reminders import Occasion, Span
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import records
from dayloom_tasks.listing import coming_dates
from dayloom_tasks.models import Task, TaskService
from dayloom_tasks.tables import SLACK, task_index
from dayloom_time.moments import NEVER, When, at, day_of, instant, is_timed, spoken, spoken_time
from dayloom_time.reminders import SILENT, counted_from


def candidates(service: TaskService, span: Span) -> Iterator[Record[Task]]:
    index, store = task_index.c, service.store
    latest = span.until + SLACK + index.longest_reminder * 60
    near = index.due_at.between(span.after - SLACK, NEVER - 1), index.due_at <= latest
    due = select(index.id).filter_by(trashed=False, completed=False).where(index.has_time.in_([False, True]), *near)
    ids = due.union(select(index.id).filter_by(trashed=False).where(index.repeats_from <= latest))
    return map(store.record, store.connection.execute(select(records).where(records.c.id.in_(ids))).all())


def occasions(service: TaskService, record: Record[Task], span: Span) -> Iterator[Occasion]:
    """A repeating task reminds on its later dates too, so that one missed tick does not silence it."""
    task, zone = record.content, service.zone
    if not (minutes := _minutes(record)):
        return
    dates: Iterable[When | None] = [task.due_in(zone)]
    if task.repeat and task.mode != "after_completion":
        dates = coming_dates(service.store, record, service.now, zone, span.after, span.until + max(minutes) * 60)
    for due in filter(None, dates):
        start, told = instant(counted_from(due), zone), (due.isoformat(), task.title, task.amount or "")
        yield Occasion(start, minutes, not task.remind_minutes, start + CAUGHT_UP_SECONDS, *told)


def when_it_reminds(service: TaskService, record: Record[Task]) -> str:
    """A sentence for a write's message, or nothing. If all its reminders have passed, one comes when it is due."""
    due, minutes = record.content.due_in(service.zone), _minutes(record)
    if not (due and minutes):
        return ""
    start, now = instant(counted_from(due), service.zone), instant(service.now, service.zone)
    times = sorted(start - each * 60 for each in minutes if start - each * 60 >= now) or [start] * (start >= now)
    moments = [at(each, service.zone) for each in times]
    on_its_day = all(each.date() == day_of(due) for each in moments)
    words = [f"at {spoken_time(each)}" if on_its_day else f"on {spoken(each)}" for each in moments]
    return f" The reminder comes {' and '.join(words)}." if words else ""


def _minutes(record: Record[Task]) -> tuple[int, ...]:
    """A task with a time reminds at that time. A meeting's prep task does not, since the meeting reminds."""
    task = record.content
    if not task.due or task.completed or SILENT in task.remind_minutes:
        return ()
    takes_default = is_timed(task.due) and not (record.source_key or "").startswith(PREP)
    return task.remind_minutes or ((0,) if takes_default else ())

"""Tasks as a server's items. A project is a collection, and a subtask with no project is in its parent's."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, date
from zoneinfo import ZoneInfo

from sqlalchemy import select

from dayloom_errors import DayloomError, not_found, quoted
from dayloom_ical.components import Component
from dayloom_ical.resources import Resource, by_name, with_properties
from dayloom_ical.times import TimeReader
from dayloom_ical.writer import TimeWriter
from dayloom_records.service import UndoFields
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.queries import SqlQuery
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import name_key
from dayloom_records.sync import matching
from dayloom_records.sync.format import Field, Remote, SyncFormat, comparable_lines
from dayloom_records.sync.kind import Pulled
from dayloom_records.transfer.items import given_uid, original_uid
from dayloom_tasks.editing import repeating, with_lead_days
from dayloom_tasks.formats.cells import WITHDRAWN, normalized
from dayloom_tasks.formats.occurrences import is_open, listed, status_of
from dayloom_tasks.formats.synced_series import continue_series
from dayloom_tasks.formats.task_row import task_of
from dayloom_tasks.formats.vtodo import ANCHOR, COUNT_USED, PAST_RULE, dependencies, todo_lines, todo_row, waiting_for
from dayloom_tasks.listing import tasks_with
from dayloom_tasks.models import Task
from dayloom_tasks.projects import project_of
from dayloom_tasks.series import SERIES, Series
from dayloom_tasks.service import Tasks
from dayloom_tasks.subtasks import check_parent
from dayloom_tasks.tables import task_index
from dayloom_tasks.waits import check_no_cycle, stored_waits
from dayloom_time.moments import day_of, wall_in
from dayloom_time.rules import parse_rule
from dayloom_time.words import Warn

# iCalendar has no property for these. Some apps drop Dayloom's own, so a missing one erases nothing.
_OWN = ("amount", "duration_minutes", "calendar_visible")
_AS_THEY_ARE = ("title", "status", "priority", "start_date", "parent_id", *_OWN)
_STORED_WITH = {"status": ("completed_at",), "due": ("timezone",), "repeat_mode": ("mode_chosen",)}
_NAMES = {  # What a person calls each field. The others are called as they are stored.
    "due": "due date",
    "start_date": "start date",
    "parent_id": "parent",
    "waits_for": "list of what it waits for",
    "remind_minutes": "reminders",
    "duration_minutes": "duration",
    "calendar_visible": "visibility on the calendar",
    "repeat": "repetition",
    "repeat_mode": "choice of the next date",
}
_NOT_READ = ("project", "links")
_DATES = ("DTSTART", "DUE", "DURATION", "X-DAYLOOM-START-DATE", "RRULE", "EXDATE", "RDATE")
_TEXTS = ("SUMMARY", "DESCRIPTION")


class TaskFormat(SyncFormat[Task]):
    component = "VTODO"
    collection_noun = "project"
    time_field = ("due",)
    service: Tasks

    def is_taken(self, name: str) -> bool:
        joined = (name_key(each.key) for each in self.service.joined)
        return name_key(name) in joined or bool(self.service.store.connection.scalar(self._in_project(name).limit(1)))

    def existing_key(self, name: str) -> str:
        if task_id := self.service.store.connection.scalar(self._in_project(name).limit(1)):
            return self.service.load(task_id).content.project or name
        raise not_found(f"There is no project {quoted(name)}. Add a task to it first, or check its spelling.")

    def name_of(self, key: str) -> str:
        return key

    def members(self, key: str) -> SqlQuery:
        return self.with_dependents(self._in_project(key))

    def with_dependents(self, ids: SqlQuery) -> SqlQuery:
        family = ids.cte(recursive=True)
        children = select(task_index.c.id).filter_by(trashed=False, project=None)
        return select(family.union(children.where(task_index.c.parent_id == family.c[0])).c[0])

    def _in_project(self, name: str) -> SqlQuery:
        return select(task_index.c.id).filter_by(trashed=False, project=name_key(name))

    def filed(self, content: Task, key: str) -> Task:
        return content.with_changes(project=key)

    def read(self, resource: Resource, times: TimeReader, joined: Joined, warn: Warn) -> Remote[Task]:
        todos = [each.parse() for each in resource.components]
        main = todos[_main_of(todos)]
        main.properties.pop(ANCHOR, None)  # An app that moves the due date would leave it behind.
        overrides = [each for each in todos if each.first("RECURRENCE-ID") and not main.first("RECURRENCE-ID")]
        row = todo_row(main, overrides, "the server", times, warn)
        row.texts = {name: text for name, text in row.texts.items() if name not in _NOT_READ}
        task = task_of(row, self.service.now, self.service.zone, warn)
        parent, lacks_parent = self._related(row.get("parent"), joined)
        others = {uid: self._related(uid, joined)[0] for uid in dependencies(main).values()}
        task = waiting_for(task, {uid: each.id for uid, each in others.items() if each})
        lacks_parent = lacks_parent or None in others.values()  # Either way, it is read again when more have come.
        task = task.with_changes(project=joined.key, parent_id=parent and parent.id)
        return Remote(task, cancelled=normalized(row.get("status")) in WITHDRAWN, lacks_parent=lacks_parent)

    def _related(self, uid: str, joined: Joined) -> tuple[Record[Task] | None, bool]:
        """The task that an item names, and whether the collection lacks it."""
        found = [each for each in matching.namesakes(self.service, given_uid(uid)) if not each.trashed] if uid else []
        own = next((each for each in found if matching.is_in(self.service, each, joined)), None)
        return own or next(iter(found), None), bool(uid and not own)

    def fields(self, content: Task) -> UndoFields:
        values = {name: getattr(content, name) for name in _AS_THEY_ARE} | {
            "description": (content.description or "").replace("\r\n", "\n").strip(),
            "due": content.due_in(UTC),
            "repeat": content.repeat and content.repeat.rule,
            "repeat_mode": content.chosen_mode,
            "waits_for": sorted(content.waits_for or ()),
            "tags": sorted(content.tags),
            "remind_minutes": sorted(content.remind_minutes),
            "ical": comparable_lines(content.ical),
        }
        return {(name,): value for name, value in values.items()}

    def field_name(self, field: Field) -> str | None:
        return None if field == ("ical",) else _NAMES.get(field[0], field[0])

    def base_of_merge(self, base: Task, remote: Task, agreed: Task) -> Task:
        """What was agreed of other tasks counts, since an item's parent or what it waits for may have come after it."""
        missing = {name: value for name in _OWN if (value := getattr(remote, name)) == Task.model_fields[name].default}
        unmatched = [line for line in dependencies(Component(agreed.ical or ())) if line not in (base.ical or ())]
        related = {
            "parent_id": agreed.parent_id,
            "waits_for": agreed.waits_for,
            "ical": (*unmatched, *(base.ical or ())),
        }
        return base.with_changes(**missing, **related).with_mode(remote.chosen_mode and base.chosen_mode)

    def taking(self, content: Task, other: Task, fields: Collection[Field]) -> Task:
        names = {each for (name,) in fields for each in (name, *_STORED_WITH.get(name, ()))}
        if content.completed and other.repeat and not other.completed and "status" not in names:
            names -= {"due", "timezone", "start_date"}  # The other app has moved on to a date that is not done.
        task = content.with_changes(**{name: getattr(other, name) for name in names})
        if not (task.due and task.repeat):
            return task.with_changes(repeat=None)
        if names & {"due", "repeat"} and not task.completed:  # To other apps, a rule counts from the due date.
            is_theirs = other.repeat and parse_rule(other.repeat.rule).pattern == parse_rule(task.repeat.rule).pattern
            if is_theirs and other.repeat and other.repeat.first != other.due == task.due:  # Unless they say otherwise.
                return task.with_changes(repeat=other.repeat)
            anew = task.with_changes(repeat=None) if "repeat" in names else task
            with suppress(DayloomError):  # Unless the rule has ended by then.
                return repeating(anew, task.repeat.rule, ZoneInfo(task.repeat.timezone))
            return task.with_changes(repeat=None)
        return with_lead_days(task) if "start_date" in names else task

    def components(self, content: Task, parts: Collection[str], zones: TimeWriter) -> dict[str, list[str]]:
        parent = self.service.store.find(content.parent_id) if content.parent_id else None
        others = filter(None, map(self.service.store.find, content.waits_for or ()))
        entry = {
            **dict.fromkeys(("project", "recurrence_anchor", "follows_uid", "default_repeat_mode")),
            "parent_uid": parent and original_uid(parent.uid),
            "waits_for_uids": [original_uid(each.uid) for each in others],
            "amount": content.amount,
            "duration_minutes": content.duration_minutes,
            "repeat_mode": content.chosen_mode,
        }
        series = Series.of(content.ical)
        has_details = not content.completed and (series.usual or series.own)  # The standard's lines say the rest.
        unsent = (COUNT_USED, PAST_RULE, *(() if has_details else (SERIES,)))
        lines = todo_lines(content.with_changes(links=()), entry, zones)
        return {"": [line for line in lines if not line.startswith(unsent)]}

    def parts_of(self, resource: Resource, times: TimeReader, content: Task) -> Sequence[str | None]:
        main = _main_of([each.parse() for each in resource.components])
        return ["" if index == main else None for index in range(len(resource.components))]

    def after_writing(self, resource: Resource, times: TimeReader, old: list[str], new: list[str]) -> None:
        """An item's own dates may lie before the open one. So a change to the dates writes all of them anew."""
        was, now = by_name(old), by_name(new)
        changed = {name: now.get(name, []) for name in (*_DATES, *_TEXTS, "STATUS") if was.get(name) != now.get(name)}
        main, *overrides = sorted(resource.components, key=lambda each: bool(each.peek("RECURRENCE-ID")))
        if main.peek("RECURRENCE-ID") or not (overrides or "RRULE" in was):
            return
        if changed.keys() & {*_DATES, *(("STATUS",) if overrides else ())}:
            names = (*_DATES, *((*_TEXTS, "STATUS", "COMPLETED", SERIES) if overrides else ()))
            main.lines = with_properties(main.lines, {name: now.get(name, []) for name in names})
            resource.components = [main, *(each for each in overrides if _is_history(each.parse(), new, times))]
            return
        for each in overrides:  # An app shows a changed date with its own copy of the texts.
            own, before = each.parse(), Component(old)
            copied = {name: lines for name, lines in changed.items() if own.text(name) == before.text(name)}
            each.lines = with_properties(each.lines, copied) if is_open(own) else each.lines

    def before_saving(self, record: Record[Task] | None, content: Task, warn: Warn) -> Task:
        try:
            check_no_cycle(record.id if record else 0, content.waits_for, stored_waits(self.service.store))
        except DayloomError as error:
            warn(f"What it waits for was not taken. {error.plain}")
            content = content.with_changes(waits_for=record and record.content.waits_for)
        try:
            check_parent(self.service, content.parent_id, record.id if record else None)
        except DayloomError:
            warn("It has no parent here, since that task is in the trash, or is one of its own subtasks.")
            return content.with_changes(parent_id=None, project=project_of(self.service, content))
        return content

    def after_saving(self, joined: Joined, saved: Sequence[Pulled[Task]]) -> None:
        for _, record, _ in saved:
            for subtask in (
                tasks_with(self.service.store, "parent_id", record.id, trashed=False) if record.trashed else ()
            ):
                project = subtask.content.project or joined.key
                self.service.save(subtask, subtask.content.with_changes(parent_id=None, project=project))
        continue_series(self.service, joined.key, saved)


def _main_of(todos: list[Component]) -> int:
    """The series itself. In an item that has only single dates, the first that is open."""
    ranks = [(bool(each.first("RECURRENCE-ID")), not is_open(each)) for each in todos]
    return ranks.index(min(ranks))


def _is_history(override: Component, lines: list[str], times: TimeReader) -> bool:
    """Whether it is a date that was done, and is not open again in the task that these lines describe."""
    task = Component(lines)
    if status_of(override) != "COMPLETED" or not task.first("RRULE"):
        return status_of(override) == "COMPLETED"

    def days(source: Component, name: str) -> list[date]:
        return [day_of(wall_in(each, times.local)) for each in listed(source, name, times, lambda _: None)]

    own = days(override, "RECURRENCE-ID")
    return own < days(task, "DTSTART") or own[0] in days(task, "EXDATE")


FORMAT = TaskFormat

"""The task tools, each in one transaction."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, cast

from sqlalchemy import Column

from dayloom_contract import tasks
from dayloom_contract.results import Json, WriteResult, counted
from dayloom_contract.tools import NAME_LIMIT, Updating, trimmed, unless_asked
from dayloom_errors import DayloomError, Wording, as_written, conflict, for_model, quoted
from dayloom_records.journal import write_of, writes
from dayloom_records.journal.undo_argument import undo_change
from dayloom_records.listings.changes import Changed
from dayloom_records.listings.labels import Names, labels_in, name_the_nearest, records_labelled, renamed
from dayloom_records.listings.paging import Pager
from dayloom_records.service import Service, changed_fields
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import Draft
from dayloom_records.storage.tables import DELETED_WITH_PARENT, versions
from dayloom_tasks import completion, projects, series_warnings
from dayloom_tasks.batches import brief_rows, for_each_task, with_others
from dayloom_tasks.editing import checked_task, edited, with_status
from dayloom_tasks.listing import KEY_SIZE, TaskListing, successor, tasks_with
from dayloom_tasks.models import Task
from dayloom_tasks.next_round import check_no_other_next, check_series_has_room
from dayloom_tasks.reminders import when_it_reminds
from dayloom_tasks.subtasks import check_parent, descendants, follow_parent
from dayloom_tasks.tables import task_index, task_tags
from dayloom_tasks.wait_order import warn_of_order
from dayloom_tasks.waits import check_new_waits, check_restored_waits, check_undone_waits, is_blocked
from dayloom_time.moments import at, spoken
from dayloom_time.phrases import warn_if_past
from dayloom_wording.merge import Merger, merged_items

MOST_SUBTASKS = 100
_LABELS: dict[str, tuple[Column[Any], Names[Task]]] = {
    "project": (task_index.c.project, lambda task: [task.project]),
    "tag": (task_tags.c.tag, lambda task: task.tags),
}


class Tasks(Service[Task, tasks.TaskRecord]):
    noun = "task"
    content_type = Task
    checked = staticmethod(checked_task)
    floated = staticmethod(Task.floated)
    undone_together = (("due", "timezone"), ("status", "completed_at"), ("repeat_mode", "mode_chosen"))
    mergers: ClassVar[Mapping[str, Merger]] = {
        **Service.mergers,
        "waits_for": lambda base, ours, theirs: merged_items(base or (), ours or (), theirs or ()) or None,
    }

    def create_task(self, arguments: tasks.CreateTask) -> tasks.TaskWritten:
        titles = [trimmed("also_titles", each, in_list=True) for each in arguments.also_titles]

        def build() -> Task:
            task = edited(Task(title=""), arguments, (), self.now, self.asked_in, self.warn)
            check_parent(self, task.parent_id, None, is_chosen=True)
            check_new_waits(self, None, None, task)
            if (due := task.due_in(self.zone)) and not (task.repeat or task.completed):
                warn_if_past(arguments.due_date or "", due, self.now, self.warn)
            self._warn_if_it_cannot_remind(arguments, task)
            return task

        result = cast(tasks.TaskWritten, self.create(arguments, build))
        if not (result["created"] or titles):
            return result
        first = self.load(result["data"]["id"])
        if not result["created"]:
            return with_others(self, [result], self._created_with(first)[: len(titles)])
        warn_of_order(self, [(None, first)])
        others = [self.add([Draft(first.content.with_changes(title=each))])[0] for each in titles]
        results = [cast(tasks.TaskWritten, {**result, **self._created(each)}) for each in (first, *others)]
        return with_others(self, results, [each.id for each in others]) if others else results[0]

    def _created(self, record: Record[Task]) -> Json:
        """A repeating task that is created as completed gets its successor too."""
        message = "Created " + self.describe(record) + self._waiting(record.content)
        if not record.content.completed:
            return {"message": message + "." + when_it_reminds(self, record) + _if_hidden(record.content)}
        return {"message": message + completion.carry_on(self, record), "next": completion.next_row(self, record)}

    def _created_with(self, first: Record[Task]) -> list[int]:
        """The other tasks of the call that made it."""
        made = write_of(self.store, replace(first, version=1))
        same_call = versions.c.change_id == made.change_id, versions.c.part_of == made.part_of, versions.c.version == 1
        return [each.record_id for each in reversed(writes(self.store, *same_call)) if each.record_id != first.id]

    def get_task(self, arguments: tasks.GetTask) -> tasks.TaskFound:
        record = self.load_version(arguments.task_id, arguments.version)
        subtasks = tasks_with(self.store, "parent_id", record.id, trashed=False)
        rows = brief_rows(self, subtasks[:MOST_SUBTASKS])
        if len(subtasks) > MOST_SUBTASKS:
            self.warn(
                f"It has {len(subtasks):,} subtasks."
                + for_model(f" list_tasks with parent_id={record.id} gives them all.")
            )
        return cast(tasks.TaskFound, {**self.result("Found", record), "subtasks": rows})

    def list_tasks(self, arguments: tasks.ListTasks) -> tasks.TaskList:
        window = ("due_from", "due_to", "completed_from", "completed_to", "labels")
        pager = Pager(arguments, self.now, key_size=KEY_SIZE, window=window)
        changed = Changed(self, pager.filters, pager.began)
        listing = TaskListing(self.store, pager.filters, changed, pager.began, self.zone)
        found = listing.tasks(pager.start)
        items = ((key, listing.with_dates(each, changed.with_changes(self.view(each)))) for key, each in found)
        labels = {
            f"{kind}s": labels_in(self.store, column, names, ~column.table.c.completed)
            for kind, (column, names) in _LABELS.items()
            if arguments.labels
        }
        result = cast(tasks.TaskList, pager.result(items, self, listing.window(), **labels))
        result["message"] += changed.about_the_trash() + listing.about_more_dates(result["data"])
        for kind, (column, names) in _LABELS.items() if not (result["data"] or pager.filters.trashed) else ():
            if name := getattr(pager.filters, kind):
                name_the_nearest(cast(Json, result), self.store, column, names, name)
        return result

    def update_task(self, arguments: tasks.UpdateTask) -> WriteResult[tasks.TaskRecord]:
        arguments.check()
        if arguments.undo:
            return undo_change(self, arguments.task_id, arguments)
        if arguments.restore_version:
            return self.restore(arguments.task_id, arguments)
        return for_each_task(self, arguments, partial(self._update, arguments))

    def _update(self, arguments: tasks.UpdateTask, before: Record[Task]) -> WriteResult[tasks.TaskRecord]:
        self.check_not_cut(arguments, "description", before.content.description)
        task = edited(before.content, arguments, arguments.clear, self.now, self.asked_in, self.warn)
        check_parent(self, arguments.parent_id, before.id, is_chosen=task.parent_id != before.content.parent_id)
        check_new_waits(self, before.id, before.content, task)
        self._warn_if_it_cannot_remind(arguments, task)
        if arguments.status == "completed":
            return completion.complete(self, before, task)
        self.warnings += series_warnings.date_changed(before.content, task, self.now, self.zone)
        return self._updated(before, self.save(before, task), "Updated")

    def restore(self, record_id: int, arguments: Updating) -> WriteResult[tasks.TaskRecord]:
        before = self.load_even_if_trashed(record_id)
        super().restore(record_id, arguments)
        return self._updated(before, self.load(record_id), "Restored")

    def _updated(self, before: Record[Task], after: Record[Task], verb: str) -> WriteResult[tasks.TaskRecord]:
        subtasks = "" if before.trashed else follow_parent(self, before, after)
        if before.content.completed and not after.content.completed and (later := successor(self.store, after.id)):
            self.warn("Its series has gone on, with " + self.describe(later) + ", which stays as it is.")
        result = self.update_result(before, after, verb)
        if diff := result["diff"]:
            waiting = self._waiting(after.content) if "waits_for" in diff else ""
            result["message"] = f"{verb} " + self.describe(after) + changed_fields(diff) + waiting + subtasks + "."
            if diff.keys() & {"due_date", "remind_minutes", "completed_at"}:
                result["message"] += when_it_reminds(self, after)
            if "calendar_visible" in diff:
                result["message"] += _if_hidden(after.content)
        return result

    def _waiting(self, task: Task) -> str:
        """For a person's message. A model has the ids in the row."""
        titles = [as_written(each.content.title) for each in map(self.store.find, task.waits_for or ()) if each]
        return Wording("", f"; it waits for {' and '.join(titles)}") if titles else ""

    def complete_task(self, arguments: tasks.CompleteTask) -> tasks.TaskWritten:
        def complete(before: Record[Task]) -> tasks.TaskWritten:
            return completion.complete(self, before, with_status(before.content, "completed", self.now))

        return for_each_task(self, arguments, partial(completion.skip, self) if arguments.skip else complete)

    def delete_task(self, arguments: tasks.DeleteTask) -> WriteResult[bool]:
        def delete(before: Record[Task]) -> WriteResult[bool]:
            has_next = successor(self.store, before.id)
            if not (before.content.completed or has_next) and completion.next_of(self, before.content):
                self.warn(series_warnings.DELETED)
            return self.trash(before)

        return for_each_task(self, arguments, delete)

    def trash(self, before: Record[Task], also: str = "") -> WriteResult[bool]:
        subtasks = descendants(self, before, trashed=False)
        for subtask in subtasks:
            self.store.save(subtask, subtask.content, DELETED_WITH_PARENT, trashed=True)
        return super().trash(before, f", and {counted(len(subtasks), 'subtask')}" if subtasks else "")

    def save_restored(self, record: Record[Task], content: Task) -> Record[Task]:
        check_parent(self, content.parent_id, record.id)
        check_restored_waits(self.store, record, content)
        subtasks = descendants(self, record, trashed=True) if record.trashed else []
        restored = [*((each, each.content) for each in subtasks), (record, content)]
        rejoining = projects.rejoining(self, restored)
        if record.trashed:
            check_parent(self, record.content.parent_id, None)  # Undoing this restore needs its present parent.
            check_series_has_room(self, record, content)
        for each, wanted in restored:
            saved = super().save_restored(each, rejoining.get(each.id, wanted))
        return saved

    def check_undone(self, record: Record[Task]) -> None:
        super().check_undone(record)
        task, store = record.content, self.store.with_hidden()
        check_undone_waits(store, record)
        if not record.trashed:
            check_parent(self, task.parent_id, record.id)
            if task.follows_id:
                check_no_other_next(self, task.follows_id, record.id)
                if (left := store.find_version(record, record.version - 1)) and left.trashed:
                    check_series_has_room(self, left, task)
        elif subtasks := tasks_with(self.store, "parent_id", record.id, trashed=False):
            by = f", added by {author}" if (author := subtasks[0].created_by) else ""
            raise conflict(
                f"It has the subtask {quoted(subtasks[0].content.title).plain}{by}, so it stays out of the trash."
            )
        elif tasks_with(store, "parent_id", record.id, trashed=False):
            raise conflict("It has a subtask that this client may not see, so it stays out of the trash.")

    def scopes(self, content: Task) -> list[str]:
        return [project] if (project := projects.project_of(self, content)) else []

    def synced_with(self, content: Task) -> Joined | None:
        may_be = (content.project or content.parent_id) and self.joined
        return projects.synced_project(self, projects.project_of(self, content) or "") if may_be else None

    def check_writable(self, content: Task) -> None:
        if (joined := self.synced_with(content)) and joined.read_only:
            text = "The project " + quoted(joined.key) + " is read-only, so this was not done."
            raise DayloomError("forbidden", text, reason="read_only", field="project")

    def rename(self, kind: str, old: str, new: str) -> int:
        renamed = projects.rename(self, old, trimmed(kind, new, NAME_LIMIT)) if kind == "project" else None
        return super().rename(kind, old, new) if renamed is None else renamed

    def finish_undo(self, after: int, undone: Mapping[int, Record[Task]]) -> None:
        projects.finish_undo(self, after, undone)

    def is_from_a_rename(self, record: Record[Task]) -> bool:
        return bool(self.joined) and projects.is_rename(self, record)

    def copied_from(self, added: Task) -> list[int]:
        done = self.load_even_if_trashed(added.follows_id) if added.follows_id else None
        return [each.id for each in descendants(self, done, trashed=False)] if done else []

    def relabelled(self, kind: str, old: str, new: str) -> list[tuple[Record[Task], Task]]:
        def changed(task: Task) -> Task:
            return (
                task.with_changes(project=new)
                if kind == "project"
                else task.with_changes(tags=renamed(task.tags, old, new))
            )

        return [(each, changed(each.content)) for each in records_labelled(self.store, _LABELS[kind][0], old)]

    def fields(self, content: Task) -> tasks.TaskValues:
        due, done = content.due_in(self.zone), content.completed_at
        return {
            "title": content.title,
            "description": content.description,
            "status": content.status,
            "priority": content.priority,
            "due_date": due.isoformat() if due else None,
            "start_date": content.start_date.isoformat() if content.start_date else None,
            "duration_minutes": content.duration_minutes,
            "project": content.project,
            "tags": list(content.tags),
            "parent_id": content.parent_id,
            "waits_for": list(content.waits_for or ()),
            "recurrence": content.repeat.rule if content.repeat else None,
            "repeat_mode": content.mode,
            "remind_minutes": list(content.remind_minutes),
            "amount": content.amount,
            "calendar_visible": content.calendar_visible,
            "completed_at": None if done is None else at(done, self.zone).isoformat(),
        }

    def view(self, record: Record[Task], fields: Mapping[str, object] | None = None) -> tasks.TaskRecord:
        row = super().view(record, fields)
        return {**row, "blocked": True} if is_blocked(self.store, record.content) else row

    def spoken_dates(self, content: Task) -> str:
        dates = (("starting", content.start_date), ("due", content.due_in(self.zone)))
        return ", ".join(f"{word} {spoken(when)}" for word, when in dates if when)

    def _warn_if_it_cannot_remind(self, arguments: tasks.TaskFields, task: Task) -> None:
        if max(arguments.remind_minutes or [-1]) >= 0 and not task.due:
            self.warn("It has no due date, so no reminder comes until it has one.")


def _if_hidden(task: Task) -> str:
    return "" if task.calendar_visible else unless_asked("The calendar does not show it.", "calendar_visible")

"""A task's family: which parent it may have, and what its subtasks do when it changes."""

from collections.abc import MutableMapping
from datetime import timedelta
from functools import partial
from operator import attrgetter

from dayloom_contract.results import counted
from dayloom_contract.source_keys import PREP
from dayloom_errors import DayloomError, invalid, named, not_found
from dayloom_records.journal import write_of, writes
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import DELETED_WITH_PARENT, UNDONE, name_key, versions
from dayloom_tasks.editing import with_status
from dayloom_tasks.listing import tasks_with
from dayloom_tasks.models import Task, TaskService
from dayloom_tasks.next_round import store_next
from dayloom_time.moments import day_of

COMPLETED = "completed"  # An action, as the journal stores it.


def check_parent(
    service: TaskService,
    parent_id: int | None,
    task_id: int | None,
    known: MutableMapping[int, Task] | None = None,
    deepest: int = -1,
    *,
    is_chosen: bool = False,
) -> None:
    """Refuse a cycle, or a parent that is missing or in the trash.

    An import passes the tasks that it is about to write as `known`, and bounds its work with `deepest`.
    A hidden task counts as missing only if the caller has chosen it as the parent.
    """
    ancestor, depth, known = parent_id, 0, {} if known is None else known
    while ancestor is not None:
        if ancestor == task_id:
            text = f"parent_id {parent_id} would make a cycle: task {task_id} cannot be its own subtask."
            raise invalid(text, "parent_id", plain="A task cannot be its own subtask.")
        if (depth := depth + 1) == deepest:
            raise invalid(f"It would be more than {deepest} levels deep.", "parent_id")
        try:
            load = service.load if is_chosen and depth == 1 else partial(_load_ancestor, service)
            known[ancestor] = known.get(ancestor) or load(ancestor).content
        except DayloomError as error:
            raise not_found(
                f"Its parent (parent_id) must be a task outside the trash. {error}",
                reason=error.reason,
                field="parent_id",
                plain=f"Its parent must be a task outside the trash. {error.plain}",
            ) from None
        ancestor = known[ancestor].parent_id


def _load_ancestor(service: TaskService, task_id: int) -> Record[Task]:
    record = service.store.with_hidden().find(task_id)
    return record if record and not record.trashed else service.load(task_id)


def descendants(service: TaskService, root: Record[Task], *, trashed: bool) -> list[Record[Task]]:
    """Its subtasks at every depth, hidden ones too. With `trashed`, only those deleted with their parent."""
    family, store = [root], service.store.with_hidden()
    for parent in family:
        children = sorted(tasks_with(store, "parent_id", parent.id, trashed=trashed), key=attrgetter("id"))
        family += [each for each in children if not trashed or _trashed_together(service, each, root)]
    return family[1:]


def _trashed_together(service: TaskService, subtask: Record[Task], root: Record[Task]) -> bool:
    """By deleting the parent, or by one undo."""
    own, roots = write_of(service.store, subtask), write_of(service.store, root)
    return own.action == DELETED_WITH_PARENT or (own.action == UNDONE and own.change_id == roots.change_id)


def follow_parent(service: TaskService, before: Record[Task], after: Record[Task]) -> str:
    """Subtasks follow to another project, and those that a completion took along reopen. Says so, for a message."""
    project, is_reopened = after.content.project, before.content.completed and not after.content.completed
    is_moved = name_key(project or "") != name_key(before.content.project or "")
    if not (is_moved or is_reopened):
        return ""
    own = versions.c.record_id == before.id, versions.c.action == COMPLETED
    completions = [each.part_of for each in writes(service.store, *own, limit=1) if each.part_of and is_reopened]
    moved = reopened = 0
    for subtask in descendants(service, after, trashed=False):
        task = subtask.content
        if is_moved and task.project != project:
            task, moved = task.with_changes(project=project), moved + 1
        if task.completed and completions and (earlier := _before_completion(service, subtask, completions[0])):
            task, reopened = with_status(task, earlier.content.status, service.now), reopened + 1
        if task is not subtask.content:
            service.save(subtask, task)
    return _with_it("moved", moved) + _with_it("reopened", reopened)


def _before_completion(service: TaskService, subtask: Record[Task], group: int) -> Record[Task] | None:
    """The subtask as it was, if that group of writes was the last to complete it."""
    last = writes(service.store, versions.c.record_id == subtask.id, versions.c.action == COMPLETED, limit=1)
    return service.store.find_version(subtask, last[0].version - 1) if last and last[0].part_of == group else None


def complete_subtasks(service: TaskService, done: Record[Task], following: Record[Task] | None) -> str:
    """One that repeats by itself goes on under the parent's successor, if there is one. Says so, for a message."""
    finished, count = {done.id}, 0
    for subtask in descendants(service, done, trashed=False):
        task = subtask.content
        if task.parent_id not in finished:
            continue
        if following and task.repeat and not task.completed:
            service.save(subtask, task.with_changes(parent_id=following.id))
            continue
        if task.repeat and task.is_bill and not task.completed:  # Ending its series would lose what is still owed.
            service.warn("Its " + named("subtask", subtask.id, task.title) + " is a bill that repeats, and stays open.")
            continue
        finished.add(subtask.id)
        if not task.completed:
            service.save(subtask, with_status(task, "completed", service.now), COMPLETED)
            count += 1
            if task.repeat:
                service.warn("The series of its " + named("subtask", subtask.id, task.title) + " ends here.")
    return _with_it("completed", count)


def _with_it(verb: str, count: int) -> str:
    return f"; {verb} {counted(count, 'subtask')} too" if count else ""


def copy_subtasks(service: TaskService, done: Record[Task], following: Record[Task]) -> None:
    """The checklist, open again for the next task. A subtask that repeats by itself has its own series."""
    was_due, due = done.content.due_in(service.asked_in), following.content.due_in(service.asked_in)
    shift = day_of(due) - day_of(was_due) if due and was_due else timedelta()
    copies = {done.id: following}
    for subtask in descendants(service, done, trashed=False):
        task = subtask.content
        if (parent := copies.get(task.parent_id or 0)) and not task.repeat:
            due, start = (each and each + shift for each in (task.due, task.start_date))
            copy = with_status(task, "pending", service.now).with_changes(
                parent_id=parent.id, due=due, start_date=start
            )
            if (subtask.source_key or "").startswith(PREP):  # Older ones have no state to carry on.
                copy = copy.with_changes(routine_state=subtask.source_key)
            copies[subtask.id], _ = store_next(service, subtask, copy)
    for each in copies.values():  # The steps keep their order: a copy waits for the other copies.
        if waits_for := tuple(copies[other].id if other in copies else other for other in each.content.waits_for or ()):
            service.save(each, each.content.with_changes(waits_for=waits_for))

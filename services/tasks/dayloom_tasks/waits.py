"""The tasks that a task waits for: which it may name, and whether one of them blocks it."""

from collections.abc import Callable, Iterable

from dayloom_contract.tasks import MOST_OTHERS
from dayloom_errors import DayloomError, invalid, not_found
from dayloom_records.journal import write_of
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_tasks.models import Task, TaskService

_MOST_FOLLOWED = 1_000  # It bounds the work of an import, which checks every task.


def is_blocked(store: RecordStore[Task], task: Task) -> bool:
    """A task in the trash blocks nothing. A hidden one does."""
    if task.completed or not task.waits_for:
        return False
    others = map(store.with_hidden().find, task.waits_for)
    return any(each and not (each.trashed or each.content.completed) for each in others)


def check_new_waits(service: TaskService, task_id: int | None, before: Task | None, after: Task) -> None:
    """A task that it waited for already may stay, although that has been deleted since."""
    added = [each for each in after.waits_for or () if each not in ((before and before.waits_for) or ())]
    for other in added:
        try:
            service.load(other)
        except DayloomError as error:
            text = "It can wait only for a task outside the trash. "
            raise not_found(
                f"{text}{error}", reason=error.reason, field="waits_for", plain=text + error.plain
            ) from None
    if task_id:
        check_no_cycle(task_id, added, stored_waits(service.store))


def check_restored_waits(store: RecordStore[Task], before: Record[Task], after: Task) -> None:
    """Only a new wait can make a cycle, and looking for one reads every task that comes before this one."""
    if set(after.waits_for or ()).difference(before.content.waits_for or ()):
        check_no_cycle(before.id, after.waits_for, stored_waits(store))


def check_undone_waits(store: RecordStore[Task], record: Record[Task]) -> None:
    """One group of an undo may have written the task several times."""
    if record.content.waits_for:
        group, before = write_of(store, record).part_of, record
        while write_of(store, before).part_of == group and (earlier := store.find_version(before, before.version - 1)):
            before = earlier
        check_restored_waits(store, before, record.content)


def stored_waits(store: RecordStore[Task]) -> Callable[[int], Iterable[int]]:
    """Tasks in the trash count, so that each can come back."""
    whole = store.with_hidden()
    return lambda task_id: (found.content.waits_for or ()) if (found := whole.find(task_id)) else ()


def check_no_cycle(task_id: int, waits_for: Iterable[int] | None, waits_of: Callable[[int], Iterable[int]]) -> None:
    seen = set(waits_for or ())
    left = list(seen)
    if len(left) > MOST_OTHERS:
        raise invalid(f"It would wait for {len(left):,} tasks, and the limit is {MOST_OTHERS}.", "waits_for")
    while left:
        if task_id in seen:
            text = f"waits_for would make a cycle: task {task_id} would wait for itself."
            plain = "A task cannot wait for itself, nor for a task that waits for it."
            raise invalid(text, "waits_for", reason="cycle", plain=plain)
        if len(seen) > _MOST_FOLLOWED:
            raise invalid(f"More than {_MOST_FOLLOWED:,} tasks would have to be done before it.", "waits_for")
        left += (new := set(waits_of(left.pop())) - seen)
        seen |= new

"""The record for a task's next round. Every Dayloom gives it the same uid, so two on one account make one item."""

from itertools import count

from dayloom_errors import conflict
from dayloom_records.journal import write_of, writes
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import Draft
from dayloom_records.storage.tables import versions
from dayloom_records.sync.matching import namesakes
from dayloom_records.transfer.items import copy_uid, derived_uid, original_uid
from dayloom_tasks.listing import tasks_with
from dayloom_tasks.models import Task, TaskService


def store_next(service: TaskService, earlier: Record[Task], content: Task) -> tuple[Record[Task], bool]:
    """The successor of a task, or the copy of a subtask, and whether it was not there yet."""
    uid = derived_uid("next", original_uid(earlier.uid))
    found: list[Record[Task]] = list(namesakes(service, uid))
    for each in (each for each in found if each.id not in service.store.hidden and _is_same(each.content, content)):
        if each.trashed:  # A server may still have its item, so it comes back, and no second one takes its uid.
            return service.save(each, content, "restored"), True
        return service.save(each, each.content.with_changes(follows_id=content.follows_id)), False
    taken = {each.uid for each in found}
    free = next(copy_uid(uid, number) for number in count() if copy_uid(uid, number) not in taken)
    return service.add([Draft(content, free)])[0], True


def check_no_other_next(service: TaskService, earlier_id: int, task_id: int) -> None:
    following = tasks_with(service.store.with_hidden(), "follows_id", earlier_id, trashed=False)
    if any(each.id != task_id for each in following):
        raise conflict("Its series has another next task by now.")


def check_series_has_room(service: TaskService, trashed: Record[Task], task: Task) -> None:
    """Refuse to bring a successor back from the trash, as `task`, if another task has become its series' open one."""
    store, passed = service.store.with_hidden(), {trashed.id}
    earlier = store.find(task.follows_id) if task.follows_id and not task.completed else None
    while earlier and earlier.trashed and earlier.id not in passed:
        passed.add(earlier.id)
        earlier = store.find(earlier.content.follows_id or 0)
    if not earlier or earlier.trashed:
        return
    check_no_other_next(service, earlier.id, trashed.id)
    if earlier.content.completed or not earlier.content.repeat or earlier.id in service.store.hidden:
        return
    # If both were open before the deletion, the user had wanted that.
    deletion = write_of(store, trashed)
    own = versions.c.record_id == earlier.id, versions.c.change < (deletion.part_of or deletion.change)
    then = [store.find_version(earlier, each.version) for each in writes(store, *own, limit=1)]
    if any(each and each.content.completed for each in then):
        text = "Its series is open again, as " + service.describe(earlier) + ". Completing that brings the next one."
        raise conflict(text, reason="series_is_open")


def _is_same(found: Task, wanted: Task) -> bool:
    """A copy of the series in another project has the same uids. A task from a server does not say what it follows."""
    if found.follows_id:
        return found.follows_id == wanted.follows_id
    return found.parent_id == wanted.parent_id if wanted.parent_id else found.project == wanted.project

"""The tasks that bear on a plan. Most open ones do not, and reading them all would take most of its time."""

from sqlalchemy import or_, select

from dayloom_contract.operations import ListTasksToPlan
from dayloom_contract.tasks import TaskRecord
from dayloom_records.listings.paging import preview
from dayloom_records.storage.queries import common_filters
from dayloom_records.storage.tables import records
from dayloom_tasks.models import TaskService
from dayloom_tasks.tables import ORDER, task_index


def tasks_to_plan(service: TaskService, _: ListTasksToPlan) -> list[TaskRecord]:
    store = service.store
    # A record's JSON leaves out the fields that are not set.
    has_field = or_(*(records.c.content.contains(f'"{name}":') for name in ("duration_minutes", "waits_for")))
    is_open = *common_filters(store, task_index, trashed=False), ~task_index.c.completed
    query = select(records).join(task_index).where(*is_open, has_field).order_by(*task_index.c[ORDER])
    found = {row.id: store.record(row) for row in store.connection.execute(query)}
    awaited = {other for each in found.values() for other in each.content.waits_for or ()}
    others = (each for each in map(store.find, sorted(awaited - found.keys())) if each and not each.trashed)
    return [preview(service.view(each))[0] for each in (*found.values(), *others) if not each.content.completed]

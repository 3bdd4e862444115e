"""What a restore of much data asks of its database."""

import io

from dayloom_contract.operations import RestoreBackup
from dayloom_records.storage.store import Draft, RecordStore
from dayloom_records.transfer import backups
from dayloom_tasks.models import Task


def test_the_database_is_not_left_idle_while_a_backup_is_checked(tasks, monkeypatch):
    """PostgreSQL ends a transaction that has been idle for a minute."""
    backend, file, steps = tasks.backend, io.BytesIO(), []
    with backend.transaction(write=True) as service:
        store, rows = service.store, service.store.rows
        store.add([Draft(Task(title="Same"))] * 600)
        backups.write(backend.definition, store, file)
        file.seek(0)
        monkeypatch.setattr(store, "rows", lambda *given, **values: steps.append(" ") or rows(*given, **values))
        backup = backups.Backup(backend.definition, file, lambda *_: steps.append("x"))
        backup.restore(store, RestoreBackup(service="tasks", replacing=0))
    assert max(map(len, "".join(steps).split())) <= 500


def test_only_the_records_that_differ_are_written(tasks, monkeypatch):
    backend, file, erased, erase = tasks.backend, io.BytesIO(), [], RecordStore.erase
    for title in ("Same", "Changed"):
        tasks.create_task(title=title, description="Long enough for a delta. " * 50)
    tasks.update_task(task_id=1, priority="high")
    with backend.transaction(write=False) as service:
        backups.write(backend.definition, service.store, file)
    tasks.update_task(task_id=2, title="Other")
    tasks.create_task(title="New")
    monkeypatch.setattr(RecordStore, "erase", lambda store, ids: erased.extend(ids) or erase(store, ids))
    file.seek(0)
    with backend.transaction(write=True) as service:
        backup = backups.Backup(backend.definition, file, lambda *_: None)
        backup.restore(service.store, RestoreBackup(service="tasks", replacing=0))
    assert erased == [2, 3]

"""The operations that every service answers."""

from typing import Any, cast

from dayloom_contract import operations
from dayloom_contract.proposals import Call
from dayloom_contract.results import Json, WriteResult, with_wordings
from dayloom_contract.status import Time
from dayloom_contract.undo import ServiceUndo
from dayloom_errors import OUTAGES, DayloomError, invalid, plain_of
from dayloom_records import changes, journal
from dayloom_records.approvals import calls
from dayloom_records.approvals.new_call import try_call
from dayloom_records.backend import Backend, in_transaction, run_tool
from dayloom_records.journal import history, restores, trash
from dayloom_records.journal.activity import activity
from dayloom_records.journal.undo import Undo, result_of_change
from dayloom_records.service import AnyService
from dayloom_records.storage.store import RecordStore
from dayloom_records.transfer import restore
from dayloom_serving.guard import current_caller
from dayloom_serving.operations import Handler, answered
from dayloom_time.phrases import read_since


async def _time(backend: Backend[Any], _: operations.GetTime) -> Time:
    return Time(now=backend.clock.now().isoformat(timespec="seconds"), timezone=backend.clock.zone.key)


def _undo(service: AnyService, asked: operations.UndoChanges) -> ServiceUndo:
    if asked.change_ids:
        writes = journal.writes_of_changes(service.store, service.noun, asked.change_ids)
        restored = [each for each in restores.made(service.store) if each.change_id in asked.change_ids]
    elif asked.by and asked.since:
        since = read_since("--since", asked.since, service.now)
        writes = journal.writes(service.store, *journal.made(asked.by, since))
        restored = restores.made(service.store, asked.by, since)
    else:
        raise invalid("Name a change to undo, or else an author and a time.")
    # Dayloom 0.1 gave some writes a restore's change id. They go with that restore.
    own = {each.change_id for each in restored}
    report = Undo(service, [each for each in writes if each.change_id not in own]).run(dry_run=asked.dry_run)
    report["found"] += len(restored)
    if restore := restores.to_undo(service, restored):
        report["restore"] = restore
    # Only a person reads this. A model undoes through a tool.
    report["warnings"] = list(map(plain_of, report["warnings"]))
    for each in report["skipped"]:
        each["reason"] = plain_of(each["reason"])
    return report


def _settle(service: AnyService, asked: operations.Settle) -> WriteResult[Any]:
    if not (result := result_of_change(service, asked.change_id))["change_id"]:
        service.store.abandon(asked.change_id)
    return cast(WriteResult[Any], with_wordings(result))


def _undone(service: AnyService, asked: operations.ListUndone) -> dict[str, bool]:
    return {
        change_id: any(each.change in journal.standing_undos(service.store, each.record_id) for each in writes)
        for change_id in asked.change_ids
        if (writes := journal.writes_of_changes(service.store, service.noun, change_id.split()))
    }


async def _call_tools(backend: Backend[Any], asked: operations.CallTools) -> list[bool | Json]:
    caller = current_caller.get()

    def outcome(store: RecordStore[Any], call: Call) -> bool | Json:
        store.start_group()
        store.has_written = False
        try:
            with store.whole_or_not_at_all():
                # A service keeps what it has read, and the warnings of its call.
                service = backend.definition.service(store, backend.clock, backend.settings)
                run_tool(service, backend.read(call["tool"], call["arguments"], caller))
        except DayloomError as error:
            if error.code in OUTAGES:
                raise
            return error.result()
        return store.has_written

    def work(service: AnyService) -> list[bool | Json]:
        with service.store.indexing_words_once():
            return [outcome(service.store, each) for each in asked.calls]

    return await backend.transact(work, write=True, caller=caller)


def _rename(service: AnyService, asked: operations.RenameLabel) -> int:
    return service.rename(asked.kind, asked.old, asked.new)


OPERATIONS: list[Handler[Backend[Any]]] = [
    answered(operations.GetTime, _time),
    in_transaction(operations.ListHistory, history.history),
    in_transaction(operations.CompareVersions, history.compare_versions),
    in_transaction(operations.GetTitles, history.titles),
    in_transaction(operations.ListActivity, activity),
    in_transaction(operations.ListAuthors, history.authors),
    in_transaction(operations.GetLastChange, lambda service, _: service.store.last_change()),
    answered(operations.AwaitChanges, changes.await_changes),
    in_transaction(operations.GetRecords, changes.named_records),
    in_transaction(operations.ListTrash, lambda service, _: trash.trash(service), long=True),
    in_transaction(operations.EmptyTrash, trash.empty_trash),
    in_transaction(operations.UndoChanges, _undo),
    in_transaction(operations.ListUndone, _undone),
    in_transaction(operations.Settle, _settle),
    in_transaction(operations.RenameLabel, _rename),
    answered(operations.CallTools, _call_tools),
    answered(operations.TryCall, try_call),
    answered(operations.ReviewCalls, calls.review_calls),
    answered(operations.MakeCalls, calls.make_calls),
    answered(operations.PreviewCalls, calls.preview_calls),
    Handler(operations.BackUp, restore.back_up),
    Handler(operations.CheckBackup, restore.check_backup),
    Handler(operations.PauseWrites, restore.pause_writes),
    answered(operations.ResumeWrites, restore.resume_writes),
    Handler(operations.RestoreBackup, restore.restore_backup),
]

"""Which prep tasks to create, update and remove."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import partial

from dayloom_client.gateway import GatewayClient
from dayloom_contract import authors
from dayloom_contract.events import EventRecord
from dayloom_contract.source_keys import PREP
from dayloom_contract.tasks import DeleteTask, ListTasks, UpdateTask
from dayloom_routines.prep.meetings import Meetings, PrepTask, is_open, key_of
from dayloom_routines.prep.notes import matching_notes
from dayloom_routines.prep.state import CANCELLED, state_of
from dayloom_routines.prep.updates import new_task, update
from dayloom_routines.routines_db import RoutinesDb
from dayloom_routines.user import user_now
from dayloom_routines.writes import Write, WriteCounts, change, write_until_done
from dayloom_time.moments import DAY, from_iso


def run_prep(client: GatewayClient, db: RoutinesDb, days_ahead: int = 1) -> WriteCounts:
    client = client.for_change(authors.PREP)  # Only a routine is shown `routine_state`.
    now = user_now(client)
    day = now.date() + DAY * days_ahead

    def find_writes() -> list[Write]:
        preps, meetings = _read(client, now, day)
        _record_prepared(db, preps)
        prepared = {key_of(prep.meeting) for prep in preps if prep.meeting}
        unprepared = [
            each
            for each in meetings
            if key_of(each) not in prepared and _is_ahead(each, now) and db.get(key_of(each)) != each["created_at"]
        ]
        return [
            *(new_task(each, matching_notes(client, each)) for each in unprepared),
            *filter(None, (_write_for(client, prep, now) for prep in preps)),
        ]

    return write_until_done(client, authors.PREP, find_writes)


def remove_finished(client: GatewayClient) -> WriteCounts:
    """The part of a run that cannot wait a day: a task would be overdue from its meeting until the evening."""
    client = client.for_change(authors.PREP)

    def find_writes() -> list[Write]:
        overdue = client.records(ListTasks, source_key=PREP, overdue=True)
        if all("routine_state" not in task or state_of(client, task).edited for task in overdue):
            return []
        now = user_now(client)
        finished = (prep for prep in _read(client, now, now.date())[0] if prep.meeting and _is_over(prep.meeting, now))
        return [change(prep.task, partial(DeleteTask)) for prep in finished if _may_go(client, prep)]

    return write_until_done(client, authors.PREP, find_writes)


def _read(client: GatewayClient, now: datetime, day: date) -> tuple[list[PrepTask], list[EventRecord]]:
    """Tasks first: then whatever another run writes after the meetings were read fails the version check."""
    tasks = {
        task["id"]: task
        for trashed in (False, True)
        for task in client.records(ListTasks, source_key=PREP, trashed=trashed)
    }
    assert now.tzinfo
    meetings = Meetings(client, now.tzinfo)
    return meetings.preps(tasks.values(), day), meetings.on(day)


def _write_for(client: GatewayClient, prep: PrepTask, now: datetime) -> Write | None:
    """If its meeting is cancelled, a task is tagged in one round and removed in the next."""
    task, meeting, is_tagged = prep.task, prep.meeting, CANCELLED in prep.task["tags"]
    if not is_open(task):
        # Before there were authors, the tag showed that the routine had removed it.
        was_removed = task["trashed"] and (task["updated_by"] == authors.PREP if task["updated_by"] else is_tagged)
        is_back = was_removed and meeting and not _is_over(meeting, now) and task["status"] != "completed"
        return change(task, partial(UpdateTask, restore_version=task["version"])) if is_back else None
    if (_is_over(meeting, now) if meeting else is_tagged) and _may_go(client, prep):
        return change(task, partial(DeleteTask))
    return update(prep, matching_notes(client, meeting) if meeting and _is_kept_current(prep, now) else None)


def _may_go(client: GatewayClient, prep: PrepTask) -> bool:
    """Removing a task takes its subtasks along, and those are the user's."""
    is_untouched = is_open(prep.task) and not prep.state.edited
    return is_untouched and not client.call(ListTasks, parent_id=prep.task["id"], limit=1)["data"]


def _record_prepared(db: RoutinesDb, preps: Sequence[PrepTask]) -> None:
    """Emptying the trash frees a key, so routines.db is what keeps a deleted task from being created again.

    The meeting's creation time tells it from one with the same id in another Dayloom, such as the demo.
    """
    for prep in preps:
        if prep.meeting:
            db.set(key_of(prep.meeting), prep.meeting["created_at"])
        elif is_open(prep.task):
            db.set(str(prep.task["source_key"]), None)


def _is_kept_current(prep: PrepTask, now: datetime) -> bool:
    """Once a meeting has begun, its task changes only if the meeting turns out to have moved."""
    assert prep.meeting
    return _is_ahead(prep.meeting, now) or prep.task["due_date"] != prep.meeting["start_time"]


def _is_ahead(meeting: EventRecord, now: datetime) -> bool:
    start = from_iso(meeting["start_time"])
    return start.timestamp() > now.timestamp() if isinstance(start, datetime) else start >= now.date()


def _is_over(meeting: EventRecord, now: datetime) -> bool:
    end = from_iso(meeting["end_time"])
    return end.timestamp() <= now.timestamp() if isinstance(end, datetime) else end < now.date()

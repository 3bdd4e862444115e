"""Which prep tasks to create, update and remove."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from dayloom_agent.routines.changes import Change, Outcome, create, remove, restore, settle, update
from dayloom_agent.routines.memory import Memory
from dayloom_agent.routines.prep.meetings import Meetings, Prep, is_open, key_of
from dayloom_agent.routines.prep.notes import matching_notes
from dayloom_agent.routines.prep.text import changed_fields, new_fields
from dayloom_agent.routines.reading import PREP, user_now
from dayloom_common.client import GatewayClient
from dayloom_common.results import Json
from dayloom_common.time.moments import DAY, from_iso

# Put on a task before it is removed. In the trash it tells our removals, which can be undone, from the user's.
CANCELLED = "meeting cancelled"


def run_prep(client: GatewayClient, memory: Memory, days_ahead: int = 1) -> Outcome:
    now = user_now(client)
    zone, day = now.tzinfo, now.date() + DAY * days_ahead
    assert zone

    def find_changes() -> list[Change]:
        # Tasks first: then whatever another run writes after the meetings were read fails the version check.
        tasks = {
            task["id"]: task
            for trashed in (False, True)
            for task in client.records("list_tasks", source_key=PREP, trashed=trashed)
        }
        meetings = Meetings(client, zone)
        preps = meetings.preps(tasks.values(), day)
        _remember(memory, preps)
        prepared = {key_of(prep.meeting) for prep in preps if prep.meeting}
        unprepared = [
            each
            for each in meetings.on(day)
            if key_of(each) not in prepared and _is_ahead(each, now) and memory.get(key_of(each)) != each["created_at"]
        ]
        followed = [prep.meeting for prep in preps if prep.meeting and _follows(prep, now)]
        notes = {key_of(each): matching_notes(client, each) for each in (*unprepared, *followed)}
        return list(prep_changes([prep for prep in preps if not _must_stay(client, prep)], unprepared, notes))

    return settle(client, find_changes)


def prep_changes(
    preps: Sequence[Prep], unprepared: Sequence[Json], notes: Mapping[str, Sequence[Json]]
) -> Iterator[Change]:
    """`notes` has an entry for each meeting whose task is to be written. Two-step changes take two rounds."""
    for meeting in unprepared:
        yield create("task", key_of(meeting), new_fields(meeting, notes[key_of(meeting)]))
    for prep in preps:
        task, is_tagged = prep.task, CANCELLED in prep.task["tags"]
        if not is_open(task):
            if task["trashed"] and is_tagged and prep.meeting and task["status"] != "completed":
                yield restore("task", task, task["version"])
        elif prep.meeting is None:
            yield remove("task", task) if is_tagged else update("task", task, tags=[*task["tags"], CANCELLED])
        elif is_tagged:
            tags = [tag for tag in task["tags"] if tag != CANCELLED]
            yield update("task", task, tags=tags, clear=[] if tags else ["tags"])
        elif (key := key_of(prep.meeting)) in notes and (
            fields := changed_fields(task, prep.marks, prep.meeting, notes[key])
        ):
            whole_day = "due_date" in fields and prep.meeting["all_day"]
            yield update("task", task, **fields, clear=["time"] if whole_day else [])


def _must_stay(client: GatewayClient, prep: Prep) -> bool:
    """Removing a task takes its subtasks along, and those are the user's."""
    is_going = prep.meeting is None and is_open(prep.task) and CANCELLED in prep.task["tags"]
    return is_going and bool(client.call("list_tasks", parent_id=prep.task["id"], limit=1)["data"])


def _remember(memory: Memory, preps: Sequence[Prep]) -> None:
    """Emptying the trash frees a key, and the task that the user deleted must still stay away.

    The meeting's creation time tells it from one with the same id in another Dayloom, such as the demo.
    """
    for prep in preps:
        if prep.meeting:
            memory.set(key_of(prep.meeting), prep.meeting["created_at"])
        elif is_open(prep.task):
            memory.set(prep.task["source_key"], None)


def _follows(prep: Prep, now: datetime) -> bool:
    """Once a meeting has begun, its task changes only if the meeting turns out to have moved."""
    assert prep.meeting
    return is_open(prep.task) and (_is_ahead(prep.meeting, now) or prep.task["due_date"] != prep.meeting["start_time"])


def _is_ahead(meeting: Json, now: datetime) -> bool:
    start = from_iso(meeting["start_time"])
    return start.timestamp() > now.timestamp() if isinstance(start, datetime) else start >= now.date()

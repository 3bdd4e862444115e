"""Finding each prep task's meeting, which may have moved or been given another id."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from functools import cache

from dayloom_client.gateway import GatewayClient
from dayloom_contract.events import EventRecord, GetEvent, ListEvents
from dayloom_contract.source_keys import PREP
from dayloom_contract.tasks import GetTask, TaskRecord
from dayloom_errors import DayloomError
from dayloom_routines.prep.state import PrepState, state_of
from dayloom_routines.prep.text import has_same_title
from dayloom_routines.user import attendance
from dayloom_time.moments import day_of, from_iso, seen_from

_KEY = re.compile(rf"{PREP}([0-9]+)(?::([0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?:T[0-9:]{{8}}Z)?))?")


@dataclass
class PrepTask:
    task: TaskRecord  # Its description is whole, unlike a listed row's.
    state: PrepState
    event_id: int
    occurrence: str | None
    meeting: EventRecord | None = None


def key_of(meeting: EventRecord) -> str:
    """An occurrence is named by its original start, in UTC so that the key outlasts a change of the user's zone."""
    if meeting["occurrence"] is None:
        return f"{PREP}{meeting['id']}"
    original = from_iso(meeting["occurrence"])
    name = f"{original.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if isinstance(original, datetime) else original
    return f"{PREP}{meeting['id']}:{name}"


def is_open(task: TaskRecord) -> bool:
    return task["status"] != "completed" and not task["trashed"]


class Meetings:
    def __init__(self, client: GatewayClient, zone: tzinfo) -> None:
        self._client = client
        self._zone = zone
        self._is_attended = attendance(client)
        self.on = cache(self._on)

    def preps(self, tasks: Collection[TaskRecord], day: date) -> list[PrepTask]:
        """The open tasks, and the others that may stand for one of that day's meetings, each with its meeting."""
        keys = set(map(key_of, self.on(day)))
        preps = []
        for task in sorted(tasks, key=lambda task: task["id"]):
            match = _KEY.fullmatch(task["source_key"] or "")
            if match and (is_open(task) or match[0] in keys or day == self._day(task, match[2])):
                whole = self._whole(task) if task["truncated"] else task
                preps.append(PrepTask(whole, state_of(self._client, whole), int(match[1]), match[2]))
        for prep in preps:
            prep.meeting = self._meeting_by_key(prep, day)
        claimed = {task["source_key"] for task in tasks}
        for prep in preps:
            if prep.meeting is None:
                prep.meeting = next((each for each in self._replacements(prep) if key_of(each) not in claimed), None)
                claimed.update([key_of(prep.meeting)] if prep.meeting else [])
        return preps

    def _on(self, day: date) -> list[EventRecord]:
        events = self._client.records(ListEvents, start_date=str(day), end_date=str(day))
        meetings = (each for each in events if self._is_meeting(each) and day_of(from_iso(each["start_time"])) == day)
        whole = (self._get(each["id"], each["occurrence"]) if each["truncated"] else each for each in meetings)
        return list(filter(None, whole))

    def _is_meeting(self, event: EventRecord) -> bool:
        return bool(event["attendees"]) and self._is_attended(event)

    def _meeting_by_key(self, prep: PrepTask, day: date) -> EventRecord | None:
        listed = next((each for each in self.on(day) if key_of(each) == prep.task["source_key"]), None)
        meeting = listed or self._get(prep.event_id, prep.occurrence)
        is_own = meeting and key_of(meeting) == prep.task["source_key"] and self._is_meeting(meeting)
        is_whole_series = meeting and meeting["recurrence"] and not meeting["occurrence"]
        return meeting if is_own and not is_whole_series else None

    def _replacements(self, prep: PrepTask) -> Iterator[EventRecord]:
        """Meetings that may be the task's under a new key: editing a series can change an occurrence's start or id."""
        day = self._day(prep.task, prep.occurrence)
        meetings = self.on(day) if day else []
        yield from (each for each in meetings if each["id"] == prep.event_id)
        if prep.occurrence:
            yield from (each for each in meetings if has_same_title(prep.state.checksums, each))

    def _day(self, task: TaskRecord, occurrence: str | None) -> date | None:
        text = occurrence or task["due_date"]
        return day_of(seen_from(self._zone, from_iso(text), self._zone)) if text else None

    def _get(self, event_id: int, occurrence: str | None) -> EventRecord | None:
        try:
            return self._client.call(GetEvent, event_id=event_id, occurrence=occurrence)["data"]
        except DayloomError as error:
            # A date is refused as unclear once an all-day series has become one with several times a day.
            if error.code not in ("not_found", "validation_error"):
                raise
            return None

    def _whole(self, task: TaskRecord) -> TaskRecord:
        return self._client.call(GetTask, task_id=task["id"], version=task["version"])["data"]

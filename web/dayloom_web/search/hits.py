"""A task, an event or a note as one line that opens it, and finding such lines by their words."""

from collections.abc import Callable
from dataclasses import dataclass

from dayloom_client.task_search import matching_tasks
from dayloom_contract.events import EventRecord, GetEvent
from dayloom_contract.links import link_to
from dayloom_contract.notes import GetNote, ListNotes, NoteRecord, SearchNotes
from dayloom_contract.operations import ListNearestEvents
from dayloom_contract.tasks import GetTask, ListTasks, TaskRecord
from dayloom_time.moments import from_iso, instant, spoken_minutes
from dayloom_web.context import PageContext
from dayloom_web.markdown import plain_snippet
from dayloom_web.rendering import address
from dayloom_web.wording import relative_day


@dataclass(frozen=True)
class Hit:
    link: str  # Such as `task:3`.
    title: str
    address: str = ""  # Of its editor, or of a note's reader. Empty if it cannot be opened.
    when: str = ""
    facts: tuple[str | None, ...] = ()
    snippet: str = ""
    repeats: bool = False
    partial: bool = False  # It has only some of the words.


def task_hit(context: PageContext, task: TaskRecord) -> Hit:
    when = task["completed_at"] and task["completed_at"][:10] if task["status"] == "completed" else task["due_date"]
    day = relative_day(from_iso(when), context.clock.now().date()) if when else ""
    facts = ("Done" if task["status"] == "completed" else None, task["project"], task["amount"])
    editor = address("/page/tasks/editor", id=task["id"])
    return Hit(link_to("task", task["id"]), task["title"], editor, day, facts, repeats=bool(task["recurrence"]))


def event_hit(context: PageContext, event: EventRecord) -> Hit:
    editor = address("/page/calendar/editor", id=event["id"], occurrence=event["occurrence"])
    when = relative_day(from_iso(event["start_time"]), context.clock.now().date())
    facts = (_length(context, event), event["location"], event["calendar"])
    return Hit(link_to("event", event["id"]), event["title"], editor, when, facts, repeats=bool(event["occurrence"]))


def note_hit(note: NoteRecord) -> Hit:
    link, reader = link_to("note", note["id"]), address("/notes", note=note["id"])
    snippet = plain_snippet(note.get("snippet", ""))
    return Hit(link, note["title"], reader, facts=(note["folder"],), snippet=snippet, partial="partial" in note)


def _length(context: PageContext, event: EventRecord) -> str | None:
    start, end = (instant(from_iso(each), context.clock.zone) for each in (event["start_time"], event["end_time"]))
    return None if event["all_day"] else spoken_minutes((end - start) // 60)


def _get_event(context: PageContext, event_id: int) -> Hit:
    """The listing has no event that is missing or in the trash, and `get_event` then says which it is."""
    nearest = context.client.run(ListNearestEvents(event_id=event_id, limit=1))
    return event_hit(context, nearest[0] if nearest else context.client.call(GetEvent, event_id=event_id)["data"])


def _find_tasks(context: PageContext, words: str, count: int) -> tuple[list[Hit], bool]:
    tasks = matching_tasks(context.client, words, count + 1)
    return [task_hit(context, each) for each in tasks[:count]], len(tasks) > count


def _find_events(context: PageContext, words: str, count: int) -> tuple[list[Hit], bool]:
    events = context.client.run(ListNearestEvents(query=words, limit=count + 1))
    return [event_hit(context, each) for each in events[:count]], len(events) > count


def _find_notes(context: PageContext, words: str, count: int) -> tuple[list[Hit], bool]:
    notes, more = context.first_records(count, SearchNotes, query=words)
    return list(map(note_hit, notes)), more


def _linking_tasks(context: PageContext, link: str, count: int) -> tuple[list[Hit], bool]:
    tasks, more = context.first_records(count, ListTasks, linked_to=link)
    return [task_hit(context, each) for each in tasks], more


def _linking_events(context: PageContext, link: str, count: int) -> tuple[list[Hit], bool]:
    events = context.client.run(ListNearestEvents(linked_to=link, limit=count + 1))
    return [event_hit(context, each) for each in events[:count]], len(events) > count


def _linking_notes(context: PageContext, link: str, count: int) -> tuple[list[Hit], bool]:
    notes, more = context.first_records(count, ListNotes, linked_to=link)
    return list(map(note_hit, notes)), more


def _get_task(context: PageContext, task_id: int) -> Hit:
    return task_hit(context, context.client.call(GetTask, task_id=task_id)["data"])


def _get_note(context: PageContext, note_id: int) -> Hit:
    return note_hit(context.client.call(GetNote, note_id=note_id)["data"])


Finder = Callable[[PageContext, str, int], tuple[list[Hit], bool]]  # Gives so many hits, and whether there are more.


@dataclass(frozen=True)
class Kind:
    name: str
    get: Callable[[PageContext, int], Hit]
    find: Finder  # By words.
    linking: Finder  # By a link that they hold.


KINDS = {  # By service.
    "tasks": Kind("task", _get_task, _find_tasks, _linking_tasks),
    "calendar": Kind("event", _get_event, _find_events, _linking_events),
    "notes": Kind("note", _get_note, _find_notes, _linking_notes),
}

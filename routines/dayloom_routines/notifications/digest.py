"""The morning digest: today's events, what is due, unanswered invitations, and what assistants have changed."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from dayloom_client.gateway import GatewayClient
from dayloom_contract import SERVICES
from dayloom_contract.authors import is_assistant
from dayloom_contract.events import EventRecord, ListEvents
from dayloom_contract.history import HistoryEntry
from dayloom_contract.operations import ListAuthors, ListHistory, ShowDays
from dayloom_contract.source_keys import mirrored_task
from dayloom_contract.tasks import ListTasks, TaskRecord
from dayloom_routines.notifications.channels import Message
from dayloom_routines.notifications.wording import first_lines, short
from dayloom_routines.routines_db import RoutinesDb
from dayloom_time.moments import day_of, from_iso, is_timed, spoken, spoken_time
from dayloom_wording.changes import author_words, deed

_LAST = "last digest"
_MOST_CHANGES = 500  # Of one assistant in one service.


def digest(client: GatewayClient, db: RoutinesDb, now: datetime) -> Message:
    """`now` is in the user's zone."""
    today, since = now.date(), db.get(_LAST)
    if not since or datetime.fromisoformat(since) > now:  # The clock may have been set back.
        since = (now - timedelta(days=1)).isoformat(timespec="seconds")
    overdue = list(client.records(ListTasks, overdue=True))
    late = {each["id"] for each in overdue}
    due = client.records(ListTasks, status="open", due_from=str(today), due_to=str(today))
    events = (
        each
        for each in client.run(ShowDays(first=today, last=today))["events"]
        if not mirrored_task(each["source_key"])
    )
    sections = {
        "Events": [_event(each, now) for each in events if not each.get("declined")],
        "Due today": [_task(each, now) for each in due if each["id"] not in late],
        "Overdue": [_task(each, now) for each in overdue],
        "Invitations to answer": list(map(_invitation, client.records(ListEvents, my_response="needs_action"))),
        "Changed by assistants": list(
            map(_change, sorted(_changes(client, since), key=lambda each: each["at"], reverse=True))
        ),
    }
    parts = ["\n".join([f"{title}:", *first_lines(lines)]) for title, lines in sections.items() if lines]
    db.set(_LAST, now.isoformat(timespec="seconds"))
    return Message(f"Your day, {spoken(today)}", "\n\n".join(parts) or "Nothing is planned or due.", "/")


def _changes(client: GatewayClient, since: str) -> Iterator[HistoryEntry]:
    for service in SERVICES:
        for author in filter(is_assistant, client.run(ListAuthors(service=service))):
            yield from client.run(ListHistory(service=service, by=author, since=since, limit=_MOST_CHANGES))


def _event(event: EventRecord, now: datetime) -> str:
    start = from_iso(event["start_time"])
    when = "All day" if not is_timed(start) else spoken_time(start) if day_of(start) == now.date() else "Under way"
    return " · ".join(filter(None, (when, short(event["title"]), short(event["location"] or ""))))


def _invitation(event: EventRecord) -> str:
    when = spoken(from_iso(event["start_time"])) + ", repeats" * bool(event["recurrence"])
    organizer = short(event.get("organizer", ""))
    return " · ".join(filter(None, (short(event["title"]), when, organizer and f"from {organizer}")))


def _task(task: TaskRecord, now: datetime) -> str:
    due = from_iso(task.get("dates", [task["due_date"] or ""])[0])
    when = spoken(due) if day_of(due) != now.date() else spoken_time(due) if is_timed(due) else ""
    return " · ".join(filter(None, (short(task["title"]), short(task["amount"] or ""), when)))


def _change(change: HistoryEntry) -> str:
    verb, noun = deed(change)
    line = f"{short(author_words(change['by']))} {verb} the {noun} {short(change['title'])}"
    return f"{line} (undone since)" if change["undone"] else line

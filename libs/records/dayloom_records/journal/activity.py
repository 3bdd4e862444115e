"""The latest changes, each as one row however many records it wrote, so that an import hides nothing older."""

from collections.abc import Iterator
from itertools import islice

from sqlalchemy import func, select

from dayloom_contract.authors import MIRROR
from dayloom_contract.history import ActivityEntry, Change
from dayloom_contract.operations import ListActivity
from dayloom_records import journal
from dayloom_records.journal import Write, restores
from dayloom_records.journal.history import history_entry, restore_entry
from dayloom_records.service import AnyService
from dayloom_records.storage.tables import versions

_ENTRIES_PER_CHANGE = 4


def activity(service: AnyService, asked: ListActivity) -> list[Change]:
    """Newest first. The mirror's are left out unless they are asked for: they only repeat what was done to tasks."""
    limit, by = asked.limit, asked.by
    restored = restores.made(service.store, by)
    found = {}
    for restore in restored:
        entry = restore_entry(service, restore)
        found[restore.change] = Change(writes=1, undone=entry["undone"], entries=[{**entry, "dates": ""}])
    for last, count in islice(_last_writes(service, by, {each.change_id for each in restored}), limit):
        entries = _entries(service, last, count)
        undone = all(each["undone"] for each in entries) and (count == len(entries) or _undos(service, last) >= count)
        found[last.change] = Change(writes=count, undone=undone, entries=entries)
    return [found[number] for number in sorted(found, reverse=True)[:limit]]


def _last_writes(service: AnyService, by: str | None, seen: set[str]) -> Iterator[tuple[Write, int]]:
    """Each change's last write, and how many it has. A change's writes nearly always follow each other."""
    connection, number = service.store.connection, versions.c.change
    # Adding "" keeps the planner off the index of authors, with which it would sort all of an author's writes.
    author = func.coalesce(versions.c.author, "") + ""
    latest = select(number).where(author == by if by else author != MIRROR).order_by(number.desc()).limit(1)
    before = service.store.last_change() + 1
    while before := connection.scalar(latest.where(number < before)):
        [write] = journal.writes(service.store, number == before)
        if write.change_id is None:
            yield write, 1
            continue
        size = select(func.count(), func.min(number), func.max(number)).filter_by(change_id=write.change_id)
        count, first, last = connection.execute(size).one()
        if write.change_id not in seen:
            seen.add(write.change_id)
            yield write, count
        if last - first + 1 == count:
            before = first


def _entries(service: AnyService, last: Write, count: int) -> list[ActivityEntry]:
    writes = [last]
    if count > 1:
        own = select(versions.c.change).filter_by(change_id=last.change_id).order_by(versions.c.change)
        numbers = service.store.connection.scalars(own.limit(_ENTRIES_PER_CHANGE)).all()
        writes = journal.writes(service.store, versions.c.change.in_(numbers))[::-1]
    return [{**history_entry(service, each), "dates": _dates(service, each)} for each in writes]


def _dates(service: AnyService, write: Write) -> str:
    return service.spoken_dates(service.load_version(write.record_id, write.version).content)


def _undos(service: AnyService, last: Write) -> int:
    """How many of a change's writes have been undone at some time."""
    own = select(versions.c.change).filter_by(change_id=last.change_id)
    query = select(func.count(versions.c.undoes.distinct())).where(versions.c.change > last.change)
    return service.store.connection.execute(query.where(versions.c.undoes.in_(own))).scalar_one()

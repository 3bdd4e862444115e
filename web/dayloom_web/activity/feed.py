"""Who changed what: the three services' changes as one list, by day and author."""

import heapq
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from dayloom_client.history import latest_changes, layout_for, moment
from dayloom_contract import SERVICES
from dayloom_contract.authors import MIRROR
from dayloom_contract.history import ActivityEntry, Change
from dayloom_contract.operations import ListActivity, ListAuthors
from dayloom_errors import DayloomError, not_found
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render

PAGE_SIZE = 20
MOST_SHOWN = 500
_FIRST_WRITES = 100
_PAUSE = timedelta(minutes=30)  # A longer one begins a new group.


@dataclass
class Row:
    """One change, in all the services that it wrote to."""

    id: str
    by: str | None
    at: datetime
    services: list[str] = field(default_factory=list)
    writes: int = 0
    entries: list[ActivityEntry] = field(default_factory=list)
    is_undone: bool = True

    @property
    def began(self) -> datetime:
        """Its first write in any service."""
        return min(moment(each)[0] for each in self.entries)


def view(context: PageContext, query: Form) -> str:
    count, by = min(query.number("show") or PAGE_SIZE, MOST_SHOWN), query["by"] or None
    changes, names, missing = [], set[str](), []
    for service in SERVICES:
        try:
            found = _latest(context, service, count + 1, by)
            names.update(context.client.run(ListAuthors(service=service)))
        except DayloomError as error:
            if "service" not in error.details:
                raise
            missing.append(service)
        else:
            changes.append(found)
    rows = _rows(changes)
    entries = (entry for row in rows[:count] for entry in row.entries)
    return render(
        "activity/feed.html",
        groups=_groups(rows[:count]),
        last_is_cut=bool(rows[count:]) and _continues(rows[count - 1], rows[count]),
        more=count + PAGE_SIZE if rows[count:] else None,
        most=MOST_SHOWN,
        by=by,
        authors=sorted(names - {MIRROR} | {by} if by else names - {MIRROR}),
        missing=missing,
        today=context.clock.now().date(),
        layout=layout_for(context.client, (each for entry in entries for each in entry.get("differences", ()))),
    )


def change(context: PageContext, query: Form) -> str:
    """All the writes of one row, newest first. Each press for more gives four times as many as were `seen`."""
    seen, services = query.number("seen"), [each for each in SERVICES if each in query["services"].split()]
    count = 4 * seen or _FIRST_WRITES
    entries = latest_changes(context.client, services, change_id=query["change"], limit=count)[:count]
    layout = layout_for(context.client, (each for entry in entries for each in entry.get("differences", ())))
    rest = query.number("writes") - len(entries)
    return render("activity/change.html", entries=entries, seen=seen, rest=rest, query=query, layout=layout)


def start_of_group(context: PageContext, change_id: str, by: str | None) -> datetime:
    """When the group of this change began, however far beyond the drawn rows. `by` is the list's filter."""
    count = 4 * PAGE_SIZE
    while True:
        rows = _rows([_latest(context, service, count + 1, by) for service in SERVICES])
        groups = _groups(rows[:count])
        group = next((each for each in groups if any(row.id == change_id for row in each)), None)
        if group and not (group is groups[-1] and rows[count:]):
            return min(row.began for row in group)
        if not rows[count:]:
            raise not_found("That change is no longer in the history.")
        count *= 4


def _latest(context: PageContext, service: str, count: int, by: str | None) -> list[tuple[str, Change]]:
    return [(service, each) for each in context.client.run(ListActivity(service=service, limit=count, by=by))]


def _rows(changes: list[list[tuple[str, Change]]]) -> list[Row]:
    """Newest first."""
    rows: dict[str, Row] = {}
    for service, change in heapq.merge(*changes, key=lambda each: moment(each[1]["entries"][0]), reverse=True):
        first = change["entries"][0]
        row = rows.setdefault(first["change_id"], Row(first["change_id"], first["by"], moment(first)[0]))
        row.services.append(service)
        row.writes += change["writes"]
        row.is_undone &= change["undone"]
        row.entries += change["entries"]
    return list(rows.values())


def _groups(rows: list[Row]) -> list[list[Row]]:
    groups: list[list[Row]] = []
    for row in rows:
        if groups and _continues(groups[-1][-1], row):
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def _continues(later: Row, row: Row) -> bool:
    return (later.by, later.at.date()) == (row.by, row.at.date()) and later.at - row.at <= _PAUSE

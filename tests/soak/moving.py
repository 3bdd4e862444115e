"""Events and tasks move between synced collections, here and on the phone, while the other side edits them."""

import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle

from tests.soak.ledger import MADE, NOT_MADE, UNKNOWN, outcome_of
from tests.support.caldav import reply
from tests.sync.samples import meeting, todo

_PLACES = {"event": ("Home", "Club"), "task": ("Chores", "Errands")}  # Each item begins in the first.
_FIELD = {"event": "calendar", "task": "project"}
_ENDS_IN = {MADE: slice(1, 2), NOT_MADE: slice(0, 1), UNKNOWN: slice(0, 2)}


def as_a_slow_server(seen, forward):
    """It answers a move's writes late, so that more kills come before the answer. It has no MOVE for tasks."""
    if seen.method == "MOVE" and "/task-" in seen.path:
        return reply(405)
    answer = forward()
    if seen.method in ("MOVE", "PUT", "DELETE") and any(f"/{kind}-" in seen.path for kind in _PLACES):
        time.sleep(0.2)
    return answer


@dataclass
class Item:
    kind: str
    title: str
    href: str
    id: int | None = None  # Its record's, once that has arrived.
    moved: str = NOT_MADE

    @property
    def places(self):
        return _PLACES[self.kind]


class Moving:
    def __init__(self, ledger, phone):
        self._ledger, self._phone = ledger, phone
        self.collections = {
            name: phone.make(name, "VEVENT" if kind == "event" else "VTODO")
            for kind, names in _PLACES.items()
            for name in names
        }
        self._kinds, self._items = cycle(_PLACES), []
        moves = self._move_here, self._move_there, self._move_here, self._delete_and_add_there
        self._moves = {kind: cycle(moves) for kind in _PLACES}
        for _ in range(4):
            self._add()

    def one_round(self):
        """Each item moves once. A second move could hide a fault of the first."""
        for item in [each for each in self._items if not each.id]:
            for record in self._ledger.read(f"list_{item.kind}s", query=item.title)[:1]:
                item.id = record["id"]
                next(self._moves[item.kind])(item)
        if sum(not each.id for each in self._items) < 4:
            self._add()

    def faults(self, here, there):
        """Both give each collection's records, by its name."""
        ours, theirs = defaultdict(list), defaultdict(list)
        for name in self.collections:
            for record in here[name]:
                ours[record["title"]].append((name, record["id"]))
            for record in there[name]:
                theirs[record["title"]].append(name)
        for item in self._items:
            names, wanted = [name for name, _ in ours[item.title]], item.places[_ENDS_IN[item.moved]]
            if names != theirs[item.title] or names not in ([each] for each in wanted):
                found = f"It is in {names} here, and in {theirs[item.title]} on the server."
                yield f"The {item.kind} {item.title} belongs in {' or '.join(wanted)}. {found}"
            elif item.id not in (None, ours[item.title][0][1]):
                yield f"The {item.kind} {item.title} is another record since its move."

    def _add(self):
        kind, title = next(self._kinds), self._ledger.word(MADE)
        item = Item(kind, title, f"{self.collections[_PLACES[kind][0]]}{kind}-{title}.ics")
        text = meeting(title) if kind == "event" else todo(title, "DUE;VALUE=DATE:20310101", uid=f"task-{title}")
        self._phone.put(item.href, text)
        self._items.append(item)

    # The phone always goes first, since it sends no If-Match and would write over what Dayloom has just sent.

    def _move_here(self, item):
        self._phone.edit(item.href, "SUMMARY:", f"DESCRIPTION:{self._ledger.word(MADE)}|SUMMARY:")
        item.moved = outcome_of(self._update(item, **{_FIELD[item.kind]: item.places[1]}))
        self._ledger.counts["moves here"] += item.moved == MADE

    def _move_there(self, item):
        to = self._phone.url + self.collections[item.places[1]] + item.href.rpartition("/")[2]
        assert self._phone.request("MOVE", item.href, Destination=to).status == 201
        item.moved = MADE
        self._update(item, word=(word := self._ledger.word()), description=word)
        self._ledger.counts["moves on the server"] += 1

    def _delete_and_add_there(self, item):
        self._phone.move(item.href, self.collections[item.places[1]])
        item.moved = MADE
        self._ledger.counts["moves on the server"] += 1

    def _update(self, item, **arguments):
        return self._ledger.write(f"update_{item.kind}", **{f"{item.kind}_id": item.id}, **arguments)

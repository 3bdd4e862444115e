"""Which changes wait for a person, so that no accident empties a calendar or sends mail."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from dayloom_contract.sync import DELETES_IN_AN_HOUR, Hold, OtherDeletes, RemoteCollection, Side, within_an_hour
from dayloom_records.mail_holds import PAUSING
from dayloom_records.sync.state import Delete, HeldSince, Item, Plan, State

_SMALLEST_GUARDED_COLLECTION = 5
_UNTIL_RELEASED = ("many", "all")
SIDE_OF: dict[str, Side] = {"delete": "here", "trash": "server"}  # Where a delete was made, by its action.


def admit(state: State[Any], collections: Mapping[str, RemoteCollection], others: OtherDeletes) -> None:
    """Mark each planned change as held, or as to be sent."""
    items = list(state.waiting("admit", "held"))
    undecided = _undecided(items)
    pause: Hold | None = "restore" if state.progress.restore else None
    pause = pause or next((plan.hold for _, plan in undecided if plan.hold in PAUSING), None)
    # Splitting a meeting's series also adds an item. Alone, that is a double.
    mailing = {group for _, plan in undecided if plan.hold == "mail" for group in plan.groups}
    if pause or mailing:
        undecided += _undecided(list(state.waiting("send")))
    limits = _Limits(state, collections, others, [pair for pair in undecided if _loses(pair[1])])
    for item, plan in undecided:
        reason = plan.hold or ("mail" if plan.action == "add" and mailing.intersection(plan.groups) else None)
        reason = reason or (item.held.reason if item.held and item.held.reason in _UNTIL_RELEASED else None)
        reason = reason or (None if plan.action == "trash" else pause)
        _mark(state, item, reason or (limits.count(item, plan) if _loses(plan) else None))
    for item in items:
        if item.released == item.key:
            _mark(state, item, None)
    if not (others["any_held"] or any(item.held and _loses(plan) for item, plan in undecided)):
        state.progress.deletes = _recent_deletes(state)


def _undecided(items: list[Item]) -> list[tuple[Item, Plan]]:
    return [(each, each.plan) for each in items if each.plan and each.released != each.key]


def _loses(plan: Plan) -> bool:
    return plan.action in SIDE_OF and not plan.loses_nothing


def _mark(state: State[Any], item: Item, reason: Hold | None) -> None:
    held = HeldSince(reason, item.held.since if item.held else state.store.now) if reason else None
    if (item.step, item.held) != ("held" if held else "send", held):
        item.step, item.held = "held" if held else "send", held
        state.save(item)


def _recent_deletes(state: State[Any]) -> list[Delete]:
    return [each for each in state.progress.deletes if within_an_hour(state.store.now, each.at)]


class _Limits:
    """The deletes of the last hour. Those that a person has released do not count."""

    def __init__(
        self,
        state: State[Any],
        collections: Mapping[str, RemoteCollection],
        others: OtherDeletes,
        wanted: list[tuple[Item, Plan]],
    ) -> None:
        self._state = state
        recent = _recent_deletes(state)
        self._counts = Counter([*others["recent"], *(each.side for each in recent)])
        # A folder shows all of a mass delete at once, so none of it need be let through.
        together = Counter(SIDE_OF[plan.action] for _, plan in wanted if state.kind.is_folder)
        self._counts.update({side: count for side, count in together.items() if count > DELETES_IN_AN_HOUR})
        self._admitted = {(each.uid, each.side) for each in recent}
        earlier = Counter((each.collection, each.side) for each in recent)
        self._emptied = {
            (collection, side)
            for (collection, side), count in Counter(
                (item.collection, SIDE_OF[plan.action]) for item, plan in wanted
            ).items()
            if not collections[collection]["place"] or count + earlier[collection, side] >= _SMALLEST_GUARDED_COLLECTION
            if count >= state.count(collection, with_records=True)
        }

    def count(self, item: Item, plan: Plan) -> Hold | None:
        """Count a delete, unless it is to be held."""
        side = SIDE_OF[plan.action]
        if (item.uid, side) in self._admitted:  # It is tried again.
            return None
        if (item.collection, side) in self._emptied:
            return "all"
        if self._counts[side] >= DELETES_IN_AN_HOUR:
            return "many"
        self._counts[side] += 1
        made = Delete(at=self._state.store.now, collection=item.collection, side=side, by=plan.by, uid=item.uid)
        self._state.progress.deletes.append(made)
        return None

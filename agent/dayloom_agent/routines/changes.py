"""The writes that a routine asks for, and the one step that applies them.

No routine takes a lock. Creates carry a source key and other writes an expected version, so a write that
lost a race is refused. The routine then reads again, until it finds nothing left to do.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from dayloom_common.client import GatewayClient
from dayloom_common.results import DayloomError, Json, conflict, counted

MOST_ROUNDS = 6

Noun = Literal["task", "event"]
Verb = Literal["created", "updated", "removed"]
Revival = Literal["first", "last"]


@dataclass(frozen=True)
class Change:
    verb: Verb
    noun: Noun
    key: str
    tool: str
    arguments: Json
    revive: Revival | None = None  # The version to bring back if a create finds its key in the trash.


@dataclass(frozen=True)
class Outcome:
    """How many records a run changed."""

    created: int = 0
    updated: int = 0
    removed: int = 0

    def sentence(self, noun: str) -> str:
        parts = [f"{verb} {counted(count, noun)}" for verb, count in vars(self).items() if count]
        return f"{', '.join(parts).capitalize()}." if parts else "Nothing to change."


def create(noun: Noun, key: str, fields: Json, revive: Revival | None = None) -> Change:
    return Change("created", noun, key, f"create_{noun}", {**fields, "source_key": key}, revive)


def update(noun: Noun, record: Json, **fields: Any) -> Change:
    return Change("updated", noun, record["source_key"], f"update_{noun}", _target(noun, record) | fields)


def restore(noun: Noun, record: Json, version: int) -> Change:
    arguments = {f"{noun}_id": record["id"], "expected_version": record["version"], "restore_version": version}
    return Change("created", noun, record["source_key"], f"update_{noun}", arguments)


def remove(noun: Noun, record: Json) -> Change:
    return Change("removed", noun, record["source_key"], f"delete_{noun}", _target(noun, record))


def settle(client: GatewayClient, find_changes: Callable[[], Sequence[Change]]) -> Outcome:
    """Apply changes until there are none. A record that is refused fails the run, after the others are done."""
    done: dict[str, Verb] = {}
    for _ in range(MOST_ROUNDS):
        changes, refusals = find_changes(), []
        for change in changes:
            try:
                if _apply(client, change) and (change.verb != "updated" or change.key not in done):
                    done[change.key] = change.verb
            except DayloomError as error:
                if error.code == "validation_error":
                    refusals.append(f"The {change.noun} with the key {change.key} was refused: {error}")
                elif error.code not in ("conflict_error", "not_found"):
                    raise
        if len(refusals) == len(changes):
            if refusals:
                raise conflict(refusals[0])
            return Outcome(**Counter(map(str, done.values())))
    raise conflict("The records kept changing during the run, so it may not have caught up. Run it again.")


def _apply(client: GatewayClient, change: Change) -> bool:
    """Whether it changed anything: another run may have been quicker."""
    try:
        return bool(client.call(change.tool, **change.arguments)["undo"])
    except DayloomError as error:
        existing = error.details.get("existing")
        if not (change.revive and existing and existing["trashed"]):
            raise
    version = 1 if change.revive == "first" else existing["version"]
    return _apply(client, restore(change.noun, {**existing, "source_key": change.key}, version))


def _target(noun: Noun, record: Json) -> Json:
    # The user may have made a series of an event. A single event ignores the scope.
    scope = {"scope": "all"} if noun == "event" else {}
    return {f"{noun}_id": record["id"], "expected_version": record["version"], **scope}

"""The writes that a routine asks for, and the one step that applies them.

No routine takes a lock. Creates carry a source key and other writes an expected version, so a write that
lost a race is refused. The routine then reads again, until it finds nothing left to do. It reads all that it
needs before it writes, so a listing that fails deletes nothing.

A call is given as `partial(UpdateTask, title=…)`, whose arguments mypy checks. Nothing runs until it is applied.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice
from typing import Any, Literal, get_args

from dayloom_client.gateway import GatewayClient
from dayloom_contract import SERVICE_OF
from dayloom_contract.events import EventRecord, UpdateEvent
from dayloom_contract.operations import MOST_CHANGES, CallTools
from dayloom_contract.proposals import Call
from dayloom_contract.results import Json, counted
from dayloom_contract.tasks import TaskRecord
from dayloom_contract.tools import TITLE_LIMIT, tool_name
from dayloom_errors import DayloomError, as_written, conflict

MOST_ROUNDS = 6

Verb = Literal["created", "updated", "removed"]
IfTrashed = Literal["restore_first", "restore_last"]


@dataclass(frozen=True)
class Write:
    verb: Verb
    key: str | None
    title: str
    tool: str
    arguments: Json
    if_trashed: IfTrashed | None = None  # The version to bring back if a new event's key is in the trash.


@dataclass(frozen=True)
class WriteCounts:
    """How many records a run changed."""

    created: int = 0
    updated: int = 0
    removed: int = 0
    change_id: str | None = field(default=None, compare=False)  # The whole run is one change, if it made any.

    def sentence(self, noun: str) -> str:
        parts = [f"{verb} {counted(count, noun)}" for verb in get_args(Verb) if (count := getattr(self, verb))]
        return f"{', '.join(parts).capitalize()}." if parts else "Nothing to change."


def create(call: partial[Any], if_trashed: IfTrashed | None = None) -> Write:
    given = call.keywords
    return Write("created", given["source_key"], given["title"], tool_name(call.func), given, if_trashed)


def change(record: EventRecord | TaskRecord, call: partial[Any]) -> Write:
    """Update, restore or delete a record, unless it has changed since it was read."""
    action, noun = (tool := tool_name(call.func)).split("_")
    arguments = {f"{noun}_id": record["id"], "expected_version": record["version"], **call.keywords}
    if noun == "event":
        arguments["scope"] = "all"  # The user may have made a series of it. A single event ignores the scope.
    verb: Verb = "removed" if action == "delete" else "created" if "restore_version" in arguments else "updated"
    return Write(verb, record["source_key"], record["title"], tool, arguments)


def shortened(text: str, limit: int = TITLE_LIMIT) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def write_until_done(client: GatewayClient, author: str, find_writes: Callable[[], Sequence[Write]]) -> WriteCounts:
    """Find and apply writes until none are left, all as one change by `author`.

    If the run fails after it has written, the error's details have the `change_id`.
    """
    client = client.for_change(author)
    done: dict[str | None, Verb] = {}  # By key. A record that is created and then updated counts as created.
    try:
        _write_rounds(client, find_writes, done)
    except DayloomError as error:
        if done:
            error.details["change_id"] = client.change_id
        raise
    return WriteCounts(**Counter(map(str, done.values())), change_id=client.change_id if done else None)


def _write_rounds(
    client: GatewayClient, find_writes: Callable[[], Sequence[Write]], done: dict[str | None, Verb]
) -> None:
    """A record that is refused fails the run, after the others are done."""
    for _ in range(MOST_ROUNDS):
        writes, refusals = find_writes(), []
        for write, outcome in _sent(client, writes):
            try:
                if _has_changed(client, write, outcome) and (write.verb != "updated" or write.key not in done):
                    done[write.key] = write.verb
            except DayloomError as error:
                if error.code == "validation_error":
                    refusals.append(_refusal(write, error))
                elif error.code not in ("conflict_error", "not_found"):
                    raise
        if len(refusals) == len(writes):
            if refusals:
                raise refusals[0]
            return
    raise conflict("The records kept changing during the run, so it may not have caught up. Run it again.")


def _refusal(write: Write, error: DayloomError) -> DayloomError:
    noun = write.tool.split("_")[1]
    plain = f"The {noun} {as_written(write.title)} was refused. {error.plain}"
    return conflict(f"The {noun} with the key {write.key} was refused: {error}", reason="refused", plain=plain)


def _sent(client: GatewayClient, writes: Sequence[Write]) -> Iterator[tuple[Write, bool | Json]]:
    """In order and in batches, each with its outcome."""
    for noun, neighbours in groupby(writes, lambda write: write.tool.split("_")[1]):
        while batch := list(islice(neighbours, MOST_CHANGES)):
            calls = [Call(tool=each.tool, arguments=each.arguments) for each in batch]
            yield from zip(batch, client.run(CallTools(service=SERVICE_OF[noun], calls=calls)), strict=True)


def _has_changed(client: GatewayClient, write: Write, outcome: bool | Json) -> bool:
    """A write changes nothing if another run made it first."""
    if isinstance(outcome, bool):
        return outcome
    error = DayloomError.from_result(outcome)
    if not (write.if_trashed and (existing := error.details.get("existing")) and existing["trashed"]):
        raise error
    version = 1 if write.if_trashed == "restore_first" else existing["version"]
    restored = client.call(
        UpdateEvent, event_id=existing["id"], expected_version=existing["version"], restore_version=version
    )
    return bool(restored["undo"])

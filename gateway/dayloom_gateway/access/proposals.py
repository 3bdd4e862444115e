"""What the client's side and the person's side share: having a service replay a proposal, and leaving parts out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from sqlalchemy import Connection

from dayloom_contract import SERVICES
from dayloom_contract.operations import Operation, ReviewCalls, Settle
from dayloom_contract.proposals import Findings, Reviewed
from dayloom_errors import DayloomError, Wording, conflict, for_model
from dayloom_gateway.access import questions
from dayloom_gateway.access.database import GatewayDatabase
from dayloom_gateway.access.questions import Question
from dayloom_gateway.catalogue import Catalogue
from dayloom_serving.guard import Caller, current_caller
from dayloom_time.clock import Clock

T = TypeVar("T")
_LEFT_OUT = "It depends on a change that was left out."


class Proposals:
    def __init__(
        self, database: GatewayDatabase, clock: Clock, catalogue: Catalogue, changed: Callable[[], None]
    ) -> None:
        """`changed` is called after each write of a question."""
        self.database, self.clock, self.catalogue, self._changed = database, clock, catalogue, changed
        self.writes = 0  # How often this gateway has written questions.

    async def waiting_of(self, client_id: str) -> list[Question]:
        return await self.database.read(lambda db: questions.waiting_of(db, client_id, self.clock.seconds()), [])

    async def find(self, approval_ids: Sequence[str]) -> list[Question]:
        return await self.database.read(lambda db: questions.find(db, approval_ids), [])

    def outcome_of(self, question: Question) -> str | None:
        return questions.outcome_of(question, self.clock.seconds())

    async def write(self, work: Callable[[Connection], T]) -> T:
        result = await self.database.write(work)
        self.writes += 1
        self._changed()
        return result

    async def note(self, found: Sequence[Question], findings: Findings) -> None:
        if findings["made"] or findings["failed"]:
            await self.write(lambda db: questions.note(db, found, findings))

    async def send(self, question: Question, operation: Operation[T], change_id: str | None = None) -> T:
        """In the name of the question's client, and within its limits. All that one request sends share one wait."""
        barred = frozenset(SERVICES).difference(question.services)
        came_at = current_caller.get().came_at
        caller = Caller(
            may_write=True, author=question.client, change_id=change_id, barred_services=barred, came_at=came_at
        )
        return await self.catalogue.upstreams[question.service].write(operation, caller)

    async def replay(self, found: Sequence[Question]) -> Reviewed:
        """Of one client's questions in one service."""
        first = found[0]
        asked = ReviewCalls(service=first.service, client_id=first.client_id, calls=questions.asked_calls(found))
        return await self.send(first, asked)

    async def review(self, found: Sequence[Question]) -> Reviewed:
        """As `replay`, and those that turn out to be made, or impossible, no longer wait."""
        await self.note(found, reviewed := await self.replay(found))
        return reviewed

    async def leave_out(self, chosen: Sequence[Question], message: str, *, told: bool = False) -> list[Question]:
        """Deny waiting changes of one client, and give those that depended on them, which are denied too."""
        dependents = await self.dependents(chosen)
        await self._deny(chosen, message, told)
        if dependents and all(each.outcome != "approved" for each in await self.find([one.id for one in chosen])):
            await self._deny(dependents, _LEFT_OUT, told)
            return dependents
        return []

    async def dependents(self, chosen: Sequence[Question]) -> list[Question]:
        """The client's other waiting changes that work with these, and not without them."""
        waiting = await self.waiting_of(chosen[0].client_id)
        if not (found := await self._failing_without(chosen, waiting)):
            return []
        for part in by_service(waiting):
            with suppress(DayloomError):  # What has failed for another reason must not count.
                await self.review(part)
        left = await self.waiting_of(chosen[0].client_id)
        is_same = [each.id for each in left] == [each.id for each in waiting]
        return found if is_same else await self._failing_without(chosen, left)

    async def _failing_without(self, chosen: Sequence[Question], waiting: Sequence[Question]) -> list[Question]:
        gone, found = {each.id for each in chosen}, list[Question]()
        while chosen:
            rest = [each for each in waiting if each.id not in gone]
            keys = {each.key for each in rest if gone.intersection(each.preview["needs"])}
            for part in by_service([each for each in rest if each.service in (one.service for one in chosen)]):
                with suppress(DayloomError):  # With its service down, one that depends on these fails later instead.
                    keys.update((await self.replay(part))["failed"])
            chosen = [each for each in rest if each.key in keys]
            found += chosen
            gone.update(each.id for each in chosen)
        return found

    async def _deny(self, chosen: Sequence[Question], message: str, told: bool) -> None:
        def deny_unless_sent(db: Connection) -> list[Question]:
            found = questions.find(db, [each.id for each in chosen])
            questions.end(db, [each for each in found if not each.sent], "denied", message, told=told)
            return [each for each in found if each.sent and not each.outcome]

        sent = await self.write(deny_unless_sent)
        for each in sent:  # Only its service knows whether it was made, and can prevent that.
            await self.send(each, Settle(service=each.service, change_id=each.key))
        if sent:
            for part in by_service(await self.waiting_of(sent[0].client_id)):
                if unsettled := [each for each in part if each.id in (one.id for one in sent)]:
                    await self.review(unsettled)


def grouped(found: Sequence[Question], key: Callable[[Question], Any]) -> Iterator[list[Question]]:
    return ([each for each in found if key(each) == value] for value in dict.fromkeys(map(key, found)))


def by_service(found: Sequence[Question]) -> Iterator[list[Question]]:
    """The parts that one replay takes: one client's questions in one service."""
    return grouped(found, lambda each: (each.client_id, each.service))


def new_links(found: Sequence[Question]) -> dict[str, str]:
    """The titles of the records that these would make, by link."""
    touches = [touch for each in found for touch in each.preview["touches"]]
    new = {each["link"] for each in touches if each["is_new"]}
    return {each["link"]: each["title"] for each in touches if each["link"] in new}


def answered(question: Question) -> DayloomError:
    """For a question that waits no longer."""
    texts = {
        "approved": "It was approved already." + for_model(f" It was made as the change {question.change_id}."),
        "denied": question.message or "It was denied already.",
        "failed": f"It could not be made. {question.message} Nothing was changed.",
    }
    if question.outcome is None:
        return questions.missing(question.id)
    again = Wording("", f" If you still want it, have {question.client} ask again.")
    text = texts[question.outcome] + ("" if question.outcome == "approved" else again)
    return conflict(text, reason=f"already_{question.outcome}", change_id=question.change_id)

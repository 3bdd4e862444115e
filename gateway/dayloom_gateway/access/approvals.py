"""Asking the person about a client's write, and running it once they approve."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from dayloom_contract import SERVICES
from dayloom_contract.clients import Approval, Client, WholeApproval
from dayloom_contract.operations import Operation, RunApproved, Settle, TryCall
from dayloom_contract.results import Json, read_wordings, success, with_wordings
from dayloom_errors import DayloomError, conflict, for_model, plain_of
from dayloom_gateway.access import questions
from dayloom_gateway.access.database import GatewayDatabase
from dayloom_gateway.access.questions import LAPSE_SECONDS, Outcome, Question
from dayloom_gateway.catalogue import Catalogue
from dayloom_serving.guard import Caller
from dayloom_time.clock import Clock
from dayloom_time.moments import at

T = TypeVar("T")
_MAY_WORK_LATER = ("connection_error", "server_error")


class Approvals:
    def __init__(self, database: GatewayDatabase, clock: Clock, catalogue: Catalogue) -> None:
        self._database = database
        self._clock = clock
        self._catalogue = catalogue
        self.changed = asyncio.Event()  # Set, and then replaced, when this gateway has written a question.

    async def run_or_ask(self, tool: str, arguments: Json, client: Client, caller: Caller) -> Json:
        service = self._catalogue.service_of(tool)
        try:
            tried = TryCall(service=service, tool=tool, arguments=arguments, client_id=client.id)
            return await self._catalogue.upstreams[service].write(tried, caller)
        except DayloomError as error:
            if error.code != "approval_required":
                raise
            preview = error.details["preview"]
        call = {"tool": tool, "arguments": arguments}
        digest = hashlib.sha256(json.dumps(call, sort_keys=True).encode()).hexdigest()
        stored = {**call, "service": service, "call_hash": digest}
        approval_id, summary = await self._write(
            lambda db: questions.add(db, client, stored, preview, self._clock.seconds())
        )
        raise DayloomError(
            "approval_required",
            "Not done yet: the user was asked to approve this, and it is made when they do. "
            "Tell them that it waits for them, and do not send it again.",
            approval_id=approval_id,
            summary=summary,
        )

    async def waiting(self) -> list[Approval]:
        """Oldest first."""
        now = self._clock.seconds()
        found: list[Question] = await self._database.read(lambda db: questions.waiting(db, now), [])
        return list(map(self._approval, found))

    async def one(self, approval_id: str) -> WholeApproval:
        question = await self._find(approval_id)
        if question.outcome:
            raise _answered(question)
        return {**self._approval(question), "details": question.details}

    async def approve(self, approval_id: str) -> Json:
        """The tool's result. The service knows the change's id, so however often this is sent, it is made once."""

        def begin(db: Connection) -> Question | None:
            questions.count_sending(db, approval_id, 1)
            return questions.find(db, approval_id, self._clock.seconds())

        approval_id = (await self._find(approval_id)).id
        if (question := await self._database.write(begin)) is None:
            raise questions.missing(approval_id)
        if question.outcome == "approved":
            return success(None, f"It was approved already. {question.message}", change_id=question.change_id)
        if question.outcome:
            raise _answered(question)
        approved = RunApproved(
            service=question.service,
            tool=question.tool,
            arguments=question.arguments,
            client_id=question.client_id,
            as_of=question.preview["as_of"],
            fingerprint=question.preview["fingerprint"],
        )
        try:
            result = read_wordings(await self._send(question, approved, question.change_id))
        except DayloomError as error:
            raise await self._after_failure(question, error) from None
        await self._end(question, "approved", plain_of(result["message"]))
        if result.pop("made_before", False):
            result["message"] = "It was approved already. " + result["message"]
        return with_wordings(result)

    async def deny(self, approval_id: str) -> Json:
        def drop_unless_sent(db: Connection) -> Question | None:
            if (found := questions.find(db, approval_id, self._clock.seconds())) and not found.sent:
                questions.end(db, found.id, "denied", "")
            return found

        await self._find(approval_id)
        if (question := await self._write(drop_unless_sent)) is None:
            raise questions.missing(approval_id)
        if question.sent and not question.outcome:  # Only its service knows whether it was made, and can prevent it.
            settled = await self._send(question, Settle(service=question.service, change_id=question.change_id))
            message = plain_of(read_wordings(dict(settled))["message"])
            await self._end(question, "approved" if settled["change_id"] else "denied", message)
        if (question := await self._find(approval_id)).outcome == "approved":
            raise _answered(question)
        return success(True, f"Denied {question.client}'s change, so nothing was changed.")

    async def _after_failure(self, question: Question, error: DayloomError) -> DayloomError:
        if error.code not in _MAY_WORK_LATER:
            text = f"{error.plain} Nothing was changed. If you still want it, have {question.client} ask again."
            await self._end(question, "failed", text)
            return DayloomError(error.code, text, reason=error.reason)
        if error.details.get("outcome") == "not_applied":
            await self._write(lambda db: questions.count_sending(db, question.id, -1))
        lost = error.details.get("outcome") == "unknown"  # Its own text says to check first, which is not needed here.
        what = f"The answer of the {question.service} service was lost." if lost else error.plain
        text = f"{what} It still waits: approve it again, and it is made once."
        return DayloomError(error.code, text, reason=error.reason, **error.details)

    async def _send(self, question: Question, operation: Operation[T], change_id: str | None = None) -> T:
        barred = frozenset(SERVICES).difference(question.services)
        caller = Caller(may_write=True, author=question.client, change_id=change_id, barred_services=barred)
        return await self._catalogue.upstreams[question.service].write(operation, caller)

    async def _find(self, approval_id: str) -> Question:
        found = await self._database.read(lambda db: questions.find(db, approval_id, self._clock.seconds()), None)
        if found is None:
            raise questions.missing(approval_id)
        return found

    async def _end(self, question: Question, outcome: Outcome, message: str) -> None:
        await self._write(lambda db: questions.end(db, question.id, outcome, message))

    async def _write(self, work: Callable[[Connection], T]) -> T:
        result = await self._database.write(work)
        self.changed.set()
        self.changed = asyncio.Event()
        return result

    def _approval(self, question: Question) -> Approval:
        preview, zone = question.preview, self._clock.zone
        return Approval(
            approval_id=question.id,
            client=question.client,
            summary=preview["summary"],
            brief=preview.get("brief", [preview["summary"]]),  # An earlier release stored only sentences.
            has_details=preview["has_details"],
            why=preview["why"],
            warnings=preview["warnings"],
            asked_at=at(question.asked_at, zone).isoformat(),
            lapses_at=at(question.asked_at + LAPSE_SECONDS, zone).isoformat(),
            unfinished=question.sent > 0,
        )


def _answered(question: Question) -> DayloomError:
    texts = {
        "approved": f"It was approved already. {question.message}"
        + for_model(f" To reverse it: dayloom undo --change {question.change_id}"),
        "denied": f"It was denied already. If you want it after all, have {question.client} ask again.",
        "failed": f"It was approved before, and could not be made. {question.message}",
    }
    return conflict(texts[question.outcome], reason=f"already_{question.outcome}", change_id=question.change_id)

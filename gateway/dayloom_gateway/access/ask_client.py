"""The calls of a client with the access `ask`: its writes, and withdrawing one."""

import asyncio
import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from dayloom_contract.clients import Client
from dayloom_contract.links import kind_and_id
from dayloom_contract.operations import TryCall
from dayloom_contract.proposals import BURST_SECONDS, Allowance, Call, Tried
from dayloom_contract.results import Json, counted, success
from dayloom_errors import DayloomError, invalid
from dayloom_gateway.access import permissions, questions
from dayloom_gateway.access.news import News
from dayloom_gateway.access.proposals import Proposals, answered, new_links
from dayloom_gateway.access.questions import MOST_RECORDS, Question
from dayloom_serving.guard import Caller
from dayloom_serving.turns import not_started

_WAITS = (
    "Not done yet: it waits for the user's approval. Do not send it again. Go on with the request, since later writes "
    "are tried on top of it, and then tell the user that it waits. The update tool withdraws it with undo=approval_id."
)
_WAITS_ALREADY = (
    "Not done yet, and not added again: a change of yours that does this waits for the user's approval already."
)


class AskClients:
    def __init__(self, proposals: Proposals, news: News) -> None:
        self._news = news
        self._proposals, self._database, self._clock = proposals, proposals.database, proposals.clock
        # A host may send several calls at once, and each must be tried on top of the one before.
        self._turns: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def run(self, tool: str, arguments: Json, client: Client, caller: Caller, *, writes: bool) -> Json:
        catalogue = self._proposals.catalogue
        service = catalogue.service_of(tool)
        try:
            if writes:
                async with self._turns[client.id, service]:
                    if await caller.has_left():
                        raise not_started(service)
                    result = await self._write(service, Call(tool=tool, arguments=arguments), client, caller)
            else:
                result = await catalogue.run(tool, arguments, caller)
        except DayloomError as error:
            result = error.result()
        if result.get("reason") == "not_found" and not writes:
            result = await self._news.explain_missing(result, arguments.get(result["field"] or ""), client, service)
        return await self._news.added_to(result, client, service)

    async def begins_burst(self, asked: Json, client: Client) -> bool:
        """Whether this is the only recent change that waits. So a user who has declined is not asked again."""
        now, waiting = self._clock.seconds(), await self._proposals.waiting_of(client.id)
        recent = [each.id for each in waiting if abs(now - each.asked_at) < BURST_SECONDS]
        return recent == [asked["approval_id"]]

    async def answer_again(self, asked: Json, client: Client) -> Json:
        """For a call that was answered with `asked`, after the person had a chance to decide."""
        for question in await self._proposals.find([asked["approval_id"]]):
            if question.client_id == client.id and question.outcome:
                change_id, kept = (
                    question.change_id,
                    {key: asked[key] for key in ("id", "also", "decided") if key in asked},
                )
                made = success(None, f"The user approved it, and it was made: {asked['summary']}", change_id=change_id)
                result = made if question.outcome == "approved" else answered(question).result()
                return await self._news.added_to(result | kept, client, question.service)
        return asked

    async def _write(self, service: str, call: Call, client: Client, caller: Caller) -> Json:
        schema = (await self._proposals.catalogue.definitions(call["tool"]))[call["tool"]]["inputSchema"]
        if isinstance(undo := call["arguments"].get("undo"), str) and "undo" in schema["properties"]:
            for question in await self._proposals.find([undo.strip().lower()]):
                if (question.client_id, question.service) == (client.id, service):
                    return await self._withdraw(question, call["arguments"])
        while (result := await self._try(service, call, client, caller)) is None:
            pass
        return result

    async def _try(self, service: str, call: Call, client: Client, caller: Caller) -> Json | None:
        """None if another gateway has added to the proposal meanwhile, so that it must be tried again."""
        now, digest = self._clock.seconds(), hashlib.sha256(json.dumps(call, sort_keys=True).encode()).hexdigest()

        def read(db: Connection) -> tuple[list[Question], list[Allowance]]:
            return questions.waiting_of(db, client.id, now), permissions.of_client(db, client.id, now)

        proposal, allowances = await self._database.read(read, ([], []))
        waiting = [each for each in proposal if each.service == service]
        repeated = _same_call(waiting, digest)
        if repeated and repeated.sent:  # It may have been made. Asked anew, it would then be made twice.
            return _approval_required(_WAITS_ALREADY, repeated.id, repeated.preview["summary"])
        asked = TryCall(
            service=service,
            client_id=client.id,
            calls=questions.asked_calls(waiting),
            call=call,
            repeats=repeated and repeated.key,
            reserved=list(new_links(proposal)),
            allowances=allowances,
        )
        tried: Tried = await self._proposals.catalogue.upstreams[service].write(asked, caller)
        with suppress(DayloomError):  # The write may have been made, and a failure here must not say otherwise.
            await self._proposals.note(waiting, tried)
            if used := tried.get("used"):
                await self._database.write(lambda db: permissions.count_use(db, *used, now))
        if "result" in tried:
            return tried["result"]
        reserved = tried.get("reserved", {})
        if "same_as" in tried:
            same = next(each for each in waiting if each.key == tried["same_as"])
            return _approval_required(_WAITS_ALREADY, same.id, same.preview["summary"], **reserved)
        preview = tried["preview"]
        if (
            waiting
            and sum(len(each["touches"]) for each in (preview, *(one.preview for one in waiting))) > MOST_RECORDS
        ):
            raise questions.too_many(f"changes to {MOST_RECORDS} records of one kind")
        needs = [each.id for each in proposal if new_links([each]).keys() & preview["links"]]

        def add(db: Connection) -> str | None:
            if questions.has_later(db, client.id, service, max((each.number for each in waiting), default=0), now):
                return None
            return questions.add(db, client.id, {**call, "service": service, "call_hash": digest}, preview, needs, now)

        approval_id = await self._proposals.write(add)
        return _approval_required(_WAITS, approval_id, preview["summary"], **reserved) if approval_id else None

    async def _withdraw(self, question: Question, arguments: Json) -> Json:
        # Models fill in the arguments that they do not use with empty values.
        given = [name for name, value in arguments.items() if value and name not in ("undo", "expected_version")]
        if given[1:]:
            raise invalid("undo cannot be combined with other changes. Send it with only the id.", "undo")
        ids = [str(kind_and_id(each["link"])[1]) for each in question.preview["touches"]]
        if ids and given and str(arguments[given[0]]) not in ids:
            raise invalid(f"That change does not touch this record. Send it with the id {ids[0]}.", given[0])
        if self._proposals.outcome_of(question):
            raise answered(question)
        dependents = await self._proposals.leave_out([question], f"{question.client} withdrew it.", told=True)
        [question] = await self._proposals.find([question.id])
        if question.outcome == "approved":
            raise answered(question)
        message = f"Withdrawn, so it no longer waits and nothing was changed: {question.preview['summary']}"
        if dependents:
            gone = ", ".join(each.id for each in dependents)
            message += f" Withdrawn with it, for depending on it: {counted(len(dependents), 'change')} ({gone})."
        return success(None, message, undo=[], change_id=None)


def _same_call(waiting: Sequence[Question], digest: str) -> Question | None:
    """The same call, unless a later change has touched one of its records."""
    touched: set[str] = set()
    for each in reversed(waiting):
        own = {touch["link"] for touch in each.preview["touches"]}
        if each.call_hash == digest:
            return None if own & touched else each
        touched |= own
    return None


def _approval_required(text: str, approval_id: str, summary: str, **reserved: Any) -> Json:
    return DayloomError("approval_required", text, approval_id=approval_id, summary=summary, **reserved).result()

"""The person's side of proposals: seeing what waits, approving and denying."""

from collections.abc import Sequence

from sqlalchemy import Connection

from dayloom_contract.clients import RECORDS_AN_HOUR, Permission, covers
from dayloom_contract.proposals import Approval, Offer, Overview, Proposal, WholeApproval
from dayloom_contract.results import Json, success
from dayloom_errors import DayloomError, as_written
from dayloom_gateway.access import permissions, questions
from dayloom_gateway.access.approving import Approving
from dayloom_gateway.access.proposals import Proposals, answered, by_service, grouped, new_links
from dayloom_gateway.access.questions import Question
from dayloom_time.moments import at

_MOST_OFFERS = 6


class Approvals:
    def __init__(self, proposals: Proposals) -> None:
        self._proposals, self._database, self._clock = proposals, proposals.database, proposals.clock

    async def listed(self) -> tuple[list[Approval], list[Approval]]:
        """Those that wait, and those that have failed unseen. Oldest first."""

        def read(db: Connection) -> tuple[list[Question], list[Question]]:
            return questions.waiting(db, self._clock.seconds()), questions.unseen_failures(db)

        waiting, failed = await self._database.read(read, ([], []))
        return list(map(self._approval, waiting)), list(map(self._approval, failed))

    async def one(self, approval_id: str) -> WholeApproval:
        found = await self._proposals.find([approval_id.strip().lower()])
        if not found or self._proposals.outcome_of(found[0]):
            raise answered(found[0]) if found else questions.missing(approval_id)
        return {**self._approval(found[0]), "details": found[0].details}

    async def review(self, up_to: int | None) -> Overview:
        waiting: list[Question] = await self._database.read(lambda db: questions.waiting(db, self._clock.seconds()), [])
        shown = [each for each in waiting if each.number <= (up_to or 0)] or waiting
        proposals = [await self._proposal(own) for own in grouped(shown, lambda each: each.client_id)]
        failed = (await self.listed())[1]
        return Overview(
            proposals=[each for each in proposals if each["approvals"]], failed=failed, later=len(waiting) - len(shown)
        )

    async def _proposal(self, own: list[Question]) -> Proposal:
        first, ids = own[0], {each.id for each in own}
        found = Proposal(client=first.client, approvals=[], titles={}, offers=[], net=[], days=[], more_days=0)
        standing: list[Question] = []
        for part in by_service([each for each in await self._proposals.waiting_of(first.client_id) if each.id in ids]):
            try:
                reviewed = await self._proposals.review(part)
            except DayloomError:  # With its service down, each is shown as it was asked.
                whole = await self._proposals.find([each.id for each in part])
                found["net"] += (line for each in whole for line in each.details or each.preview["brief"])
                standing += part
                continue
            standing += (each for each in part if each.key not in {**reviewed["made"], **reviewed["failed"]})
            found["net"] += reviewed["net"]
            found["days"] += reviewed["days"]
            found["more_days"] += reviewed["more_days"]
        standing.sort(key=lambda each: each.number)
        allowed: Sequence[Permission] = await self._database.read(
            lambda db: permissions.of_client(db, first.client_id, 0), []
        )
        approvals = list(map(self._approval, standing))
        return {**found, "approvals": approvals, "titles": new_links(standing), "offers": _offers(standing, allowed)}

    async def dependents(self, approval_ids: Sequence[str]) -> list[Approval]:
        chosen = await self._still_waiting(_distinct(approval_ids))
        return list(map(self._approval, await self._proposals.dependents(chosen))) if chosen else []

    async def approve(self, approval_ids: Sequence[str]) -> list[Json]:
        approval = Approving(self._proposals, ids := _distinct(approval_ids))
        return await self._answers(ids, await approval.run(), "approved")

    async def deny(self, approval_ids: Sequence[str]) -> list[Json]:
        ids, results = _distinct(approval_ids), dict[str, Json]()
        for own in grouped(await self._still_waiting(ids), lambda each: each.client_id):
            try:
                if dependents := await self._proposals.leave_out(own, ""):
                    along = [f"Left out with it, for depending on it: {_named(each)}." for each in dependents]
                    results[own[0].id] = _denied(own[0]) | {"warnings": along}
            except DayloomError as error:
                results |= {each.id: error.result() for each in await self._still_waiting([one.id for one in own])}
        if failed := [each for each in await self._proposals.find(ids) if each.outcome == "failed"]:
            await self._proposals.write(lambda db: questions.mark(db, failed, "seen"))
        return await self._answers(ids, results, "denied")

    async def _still_waiting(self, ids: Sequence[str]) -> list[Question]:
        return [each for each in await self._proposals.find(ids) if not self._proposals.outcome_of(each)]

    async def _answers(self, ids: Sequence[str], results: dict[str, Json], wanted: str) -> list[Json]:
        """For each that has no result yet, its stored outcome tells what came of it."""
        found = {each.id: each for each in await self._proposals.find(ids)}

        def stored(approval_id: str) -> Json:
            if (question := found.get(approval_id)) is None:
                return questions.missing(approval_id).result()
            if wanted == "approved" == question.outcome:
                return success(None, f"It was approved already: {_named(question)}.", change_id=question.change_id)
            is_dropped = wanted == "denied" and question.outcome in ("denied", "failed")
            return _denied(question) if is_dropped else answered(question).result()

        return [{"approval_id": each, **(results.get(each) or stored(each))} for each in ids]

    def _approval(self, question: Question) -> Approval:
        preview, zone = question.preview, self._clock.zone
        return Approval(
            approval_id=question.id,
            number=question.number,
            client=question.client,
            summary=preview["summary"],
            brief=preview["brief"],
            has_details=preview["has_details"],
            why=preview["why"],
            warnings=preview["warnings"],
            mails=preview["mails"],
            asked_at=at(question.asked_at, zone).isoformat(),
            lapses_at=at(question.lapses_at, zone).isoformat(),
            unfinished=question.sent > 0 and not question.outcome,
            failed=question.message if question.outcome == "failed" else None,
        )


def _distinct(approval_ids: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(each.strip().lower() for each in approval_ids))


def _named(question: Question) -> str:
    first, *others = [as_written(each["title"]) for each in question.preview["touches"]] or [""]
    return "the change" + (first and f" to {first}") + (f" and {len(others):,} more" if others else "")


def _denied(question: Question) -> Json:
    return success(True, f"Denied {_named(question)}, so nothing was changed.")


def _offers(found: Sequence[Question], allowed: Sequence[Permission]) -> list[Offer]:
    """The narrowest permission for each change that one could cover, and that has none yet. The widest come last."""
    offers: list[Offer] = []
    for question in found:
        labels = question.preview["labels"]
        if labels and labels["records"] <= RECORDS_AN_HOUR and not any(covers(each, labels) for each in allowed):
            scope = labels["scopes"][-1] if labels["scopes"] else None
            permission = Permission(action=labels["action"], service=labels["service"], scope=scope)
            if permission not in (each["permission"] for each in offers):
                ids = [
                    each.id for each in found if each.preview["labels"] and covers(permission, each.preview["labels"])
                ]
                offers.append(Offer(permission=permission, approval_ids=ids))
    return sorted(offers, key=lambda each: (not each["permission"]["scope"], -len(each["approval_ids"])))[:_MOST_OFFERS]

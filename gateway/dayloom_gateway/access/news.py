"""What a client's results tell it of its proposal: which rows have a change waiting, and what was decided."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from textwrap import shorten

from dayloom_contract.clients import Client
from dayloom_contract.links import kind_and_id
from dayloom_contract.operations import ListUndone
from dayloom_contract.proposals import Touch
from dayloom_contract.results import Json
from dayloom_errors import DayloomError
from dayloom_gateway.access import questions
from dayloom_gateway.access.proposals import Proposals, new_links
from dayloom_gateway.access.questions import Question
from dayloom_serving.guard import Caller
from dayloom_time.moments import from_iso

_WHOLE_SUMMARIES, _SHORT_SUMMARY = 10, 80  # Past so many outcomes at once, each summary is cut to so many characters.


class News:
    def __init__(self, proposals: Proposals, *, is_shared: bool) -> None:
        """`is_shared` says that other gateways may write the questions too."""
        self._proposals, self._database, self._is_shared = proposals, proposals.database, is_shared
        # By client and service, as of so many writes. It spares most reads a query.
        self._without_news: dict[tuple[str, str], int] = {}

    async def added_to(self, result: Json, client: Client, service: str) -> Json:
        """The call has run, so a failure here must not hide its result. The news then comes with the next."""
        if self._without_news.get((client.id, service)) == (writes := self._proposals.writes):
            return result
        try:
            untold = await self._database.read(lambda db: questions.untold(db, client.id, service), [])
            ended = [each for each in untold if self._proposals.outcome_of(each)]
            told = await self._database.write(lambda db: questions.mark(db, ended, "told")) if ended else []
        except DayloomError:
            return result
        if not (untold or self._is_shared):
            self._without_news[client.id, service] = writes
        if "approval_id" not in result:
            _mark_rows(result, [each for each in untold if each not in ended])
        decided = await self._decided([each for each in ended if each.id in told], service)
        return {**result, "decided": [*result.get("decided", ()), *decided]} if decided else result

    async def _decided(self, ended: Sequence[Question], service: str) -> list[Json]:
        undone: dict[str, bool] = {}
        if made := tuple({each.change_id for each in ended if each.outcome == "approved" and each.change_id}):
            with suppress(DayloomError):
                asked = ListUndone(service=service, change_ids=made)
                undone = await self._proposals.catalogue.upstreams[service].write(asked, Caller(may_write=False))

        def summary(each: Question) -> str:
            text = shorten(each.summary, _SHORT_SUMMARY, placeholder="…") if ended[_WHOLE_SUMMARIES:] else each.summary
            since = "It has been undone since." if undone.get(each.change_id or "") else each.message
            return f"{text} {since or ''}".strip()

        outcome_of = self._proposals.outcome_of
        return [{"approval_id": each.id, "outcome": outcome_of(each), "summary": summary(each)} for each in ended]

    async def explain_missing(self, missing: Json, record_id: object, client: Client, service: str) -> Json:
        waiting = [each for each in await self._proposals.waiting_of(client.id) if each.service == service]
        if str(record_id) in (str(kind_and_id(link)[1]) for link in new_links(waiting)):
            return missing | {"error": "It is not there yet: your change that makes it waits for the user's approval."}
        return missing


def _mark_rows(result: Json, waiting: Sequence[Question]) -> None:
    by_record: defaultdict[int, list[tuple[str, Touch]]] = defaultdict(list)
    for question in waiting:
        for touch in question.touches:
            by_record[kind_and_id(touch["link"])[1]].append((question.id, touch))
    for row in _rows_in(result) if by_record else ():
        if touching := [(key, touch) for key, touch in by_record.get(row["id"], ()) if _is_about(touch, row)]:
            key, last = touching[-1]
            count = (
                f"{len(touching)} changes of yours wait for the user. The last is"
                if touching[1:]
                else "Your change waits for the user:"
            )
            row["waiting"] = f"{count} {last['sentence']} (approval_id {key})."


def _rows_in(result: Json) -> Iterator[Json]:
    values = (each for value in result.values() for each in (value if isinstance(value, list) else [value]))
    return (each for each in values if isinstance(each, dict) and "id" in each and "title" in each)


def _is_about(touch: Touch, row: Json) -> bool:
    """A change to one occurrence is no news for the others."""
    sides = touch["occurrence"], row.get("occurrence")
    return not all(sides) or len({from_iso(str(each)) for each in sides}) == 1

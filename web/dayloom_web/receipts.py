"""The chat's exchanges as the page shows them: each change on one receipt, which says whether it still stands."""

import asyncio
import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal

from dayloom_agent import report
from dayloom_agent.conversation import kind_of
from dayloom_agent.result import AgentResult, Change, Exchange, changes_left_to_undo, is_undo, outcome
from dayloom_client.gateway import GatewayClient
from dayloom_contract import SERVICE_OF, SERVICES
from dayloom_contract.operations import ListUndone, UndoChanges
from dayloom_contract.results import compact
from dayloom_errors import DayloomError, conflict
from dayloom_web.context import PageContext
from dayloom_web.rendering import render

# By its id, what has become of a change that no longer stands whole. It is "gone" once its records are erased.
Undone = Mapping[str, Literal["undone", "partly", "gone"]]

_DEEDS = (
    "done|added|booked|cancell?ed|changed|cleared|completed|created|deleted|marked|moved|noted|removed|renamed|"
    "rescheduled|restored|saved|scheduled|ticked|undone|updated"
)
# An answer may begin with a heading, as in "Scheduled for tomorrow: …".
_HEADING = r"(scheduled|booked|completed) (for|on|tasks|today|yesterday|this|last)\b[\w ,*]*:(?!\d)"
# This only chooses how loud the receipt is. In any language, a receipt of no change stands above the model's words.
_CLAIM = re.compile(
    rf"(^\W*|[.!,—] \W*)(?!{_HEADING})(all done|all set|{_DEEDS})\b"
    rf"|\b(I|I['’]ve|I have|been|is now|are now)( \w+ly| now| just| also)? (made|put|set|{_DEEDS})\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(no|none|nothing)\b[\w ]*? (been|is now|are now) \w+", re.IGNORECASE)


def without_repeats(transcript: Sequence[Exchange]) -> list[Exchange]:
    later: list[Exchange] = [
        {**each, "result": report.since(before["result"], each["result"])} for before, each in pairwise(transcript)
    ]
    return [*transcript[:1], *later]


def exchange_html(exchange: Exchange, undone: Undone, *, answerable: bool) -> str:
    result = exchange["result"]
    states = [undone.get(_id_of(each)) for each in result["changes"] if each["undo"]]
    return render(
        "exchange.html",
        **{"message_id": None, **exchange},
        answerable=answerable,
        changed=bool(states),
        undone=set(states) == {"undone"},
        partly_undone=bool({"undone", "partly"} & set(states)),
        gone=set(states) == {"gone"},
        undo_id=_receipt_id(result) if {None, "partly"} & set(states) else None,
        is_undo=is_undo(result),
        false_claim=result["status"] == "success" and not states and claims_a_change(result["said"]),
        outcome=outcome,
    )


def claims_a_change(words: str) -> bool:
    return bool(_CLAIM.search(_DENIAL.sub("", words)))


def with_receipt(transcript: Sequence[Exchange], receipt_id: str) -> AgentResult:
    for each in without_repeats(transcript):
        if _receipt_id(each["result"]) == receipt_id:
            return each["result"]
    raise conflict("That receipt is too old to undo here. Activity can undo its changes.")


async def undone_changes(context: PageContext, transcript: list[Exchange]) -> Undone:
    """The journals know of every undo and redo. Where a service is down, the conversation's own undos count."""
    own: dict[str | None, dict[str, bool]] = {}  # By service and change, whether the conversation undid it.
    for each in transcript:
        left = changes_left_to_undo(each["result"], transcript)
        for change in (change for change in each["result"]["changes"] if change["undo"]):
            own.setdefault(SERVICE_OF.get(kind_of(change["tool_name"])), {})[_id_of(change)] = change not in left

    def ask(service: str) -> Undone:
        undone_here = [change_id for change_id, is_undone in own[service].items() if is_undone]
        if not context.scheduler.journals[service].error:
            with suppress(DayloomError):
                known = context.client.run(ListUndone(service=service, change_ids=tuple(own[service])))
                touched = [change_id for change_id, is_undone in known.items() if is_undone]
                whole = _with_nothing_left(context.client, service, sorted({*touched, *undone_here}))
                return {
                    each: "undone" if each in whole else "partly" if each in known else "gone"
                    for each in own[service]
                    if each in whole or known.get(each, True)
                }
        return dict.fromkeys(undone_here, "undone")

    parts = await asyncio.gather(*(asyncio.to_thread(ask, service) for service in SERVICES if service in own))
    return {change_id: state for part in parts for change_id, state in part.items()}


def _with_nothing_left(client: GatewayClient, service: str, change_ids: list[str]) -> list[str]:
    """Those of which an undo would find nothing to reverse. That is nearly always all, so they are tried together."""
    if not change_ids:
        return []
    trial = client.run(UndoChanges(service=service, change_ids=tuple(" ".join(change_ids).split()), dry_run=True))
    if not (trial["undone"] or trial["skipped"]):
        return change_ids
    half = len(change_ids) // 2
    halves = (change_ids[:half], change_ids[half:]) if half else ()
    return [each for part in halves for each in _with_nothing_left(client, service, part)]


def _id_of(change: Change) -> str:
    """A change from before there were change ids has several writes' ids here, with spaces between."""
    return str(change["undo"][0]["arguments"]["undo"])


def _receipt_id(result: AgentResult) -> str | None:
    """Names a receipt's changes, if it has any to undo. Undo calls hold change ids, so no two turns share them."""
    calls = [change["undo"] for change in result["changes"] if change["undo"]]
    return hashlib.sha256(compact(calls).encode()).hexdigest()[:16] if calls and not is_undo(result) else None

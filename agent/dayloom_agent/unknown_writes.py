"""Learns from the journal what became of a write whose answer was lost."""

from contextlib import suppress

from dayloom_agent import report
from dayloom_agent.conversation import Conversation, calls_of
from dayloom_agent.gateway import Gateway
from dayloom_agent.result import Exchange, unknown_write
from dayloom_agent.session_store import SessionStore
from dayloom_errors import DayloomError


async def load_settled(store: SessionStore, gateway: Gateway, name: str) -> Conversation | None:
    """The conversation, once its unknown writes are settled as far as the services answer. The caller has its lock."""
    conversation = await store.load(name)
    for number, result in (await store.with_unknown_writes(name)).items():
        step = unknown_write(result)
        if not (conversation and step and (change_id := (step["tool_result"] or {}).get("change_id"))):
            continue
        with suppress(DayloomError):
            outcome = await gateway.settle(step["tool_name"], change_id)
            for call in (call for turn in [*conversation["earlier"], conversation["turn"]] for call in calls_of(turn)):
                if call.get("change_id") == change_id:
                    call["status"], call["result"] = "success" if outcome["success"] else "error", outcome
            await store.save_settled(name, conversation, number, report.settled(result, step, outcome))
    return conversation


async def true_transcript(store: SessionStore, gateway: Gateway, name: str) -> list[Exchange]:
    """Oldest first. A turn shows as running only while its process lives."""
    exchanges = await store.exchanges(name)
    if not any(each["result"]["status"] == "running" or unknown_write(each["result"]) for each in exchanges):
        return exchanges
    async with store.locked_if_free(name) as is_mine:
        if is_mine:
            await load_settled(store, gateway, name)
    return await store.exchanges(name)

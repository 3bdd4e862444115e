"""What each of the routine's requests does, in one transaction."""

from typing import Any

from dayloom_contract.operations import SyncEtags, SyncExchange, SyncLeave, SyncSeen, SyncShare, SyncStep, SyncUpgrade
from dayloom_records.sync import joining
from dayloom_records.sync.exchange import exchange
from dayloom_records.sync.item_texts import ItemTexts
from dayloom_records.sync.kind import SyncKind
from dayloom_records.sync.state import State
from dayloom_records.sync.upgrade import upgrade


def take_step(kind: SyncKind[Any], texts: type[ItemTexts[Any]], account: str, step: SyncStep[Any]) -> object:
    state = State(kind, account)
    match step:
        case SyncExchange():
            with state.store.indexing_words_once():
                return exchange(state, texts, step)
        case SyncEtags():
            return state.etags(step.collection)
        case SyncShare():
            return joining.share(state, step.name, step.collection)
        case SyncSeen():
            state.forget_notices("conflicts", step.conflicts)
            state.forget_notices("warnings", step.warnings)
        case SyncUpgrade():
            upgrade(state, step)
        case SyncLeave():
            count = joining.leave(state, successor=step.successor)
            state.erase()
            return count
    return None

"""Spots a model that goes round in circles."""

import json
from hashlib import sha256

from dayloom_agent.state import Call, Turn, calls_of, is_write


def fingerprint(call: Call) -> str:
    # The refusal counts, since a call refused for its id is a new call once that id has been looked up.
    parts = [call["tool"], call["arguments"], call.get("refusal")]
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def is_repeat(turn: Turn, call: Call) -> bool:
    """Whether this call was made before with no write since. A second copy of a new record always is."""
    written_since = False
    for earlier in reversed([each for each in calls_of(turn) if each["status"] != "waiting"]):
        result = earlier["result"] or {}
        if earlier["fingerprint"] == call["fingerprint"] and (not written_since or result.get("created")):
            return True
        written_since = written_since or (is_write(earlier) and bool(result.get("undo")))
    return False

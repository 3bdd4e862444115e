"""An old version of a long record is stored as its difference from the next, so that a log in a note grows linearly.

A delta is `[start, end, text]`: keep that many characters at the start and at the end of the next version, and put
`text` between them. Whole content is a JSON object, so the first character tells the two apart.
"""

import json

from dayloom_contract.results import compact
from dayloom_wording.edits import common_ends

SHORTEST = 1_000  # A shorter version stays whole, which spares most writes a statement.


def is_delta(stored: str) -> bool:
    return stored.startswith("[")


def delta(old: str, new: str) -> str | None:
    """The delta that gives `old` back from `new`, or None if it would save too little."""
    if len(old) < SHORTEST:
        return None
    start, end = common_ends(old, new)
    return compact([start, end, old[start : len(old) - end]]) if start + end > len(old) // 2 else None


def expanded(stored: str, newer: str) -> str:
    """A version's whole content, given that of the next version."""
    if not is_delta(stored):
        return stored
    start, end, text = json.loads(stored)
    if not 0 <= start <= start + end <= len(newer):
        raise ValueError("The delta keeps more than the next version has.")
    return f"{newer[:start]}{text}{newer[len(newer) - end :]}"

"""Brief rows, which lists give by default. The agent makes them too, for its model, while its caller gets whole ones.

A model pays for every character, so a row loses what is empty or usual. Any key that is not named here is passed on.
"""

from collections.abc import Mapping
from typing import Any

from dayloom_contract.conference_text import join_link, without_boilerplate
from dayloom_contract.results import Json

BRIEF_CHARACTERS, PREVIEW_CHARACTERS = 80, 200
_SEAM, _PIECE = 20, 10  # Stretches of these lengths seldom meet by chance.
_LEFT_OUT = ("created_at", "updated_at", "created_by", "updated_by", "scheduled")
_DEFAULTS = {
    "trashed": False,
    "truncated": False,
    "all_day": False,
    "status": "pending",
    "priority": "medium",
    "repeat_mode": "every_date",
    "calendar_visible": True,
}


def brief_row(row: Mapping[str, Any], *, zone: str | None = None, calendar: str | None = None) -> Json:
    """For an event, `zone` is the user's and `calendar` the default one."""
    defaults = {**_DEFAULTS, "timezone": zone, "calendar": calendar, "busy": None if row.get("all_day") else True}
    return {
        name: value
        for name, value in {**row, **_shortened(row)}.items()
        if name not in _LEFT_OUT and value not in (None, []) and value != defaults.get(name)
    }


def is_cut_from(new: str, old: str, *lengths: int) -> bool:
    """Whether `new` has `old` up to where a row cuts it, or up to one of the `lengths`, and not what follows there."""
    cuts = [(old, each) for each in (BRIEF_CHARACTERS, PREVIEW_CHARACTERS, *lengths)]
    return any(_stops_at(end, text, new) for text, end in (*cuts, (without_boilerplate(old), BRIEF_CHARACTERS)))


def _stops_at(end: int, old: str, new: str) -> bool:
    shown, rest = old[:end].rstrip(), old[end : end + PREVIEW_CHARACTERS].strip()
    if shown[-_SEAM:] not in new:
        return False
    pieces = (rest[start : start + _PIECE] for start in range(len(rest) - _PIECE + 1))
    unseen = [each for each in pieces if each not in shown]
    return bool(unseen) and not any(each in new for each in unseen)


def _shortened(row: Mapping[str, Any]) -> Json:
    # The snippet has all of a short note, and says more of a long one than its beginning does.
    if "snippet" in row and len(row["content"]) > BRIEF_CHARACTERS:
        return {"content": row["content"][:BRIEF_CHARACTERS], "truncated": True}
    text = row.get("description") or ""
    is_event = "url" in row
    short = (without_boilerplate(text) if is_event else text)[:BRIEF_CHARACTERS]
    if short == text:
        return {}
    # The link to join by is not lost with the boilerplate. A text that was cut already may hold only half of it.
    link = {"url": row["url"] or join_link(text)} if is_event and not row.get("truncated") else {}
    return {"description": short or None, "truncated": True, **link}

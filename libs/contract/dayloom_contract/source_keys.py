"""The prefix of `source_key` by which each routine knows its own records. The id that they are for follows it."""

import re
from collections.abc import Set

from dayloom_contract.links import link_to

MIRROR, PREP, PLAN = "mirror:", "prep:", "plan:"
CALENDAR_OF = {MIRROR: "Deadlines", PLAN: "Plan"}
_LINKED_KIND = {MIRROR: "task", PREP: "event", PLAN: "task"}
# The service that holds each routine's records, and the services that it makes them from.
_MADE_IN_AND_FROM = {
    MIRROR: ("calendar", {"tasks"}),
    PREP: ("tasks", {"calendar", "notes"}),
    PLAN: ("calendar", {"tasks"}),
}
_KEY = re.compile(f"({MIRROR}|{PREP}|{PLAN})([1-9][0-9]{{0,14}})(:.*)?")


def mirrored_task(source_key: str | None) -> int | None:
    """The id of the task whose deadline an event shows, if the mirror made it."""
    match = re.fullmatch(rf"{MIRROR}([0-9]+)", source_key or "")
    return int(match[1]) if match else None


def has_routine_prefix(source_key: str | None) -> bool:
    return (source_key or "").strip().casefold().startswith((MIRROR, PREP, PLAN))


def prefixes_made_from(sources: Set[str], service: str) -> list[str]:
    """Of the records in `service` that a routine makes from any of `sources`."""
    return [prefix for prefix, (made_in, used) in _MADE_IN_AND_FROM.items() if made_in == service and used & sources]


def routine_calendar(source_key: str | None) -> str | None:
    """The calendar of an event with this key, if it is a routine's."""
    match = _KEY.fullmatch(source_key or "")
    return CALENDAR_OF.get(match[1]) if match else None


def routine_links(source_key: str | None) -> tuple[str, ...]:
    match = _KEY.fullmatch(source_key or "")
    return (link_to(_LINKED_KIND[match[1]], int(match[2])),) if match else ()

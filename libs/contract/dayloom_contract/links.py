"""A link from one record to another, such as `task:3`. A service checks only its form."""

import re
from collections.abc import Iterable

from dayloom_errors import invalid, quoted

LINKS_LIMIT = 100
_LINK = re.compile(r"\s*(task|event|note)\s*:\s*0*([1-9][0-9]{0,14})\s*", re.IGNORECASE)


def link_to(kind: str, record_id: int) -> str:
    return f"{kind}:{record_id}"


def kind_and_id(link: str) -> tuple[str, int]:
    kind, _, record_id = link.partition(":")
    return kind, int(record_id)


def linked_ids(links: Iterable[str], kind: str) -> list[int]:
    return [int(link.partition(":")[2]) for link in links if link.startswith(f"{kind}:")]


def read_link(text: str, field: str) -> str:
    if not (match := _LINK.fullmatch(text)):
        plain = f"{quoted(text).plain} is no link to a task, an event or a note."
        raise invalid(f"{field} takes the form task:3, event:7 or note:2, not {quoted(text)}.", field, plain=plain)
    return link_to(match[1].lower(), int(match[2]))


def distinct_links(links: Iterable[str]) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(read_link(link, "links") for link in links))
    if len(found) > LINKS_LIMIT:
        raise invalid(f"It has {len(found):,} links, and the limit is {LINKS_LIMIT}.", "links")
    return found

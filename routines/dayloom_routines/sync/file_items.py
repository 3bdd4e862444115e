"""A calendar file's events and tasks as items, each under the href that it had at the last download."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import IO, NamedTuple
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from dayloom_contract.sync import SERVICE_OF
from dayloom_errors import DayloomError, invalid
from dayloom_files.imports import MOST_ITEMS
from dayloom_ical.components import Block, split_blocks
from dayloom_ical.lines import unfolded
from dayloom_ical.resources import Resource, by_name
from dayloom_ical.shared_uids import Traits, marked_uid, own_uids, shared_uid, uid_of, with_uid
from dayloom_ical.times import TimeReader
from dayloom_ical.zones import FileZones
from dayloom_routines.sync.remote import Fetched, fingerprint
from dayloom_time.moments import DAY, at, instant

_PREFIX = {"VEVENT": "", "VTODO": "task:"}  # Of an href, since a task may have an event's UID.
_WRITTEN_AFRESH = ("UID", "DTSTAMP", "CREATED", "LAST-MODIFIED")  # By some publishers, for every download.
# Exchange names whole days by their midnight in UTC. Only the file's zones tell whose midnight that is.
_DAY_IN_UTC = re.compile(r"^(RRULE|RDATE|EXDATE|RECURRENCE-ID|DT.*VALUE=DATE:).*[0-9]Z", re.IGNORECASE)


class _Etag(NamedTuple):
    """An item with no UID of its own has more than its meaning, so that it is recognised after an edit."""

    meaning: str
    family: str = ""  # Stands for the UID that it shares.
    title: str = ""
    start: str = ""

    @classmethod
    def of(cls, text: str) -> "_Etag":
        return cls(*text.split("|", 3))

    def __str__(self) -> str:
        return "|".join(self) if self.family else self.meaning


@dataclass
class _Item:
    resource: Resource
    href: str  # The one that it gets if it is new.
    etag: _Etag


class FileItems:
    def __init__(self, name: str, text: IO[str], zone: ZoneInfo) -> None:
        self._zone = zone
        self._by_uid: dict[tuple[str, str], list[Block]] = defaultdict(list)  # By component and UID.
        self._zones: dict[int, dict[str, Block]] = defaultdict(dict)
        self._calendars: dict[int, Block] = {}
        self._names: dict[int, list[str]] = {}  # Google's is the owner's address. A new name changes no item.
        count = 0
        for block in split_blocks(name, unfolded(text)):
            if block.name in _PREFIX:
                self._by_uid[block.name, unquote(uid_of(block))].append(block)
                count += block.peek("RECURRENCE-ID") is None
            elif block.name == "VTIMEZONE":
                self._zones[block.calendar][block.peek("TZID") or ""] = block
            elif block.name == "VCALENDAR":
                own = by_name(block.lines)
                block.lines, self._names[block.calendar] = own.get("X-WR-TIMEZONE", []), own.get("X-WR-CALNAME", [])
                self._calendars[block.calendar] = block
            if max(count, len(self._by_uid)) > MOST_ITEMS:
                raise invalid(f"The calendar is over the limit of {MOST_ITEMS:,} events and tasks.")
        kinds = {kind for kind, _ in self._by_uid}
        self.services = [service for kind, service in SERVICE_OF.items() if kind in kinds]

    def items(self, known: Mapping[str, str], now: datetime) -> dict[str, Fetched]:
        """By href. `known` has the ETags that are here."""
        etags = {href: _Etag.of(etag) for href, etag in known.items()}
        shared = {each.family for each in etags.values()}
        items = [item for key, blocks in self._by_uid.items() for item in self._items_of(*key, blocks, shared)]
        return {href: _fetched(href, item) for href, item in _by_href(items, etags, now).items()}

    def window_start(self, now: datetime) -> datetime:
        """How far back the file reaches: to the start of the event that ends first, and with none to now.

        A publisher keeps a series or a long event for as long as any of it is in its window, so those tell nothing.
        """
        zones, first = FileZones(now.year, None), None
        with suppress(DayloomError):
            for zone in (each for defined in self._zones.values() for each in defined.values()):
                zones.define(zone)
        readers = {number: TimeReader(each, zones, self._zone) for number, each in self._calendars.items()}
        for block in sorted(self._single_events(), key=_day_as_written):
            with suppress(DayloomError, OverflowError, ValueError):  # Such an event is refused when it is read.
                if first and _day_as_written(block) > f"{at(first[0], UTC) + 2 * DAY:%Y%m%d}":
                    break  # In any zone, the rest begin after that one has ended.
                event, times = block.parse(), readers[block.calendar]
                if begins := event.first("DTSTART"):
                    start = times.moment(begins, lambda _: None)
                    end = times.end(event, "DTEND", start, lambda _: None) or start
                    span = instant(end, times.local), at(instant(start, times.local), UTC)
                    first = min(first or span, span)
        return first[1] if first else now

    def _single_events(self) -> Iterator[Block]:
        for (kind, _), blocks in self._by_uid.items():
            if kind == "VEVENT":
                series = {id(each) for each in blocks if each.peek("RRULE") or each.peek("RDATE")}
                yield from (
                    each for each in blocks if not (series and (id(each) in series or each.peek("RECURRENCE-ID")))
                )

    def _items_of(self, kind: str, key: str, blocks: list[Block], shared: set[str]) -> Iterator[_Item]:
        uid, family = uid_of(blocks[0]), fingerprint(kind, key)
        if not uid:
            uids = [_meaning([each]) for each in blocks]
        elif len(blocks) > 1:
            uids = own_uids(uid, list(map(Traits.of, blocks)), known_as_shared=family in shared)
        else:
            uids = [uid]
        groups = defaultdict(list)
        for own, block in zip(uids, blocks, strict=True):
            groups[own].append(block)
        for own, group in groups.items():
            calendar = self._calendars[number := group[0].calendar]
            named = replace(calendar, lines=[*calendar.lines, *self._names[number]])
            resource = Resource(named, _zones_for(group, self._zones[number]), group)
            etag = _Etag(_meaning([calendar, *resource.zones, *group]))
            if not uid or len(groups) > 1 or family in shared:
                main = min(map(Traits.of, group), key=lambda each: (bool(each.replaces), -each.sequence))
                etag = _Etag(etag.meaning, family, fingerprint(main.title), main.start)
            yield _Item(resource, _PREFIX[kind] + own, etag)


def _by_href(items: list[_Item], known: Mapping[str, _Etag], now: datetime) -> dict[str, _Item]:
    """Each item takes the known href that fits it best."""
    found, free, today = dict[str, _Item](), dict(known), f"{now:%Y%m%d}"

    def pair(key: Callable[[str, _Etag], object]) -> None:
        """One whose key is false stays unpaired."""
        nonlocal items
        if not (items and free):
            return
        waiting: dict[object, deque[str]] = defaultdict(deque)
        for href in sorted(free, key=lambda href: (free[href].start, href)):
            waiting[key(href, free[href])].append(href)
        unpaired = []
        for item in items:
            if (own := key(item.href, item.etag)) and waiting[own]:
                found[href := waiting[own].popleft()] = item
                del free[href]
            else:
                unpaired.append(item)
        items = unpaired

    places = {each.href: place for place, each in enumerate(items)}
    items = sorted(items, key=lambda each: each.etag.start)
    pair(lambda href, etag: not etag.family and unquote(href))
    pair(lambda _, etag: etag.family and (etag.family, etag.meaning))
    pair(lambda _, etag: etag.meaning)  # Only its UID is new, or that has come to be shared.
    pair(lambda _, etag: etag.family and (etag.family, etag.title, etag.start))
    pair(lambda _, etag: etag.family and (etag.family, etag.start))
    # One that has passed was not moved: it has left a window that a later one with its title has entered.
    free = {href: etag for href, etag in free.items() if not "" < etag.start < today}
    pair(lambda _, etag: etag.family and (etag.family, etag.title))
    # The first of those that have come to share a UID is the event that had it alone.
    free = {href: etag for href, etag in free.items() if not etag.family}
    items.sort(key=lambda each: places[each.href])
    pair(lambda href, _: unquote(shared_uid(href)))
    taken = set(map(unquote, known))
    for item in items:
        href = item.href
        while unquote(href) in taken:  # The event that first had this title and start was edited since.
            href = marked_uid(shared_uid(href), href)
        found[href] = item
        taken.add(unquote(href))
    return found


def _fetched(href: str, item: _Item) -> Fetched:
    """Its UID is the one in its href, which stays whatever the file calls it later."""
    uid = href.removeprefix(_PREFIX[item.resource.kind])
    components = [each if uid_of(each) == uid else with_uid(each, uid) for each in item.resource.components]
    return Fetched(str(item.etag), "\n".join(replace(item.resource, components=components).lines()))


def _day_as_written(block: Block) -> str:
    return (block.peek("DTSTART") or "").strip().replace("-", "")[:8]


def _zones_for(blocks: list[Block], zones: Mapping[str, Block]) -> list[Block]:
    lines = [line for each in blocks for line in each.lines] if zones else []
    heads = "\n".join(line for line in lines if "TZID=" in line).lower()
    named = [zone for name, zone in zones.items() if name.lower() in heads]
    return named or (list(zones.values()) if any(map(_DAY_IN_UTC.match, lines)) else [])


def _meaning(blocks: list[Block]) -> str:
    return fingerprint(
        *sorted(fingerprint(*(line for line in each.lines if not line.startswith(_WRITTEN_AFRESH))) for each in blocks)
    )

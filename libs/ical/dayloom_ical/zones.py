"""Which zone a TZID stands for: the one of that name, or the one that the file defines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from dayloom_errors import DayloomError, invalid, quoted
from dayloom_ical.components import Block
from dayloom_ical.defined_zone import DefinedZone
from dayloom_ical.transitions import Transition, offset_at, transitions, year_start
from dayloom_time.moments import FIRST_YEAR, LAST_YEAR
from dayloom_time.words import Warn
from dayloom_time.zones import find_zone, zone_names

_WINDOWS = {name.lower(): key for name, key in WINDOWS_TO_OLSON.items()}
_OFFSET_LINES = ("BEGIN", "END", "DTSTART", "RRULE", "RDATE", "TZOFFSETFROM", "TZOFFSETTO")
_MOST_DEFINITIONS = 1_000  # Different ones, in one file. There are about 600 zones.
_MOST_CHARACTERS = 10_000_000  # In all definitions together.
_NAME_COST = 25  # Added to each name's length, so that many short names reach the limit too.
_SUMMER_TIME = timedelta(hours=1)


class _Definition(NamedTuple):
    lines: tuple[str, ...]
    location: str  # The IANA name that some programs give beside their own.


class FileZones:
    """The zones of one file. Each VCALENDAR in it has its own names."""

    def __init__(self, this_year: int, chosen: ZoneInfo | None) -> None:
        """`chosen` is used in place of a zone that is neither known nor defined in the file."""
        self._this_year = this_year
        self._chosen = chosen
        self._by_name: dict[int, dict[str, _Definition]] = {}
        self._distinct: dict[_Definition, _Definition] = {}  # Joined files repeat their definitions.
        self._size = 0
        self._followed: dict[_Definition, DefinedZone | None] = {}
        self._named: dict[tuple[int, str], tuple[ZoneInfo | None, DefinedZone | None]] = {}
        self._alike: dict[tuple[object, ...], ZoneInfo | None] = {}

    def define(self, block: Block) -> None:
        lines: tuple[str, ...] = ()
        with suppress(DayloomError):
            lines = tuple(line for line in block.parse().nested if line.upper().startswith(_OFFSET_LINES))
        definition = _Definition(lines, (block.peek("X-LIC-LOCATION") or "").strip())
        name = (block.peek("TZID") or "").strip().lower()
        self._size += len(name) + _NAME_COST + (0 if definition in self._distinct else block.size)
        self._by_name.setdefault(block.calendar, {})[name] = self._distinct.setdefault(definition, definition)
        if len(self._distinct) > _MOST_DEFINITIONS or self._size > _MOST_CHARACTERS:
            limit = f"{_MOST_DEFINITIONS:,} definitions or {_MOST_CHARACTERS:,} characters"
            raise invalid(f"The zones up to {block.place} are over the limit of {limit}. Import the file in parts.")

    def defined_in(self, calendar: int) -> Iterator[tzinfo]:
        for name in self._by_name.get(calendar, ()):
            with suppress(DayloomError):
                named, own = self._read(calendar, name)
                yield from filter(None, (own, named))

    def zone_at(self, calendar: int, name: str, moment: datetime, local: ZoneInfo, warn: Warn) -> tzinfo:
        """The zone of a wall-clock time. It is an IANA zone unless none has the offsets that count."""
        named, own = self._read(calendar, name)
        if own is None:
            if zone := named or self._chosen:
                return zone
            text = f"Its zone {quoted(name)} is not known, and the file does not define it."
            raise invalid(text, reason="undefined_zone")
        if named and (_is_iana_place(name) or name in WINDOWS_TO_OLSON):
            gap = abs(named.utcoffset(moment) - own.utcoffset(moment))  # type: ignore[operator]
            if not gap:
                return named
            # A definition is mostly a short or old copy of the named zone's. But Windows' names are not unique.
            differs = f"The file defines the zone {quoted(name)} with another offset than {named.key} has then"
            if not own.knows_better(named, moment) and (_is_iana_place(name) or gap <= _SUMMER_TIME):
                warn(f"{differs}. It is read in {named.key}: check its time.")
                return named
            warn(f"{differs}. It is read as the file defines it: check its time.")
        year = min(max(moment.year, FIRST_YEAR), LAST_YEAR)
        if zone := self._first_alike(own, year, named, local):
            return zone
        # Outlook writes only today's rule, also for the years before it.
        zone = None if own.last_dated_year else self._first_alike(own, self._this_year, named, local)
        return zone if zone and zone.utcoffset(moment) == own.utcoffset(moment) else own

    def _read(self, calendar: int, name: str) -> tuple[ZoneInfo | None, DefinedZone | None]:
        """The zone that the name suggests, and the one that the file defines."""
        if (calendar, name) not in self._named:
            named, own = named_zone(name), None
            definition = self._by_name.get(calendar, {}).get(name.lower())
            if definition := definition or (None if named else _fixed_offset(name)):
                if definition not in self._followed:
                    self._followed[definition] = _followed(definition.lines)
                named, own = named or named_zone(definition.location), self._followed[definition]
                if not (named or own):
                    raise invalid(f"The file's definition of the zone {quoted(name)} cannot be read.")
            self._named[calendar, name] = named, own
        return self._named[calendar, name]

    def _first_alike(self, own: DefinedZone, year: int, named: ZoneInfo | None, local: ZoneInfo) -> ZoneInfo | None:
        """An IANA zone that has the same offsets from a year on."""
        if (key := (own, year, named, local)) not in self._alike:
            last = min(max(year, self._this_year, own.last_dated_year), LAST_YEAR) + 1
            begins = year_start(last)
            offset = offset_at(begins, own)
            zones = (zone for zone in (named, local, *_all_zones()) if zone and offset_at(begins, zone) == offset)
            years = range(last, year - 1, -1)
            alike = (zone for zone in zones if all(_changes(zone, each) == _changes(own, each) for each in years))
            self._alike[key] = next(alike, None)
        return self._alike[key]


def named_zone(name: str) -> ZoneInfo | None:
    """The zone with this IANA or Windows name. Older programs put a path of their own before the IANA name."""
    parts = name.split("/")
    endings = ("/".join(parts[-size:]) for size in (3, 2, 1)) if name.startswith("/") else ()
    return next(filter(None, map(find_zone, (name, _WINDOWS.get(name.lower(), ""), *endings))), None)


def _is_iana_place(name: str) -> bool:
    """Whether it is exactly a name such as Europe/Berlin. Files use EST or GMT for other zones than IANA does."""
    return "/" in name and zone_names().get(name.lower()) == name


def _fixed_offset(name: str) -> _Definition | None:
    """The definition that a name such as GMT+05:30 implies."""
    if not (match := re.fullmatch(r"(?:GMT|UTC) ?([+-])([0-9]{1,2}?):?([0-5][0-9])?", name.upper())):
        return None
    offset = f"{match[1]}{match[2]:0>2}{match[3] or '00'}"
    lines = "DTSTART:16010101T000000", f"TZOFFSETFROM:{offset}", f"TZOFFSETTO:{offset}"
    return _Definition(("BEGIN:STANDARD", *lines, "END:STANDARD"), "")


def _followed(lines: tuple[str, ...]) -> DefinedZone | None:
    with suppress(ValueError, OverflowError, DayloomError):
        return DefinedZone(lines)
    return None


@lru_cache(maxsize=1)
def _all_zones() -> list[ZoneInfo]:
    """Every IANA zone. Those that Windows knows come first, since they are the likeliest to be meant."""
    keys = dict.fromkeys([*WINDOWS_TO_OLSON.values(), *sorted(zone_names().values())])
    return [zone for key in keys if (zone := find_zone(key))]


@lru_cache(maxsize=8192)
def _changes(zone: tzinfo, year: int) -> tuple[Transition, ...]:
    return tuple(transitions(zone, year, year))

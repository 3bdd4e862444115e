"""A zone as a VTIMEZONE defines it.

icalendar's zones are not used: they count from the year 1601 for every time, and do not say when offsets change.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from dayloom_ical.components import Component, component_name
from dayloom_ical.transitions import Transition, offset_at
from dayloom_time.moments import DAY_SECONDS, FIRST_YEAR, as_datetime, instant
from dayloom_time.rules import parse_rule
from dayloom_time.schedule import Schedule

_MOST_CHANGES = 2_000  # A real zone has about 600: two a year from 1900 to 2200.
_MOST_RULES = 100
_PLACEHOLDER_YEAR = 1971  # A rule that is meant for all time is dated 1601 or 1970.


class DefinedZone(tzinfo):
    def __init__(self, lines: Iterable[str]) -> None:
        """`lines` are those of its STANDARD and DAYLIGHT parts. Raises ValueError if they cannot be followed."""
        parts = list(_parts(lines))
        if not parts or sum(len(part.all("RRULE")) for part in parts) > _MOST_RULES:
            raise ValueError
        changes: set[Transition] = set()
        self._announced: list[Transition] = []  # The changes that are given by date, not by rule.
        self.last_dated_year = 0  # From then on its rules stay as they are. 0 if they always did.
        for part in parts:
            before, after = _offset(part.text("TZOFFSETFROM")), _offset(part.text("TZOFFSETTO"))
            first = _onset(part.text("DTSTART"), before)
            listed = [_onset(text, before) for each in part.all("RDATE") for text in each.value.split(",")]
            ruled = [onset for each in part.all("RRULE") for onset in _ruled(each.value, first, before)]
            changes.update(Transition(instant(each, UTC) - before, before, after) for each in (first, *listed, *ruled))
            if len(changes) > _MOST_CHANGES:
                raise ValueError
            if (year := max((first, *listed)).year) > _PLACEHOLDER_YEAR:
                self.last_dated_year = max(self.last_dated_year, year)
                if before != after and not part.all("RRULE"):
                    self._announced.append(Transition(instant(first, UTC) - before, before, after))
        self._changes = sorted(changes)

    def knows_better(self, zone: ZoneInfo, moment: datetime) -> bool:
        """Whether its latest change before a wall-clock time is given by date, and the IANA zone lacks it."""
        index = bisect_right(self._changes, instant(moment, self), key=lambda each: each.instant)
        latest = self._changes[index - 1] if index else None
        if latest is None or latest not in self._announced:
            return False
        return offset_at(latest.instant + 2 * DAY_SECONDS, zone) != latest.after

    def utcoffset(self, moment: datetime | None) -> timedelta:
        assert moment
        wall, side = instant(moment.replace(tzinfo=UTC), UTC), min if moment.fold else max
        index = bisect_right(self._changes, wall, key=lambda each: each.instant + side(each.before, each.after))
        return timedelta(seconds=self._offset_after(index))

    def fromutc(self, moment: datetime) -> datetime:
        seconds = instant(moment.replace(tzinfo=UTC), UTC)
        offset = timedelta(seconds=self._offset_after(bisect_right(self._changes, seconds, key=lambda c: c.instant)))
        local = moment + offset
        return local if self.utcoffset(local) == offset else local.replace(fold=1)

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> None:
        return None

    def _offset_after(self, changes: int) -> int:
        return self._changes[changes - 1].after if changes else self._changes[0].before


def _parts(lines: Iterable[str]) -> Iterator[Component]:
    part: list[str] = []
    for line in map(str.upper, lines):
        if not line.startswith(("BEGIN", "END")):
            part.append(line)
            continue
        if line.startswith("END") and component_name(line) in ("STANDARD", "DAYLIGHT"):
            yield Component(part)
        part = []


def _offset(text: str) -> int:
    match = re.fullmatch(r"([+-]?)([01][0-9]|2[0-3]):?([0-5][0-9])(?::?([0-5][0-9]))?", text)
    if not match:
        raise ValueError
    return (-1 if match[1] == "-" else 1) * (3600 * int(match[2]) + 60 * int(match[3]) + int(match[4] or 0))


def _onset(text: str, before: int) -> datetime:
    """The wall-clock time of a change, in the offset before it."""
    return _wall(datetime.fromisoformat(text.strip()), before)


def _wall(moment: datetime, offset: int) -> datetime:
    return (moment.astimezone(UTC) + timedelta(seconds=offset)).replace(tzinfo=None) if moment.tzinfo else moment


def _ruled(text: str, first: datetime, before: int) -> Iterator[datetime]:
    rule = parse_rule(text)
    if rule.frequency != "YEARLY" or len(rule.months) > 1 or rule.within_days:
        raise ValueError
    if rule.until and rule.until.tzinfo:
        text = f"{rule.pattern};UNTIL={_wall(rule.until, before):%Y%m%dT%H%M%S}"
    for number, onset in enumerate(Schedule.of(text, first, "UTC").starts(datetime(FIRST_YEAR - 1, 1, 1))):
        if number > _MOST_CHANGES:
            raise ValueError
        yield as_datetime(onset)

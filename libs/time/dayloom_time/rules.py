"""Recurrence rules: RFC 5545's RRULE."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import lru_cache

from dayloom_errors import DayloomError, argument, invalid, quoted
from dayloom_time.moments import When

DAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
MOST_COUNT = 10_000  # Finding the end of a series means counting to it.

_ENDS = ("COUNT=", "UNTIL=")
FREQUENCIES = {"hour": "HOURLY", "day": "DAILY", "week": "WEEKLY", "month": "MONTHLY", "year": "YEARLY"}
# The bounds of each numeric part. Zero is allowed only where it is the lower bound.
_BOUNDS = {
    "INTERVAL": (1, 10_000),
    "COUNT": (1, MOST_COUNT),
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYMONTH": (1, 12),
    "BYSETPOS": (-366, 366),
}


@dataclass(frozen=True)
class Rule:
    text: str
    frequency: str
    interval: int
    count: int | None
    until: datetime | None  # With no tzinfo it is wall-clock time.
    week_start: int
    weekdays: tuple[tuple[int, int], ...]  # (weekday, which one in the month or year; 0 for each)
    months: tuple[int, ...]
    month_days: tuple[int, ...]
    year_days: tuple[int, ...]
    weeks: tuple[int, ...]
    hours: tuple[int, ...]
    minutes: tuple[int, ...]
    seconds: tuple[int, ...]
    positions: tuple[int, ...]

    @property
    def within_days(self) -> bool:
        """Whether one day can hold several occurrences."""
        return self.frequency == "HOURLY" or len(self.hours) > 1

    @property
    def pattern(self) -> str:
        """The rule without its end."""
        return self.ending()

    def ending_as(self, other: "Rule") -> str:
        return self.pattern + "".join(f";{part}" for part in other.text.split(";") if part.startswith(_ENDS))

    def ending(self, *, count: int | None = None, until: When | None = None) -> str:
        """The same rule with another end."""
        parts = [part for part in self.text.split(";") if not part.startswith(_ENDS)]
        if count:
            parts.append(f"COUNT={count}")
        elif isinstance(until, datetime):
            parts.append(f"UNTIL={until.astimezone(UTC):%Y%m%dT%H%M%SZ}")
        elif until:
            parts.append(f"UNTIL={until:%Y%m%d}")
        return ";".join(parts)


@lru_cache(maxsize=4096)
def parse_rule(text: str) -> Rule:
    pairs = [part.partition("=") for part in "".join(text.upper().split()).removeprefix("RRULE:").split(";")]
    parts = {name: value for name, _, value in pairs if name}
    if len(parts) < sum(1 for name, _, _ in pairs if name):
        raise _bad("gives one part twice")
    if unknown := parts.keys() - {"FREQ", "UNTIL", "BYDAY", "WKST", *_BOUNDS}:
        raise _bad(f"has {quoted(min(unknown))}, which is no part of an RRULE")
    numbers = {name: _numbers(name, parts[name]) if name in parts else () for name in _BOUNDS}
    if parts.get("WKST", "MO") not in DAY_CODES:
        raise _bad(f"needs WKST to be one of {', '.join(DAY_CODES)}")
    rule = Rule(
        text=";".join(f"{name}={value}" for name, value in parts.items()),
        frequency=parts.get("FREQ", ""),
        interval=max(numbers["INTERVAL"], default=1),
        count=max(numbers["COUNT"], default=None),
        until=_until(parts["UNTIL"]) if "UNTIL" in parts else None,
        week_start=DAY_CODES.index(parts.get("WKST", "MO")),
        weekdays=tuple(map(_weekday, parts["BYDAY"].split(","))) if "BYDAY" in parts else (),
        months=numbers["BYMONTH"],
        month_days=numbers["BYMONTHDAY"],
        year_days=numbers["BYYEARDAY"],
        weeks=numbers["BYWEEKNO"],
        hours=numbers["BYHOUR"],
        minutes=numbers["BYMINUTE"],
        seconds=numbers["BYSECOND"],
        positions=numbers["BYSETPOS"],
    )
    _check(rule)
    return rule


def _check(rule: Rule) -> None:
    if rule.frequency in ("MINUTELY", "SECONDLY") or len(rule.minutes) > 1 or len(rule.seconds) > 1:
        raise _bad("may not be more frequent than hourly")
    if rule.frequency not in FREQUENCIES.values():
        raise _bad(f"needs FREQ to be one of {', '.join(FREQUENCIES.values())}")
    if rule.count and rule.until:
        raise _bad("may have COUNT or UNTIL, but not both")
    if rule.frequency not in ("MONTHLY", "YEARLY") and any(which for _, which in rule.weekdays):
        raise _bad("may number a weekday in BYDAY only when FREQ is MONTHLY or YEARLY")
    if rule.frequency == "HOURLY" and rule.positions:
        raise _bad("cannot use BYSETPOS with FREQ=HOURLY")


def _bad(reason: str) -> DayloomError:
    return invalid(argument("recurrence") + f" {reason}.", "recurrence")


def _numbers(name: str, text: str) -> tuple[int, ...]:
    low, high = _BOUNDS[name]
    items = text.split(",") if name.startswith("BY") else [text]
    if all(re.fullmatch(r"[+-]?[0-9]{1,9}", item) for item in items):
        numbers = sorted(set(map(int, items)))
        if low <= numbers[0] and numbers[-1] <= high and (low == 0 or 0 not in numbers):
            return tuple(numbers)
    raise _bad(f"needs {name} to be from {low} to {high:,}{' and not 0' if low < 0 else ''}")


def _weekday(text: str) -> tuple[int, int]:
    match = re.fullmatch(rf"([+-]?[1-9][0-9]?)?({'|'.join(DAY_CODES)})", text)
    if not match or abs(int(match[1] or 0)) > 53:
        raise _bad(f"needs BYDAY to hold {', '.join(DAY_CODES)}, not {quoted(text)}")
    return DAY_CODES.index(match[2]), int(match[1] or 0)


def _until(text: str) -> datetime:
    try:
        if "T" not in text:
            return datetime.combine(date.fromisoformat(text), time(23, 59, 59))
        return datetime.fromisoformat(text)
    except ValueError:
        raise _bad("needs UNTIL to be YYYYMMDD or YYYYMMDDTHHMMSSZ") from None

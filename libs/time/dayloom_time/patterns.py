"""Which days a typed repeat falls on, as the parts of an RRULE. It reads all that `rule_words.py` writes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from itertools import groupby

from dayloom_time.periods import Period, split_period
from dayloom_time.rules import DAY_CODES, FREQUENCIES
from dayloom_time.schedule import Schedule
from dayloom_time.words import (
    MONTH,
    ORDINAL,
    WEEKDAY,
    WEEKEND,
    WORKDAYS,
    NotUnderstood,
    Refused,
    month_named,
    place_named,
    weekday_named,
    without,
)

Parts = dict[str, list[int] | list[str]]

MOST_DATES = 24  # The limit for a list such as `every 14 jan, 15 apr`.

_ORDER = (
    "BYMONTH",
    "BYWEEKNO",
    "BYYEARDAY",
    "BYMONTHDAY",
    "BYDAY",
    "BYHOUR",
    "BYMINUTE",
    "BYSECOND",
    "BYSETPOS",
    "WKST",
)
_GROUPS = {"workday": WORKDAYS, "weekend day": WEEKEND, "weekend": WEEKEND}
_WORD = re.compile(
    rf"(?:(?P<place>{ORDINAL}|\d\d?)|(?P<days>{'|'.join(_GROUPS)}|{WEEKDAY}|day)s?|(?P<month>{MONTH})"
    r"|on|the|and|or|of|in|a|every)(?: |$)"
)
_TWO_SERIES = "names days that one series cannot hold. Make one for each"
_SHORTEST_MONTH = 28


@dataclass(frozen=True)
class Pattern:
    interval: int
    unit: str
    parts: Parts = field(default_factory=dict)
    literal: bool = False  # It skips a month that lacks its day, as an RRULE does.

    def rule(self, first: date, clocks: tuple[time, ...]) -> str:
        """The RRULE with no end. A single time of day is the start's, and no part of the rule."""
        parts = self.parts if self.literal else self.parts | self._short_month_fallback(first)
        if len(clocks) > 1:
            parts = parts | {"BYHOUR": [each.hour for each in clocks], "BYMINUTE": [clocks[0].minute]}
            if clocks[0].second:
                parts["BYSECOND"] = [clocks[0].second]
            if "BYSETPOS" in parts and not self.literal:  # It counted days, and must now count times.
                size = len(clocks)
                starts = [
                    (place - 1) * size + 1 if place > 0 else place * size for place in map(int, parts["BYSETPOS"])
                ]
                parts["BYSETPOS"] = [start + step for start in starts for step in range(size)]
        texts = [f"FREQ={FREQUENCIES[self.unit]}", *([f"INTERVAL={self.interval}"] if self.interval > 1 else [])]
        return ";".join(texts + [f"{name}={','.join(map(str, parts[name]))}" for name in _ORDER if parts.get(name)])

    def _short_month_fallback(self, first: date) -> Parts:
        """Parts that use a short month's last day, as people expect."""
        if self.unit == "year" and not self.parts and (first.month, first.day) == (2, 29):
            return {"BYMONTH": [2], "BYMONTHDAY": [-1]}
        if self.unit != "month" or "BYDAY" in self.parts:
            return {}
        *early, late = sorted(map(int, self.parts.get("BYMONTHDAY", [first.day])))
        if late == 31:
            return {"BYMONTHDAY": [*(day for day in early if day != -1), -1]}
        if late <= _SHORTEST_MONTH or not all(0 < day <= _SHORTEST_MONTH for day in early):
            return {}
        days = sorted({*early, *range(_SHORTEST_MONTH, late + 1)})
        return {"BYMONTHDAY": days, "BYSETPOS": [*range(1, len(early) + 1), -1]}


@dataclass
class _Days:
    """The days in one run of words, such as `1st and 3rd monday`, and the months that go with them."""

    weekdays: list[tuple[int, int]] = field(default_factory=list)  # As `Rule.weekdays`.
    dates: list[int] = field(default_factory=list)
    counted: dict[tuple[int, ...], list[int]] = field(default_factory=dict)  # "Last workday" is {WORKDAYS: [-1]}.
    months: list[int] = field(default_factory=list)


def with_ranges_listed(text: str) -> str:
    """`mon-fri` or `jun-aug` as the list that it stands for."""

    def weekdays(match: re.Match[str]) -> str:
        first, last = weekday_named(match[1]), weekday_named(match[2])
        return " ".join(names[(first + step) % 7] for step in range((last - first) % 7 + 1))

    def months(match: re.Match[str]) -> str:
        first, last = month_named(match[1]) - 1, month_named(match[2]) - 1
        return " ".join(
            f"{date(2000, (first + step) % 12 + 1, 1):%b}" for step in range((last - first) % 12 + 1)
        ).lower()

    names = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
    text = re.sub(r"\bm-f\b", "mon-fri", text)
    text = re.sub(r"\bm[ /]?w[ /]?f\b", "mon wed fri", re.sub(r"\btu?[ /]?th\b", "tue thu", text))
    text = re.sub(
        rf"\b(?:from )?({WEEKDAY})s?(?: ?- ?| to | through | thru )({WEEKDAY})s?\b(?! \d+ {MONTH})", weekdays, text
    )
    text = re.sub(rf"(?<!\d )\b({MONTH}) ?- ?({MONTH})\b(?! \d)", months, text)
    return re.sub(r"(?<=[a-z])[/+](?=[a-z])", " ", text)


def read_pattern(text: str) -> Pattern:
    """Read tidied words that have no time of day, start or end."""
    text, extras, literal = _without_extras(text)
    text = re.sub(rf"^(?:every )?({WEEKDAY}) the (\d\d?)(?:st|nd|rd|th)$", r"monthly if it is \1 and it is \2", text)
    text, *conditions = re.split(r" (?:if|and) it is ", text)
    for condition in conditions:
        if (more := _condition(condition)).keys() & extras.keys():
            raise NotUnderstood
        extras |= more
    pattern = _read_days(text)
    if pattern.parts.keys() & extras.keys():
        raise NotUnderstood
    return replace(pattern, parts=pattern.parts | extras, literal=pattern.literal or literal or bool(conditions))


def _without_extras(text: str) -> tuple[str, Parts, bool]:
    """Take out the clauses for rare parts of a rule. Returns the other words, those parts and `Pattern.literal`."""
    parts: Parts = {}
    if match := re.search(rf"\bwith ({WEEKDAY}) as the 1st day of the week", text):
        text, parts["WKST"] = without(match), [DAY_CODES[weekday_named(match[1])]]
    for unit, whole in (("minute", "hour"), ("second", "minute")):
        if match := re.search(rf"\bat (\d\d?) {unit}s past(?: the {whole})?", text):
            text, parts[f"BY{unit.upper()}"] = without(match), [int(match[1])]
    if match := re.search(r"\btaking only (.+) of those", text):
        text, parts["BYSETPOS"] = without(match), _places(match[1])
    if skips := re.search(r"\bskipping (?:shorter months|other years)", text):
        text = without(skips)
    return text, parts, bool(skips) or "BYSETPOS" in parts


def _condition(text: str) -> Parts:
    """Read the words that follow `if it is`."""
    if match := re.fullmatch(r"(?:in )?(.+) (week|day) of the year", text):
        return {"BYWEEKNO" if match[2] == "week" else "BYYEARDAY": _places(match[1])}
    if match := re.fullmatch(r"in hour (.+)", text):
        return {"BYHOUR": _places(match[1])}
    days, *others = _runs(text.removesuffix(" of the month"))
    parts = _parts(days)
    if others or days.counted or len(parts) != 1:
        raise NotUnderstood
    return parts


def _read_days(text: str) -> Pattern:
    text = re.sub(r"(?:at )?(?:the )?\b(?:start|beginning) of\b", "1st day of", text)
    text = re.sub(r"(?:at )?(?:the )?\bend of\b", "last day of", re.sub(r"\bmonth[ -]end\b", "end of the month", text))
    text, _, left_out = re.sub(r" (?:but not|but|excluding) ", " except ", text).partition(" except ")
    of_quarter = re.search(r"\bof (?:the|every|each) quarter\b", text)
    rest, period = (without(of_quarter), Period(1, "month")) if of_quarter else split_period(text)
    if match := re.search(r"\b(?:of|in) (?:the |a )?(week|month|year)\b", rest):
        if period and period.unit not in (match[1], "day"):
            raise NotUnderstood
        rest, period = without(match), period or Period(1, match[1])
    if period is None and re.fullmatch(
        rf"(on )?({WEEKDAY}|(the )?\d+\w*|(?!every).*\b{MONTH}\b.*|last {WEEKDAY})", rest
    ):
        raise Refused('could be a single date. Put "every" before it to repeat it')
    runs = _runs(re.sub(r"\bdays? (?=\d)", "", rest))
    if len(runs) > 1:
        if left_out or (period and period.unit != "year"):
            raise NotUnderstood
        return Pattern(period.interval if period else 1, "year", _several_dates(runs))
    days = runs[0]
    if of_quarter:
        places = [
            *days.dates,
            *(which for _, which in days.weekdays),
            *(p for each in days.counted.values() for p in each),
        ]
        if days.months or not (places and (min(places) > 0 or max(places) < 0)):
            raise NotUnderstood
        days.months = [1, 4, 7, 10] if places[0] > 0 else [3, 6, 9, 12]
    if re.fullmatch(rf"(?:(?:{MONTH}|in|and|or)(?: |$))+", left_out):
        days.months = _except_months(days, period, left_out)
    elif left_out:
        days.weekdays = _except(days, period, left_out)
    return _pattern(days, period, names_day=bool(re.search(r"\bday\b", rest)))


def _pattern(days: _Days, period: Period | None, *, names_day: bool) -> Pattern:
    """Check that the days suit the period. With no period, they imply one."""
    if sum(map(bool, (days.weekdays, days.dates, *days.counted))) > 1:
        raise Refused(_TWO_SERIES)
    places = [which for _, which in days.weekdays if which]
    is_placed = bool(places or days.dates or days.counted)
    if days.weekdays and not is_placed:
        if period and period.unit != "week" and period not in ((1, "day"), (period.interval, "hour")):
            raise NotUnderstood
        return Pattern(*(period if period and period.unit != "day" else (1, "week")), _parts(days))
    if period is None and not (is_placed or days.months):
        raise NotUnderstood
    interval, unit = period or (1, "year" if days.months else "month")
    if is_placed and unit not in ("month", "year"):
        raise NotUnderstood
    parts = _parts(days)
    if unit == "year" and not days.months:
        if days.dates and not names_day:
            raise Refused("names no month. Add one, as in every year on 15 March")
        parts = {"BYYEARDAY": days.dates} if days.dates else parts
    elif any(abs(place) > 5 for place in places):
        raise Refused(_TWO_SERIES)
    if days.counted and unit == "year" and len(days.months) > 1:  # The places count within each month.
        if interval > 1:
            raise Refused(_TWO_SERIES)
        unit = "month"
    return Pattern(interval, unit, parts)


def _runs(text: str) -> list[_Days]:
    """Group the days with their months. `14 jan 15 apr` is two runs, and `1st and 15th of jan and jul` is one."""
    words, position = [], 0
    while position < len(text):
        if not (match := _WORD.match(text, position)):
            raise NotUnderstood
        position = match.end()
        if match.lastgroup:
            words.append((match.lastgroup, match[match.lastgroup]))
    groups = [list(group) for _, group in groupby(words, lambda word: word[0] == "month")]
    if len(groups) > 1 and len(groups) % 2:
        raise NotUnderstood
    return [_run([*groups[index], *groups[index + 1]]) for index in range(0, len(groups) - 1, 2)] or [_run(words)]


def _run(words: Iterable[tuple[str, str]]) -> _Days:
    days = _Days()
    waiting: list[int] = []
    places: list[int] = []  # "First Monday and Friday" is the first of both.
    for kind, word in words:
        if kind == "month":
            days.months.append(month_named(word))
        elif kind == "place":
            if not (place := place_named(word)):
                raise NotUnderstood
            waiting.append(place)
        elif word == "day":
            if not waiting:
                raise NotUnderstood
            days.dates, waiting = days.dates + waiting, []
        elif word in _GROUPS and waiting:
            if word == "weekend":
                raise Refused("does not say which day of that weekend. Name it, as in every first saturday")
            days.counted.setdefault(_GROUPS[word], []).extend(waiting)
            waiting = []
        else:
            places, waiting = waiting or places, []
            days.weekdays += [
                (day, place) for day in _GROUPS.get(word) or [weekday_named(word)] for place in places or [0]
            ]
    days.dates += waiting
    return days


def _parts(days: _Days) -> Parts:
    weekdays = {*days.weekdays, *((day, 0) for group in days.counted for day in group)}
    parts: Parts = {
        "BYMONTH": sorted(set(days.months)),
        "BYMONTHDAY": _in_order(days.dates),
        "BYDAY": [f"{which or ''}{DAY_CODES[day]}" for day, which in sorted(weekdays)],
        "BYSETPOS": _in_order(place for places in days.counted.values() for place in places),
    }
    return {name: values for name, values in parts.items() if values}


def _except(days: _Days, period: Period | None, text: str) -> list[tuple[int, int]]:
    left_out, *others = _runs(text)
    named = [*days.weekdays, *left_out.weekdays]
    if others or _parts(left_out).keys() != {"BYDAY"} or any(which for _, which in named):
        raise NotUnderstood
    every_day = [(day, 0) for day in range(7)] if period and period.unit in ("hour", "day") else []
    if not (remaining := [each for each in days.weekdays or every_day if each not in left_out.weekdays]):
        raise NotUnderstood
    return remaining


def _except_months(days: _Days, period: Period | None, text: str) -> list[int]:
    left_out = _runs(text)[0].months
    remaining = [month for month in days.months or range(1, 13) if month not in left_out]
    # With no period and no day, the months that are left would read as a yearly repeat.
    if not (left_out and remaining and (period or _parts(days))) or (period and period.unit == "year"):
        raise NotUnderstood
    return remaining


def _several_dates(runs: list[_Days]) -> Parts:
    """An RRULE pairs each of its days with each of its months, so BYSETPOS must pick out the wanted dates."""

    def dates(days: _Days) -> list[date]:
        rule = _pattern(days, Period(1, "year"), names_day=False).rule(first, ())
        return list(Schedule.of(rule, first, "UTC").starts(datetime(2001, 1, 1), datetime(2028, 12, 31)))

    if len(runs) > MOST_DATES or any(run.counted for run in runs):
        raise Refused(_TWO_SERIES)
    first = date(2000, 1, 1)  # The 28 years after it have every kind of calendar.
    both = _Days()
    for run in runs:
        both = _Days(both.weekdays + run.weekdays, both.dates + run.dates, {}, both.months + run.months)
    each_run = [dates(run) for run in runs]
    if not all(each_run):
        raise Refused("has a date that does not exist")
    wanted, offered = {day for days in each_run for day in days}, dates(both)
    if wanted == set(offered):
        return _parts(both)
    years = [list(days) for _, days in groupby(offered, lambda day: day.year)]
    places = {tuple(place for place, day in enumerate(days, 1) if day in wanted) for days in years}
    if len(places) > 1:
        raise Refused(_TWO_SERIES)
    return _parts(both) | {"BYSETPOS": list(places.pop())}


def _places(text: str) -> list[int]:
    if not re.fullmatch(rf"(?:(?:{ORDINAL}|\d{{1,3}}|the|and|or)(?: |$))+", text):
        raise NotUnderstood
    if not (places := _in_order(map(place_named, re.findall(rf"{ORDINAL}|\d+", text)))):
        raise NotUnderstood
    return places


def _in_order(places: Iterable[int]) -> list[int]:
    return sorted(set(places), key=lambda place: (place < 0, place))

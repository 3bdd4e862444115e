"""Dates and times as people type them. A phrase is understood whole, or refused."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from fractions import Fraction

from dayloom_errors import Wording, argument, for_model, invalid, quoted
from dayloom_time.day_phrases import DayReader, Prefers, check_counts_from_now
from dayloom_time.moments import DAY, DAY_SECONDS, When, at, check_year, day_of, instant, spoken, wall_at
from dayloom_time.times_of_day import PARTS, Part, split_time
from dayloom_time.words import (
    REPEAT_WORD,
    SECONDS,
    UNIT,
    UNITS,
    WEEKDAY,
    Refused,
    Warn,
    amount_named,
    ignore,
    refusing,
    tidy,
)

_LONGEST = 200
_ISO = re.compile(r"\d{4}-?(\d\d-?\d\d|W\d\d-?\d)(?P<time>[T ]\d\d(:?\d\d){0,2}([.,]\d+)?(Z|[+-][\d:]+)?)?")
_ELAPSED = r"(\d{1,6}(?:\.\d{1,2})?|an?) ?(h|hrs?|hours?|m|mins?|minutes?)(?![a-z])"
_NOT_UNDERSTOOD = (
    "is not a date or time that I can read whole. Use words such as today, tomorrow 3pm, friday, "
    "next monday 9:30, in 2 hours or 8 January 2027"
) + for_model(", or ISO 8601 (YYYY-MM-DD or YYYY-MM-DDTHH:MM)")


@dataclass(frozen=True)
class Typed:
    """What an argument said: a day, a time of day, or both. The time has a tzinfo if an offset was given."""

    name: str
    day: date | None
    clock: time | None
    part: Part | None = None  # If a part of the day was named, `clock` is only its usual hour.
    after_midnight: bool = False  # The time falls in the night after the day that `wall` is given.

    def wall(self, zone: tzinfo, base: When) -> When:
        """The day or wall-clock time in `zone`. Whatever was not said is taken from `base`."""
        day = self.day or day_of(base) + DAY * self.after_midnight
        clock = self.clock or (base.time().replace(fold=0) if isinstance(base, datetime) else None)
        check_year(self.name, day)
        if clock is None:
            return day
        moment = datetime.combine(day, clock)
        wall = wall_at(instant(moment, zone), zone)
        if moment.tzinfo is None and wall != moment:
            raise invalid(
                argument(self.name) + f": {spoken(moment)} does not exist in {zone}, because the clocks skip it. "
                "Choose a time before or after the change.",
                self.name,
            )
        return wall


def read_when(
    name: str, text: str, now: datetime, near: date | None = None, warn: Warn = ignore, prefers: Prefers = "next"
) -> Typed:
    """Read a phrase. Words such as `tomorrow` count from `now`, in its zone. For an end, `near` is the start."""
    return _read(name, text, now, _reader(name, text, now, warn, near, prefers))


def read_range(
    names: tuple[str, str], first: str | None, last: str | None, now: datetime, warn: Warn = ignore
) -> tuple[When | None, When | None]:
    """The two bounds of a listing, in the zone of `now`. An end such as `friday` counts from the start."""
    start = end = None
    if first:
        start = _bound(names[0], first, now, _reader(names[0], first, now, warn, now.date(), "current"), last=False)
    if last:
        end = _bound(names[1], last, now, _reader(names[1], last, now, warn, day_of(start or now)), last=True)
    return start, end


def read_since(name: str, text: str, now: datetime, warn: Warn = ignore) -> datetime:
    """The moment from which to look back, so a bare weekday, time or date is the latest one and not the next."""
    assert now.tzinfo
    text = re.sub(r"(?i)^\s*(since|earlier) ", "", text)
    words = _tidied(name, text)
    if match := re.fullmatch(rf"(?:(?:the )?(?:last|past) )?(\d{{1,6}}|an? )? ?({UNIT}|m)", words):
        size, unit = UNITS.get(match[2], (1, "minute"))
        # "2 days ago" and "last week" are read below, from the start of their first day.
        if unit in SECONDS and (SECONDS[unit] < DAY_SECONDS or match[1]):
            seconds = amount_named(match[1]) * size * SECONDS[unit]
            return at(max(int(now.timestamp()) - seconds, 0), now.tzinfo)
    when = _bound(name, text, now, _reader(name, text, now, warn, None, "past"), last=False)
    if instant(when, now.tzinfo) > now.timestamp():
        day_words = split_time(words, ignore)[0] if not _ISO.fullmatch(text.strip().upper()) else words
        when -= DAY * (7 if re.fullmatch(rf"(on |this )?({WEEKDAY}|weekend)", day_words) else 0 if day_words else 1)
    return at(instant(when, now.tzinfo), now.tzinfo)


def about(name: str, text: str, warn: Warn) -> Warn:
    """A `Warn` that puts the argument's name and its text before each warning."""
    return lambda rest: warn(argument(name) + " " + quoted(text) + f" {rest}.")


def _reader(name: str, text: str, now: datetime, warn: Warn, near: date | None, prefers: Prefers = "next") -> DayReader:
    return DayReader(now.date(), about(name, text, warn), near, prefers)


def _tidied(name: str, text: str) -> str:
    if len(text := text.strip()) > _LONGEST:
        raise invalid(argument(name) + f" has {len(text):,} characters, and the limit for a date is {_LONGEST}.", name)
    words = re.sub(r"\b(?:tonight|tonite)\b", "today night", re.sub(r"(?<=[a-z])[.!]$", "", tidy(text))).replace(
        "last night", "yesterday night"
    )
    return re.sub(rf"\bthis (?={'|'.join(PARTS)})", "today ", words)


def _read(name: str, text: str, now: datetime, days: DayReader) -> Typed:
    with refusing(name, text, _NOT_UNDERSTOOD):
        typed = _iso(name, text.strip().upper())  # Files and programs mostly send ISO, so try it first.
    if typed is None:
        words = _tidied(name, text)
        with refusing(name, text, _advice(words)):
            typed = _elapsed(name, words, now, days) or _words(name, words, days)
    if typed.day:
        check_year(name, typed.day)
    return typed


def _bound(name: str, text: str, now: datetime, days: DayReader, *, last: bool) -> When:
    """A span such as `next week` or `this evening` gives its start or its end."""
    assert now.tzinfo
    with refusing(name, text, _NOT_UNDERSTOOD):
        span = days.span(_tidied(name, text))
    if span:
        check_year(name, span[last])
        return span[last]
    typed = _read(name, text, now, days)
    if typed.part:
        hour = typed.part.end if last else typed.part.start
        typed = Typed(name, typed.day, time(hour) if hour % 24 else None)
    return typed.wall(now.tzinfo, days.near or days.today)


def _advice(words: str) -> str:
    if REPEAT_WORD.search(words):
        return Wording("is a repeat. Give it as the recurrence, and the first date here", "is a repeat", "is_a_repeat")
    if re.fullmatch(r"no (due )?date", words):
        return "is no date. Leave it out" + for_model(", or use clear to erase one")
    if re.search(r"(:\d\d|[ap]m) \(?([ecmp]t|(?!last)[a-z]{1,2}[esd]t|[a-z]+/[a-z_/]+)\)?$", words):
        return "names a zone. Give the time in your own zone or with an offset such as UTC+2, or an event's timezone"
    if re.search(r"\w ?- ?\w|\b(to|until)\b", words) and not re.search(r"\d-\d+-\d+$", words):
        return _NOT_UNDERSTOOD + ". For a range, give its start and its end apart"
    return _NOT_UNDERSTOOD


def _iso(name: str, text: str) -> Typed | None:
    if not (match := _ISO.fullmatch(text)):
        return None
    if not match["time"]:
        return Typed(name, date.fromisoformat(text), None)
    if re.fullmatch(r" \d\d(:?\d\d)?-.*", match["time"]):
        raise Refused("could be a range or a time with an offset. Give one time, with T before an offset")
    moment = datetime.fromisoformat(text).replace(microsecond=0)
    return Typed(name, moment.date(), moment.timetz())


def _elapsed(name: str, words: str, now: datetime, days: DayReader) -> Typed | None:
    """Read a distance from now in hours and minutes, such as `in 2 hours`."""
    words = re.sub(r"^(right )?now$", "in 0 min", words).replace("half an hour", "30 min")
    words = re.sub(r"(\w+) (?:hours? and a half|and a half hours)", r"\1 hours 30 min", words)
    lengths = rf"{_ELAPSED}(?: ?(?:and )?{_ELAPSED})?"
    match = re.fullmatch(rf"(?P<in>in )?(?P<sign>[+-])?{lengths}(?: (?P<tail>ago|time|from now))?", words)
    if not match or (match["tail"] == "ago" and (match["in"] or match["sign"])):
        return None
    if not (match["in"] or match["tail"]):
        if not match["sign"] and re.fullmatch(r"\d+ ?[hm]", words):  # "15h" may be a time, and "3m" months.
            return None
        check_counts_from_now(days.near)
    seconds = sum(
        Fraction(amount if amount[0].isdigit() else 1) * (3600 if unit[0] == "h" else 60)
        for amount, unit in re.findall(_ELAPSED, words)
    )
    is_back = match["tail"] == "ago" or match["sign"] == "-" or (days.prefers == "past" and not match["in"])
    moment = at(int(now.timestamp()) + int(-seconds if is_back else seconds), UTC)
    return Typed(name, moment.date(), moment.timetz())


def _words(name: str, words: str, days: DayReader) -> Typed:
    rest, found = split_time(words, days.warn)
    if found is None:
        return Typed(name, days.day(rest), None)
    if rest in ("", "due"):
        return Typed(name, None, found.clock, found.part, found.after_midnight)
    return Typed(name, days.day(rest) + DAY * found.after_midnight, found.clock, found.part)

"""Dates and times as people type them. A phrase is understood whole, or refused."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, tzinfo
from zoneinfo import ZoneInfo

from dayloom_errors import DayloomError, Wording, argument, for_model, invalid
from dayloom_time.day_phrases import DayReader, check_counts_from_now
from dayloom_time.lengths import LENGTHS, Distance, with_plain_lengths
from dayloom_time.moments import (
    DAY,
    DAY_SECONDS,
    ClockFace,
    When,
    as_datetime,
    at,
    check_year,
    day_of,
    instant,
    seen_from,
    spoken,
    wall_at,
)
from dayloom_time.times_of_day import HOUR, PARTS, Part, split_time, with_plain_clocks
from dayloom_time.words import (
    MONTH,
    REPEAT_WORD,
    SECONDS,
    UNIT,
    UNITS,
    WEEKDAY,
    Refused,
    Warn,
    amount_named,
    refusing,
    tidy,
)

_LONGEST = 200
_CLOSE, _JUST_PAST = 31 * DAY, 7 * DAY
_ISO = re.compile(r"\d{4}-?(\d\d-?\d\d|W\d\d-?\d)(?P<time>[T ]\d\d(:?\d\d){0,2}([.,]\d+)?(Z|[+-][\d:]+)?)?")
NOT_UNDERSTOOD = (
    "is not a date or time that I can read whole. Use words such as today, tomorrow 3pm, friday, "
    "next monday 9:30, in 2 hours or 8 January 2027"
) + for_model(", or ISO 8601 (YYYY-MM-DD or YYYY-MM-DDTHH:MM)")


@dataclass(frozen=True)
class Typed:
    """What an argument said: a day, a time of day, or both. The time has a tzinfo if it named a zone or an offset."""

    name: str
    day: date | None
    clock: time | None
    part: Part | None = None  # If a part of the day was named, `clock` is only its usual hour.
    after_midnight: bool = False  # The time falls in the night after the day that `wall` is given.
    distance: Distance | None = None  # From words such as "+1 hour". The day and the time then count from now.
    is_weekday: bool = False  # The day was named by its weekday alone.

    @property
    def zone(self) -> ZoneInfo | None:
        """The zone that the words name. An offset is none."""
        return self.clock.tzinfo if self.clock and isinstance(self.clock.tzinfo, ZoneInfo) else None

    @property
    def has_own_clock(self) -> bool:
        """Whether it names a time of day, as "+1 day at 3pm" does and "+1 hour" does not."""
        return bool(self.clock and not (self.distance and self.distance.seconds))

    def today(self, now: datetime) -> date:
        """The day for a time that has none. In another zone it is the one that puts the time on the date of `now`."""
        if not (self.clock and self.clock.tzinfo):
            return now.date()
        return now.date() + (now.date() - datetime.combine(now, self.clock).astimezone(now.tzinfo).date())

    def in_week_of(self, other: date) -> date:
        """The day that has this one's weekday, in the user's week of another."""
        assert self.day
        day, first = self.day - DAY * self.after_midnight, ClockFace.first_weekday()
        return other + DAY * ((day.weekday() - first) % 7 - (other.weekday() - first) % 7 + self.after_midnight)

    def coming(self, now: datetime, base: When | None = None) -> When:
        """As `wall`, in the zone of `now`, but a time alone that would be past is the next such time."""
        assert now.tzinfo
        minute, today = now.replace(tzinfo=None, second=0, microsecond=0), self.today(now)
        if self.day or not self.clock:
            return self.wall(now.tzinfo, base or today)
        times = (self.wall(now.tzinfo, day) for day in (base or today, today, today + DAY, today + 2 * DAY))
        return next(each for each in times if as_datetime(each) >= minute)

    def counted_from(self, own: When | None, zone: tzinfo) -> "Typed":
        """What the words say of a record that is at `own`. A time with no tzinfo is in `zone`."""
        if not (self.distance and own):
            return self
        if not self.distance.seconds:
            day = day_of(seen_from((self.clock and self.clock.tzinfo) or zone, own, zone))
            return replace(self, day=self.distance.after(day) + DAY * self.after_midnight, distance=None)
        if not isinstance(own, datetime):
            what = f" counts hours or minutes from {spoken(own)}, which has no time of day. Give a time."
            raise invalid(argument(self.name) + what, self.name)
        moment = as_datetime(self.distance.after(seen_from(zone, own, zone)))
        return Typed(self.name, moment.date(), moment.timetz())

    def wall(self, zone: tzinfo, base: When) -> When:
        """The day or wall-clock time in `zone`. Whatever was not said is taken from `base`."""
        said_in = (self.clock and self.clock.tzinfo) or zone
        day = (
            self.day or day_of(base if said_in is zone else seen_from(said_in, base, zone)) + DAY * self.after_midnight
        )
        clock = self.clock or (base.time().replace(fold=0) if isinstance(base, datetime) else None)
        check_year(self.name, day)
        if clock is None:
            return day
        moment = datetime.combine(day, clock, None)
        seconds = instant(moment, said_in)
        if wall_at(seconds, said_in) != moment:
            raise invalid(
                argument(self.name) + f": {spoken(moment)} does not exist in {said_in}, because the clocks skip it. "
                "Choose a time before or after the change.",
                self.name,
            )
        return wall_at(seconds, zone)


def read_when(name: str, text: str, now: datetime, near: date | None = None, *, in_file: bool = False) -> Typed:
    """Read a phrase. Words such as `tomorrow` count from `now`, in its zone. For an end, `near` is the start.

    A file's times are on a 24-hour clock, and its dates may well be past.
    """
    if re.fullmatch(HOUR, text.strip()) and not in_file:
        text = f"at {text.strip()}"
    return _read(name, text, now, DayReader.at(now, near, "nearest" if in_file else "next"))


def read_move(name: str, text: str, now: datetime, own: date | None) -> Typed:
    """Where a record that is on the day `own` goes. A date such as `5 March` that is close to it is in its year.

    That does not hold for a record that is long past, which is being booked anew.
    """
    typed = read_when(name, text, now)
    if not (own and typed.day) or own < now.date() - _JUST_PAST or abs(typed.day - own) <= _CLOSE:
        return typed
    if re.search(rf"(?i)(?<![a-z]){MONTH}(?![a-z])", text):
        with suppress(DayloomError):
            day = read_when(name, text, now, own).day or typed.day
            if abs(day - own) <= _CLOSE and (day.month, day.day) == (typed.day.month, typed.day.day):
                return replace(typed, day=day)
    return typed


def warn_if_past(text: str, when: When, now: datetime, warn: Warn) -> None:
    """Words such as `9am` or `tonight` mean today, though the caller may not know how late it is."""
    is_today = isinstance(when, datetime) and when.date() == now.date() and not is_iso(text)
    if is_today and instant(when, UTC) < now.timestamp() - 60:
        warn(f"{spoken(when)} is already past.")


def read_range(
    names: tuple[str, str], first: str | None, last: str | None, now: datetime
) -> tuple[When | None, When | None]:
    """The two bounds of a listing, in the zone of `now`. An end such as `friday` counts from the start."""
    start = _bound(names[0], first, now, DayReader.at(now, now.date(), "current"), last=False) if first else None
    end = _bound(names[1], last, now, DayReader.at(now, day_of(start or now)), last=True, start=start) if last else None
    return start, end


def read_since(name: str, text: str, now: datetime) -> datetime:
    """The moment from which to look back, so a bare weekday, time or date is the latest one and not the next."""
    assert now.tzinfo
    text = re.sub(r"(?i)^\s*(since|earlier) ", "", text)
    words = tidied(name, text)
    if match := re.fullmatch(rf"(?:(?:the )?(?:last|past) )?(\d{{1,6}}|an? )? ?({UNIT}|m)", words):
        size, unit = UNITS.get(match[2], (1, "minute"))
        # "2 days ago" and "last week" are read below, from the start of their first day.
        if unit in SECONDS and (SECONDS[unit] < DAY_SECONDS or match[1]):
            seconds = amount_named(match[1]) * size * SECONDS[unit]
            return at(max(int(now.timestamp()) - seconds, 0), now.tzinfo)
    when = _bound(name, text, now, DayReader.at(now, None, "past"), last=False)
    if instant(when, now.tzinfo) > now.timestamp():
        day_words = words if is_iso(text) else split_time(words)[0]
        when -= DAY * (
            7 if re.fullmatch(rf"(on |this )?({WEEKDAY}( {HOUR})?|weekend)", day_words) else 0 if day_words else 1
        )
    return at(instant(when, now.tzinfo), now.tzinfo)


def is_iso(text: str) -> bool:
    return bool(_ISO.fullmatch(text.strip().upper()))


def tidied(name: str, text: str) -> str:
    if len(text := text.strip()) > _LONGEST:
        raise invalid(argument(name) + f" has {len(text):,} characters, and the limit for a date is {_LONGEST}.", name)
    words = re.sub(r"(?<=[a-z])[.!]$| sharp\b| approx(?:imately)?$", "", tidy(text)).replace(
        "last night", "yesterday night"
    )
    words = re.sub(r"(?:^later |\b)(?:tonight|tonite)\b", "today night", words)
    words = re.sub(rf"(?:^later |\b)this (?={'|'.join(PARTS)})", "today ", words)
    return with_plain_lengths(with_plain_clocks(words))


def _read(name: str, text: str, now: datetime, days: DayReader) -> Typed:
    with refusing(name, text, NOT_UNDERSTOOD):
        typed = _iso(name, text.strip().upper())  # Files and programs mostly send ISO, so try it first.
    if typed is None:
        words = tidied(name, text)
        with refusing(name, text, _advice(words), words):
            typed = read_words(name, words, now, days)
    if typed.day:
        check_year(name, typed.day)
    return typed


def _bound(name: str, text: str, now: datetime, days: DayReader, *, last: bool, start: When | None = None) -> When:
    """A span such as `next week` or `this evening` gives its start or its end."""
    assert now.tzinfo
    with refusing(name, text, NOT_UNDERSTOOD):
        span = days.span(tidied(name, text))
    if span:
        check_year(name, span[last])
        return span[last]
    typed = _read(name, text, now, days).counted_from(start, now.tzinfo)
    if typed.part:
        hour = typed.part.end if last else typed.part.start
        typed = Typed(name, typed.day, time(hour, tzinfo=typed.zone) if hour % 24 else None)
    return typed.wall(now.tzinfo, days.near or days.today)


def _advice(words: str) -> str:
    if REPEAT_WORD.search(words):
        return Wording("is a repeat. Give it as the recurrence, and the first date here", "is a repeat", "is_a_repeat")
    if re.fullmatch(r"no (due )?date", words):
        return "is no date. Leave it out" + for_model(", or use clear to erase one")
    if re.search(r"(:\d\d|[ap]m) \(?([a-z]{1,3}t|[a-z ]+ time|[a-z]+/[a-z_/]+)\)?$", words):
        return NOT_UNDERSTOOD + ". Name a zone as in Europe/Paris or UTC+2"
    if re.search(r"\w ?- ?\w|\b(to|until)\b", words) and not re.search(r"\d-\d+-\d+$", words):
        return NOT_UNDERSTOOD + ". For a range, give its start and its end apart"
    return NOT_UNDERSTOOD


def _iso(name: str, text: str) -> Typed | None:
    if not (match := _ISO.fullmatch(text)):
        return None
    if not match["time"]:
        return Typed(name, date.fromisoformat(text), None)
    if re.fullmatch(r" \d\d(:?\d\d)?-.*", match["time"]):
        raise Refused("could be a range or a time with an offset. Give one time, with T before an offset")
    moment = datetime.fromisoformat(text).replace(microsecond=0)
    return Typed(name, moment.date(), moment.timetz())


def read_words(name: str, words: str, now: datetime, days: DayReader) -> Typed:
    """Read what `tidied` gives. This raises `Refused`, for the caller to turn into an error."""
    if typed := _elapsed(name, words, now, days):
        return typed
    if days.prefers != "nearest" and days.is_hour_after_weekday(words):
        words = " at ".join(words.rsplit(" ", 1))
    rest, found = split_time(words, in_file=days.prefers == "nearest")
    signed = re.fullmatch(rf"([+-])({LENGTHS})", rest)
    distance = Distance.read(signed[2], int(f"{signed[1]}1")) if signed else None
    is_weekday = bool(re.fullmatch(rf"(on )?{WEEKDAY}", rest))
    if found is None:
        return Typed(name, days.day(rest), None, distance=distance, is_weekday=is_weekday)
    # Said at 00:20, "tonight at 1" is in this night.
    is_this_night = rest == "today" and not found.clock.tzinfo and now.time() < found.clock
    day = None if rest in ("", "due") else days.day(rest) + DAY * (found.after_midnight and not is_this_night)
    return Typed(name, day, found.clock, found.part, found.after_midnight, distance, is_weekday)


def _elapsed(name: str, words: str, now: datetime, days: DayReader) -> Typed | None:
    """Read now, or a distance that has hours or minutes, such as `in 2 hours`."""
    if re.fullmatch(r"(right |just )?now|in 0 ?(h|hours?|m|mins?|minutes?)", words):
        return Typed(name, now.astimezone(UTC).date(), now.astimezone(UTC).timetz())
    match = re.fullmatch(rf"(?:today (?=in ))?(?P<in>in )?(?P<sign>[+-])?(?=\d|an? )({LENGTHS})(?P<ago> ago)?", words)
    if not match or (match["ago"] and (match["in"] or match["sign"])):
        return None
    is_bare = not (match["in"] or match["sign"] or match["ago"])
    is_back = match["ago"] or match["sign"] == "-" or (is_bare and days.prefers == "past")
    distance = Distance.read(match[3], -1 if is_back else 1)
    if not distance.seconds or (is_bare and re.fullmatch(r"\d+ ?[hm]", words)):  # "15h" may be a time, and "3m" months.
        return None
    if is_bare:
        check_counts_from_now(days.near)
    moment = as_datetime(distance.after(now))
    return Typed(name, moment.date(), moment.timetz(), distance=distance if match["sign"] and not match["in"] else None)

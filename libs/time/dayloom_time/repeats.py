"""A repeat as people type it: its pattern, and around that a time of day, a start and an end."""

import math
import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, tzinfo
from zoneinfo import ZoneInfo

from dayloom_errors import Wording, argument, for_model, invalid, quoted
from dayloom_time.day_phrases import DayReader
from dayloom_time.lengths import shifted
from dayloom_time.moments import DAY, When, as_datetime, check_year, day_of, spoken, spoken_time
from dayloom_time.patterns import Pattern, read_pattern, with_ranges_listed
from dayloom_time.phrases import Typed
from dayloom_time.rules import FREQUENCIES, MOST_COUNT, Rule, parse_rule
from dayloom_time.schedule import Schedule
from dayloom_time.times_of_day import (
    AT,
    CLOCK,
    NUMBER,
    OFFSET,
    PART,
    PARTS,
    read_clock,
    split_time,
    split_zone,
    with_plain_clocks,
)
from dayloom_time.words import (
    REPEAT_WORD,
    UNIT,
    UNITS,
    WEEKDAY,
    Ambiguous,
    NotUnderstood,
    Refused,
    Warn,
    amount_named,
    ignore,
    refusing,
    tidy,
    without,
)
from dayloom_time.zones import find_zone

LONGEST = 2_000
NO_REPEAT = ("never", "none", "no", "no repeat", "does not repeat")

_NAME = "recurrence"
_NOT_UNDERSTOOD = (
    "is not understood. Use words such as daily, every weekday, every 2 weeks on friday, monthly on the 15th, "
    "every last friday or weekly until 25 May"
) + for_model(", or an RFC 5545 RRULE")
_FROM_COMPLETION = re.compile(
    r"(?<=^ev)!|(?<=^every)!|^after |\b(?:when done|(?:after|from) (?:completion|(?:it is |its )?(?:done|completed)))$"
)
_CLAUSES = {
    "start": r"(?:starting|starts?|beginning|begins|from)(?: on| from)?(?! of)",
    "count": r"(?:for |(?:ending|ends?|stop) after |x ?)?(?=\d{1,9} (?:times?|occurrences?)\b)|x(?=\d)",
    "until": r"(?:until|till?|ending|ends|up to)(?: on)?",
    "through": r"(?:through|thru|to(?! last))",
    "length": r"for(?: the next)?(?! ever)",
    "forever": r"(?:for ?ever|indefinitely|(?:with )?no end)",
}
_CLAUSE = re.compile(" (?:" + "|".join(f"(?P<{name}>{words})" for name, words in _CLAUSES.items()) + r")(?![a-z])")
_ONE_TIME = rf"(?:{CLOCK}|{NUMBER})(?= |$)"
_TIMES = re.compile(
    rf"(?<!\S)(?P<clocks>(?:(?P<at>{AT} ){_ONE_TIME}(?! (?:minute|second))|{CLOCK}(?= |$))"
    rf"(?: (?:and (?:at )?{_ONE_TIME}|{CLOCK}(?= |$)))*)(?: (?P<offset>{OFFSET})(?= |$))?"
)


@dataclass(frozen=True)
class TypedRepeat:
    """What a `recurrence` argument said. `rule` gives its RRULE, once the first day is known."""

    text: str
    now: datetime
    pattern: Pattern | None = None  # None for an RRULE.
    start_day: date | None = None  # From "starting 5 Jan". The first occurrence is the first match from then on.
    clocks: tuple[time, ...] = ()  # From "at 9am", in order.
    from_completion: bool = False  # From "every!" or "after 3 days".
    end: dict[str, str] = field(default_factory=dict)  # The words that say when it ends, by the kind of clause.
    warn: Warn = ignore
    in_file: bool = False  # Then its times are on a 24-hour clock, and its start may be past.

    @property
    def is_phrase(self) -> bool:
        return self.pattern is not None

    @property
    def zone(self) -> ZoneInfo | None:
        """The zone that its times name. The series must be kept in it, or its days and times would drift."""
        return Typed(_NAME, None, next(iter(self.clocks), None)).zone

    @property
    def keeps_end(self) -> bool:
        """Whether the rule that this replaces keeps its end, which it does if the phrase names none."""
        return self.is_phrase and not self.end

    def start(self, given: Typed | None, name: str) -> Typed | None:
        """The argument `name`, with the day and the time that the phrase adds to it."""
        if not (self.start_day or self.clocks):
            return given
        given = given or Typed(name, None, None)
        if given.clock and given.clock.tzinfo and (self.clocks or not given.zone):
            assert self.now.tzinfo
            moment = as_datetime(given.wall(self.zone or self.now.tzinfo, self.now.date()))
            given = Typed(name, given.day and moment.date(), moment.time())
        clock = None if given.part and self.clocks else given.clock
        if clock and self.clocks and (clock := clock.replace(tzinfo=self.zone)) not in self.clocks:
            times = (
                f"{spoken_time(clock)}, but the "
                + Wording("recurrence", "repeat")
                + f" at {spoken_time(self.clocks[0])}"
            )
            raise invalid(argument(name) + " is at " + times + ". Give the time in only one of the two.", name)
        if given.day and self.start_day and given.day != self.start_day:
            used = f" names its own start, {spoken(self.start_day)}, which is used in place of {spoken(given.day)}."
            self.warn(argument(_NAME) + " " + quoted(self.text) + used)
        return Typed(name, self.start_day or given.day, clock or next(iter(self.clocks), None))

    def from_now(self) -> "TypedRepeat":
        """The repeat for a task that has no date. It starts tomorrow if today's times are over."""
        if self.start_day or not (self.clocks and self.pattern and (self.pattern.parts or self.pattern.unit == "day")):
            return self
        today, last = self.now.date(), self.clocks[-1]
        is_over = datetime.combine(today, last, last.tzinfo or self.now.tzinfo) < self.now
        return replace(self, start_day=today + DAY) if is_over else self

    def rule(self, first: date) -> str:
        """The RRULE, in a series that begins on `first`."""
        if self.pattern is None:
            return parse_rule(self.text).text
        rule = parse_rule(self.pattern.rule(first, self.clocks))
        with refusing(_NAME, self.text, _NOT_UNDERSTOOD):
            match list(self.end.items()):
                case [] | [("forever", "")]:
                    return rule.text
                case [("count", words)] if count := re.fullmatch(
                    r"(\d{1,9})( (times?|occurrences?)( in all)?)?", words
                ):
                    return _counted(rule, int(count[1]))
                case [("length", words)]:
                    return _lasting(rule, words, first)
                case [("until" | "through" as kind, words)]:
                    return rule.ending(until=self._until(words, first, to_its_end=kind == "through"))
            raise NotUnderstood

    def _until(self, words: str, first: date, *, to_its_end: bool) -> When:
        # With no year it is the next such day from the start, or from today in a series that has begun.
        days = DayReader.at(self.now, max(first, self.now.date()), "ahead")
        if span := days.span(words):
            if not to_its_end:
                raise Ambiguous(f"until {spoken(span.first - DAY)}", f"until {spoken(span.last)}")
            return span.last
        words, found = split_time(words, in_file=self.in_file)
        day = days.day(words)
        check_year(_NAME, day)
        if found is None or found.part:
            return day
        return datetime.combine(
            day + DAY * found.after_midnight, found.clock, found.clock.tzinfo or self.zone or self.now.tzinfo
        )


def is_phrase(text: str) -> bool:
    return "=" not in text


def is_repeat(text: str) -> bool:
    """Whether words that may be either are a repeat, and not a date."""
    return bool(REPEAT_WORD.search(text.lower()))


def read_repeat(text: str, now: datetime, warn: Warn = ignore, *, in_file: bool = False) -> TypedRepeat:
    """Read an RRULE or a phrase. Its dates count from `now`, in its zone."""
    if len(text) > LONGEST:
        raise invalid(argument(_NAME) + f" has {len(text):,} characters, and the limit is {LONGEST:,}.", _NAME)
    repeat = TypedRepeat(text, now, warn=warn, in_file=in_file)
    if not is_phrase(text):
        return repeat
    words = re.sub(r"\b(?:repeat(?:s|ing)?|recurring|^(?:due )?by) ", "", tidy(text).removesuffix("."))
    words = with_plain_clocks(re.sub(r"(?<=\d-\d\d)t(?=\d\d:)", " ", words))  # An ISO time is a day and a time.
    with refusing(_NAME, text, _NOT_UNDERSTOOD, words):
        return _read_phrase(repeat, words)


def _read_phrase(repeat: TypedRepeat, words: str) -> TypedRepeat:
    words, zone = split_zone(words)
    words = re.sub(r" only once$", " 1 time", words)
    words = re.sub(r"^((?:starting|from) .+?) (every .+)", r"\2 \1", words)
    if not _CLAUSE.search(with_ranges_listed(words)):  # In "until friday next week" the week is part of a day.
        words = re.sub(r" ((?:this|next) (?:week|month))(?= at |$)", r" starting \1 through \1", words)
    if words in NO_REPEAT:
        raise Refused("is no repeat. Leave it out" + for_model(", or use clear to erase one"))
    if completion := _FROM_COMPLETION.search(words):
        words = _FROM_COMPLETION.sub("", without(completion)).strip()
    clauses = _clauses(with_ranges_listed(words))
    # "Every morning" is every day in the morning.
    pattern = re.sub(
        rf"^((?:every|each|ev)(?: other| \d+)? |)(?=(?:{'|'.join(PARTS)})s?\b)",
        r"\1day ",
        clauses.pop("pattern"),
        count=1,
    )
    pattern, times = _without_times(re.sub(r"\bnightly\b", "daily at night", pattern), repeat.in_file)
    read = read_pattern(pattern)
    # Todoist, whose files have such words, means the monthly one.
    is_open = read.unit == "month" and "month" not in words and not repeat.in_file
    if is_open and re.search(r"(?i)every second ", repeat.text) and (match := re.search(rf"2nd ({WEEKDAY})\b", words)):
        instead = f"other {match[1]}", f"{match[0]} of the month"
        raise Ambiguous(*(f"every {each}" for each in instead), words=match[0], instead=instead)
    for kind, text in clauses.items():
        # A time after "until" is part of the end, unless it can only be the time of each occurrence.
        is_end = kind in ("until", "through") and (times or read.unit == "hour" or " at " not in text)
        if not is_end:
            clauses[kind], more = _without_times(text, repeat.in_file)
            times = _agreeing(times, more)
    is_every_day = read.unit in ("hour", "day") and not read.parts and not clauses.get("start")
    if any(after_midnight for _, after_midnight in times) and not is_every_day:
        raise Ambiguous("the start of each day (00:00)", "the night after it (name the next day)")
    offsets = {clock.tzinfo for clock, _ in times}
    if len(offsets) > 1 or (zone and offsets != {None}):  # A zone needs a time, and one with no offset.
        raise NotUnderstood
    zone = zone or _fixed_zone(next(iter(offsets), None))
    clocks = tuple(sorted({clock.replace(tzinfo=zone) for clock, _ in times}))
    if len({clock.replace(hour=0) for clock in clocks}) > 1 or (len(clocks) > 1 and read.unit == "hour"):
        raise Refused("has times that one series cannot hold. Make one for each time")
    start_day = None
    if start := clauses.pop("start", ""):
        days = DayReader.at(repeat.now, None, "nearest" if repeat.in_file else "next")
        start_day = max(span.first, days.today) if (span := days.span(start)) else days.day(start)
        check_year(_NAME, start_day)
    return replace(
        repeat, pattern=read, start_day=start_day, clocks=clocks, from_completion=bool(completion), end=clauses
    )


def first_date(repeat: TypedRepeat, due: Typed | None = None) -> When:
    """When a repeating task is first due: on the day that `due` names, or else on the first date that is not over."""
    zone = repeat.zone or repeat.now.tzinfo
    assert zone
    now = repeat.now.astimezone(zone).replace(tzinfo=None, second=0, microsecond=0)
    typed = repeat.start(due, "due_date")
    start = typed.wall(zone, now.date()) if typed else now.date()
    if due and due.day and not repeat.start_day:
        return start
    schedule = Schedule.of(repeat.rule(day_of(start)), start, str(zone))
    if schedule.rule.within_days and not isinstance(start, datetime):
        return max(now, datetime.combine(start, now.time()))
    first = schedule.first_match() or start
    if isinstance(first, datetime) and first < now and not repeat.start_day:
        return next(Schedule.of(schedule.rule.pattern, first, str(zone)).starts(now), first)
    return first


def _fixed_zone(offset: tzinfo | None) -> ZoneInfo | None:
    """The IANA zone that is always at an offset. Their names have the opposite sign."""
    if offset is None:
        return None
    hours = (offset.utcoffset(None) or 0 * DAY).total_seconds() / 3600
    if not (zone := find_zone(f"Etc/GMT{-hours:+g}" if hours else "UTC")):
        raise Refused("has an offset in which no series can be kept. Name its zone, as in Asia/Kolkata")
    return zone


def _clauses(words: str) -> dict[str, str]:
    """The words of the pattern, and of each clause by its kind."""
    if re.search(r"\b(twice|\d times) (a|an|per|each|every|daily|weekly|monthly|yearly)\b", words):
        raise Refused("does not say when. Name the days or times, as in every monday and thursday")
    clauses, kind, position = {}, "pattern", 0
    for match in _CLAUSE.finditer(words):
        clauses[kind] = words[position : match.start()].strip()
        kind, position = str(match.lastgroup), match.end()
        if kind in clauses:
            raise NotUnderstood
    return clauses | {kind: words[position:].strip()}


Times = set[tuple[time, bool]]  # Each time of day, and whether it falls in the night after its day.


def _without_times(words: str, in_file: bool) -> tuple[str, Times]:
    parts = re.findall(PART, words)
    words = " ".join(re.sub(rf"{PART}(?: and (?={PART}))?", " ", words).split())
    times: Times = set()
    while match := _TIMES.search(words):
        if len(parts) > 1:
            raise NotUnderstood
        texts = re.findall(_ONE_TIME, match["clocks"])
        found = (read_clock(each, next(iter(parts), None), match, in_file=in_file) for each in texts)
        words, times = without(match), _agreeing(times, {(each.clock, each.after_midnight) for each in found})
    return words, times or {(time(PARTS[part].usual), False) for part in parts}


def _agreeing(times: Times, more: Times) -> Times:
    if times and more and times != more:
        raise Refused("has different times for different days, which one series cannot hold. Make one for each time")
    return times or more


def _counted(rule: Rule, count: int) -> str:
    if not 1 <= count <= MOST_COUNT:
        raise Refused(f"must repeat from 1 to {MOST_COUNT:,} times")
    return rule.ending(count=count)


def _lasting(rule: Rule, length: str, first: date) -> str:
    """The rule for so long from its first day. `weekly for 10 weeks` is ten times, wherever it is moved."""
    if match := re.fullmatch(rf"(\d{{1,6}}|an?)? ?({UNIT})", length):
        size, unit = UNITS[match[2]]
        if (unit, rule.frequency) == ("week", "DAILY"):
            size, unit = size * 7, "day"
        if FREQUENCIES.get(unit) == rule.frequency and _is_once_a_period(rule):
            return _counted(rule, math.ceil(amount_named(match[1]) * size / rule.interval))
    until = shifted(first, length) - DAY
    check_year(_NAME, until)
    return rule.ending(until=until)


def _is_once_a_period(rule: Rule) -> bool:
    if rule.frequency == "MONTHLY" and not (rule.months or rule.hours) and len(rule.weekdays) == 1:
        return 0 < abs(rule.weekdays[0][1]) < 5 and not rule.month_days
    return "BY" not in rule.text

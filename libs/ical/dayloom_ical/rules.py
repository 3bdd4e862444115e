"""Recurrence rules as other programs write them, and as they can read them."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, tzinfo

from dayloom_errors import invalid
from dayloom_ical.components import Component
from dayloom_ical.times import day_beginning_at, nearest_day
from dayloom_ical.transitions import offset_at, year_start
from dayloom_time.moments import DAY, LAST_YEAR, When, as_datetime, spoken
from dayloom_time.rules import MOST_COUNT, parse_rule
from dayloom_time.schedule import Schedule
from dayloom_time.words import Warn

_UNTIL_IN_UTC = re.compile(r"(?<=UNTIL=)[0-9-]{8,10}T[0-9:]{6,8}Z")
_SAYS_NOTHING = re.compile(r"X-.*|RSCALE=GREGORIAN|SKIP=OMIT|[A-Z]+=")


def single_rule(component: Component) -> str | None:
    rules = {each.value.strip().upper() for each in component.all("RRULE")} - {""}
    if len(rules) > 1 or component.first("EXRULE"):
        raise invalid("It has several repeat rules, or one that leaves dates out. Dayloom follows only one rule.")
    rule, start = rules.pop() if rules else None, component.first("DTSTART")
    clock = re.search("T[0-9]{6}$", start.value.strip()) if start and not start.parameter("TZID") else None
    # A start without a zone needs an UNTIL without one. If it has the start's time of day, its Z is a slip.
    return rule.replace(f"{clock[0]}Z", clock[0]) if rule and clock else rule


def until_as_day(text: str, first: date, zones: Iterable[tzinfo], warn: Warn) -> str:
    """The rule of a series of whole days, with an UNTIL in UTC replaced by the day that it stands for.

    Exchange writes the last day's midnight, and others its last second, in a zone that they do not name.
    """
    if not (match := _UNTIL_IN_UTC.search(text)):
        return text
    try:
        until = datetime.fromisoformat(match[0])
    except ValueError:
        return text
    if not first.year - 1 <= until.year <= LAST_YEAR:
        return text
    ends_day = until.minute % 15 == 14
    midnight = until.replace(second=0) + timedelta(minutes=1) if ends_day else until
    # In a calendar on Greenwich time, other readers take the UNTIL as it is written, so Dayloom does, and warns.
    zones = list(zones)
    greenwich = [zone for zone in zones if offset_at(year_start(until.year), zone) == 0]
    others = (zone for zone in zones if zone not in greenwich)
    if sure := midnight.date() if midnight.time() == time() else day_beginning_at(midnight, others):
        day = sure - DAY * ends_day
    else:
        nearest = nearest_day(midnight) - DAY * ends_day
        day = until.date() if zones[0] in greenwich or midnight.minute % 15 or midnight.second else nearest
        pattern = Schedule.of(parse_rule(usable_rule(text, first, "UTC", lambda _: None)).pattern, first, "UTC")
        disputed = max(nearest, until.date())
        if nearest != until.date() and any(pattern.starts(as_datetime(disputed), as_datetime(disputed))):
            verdict = "is kept" if day == disputed else "is left out"
            warn(f"It lasts whole days, but its rule ends at a time in UTC. Check {spoken(disputed)}, which {verdict}.")
    return f"{text[: match.start()]}{day:%Y%m%d}{text[match.end() :]}"


def usable_rule(text: str, first: When, zone: str, warn: Warn) -> str:
    """The rule without the parts that cannot be followed. Given COUNT and UNTIL, the earlier end stays."""
    parts = []
    for part in dict.fromkeys(re.sub(r"(UNTIL=[0-9]{8})Z", r"\1", text.upper()).split(";")):
        if re.fullmatch("COUNT=[0-9]{1,20}", part) and int(part[6:]) > MOST_COUNT:
            warn(f"Its rule has {part}, and the limit is {MOST_COUNT:,}, so it repeats without a count.")
        elif re.fullmatch("COUNT=(0+|-[0-9]{1,20})|INTERVAL=0", part):  # Some programs write these for "not set".
            warn(f"Its rule has {part}, which is left out.")
        elif not _SAYS_NOTHING.fullmatch(part):
            parts.append(part)
    ends = [part for part in parts if part.startswith(("COUNT=", "UNTIL="))]
    if len(ends) != 2:
        return parse_rule(";".join(parts)).text
    rules = [";".join(part for part in parts if part == end or part not in ends) for end in ends]
    earlier, later = sorted((Schedule.of(rule, first, zone) for rule in rules), key=Schedule.last)
    if (beyond := later.after(earlier.last())) is not None:
        warn(f"Its rule has two ends, {' and '.join(ends)}. The earlier counts, so it stops before {spoken(beyond)}.")
    return earlier.rule.text


def written_rule(schedule: Schedule) -> str:
    """UNTIL must be a date in a series of whole days, and in UTC in any other."""
    rule, timed = schedule.rule, isinstance(schedule.first, datetime)
    if rule.until is None or re.search(r"UNTIL=\d{8}T\d{6}Z" if timed else r"UNTIL=\d{8}(;|$)", rule.text):
        return rule.text
    return _ending_at_last(schedule)


def rule_for_outlook(schedule: Schedule) -> tuple[str, list[When]] | None:
    """For "the 30th, or a shorter month's last day": a rule of one day, and the dates to add to it.

    Outlook has no template for a list of days (MS-OXCICAL 2.1.3.2.2), and by itself falls back to the last day.
    Other programs skip the month, so they need the dates.
    """
    rule = schedule.rule
    day = max(rule.month_days, default=0)
    falls_back = rule.positions == (-1,) and day > 28 and rule.month_days == tuple(range(28, day + 1))
    if rule.frequency != "MONTHLY" or not falls_back or rule.weekdays or rule.year_days or rule.within_days:
        return None
    parts = (_ending_at_last(schedule) if rule.count else written_rule(schedule)).split(";")
    one_day = f"BYMONTHDAY={-1 if day == 31 else day}"
    text = ";".join(one_day if each.startswith("BYMONTHDAY") else each for each in parts if "BYSETPOS" not in each)
    return text, [] if day == 31 else [each for each in schedule.starts() if each.day != day and each != schedule.first]


def _ending_at_last(schedule: Schedule) -> str:
    last, timed = schedule.last(), isinstance(schedule.first, datetime)
    return schedule.rule.ending(until=last.replace(tzinfo=schedule.zone) if timed else last.date())

"""The Repeats field of a task or an event."""

from datetime import UTC, date, datetime, tzinfo

from dayloom_time.moments import When
from dayloom_time.repeats import LONGEST, NO_REPEAT, read_repeat
from dayloom_time.rule_words import rule_words
from dayloom_time.rules import DAY_CODES, parse_rule
from dayloom_time.schedule import Schedule


def rule_text(rule: str | None, first: When, zone: tzinfo) -> str:
    """For the field that edits a rule: its words, unless they are too long to send back."""
    words = rule_words(rule, zone, first) if rule else ""
    return words if len(words) <= LONGEST else rule or ""


def read_repeats(text: str) -> str:
    """The word Never means the same as an empty field."""
    return "" if text.strip().lower() in NO_REPEAT else text.strip()


def typed_rule(text: str, old: str | None, now: datetime) -> str:
    """Words with no end keep the old rule's. But the field showed that end, so the user has taken it out."""
    has_end = old and parse_rule(old).pattern != old
    return f"{text} forever" if has_end and read_repeat(text, now).keeps_end else text


def moved_rule(text: str, day: date) -> str | None:
    """The rule for a series that moves to `day`, if it names one day of each period. In words, it keeps its end."""
    rule = parse_rule(text)
    plain = f"FREQ={rule.frequency};INTERVAL={rule.interval}"
    if "BY" not in text:
        return rule_words(plain, UTC)
    if rule.hours or rule.minutes or rule.seconds or Schedule.of(rule.pattern, day, "UTC").first_match() == day:
        return None
    code = DAY_CODES[day.weekday()]
    if text.count("BY") == len(rule.weekdays) == 1 and rule.frequency == "WEEKLY":
        return rule_words(f"{plain};BYDAY={code}", UTC)
    if rule.frequency != "MONTHLY" or rule.months:
        return None
    if text.count("BY") == len(rule.weekdays) == 1 and rule.weekdays[0][1]:
        return rule_words(f"{plain};BYDAY={(day.day + 6) // 7 if day.day <= 28 else -1}{code}", UTC)
    is_one_date = not rule.weekdays and 1 in (len(rule.month_days), len(rule.positions))
    return rule_words(plain, UTC) if is_one_date else None

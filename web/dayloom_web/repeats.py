"""The Repeats field of a task or an event."""

from datetime import datetime, tzinfo

from dayloom_time.moments import When
from dayloom_time.repeats import LONGEST, NO_REPEAT, read_repeat
from dayloom_time.rule_words import rule_words
from dayloom_time.rules import parse_rule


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

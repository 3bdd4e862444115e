"""Todoist's recurring dates, such as `every 1st at 9am`. Its export has only these words."""

import re
from datetime import date
from typing import NamedTuple

from dayloom_common.time.moments import MONTHS
from dayloom_common.time.phrases import weekday_named
from dayloom_common.time.rules import DAY_CODES, read_rule

_CLOCK = r"\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d"
_RECURRING = re.compile(
    rf"(?P<rule>(?:every|each|daily|weekly|monthly|yearly)\b.*?)(?: (?:at |@ |(?=(?:{_CLOCK})\b))(?P<time>.+?))?"
    r"(?: (?:starting|from)(?: on)? (?P<first>.+?))?(?: (?:until|ending)(?: on)? (?P<last>.+))?"
)
_LONGEST = 200
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_WHICH = {"1st": 1, "first": 1, "2nd": 2, "second": 2, "3rd": 3, "third": 3, "4th": 4, "fourth": 4, "last": -1}


class Recurring(NamedTuple):
    rule: str
    time: str
    first: str
    last: str


def recurring(text: str) -> Recurring | None:
    words = re.sub(r"^(every!|ev!?) ", "every ", " ".join(text.lower().split()))
    match = _RECURRING.fullmatch(words) if len(words) <= _LONGEST else None
    return Recurring(**match.groupdict("")) if match else None


def rule_of(words: str, first: date) -> str:
    """The RRULE. Only what the tools' own phrases lack is read here."""
    days = re.sub(r"^every (month on the |year on )?", "", words)
    if days == "last day":
        return "FREQ=MONTHLY;BYMONTHDAY=-1"
    if (match := re.fullmatch(_DAY, days)) and 1 <= int(match[1]) <= 31:
        rule = read_rule("monthly", date(first.year, 1, int(match[1])))  # From the 29th on, it names its days.
        return rule if "BY" in rule else f"{rule};BYMONTHDAY={int(match[1])}"
    which, _, name = days.partition(" ")
    if which in _WHICH and (weekday := weekday_named(name)) is not None:
        return f"FREQ=MONTHLY;BYDAY={_WHICH[which]}{DAY_CODES[weekday]}"
    for number, month in enumerate(map(str.lower, MONTHS), 1):
        if match := re.fullmatch(f"{_DAY} (?:{month}|{month[:3]})|(?:{month}|{month[:3]}) {_DAY}", days):
            return read_rule(f"FREQ=YEARLY;BYMONTH={number};BYMONTHDAY={int(match[1] or match[2])}", first)
    return read_rule(words.replace("workday", "weekday"), first)

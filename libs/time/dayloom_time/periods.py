"""How often a typed repeat comes round: `every 2 weeks`, `quarterly`, `3d` or ISO 8601's `P1Y6M`."""

import re
from fractions import Fraction
from typing import NamedTuple

from dayloom_time.words import SECONDS, UNIT, UNITS, WEEKDAY, Ambiguous, Refused, without

_ADVERBS = {
    "hourly": (1, "hour"),
    "daily|everyday": (1, "day"),
    "weekly": (1, "week"),
    "fortnightly": (2, "week"),
    "monthly": (1, "month"),
    "quarterly": (3, "month"),
    "semi[ -]?annual(?:ly)?|half[ -]?yearly|every half(?: a)? year": (6, "month"),
    "yearly|annual(?:ly)?": (1, "year"),
    "biennial(?:ly)?": (2, "year"),
}
_TWO_MEANINGS = {"weekly": "week", "monthly": "month", "yearly": "year", "annual": "year", "annually": "year"}
_AMOUNT = r"\d{1,9}(?:\.\d{1,3})?"
_ISO_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_ISO = re.compile(
    "p(?=.*\\d)(?:(N)y)?(?:(N)m)?(?:(N)w)?(?:(N)d)?(?:t(?:(N)h)?(?:(N)m)?(?:(N)s)?)?".replace("N", _AMOUNT)
)
_LONGEST_INTERVAL = 10_000


class Period(NamedTuple):
    interval: int
    unit: str  # A key of `FREQUENCIES`.


def split_period(text: str) -> tuple[str, Period | None]:
    """Tidied words without their period, and that period if they name one."""
    text = _with_every(text)
    if match := _ISO.fullmatch(text.removeprefix("every ")):
        amounts = zip(_ISO_UNITS, match.groups(), strict=True)
        return "", _whole({unit: Fraction(amount) for unit, amount in amounts if amount and Fraction(amount)})
    if match := re.search(rf"(?:\b(?:of|in) )?\bevery (?:(other) |({_AMOUNT}) ?)?({UNIT})", text):
        size, unit = UNITS[match[3]]
        return without(match), _whole({unit: Fraction(2 if match[1] else match[2] or 1) * size})
    if match := re.match(rf"every (other|\d{{1,5}}) (?=(?:on )?(?:and )?(?:{WEEKDAY}|weekend)s?\b)", text):
        return without(match), _whole({"week": Fraction(2 if match[1] == "other" else match[1])})
    if match := re.fullmatch(r"every (other|\d{1,5}) workdays?", text):
        if match[1] == "1":
            return "workday", None
        if match[1] == "other" or int(match[1]) % 5:
            raise Refused("counts workdays, which a series cannot. Name the days, as in every mon, wed and fri")
        return "", _whole({"week": Fraction(int(match[1]), 5)})
    if match := re.match(r"every (\d{1,4})(?:st|nd|rd|th) (hour|day|week|month|year)\b(?! (?:of|in|and)\b)", text):
        if match[2] != "day" or match[1] in ("2", "3"):
            return without(match), _whole({match[2]: Fraction(match[1])})
        if match[1] != "1":
            raise Ambiguous(f"every {match[1]} days", f"monthly on day {match[1]}")
    return text, None


def _with_every(text: str) -> str:
    """Rewrite a period, such as `quarterly`, in the form `every N units`."""
    if match := re.search(rf"(?<![a-z])bi[ -]?({'|'.join(_TWO_MEANINGS)})\b", text):
        unit = _TWO_MEANINGS[match[1]]
        raise Ambiguous(f"every 2 {unit}s", f"twice a {unit}")
    if re.search(r"\bsemi[ -]?(monthly|weekly)\b", text):
        raise Refused("does not say when. Name the days, as in monthly on the 1st and 15th")
    if match := re.fullmatch(r"(?:every )?(\d+) ?m", text):
        raise Ambiguous(f"every {match[1]} minutes", f"every {match[1]} months")
    text = re.sub(r"\b(?:ev|each|once (?:an?|per|every|each))\b", "every", text)
    text = re.sub(r"^(?:on )?(?:every )?alternat(?:e|ing) ", "every other ", text)
    for words, (size, unit) in _ADVERBS.items():
        # A number before it multiplies it only at the start: "3 monthly", but not "on 15 monthly".
        if match := re.search(rf"(?:^(\d{{1,4}})[ -]?|(?<![a-z]))(?:{words})\b", text):
            return f"every {int(match[1] or 1) * size} {unit} {without(match)}".strip()
    return re.sub(rf"^(?:an? )?(?=(?:{_AMOUNT} ?)?{UNIT})", "every ", text)


def _whole(amounts: dict[str, Fraction]) -> Period:
    """A length as a whole number of its smallest unit, or failing that of a smaller one."""
    if not any(amounts.values()):
        raise Refused("has no time between its dates. Give an interval from 1")
    if amounts.keys() <= {"year", "month"}:
        sizes = {"year": 12, "month": 1}
        total = sum(amount * sizes[unit] for unit, amount in amounts.items())
    elif amounts.keys() <= SECONDS.keys():
        sizes = {unit: SECONDS[unit] for unit in ("week", "day", "hour")}
        total = sum(amount * SECONDS[unit] for unit, amount in amounts.items())
        if total < SECONDS["hour"]:
            raise Refused("may not be more frequent than hourly")
    else:
        raise Refused("mixes months with days or hours, which a series cannot. Use one of them")
    smallest = min(sizes.get(unit, SECONDS["day"]) for unit in amounts)
    for unit, size in sizes.items():
        if size <= smallest and total % size == 0:
            if total > size * _LONGEST_INTERVAL:
                raise Refused(f"has an interval of more than {_LONGEST_INTERVAL:,} {unit}s")
            return Period(int(total / size), unit)
    raise Refused(f"is no whole number of {unit}s. Round it to one")

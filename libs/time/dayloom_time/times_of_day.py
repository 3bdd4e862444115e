"""The time of day in a typed phrase, and the guess at am or pm where it has neither."""

import re
from datetime import UTC, time, tzinfo
from typing import NamedTuple

from dayloom_time.words import MONTH, UNIT, WEEKDAY, Ambiguous, Refused, Warn, without


class Part(NamedTuple):
    """A part of the day, in hours. `usual` is what it means by itself, as in Todoist."""

    start: int
    usual: int
    end: int


PARTS = {
    "morning": Part(0, 9, 12),
    "afternoon": Part(12, 12, 18),
    "evening": Part(18, 19, 24),
    "night": Part(18, 22, 24),
}
PART = rf"\b(?:in the |at |the )?({'|'.join(PARTS)})s?\b(?: of\b)?"
AT = r"(?:at|by|around|about)"
# A time that shows by its form that it is one, and a number that is a time only after "at".
CLOCK = (
    r"(?:(?:12 )?(?:noon|midday|midnight)|lunchtime|end of (?:the )?day|eod"
    r"|\d\d?(?:[:.]?\d\d(?::\d\d)?)?(?:(?: oclock)? ?[ap]\.?m\.?|[ap]| oclock)|\d\d?:\d\d(?::\d\d)?)"
)
NUMBER = r"\d\d?(?:[.h]?\d\d)?"
# A minus is an offset only after seconds, since "9am-10:30" is a range.
OFFSET = r"(?:z|(?:utc|gmt)(?:[+-]\d\d?(?::?\d\d)?)?|(?:\+|(?<=:\d\d:\d\d)-|(?<=:\d\d:\d\d )-)\d\d:\d\d)"

_TIME = rf"(?P<at>{AT} )?(?P<clock>{CLOCK}|(?(at){NUMBER}|(?!)))(?: ?(?P<offset>{OFFSET}))?"
_AT_AN_END = (re.compile(rf"(?:^| ){_TIME}$"), re.compile(rf"^{_TIME} "))
_PAST_OR_TO = re.compile(r"\b(?:a )?(half|quarter|5|10|20|25)(?: minutes)? (past|to) (1[0-2]|[1-9])\b(?: oclock)?(?!:)")


class TimeOfDay(NamedTuple):
    clock: time
    after_midnight: bool = False  # It is on the day after the one that was named, as in "friday night at 1".
    part: Part | None = None  # It is set if only a part of the day was named.


def split_time(text: str, warn: Warn) -> tuple[str, TimeOfDay | None]:
    """A tidied phrase without its time of day, and that time."""
    text, part = with_plain_clocks(text), None
    if match := re.search(PART, text):
        text, part = without(match), match[1]
        if not re.search(rf"\b(?:{MONTH}|{AT})\b", text):  # Then "tonight 9" has no other use for a number.
            text = re.sub(rf"^\d\d?(?= (?!{UNIT}|[ap]\.?m|oclock|of )|$)|(?<= )(?<!the )\d\d?$", r"at \g<0>", text)
    text = re.sub(rf"\b({WEEKDAY}(?= \d{{4}})|today|tomorrow) (\d{{4}}|\d\d?)$", r"\1 at \2", text)
    text = re.sub(rf"\b({WEEKDAY}(?= \d\d?h)|today|tomorrow) (\d\d?[.h]\d\d)$", r"\1 at \2", text)
    for pattern in _AT_AN_END:
        if match := pattern.search(text):
            found = read_clock(match["clock"], part, warn, after_at=bool(match["at"]), offset=match["offset"])
            if without(match) and "midnight" in match["clock"] and not part:
                raise Ambiguous("the start of that day (00:00)", "its end (23:59)")
            return without(match), found
    return text, TimeOfDay(time(PARTS[part].usual), part=PARTS[part]) if part else None


def with_plain_clocks(text: str) -> str:
    """Rewrite spoken times, such as `half past 3` to `3:30 oclock`."""

    def plain(match: re.Match[str]) -> str:
        minutes, hour = int({"half": "30", "quarter": "15"}.get(match[1], match[1])), int(match[3])
        if match[2] == "past":
            return f"{hour}:{minutes:02} oclock"
        # "10 to 11" may be a range, and the am or pm of "quarter to 12" is not that of 11:45.
        is_clear = match[1] == "quarter" and not (hour == 12 and re.match(r" ?[ap]\.?m", text[match.end() :]))
        return f"{hour - 1 or 12}:45 oclock" if is_clear else match[0]

    return _PAST_OR_TO.sub(plain, text)


def read_clock(text: str, part: str | None, warn: Warn, *, after_at: bool, offset: str | None = None) -> TimeOfDay:
    """Read what matches `CLOCK` or `NUMBER`. `part` is the part of the day that was named with it."""
    if text == "eod" or text.startswith("end"):
        warn("has the end of the day, which is read as 17:00")
    if text == "lunchtime":
        warn("has lunchtime, which is read as 12:00")
    text = re.sub(r"^(12 )?(noon|midday|lunchtime)$", "12pm", re.sub(r"^(eod|end.*)", "5pm", text))
    if text.endswith("midnight"):
        return TimeOfDay(time(tzinfo=_zone(offset)), after_midnight=True)
    match = re.fullmatch(r"(\d\d?)(?:[:.h]?(\d\d)(?::(\d\d))?)?( oclock)? ?(?:([ap])\.?m?\.?)?", text)
    assert match
    hour, minute, second = (int(each or 0) for each in match.group(1, 2, 3))
    clock, half = time(hour, minute, second, tzinfo=_zone(offset)), match[5]
    if half and not 1 <= hour <= 12:
        raise Refused("has am or pm with an hour that is not from 1 to 12")
    is_open = not half and 1 <= hour <= 12 and not match[1].startswith("0") and "h" not in text
    am, pm = clock.replace(hour=hour % 12), clock.replace(hour=hour % 12 + 12)
    if half:
        clock = pm if half == "p" else am
    elif is_open and part:
        clock = am if part == "morning" or _is_small_hour(am.hour, part) else pm
    elif is_open and (after_at or match[4]):
        if 6 <= hour <= 8 and (match[4] or not match[2]):
            raise Ambiguous(f"{_twelve_hour(am)} ({am:%H:%M})", f"{_twelve_hour(pm)} ({pm:%H:%M})")
        clock = am if 6 <= hour <= 11 else pm
    is_guess = not part and (after_at or match[4]) and not 6 <= hour <= 8
    if is_open and (is_guess or clock.hour < 6):
        other = _twelve_hour(pm if clock == am else am)
        warn(f"has no am or pm, and is read as {clock:%H:%M} ({_twelve_hour(clock)}). Say {other} if that is meant")
    after_midnight = _is_small_hour(clock.hour, part)
    if part and not after_midnight and (part == "morning") != (clock.hour < 12):
        raise Refused(f"names the {part}, but {clock:%H:%M} is not in it. Give only one of the two")
    return TimeOfDay(clock, after_midnight)


def _is_small_hour(hour: int, part: str | None) -> bool:
    """Whether the part of the day reaches past midnight to that hour."""
    return hour <= {"evening": 0, "night": 5}.get(part or "", -1)


def _twelve_hour(clock: time) -> str:
    return f"{clock.hour % 12 or 12}{f':{clock:%M}' if clock.minute else ''}{'am' if clock.hour < 12 else 'pm'}"


def _zone(offset: str | None) -> tzinfo | None:
    if not offset:
        return None
    match = re.search(r"([+-])(\d\d?):?(\d\d)?$", offset)
    return time.fromisoformat(f"00:00{match[1]}{match[2]:0>2}:{match[3] or '00'}").tzinfo if match else UTC

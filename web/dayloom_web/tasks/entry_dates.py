"""The dates and repeats among the words of a quick entry.

The tools' readers in libs/time decide what a phrase means. But they take almost anything, such as `Tom`, `sun` or
`night`, so a phrase counts here only if a part of it plainly is a date. It is then read whole, or not at all.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Literal

from dayloom_errors import DayloomError, invalid, quoted
from dayloom_time.moments import WEEKDAYS
from dayloom_time.phrases import read_when
from dayloom_time.repeats import is_phrase, read_repeat
from dayloom_time.words import MONTH, UNIT, WEEKDAY

Kind = Literal["date", "repeat", "label", "priority", "length", "amount"]

_LONGEST_PHRASE = 14  # Words.
_MOST_SIGNS = 16  # Each sign of a date costs up to a hundred tries of a reader.
_NTH = r"\d\d?(?:st|nd|rd|th)"
_CLOCK = r"(?:@?\d\d?(?:[:.]\d\d)? ?[ap]\.?m|noon|midday|\d\dh\d\d|\d\d:\d\d)"
_PERIOD = r"(?:week(?:end)?|month|quarter|year)"
_PARTS = r"(?:morning|afternoon|evening|night)"
# A phrase that has one of these is a date wherever it stands.
_PLAIN = (
    rf"(?:{'|'.join(WEEKDAYS).lower()}|tues?|thu(?:rs?)?|fri|today|tonight|tomm?orr?ow|tmrw?|eo[dwm]|{_CLOCK}"
    rf"|{WEEKDAY},? (?:(?:at |the )?\d+\S*|{_PARTS})|\d{{4}}-\d\d-\d\d\S*|\d\d?[/.](?:\d\d?|{MONTH})[/.]\d{{4}}"
    rf"|(?:{_NTH} |\w+ of |\d\d? (?!ma(?:y|rch)\b)){MONTH}|{MONTH} (?:the )?{_NTH}|(?!ma(?:y|rch)\b){MONTH} \d\d?"
    rf"|(?:next|this|coming) (?:{_PERIOD}|{WEEKDAY}|{_PARTS})|\w+ (?:{WEEKDAY}s|{UNIT}) from now"
    rf"|(?:end|start|beginning) of (?:the )?(?:{_PERIOD}|day|{MONTH})|mid[ -]{MONTH}"
    rf"|(?:first|last) (?:work)?day of (?:the )?{_PERIOD}"
    rf"|(?:half|quarter) (?:past|to) \w+|at \d\d?:\d\d|in (?:\w+ ){{1,3}}{UNIT}|in \d+{UNIT})"
)
# With one of these it is a date only if the sentence does not run on, as it does in `Look at 3 flats`.
_LIKELY = (
    rf"(?:{WEEKDAY}|tod|tom|\d\d? {MONTH}|{MONTH} \d\d?|the {_NTH}|(?:at|@) \d\d?|at midnight"
    rf"|(?!24/7)(?:\d\d/\d\d?|\d/\d\d)|(?:on|by|due) \D\S*|(?:on|by|due) \d\d?/\d\d?|\w+ {UNIT} (?:before|after) \S+)"
)
_HAS_PLAIN, _HAS_LIKELY = (re.compile(rf"(?<!\S){each}(?![^\s,])") for each in (_PLAIN, _LIKELY))
_EVERY = r"(?:(?:every|ev)!?|each) "
_ADVERB = r"(?:everyday|daily|(?:week|fortnight|month|quarter|year)ly|annually)"
_SIGN = re.compile(rf"\b(?:{_PLAIN}|{_LIKELY}|{_EVERY}|{_ADVERB})\b", re.IGNORECASE)
_PLACE = rf"(?:{_NTH}|first|second|third|fourth|last)"
# A repeat may begin with its days: `first tuesday of every month`. Read apart, they would be one date and `monthly`.
# With a month's name they are its first date: `15th jan monthly`.
_DAYS = rf"(?:(?:on|at|(?:due )?by) )?(?:the )?(?:{_PLACE}|end|start|beginning) (?:(?!{MONTH}\b)\S+ ){{0,4}}?"
# Days in the plural are a repeat if they have a time: `mondays at 6pm`, but not `Plan weekends`.
_PLURAL = rf"(?:on )?(?:{'|'.join(WEEKDAYS).lower()}|weekday|weekend)s\b.* (?:{_CLOCK}|at \d)"
_REPEAT_START = re.compile(rf"(?:{_DAYS})?(?:{_EVERY}|{_ADVERB}(?!\S))|{_PLURAL}")
# The readers would take these first words too, but `Movie night friday` and `Chapter 3 tomorrow` need them.
_TITLES_START = re.compile(
    rf"(?:{_PARTS}|eve|lunch|now|q[1-4]|{MONTH}(?! (?:the )?\d)|on (?:to\w+|this|next)"
    rf"|the (?:{WEEKDAY}|to\w+)\W*(?! before| after)"
    rf"|\d+[ap]?(?! (?:(?:of )?{MONTH}|{UNIT}|[ap]\.?m|o.?clock|{WEEKDAY}s)\b))(?!\S)"
)
# Nor does a phrase end in these, which are a length and a meal.
_TITLES_END = re.compile(r"(?<!\bat)(?<!\bin)(?<!every) (?:[1-8]h|[1-5]h\d\d|lunch)$")
_GOES_ON = re.compile(rf"(?:with|about|to|re|at|in|on|for|and|by|via|[-–]|{_PLAIN}|{_EVERY}\w+)(?![^\s,.])")
# Words beside a phrase which show that it is only a part of a longer one.
_MORE = (
    rf"(?:{_PLAIN}|(?:the|on) {_NTH}|(?:in|early|late) {MONTH}|(?:last|next) (?:{_PERIOD}|\w*day)|yesterday"
    rf"|{_EVERY}(?:\w+ )?(?:{UNIT}|\w*days?)|\d[\d:]*(?:[ap]m)? ?[-–] ?\d[\d:]*(?:[ap]m)?(?<=m)|\d\d?/\d\d"
    r"|mon|wed|(?:mo|tu|we|th|fr|sa|su)\w{1,6}day|diwali|eid|passover|hanukkah|ramadan)"  # With misspelt weekdays.
)
_JOINING = r"(?:at|on|of|the|and|or|to|till?|until|through|before|after|[-–])"
_MORE_BEFORE = re.compile(rf"(?<!\S){_MORE}(?:,? {_JOINING})*,? $")
_MORE_AFTER = re.compile(
    rf",?(?: {_JOINING})* (?:{_MORE}|(?:except|starting|until) \S+|(?:and|or|to) {WEEKDAY}|\d\d?\.\d\d"
    r"|(?:[-–]|to) \d\d?(?! [a-z]))(?![^\s,.])"
)
# A time alone would be today's, so it is not taken if the line may name a day anywhere.
_MAYBE_A_DAY = re.compile(rf"(?<![^\s(])(?:{_MORE}|sat|sun|\d\d? {MONTH}|{MONTH} \d\d?|\d\d?/\d)(?![\w'’])")
# These are not read, but whoever typed them may well expect a date.
_UNREAD = re.compile(
    rf"(?<!\S)(?:\d/\d|before (?:{_PLAIN}|the {_NTH})|{MONTH} \d\d?[-–]\d\d?|\d\d?[-–]\d\d? {MONTH})(?![^\s,.])"
)
_ADDRESS = rf"(?i:\b(?:on the|on|the) {_NTH} (?:floor|street|avenue|ave)\b)"
_NEVER_READ = rf'"[^"]*"|“[^”]*”|{_ADDRESS}'
_NAMES = re.compile(rf"(?<=\s)[A-Z]\w* To(?:day|night)\b|{_NEVER_READ}")
# In `at 9am the 3rd test`, the number may be the day or belong to the next word. A month or a weekday makes it the day.
_ENDS_IN_A_DAY = re.compile(rf"\b(?:{MONTH}|{WEEKDAY}),? (?:the )?{_NTH}$")
# Words that the word before them claims for the title.
_CLAIMED = re.compile(
    r"(?:stop|drop|swing|come|pop) by|(?:call|ask|e?mail|text|meet|ring|phone|pay|tell|see|thank|remind) tom"
)
# After one of these, the words are part of the title: `Slides for friday`, `Read The Daily`.
BINDING = {
    *("a", "an", "the", "my", "our", "and", "or", "for", "about", "of", "from", "to", "with", "since", "until"),
    *("till", "before", "after", "than", "last", "every", "each", "not", "black", "good", "cyber", "vs", "twice"),
    "through",
}


@dataclass(frozen=True)
class Detail:
    kind: Kind
    words: str
    spans: tuple[tuple[int, int], ...]  # Where they stand. A day and its time may stand apart.
    doubt: DayloomError | None = None  # It has two meanings or none, so it is not taken.
    is_bound: bool = False  # It is a date, but one that the title speaks of.


@dataclass(frozen=True)
class Line:
    text: str
    now: datetime
    other_details: re.Pattern[str]

    @cached_property
    def words(self) -> list[re.Match[str]]:
        """A quotation is one word, and so is never read. The same goes for `on the 15th floor`."""
        return list(re.finditer(rf"(?:{_NEVER_READ})\S*|\S+", self.text))

    @cached_property
    def has_too_many_dates(self) -> bool:
        return len(_SIGN.findall(self.text)) > _MOST_SIGNS

    def word(self, index: int) -> str:
        return self.words[index][0] if 0 <= index < len(self.words) else ""

    def is_free_at(self, end: int) -> bool:
        """Whether what ends here stands by itself, and does not belong to the title's next word."""
        rest = self.text[end:].lstrip()
        return not rest or rest[0] in ",.;!" or bool(self.other_details.match(rest) or _GOES_ON.match(rest.lower()))


def phrase_at(line: Line, first: int) -> Detail | None:
    """The longest date or repeat that begins with this word."""
    start, word, before = line.words[first].start(), line.word(first), line.word(first - 1)
    is_article = word.lower() in ("a", "the", "last", "every", "each")
    if _TITLES_START.match(_plain(line.text[start:])) or (word.lower() in BINDING and not is_article):
        return None
    if line.has_too_many_dates or word in ("Tom", "Tod", "SAT") or _CLAIMED.fullmatch(f"{before} {word}".lower()):
        return None
    for last in reversed(range(first, min(first + _LONGEST_PHRASE, len(line.words)))):
        words = line.text[start : line.words[last].end()].rstrip(",.;:!")
        end, words = start + len(words), re.sub(r"^\((.*)\)$", r"\1", words)
        plain = _plain(words)
        kind: Kind = "repeat" if _REPEAT_START.match(plain) else "date"
        if _TITLES_END.search(plain) or not _stands_out(kind, plain, line.is_free_at(end)):
            continue
        if (doubt := _refusal(kind, words, line.now)) and not _has_readings(kind, doubt, line.now):
            continue
        if _is_a_name(line, first, last):
            return None
        runs_on = first and re.fullmatch(_NTH, line.word(last).lower()) and not line.is_free_at(end)
        if runs_on and not _ENDS_IN_A_DAY.search(plain):
            return _not_one(line, kind, start, line.words[last + 1].end())
        is_bound = before.lower() in BINDING and not plain.startswith(("on ", "by ", "at ", "due ", "every "))
        return Detail(kind, words, ((start, end),), doubt, is_bound or (before.lower(), kind) == ("of", "repeat"))
    return None


def whole_phrases(line: Line, found: list[Detail]) -> list[Detail]:
    """The details that count. A day and a time are put together, and a part of a longer phrase is not taken."""
    details = [each for each in found if not each.is_bound]
    if line.has_too_many_dates and (sign := _SIGN.search(line.text)):
        return [
            *details,
            Detail("date", sign[0], (sign.span(),), invalid(quoted(sign[0]) + " is one of too many dates.")),
        ]
    if not any(each.kind in ("date", "repeat") for each in details):
        unread = _UNREAD.search(_blotted(line, details))
        return [*details, _not_one(line, "date", *unread.span())] if unread else details
    if len(dates := [each for each in details if each.kind == "date"]) == 2:
        both = Detail("date", f"{dates[0].words} {dates[1].words}", dates[0].spans + dates[1].spans)
        doubt = _refusal("date", both.words, line.now)
        if not doubt or _has_readings("date", doubt, line.now):
            details = [replace(both, doubt=doubt) if each is dates[0] else each for each in details]
            details.remove(dates[1])
    return [_unless_a_part(line, each, details) if each.kind in ("date", "repeat") else each for each in details]


def _unless_a_part(line: Line, detail: Detail, details: list[Detail]) -> Detail:
    text = _blotted(line, [each for each in details if each is detail or each.kind != detail.kind])
    for start, end in detail.spans:
        is_deadline = detail.words.lower().startswith(("by ", "due ")) and not re.match(f"by {_CLOCK}", detail.words)
        before, after = not is_deadline and _MORE_BEFORE.search(text[:start]), _MORE_AFTER.match(text, end)
        if before or after:
            return _not_one(line, detail.kind, before.start() if before else start, after.end() if after else end)
    is_sure_date = detail.kind == "date" and not detail.doubt
    if is_sure_date and (day := _MAYBE_A_DAY.search(text)) and not read_when("due_date", detail.words, line.now).day:
        return _not_one(line, "date", min(day.start(), detail.spans[0][0]), max(day.end(), detail.spans[-1][1]))
    return detail


def _blotted(line: Line, details: list[Detail]) -> str:
    """The line in small letters, without names, quotations and these details. Each character keeps its place."""
    text = _NAMES.sub(lambda name: "#" * len(name[0]), line.text)
    text = "".join(" " if each.isspace() else each.lower()[0] for each in text)
    for start, end in (span for each in details for span in each.spans):
        text = text[:start] + "#" * (end - start) + text[end:]
    return text


def _not_one(line: Line, kind: Kind, start: int, end: int) -> Detail:
    words = line.text[start:end]
    return Detail(kind, words, ((start, end),), invalid(quoted(words) + f" is not one {kind}."))


def _stands_out(kind: Kind, plain: str, is_free: bool) -> bool:
    # In `tomorrow 2 tickets`, `every 3 doors` and `weekly report`, the last word is about the next one.
    if not is_free and re.search(rf"(?:(?:day|tomorrow|every|each) \d+|^{_ADVERB})$", plain):
        return False
    if kind == "repeat":
        return is_phrase(plain)
    return bool(_HAS_PLAIN.search(plain) or (is_free and _HAS_LIKELY.search(plain)))


def _is_a_name(line: Line, first: int, last: int) -> bool:
    """By the capitals around it: `USA Today`, `Friday Night Lights`. The line's first word has one anyway."""
    word, before, after = line.word(first), line.word(first - 1) * (first > 1), line.word(last + 1)
    if not all(each.istitle() for each in map(line.word, range(first, last + 1))):
        return before.isupper() and word == "Today"
    ends_a_name = re.fullmatch(rf"(?:today|tonight|{_ADVERB})\W*", word.lower()) and before[:1].isupper()
    return bool(ends_a_name or (first and re.fullmatch("[A-Z][a-z]+", after) and line.word(last).isalpha()))


def _refusal(kind: Kind, words: str, now: datetime) -> DayloomError | None:
    try:
        read_repeat(words, now).rule(now.date()) if kind == "repeat" else read_when("due_date", words, now)
    except DayloomError as error:
        return error
    return None


def _has_readings(kind: Kind, error: DayloomError, now: datetime) -> bool:
    """A reader stops at words with two meanings, so only a reading shows whether the others are a date at all."""
    return any(
        not (next_error := _refusal(kind, each, now)) or _has_readings(kind, next_error, now)
        for each in error.details.get("readings", ())[:1]
    )


def _plain(words: str) -> str:
    return " ".join(words.lower().split())

"""Which words of a quick entry are details, as in `Call Anna friday 3pm #Work @phone p1`.

Labels, priorities, lengths and amounts show by their form what they are. Dates and repeats do not: `entry_dates.py`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from dayloom_contract.tools import NAME_LIMIT, TITLE_LIMIT
from dayloom_time.lengths import Distance, with_plain_lengths
from dayloom_time.words import tidy
from dayloom_web.tasks.entry_dates import BINDING, Detail, Kind, Line, phrase_at, whole_phrases

_END = r"(?=[,.;!]?(?!\S))"
_HOURS, _MINUTES = r"(?:h|hrs?|hours?)", r"(?:m|mins?|minutes?)"
_SUM = r"\d+(?:[.,]\d+)*"
_CURRENCY = r"(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD)"
_FORMS: dict[Kind, str] = {
    "label": r"[#+@](?!\d+(?::\d\d)?[ap]m\b)(?=\S*[^\W\d_])\w[\w/&'.-]*(?<![.'])",  # `#12` and `@5pm` are none.
    "priority": r"[pP][1-4]",
    "amount": rf"[$€£¥₹]{_SUM}|{_CURRENCY} ?{_SUM}|{_SUM} ?(?:[$€£¥₹]|{_CURRENCY}|eur|usd|gbp|euros?|dollars?)",
    "length": rf"[fF]or (?:(?:\d{{1,2}}(?:\.\d\d?)? ?|an ){_HOURS}(?: ?\d\d? ?{_MINUTES}|[0-5]\d| and a half)?"
    rf"|\d{{1,3}} ?{_MINUTES}|half an hour)"
    # Without "for", it must not be a distance such as `400m`, nor a time such as `14h` or `8h30`.
    rf"|[1-8](?:\.\d\d?)? ?{_HOURS}(?: ?\d\d? ?{_MINUTES})?|[1-5]h[0-5]\d|\d{{1,3}} ?(?:mins?|minutes)|[1-9][05]m",
}
_FORM = re.compile("|".join(f"(?P<{kind}>{form}){_END}" for kind, form in _FORMS.items()))


def split_entry(text: str, now: datetime, projects: Sequence[str] = (), *, with_date: bool = True) -> list[Detail]:
    """The details, in the order typed. Of two of one kind the later counts, and some words are left as the title."""
    if len(text) > 2 * TITLE_LIMIT:
        return []
    line = Line(text, now, _FORM)
    found = whole_phrases(line, list(_details(line, projects)))
    last = {each.kind: each for each in found}
    details = [each for each in found if each.kind == "label" or each is last[each.kind]]
    details = [each for each in details if with_date or each.kind != "date"]
    return details if title_without(text, details) else details[1:]


def title_without(text: str, details: Iterable[Detail]) -> str:
    for start, end in sorted((span for each in details for span in each.spans), reverse=True):
        before, after = text[:start].rstrip(), text[end:]
        if not before or not after.strip(" ,.;!"):  # The marks that set it apart go with it.
            before, after = before.rstrip(" ,;-–"), after.lstrip(" ,.;:!-–")
        text = before + (after.lstrip(",") if before.endswith(",") else after)
    return text.strip()


def minutes_of(length: str) -> int:
    words = re.sub(r"(\d ?h) ?(\d\d)$", r"\1 \2 min", tidy(length).removeprefix("for "))
    return max(Distance.read(with_plain_lengths(words)).seconds // 60, 1)


def spaceless(name: str) -> str:
    """One word will do for a name of several."""
    return re.sub(r"[\s_-]", "", name.casefold())


def _details(line: Line, projects: Sequence[str]) -> Iterator[Detail]:
    known, taken_to = set(map(spaceless, projects)), 0
    for index, word in enumerate(line.words):
        if word.start() >= taken_to and (found := _by_form(line, index, known) or phrase_at(line, index)):
            taken_to = found.spans[0][1]
            yield found


def _by_form(line: Line, index: int, projects: set[str]) -> Detail | None:
    start, before = line.words[index].start(), line.word(index - 1).lower()
    if line.word(index)[0] in "#+":
        for word in reversed(line.words[index : index + 6]):  # A project's name may have several words.
            if spaceless((words := line.text[start : word.end()].rstrip(",.;!"))[1:]) in projects:
                return Detail("label", words, ((start, start + len(words)),))
    if not (match := _FORM.match(line.text, start)) or len(match[0]) > NAME_LIMIT:
        return None
    detail = Detail("label", match[0], (match.span(),))
    kind = next(each for each in _FORMS if match[each])
    is_bare_length = kind == "length" and match[0][0].isdigit()  # It may be an adjective: `Book 2 hour slot`.
    if is_bare_length and not line.is_free_at(match.end()):
        return None
    is_bound = before in {*BINDING, "in", "on", "at", "under", "over"} and (kind != "length" or is_bare_length)
    return None if is_bound else replace(detail, kind=kind)

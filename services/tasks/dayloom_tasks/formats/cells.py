"""Reading one value of a task as files write it: a status, a priority, a duration, tags. Dates are in dates.py."""

import json
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from dayloom_contract.reminders import distinct_reminders
from dayloom_contract.results import Json
from dayloom_contract.tasks import MOST_MINUTES
from dayloom_errors import invalid, quoted
from dayloom_time.words import Warn

CHOSEN = "none"  # An export's `default_repeat_mode` for a task whose mode someone chose.
LISTS = ("tags", "remind_minutes", "links")
YES, NO = {"true", "yes", "y", "1", "x", "✓", "✔"}, {"false", "no", "n", "0"}
WITHDRAWN = {"cancelled", "canceled", "deleted"}
_ON_HOLD = {"waiting", "waiting on someone else", "deferred"}
STATUSES = {
    "pending": {
        "",
        "pending",
        "open",
        "todo",
        "to do",
        "new",
        "backlog",
        "not started",
        "needs action",
        *_ON_HOLD,
        *NO,
    },
    "in_progress": {"in progress", "in process", "started", "doing", "active", "in review"},
    "completed": {"completed", "complete", "done", "closed", "finished", *YES},
}
PRIORITIES = {
    "high": {"high", "h", "highest", "urgent", "important", "critical", "1", "p1"},
    "medium": {"", "medium", "m", "normal", "none", "no priority", "0", "2", "p2", "3", "p3"},
    "low": {"low", "l", "lowest", "4", "p4", "5"},
}
REPEAT_MODES = {
    "every_date": {"every date"},
    "skip_missed": {"skip missed"},
    "after_completion": {"after completion"},
}


@lru_cache(maxsize=256)  # A column such as the status has the same few values in every row.
def normalized(text: str) -> str:
    """Lower case with single spaces, for comparing a header or a value with the known ones."""
    plain_text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub(r"[_-]", " ", plain_text).split()).removesuffix(".")


def tags_text(tags: list[str] | tuple[str, ...]) -> str:
    simple = not any(re.search(r"[,;\r\n]|^\[", tag) for tag in tags)
    return ", ".join(tags) if simple else json.dumps(tags, ensure_ascii=False)


def tags_of(text: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        if text.startswith("[") and all(isinstance(each, str) for each in json.loads(text)):
            return list(json.loads(text))
    if re.fullmatch(r"\[[^\[\]]*,[^\[\]]*\]", text):  # A list without quotes.
        text = text[1:-1]
    return re.split(r"[,;\r\n]", text)


def read_choice(name: str, text: str, choices: dict[str, set[str]], warn: Warn) -> str | None:
    given = normalized(plain_number(text))
    found = next((choice for choice, words in choices.items() if given in words), None)
    if found is None and given not in WITHDRAWN:
        warn(f"{name} {quoted(text)} is none of {', '.join(choices)}, and is left out.")
    return found


@lru_cache(maxsize=256)
def plain_number(text: str) -> str:
    """A whole number without a spreadsheet's formatting: 4.0, 1.2E+03, or 1,200 with any mark between thousands."""
    if re.fullmatch(r"[1-9]\d{0,2}[,.\s]\d{3}", text):
        return re.sub(r"\D", "", text)
    if re.fullmatch(r"\d{1,6}([.,]\d{1,15})?([eE]\+?0?\d)?", text):
        return f"{float(text.replace(',', '.')):.2f}".removesuffix(".00")
    return text


def read_minutes(text: str, warn: Warn) -> int | None:
    if not text:
        return None
    number = r"(\d{1,6}(?:[.,]\d{1,2})?)"
    spelled = re.sub(r"^(\d+):(\d\d)(:00)?$", r"\1h\2", normalized(plain_number(text)) if text[:1] != "-" else text)
    match = re.fullmatch(rf"(?:{number} ?h(?:ours?|rs?)? ?)?(?:{number} ?(?:m|mins?|minutes?)?)?", spelled)
    hours, minutes = (float((each or "0").replace(",", ".")) for each in match.groups()) if match else (0, 0)
    if match and (total := round(60 * hours + minutes)) <= MOST_MINUTES:
        return total or None
    warn(f"Its duration {quoted(text)} is not a number of minutes up to {MOST_MINUTES:,}, and is left out.")
    return None


def read_reminders(text: str) -> tuple[int, ...]:
    numbers = [re.fullmatch(r"(-?[0-9]{1,9})(\.0{1,2})?", each) for each in re.findall(r"[^\s,;\[\]]+", text)]
    if not all(numbers) or re.search(r"\d[,\s]\d{3}\b", text):  # 1,440 could be one number or two.
        raise invalid(f'remind_minutes takes whole minutes in the form "10, 1440", and not {quoted(text)}.')
    return distinct_reminders(int(each[1]) for each in numbers if each)


def json_text(entry: Json, key: str) -> str:
    value = entry.get(key)
    if isinstance(value, dict | list):
        raise invalid(f"{key} must be text, not {quoted(value)}.")
    return "" if value is None else str(value)


def json_texts(entry: Json, key: str) -> list[str]:
    values = entry.get(key) or []
    values = values.split(",") if isinstance(values, str) else values
    if not isinstance(values, list):
        raise invalid(f"{key} must be a list of text, not {quoted(values)}.")
    return [json_text({key: each}, key) for each in values]

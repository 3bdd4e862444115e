"""Turn text into the tokens of the word index, and say which tokens a search needs.

Tokens are made here and not by the database, so both databases find the same records, and no query is syntax.
Changing how they are made needs a migration that empties `terms`, which is then filled again.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from sys import intern
from typing import Literal

from dayloom_wording.stop_words import ASKING_WORDS, STOP_WORDS

# Marks are dropped where they are accents (Latin, Greek, Cyrillic, Hebrew, Arabic), not where they are vowels.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\ufe0e\ufe0f]")
_PLAIN = dict(zip("‘’ʼ“”‐–—øłđı", "'''\"\"---oldi", strict=True)) | {"æ": "ae", "œ": "oe"}
_FANCY = re.compile(f"[{''.join(_PLAIN)}]")
# FTS5 splits at ASCII punctuation, so in tokens it is moved to a private-use block.
_PUNCTUATION = {code: 0xE000 + code for code in range(128) if not chr(code).isalnum()}
SENTENCE_MARKS = "\"'.,;:!?()[]«»。、「」"
_QUESTION = re.compile(r"^\s*(?:when|what|where|who|which|how|why)\b.* \S|\?(?!\S)")
_LONGEST_KEPT = 20


@dataclass(frozen=True)
class Terms:
    """Records that have `all` or `any` of the parts."""

    need: Literal["all", "any"]
    parts: tuple["Terms | str", ...]


def all_of(parts: Iterable[Terms | str]) -> Terms:
    return Terms("all", tuple(parts))


def any_of(parts: Iterable[Terms | str]) -> Terms:
    return Terms("any", tuple(parts))


def satisfies(tokens: Collection[str], terms: Terms | str) -> bool:
    """Whether the index would find a record that has these tokens."""
    if isinstance(terms, str):
        return terms in tokens
    found = (satisfies(tokens, part) for part in terms.parts)
    return all(found) if terms.need == "all" else any(found)


def fold(text: str) -> str:
    """Text normalised for search: case, accents and character width are removed."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _FANCY.sub(lambda found: _PLAIN[found[0]], unicodedata.normalize("NFC", bare))


def token(prefix: str, text: str) -> str:
    return prefix + text.translate(_PUNCTUATION)


def trigrams(folded: str) -> set[str]:
    """A token for each three characters in a row. A text has all the tokens of each of its substrings."""
    chunks = set(folded.split())
    return set[str]().union(*(_of_word(each) if len(each) <= _LONGEST_KEPT else _of_chunk(each) for each in chunks))


def _of_chunk(chunk: str) -> list[str]:
    chunk = chunk if chunk.isalnum() else chunk.translate(_PUNCTUATION)
    return [intern("p" + chunk[start : start + 3]) for start in range(len(chunk) - 2)]


_of_word = lru_cache(maxsize=8192)(_of_chunk)  # Most words of a text were in an earlier one.


@lru_cache(maxsize=16)  # A listing asks again for each record.
def sought_words(query: str) -> tuple[str, ...]:
    """The words that a task or an event must have. Of a question, they are only those that say what it is about."""
    folded = fold(query)
    words = tuple(chunk.strip(SENTENCE_MARKS) or chunk for chunk in folded.split())
    if not _QUESTION.search(folded):
        return words[1:] if words[1:] and words[0] in ("the", "my") else words
    names = () if query.isupper() else [word.lower() for word in re.findall(r"\b[A-Z]{2,}\b", query)]  # As in "IT".
    bare = (re.sub(r"'(?:s|t|d|m|re|ve|ll)$", "", word) for word in words if word.strip(SENTENCE_MARKS))
    telling = tuple(word for word in bare if word in names or word not in STOP_WORDS)
    return tuple(word for word in telling if word not in ASKING_WORDS) or telling or words


def contains_words(query: str, *texts: str | None) -> bool:
    """Whether each word that a query seeks is somewhere in the texts."""
    folded = fold("\n".join(filter(None, texts)))
    return all(word in folded for word in sought_words(query))

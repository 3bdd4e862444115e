"""The part of a note that a search result shows."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from dayloom_notes.models import Note
from dayloom_notes.words import WORD, Word, stems
from dayloom_records.storage.terms import fold

_BEFORE, _AFTER, _STEP = 60, 140, 20
_MOST_HITS = 500  # The limit for one term.


def first_hit(note: Note, words: Sequence[Word]) -> str:
    """The text around the first hit, or its beginning if only the title or a tag matched."""
    forms = [form for word in words for form in (word.text, word.stem and _start_of(word.stem)) if form]
    for text in _texts(note):
        folded = fold(text)
        if form := next((form for form in forms if form in folded), None):
            return _around(text, folded, folded.find(form))
    return _opening(note)


def best_passage(note: Note, rarity: Mapping[str, float]) -> str:
    """The stretch of text in which the rarities of the question's terms add up to the most."""
    passages = []
    for text in _texts(note):
        folded = fold(text)
        hits = sorted((place, term) for term in rarity for place in _places(folded, term))
        within: Counter[str] = Counter()
        first = 0
        for place, term in hits:
            within[term] += 1
            while hits[first][0] < place + len(term) - _AFTER:
                within[hits[first][1]] -= 1
                first += 1
            passages.append((sum(each for name, each in rarity.items() if within[name]), text, folded, hits[first][0]))
    return _around(*max(passages, key=lambda each: each[0])[1:]) if passages else _opening(note)


def _texts(note: Note) -> list[str]:
    return [note.text, "; ".join(note.properties)]


def _opening(note: Note) -> str:
    text = next(filter(str.strip, _texts(note)), "")
    return _around(text, text, 0)


def _start_of(stem: str) -> str:
    """A stem without its last letter, which the word may not have, as with "happi"."""
    return stem[: max(3, len(stem) - 1)]


def _places(folded: str, term: str) -> Iterator[int]:
    if not WORD.fullmatch(term):
        return islice((each.start() for each in re.finditer(re.escape(term), folded)), _MOST_HITS)
    return islice(_forms(folded, term), _MOST_HITS)


def _forms(folded: str, stem: str) -> Iterator[int]:
    start = _start_of(stem.removesuffix("i"))
    is_form: dict[str, bool] = {}
    place = -1
    while (place := folded.find(start, place + 1)) >= 0:
        if not (place and WORD.match(folded[place - 1])) and (word := WORD.match(folded, place)):
            if word[0] not in is_form:
                is_form[word[0]] = stems(word[0]) == [stem]
            if is_form[word[0]]:
                yield place


def _around(text: str, folded: str, hit: int) -> str:
    if len(folded) != len(text):
        hit = _unfolded_position(text, hit)
    start, end = max(hit - _BEFORE, 0), hit + _AFTER
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")


def _unfolded_position(text: str, position: int) -> int:
    for start in range(0, len(text), _STEP):
        position -= len(fold(text[start : start + _STEP]))
        if position < 0:
            return start
    return 0

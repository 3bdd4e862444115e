"""The terms by which a question is ranked."""

import re
from collections.abc import Mapping

from dayloom_notes.weights import beginning
from dayloom_notes.words import UNSPACED_RUN, WORD, count_terms, stems
from dayloom_records.storage.terms import fold
from dayloom_wording.stop_words import STOP_WORDS

_TITLE_WORDS = 4  # More than this is a sentence.
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")


def question_terms(query: str) -> list[str]:
    """Without stop words, unless it has nothing else. One in capitals, as in `the IT budget`, is a name."""
    folded = fold(query)
    names = set() if query.isupper() else {word.lower() for word in WORD.findall(query) if word[1:].isupper()}
    terms = stems(" ".join(word for word in WORD.findall(folded) if word in names or word not in STOP_WORDS))
    for run in UNSPACED_RUN.findall(folded):
        # A Chinese character can be a word. One of kana or Thai is a sound.
        pieces = (each for each in count_terms(run) if len(each) > 1 or len(run) == 1 or _HAN.match(each))
        terms += [each for each in pieces if not (each in STOP_WORDS or STOP_WORDS.issuperset(each))]
    return list(dict.fromkeys(terms or count_terms(folded)))


def unfinished_term(query: str, holders: Mapping[str, float]) -> str | None:
    """The last word as the beginning of a longer one. A sentence that ends in `on` or `car` is finished."""
    words = WORD.findall(folded := fold(query))
    if not (words and folded.endswith(last := words[-1])):
        return None
    is_finished = len(words) > _TITLE_WORDS and (last in STOP_WORDS or holders.get(stems(last)[0]))
    return None if is_finished else beginning(last)

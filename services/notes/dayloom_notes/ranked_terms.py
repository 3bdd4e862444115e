"""The terms that `ranking.py` compares: a note's, each with its weight, and a question's.

Changing a note's terms or weights needs a migration that empties `terms`, which is then filled again.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from dayloom_notes.words import UNSPACED_RUN, WORD, count_terms, note_tokens, stems
from dayloom_records.storage.record import Words
from dayloom_records.storage.terms import fold, token
from dayloom_wording.stop_words import STOP_WORDS

# As in BM25F, a term of the title counts as if it were there three times. So does one of an alias.
_TITLE_WEIGHT, _TAG_WEIGHT = 3, 2
_LONGEST_BEGINNING = 12
_TITLE_WORDS = 4  # A longer query is a sentence, and not a title that is still being typed.
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")


def weighted_words(title: str, aliases: Iterable[str], tags: Iterable[str], folder: str, body: str) -> Words:
    """A note's tokens and weighted counts. `body` must include the aliases and the tags."""
    title = fold(title)
    folded = f"{title}\n{fold(body)}"
    counts = count_terms(folded)
    tokens, length = note_tokens(title, folded, counts), counts.total()
    for text, weight in ((fold("\n".join((title, *aliases))), _TITLE_WEIGHT), (fold("\n".join(tags)), _TAG_WEIGHT)):
        counts.update({term: count * (weight - 1) for term, count in count_terms(text).items()})
    beginnings = (word[:end] for word in WORD.findall(title) for end in range(1, min(len(word), _LONGEST_BEGINNING)))
    only_ranked = count_terms(fold(folder)) + Counter(map(beginning, beginnings))
    counts.update(only_ranked)
    listed = "".join(f" {term}:{count}" for term, count in counts.items())
    return Words(tokens | {token("k", term) for term in only_ranked}, {"length": length, "counts": f"{listed} "})


def beginning(letters: str) -> str:
    """The term for a word of the title that is still being typed."""
    return f"{letters}*"


def count_of(term: str, counts: str) -> int:
    """Searching for a few terms is far quicker than parsing all of a note's `counts`."""
    start = counts.find(f" {term}:")
    return int(counts[start + len(term) + 2 : counts.index(" ", start + 1)]) if start >= 0 else 0


def question_terms(query: str) -> list[str]:
    """A question's terms, without stop words if it has others. One in capitals, as in `the IT budget`, stays."""
    folded = fold(query)
    names = set() if query.isupper() else {word.lower() for word in WORD.findall(query) if word[1:].isupper()}
    terms = stems(" ".join(word for word in WORD.findall(folded) if word in names or word not in STOP_WORDS))
    for run in UNSPACED_RUN.findall(folded):
        # A single Chinese character can be a word, but one of kana or Thai is only a sound, so it is left out.
        pieces = (each for each in count_terms(run) if len(each) > 1 or len(run) == 1 or _HAN.match(each))
        terms += [each for each in pieces if not (each in STOP_WORDS or STOP_WORDS.issuperset(each))]
    return list(dict.fromkeys(terms or count_terms(folded)))


def unfinished_word(query: str, holders: Callable[[str], float]) -> str | None:
    """The last word, if it may be the beginning of a longer one. A sentence that ends in `on` or `car` is finished."""
    words = WORD.findall(folded := fold(query))
    if not (words and folded.endswith(last := words[-1])):
        return None
    is_finished = len(words) > _TITLE_WORDS and (last in STOP_WORDS or holders(stems(last)[0]))
    return None if is_finished else last

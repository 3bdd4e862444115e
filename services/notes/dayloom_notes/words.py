"""The tokens of a note, and of a word that is searched for. Each begins with a letter that says its kind.

| Letter | Stands for |
|---|---|
| w | a term: a word's stem, or one or two characters of a script that has no spaces |
| p | three characters in a row: parts of words, and words with punctuation |
| c | a symbol |
| t | before any of those: it is in the title |
| r | a term that is repeated |
| k | a term that only ranking knows: one of the folder, or the beginning of a word of the title |
| x | the note is too long for all its pairs of characters to be there |

Changing any of this needs a migration that empties `terms`, which is then filled again.
"""

import re
from collections import Counter
from dataclasses import dataclass
from operator import add

from Stemmer import Stemmer

from dayloom_records.storage.terms import SENTENCE_MARKS, Terms, all_of, any_of, fold, token, trigrams

TITLE, REPEATED = "t", "r"
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
WORD = re.compile(rf"[^\W_{_UNSPACED}]{{1,60}}")
UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")

# Nearly each pair is a token of its own, so indexing all of a long text would hold up other writes for seconds.
_MOST_PAIRED = 30_000
_PARTLY_PAIRED = "x"


@dataclass(frozen=True)
class Word:
    """One word of a query."""

    text: str
    stem: str | None  # None if it has punctuation. Then it must match exactly.

    def anywhere(self, field: str = "") -> Terms | str:
        """Match it as a whole word in any of its forms, or as a part of a longer word."""
        return any_of([token(f"{field}w", self.stem), self._part(field)]) if self.stem else self._part(field)

    def sure_tokens(self) -> list[str]:
        """Tokens that every note with this word has. The stem's last letter is left out, since forms differ in it."""
        if self.stem and len(self.text) < 3:
            return [token("w", self.stem)]
        return sorted(trigrams(self.stem[:-1]) if self.stem else _part_tokens(self.text))

    def is_in(self, folded: str) -> bool:
        """Check the text itself, since the index also matches trigrams that are not next to each other."""
        if self.text in folded or self.stem is None:
            return self.text in folded
        # Stemming a long note is slow, and every form of a word holds its stem but for the last two letters.
        start = self.stem[:-2]
        return self.stem in folded or self.stem in stems(" ".join({each for each in folded.split() if start in each}))

    def _part(self, field: str) -> Terms:
        runs = UNSPACED_RUN.findall(self.text)
        whole = [*"".join(runs), *(stems(self.text) if len(self.text) < 3 else ())]
        tokens = _part_tokens(self.text) | {token("w", term) for term in whole}
        needed: list[Terms | str] = [field + each for each in sorted(tokens)]
        if pairs := [f"{field}w{pair}" for run in runs for pair in _pairs(run)]:
            needed.append(all_of(pairs) if field else any_of([all_of(pairs), _PARTLY_PAIRED]))
        return all_of(needed)


def query_words(query: str) -> list[Word]:
    texts = dict.fromkeys(chunk.strip(SENTENCE_MARKS) or chunk for chunk in fold(query).split())
    return [Word(text, stems(text)[0] if WORD.fullmatch(text) else None) for text in texts]


def stems(folded: str) -> list[str]:
    return list(Stemmer("english", 0).stemWords(WORD.findall(folded)))  # A Stemmer is not thread-safe.


def count_terms(folded: str) -> Counter[str]:
    counts = Counter(stems(folded))
    if not folded.isascii():
        runs, room = UNSPACED_RUN.findall(folded), _MOST_PAIRED
        counts.update("".join(runs))
        for run in runs:
            counts.update(_pairs(run[:room]))
            if (room := room - len(run)) <= 0:
                break
    return counts


def note_tokens(title: str, folded: str, counts: Counter[str]) -> set[str]:
    """A note's tokens. `folded` is all its searched text, `counts` has that text's terms, and `title` is folded."""
    tokens = _part_tokens(folded) | {f"w{term}" for term in counts}
    tokens.update(REPEATED + term for term, count in counts.items() if count > 1 and WORD.match(term))
    if len(folded) > _MOST_PAIRED and sum(map(len, UNSPACED_RUN.findall(folded))) > _MOST_PAIRED:
        tokens.add(_PARTLY_PAIRED)
    return tokens | {TITLE + each for each in _part_tokens(title) | {f"w{term}" for term in count_terms(title)}}


def _pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def _part_tokens(folded: str) -> set[str]:
    spaced = folded if folded.isascii() else UNSPACED_RUN.sub(" ", folded)
    return trigrams(spaced) | {token("c", each) for each in set(spaced) if not (each.isspace() or each.isalnum())}

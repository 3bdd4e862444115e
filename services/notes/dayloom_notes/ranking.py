"""How well each note answers a query, by BM25.

The word index says how rare each term is, and which notes have the rare ones. The scores are computed here, and so are
the same on both databases. They are integers, and so are the weights behind them, which a cursor carries from page to
page: else a write between two pages would change every score.
"""

import math
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from dayloom_contract.arguments import LARGEST_INTEGER
from dayloom_notes.models import Note
from dayloom_notes.ranked_terms import beginning, count_of, question_terms, unfinished_word
from dayloom_notes.words import REPEATED, TITLE, WORD, stems
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import word_counts
from dayloom_records.storage.terms import Terms, all_of, any_of, fold, token

_K1, _B = 1.2, 0.75  # The usual values.
_SCALE = 1_000
_SAMPLE = 100  # Of a term that is in more notes, the number is estimated from how close together these are.
_FEW_NOTES = 1_000  # Among fewer, it is counted.
_MOST_READ = 5_000  # Ids from the word index, for all terms together.
_MOST_TERMS = 32
_ENOUGH_TERMS = 3  # To pick the notes that are scored.
_NEARLY_ALL = 0.9
_LENGTHS = select(word_counts.c.length).order_by(word_counts.c.id.desc()).limit(500).subquery()
_USUAL_LENGTH = select(func.avg(_LENGTHS.c.length))
_TOTALS = select(
    select(func.min(word_counts.c.id)).label("first"),
    select(func.max(word_counts.c.id)).label("last"),
    select(func.count()).select_from(word_counts).label("notes"),
)
_COUNTS = select(word_counts).where(word_counts.c.id.in_(bindparam("ids", expanding=True)))


class _Totals(NamedTuple):
    first_id: int
    last_id: int
    notes: int


class Weights(NamedTuple):
    """All that a score depends on besides the note and the query."""

    usual_length: int
    of_beginning: int  # Of the last word as the beginning of a word of the title.
    of_terms: Sequence[int]  # Each term's inverse document frequency, or 0 if it does not tell notes apart.


class Ranking:
    def __init__(self, store: RecordStore[Note], query: str, weights: Weights | None) -> None:
        """`weights` are those of an earlier page."""
        self._store, terms = store, question_terms(query)
        self._read: dict[str, list[int]] = {}  # Every note that has the term.
        self.holders = cache(self._count_holders)  # How many notes have a term.
        self.weights = weights or Weights(
            round(store.rows(_USUAL_LENGTH)[0][0] or 1),
            *self._weigh(terms, unfinished_word(query, self.holders)),
        )
        self.rarity = {term: each for term, each in zip(terms, self.weights.of_terms, strict=True) if each > 0}
        beginnings = {beginning(each): self.weights.of_beginning for each in WORD.findall(fold(query))[-1:]}
        scored = (each for each in (self.rarity | beginnings).items() if each[1] > 0)
        self._scored = dict(sorted(scored, key=lambda each: -each[1]))  # The rarest first.

    def best_first(self, ids: Sequence[int]) -> list[tuple[int, int]]:
        """Each note's score and id. Ties go to the newest."""
        rows = self._store.connection.execute(_COUNTS, {"ids": ids}).all()
        return sorted(((self._score(length, counts), note_id) for note_id, length, counts in rows), reverse=True)

    @cached_property
    def _totals(self) -> _Totals:
        return _Totals(*self._store.rows(_TOTALS)[0])

    def _weigh(self, terms: Sequence[str], unfinished: str | None) -> tuple[int, list[int]]:
        if len(terms) == 1:  # Its rarity would change no order, so it is not looked up.
            return _SCALE if unfinished else 0, [_SCALE]
        notes, holders = self._totals.notes, self.holders

        def rarity(count: float) -> int:
            return math.ceil(_SCALE * math.log(1 + (notes - count + 0.5) / (count + 0.5)))

        found = sorted(filter(holders, terms), key=holders)[:_MOST_TERMS]
        telling = [term for term in found if holders(term) < max(_SAMPLE, _NEARLY_ALL * notes)] or found
        weights = {term: rarity(holders(term)) for term in telling}
        of_beginning = 0
        if unfinished and (count := holders(beginning(unfinished))):
            # It counts for no more than the whole word does, or "Planets" would come before "Plan".
            of_beginning = min(rarity(count), weights.get(stems(unfinished)[0], LARGEST_INTEGER))
        return of_beginning, [weights.get(term, 0) for term in terms]

    def _score(self, length: int, counts: str) -> int:
        saturation, score = _K1 * (1 - _B + _B * length / max(self.weights.usual_length, 1)), 0.0
        for term, rarity in self._scored.items():
            if times := count_of(term, counts):
                score += rarity * times / (times + saturation)
        return int(_SCALE * score)

    def candidates(self, among: Collection[int] | None, without: Collection[int]) -> list[int]:
        """The notes that are worth scoring, of all that have some of the terms: those whose terms are rarest in sum."""
        promise: dict[int, float] = {}

        def credit(ids: list[int], worth: float) -> None:
            for note_id in ids if among is None else filter(among.__contains__, ids):
                promise[note_id] = promise.get(note_id, 0) + worth

        # Among many notes a rare term says more, so fewer need scoring.
        wanted, room = (400 if self._totals.notes < 10_000 else 60) + len(without), _MOST_READ
        rarity, read = self._scored, []
        for term in rarity:
            if self.holders(term) > room and len(promise) >= wanted:
                break
            credit(ids := self._read.get(term) or self._newest(_holding(term), _MOST_READ), rarity[term])
            room -= len(ids)
            read.append(term)
        if len(promise) > wanted:
            stressed = any_of(token(letter, term) for term in read for letter in (f"{TITLE}w", REPEATED))
            credit(self._newest(stressed, _MOST_READ), rarity[read[-1]] / 2)
            # Of a common term, only the notes that have a rarer one too are read.
            for term in list(rarity)[len(read) : _ENOUGH_TERMS]:
                credit(self._newest(all_of([_holding(term), any_of(map(_holding, read))]), _MOST_READ), rarity[term])
        newest_first = sorted(promise.keys() - without, reverse=True)
        return sorted(newest_first, key=promise.__getitem__, reverse=True)[: wanted - len(without)]

    def _newest(self, terms: Terms, limit: int) -> list[int]:
        return self._store.dialect.matching_ids(self._store.connection, terms, limit, newest=True)

    def _count_holders(self, term: str) -> float:
        self._store.still_wanted()
        first_id, last_id, notes = self._totals
        sample = _FEW_NOTES if notes < _FEW_NOTES else _SAMPLE
        oldest = self._store.dialect.matching_ids(self._store.connection, _holding(term), sample)
        if len(oldest) < sample:
            self._read[term] = oldest
            return len(oldest)
        stretch = oldest[-1] - first_id + 1
        # One import may be full of a term, so a term is taken for very common only if the newest notes agree.
        if stretch < 10 * _SAMPLE:
            stretch = max(stretch, last_id - self._newest(_holding(term), _SAMPLE)[-1] + 1)
        return float(min(_SAMPLE * (last_id - first_id + 1) / stretch, notes))


def _holding(term: str) -> Terms:
    return any_of([token("w", term), token("k", term)])

"""The notes that best answer a question, by BM25.

The word index says how rare each term is, and which notes have the rare ones. Only the most promising of those are
scored, so the work does not grow with the notes. The scores are computed here, and so are the same on both databases.
"""

import math
from collections.abc import Collection

from sqlalchemy import bindparam, func, select

from dayloom_notes.models import Note
from dayloom_notes.ranked_terms import counts_of, question_terms, unfinished_term
from dayloom_notes.tables import note_index
from dayloom_notes.words import TITLE
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import word_counts
from dayloom_records.storage.terms import Terms, all_of, any_of, token

_K1, _B = 1.2, 0.75  # The usual values.
_SAMPLE = 100  # Of a term that is in more notes, the number is estimated from how close together these are.
_FEW_NOTES = 1_000  # Among fewer, it is counted.
_MOST_READ = 5_000  # Ids from the word index, for all terms together.
_MOST_TERMS = 32
_ENOUGH_TERMS = 3  # To pick the notes that are scored.
_NEARLY_ALL = 0.9
_LENGTHS = select(word_counts.c.length).order_by(word_counts.c.id.desc()).limit(500).subquery()
_TOTALS = select(
    select(func.min(word_counts.c.id)).label("first"),
    select(func.max(word_counts.c.id)).label("last"),
    select(func.count()).select_from(word_counts).label("notes"),
    select(func.avg(_LENGTHS.c.length)).label("length"),
)
_TRASHED = select(note_index.c.id).where(note_index.c.trashed == True)  # noqa: E712
_COUNTS = select(word_counts).where(word_counts.c.id.in_(bindparam("ids", expanding=True)))


class Ranking:
    def __init__(self, store: RecordStore[Note], query: str) -> None:
        self._store = store
        totals = store.connection.execute(_TOTALS).one()._asdict()
        self._first_id, self._last_id, self._notes = totals["first"], totals["last"], totals["notes"]
        self._usual_length = float(totals["length"] or 1)
        self._read: dict[str, list[int]] = {}  # Every note that has the term.
        # By term: how many notes have it.
        self.holders = {term: self._count_holders(term) for term in question_terms(query)}
        if term := unfinished_term(query, self.holders):
            self.holders[term] = self._count_holders(term)

    def rarity(self) -> dict[str, float]:
        """The inverse document frequency of each term that tells notes apart, the rarest first."""
        notes, holders = self._notes, self.holders
        found = sorted(filter(holders.get, holders), key=holders.__getitem__)[:_MOST_TERMS]
        telling = [term for term in found if holders[term] < max(_SAMPLE, _NEARLY_ALL * notes)]
        return {term: math.log(1 + (notes - holders[term] + 0.5) / (holders[term] + 0.5)) for term in telling or found}

    def best(self, count: int, among: Collection[int] | None, without: Collection[int]) -> list[Record[Note]]:
        """Ties go to the newest."""
        connection = self._store.connection
        ids = self._candidates(among, {*without, *connection.scalars(_TRASHED)})
        rarity, rows = self.rarity(), connection.execute(_COUNTS, {"ids": ids}).all()
        scores = sorted(
            ((self._score(length, counts, rarity), note_id) for note_id, length, counts in rows), reverse=True
        )
        return [record for _, note_id in scores[:count] if (record := self._store.find(note_id))]

    def _score(self, length: int, counts: str, rarity: dict[str, float]) -> float:
        saturation = _K1 * (1 - _B + _B * length / self._usual_length)
        return sum(rarity[term] * times / (times + saturation) for term, times in counts_of(rarity, counts))

    def _candidates(self, among: Collection[int] | None, without: Collection[int]) -> list[int]:
        """The notes whose terms are the rarest in sum."""
        promise: dict[int, float] = {}

        def credit(ids: list[int], worth: float) -> None:
            for note_id in ids if among is None else filter(among.__contains__, ids):
                promise[note_id] = promise.get(note_id, 0) + worth

        # Among many notes a rare term says more, so fewer need scoring.
        wanted, room = (400 if self._notes < 10_000 else 60) + len(without), _MOST_READ
        rarity, read = self.rarity(), []
        for term in rarity:
            if self.holders[term] > room and len(promise) >= wanted:
                break
            credit(ids := self._newest_holders(term), rarity[term])
            room -= len(ids)
            read.append(term)
        if len(promise) > wanted:
            stressed = any_of(token(letter, term) for term in read for letter in (f"{TITLE}w", "r"))
            credit(self._newest(stressed, _MOST_READ), rarity[read[-1]] / 2)
            # Of a common term, only the notes that have a rarer one too are read.
            for term in list(rarity)[len(read) : _ENOUGH_TERMS]:
                credit(self._newest(all_of([_holding(term), any_of(map(_holding, read))]), _MOST_READ), rarity[term])
        newest_first = sorted(promise.keys() - without, reverse=True)
        return sorted(newest_first, key=promise.__getitem__, reverse=True)[: wanted - len(without)]

    def _newest_holders(self, term: str) -> list[int]:
        if term in self._read:
            return self._read[term]
        if len(ids := self._newest(_holding(term), _MOST_READ)) < _MOST_READ:
            self.holders[term] = len(ids)
        return ids

    def _newest(self, terms: Terms, limit: int) -> list[int]:
        return self._store.dialect.matching_ids(self._store.connection, terms, limit, newest=True)

    def _count_holders(self, term: str) -> float:
        self._store.still_wanted()
        sample = _FEW_NOTES if self._notes < _FEW_NOTES else _SAMPLE
        oldest = self._store.dialect.matching_ids(self._store.connection, _holding(term), sample)
        if len(oldest) < sample:
            self._read[term] = oldest
            return len(oldest)
        stretch = oldest[-1] - self._first_id + 1
        # One import may be full of a term, so a term is taken for very common only if the newest notes agree.
        if stretch < 10 * _SAMPLE:
            stretch = max(stretch, self._last_id - self._newest(_holding(term), _SAMPLE)[-1] + 1)
        return float(min(_SAMPLE * (self._last_id - self._first_id + 1) / stretch, self._notes))


def _holding(term: str) -> Terms:
    return any_of([token("w", term), token("k", term)])

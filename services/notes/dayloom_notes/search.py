"""Finding the notes for a query: those with every word, and if they are few, the best that have only some.

`ranking.py` scores them all. So that the work does not grow with the notes, those with every word are taken from the
word index in batches, the newest first, and each batch is put in order by itself.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, takewhile, zip_longest
from typing import NamedTuple

from sqlalchemy import select

from dayloom_contract.notes import MOST_PARTIAL, SearchNotes
from dayloom_notes.listing import label_filters
from dayloom_notes.models import Note
from dayloom_notes.ranked_terms import question_terms
from dayloom_notes.ranking import Ranking, Weights
from dayloom_notes.snippets import best_passage
from dayloom_notes.tables import note_index
from dayloom_notes.words import TITLE, Word
from dayloom_records.listings.paging import unknown_cursor
from dayloom_records.storage.queries import SortKey
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.terms import Terms, all_of, fold, satisfies
from dayloom_wording.stop_words import STOP_WORDS

IN_TITLE, ANYWHERE, PARTIAL = range(3)  # The groups of the list, in order.
BATCH = 100
_ABOVE_ALL_IDS = 10**10
_FEW = 20  # Notes that are quicker to check one by one than to query the index for.
_RAREST = 4
_TOKEN_COUNTS = (6, 10, 20, 60)
_TRASHED = select(note_index.c.id).where(note_index.c.trashed == True)  # noqa: E712


class Place(NamedTuple):
    """Where a note is in the list. A cursor holds its batch's range of ids, so that no write moves it to another."""

    group: int = IN_TITLE
    below: int = _ABOVE_ALL_IDS
    lowest: int = _ABOVE_ALL_IDS
    score: int = 0
    id: int = 0


class Hit(NamedTuple):
    place: Place
    record: Record[Note]


def key_size(query: str) -> int:
    return len(Place()) + 2 + len(question_terms(query))


class Search:
    def __init__(
        self, store: RecordStore[Note], words: Sequence[Word], filters: SearchNotes, key: SortKey | None
    ) -> None:
        """`key` is that of the hit to start at."""
        self._store, self._words, size = store, words, len(Place())
        self._start = Place(*key[:size]) if key else None
        if self._start and not IN_TITLE <= self._start.group <= PARTIAL:
            raise unknown_cursor()
        self._ranking = Ranking(
            store, filters.query, Weights(key[size], key[size + 1], key[size + 2 :]) if key else None
        )
        self._answers: dict[tuple[Terms, int, int], list[int]] = {}  # The index is asked twice for the titles.
        self._trashed = {note_id for (note_id,) in store.rows(_TRASHED)}
        labelled = [
            set(store.connection.scalars(select(column.table.c.id).filter_by(trashed=False).where(column == key)))
            for column, key in label_filters(filters)
        ]
        self._among = set.intersection(*labelled) if labelled else None

    def key(self, hit: Hit) -> SortKey:
        """A hit's place, and the weights by which the first page was ranked."""
        weights = self._ranking.weights
        return *hit.place, weights.usual_length, weights.of_beginning, *weights.of_terms

    def snippet(self, note: Note) -> str:
        return best_passage(note, self._words, self._ranking.rarity)

    def hits(self) -> Iterator[Hit]:
        start, found = self._start or Place(), []
        for hit in self._with_every_word(start):
            found.append(hit.place.id)
            yield hit
        if self._start and len(found) < MOST_PARTIAL:  # Those of earlier pages count too.
            found = [hit.place.id for hit in islice(self._with_every_word(Place()), MOST_PARTIAL)]
        if len(found) < MOST_PARTIAL:
            candidates = self._ranking.candidates(self._among, self._trashed.union(found))
            best = self._ranking.best_first(candidates)[:MOST_PARTIAL]
            yield from self._loaded((Place(PARTIAL, 0, 0, *each) for each in best), start)

    def _with_every_word(self, start: Place) -> Iterator[Hit]:
        for group in range(start.group, PARTIAL):
            places = self._places(start if group == start.group else Place(group))
            for place, record in self._loaded(places, start):
                folded = fold(f"{record.content.title}\n{record.content.body()}")
                if all(word.is_in(folded) for word in self._words):
                    yield Hit(place, record)

    def _places(self, start: Place) -> Iterator[Place]:
        group, below, lowest = start[:3]
        if lowest < below:  # A cursor's batch.
            ids = list(takewhile(lambda each: each >= lowest, self._members(group, below)))
            yield from (Place(group, below, lowest, *each) for each in self._ranking.best_first(ids))
            below = lowest
        older = self._members(group, below)
        while ids := list(islice(older, BATCH)):
            yield from (Place(group, below, ids[-1], *each) for each in self._ranking.best_first(ids))
            below = ids[-1]

    def _members(self, group: int, below: int) -> Iterator[int]:
        """The ids that the index has for a group and that the filters leave, the newest first."""
        left_out = self._trashed.union(self._members(IN_TITLE, _ABOVE_ALL_IDS) if group == ANYWHERE else ())
        terms = all_of(word.anywhere(TITLE if group == IN_TITLE else "") for word in self._words)
        limit = 2 * BATCH if self._among is None else 10 * BATCH
        while True:
            ids = self._matching(terms, below, limit)
            yield from (each for each in ids if each not in left_out and (self._among is None or each in self._among))
            if len(ids) < limit:
                return
            below, limit = ids[-1], limit * 4

    def _matching(self, terms: Terms, below: int, limit: int) -> list[int]:
        if self._few is not None:
            return [each for each, tokens in self._few if each < below and satisfies(tokens, terms)]
        if (asked := (terms, below, limit)) not in self._answers:
            self._store.still_wanted()
            dialect, connection = self._store.dialect, self._store.connection
            self._answers[asked] = dialect.matching_ids(connection, terms, limit, newest=True, below=below)
        return self._answers[asked]

    @cached_property
    def _few(self) -> list[tuple[int, Collection[str]]] | None:
        """A few notes that include all with every word, newest first, each with its tokens. None if there are many.

        With several words the index's own query is slow, since each token costs time, and mostly finds next to nothing.
        """
        dialect, connection, tokens = self._store.dialect, self._store.connection, self._sure_tokens()
        for count in sorted({min(len(tokens), each) for each in _TOKEN_COUNTS} - {0}):
            if len(ids := dialect.matching_ids(connection, all_of(tokens[:count]), _FEW + 1)) <= _FEW:
                return [(each, self._store.tokens_of(each)) for each in ids[::-1]]
        return None

    def _sure_tokens(self) -> list[str]:
        """Tokens that every hit has, the most telling first: those of rare words, and one of each word in turn."""

        def holders(word: Word) -> float:
            return math.inf if word.text in STOP_WORDS else self._ranking.holders(word.stem) if word.stem else 0

        tokens = [word.sure_tokens() for word in sorted(self._words, key=holders)] if self._words[1:] else []
        in_turn = (chain(*zip_longest(*part)) for part in (tokens[:_RAREST], tokens[_RAREST:]))
        return list(dict.fromkeys(filter(None, chain(*in_turn))))

    def _loaded(self, places: Iterable[Place], start: Place) -> Iterator[Hit]:
        """The notes at these places, without those that come before `start` in its batch."""
        wanted = (each for each in places if each[:3] != start[:3] or each <= start)
        return (Hit(place, record) for place in wanted if (record := self._store.with_hidden().find(place.id)))

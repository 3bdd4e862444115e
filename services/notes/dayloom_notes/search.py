"""Finding notes: the newest first, or those that have every word of a search.

A note's rank depends on that note alone, and not on how rare a word is among the others. So a write
between two pages moves no other note, and the best hits are read straight from the index.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from sqlalchemy import Column, ColumnElement, exists, select

from dayloom_contract.arguments import LARGEST_INTEGER
from dayloom_contract.notes import ListNotes, SearchNotes
from dayloom_notes.folders import read_folder
from dayloom_notes.models import Note
from dayloom_notes.tables import note_folders, note_index, note_tags
from dayloom_notes.words import FREQUENCIES, TITLE, Word
from dayloom_records.listings.changes import Changed
from dayloom_records.listings.paging import unknown_cursor
from dayloom_records.storage.queries import SortKey, SqlQuery, common_filters, linking_to, ordered, read
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore
from dayloom_records.storage.tables import name_key, records
from dayloom_records.storage.terms import Terms, all_of, any_of, fold, satisfies

KEY_SIZE = 2  # The tier, and the id.
_FEW = 20  # Notes that are quicker to check one by one than to query for, tier by tier.
_RAREST = 4
_TOKEN_COUNTS = (6, 10, 20, 60)
_NEWEST = {
    t: ordered(select(records).join(t), t.c.change, descending=True) for t in (note_index, note_tags, note_folders)
}

Hits = Iterator[tuple[SortKey, Record[Note]]]


def newest_first(store: RecordStore[Note], filters: ListNotes, changed: Changed, start: SortKey | None) -> Hits:
    """The sort key is the number of the note's latest write."""
    if start and start[0] < 1:
        raise unknown_cursor()
    labels = _labels(filters)
    notes = labels[0][0].table if labels else note_index
    where = common_filters(
        store, notes, filters.trashed, filters.source_key, None, *changed.ids, *linking_to(store, filters.linked_to)
    )
    where += [column == key for column, key in labels[:1]] + _narrowed(notes.c.id, filters)[1:]
    return read(store, _NEWEST[notes].where(*where), start or [LARGEST_INTEGER])


def search(
    store: RecordStore[Note],
    words: Sequence[Word],
    filters: SearchNotes,
    start: SortKey | None,
    holders: Mapping[str, float],
) -> Hits:
    """Best tier first, and within a tier the newest note first. `holders` says how many notes have some stems."""
    # IS NOT keeps the planner off the index on trashed, so that it starts from the words.
    live = select(records).where(records.c.trashed.is_not(True), *_narrowed(records.c.id, filters))
    first_tier, last_id = start or (0, LARGEST_INTEGER)
    # With several words the tiers' queries are slow, and mostly find next to nothing.
    sure = _sure_tokens(words, holders) if len(words) > 1 else []
    if (few := _few_holding(store, sure, _FEW)) is not None:
        rows = store.connection.execute(live.where(records.c.id.in_(few))).all() if few else ()
        hits = _by_tier(store, [each for each in map(store.record, rows) if _has_all(each.content, words)], words)
        yield from (((tier, each.id), each) for tier, each in hits if (tier, -each.id) >= (first_tier, -last_id))
    else:
        yield from _tier_by_tier(store, words, live, sure, (first_tier, last_id))


def _tier_by_tier(
    store: RecordStore[Note], words: Sequence[Word], live: SqlQuery, sure: Sequence[str], start: SortKey
) -> Hits:
    (first_tier, last_id), tiers, index = start, _tiers(words), store.dialect.terms
    query = ordered(live.join(index, index.c.rowid == records.c.id), index.c.rowid, descending=True)
    # An empty tier is the slowest to query, so look first whether all are empty, or those of the title.
    if len(words) > 2 and not store.dialect.matching_ids(store.connection, tiers[-1], 1):
        return
    in_no_title = len(words) > 2 and _few_holding(store, [TITLE + each for each in sure], 0) == []
    first_filled = len(_title_tiers(words)) if in_no_title else 0
    for number in range(max(first_tier, first_filled), len(tiers)):
        better = tiers[first_filled:number]
        terms = Terms("without", (tiers[number], any_of(better))) if better else tiers[number]
        matches = query.where(store.dialect.matches_by_id(store.connection, terms))
        for _, record in read(store, matches, [last_id if number == first_tier else LARGEST_INTEGER]):
            if _has_all(record.content, words):
                yield (number, record.id), record


def labelled_ids(store: RecordStore[Note], filters: SearchNotes) -> set[int] | None:
    """The notes that the filters `tag` and `folder` leave. None if there is neither."""
    queries = (
        select(column.table.c.id).filter_by(trashed=False).where(column == key) for column, key in _labels(filters)
    )
    found = [set(store.connection.scalars(query)) for query in queries]
    return set.intersection(*found) if found else None


def _sure_tokens(words: Sequence[Word], holders: Mapping[str, float]) -> list[str]:
    """Tokens that every hit has, the most telling first: those of rare words, and one of each word in turn."""
    rarest = sorted(words, key=lambda word: holders.get(word.stem, math.inf) if word.stem else 0)
    tokens = [word.sure_tokens() for word in rarest]
    in_turn = (chain(*zip_longest(*part)) for part in (tokens[:_RAREST], tokens[_RAREST:]))
    return list(dict.fromkeys(filter(None, chain(*in_turn))))


def _few_holding(store: RecordStore[Note], tokens: Sequence[str], most: int) -> list[int] | None:
    """At most this many notes, which include all that have the tokens. Each token costs time, so few go first."""
    for count in sorted({min(len(tokens), each) for each in _TOKEN_COUNTS} - {0}):
        if len(ids := store.dialect.matching_ids(store.connection, all_of(tokens[:count]), most + 1)) <= most:
            return ids
    return None


def _has_all(note: Note, words: Sequence[Word]) -> bool:
    folded = fold(f"{note.title}\n{note.body()}")
    return all(word.is_in(folded) for word in words)


def _by_tier(
    store: RecordStore[Note], found: Sequence[Record[Note]], words: Sequence[Word]
) -> list[tuple[int, Record[Note]]]:
    """A few notes, as the tiers' queries would give them."""
    index, tiers = store.dialect.terms, _tiers(words) if found else []
    hits = []
    for record in found:
        tokens = store.dialect.read_tokens(store.connection.scalar(select(index.c.tokens).filter_by(rowid=record.id)))
        hits += [(number, record) for number, tier in enumerate(tiers) if satisfies(tokens, tier)][:1]
    return sorted(hits, key=lambda hit: (hit[0], -hit[1].id))


def _narrowed(note_id: ColumnElement[int], filters: ListNotes | SearchNotes) -> list[ColumnElement[bool]]:
    """The filters `tag` and `folder`, as conditions on a column of ids."""
    return [exists().where(column.table.c.id == note_id, column == key) for column, key in _labels(filters)]


def _labels(filters: ListNotes | SearchNotes) -> list[tuple[Column[str], str]]:
    given = ((note_tags.c.tag, filters.tag), (note_folders.c.folder, read_folder(filters.folder or "")))
    return [(column, name_key(name)) for column, name in given if name]


def _title_tiers(words: Sequence[Word]) -> list[Terms]:
    return list(dict.fromkeys(all_of(form(word, TITLE) for word in words) for form in (Word.whole, Word.anywhere)))


def _tiers(words: Sequence[Word]) -> list[Terms]:
    everywhere = all_of(word.anywhere() for word in words)
    tiers = [
        *_title_tiers(words),
        *([all_of([any_of(word.anywhere(TITLE) for word in words), everywhere])] if len(words) > 1 else []),
        *(all_of(word.frequent(letter) for word in words) for letter in FREQUENCIES),
        all_of(word.whole() for word in words),
        everywhere,
    ]
    return list(dict.fromkeys(tiers))

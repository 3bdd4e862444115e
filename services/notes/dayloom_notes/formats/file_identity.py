"""Which note a file that is new to Dayloom holds. A file has no id, so its path and its text must tell."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from sqlalchemy import ColumnElement, exists, select

from dayloom_files.names import folded
from dayloom_notes.file_names import synced_path
from dayloom_notes.formats.file_edits import plain
from dayloom_notes.formats.markdown import MarkdownNote
from dayloom_notes.markup import link_key
from dayloom_notes.models import Note
from dayloom_notes.tables import note_names
from dayloom_records import journal
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import SYNCED, records, sync_items, versions
from dayloom_records.sync.state import Item, State
from dayloom_records.transfer.imports import IMPORTED
from dayloom_records.transfer.items import derived_uid, revision

_ALIKE = 0.5  # The share of their words that two texts of one note have in common, as git has it for lines.
_MOST_COMPARED, _MOST_NAMESAKES = 20, 200
_WORD = re.compile(r"\w{1,8}")  # Some scripts have no spaces.


class Unfiled(NamedTuple):
    """A note that no file holds at present."""

    record: Record[Note]
    base: Note | None  # As it last agreed with a file.


class _Match(IntEnum):
    NONE = 0
    TEXT = 1
    END_OF_PATH = 2  # It was imported from a folder above or below this one.
    PATH = 3
    UID = 4


def path_of(href: str | None) -> str:
    return unicodedata.normalize("NFC", unquote(href or ""))


def text_key(text: str) -> str:
    """It stands in for a UID, so a file that is moved unchanged is found at once."""
    return hashlib.sha256(plain(text).encode()).hexdigest()[:32]


def likeness(one: str, other: str) -> float:
    """From 0 to 1. A text that has only grown is still like its beginning."""
    fewer, more = sorted(map(_words, (one, other)), key=len)
    return len(fewer & more) / min(len(more), 1.5 * len(fewer)) if fewer else float(not more)


def is_like(one: str, other: str) -> bool:
    return likeness(one, other) >= _ALIKE


class FileIdentity:
    def __init__(self, state: State[Note], joined: Joined) -> None:
        self._state, self._joined = state, joined
        self._claimed: set[str | None] = set()  # The uids that a file has been given in this exchange.

    @property
    def any_gone(self) -> bool:
        return not self._claimed.issuperset(self._gone_uids)

    def moved_unchanged(self, new: Item) -> Item | None:
        found = self._state.everywhere("remote_uid", new.remote_uid or "")
        same = (item for account, item in found if account == self._state.account and item.gone and item.uid)
        return self._claim(max(same, key=lambda each: _name(path_of(new.href)) in _names(each), default=None))

    def moved_and_edited(self, new: Item) -> Item | None:
        """The item whose file has just gone, and that this one is most like. One of its name needs no likeness."""
        text, name = new.theirs or "", _name(path_of(new.href))
        holders = (self._gone_by_word.get(word, ()) for word in (_words(text) if self._gone else ()))
        shared = Counter(number for each in holders if len(each) <= _MOST_COMPARED for number in each)
        numbers = {
            *(each for each, _ in shared.most_common(_MOST_COMPARED)),
            *self._gone_by_word.get(name, ())[:_MOST_NAMESAKES],
        }

        def score(item: Item) -> float:
            return max(likeness(text, each) for each in _texts(item)) + _ALIKE * (name in _names(item))

        free = (self._gone[each] for each in sorted(numbers) if self._gone[each].uid not in self._claimed)
        best = max(free, key=score, default=None)
        return self._claim(self._state.get(best.id)) if best and score(best) >= _ALIKE else None

    def unfiled(self, file: MarkdownNote) -> Unfiled | None:
        """A note that was imported from this file, exported as it, or had it before. Any folder may have a todo.md."""
        called = select(note_names.c.id).where(note_names.c.name == link_key(file.note.file_stem))
        named = self._without_files(records.c.id.in_(called.union(select(records.c.id).filter_by(uid=file.uid))))
        best = self._best(file, named) or self._best(file, self._unfiled_by_text.get(text_key(file.note.text), ()))
        self._claimed |= {best.record.uid} if best else set()
        return best

    def _best(self, file: MarkdownNote, found: Iterable[Record[Note]]) -> Unfiled | None:
        notes = [Unfiled(each, self._base(each, file)) for each in found if each.uid not in self._claimed]
        best = max(notes, key=lambda e: (self._match(file, e), not e.record.trashed, e.record.id), default=None)
        return best if best and self._match(file, best) else None

    def _match(self, file: MarkdownNote, unfiled: Unfiled) -> _Match:
        (record, base), text = unfiled, file.note.text
        then = base or record.content
        path, had = folded(file.note.path or ""), folded(synced_path(then))
        is_same, may_differ = plain(then.text) == text, bool(base or record.trashed)
        if record.uid == file.uid:
            return _Match.UID
        if path == had and (is_same or (not record.trashed and self._was_here(record))):
            return _Match.PATH
        if (
            may_differ
            and f"/{max(had, path, key=len)}".endswith(f"/{min(had, path, key=len)}")
            and is_like(then.text, text)
        ):
            return _Match.PATH if path == had else _Match.END_OF_PATH
        return _Match.TEXT if may_differ and is_same and text.strip() else _Match.NONE

    def _base(self, record: Record[Note], file: MarkdownNote) -> Note | None:
        """As it was last read from a file or when this folder was removed, or else as this file was exported."""
        store, own = self._state.store, versions.c.record_id == record.id
        agreed = versions.c.action.in_((SYNCED, IMPORTED)) | (versions.c.change <= self._joined.left_at)
        found = (store.find_version(record, each.version) for each in journal.writes(store, own, agreed, limit=1))
        earlier = (store.find_version(record, each) for each in range(record.version, 0, -1) if record.uid == file.uid)
        exported = (each for each in earlier if each and revision(each) == file.revision)
        return next((each.content for each in chain(found, exported) if each), None)

    def was_imported_here(self, record: Record[Note]) -> bool:
        first = self._state.store.find_version(record, 1) or record
        return record.uid == derived_uid("note", f"{self._joined.key}/{first.content.path}")

    def _was_here(self, record: Record[Note]) -> bool:
        store, own = self._state.store, versions.c.record_id == record.id
        synced = (versions.c.author == store.author) | (versions.c.change <= self._joined.left_at)
        return self.was_imported_here(record) or bool(journal.writes(store, own, synced, limit=1))

    def _claim(self, item: Item | None) -> Item | None:
        if not (item and item.gone):
            return None
        self._claimed.add(item.uid)
        return item

    def _without_files(self, *conditions: ColumnElement[bool]) -> list[Record[Note]]:
        store, has_file = (
            self._state.store,
            exists().where(sync_items.c.uid == records.c.uid, sync_items.c.etag.is_not(None)),
        )
        return list(map(store.record, store.connection.execute(select(records).where(~has_file, *conditions)).all()))

    @cached_property
    def _unfiled_by_text(self) -> dict[str, list[Record[Note]]]:
        found = defaultdict(list)
        for record in self._without_files():
            found[text_key(record.content.text)].append(record)
        return found

    @cached_property
    def _gone_uids(self) -> list[str]:
        """A held deletion is at another step. It is left out, or a new note from its template would be taken for it."""
        query = select(sync_items.c.uid).filter_by(step="listing", account=self._state.account)
        had_files = query.where(sync_items.c.uid.is_not(None), sync_items.c.href.is_not(None))
        return list(self._state.store.connection.scalars(had_files.order_by(sync_items.c.id)))

    @cached_property
    def _gone(self) -> list[Item]:
        return [each for each in map(self._state.of_record, self._gone_uids) if each and each.gone and _texts(each)]

    @cached_property
    def _gone_by_word(self) -> dict[int | str, list[int]]:
        """The places in `_gone`, by word and by file name, so that not every pair of texts is compared."""
        found = defaultdict[int | str, list[int]](list)
        for number, item in enumerate(self._gone):
            keys: set[int | str] = {*_names(item), *chain.from_iterable(map(_words, _texts(item)))}
            for key in keys:
                found[key].append(number)
        return found


def _texts(item: Item) -> list[str]:
    """What its file had, and what it may have got by a write whose answer was lost."""
    return [each.text for each in (item.agreed, item.sent.write if item.sent else None) if each]


def _names(item: Item) -> set[str]:
    sent = item.sent.write if item.sent else None
    return {_name(path_of(each)) for each in (item.href, sent.href if sent else None) if each}


def _name(path: str) -> str:
    return folded(PurePosixPath(path).name)


@lru_cache(maxsize=2048)
def _words(text: str) -> frozenset[int]:
    return frozenset(map(hash, _WORD.findall(text.casefold())))

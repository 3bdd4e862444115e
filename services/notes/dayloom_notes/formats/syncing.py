"""Notes as the files of a synced folder. An item's href is its file's path, and its text is the whole file."""

from collections import ChainMap
from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from sqlalchemy import select

from dayloom_contract.sync import RemoteCollection, file_time
from dayloom_errors import invalid
from dayloom_files.names import folded
from dayloom_notes.editing import with_front_matter_as_written
from dayloom_notes.file_names import numbered, synced_path
from dayloom_notes.formats.file_edits import edited_file, new_file, note_in, plain
from dayloom_notes.formats.file_identity import FileIdentity, is_like, path_of, text_key
from dayloom_notes.formats.markdown import creation_time, read_markdown
from dayloom_notes.models import Note
from dayloom_notes.properties import merged_properties
from dayloom_records.journal import restores
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.queries import SqlQuery
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import Draft
from dayloom_records.storage.tables import SYNCED, records, sync_items
from dayloom_records.sync import matching
from dayloom_records.sync.identity import relocated
from dayloom_records.sync.item_texts import ItemTexts, Merge
from dayloom_records.sync.kind import Pulled, SyncKind
from dayloom_records.sync.state import NOWHERE, Agreed, Item, State
from dayloom_records.transfer.items import derived_uid
from dayloom_wording.merge import Clash, merged_items, merged_preferring_theirs

_FILE_WINS = "The file counts, and yours is in its history."
_COPYING_SECONDS = 60  # How long a program that moves a file by copying it may have it in both places.


class NoteKind(SyncKind[Note]):
    """The one collection's key is the folder's path."""

    collection_noun = "folder"
    is_folder = True

    def is_taken(self, name: str) -> bool:
        return False

    def existing_key(self, name: str) -> str:
        raise invalid("A folder has all notes, so there is nothing to share.")

    def name_of(self, key: str) -> str:
        return PurePosixPath(key.replace("\\", "/")).name

    def members(self, key: str) -> SqlQuery:
        return select(records.c.id).where(records.c.trashed.is_not(True))

    def filed(self, content: Note, key: str) -> Note:
        return content

    def differs(self, one: Note, other: Note) -> bool:
        return one.with_changes(links=other.links, routine_state=other.routine_state).stored() != other.stored()


class NoteFiles(ItemTexts[Note]):
    def __init__(self, state: State[Note], joined: Joined) -> None:
        super().__init__(state, joined)
        self._identity = FileIdentity(state, joined)
        self._claims: dict[str, str | None] = {}  # As `_holders`, for the paths that this exchange has given out.

    def take_in(self, item: Item) -> bool:
        text, sent = item.theirs or "", item.sent.write if item.sent else None
        item.title, item.remote_uid = PurePosixPath(path_of(item.href)).stem, text_key(text)
        if item.plan and item.plan.action == "add" and not item.agreed and not (sent and is_like(sent.text, text)):
            # Another file has taken the name that a new note was to get.
            other = Item(collection=item.collection, uid=item.uid, doubt=item.doubt, former=item.former, step="decide")
            item.uid = item.plan = item.sent = item.held = item.doubt = item.former = None
            self.state.save(other)
        return True

    def identified(self, new: Item, collections: Mapping[str, RemoteCollection], *, settled: bool) -> Item | None:
        state, path = self.state, path_of(new.href)
        moved = self._identity.moved_unchanged(new)
        if not (moved or (settled and new.step == "listing")) and self._identity.any_gone:
            return None  # A file that is listed later may be that one unchanged.
        if moved := moved or self._identity.moved_and_edited(new):
            return relocated(state, moved, new)
        if not (found := self._identity.unfiled(read_markdown(path, plain(new.theirs or ""), lambda _: None))):
            new.uid = derived_uid("file", new.id)
            return new
        item = relocated(state, unsent, new) if (unsent := state.of_record(found.record.uid)) else new
        item.uid, item.plan, item.sent, item.agreed = found.record.uid, None, None, None
        if self._identity.was_imported_here(found.record) and not restores.made(state.store):
            item.doubt = None
        if found.base and not found.record.trashed:
            # The file may have been imported from another root, so where it is counts as no change.
            base = found.base.with_changes(path=found.record.content.path)
            text = new_file(base, synced_path(base))
            item.agreed = Agreed(collection=NOWHERE, href=new.href, text=text, record=base.stored(), version=1)
        return item

    def uids_of_copies(self, gone: Item) -> list[str]:
        """An edit here has given the item the key of a text that its file may never have had."""
        return [*super().uids_of_copies(gone), *([text_key(gone.agreed.text)] if gone.agreed else [])]

    def may_be_copy(self, record: Record[Note]) -> bool:
        return bool(record.content.text.strip()) and self.state.store.now - record.updated_at < _COPYING_SECONDS

    def merged(self, item: Item, record: Record[Note] | None) -> Merge[Note]:
        text, path, merge = item.theirs or "", path_of(item.href), Merge(record)
        self._claims[folded(path)] = item.uid
        theirs, service = note_in(path, text, merge.warnings.append), self.state.service
        agreed, item.theirs, item.sent = _as_far_as_arrived(item), None, None
        if agreed and (agreed.text, agreed.href, agreed.collection) == (text, item.href, item.collection):
            item.agreed = agreed  # Only its times have changed.
            return merge
        if record is None:
            created = creation_time(theirs, service.zone) or file_time(item.etag or "")
            (saved,) = service.add([Draft(theirs, item.uid, created_at=min(created, self.state.store.now))], SYNCED)
        else:
            theirs = theirs.with_changes(links=record.content.links, routine_state=record.content.routine_state)
            saved = service.save(record, self._with_edits_here(item, agreed, record, theirs, merge), SYNCED)
        is_whole = agreed is None or saved.has_content(theirs)
        version = saved.version if is_whole or not agreed else agreed.version
        item.agreed = Agreed(
            collection=item.collection, href=item.href, text=text, record=theirs.stored(), version=version
        )
        merge.record, merge.pulled = saved, None if saved is record else Pulled(record, saved, by_dayloom=False)
        return merge

    def written(self, item: Item, record: Record[Note]) -> Agreed:
        note, agreed = record.content, item.agreed
        old = self.state.content(agreed.record) if agreed and agreed.record else None
        path = unquote(item.href or "")
        if not old or (wanted := _moved(path, old, note)) != path:
            path = next(numbered(wanted if old else synced_path(note), lambda each: self._is_taken(each, item)))
        if self.state.progress.collections[self.joined.id].was_listed:  # Until then its file may yet be found.
            if not item.href and self._holder(path, item) == item.uid:
                item.href = quote(path)  # So that later exchanges see the name as taken.
            self._claims[folded(path)] = record.uid
        elif not (agreed or item.doubt) and self._identity.was_imported_here(record):
            item.doubt = "absent"  # Unless its file is found, that was deleted since the import.
        if (base := agreed or item.former) and base.record:
            text = edited_file(base.text, old or self.state.content(base.record), note, path_of(quote(path)))
        else:
            text = new_file(note, path)
        item.remote_uid = text_key(text)
        return Agreed(
            collection=self.joined.id, href=quote(path), text=text, record=note.stored(), version=record.version
        )

    def _with_edits_here(
        self, item: Item, agreed: Agreed | None, record: Record[Note], theirs: Note, merge: Merge[Note]
    ) -> Note:
        """The file's note, with what has been changed here since the two agreed."""
        ours, path = record.content, path_of(item.href)
        if record.trashed:
            if agreed or not self.state.progress.collections[self.joined.id].was_listed:
                merge.conflicts.append("It was deleted here, but the folder has its file, so it came back.")
            return theirs
        if not (agreed and agreed.record):
            if plain(ours.text) != theirs.text:
                merge.conflicts.append(f"It and its file differ. {_FILE_WINS}")
            return theirs
        if not self.state.kind.differs(old := self.state.content(agreed.record), ours):
            return theirs
        was = PurePosixPath(path_of(agreed.href))
        here, there = PurePosixPath(_moved(str(was), old, ours)), PurePosixPath(path)
        places = ((was.parent, here.parent, there.parent), (was.name, here.name, there.name))
        if any(len({*each}) == 3 for each in places):
            merge.conflicts.append(f"Both sides renamed or moved it. {_FILE_WINS}")
        new = PurePosixPath(*(other if other != base else own for base, own, other in places))
        base, unsent = (
            note_in(str(was), agreed.text),
            note_in(str(here), edited_file(agreed.text, old, ours, str(here))),
        )
        lines, has_clashed = merged_preferring_theirs(base.text, unsent.text, theirs.text)
        sides = [each.front_matter or "" for each in (base, unsent, theirs)]
        try:
            properties = merged_properties(*sides)
        except Clash:
            properties, has_clashed = merged_preferring_theirs(*sides)[0] or None, True
        merge.conflicts += [f"Both sides changed the same lines. {_FILE_WINS}"] * has_clashed
        title, tags = (
            unsent.title if theirs.title == base.title else theirs.title,
            merged_items(base.tags, unsent.tags, theirs.tags),
        )
        merged = theirs.with_changes(title=title, text=lines, tags=tags, front_matter=properties, path=str(new))
        return with_front_matter_as_written(merged, theirs)

    def _is_taken(self, path: str, item: Item) -> bool:
        """Not by a file that is on its way out, since deletes and renames are sent first."""
        if (uid := self._holder(path, item)) == item.uid:
            return False
        if not (holder := matching.with_uid(self.state.service, uid) if uid else None):
            return uid is None
        theirs = self.state.of_record(holder.uid)
        old = self.state.content(theirs.agreed.record) if theirs and theirs.agreed and theirs.agreed.record else None
        stays = folded(path) in self._claims or not old or folded(_moved(path, old, holder.content)) == folded(path)
        return stays and not holder.trashed

    def _holder(self, path: str, item: Item) -> str | None:
        return ChainMap(self._claims, self._holders).get(folded(path), item.uid)

    @cached_property
    def _holders(self) -> dict[str, str | None]:
        """The uid of the note that has each path or is about to, by the folded path."""
        query = select(sync_items.c.href, sync_items.c.uid).filter_by(collection=self.joined.id)
        return {folded(unquote(row.href)): row.uid for row in self.state.store.connection.execute(query) if row.href}


def _moved(path: str, old: Note, new: Note) -> str:
    """Where the file of `old` goes. Its folder and its name each keep their spelling unless they have changed."""
    was, now = PurePosixPath(path), PurePosixPath(synced_path(new))
    is_renamed = old.file_name != new.file_name or (not new.file_name and old.title != new.title)
    name = now.name if is_renamed else was.name
    return str((now if old.folder != new.folder else was).parent / name)


def _as_far_as_arrived(item: Item) -> Agreed | None:
    """A write whose answer was lost has arrived if the file has all of its changes."""
    agreed, sent, text = item.agreed, item.sent.write if item.sent else None, plain(item.theirs or "")
    if not (sent and agreed):
        return sent or agreed
    lines, has_clashed = merged_preferring_theirs(plain(agreed.text), plain(sent.text), text)
    is_there = folded(path_of(item.href)) == folded(path_of(sent.href)) or sent.href == agreed.href
    return sent if lines == text and is_there and not has_clashed else agreed

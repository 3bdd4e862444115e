"""The note tools, each in one transaction."""

from collections.abc import Mapping
from typing import Any, ClassVar, cast

from sqlalchemy import Column

from dayloom_contract import notes
from dayloom_contract.results import Diff, Json, ListResult, WriteResult, compact, counted
from dayloom_errors import for_model, invalid, quoted
from dayloom_notes.backlinks import backlink_ids, keeping_aliases, keeping_links
from dayloom_notes.editing import checked_note, created, edited, with_front_matter_as_written
from dayloom_notes.file_names import synced_path
from dayloom_notes.folders import read_folder, with_parents
from dayloom_notes.listing import newest_first
from dayloom_notes.models import Note
from dayloom_notes.properties import merged_properties
from dayloom_notes.renaming import with_file_name, with_links_following
from dayloom_notes.search import PARTIAL, Hit, Search, key_size
from dayloom_notes.tables import note_folders, note_tags
from dayloom_notes.words import query_words
from dayloom_records.journal.undo_argument import undo_change
from dayloom_records.listings.changes import Changed
from dayloom_records.listings.labels import Names, labels_in, name_the_nearest, records_labelled, renamed
from dayloom_records.listings.paging import Pager, preview
from dayloom_records.service import Service
from dayloom_records.storage.joined_collections import Joined
from dayloom_records.storage.record import Record
from dayloom_wording.merge import Merger, merged_lines

PART_CHARACTERS = 30_000
_BACKLINK_CHARACTERS = 15_000
_LABELS: dict[str, tuple[Column[Any], Names[Note]]] = {
    "folder": (note_folders.c.folder, lambda note: with_parents(note.folder)),
    "tag": (note_tags.c.tag, lambda note: note.tags),
}


class Notes(Service[Note, notes.NoteRecord]):
    noun = "note"
    content_type = Note
    checked = staticmethod(checked_note)
    settle_merged = staticmethod(with_front_matter_as_written)
    mergers: ClassVar[Mapping[str, Merger]] = {
        **Service.mergers,
        "text": merged_lines,
        "front_matter": merged_properties,
    }

    def create_note(self, arguments: notes.CreateNote) -> WriteResult[notes.NoteRecord]:
        return self.create(arguments, lambda: self._as_its_file(None, created(arguments)))

    def _as_its_file(self, before: Record[Note] | None, note: Note) -> Note:
        """With a folder, a note is what its file says, in which a `#tag` of the text counts too."""
        if not self.synced_with(note):
            return note
        tags, had = note.tags_with_inline(), before.content.tags if before else ()
        if staying := [each for each in tags if each not in note.tags and each in had]:
            self.warn(f"The tag {quoted(staying[0])} stays, since its text has it after a #.")
        return with_file_name(self, before, note.with_changes(tags=had if set(tags) == set(had) else tags))

    def synced_with(self, content: Note) -> Joined | None:
        return next((each for each in self.joined if each.account), None)

    def get_note(self, arguments: notes.GetNote) -> notes.NoteFound:
        record = self.load_version(arguments.note_id, arguments.version)
        if arguments.offset > (length := len(record.content.text)):
            raise invalid(f"offset is past the end: note {record.id} has {length:,} characters.", "offset")
        end = arguments.offset + PART_CHARACTERS  # A long note comes in parts, so that no result floods a model.
        data: notes.NoteRecord = {**self.view(record), "content": record.content.text[arguments.offset : end]}
        more = for_model(f"; get_note with offset={end} gives the next part" if end < length else "")
        result = cast(notes.NoteFound, _part(data, "Found " + self.describe(record) + more + ".", end, record))
        if not arguments.offset:
            result["backlinks"] = self._backlinks(record)
        return result

    def _backlinks(self, record: Record[Note]) -> list[notes.NoteRecord]:
        ids = backlink_ids(self.store, record)
        rows: list[notes.NoteRecord] = []
        room = _BACKLINK_CHARACTERS
        for note_id in ids:
            if room <= 0:
                listed = for_model(f" backlinks has the {len(rows)} that were changed last.")
                self.warn(f"{len(ids):,} notes link to it." + listed)
                break
            rows.append(self.brief(preview(self.view(self.load(note_id)))[0]))
            room -= len(compact(rows[-1]))
        return rows

    def list_notes(self, arguments: notes.ListNotes) -> notes.NoteList:
        pager = Pager(arguments, self.now, key_size=1, window=("labels",))
        changed = Changed(self, pager.filters, pager.began)
        found = newest_first(self.store, pager.filters, changed, pager.start)
        items = ((key, changed.with_changes(self.view(record))) for key, record in found)
        labels = {f"{kind}s": labels_in(self.store, *each) for kind, each in _LABELS.items() if arguments.labels}
        result = cast(notes.NoteList, pager.result(items, self, "", **labels))
        result["message"] += changed.about_the_trash()
        if not pager.filters.trashed:
            self._name_unknown_labels(result, pager.filters)
        return result

    def _name_unknown_labels(self, result: ListResult[notes.NoteRecord], filters: notes.Filters) -> None:
        """Else a misspelt folder or tag would look like one that has no such notes."""
        for kind, name in (("tag", filters.tag), ("folder", read_folder(filters.folder or ""))):
            if name and not result["data"]:
                name_the_nearest(cast(Json, result), self.store, *_LABELS[kind], name)

    def search_notes(self, arguments: notes.SearchNotes) -> ListResult[notes.NoteRecord]:
        if not (words := query_words(arguments.query)):
            text = "query may not be blank. Give words to look for, or use list_notes."
            raise invalid(text, "query", plain="Give words to look for.")
        pager = Pager(arguments, self.now, key_size=key_size(arguments.query))
        search = Search(self.store, words, pager.filters, pager.start)

        def row(hit: Hit) -> notes.NoteRecord:
            found: notes.NoteRecord = {**self.view(hit.record), "snippet": search.snippet(hit.record.content)}
            return {**found, "partial": True} if hit.place.group == PARTIAL else found

        result = pager.result(((search.key(hit), row(hit)) for hit in search.hits()), self)
        if any("partial" in each for each in result["data"]):
            result["message"] += " Best first; those with partial have only some of the words."
        self._name_unknown_labels(result, pager.filters)
        return result

    def update_note(self, arguments: notes.UpdateNote) -> WriteResult[notes.NoteRecord]:
        arguments.check()
        if arguments.undo:
            return undo_change(self, arguments.note_id, arguments)
        if arguments.restore_version:
            return self.restore(arguments.note_id, arguments)
        before = self.load(arguments.note_id, arguments.expected_version)
        self.check_not_cut(arguments, "content", before.content.text, PART_CHARACTERS)
        note = edited(before.content, arguments)
        note = keeping_aliases(self.store, before, note, "properties" in arguments.clear, self.warn)
        note = self._as_its_file(before, note)
        if not self.synced_with(note) or synced_path(note) == synced_path(before.content):
            return self.update_result(before, self.save(before, keeping_links(self.store, before, note)))
        (_, note), *others = with_links_following(self, before, note)
        result = self.update_result(before, self.save(before, note))
        if count := sum(self.save(other, linking) is not other for other, linking in others):
            result["message"] += f" The links to it in {counted(count, 'other note')} have followed."
        return result

    def delete_note(self, arguments: notes.DeleteNote) -> WriteResult[bool]:
        return self.trash(self.load(arguments.note_id, arguments.expected_version))

    def fields(self, content: Note) -> notes.NoteValues:
        return {
            "title": content.title,
            "content": content.text,
            "tags": list(content.tags),
            "folder": content.folder or None,
            "properties": content.properties,
        }

    def scopes(self, content: Note) -> list[str]:
        return with_parents(content.folder)

    def relabelled(self, kind: str, old: str, new: str) -> list[tuple[Record[Note], Note]]:
        tagged = records_labelled(self.store, note_tags.c.tag, old) if kind == "tag" else []
        return [(each, each.content.with_changes(tags=renamed(each.content.tags, old, new))) for each in tagged]

    def result(self, verb: str, record: Record[Note], diff: Diff | None = None) -> notes.NotePart:
        """A write's result. Its caller has the text already, so that is cut as in a list."""
        data = preview(self.view(record))[0]
        return _part(data, self.message(verb, record, diff), len(data["content"]), record)


def _part(data: notes.NoteRecord, message: str, end: int, record: Record[Note]) -> notes.NotePart:
    rest = end if end < len(record.content.text) else None
    data = {**data, "truncated": data.get("truncated") or rest is not None, "next_offset": rest}
    return notes.NotePart(success=True, data=data, message=message, next_offset=rest)

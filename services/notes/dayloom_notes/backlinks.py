"""Which notes link to a note, and keeping those links whole when it is renamed or moved."""

from collections.abc import Callable, Sequence

from sqlalchemy import bindparam, exists, or_, select, union

from dayloom_contract.links import link_to
from dayloom_errors import Wording, quoted
from dayloom_notes.markup import link_key
from dayloom_notes.models import Note
from dayloom_notes.properties import aliases, has_aliases, with_aliases
from dayloom_notes.tables import INDEX_TABLES, note_index, note_mentions, note_names
from dayloom_records.storage.record import Record
from dayloom_records.storage.store import RecordStore

_mention, _other = note_mentions.c, note_names.c
# If notes in two folders have one name, a link from one of these folders means the note that is there.
_NEARER = exists().where(_other.name == _mention.name, _other.folder == _mention.folder, _other.trashed.is_not(True))
_MENTIONING = select(_mention.id).where(
    _mention.name.in_(bindparam("names", expanding=True)), or_(_mention.folder == bindparam("folder"), ~_NEARER)
)
_links = INDEX_TABLES.tables["links"].c
_BACKLINKS = (
    select(note_index.c.id)
    .where(note_index.c.id.in_(union(_MENTIONING, select(_links.id).where(_links.link == bindparam("link")))))
    .where(note_index.c.id != bindparam("id"), note_index.c.trashed.is_not(True))
    .order_by(note_index.c.change.desc())
)


def backlink_ids(store: RecordStore[Note], record: Record[Note]) -> Sequence[int]:
    """The notes that link to this one, the latest changed first."""
    values = {**_named(record, record.content.names()), "link": link_to("note", record.id), "id": record.id}
    return store.connection.scalars(_BACKLINKS, values).all()


def keeping_links(store: RecordStore[Note], before: Record[Note], note: Note) -> Note:
    """The note with an alias for its old title and its old path, where a link uses them."""
    old = before.content
    kept = _missed(store, before, note, [*old.with_paths(old.title), *old.with_paths(old.file_stem)])
    # A file keeps its name, so its links hold. The alias still says what it was called.
    is_renamed = link_key(old.title) not in map(link_key, (note.title, *kept, *aliases(note.front_matter)))
    if is_renamed and backlink_ids(store, before):
        kept.insert(0, old.title)
    return note.with_changes(front_matter=with_aliases(note.front_matter, kept)) if kept else note


def keeping_aliases(
    store: RecordStore[Note], before: Record[Note], note: Note, cleared: bool, warn: Callable[[str], None]
) -> Note:
    """New properties replace all the old ones, but an alias that a link uses stays unless it is removed by name."""
    if not (missed := _missed(store, before, note, aliases(before.content.front_matter))):
        return note
    names = quoted(", ".join(missed))
    if cleared or has_aliases(note.front_matter):
        warn("Links to " + names + " no longer lead to this note.")
        return note
    kept = Wording("aliases keeps ", "It keeps the alias ") + names + ", which links use. To drop it anyway, "
    warn(kept + Wording("send", "give it") + " the property aliases: [].")
    return note.with_changes(front_matter=with_aliases(note.front_matter, missed))


def _missed(store: RecordStore[Note], before: Record[Note], note: Note, old_names: Sequence[str]) -> list[str]:
    """The old names that the note no longer has, and that a link still uses."""
    names = set(note.names())
    lost = (name for name in dict.fromkeys(old_names) if link_key(name) not in names)
    return [name for name in lost if store.connection.scalar(_MENTIONING.limit(1), _named(before, [name]))]


def _named(record: Record[Note], names: Sequence[str]) -> dict[str, object]:
    return {"names": list(map(link_key, names)), "folder": link_key(record.content.folder)}

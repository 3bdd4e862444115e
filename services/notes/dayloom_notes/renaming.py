"""With a synced folder, a note's file follows its title, and the links to it follow the file, as in Obsidian.

An alias would not do, since Obsidian does not find a note by one.
"""

import posixpath
import re
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from sqlalchemy import select

from dayloom_contract.operations import FindLinkTargets
from dayloom_files.names import folded
from dayloom_notes.backlinks import backlink_ids
from dayloom_notes.file_names import numbered, safe_folders, stem_for, synced_path
from dayloom_notes.link_targets import link_targets
from dayloom_notes.markup import link_key, with_links_changed
from dayloom_notes.models import Note
from dayloom_notes.tables import note_folders, note_names
from dayloom_records.service import AnyService
from dayloom_records.storage.record import Record
from dayloom_records.storage.tables import name_key

_IN_NO_URL = re.compile("[ ()%<>]")
_NUMBER = re.compile(r" \([0-9]+\)$")


def with_file_name(service: AnyService, before: Record[Note] | None, note: Note) -> Note:
    """A file that is not named after its note's title, such as one with a date for a name, keeps its name."""
    old = before.content if before else None
    if old and (old.title, old.folder) == (note.title, note.folder):
        return note
    names = {old.title, stem_for(old.title)} if old else set()
    follows = (
        not old
        or not old.file_stem
        or (old.title != note.title and names & {old.file_stem, _NUMBER.sub("", old.file_stem)})
    )
    stem = stem_for(note.title) if follows else note.file_stem
    holding = select(note_folders.c.id).where(note_folders.c.folder == name_key(note.folder)).limit(1)
    is_known = service.store.connection.scalar(holding) and not re.search(r"(^|/)\.", note.folder)
    folders = f"{note.folder}/" if is_known else safe_folders(note)

    def is_taken(path: str) -> bool:
        others = (each for each in _called(service, PurePosixPath(path).stem) if not before or each.id != before.id)
        return any(folded(synced_path(each.content)) == folded(path) for each in others)

    return note.with_changes(path=next(numbered(f"{folders}{stem}.md", is_taken)))


def with_links_following(service: AnyService, before: Record[Note], note: Note) -> list[tuple[Record[Note], Note]]:
    """Each note whose links must change for this one's new path, with what it then holds. This one comes first.

    Links to another note of the new name get that note's whole path, so that they stay with it.
    """
    namesakes = [each for each in _called(service, note.file_stem) if each.id != before.id]
    places = {each.id: (each.content, synced_path(each.content)) for each in namesakes}
    places[before.id] = before.content, synced_path(note)
    old_names = {link_key(name) for old, _ in places.values() for name in (old.title, old.file_stem) if name}

    def meant(names: list[str], folder: str) -> tuple[str, str] | None:
        """The name by which a link means one of those notes, unless that is an alias, and the note's path."""
        own = [each for each in names if old_names & {link_key(each), link_key(each.rpartition("/")[2])}]
        found = link_targets(service, FindLinkTargets(targets=names, folder=folder)) if own else {}
        first = next((each for each in names if found.get(each)), None)
        return (first, places[found[first][0]][1]) if first in own and found[first][0] in places else None

    def changed(holder: Note, was_in: str) -> Note:
        def is_beside(name: str) -> bool:
            """Whether a Markdown link names a note from the folder that this one is leaving."""
            if not was_in or holder.folder == was_in:
                return False
            return any(link_targets(service, FindLinkTargets(targets=[f"./{name}"], folder=was_in)).values())

        def target(written: list[str], *, is_url: bool) -> tuple[str, str]:
            names = list(map(unquote, written)) if is_url else written
            name, path = meant(names, was_in) or (names[-1], "")
            is_relative = name.startswith(("./", "../")) or (is_url and is_beside(name))
            if path:
                new = path if "/" in name or namesakes else PurePosixPath(path).name
                new = new if is_url or name.lower().endswith(".md") else new[: -len(".md")]
            elif is_relative and holder.folder != was_in:
                new = posixpath.normpath(f"/{was_in}/{name}").lstrip("/")
            else:
                return "", ""
            if is_relative:
                new = posixpath.relpath(f"/{new}", f"/{holder.folder}")
                new = new if new.startswith("../") else f"./{new}"
            if link_key(new) == link_key(name):
                return "", ""
            return (written[0], _IN_NO_URL.sub(lambda each: quote(each[0]), new)) if is_url else (name, new)

        def in_single_quotes(written: list[str], *, is_url: bool) -> tuple[str, str]:
            old, new = target([each.replace("''", "'") for each in written], is_url=is_url)
            return old.replace("'", "''"), new.replace("'", "''")

        lines = (holder.front_matter or "").splitlines(keepends=True)
        properties = (
            "".join(with_links_changed(e, in_single_quotes if "'[[" in e else target, has_code=False) for e in lines)
            or None
        )
        as_written = holder.as_written if properties == holder.front_matter else None
        text = with_links_changed(holder.text, target)
        return holder.with_changes(text=text, front_matter=properties, as_written=as_written)

    linking = dict.fromkeys(each for one in (before, *namesakes) for each in backlink_ids(service.store, one))
    others = (service.load(each) for each in linking if each != before.id)
    return [
        (before, changed(note, before.content.folder)),
        *((e, changed(e.content, e.content.folder)) for e in others),
    ]


def _called(service: AnyService, name: str) -> list[Record[Note]]:
    query = select(note_names.c.id).where(note_names.c.name == link_key(name), note_names.c.trashed.is_not(True))
    return list(map(service.load, service.store.connection.scalars(query).all()))

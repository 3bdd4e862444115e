"""Writing notes as a folder of Markdown files, or as JSON."""

import zipfile
from functools import cache, partial
from typing import IO

from dayloom_files.imports import File, add_file
from dayloom_files.names import folded
from dayloom_notes.file_names import file_path, numbered
from dayloom_notes.formats.markdown import markdown_text
from dayloom_notes.service import Notes
from dayloom_records.storage.queries import all_records
from dayloom_records.transfer.own_json import exported, write_json


def write_folder(notes: Notes, out: IO[bytes]) -> int:
    """Write the folder as a zip, which the command unpacks."""
    taken = set[str]()  # Folded, since letter case and the spelling of accents make no difference on some systems.
    # Each name goes on from its last number, since thousands of notes may have one title.
    free_names = cache(partial(numbered, is_taken=lambda each: folded(each) in taken))
    with zipfile.ZipFile(out, "w") as archive:
        for record in all_records(notes.store):
            taken.add(folded(path := next(free_names(file_path(record.content)))))
            add_file(archive, File(path, markdown_text(record, path).encode(), record.created_at))
        return len(archive.infolist())


def write_notes(notes: Notes, out: IO[bytes]) -> int:
    entries = (
        exported(notes, each) | each.content.model_dump(include={"path", "front_matter", "as_written"})
        for each in all_records(notes.store)
    )
    return write_json(out, "notes", entries)

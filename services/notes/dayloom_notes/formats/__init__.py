"""Import and export. The routes load this package on first use."""

from dayloom_notes.formats.exporter import write_folder, write_notes
from dayloom_notes.formats.importer import NotesImport
from dayloom_records.transfer.operations import Formats

FORMATS = Formats(NotesImport, {"markdown": write_folder, "json": write_notes})

"""Import and export. The routes load this package on first use."""

from dayloom_notes.formats.exporting import write_folder, write_notes
from dayloom_notes.formats.importing import NotesImport
from dayloom_records.transfer.operations import Formats

FORMATS = Formats(NotesImport, {"markdown": write_folder, "json": write_notes})

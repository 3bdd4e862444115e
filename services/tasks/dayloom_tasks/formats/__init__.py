"""Import and export. The routes load this package on first use."""

from dayloom_records.transfer.operations import Formats
from dayloom_tasks.formats.exporter import write_csv, write_ics, write_tasks
from dayloom_tasks.formats.importer import TasksImport

FORMATS = Formats(TasksImport, {"csv": write_csv, "ics": write_ics, "json": write_tasks})

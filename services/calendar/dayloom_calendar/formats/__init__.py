"""Import and export. The routes load this package on first use."""

from dayloom_calendar.formats.ics_writer import write_ics
from dayloom_calendar.formats.importer import CalendarImport
from dayloom_calendar.formats.own_json import write_events
from dayloom_records.transfer.operations import Formats

FORMATS = Formats(CalendarImport, {"ics": write_ics, "json": write_events}, filters=("calendar",))

"""The parts of the notes service, as its process puts them together."""

from dayloom_contract import notes
from dayloom_notes.link_targets import link_targets
from dayloom_notes.service import Notes
from dayloom_records.backend import Definition, Endpoint

_ROUTES: dict[tuple[str, str], Endpoint] = {("POST", "/link-targets"): link_targets}
DEFINITION = Definition("notes", Notes, notes.TOOLS, _ROUTES)

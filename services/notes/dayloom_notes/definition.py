"""The parts of the notes service, as its process puts them together."""

from dayloom_contract import notes
from dayloom_contract.operations import FindLinkTargets
from dayloom_notes.link_targets import link_targets
from dayloom_notes.service import Notes
from dayloom_records.backend import Definition, in_transaction
from dayloom_records.transfer.operations import Formats, transfer_operations


def _formats() -> Formats:
    from dayloom_notes.formats import FORMATS

    return FORMATS


_OPERATIONS = [in_transaction(FindLinkTargets, link_targets), *transfer_operations(_formats)]
DEFINITION = Definition("notes", Notes, notes.TOOLS, _OPERATIONS)

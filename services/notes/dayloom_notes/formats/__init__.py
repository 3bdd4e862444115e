"""Import and export. The modules within are loaded on first use."""

from starlette.routing import BaseRoute

from dayloom_common.backend import Backend
from dayloom_common.transfer.routes import Formats, transfer_routes
from dayloom_notes.service import Notes


def routes(backend: Backend[Notes]) -> list[BaseRoute]:
    return transfer_routes(backend, _formats)


def _formats() -> Formats:
    from dayloom_notes.formats import exporting, importing

    return Formats(importing.NotesImport, {"markdown": exporting.write_folder, "json": exporting.write_notes})

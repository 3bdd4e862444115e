"""Import and export. The modules within are loaded on first use."""

from starlette.routing import BaseRoute

from dayloom_common.backend import Backend
from dayloom_common.transfer.routes import Formats, transfer_routes
from dayloom_tasks.service import Tasks


def routes(backend: Backend[Tasks]) -> list[BaseRoute]:
    return transfer_routes(backend, _formats)


def _formats() -> Formats:
    from dayloom_tasks.formats import exporting, importing

    writers = {"csv": exporting.write_csv, "ics": exporting.write_ics, "json": exporting.write_tasks}
    return Formats(importing.TasksImport, writers)

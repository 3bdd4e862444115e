"""The routes under /admin that move a service's data in and out."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import IO, Any, NamedTuple, cast

from starlette.requests import Request
from starlette.responses import Response

from dayloom_contract.arguments import read_arguments
from dayloom_contract.results import Json, success
from dayloom_errors import invalid, quoted
from dayloom_files.imports import IMPORT_BYTES, MOST_FILES, too_large, unpack
from dayloom_records.backend import Backend
from dayloom_records.transfer import backups
from dayloom_records.transfer.imports import Import, ImportOptions
from dayloom_serving.guard import current_caller
from dayloom_serving.stopping import while_wanted
from dayloom_serving.streams import Progress, file_response, progress_response, scratch_file, spooled_upload
from dayloom_time.zones import find_zone

_UPLOAD_BYTES = IMPORT_BYTES + 500 * MOST_FILES  # With room for a zip's own list of names.
_IMPORT_QUERY = {
    "properties": {
        **{name: {"type": "boolean"} for name in ("dry_run", "overwrite", "day_first")},
        **{name: {"type": "string"} for name in ("encoding", "timezone", "origin", "calendar")},
    }
}

Writer = Callable[[Any, IO[bytes]], int]  # Writes a service's records, and says how many.


class Formats(NamedTuple):
    importer: type[Import[Any, Any]]
    writers: Mapping[str, Writer]
    filters: tuple[str, ...] = ()  # Of an export's query, which each writer takes as keywords.


async def import_files(backend: Backend[Any], request: Request) -> Response:
    options, caller = _options(request), current_caller.get()
    upload = await spooled_upload(request, _UPLOAD_BYTES, too_large())

    async def work(progress: Progress) -> Json:
        with upload:
            files = await asyncio.to_thread(unpack, upload, "The upload")
        importer = (await _formats(backend)).importer
        with scratch_file() as scratch:
            job = importer(options, backend.clock.now(), backend.clock.zone, progress, scratch)
            await asyncio.to_thread(job.read_all, files)
            del files  # They can be large, and merging needs only the items.
            summary = await backend.transact(job.merge, write=not options.dry_run, long=True, caller=caller)
        scratch.close()
        return success(summary.model_dump(), "Nothing was changed." if options.dry_run else "Imported.")

    return progress_response(work)


async def export(backend: Backend[Any], request: Request) -> Response:
    _, writers, filters = await _formats(backend)
    name = request.query_params.get("format", "")
    if name not in writers:
        raise invalid(f"The format of {backend.definition.name} must be one of {', '.join(writers)}.")
    given = {each: request.query_params.get(each) for each in filters}
    return await _download(backend, request, partial(writers[name], **given))


async def backup(backend: Backend[Any], request: Request) -> Response:
    return await _download(backend, request, lambda each, out: backups.write(backend.definition, each.store, out))


async def _download(backend: Backend[Any], request: Request, writer: Writer) -> Response:
    """One snapshot, written whole before it is sent, so that a slow reader holds no transaction open."""
    with scratch_file() as file:
        count = await while_wanted(request, backend.transact(lambda service: writer(service, file), long=True))
    return file_response(file, "application/octet-stream", {"X-Records": str(count)})


async def _formats(backend: Backend[Any]) -> Formats:
    """Loaded on first use, so that a service starts without the formats' libraries."""
    package = await asyncio.to_thread(import_module, f"dayloom_{backend.definition.name}.formats")
    return cast(Formats, package.FORMATS)


def _options(request: Request) -> ImportOptions:
    given = read_arguments(_IMPORT_QUERY, request.query_params)
    if name := given.get("timezone"):
        given["timezone"] = find_zone(name)
        if given["timezone"] is None:
            raise invalid(f"--timezone {quoted(name)} is not known. Use an IANA name, in the form Area/City.")
    options = ImportOptions(**given)
    try:
        "".encode(options.encoding)
    except (LookupError, UnicodeError):
        raise invalid(f"--encoding {quoted(options.encoding)} is not known. Try utf-8, utf-16 or cp1252.") from None
    return options

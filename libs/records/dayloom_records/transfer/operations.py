"""The operations of import and export."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from starlette.requests import Request
from starlette.responses import Response

from dayloom_contract.operations import ExportRecords, ImportFiles
from dayloom_contract.results import Json, success
from dayloom_errors import invalid, quoted
from dayloom_files.imports import IMPORT_BYTES, MOST_FILES, too_large, unpack
from dayloom_records.backend import Backend
from dayloom_records.transfer.imports import Import, ImportOptions
from dayloom_serving.guard import current_caller
from dayloom_serving.operations import Handler
from dayloom_serving.stopping import while_wanted
from dayloom_serving.streams import Progress, file_response, progress_response, scratch_file, spooled_upload
from dayloom_time.zones import find_zone

_UPLOAD_BYTES = IMPORT_BYTES + 500 * MOST_FILES  # With room for a zip's own list of names.

Writer = Callable[..., int]  # Writes a service's records, and says how many.


class Formats(NamedTuple):
    importer: type[Import[Any, Any]]
    writers: Mapping[str, Writer]
    filters: tuple[str, ...] = ()  # The arguments of an export that each writer takes as keywords.


def transfer_operations(formats: Callable[[], Formats]) -> list[Handler[Backend[Any]]]:
    """`formats` is called on first use, so that a service starts without the formats' libraries."""
    return [Handler(ImportFiles, partial(_import, formats)), Handler(ExportRecords, partial(_export, formats))]


async def _import(
    formats: Callable[[], Formats], backend: Backend[Any], asked: ImportFiles, request: Request
) -> Response:
    options, caller = _options(asked), current_caller.get()
    upload = await spooled_upload(request, _UPLOAD_BYTES, too_large())

    async def work(progress: Progress) -> Json:
        with upload:
            files = await asyncio.to_thread(unpack, upload, "The upload")
        importer = (await asyncio.to_thread(formats)).importer
        with scratch_file() as scratch:
            job = importer(options, backend.clock.now(), backend.clock.zone, progress, scratch)
            await asyncio.to_thread(job.read_all, files)
            del files  # They can be large, and merging needs only the items.
            summary = await backend.transact(job.merge, write=not options.dry_run, long=True, caller=caller)
        scratch.close()
        return success(vars(summary), "Nothing was changed." if options.dry_run else "Imported.")

    return progress_response(work)


async def _export(
    formats: Callable[[], Formats], backend: Backend[Any], asked: ExportRecords, request: Request
) -> Response:
    _, writers, filters = await asyncio.to_thread(formats)
    if asked.format not in writers:
        raise invalid(f"The format of {backend.definition.name} must be one of {', '.join(writers)}.")
    only = {name: getattr(asked, name) for name in filters}
    return await download_response(backend, request, partial(writers[asked.format], **only))


async def download_response(backend: Backend[Any], request: Request, writer: Writer) -> Response:
    """One snapshot, written whole before it is sent, so that a slow reader holds no transaction open."""
    with scratch_file() as file:
        count = await while_wanted(request, backend.transact(lambda service: writer(service, file), long=True))
    return file_response(file, "application/octet-stream", {"X-Records": str(count)})


def _options(asked: ImportFiles) -> ImportOptions:
    given = {name: value for name, value in vars(asked).items() if value is not None and name != "service"}
    if name := asked.timezone:
        given["timezone"] = find_zone(name)
        if given["timezone"] is None:
            raise invalid(f"The time zone {quoted(name)} is not known.", reason="unknown_zone")
    options = ImportOptions(**given)
    try:
        "".encode(options.encoding)
    except (LookupError, UnicodeError):
        raise invalid(f"The encoding {quoted(options.encoding)} is not known.", reason="unknown_encoding") from None
    return options

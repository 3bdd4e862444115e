"""Taking the files that were dropped on the page. They come in one body: a line of JSON, and then their bytes."""

import asyncio
import io
from typing import IO

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from dayloom_contract.authors import new_change_id
from dayloom_contract.results import success
from dayloom_errors import invalid
from dayloom_files.imports import IMPORT_BYTES, MOST_FILES, File
from dayloom_routines.backups.archive import label_of
from dayloom_serving.guard import respond
from dayloom_serving.streams import spooled_upload
from dayloom_web.between_requests import Upload
from dayloom_web.context import PageContext
from dayloom_web.rendering import address

TOO_LARGE = f"That is over the limit of {IMPORT_BYTES >> 20} MiB, so nothing was read. Bring it in as smaller files."
_LIST_BYTES = 200 * MOST_FILES
_KEPT_SECONDS = 1800


class _Entry(BaseModel):
    name: str = Field(min_length=1, max_length=4000)
    size: int = Field(ge=0)
    modified: int | None = None


class _List(BaseModel):
    files: list[_Entry] = Field(min_length=1)
    folder: str | None = Field(default=None, max_length=4000)


async def receive(context: PageContext, request: Request) -> Response:
    """Answers with the address of the form that asks what to do with them."""
    with await spooled_upload(request, IMPORT_BYTES + _LIST_BYTES, invalid(TOO_LARGE)) as body:
        upload = await asyncio.to_thread(_read, body)
    is_backup = "backup" in request.query_params or await asyncio.to_thread(_is_backup, upload)
    uploads, key = context.pending.uploads, new_change_id()
    while uploads and upload.size + sum(each.size for each in list(uploads.values())) > IMPORT_BYTES:
        uploads.pop(next(iter(uploads)), None)
    uploads[key] = upload
    asyncio.get_running_loop().call_later(_KEPT_SECONDS, uploads.pop, key, None)
    form = "/page/backups/confirm" if is_backup else "/page/import/preview"
    return respond(success(address(form, upload=key), "It has arrived."))


def _read(body: IO[bytes]) -> Upload:
    unreadable = invalid("The files did not arrive whole. Try again.")
    try:
        listed = _List.model_validate_json(body.readline(_LIST_BYTES))
    except ValidationError:
        raise unreadable from None
    if sum(each.size for each in listed.files) > IMPORT_BYTES:
        raise invalid(TOO_LARGE)
    files = [File(each.name, body.read(each.size), each.modified) for each in listed.files]
    if body.read(1) or any(len(file.data) != each.size for file, each in zip(files, listed.files, strict=True)):
        raise unreadable
    if len({each.name for each in files}) < len(files):
        raise invalid("Two of the files have the same name. Bring them in one after the other.")
    return Upload(files, listed.folder)


def _is_backup(upload: Upload) -> bool:
    return len(upload.files) == 1 and label_of(io.BytesIO(upload.files[0].data)) is not None

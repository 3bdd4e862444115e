"""Large requests and slow answers over HTTP."""

import asyncio
import tempfile
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from dayloom_contract.results import Json, compact
from dayloom_errors import DayloomError, invalid
from dayloom_serving.logs import reported

# Told the stage, how much of it is done, and of how much. It raises if nobody waits for the result any more.
Progress = Callable[[str, int, int], None]

_PROGRESS_SECONDS = 0.25
_CHUNK = 2**18
_IN_MEMORY = 2**24  # An import seeks in its scratch file for each item, which on disk costs a system call.
_jobs: set[asyncio.Task[Json]] = set()  # The event loop holds tasks only weakly.


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """A file to fill. It stays open for its reader, unless the block fails."""
    file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
    try:
        yield file
        file.seek(0)
    except BaseException as error:
        file.close()
        if isinstance(error, OSError):
            problem = f"The service could not write to its temporary folder ({error.strerror}). Nothing was changed."
            raise DayloomError("server_error", problem) from None
        raise


async def limited_stream(request: Request, limit: int, too_large: DayloomError) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit:
            raise too_large
        yield chunk


async def spooled_upload(request: Request, limit: int, too_large: DayloomError) -> IO[bytes]:
    """The whole body. Nothing is done with an upload before its last byte has come."""
    with scratch_file() as file:
        try:
            async for chunk in limited_stream(request, limit, too_large):
                await asyncio.to_thread(file.write, chunk)
        except ClientDisconnect:
            raise invalid("The upload was cut short.") from None
    return file


def file_response(file: IO[bytes], media_type: str, headers: Mapping[str, str]) -> Response:
    async def chunks() -> AsyncIterator[bytes]:
        with file:
            while chunk := await asyncio.to_thread(file.read, _CHUNK):
                yield chunk

    return StreamingResponse(chunks(), headers=headers, media_type=media_type)


def progress_response(work: Callable[[Progress], Awaitable[Json]]) -> Response:
    """Lines of JSON: how far the work is, and last its result. If the caller leaves, the work is rolled back."""
    state: Json = {"stage": "Reading", "done": 0, "total": 0}
    abandoned = threading.Event()

    def progress(stage: str, done: int, total: int) -> None:
        if abandoned.is_set():
            raise DayloomError("connection_error", "The caller left, so nothing was changed.")
        state.update(stage=stage, done=done, total=total)

    async def result() -> Json:
        try:
            return await work(progress)
        except Exception as error:
            return reported(error).result()

    async def lines() -> AsyncIterator[str]:
        job = asyncio.create_task(result())
        _jobs.add(job)
        job.add_done_callback(_jobs.discard)
        try:
            while not (await asyncio.wait([job], timeout=_PROGRESS_SECONDS))[0]:
                yield compact(state) + "\n"
            yield compact(job.result()) + "\n"
        finally:
            abandoned.set()

    return StreamingResponse(lines(), media_type="application/x-ndjson")

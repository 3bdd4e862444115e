"""The files of an import, and their limits."""

import codecs
import io
import re
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, TextIO

from dayloom_errors import DayloomError, invalid

IMPORT_BYTES = 100 * 2**20
MOST_FILES = 50_000
MOST_ITEMS = 100_000  # Events, tasks or notes, for one service.
HELD_BYTES = 128 * 2**20  # Of the items, as they will be stored.
DEFAULT_ENCODING = "utf-8-sig"
# All that the standard library raises for a zip that is damaged, locked or packed in a way it does not know.
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)


class TooMuchError(DayloomError):
    """The import as a whole is over a limit, so it is refused, and not just one item or file skipped."""

    def __init__(self, limit: str) -> None:
        super().__init__("validation_error", f"The import is over the limit of {limit}. Import it in parts.")


class File(NamedTuple):
    name: str  # Its path within the folder or the zip, with slashes.
    data: bytes
    created_at: int | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def open(self, encoding: str, errors: str = "strict", newline: str | None = "") -> TextIO:
        """Its text as a stream, which raises UnicodeError where it is not text."""
        marked = encoding == DEFAULT_ENCODING and self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-16" if marked else encoding, errors, newline)

    def text(self, encoding: str) -> str:
        try:
            return self.open(encoding).read().removeprefix("\ufeff")
        except UnicodeError:
            raise self.not_text(encoding) from None

    def not_text(self, encoding: str) -> DayloomError:
        text = f"{self.name} is not {encoding.upper().removesuffix('-SIG')} text."
        return invalid(f"{text} Files from Windows are often cp1252 or utf-16.", reason="wrong_encoding")


def too_large() -> DayloomError:
    return TooMuchError(f"{IMPORT_BYTES >> 20} MiB, unpacked")


def check_amount(sizes: list[int]) -> None:
    if sum(sizes) > IMPORT_BYTES:
        raise too_large()
    if len(sizes) > MOST_FILES:
        raise invalid(f"The import has {len(sizes):,} files, and the limit is {MOST_FILES:,}. Import it in parts.")


def unpack(source: IO[bytes] | Path, name: str, choose: Callable[[list[str]], list[str]] = list) -> list[File]:
    """The files of a zip. `choose` picks among their names, and only those count against the limits."""
    try:
        with zipfile.ZipFile(source) as archive:
            chosen = set(choose([each.filename for each in archive.infolist() if not each.is_dir()]))
            members = [each for each in archive.infolist() if each.filename in chosen]
            check_amount([member.file_size for member in members])
            return [_unpacked(archive, member) for member in members]
    except ZIP_FAULTS as error:
        raise invalid(f"{name} is not a zip that can be read ({error}). Unpack it yourself.") from None


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> File:
    # Only these two methods stop unpacking at the size that is asked for, whatever the member really holds.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member.filename} is not packed with Deflate")
    with archive.open(member) as stream:
        return File(member.filename, stream.read(member.file_size), creation_time(member))


def pack(files: Iterable[File]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in files:
            add_file(archive, file)
    return packed.getvalue()


def add_file(archive: zipfile.ZipFile, file: File) -> None:
    """A zip's own times have no zone and begin in 1980, so the member's comment holds the time."""
    member = zipfile.ZipInfo(file.name)
    member.comment = b"" if file.created_at is None else b"created %d" % file.created_at
    archive.writestr(member, file.data)


def creation_time(member: zipfile.ZipInfo) -> int | None:
    if own := re.fullmatch(rb"created (-?[0-9]{1,10})", member.comment):
        return int(own[1])
    # The year 1980 stands for no time.
    return int(time.mktime((*member.date_time, 0, 0, -1))) if member.date_time[0] > 1980 else None

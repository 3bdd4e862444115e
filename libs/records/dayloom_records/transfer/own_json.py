"""Dayloom's JSON export: each record as the tools show it, with what an import needs besides."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any, TypeVar

from pydantic import BaseModel, ValidationError

from dayloom_contract.results import Json, compact
from dayloom_errors import invalid
from dayloom_files.imports import File, TooMuchError
from dayloom_records.service import Service
from dayloom_records.storage.record import C, Record
from dayloom_records.transfer.imports import Import
from dayloom_records.transfer.items import revision

FORMAT = 1
_WHOLE_BYTES, _WHOLE_VALUES = 20 * 2**20, 1_200_000  # Parsed JSON takes many times the memory of its text.
_OTHER_LINE = re.compile(rb'\n(?!\{"[^\n]*\},?\r?\n|\]\}\s*\Z|\Z)')
M = TypeVar("M", bound=BaseModel)


def exported(service: Service[C, Any], record: Record[C]) -> Json:
    view: Json = service.view(record)
    del view["trashed"]
    return {**view, "uid": record.uid, "revision": revision(record)}


def write_json(out: IO[bytes], name: str, entries: Iterable[Json]) -> int:
    """One record a line, so that the file can be compared and searched as text."""
    out.write(_head(name))
    count = 0
    for count, entry in enumerate(entries, 1):
        out.write(f"{',' if count > 1 else ''}\n{compact(entry)}".encode())
    out.write(b"\n]}\n")
    return count


def whole_text(file: File, encoding: str) -> str:
    """The text of a JSON file that must be parsed at once. A file that would take too much memory is refused."""
    if len(file.data) > _WHOLE_BYTES or sum(map(file.data.count, b",[{")) > _WHOLE_VALUES:
        raise TooMuchError(f"{_WHOLE_BYTES >> 20} MiB or {_WHOLE_VALUES:,} values of JSON, in {file.name}")
    return file.text(encoding)


def parse_json(name: str, text: str, line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise invalid(f"{name} is not valid JSON at line {error.lineno + line - 1}: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise invalid(f"{name} is nested too deeply, or has a number that is too long.") from None


def is_as_exported(file: File, service: str) -> bool:
    """Whether the file still has one record a line, so that it can be read one record at a time."""
    head = re.match(re.escape(_head(service)) + rb"\r?\n", file.data)
    return bool(head and re.search(rb"\n\]\}\s*\Z", file.data[-20:]) and not _OTHER_LINE.search(file.data))


def own_records(job: Import[Any, Any], file: File, service: str) -> Iterator[tuple[str, str | None, Any]]:
    """Each record's place, title and fields."""
    if is_as_exported(file, service):
        count, entries = file.data.count(b"\n{"), _entries_by_line(file, job.options.encoding)
    else:
        listed = _listed_entries(file.name, parse_json(file.name, whole_text(file, job.options.encoding)), service)
        count, entries = len(listed), iter(listed)
    job.count_items(count)
    for number, entry in enumerate(entries, 1):
        job.progress("Reading", number, count)
        title = entry.get("title") if isinstance(entry, dict) else None
        yield f"{file.name}, record {number}", title if isinstance(title, str) else None, entry


def _head(service: str) -> bytes:
    return f'{{"dayloom_export":"{service}","format":{FORMAT},"records":['.encode()


def _entries_by_line(file: File, encoding: str) -> Iterator[Any]:
    for number, data in enumerate(io.BytesIO(file.data), 1):
        if number > 1 and data.startswith(b"{"):
            yield parse_json(file.name, whole_text(File(file.name, data.rstrip(b",\r\n")), encoding), number)


def _listed_entries(name: str, document: Any, service: str) -> list[Any]:
    if not isinstance(document, dict) or document.get("dayloom_export") != service:
        raise invalid(f"{name} is not Dayloom's export of {service}.")
    if document.get("format") != FORMAT:
        raise invalid(f"{name} has a format that this release does not read. If it is newer, upgrade Dayloom.")
    if not isinstance(listed := document.get("records"), list):
        raise invalid(f"{name} has no list of records.")
    return listed


def parse_entry(model: type[M], entry: Any) -> M:
    """Check a record's fields. A null counts as a missing field."""
    if not isinstance(entry, dict):
        raise invalid("It is not a JSON object.")
    try:
        return model.model_validate({key: value for key, value in entry.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise invalid(f"{'.'.join(map(str, problem['loc']))} is missing or wrong: {problem['msg']}.") from None

"""Writing and checking a backup: a zip of a manifest and each service's part."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

from dayloom_client.gateway import GatewayClient
from dayloom_client.transfer import download, upload
from dayloom_contract import KIND_OF, SERVICES, VERSION
from dayloom_contract.operations import BackUp, CheckBackup
from dayloom_contract.results import counted
from dayloom_errors import invalid
from dayloom_files.imports import ZIP_FAULTS
from dayloom_files.private import naming_file_errors, written_atomically

FORMAT = 1
_QUICK = 2  # It packs faster than the default level, into a somewhat larger file.
_MANIFEST = "manifest.json"
_FAULTS = (*ZIP_FAULTS, LookupError, TypeError, ValueError, OSError)

Counts = dict[str, int]  # Of records, by service.


class Label(NamedTuple):
    made_at: datetime
    records: Counts
    trashed: int  # How many of them are in the trash, if the backup tells.


def write_backup(client: GatewayClient, out: IO[bytes], services: Sequence[str], now: datetime) -> Counts:
    counts = {}
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICK) as archive:
        for service in services:
            with archive.open(part_name(service), "w", force_zip64=True) as part:
                counts[service] = download(client, BackUp(service=service), part)
        made = now.isoformat(timespec="seconds")
        manifest = {"dayloom_backup": FORMAT, "release": VERSION, "made_at": made, "records": counts}
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=2))
    return counts


def save_backup(client: GatewayClient, file: Path, services: Sequence[str], now: datetime) -> Counts:
    with written_atomically(file) as out:
        return write_backup(client, out, services, now)


@contextmanager
def opened_backup(file: Path) -> Iterator[tuple[zipfile.ZipFile, list[str]]]:
    with naming_file_errors(file), file.open("rb") as source:
        yield read_backup(source, str(file))


def read_backup(source: IO[bytes], name: str) -> tuple[zipfile.ZipFile, list[str]]:
    """The backup with its checksums checked, and the services that it holds."""
    problem = invalid(f"{name} is not a Dayloom backup, or it is damaged. Nothing was changed.", reason="bad_backup")
    try:
        archive = zipfile.ZipFile(source)
        manifest = _manifest(archive)
        if manifest["dayloom_backup"] != FORMAT or not set(manifest["records"]) <= set(SERVICES):
            text = f"{name} was written by a newer release of Dayloom. Upgrade Dayloom to restore it."
            raise invalid(text, reason="newer_backup")
        held = list(manifest["records"])
        if not held or not set(map(part_name, held)) <= set(archive.namelist()) or archive.testzip():
            raise problem
    except _FAULTS:
        raise problem from None
    return archive, held


def empty_backup(service: str) -> tuple[zipfile.ZipFile, list[str]]:
    """As `read_backup` gives it. Its part is in the first format, which every release reads."""
    counts = dict.fromkeys(("last_id", "last_change", "records", "versions"), 0)
    archive = zipfile.ZipFile(io.BytesIO(), "w")
    archive.writestr(part_name(service), json.dumps({"service": service, "layout": f"{service}_0001", **counts}))
    return archive, [service]


def label_of(source: IO[bytes] | Path) -> Label | None:
    """What a file says of itself, without reading its records. None if it does not claim to be a backup."""
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = _manifest(archive)
            records = {each: int(manifest["records"][each]) for each in SERVICES if each in manifest["records"]}
            trashed = sum(_trashed(archive, service) for service in records)
        made_at = datetime.fromisoformat(manifest["made_at"]).astimezone(UTC)
        return Label(made_at, records, trashed) if manifest["dayloom_backup"] and records else None
    except (*_FAULTS, OverflowError):
        return None


def _manifest(archive: zipfile.ZipFile) -> Any:
    with archive.open(_MANIFEST) as stream:
        return json.loads(stream.read(2**16))


def _trashed(archive: zipfile.ZipFile, service: str) -> int:
    """An older release's header does not tell, and damage is for a restore to report."""
    with suppress(*_FAULTS), archive.open(part_name(service)) as part:
        return int(json.loads(part.readline(2**20))["trashed"])
    return 0


def check_backup(client: GatewayClient, archive: zipfile.ZipFile, services: Sequence[str]) -> Counts:
    """Each service reads its part as a restore would, and changes nothing."""
    counts = {}
    for service in services:
        with archive.open(part_name(service)) as part:
            counts[service] = upload(client, CheckBackup(service=service), part)
    return counts


def hold_the_same(one: Path, other: Path) -> bool:
    """A part holds the preferences too, such as the calendars' colours, and no time of its own."""

    def checksums(file: Path) -> list[tuple[int, int]]:
        with zipfile.ZipFile(file) as archive:
            return [(each.CRC, each.file_size) for each in archive.infolist() if each.filename != _MANIFEST]

    return checksums(one) == checksums(other)


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def part_name(service: str) -> str:
    return f"{service}.jsonl"


def unused_path(folder: Path, name: str, now: datetime) -> Path:
    paths = (folder / f"{name}-{now:%Y%m%d-%H%M%S}{f'-{number}' if number > 1 else ''}.zip" for number in count(1))
    return next(path for path in paths if not path.exists())


def counts_text(counts: Counts) -> str:
    *first, last = (counted(number, KIND_OF[service]) for service, number in counts.items())
    return f"{', '.join(first)} and {last}" if first else last

"""Reading an .ics file for an import, and writing one for an export. `ical` knows the format itself."""

import pickle
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from os import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from dayloom_contract import VERSION
from dayloom_contract.arguments import checked_text
from dayloom_files.imports import MOST_ITEMS, File, TooMuchError
from dayloom_ical.components import Block, split_blocks
from dayloom_ical.extra_lines import check_extra_lines
from dayloom_ical.lines import LONGEST_LINE, unfolded
from dayloom_ical.shared_uids import Traits, own_uids, uid_of, with_uid
from dayloom_ical.times import TimeReader
from dayloom_ical.transitions import vtimezone_lines
from dayloom_ical.writer import TimeWriter, folded_lines, text_line, utc_text
from dayloom_ical.zones import FileZones
from dayloom_records.storage.record import Record
from dayloom_records.transfer.imports import Import
from dayloom_records.transfer.items import revision
from dayloom_serving.streams import scratch_file

CALENDAR_HEAD = ("VERSION:2.0", f"PRODID:-//Dayloom//Dayloom {VERSION}//EN")


def read_blocks(job: Import[Any, Any], file: File, stage: str) -> Iterator[tuple[Block, TimeReader]]:
    """Each component, with the zones of the calendar that it is in.

    A zone may be defined after its use, so the components wait in a temporary file until all have been seen.
    """
    zones = FileZones(job.now.year, job.options.timezone)
    readers: dict[int, TimeReader] = {}
    uids: Counter[int] = Counter()  # By their hashes, since a file's UIDs can fill the memory.
    with scratch_file() as waiting:
        for block in _blocks(job, file):
            if block.name == "VTIMEZONE":
                zones.define(block)
            elif block.name != "VCALENDAR":
                job.count_items(1)
                pickle.dump(vars(block), waiting)
                if (uid := uid_of(block)) and not block.peek("RECURRENCE-ID"):
                    uids[hash((block.name, uid))] += 1
            elif len(readers) == MOST_ITEMS:
                raise TooMuchError(f"{MOST_ITEMS:,} calendars in a file")
            else:
                readers[block.calendar] = TimeReader(block, zones, job.options.timezone or job.zone)
    with waiting:
        shared = {each for each, count in uids.items() if count > 1}
        own = _own_uids(job, _read_back(job, waiting, "Reading") if shared else (), shared, readers)
        for block in _read_back(job, waiting, stage):
            yield with_uid(block, own[block.place]) if block.place in own else block, readers[block.calendar]


def _read_back(job: Import[Any, Any], waiting: IO[bytes], stage: str) -> Iterator[Block]:
    size = waiting.seek(0, SEEK_END)
    waiting.seek(0)
    while (done := waiting.tell()) < size:
        job.progress(stage, done, size)
        yield Block(**pickle.load(waiting))


def _own_uids(
    job: Import[Any, Any], blocks: Iterable[Block], shared: set[int], readers: dict[int, TimeReader]
) -> dict[str, str]:
    """By their places, for the components that share a UID within one named calendar."""
    families: dict[tuple[str, str, str], dict[str, Traits]] = defaultdict(dict)
    for block in blocks:
        if (uid := uid_of(block)) and hash((block.name, uid)) in shared and not block.too_large:
            families[uid, block.name, readers[block.calendar].calendar_name][block.place] = traits = Traits.of(block)
            job.count_bytes(len(uid) + len(ascii(traits)))
    return {
        place: own
        for (uid, *_), members in families.items()
        for place, own in zip(members, own_uids(uid, list(members.values())), strict=True)
        if own != uid
    }


def _blocks(job: Import[Any, Any], file: File) -> Iterator[Block]:
    stream = file.open(job.options.encoding, "surrogateescape", newline=None)
    try:
        for block in split_blocks(file.name, unfolded(stream)):
            job.progress("Reading", stream.buffer.tell(), len(file.data))
            yield block
    except UnicodeError:
        raise file.not_text(job.options.encoding) from None


def checked_extra_lines(lines: Iterable[str]) -> tuple[str, ...]:
    """Check the `ical` of a record in a JSON file, since a later export writes these lines as they are."""
    checked = tuple(checked_text("A line of ical", line, LONGEST_LINE) for line in lines)
    check_extra_lines(checked)
    return checked


def identity_lines(record: Record[Any]) -> list[str]:
    changed = utc_text(record.updated_at)
    stamps = [f"DTSTAMP:{changed}", f"LAST-MODIFIED:{changed}", f"X-DAYLOOM-REVISION:{revision(record)}"]
    return [text_line("UID", record.uid), *stamps]


def write_calendar(out: IO[bytes], records: Iterable[list[str]], zones: TimeWriter, head: Iterable[str] = ()) -> int:
    """Write a VCALENDAR, and return the number of records. Iterating `records` fills `zones`."""
    count = 0
    with SpooledTemporaryFile(2**20) as body:  # Some programs need the zones before the first use.
        for lines in records:
            body.write(folded_lines(lines))
            count += 1
        out.write(folded_lines(["BEGIN:VCALENDAR", *CALENDAR_HEAD, *head]))
        # A calendar may not be empty, so one with no record still defines a zone.
        for key, year in sorted((zones.first_years if count else {"UTC": 1970}).items()):
            out.write(folded_lines(vtimezone_lines(key, year)))
        body.seek(0)
        shutil.copyfileobj(body, out)
    out.write(b"END:VCALENDAR\r\n")
    return count

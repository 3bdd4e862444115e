"""Writing a calendar, with a VTIMEZONE for each zone that it uses."""

import re
import shutil
from collections.abc import Iterable
from datetime import UTC, datetime
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from zoneinfo import ZoneInfo

from icalendar.parser import Contentline

from dayloom_common import VERSION
from dayloom_common.storage.record import Record
from dayloom_common.time.moments import When, at, instant
from dayloom_common.transfer.ical.transitions import definition
from dayloom_common.transfer.items import revision

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f]")  # iCalendar has no way to write these.
_ESCAPES = str.maketrans({"\\": "\\\\", ";": "\\;", ",": "\\,", "\n": "\\n", "\r": "\\n"})


def escaped(text: str) -> str:
    # icalendar's own escaping turns the `\N` of `C:\New` into a line break.
    return _CONTROL.sub("", text.replace("\r\n", "\n").translate(_ESCAPES))


def text_line(name: str, text: str) -> str:
    return f"{name}:{escaped(text)}"


def utc_text(seconds: int) -> str:
    return f"{at(seconds, UTC):%Y%m%dT%H%M%SZ}"


def identity_lines(record: Record[Any]) -> list[str]:
    changed = utc_text(record.updated_at)
    stamps = [f"DTSTAMP:{changed}", f"LAST-MODIFIED:{changed}", f"X-DAYLOOM-REVISION:{revision(record)}"]
    return [text_line("UID", record.uid), *stamps]


class Zones:
    """Writes times, and remembers from which year on each zone must be defined."""

    def __init__(self) -> None:
        self.first_years: dict[str, int] = {}

    def line(self, name: str, when: When, zone: str) -> str:
        if not isinstance(when, datetime):
            return f"{name};VALUE=DATE:{when:%Y%m%d}"
        if zone == "UTC" or when.fold:  # Only UTC can name the second of a repeated hour.
            return f"{name}:{utc_text(instant(when, ZoneInfo(zone)))}"
        self.first_years[zone] = min(when.year, self.first_years.get(zone, when.year))
        return f"{name};TZID={zone}:{when:%Y%m%dT%H%M%S}"


def write_calendar(out: IO[bytes], records: Iterable[list[str]], zones: Zones, head: Iterable[str] = ()) -> int:
    """`records` gives each record's lines, and fills `zones` meanwhile."""
    count = 0
    with SpooledTemporaryFile(2**20) as body:  # Some programs need the zones before the first use.
        for lines in records:
            body.write(_folded(lines))
            count += 1
        out.write(_folded(["BEGIN:VCALENDAR", "VERSION:2.0", f"PRODID:-//Dayloom//Dayloom {VERSION}//EN", *head]))
        # A calendar may not be empty, so one with no record still defines a zone.
        for key, year in sorted((zones.first_years if count else {"UTC": 1970}).items()):
            out.write(_folded(definition(key, year)))
        body.seek(0)
        shutil.copyfileobj(body, out)
    out.write(b"END:VCALENDAR\r\n")
    return count


def _folded(lines: Iterable[str]) -> bytes:
    folded = []
    for line in lines:
        data = (line := _CONTROL.sub("", line)).encode()
        folded.append(data if len(data) <= 75 else Contentline(line).to_ical())  # type: ignore[no-untyped-call]
    return b"\r\n".join(folded) + b"\r\n"

"""Damaged files: each is read, or refused with a cause, and what is read can be exported.

For a longer search: FUZZ_ROUNDS=20000 FUZZ_SEED=7 pytest tests/transfer/test_fuzzing.py
"""

import os
import random
import re
from datetime import datetime

import pytest

from dayloom_calendar.formats.ics_writer import event_lines
from dayloom_calendar.formats.importer import CalendarImport
from dayloom_contract.results import compact
from dayloom_errors import DayloomError
from dayloom_files.imports import File
from dayloom_ical.writer import TimeWriter, folded_lines
from dayloom_notes.formats.importer import NotesImport
from dayloom_records.transfer.imports import ImportOptions
from dayloom_tasks.formats.importer import TasksImport
from dayloom_tasks.formats.vtodo import kept_lines
from tests.support.stack import ZONE
from tests.transfer import test_calendar_import, test_misread_calendars, test_misread_tables, test_tasks
from tests.transfer.samples import ALARM, event, ics

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", "400")), int(os.environ.get("FUZZ_SEED", "1"))
CALENDARS = [
    ics(*parts) for module in (test_calendar_import, test_misread_calendars) for parts, *_ in module.CALENDARS.values()
]
ALARMS = f"{ALARM}|{ALARM.replace(':-PT10M', ';VALUE=DATE-TIME:20270111T130000Z')}|X-DAYLOOM-LINKS:task:3"
CALENDARS += [ics(event(f"DTSTART:20270112{time}|DTEND:20270112{time}|{ALARMS}")) for time in ("", "T090000")] * 3
OWN_TABLE = (
    "title,due,repeat,repeat_mode,remind_minutes,links,recurrence_anchor,revision\n"
    'A,2027-01-12,FREQ=WEEKLY;COUNT=9,skip_missed,"10, 60",note:2,2027-01-05|2027-01-12|UTC|3,r1\n'
)
SAMPLES = {
    "events.ics": (CalendarImport, CALENDARS),
    "tasks.ics": (TasksImport, [each.replace("VEVENT", "VTODO").replace("DTEND", "DUE") for each in CALENDARS]),
    "tasks.csv": (
        TasksImport,
        [*test_tasks.SAVED.values(), *[test_tasks.TODOIST, test_misread_tables.TICKTICK, OWN_TABLE] * 4],
    ),
    "note.md": (
        NotesImport,
        ["---\ntitle: Re: soup\ntags: [a, '#b']\nby: &x {a: 1}\n---\nBoil", "---\ntags:\n  - a\nb: |\n  c\n? d\n---\n"],
    ),
}
PIECES = [
    *("", "\n", "\r\n ", "\0", '"', "'", "\\", ",", ";", ":", "=", "[", "{", "*x", "#", "\t", "é", "²", "٣", "\u2028"),
    *("0", "-1", "99", "9" * 30, "00010101", "99991231", "19000101", "22001231", "T000000Z", "T235959", "+2359", "Z"),
    *(
        "0001",
        "9999",
        "P9999999W",
        "-PT1H",
        "HOURLY",
        "YEARLY",
        "MONTHLY",
        ";BYSETPOS=-1",
        ";BYMONTHDAY=31",
        ";BYHOUR=1,2",
    ),
    *(";VALUE=DATE", ";TZID=Own", ";RANGE=THISANDFUTURE", ";ENCODING=BASE64", ";QUOTED-PRINTABLE", '"\\UFFFFFFFF"'),
    *(";CHARSET=utf-7", ";CHARSET=rot13", "\udce9", '"\\ud800"', "\r\nX-DAYLOOM-RRULE:FREQ=MONTHLY\r\n"),
]


def damaged(text, others, chance):
    parts = re.findall(r"\d{1,8}|[A-Za-z-]+|.", text, re.DOTALL)
    numbers = [at for at, part in enumerate(parts) if part.isdigit()]
    for _ in range(chance.randint(1, 3)):
        at = chance.choice(numbers) if numbers and chance.random() < 0.5 else chance.randrange(len(parts))
        line = chance.choice(chance.choice(others).splitlines(keepends=True))
        piece = chance.choice(PIECES)
        parts[at] = chance.choice([piece, piece, parts[at] + piece, f"{parts[at]}\n{line}"])
    return "".join(parts).encode(errors="surrogateescape")


def is_read(name, data):
    importer, _ = SAMPLES[name]
    job = importer(ImportOptions(), datetime(2027, 1, 4, 9, tzinfo=ZONE), ZONE, lambda *_: None)
    try:
        job.read_all([File(name, data)])
        compact(vars(job.summary)).encode()
        for item in job.items:
            item.content.index_rows(1)
            if importer is CalendarImport:
                folded_lines(event_lines(item.content, [], TimeWriter()))
            elif importer is TasksImport:
                folded_lines(kept_lines(item.content).lines_except(()))
    except Exception as error:
        if not (isinstance(error, DayloomError) and error.code == "validation_error" and not job.items):
            error.add_note(repr(data))
            raise
    return bool(job.items)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_with_a_cause(name):
    _, samples = SAMPLES[name]
    chance = random.Random(SEED)
    read = sum(is_read(name, damaged(chance.choice(samples), samples, chance)) for _ in range(ROUNDS))
    assert read > ROUNDS / 10

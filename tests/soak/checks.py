"""What must hold after the kills. Each check yields a sentence for each fault."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from datetime import date, timedelta

from dayloom_contract import KIND_OF, SERVICES
from dayloom_contract.source_keys import MIRROR
from tests.soak.ledger import MADE, NOT_MADE, UNKNOWN, words_in

_TIMES_FOUND = {MADE: [1], NOT_MADE: [0], UNKNOWN: [0, 1]}


def faults(load, data):
    records = {each: list(load.owner.records(f"list_{KIND_OF[each]}s")) for each in SERVICES}
    records["notes"] = [load.owner.call("get_note", note_id=each["id"])["data"] for each in records["notes"]]
    events = [each for each in records["calendar"] if not (each["source_key"] or "").startswith(MIRROR)]
    yield from _writes(load.told, words_in(records["tasks"] + events + records["notes"]))
    yield from _server(load, records["tasks"] + events)
    yield from load.vault.faults(records["notes"])
    yield from load.proposing.faults()
    yield from _bills([each for each in records["tasks"] if each["project"] == "Bills"], load.counts["paid"])
    yield from mirror_faults(load)
    journalled = set()
    for service in SERVICES:
        with closing(sqlite3.connect(data / f"{service}.db")) as db:
            yield from (f"{service}: {each}" for each in _journal(db, records[service]))
            journalled |= {each for (each,) in db.execute("SELECT change_id FROM versions")}
    yield from (f"The change {each} is not in the journal." for each in load.change_ids - journalled)


def _writes(told, found):
    for word, outcome in told.items():
        if found[word] not in _TIMES_FOUND[outcome]:
            yield f"{word} was reported as {outcome}, and is there {found[word]} times."


def _server(load, records):
    here, there = {}, {}
    for name, collection in load.collections.items():
        here[name] = [each for each in records if name in (each.get("calendar"), each.get("project"))]
        there[name] = [
            {field.lower().replace("summary", "title"): str(text) for field, text in part.items()}
            for item in load.phone.items(collection).values()
            for part in item
        ]
        ours, theirs = words_in(here[name]), words_in(there[name])
        for word in ours | theirs:
            if ours[word] != theirs[word]:
                yield f"{word} is in {name} {ours[word]} times here, and {theirs[word]} times on the server."
    yield from load.moving.faults(here, there)


def _bills(bills, paid):
    days = [str(date(2030, 1, 1) + timedelta(days=number)) for number in range(max(len(bills), paid + 1))]
    wanted = [(day, "pending" if day == days[-1] else "completed") for day in days]
    if sorted((each["due_date"], each["status"]) for each in bills) != wanted:
        yield f"The {len(bills)} bills are not one for each day, after {paid} payments."


def mirror_faults(load):
    tasks, deadlines = load.owner.records("list_tasks"), load.owner.records("list_events", source_key=MIRROR)
    wanted = Counter((f"{MIRROR}{each['id']}", each["due_date"]) for each in tasks if each["status"] != "completed")
    found = Counter((each["source_key"], each["start_time"]) for each in deadlines)
    yield from (f"The deadline {each} is missing." for each in wanted - found)
    yield from (f"The deadline {each} is left over." for each in found - wanted)


def _journal(db, listed):
    if (verdict := db.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
        yield f"The file is damaged: {verdict}"
    versions = defaultdict(list)
    for record_id, *row in db.execute(
        "SELECT record_id, version, trashed, content, author FROM versions ORDER BY change"
    ):
        versions[record_id].append(row)
    records = {id: row for id, *row in db.execute("SELECT id, version, trashed, content, updated_by FROM records")}
    for id in records.keys() | versions.keys():
        rows = versions[id]
        if not rows or records.get(id) != rows[-1] or [row[0] for row in rows] != list(range(1, len(rows) + 1)):
            yield f"Record {id} and its versions disagree."
    if (
        db.execute("SELECT last_change FROM counters").fetchone()
        != db.execute("SELECT max(change) FROM versions").fetchone()
    ):
        yield "The last change's number is not that of the last version."
    live = sorted((id, row[0]) for id, row in records.items() if not row[1])
    if sorted((each["id"], each["version"]) for each in listed) != live:
        yield "The listing is not the records that are outside the trash."

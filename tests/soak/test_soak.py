"""The short form of `make soak`."""

import sqlite3
from contextlib import closing

from dayloom_contract.operations import RemoveSync
from tests.soak.checks import faults
from tests.soak.ledger import MADE
from tests.soak.run import soaked
from tests.sync.samples import meeting


def test_kills_of_all_five_processes_lose_and_double_nothing(tmp_path):
    with soaked(tmp_path, kills=5, seed=1) as load:
        assert list(faults(load, tmp_path / "data")) == []
        done = "steps approved", "steps not approved", "moves on the server", "files edited", "undone"
        assert all(load.counts[each] for each in done), load.counts

        # The checks do see a lost write, a doubled one, an item in two places, a stray note and a gap in the journal.
        for account in ("home", "vault"):
            load.agent.run(RemoveSync(name=account))
        load.told["w9999999x"] = MADE
        load.owner.call("create_note", title="w0000000x", content="a")  # The title of the first event that moves.
        load.phone.put(f"{load.collections['Home']}copy.ics", meeting("w0000000x").replace("UID:w", "UID:copy"))
        with closing(sqlite3.connect(tmp_path / "data/tasks.db")) as db, db:
            db.execute("DELETE FROM versions WHERE record_id = 1 AND version = 1")
        found = "\n".join(faults(load, tmp_path / "data"))
        for fault in (
            "w9999999x was reported as made, and is there 0 times.",
            "w0000000x was reported as made, and is there 2 times.",
            "w0000000x is in Home",
            "The event w0000000x belongs in",
            "The note w0000000x has no file",
            "tasks: Record 1 and its versions disagree.",
        ):
            assert fault in found

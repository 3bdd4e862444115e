"""The short form of `make soak`."""

import sqlite3
from contextlib import closing

from tests.soak.checks import faults
from tests.soak.load import MADE
from tests.soak.run import soaked


def test_kills_of_all_five_processes_lose_and_double_nothing(tmp_path):
    with soaked(tmp_path, kills=10, seed=1) as load:
        assert list(faults(load, tmp_path / "data")) == []
        assert all(load.counts[each] for each in ("approved", "undone", "paid"))
        assert load.synced

        # The checks do see a lost write, a doubled one and a gap in the journal.
        load.told["w9999999x"] = MADE
        load.owner.call(
            "create_note", title=next(word for word, told in load.told.items() if told == MADE), content="a"
        )
        with closing(sqlite3.connect(tmp_path / "data/tasks.db")) as db, db:
            db.execute("DELETE FROM versions WHERE record_id = 1 AND version = 1")
        doubled, lost, gap = list(faults(load, tmp_path / "data"))
        assert ("2 times" in doubled, "0 times" in lost, gap) == (
            True,
            True,
            "tasks: Record 1 and its versions disagree.",
        )

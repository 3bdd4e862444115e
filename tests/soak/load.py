"""Users who write at once."""

import random
from contextlib import suppress
from datetime import date, timedelta

from dayloom_client.undo import undo_changes
from dayloom_contract.operations import AddSync, RunSync
from dayloom_errors import DayloomError
from tests.soak.ledger import DOWN, MADE, NOT_MADE, Ledger, outcome_of, until_answered
from tests.soak.moving import Moving
from tests.soak.proposing import Proposing
from tests.soak.vault import Vault
from tests.sync.samples import meeting

_SYNCED = "Work"


class Load(Ledger):
    def __init__(self, system, phone, server_url, seed):
        super().__init__(system)
        self.phone, self._random = phone, random.Random(seed)
        self.moving, self.vault = Moving(self, phone), Vault(self, system.folder / "vault")
        self.collections = {_SYNCED: phone.make(_SYNCED), **self.moving.collections}
        self.agent.run(AddSync(name="home", url=server_url, user=phone.user, password=phone.password))
        self.agent.run(RunSync())
        self.proposing = Proposing(self, system.url, random.Random(seed))
        self._log = self.new_log()
        self.owner.call("create_task", title="Bill", due_date="2030-01-01", recurrence="every day", project="Bills")

    def users(self):
        """Each is one round of one user, with the seconds to wait after it."""
        return dict.fromkeys((self.create, self.append, self.pay), 0.2) | {
            self.undo: 0.5,
            self.proposing.one_round: 0.3,
            self.vault.one_round: 0.5,
            self.vault.release: 10,
            self.moving.one_round: 1,
            self.edit_on_both_sides: 2,  # The server reads all its items for each request.
        }

    def create(self):
        day = self._day()
        fields = {"task": {"due_date": day}, "event": {"start_time": day}, "note": {"content": "Text"}}
        kind, word = self._random.choice(list(fields)), self.word()
        self.write(f"create_{kind}", word=word, title=word, **fields[kind])

    def append(self):
        result = self.write("update_note", word=(word := self.word()), note_id=self._log, append=word)
        if result["success"] and result["data"]["version"] > 200:
            self._log = self.new_log()

    def pay(self):
        """Completing a recurring task is two writes in one change."""
        (bill,) = self.read("list_tasks", project="Bills", status="open")
        result = self.owner.result("complete_task", {"task_id": bill["id"]})
        if outcome_of(result) == MADE and result["change_id"]:  # An unanswered one may have landed since the list.
            self.change_ids.add(result["change_id"])
            self.counts["paid"] += 1

    def undo(self):
        """One change in two services, undone until both have done their part."""
        change, words = self.owner.for_change("undoer"), (self.word(), self.word())
        self.write("create_task", change, word=words[0], title=words[0], due_date=self._day())
        self.write("create_note", change, word=words[1], title=words[1], content="Text")

        def undo_all():
            report = undo_changes(self.owner, "cli", change_ids=[change.change_id])
            assert not report["skipped"], report
            if report["errors"]:
                raise DayloomError(DOWN, str(report["errors"]))

        until_answered(undo_all)
        self.told |= {word: NOT_MADE for word in words if self.told[word] == MADE}
        self.counts["undone"] += 1

    def edit_on_both_sides(self):
        """A new event on each side. The phone's then gets a new place there, and a new description here."""
        ours, theirs = self.word(), self.word(MADE)
        self.write("create_event", word=ours, title=ours, start_time=self._day(), calendar=_SYNCED)
        self.phone.put(href := f"{self.collections[_SYNCED]}{theirs}.ics", meeting(theirs))
        with suppress(DayloomError):
            self.agent.run(RunSync(name="home"))
        for event in self.read("list_events", query=theirs):
            self.phone.edit(href, "SUMMARY:", f"LOCATION:{self.word(MADE)}|SUMMARY:")
            self.write("update_event", word=(word := self.word()), event_id=event["id"], description=word)
            self.counts["events edited on both sides"] += 1

    def _day(self):
        return str(date(2030, 1, 1) + timedelta(days=self._random.randrange(3000)))

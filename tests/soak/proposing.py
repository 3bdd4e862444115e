"""A client that must ask proposes five steps in three services, and the person decides."""

from contextlib import suppress
from itertools import cycle
from typing import NamedTuple

from dayloom_client.gateway import GatewayClient
from dayloom_contract.operations import AddClient, Approve, Deny, ListApprovals
from dayloom_errors import DayloomError
from tests.soak.ledger import DOWN, MADE, NOT_MADE, until_answered


class Step(NamedTuple):
    approval_id: str
    word: str
    record_id: int | None  # Reserved for the record that it makes.
    needs: tuple[str, ...]  # Its own approval id, and those of the steps that it depends on.


class Proposing:
    def __init__(self, ledger, url, pick):
        self._ledger, self._owner, self._pick = ledger, ledger.owner, pick
        self._helper = GatewayClient(url, self._owner.run(AddClient(name="helper", access="ask"))["token"])
        self._answers = cycle((self._leave_one_out, self._approve_all, self._deny_all, self._think_again))
        self._faults, self._log = [], ledger.new_log()
        self._steps = self._propose()

    def one_round(self):
        """It ends with a new proposal, so one always waits while the processes die, and the last is never decided."""
        self._faults += self._unless_all_wait()
        ids = [each.approval_id for each in self._steps]
        wanted = next(self._answers)(ids)
        # Denying changes nothing that is decided, and its answer says what came of each step.
        made = {each["approval_id"] for each in self._send(Deny, ids) if each.get("reason") == "already_approved"}
        for step in self._steps:
            is_made = step.approval_id in made
            self._ledger.told[step.word] = MADE if is_made else NOT_MADE
            self._ledger.counts["steps approved" if is_made else "steps not approved"] += 1
            if is_made and not made.issuperset(step.needs):
                self._faults.append(f"The step {step.word} was approved without one that it depends on.")
            if wanted is not None and is_made != wanted.issuperset(step.needs):
                self._faults.append(f"The step {step.word} is {self._ledger.told[step.word]}, against the decision.")
        if self._pick.random() < 0.01:
            self._log = self._ledger.new_log()
        self._steps = self._propose()

    def faults(self):
        return self._faults + self._unless_all_wait()

    def _propose(self):
        """The new note waits since it would be synced to the folder, and the rest for what they touch or link to."""
        note = self._ask("create_note", "title", content="Text")
        task = self._ask("create_task", "title", note, links=[f"note:{note.record_id}"], due_date="2031-01-01")
        return [
            note,
            task,
            self._ask("update_note", "append", note_id=self._log),
            self._ask("create_event", "title", task, links=[f"task:{task.record_id}"], start_time="2031-01-01"),
            self._ask("update_note", "append", note, note_id=note.record_id),
        ]

    def _ask(self, tool, field, earlier=None, **arguments):
        """A call whose answer is lost is sent again, which must not add it twice."""
        word = self._ledger.word(NOT_MADE)
        result = until_answered(lambda: _unless_down([self._helper.result(tool, {field: word, **arguments})]))[0]
        assert result.get("code") == "approval_required", result
        approval_id = result["approval_id"]
        return Step(approval_id, word, result.get("id"), (approval_id, *(earlier.needs if earlier else ())))

    # Each answer gives the steps that the person approved, or None if they cannot know.

    def _approve_all(self, ids):
        for _ in range(2):  # A double click.
            self._send(Approve, ids)
        return set(ids)

    def _deny_all(self, ids):
        self._send(Deny, ids)
        return set()

    def _leave_one_out(self, ids):
        self._send(Deny, [left_out := self._pick.choice(ids)])
        self._send(Approve, self._waiting())
        self._ledger.counts["proposals with a part left out"] += 1
        return set(ids) - {left_out}

    def _think_again(self, ids):
        """If the approval's answer is lost, the person denies what is left."""
        with suppress(DayloomError):
            _unless_down(self._owner.run(Approve(approval_ids=tuple(ids))))
            return set(ids)
        self._ledger.counts["proposals denied after a failed approval"] += 1
        return None

    def _send(self, answer, ids):
        results = until_answered(lambda: _unless_down(self._owner.run(answer(approval_ids=tuple(ids)))))
        self._ledger.change_ids |= {each["change_id"] for each in results if each.get("change_id")}
        return results

    def _waiting(self):
        return [each["approval_id"] for each in until_answered(lambda: self._owner.run(ListApprovals()))["approvals"]]

    def _unless_all_wait(self):
        asked, waiting = [each.approval_id for each in self._steps], self._waiting()
        return [f"The steps {asked} were asked for, but {waiting} wait."] * (asked != waiting)


def _unless_down(results):
    if down := [each for each in results if each.get("code") == DOWN]:
        raise DayloomError(DOWN, str(down))
    return results

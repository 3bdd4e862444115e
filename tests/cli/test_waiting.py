"""A command that waits long says so in a terminal."""

import io
import sys

from dayloom.clients import CommandClient
from dayloom_contract.operations import GetLastChange
from dayloom_records.storage.store import RecordStore
from tests.support.stack import eventually


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_line_comes_after_two_seconds_and_goes_with_the_answer(stack, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(RecordStore, "last_change", lambda _: eventually(terminal.getvalue) and 7)
    assert CommandClient(stack.url, stack.settings.token).run(GetLastChange(service="tasks")) == 7
    assert terminal.getvalue().startswith("\rWorking: ")
    assert terminal.getvalue().endswith(" s\x1b[K\r\x1b[K")

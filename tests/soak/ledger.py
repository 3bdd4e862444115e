"""What the users were told. Each write leaves a word that no other uses, so it can be counted afterwards."""

import re
import time
from collections import Counter
from itertools import count

from dayloom_errors import DayloomError

MADE, NOT_MADE, UNKNOWN = "made", "not made", "unknown"
DOWN = "connection_error"


def outcome_of(result):
    if result["success"]:
        return MADE
    assert result["code"] == DOWN, result
    return {"not_applied": NOT_MADE, "unknown": UNKNOWN}[result["outcome"]]


def until_answered(request):
    """For what is safe to send again."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return request()
        except DayloomError as error:
            if error.code != DOWN or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def words_in(records):
    texts = (each.get(field) or "" for each in records for field in ("title", "description", "location", "content"))
    return Counter(re.findall(r"w\d{7}x", " ".join(texts)))


class Ledger:
    def __init__(self, system):
        self.owner, self.agent = system.client, system.client_of("agent")
        self.told = {}  # What was said of each word's write.
        self.change_ids = set()  # Of the writes that were acknowledged.
        self.counts = Counter()
        self._numbers = count()

    def word(self, told=None):
        word = f"w{next(self._numbers):07}x"
        if told:
            self.told[word] = told
        return word

    def write(self, tool, client=None, *, word=None, **arguments):
        result = (client or self.owner).result(tool, arguments)
        outcome = outcome_of(result)
        if word:
            self.told[word] = outcome
        if outcome == MADE:
            self.change_ids.add(result["change_id"])
        return result

    def read(self, tool, **arguments):
        return until_answered(lambda: self.owner.call(tool, **arguments))["data"]

    def new_log(self):
        """A note to append to."""
        return until_answered(lambda: self.owner.call("create_note", title="Log", content="Start"))["data"]["id"]

"""Notes in a synced folder are edited, renamed and deleted from both sides."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from dayloom_contract.operations import AddFolder, RunSync
from dayloom_errors import DayloomError
from tests.soak.ledger import MADE, NOT_MADE, UNKNOWN, outcome_of
from tests.sync.vault import SAVES

_AFTER_A_DELETE = {MADE: NOT_MADE, NOT_MADE: MADE, UNKNOWN: UNKNOWN}
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


@dataclass
class File:
    path: Path
    words: list[str]  # Its name, and its paragraphs.
    id: int | None = None  # Its note's, once that has arrived.


class Vault:
    def __init__(self, ledger, root):
        self._ledger, self._root, self._new, self._saves = ledger, root, [], cycle(SAVES)
        edits = self._edit_both, self._move_file, self._move_note, self._delete_file, self._delete_note
        self._edits = cycle(edits)
        (root / "Moved").mkdir(parents=True)
        for _ in edits:
            self._add()
        ledger.agent.run(AddFolder(name="vault", folder=str(root)))

    def one_round(self):
        for file in list(self._new):
            for note in self._ledger.read("search_notes", query=file.words[0]):
                if note["title"] == file.words[0] and not file.id:
                    file.id = note["id"]
                    self._new.remove(file)
                    next(self._edits)(file)
                    self._ledger.counts["files edited"] += 1
        if len(self._new) < 5:
            self._add()

    def release(self):
        """Deletes past 20 in an hour wait for the person."""
        with suppress(DayloomError):
            self._ledger.agent.run(RunSync(name="vault", release=True))

    def faults(self, notes):
        here = Counter((Path(each["folder"] or "", each["title"]), each["content"].strip()) for each in notes)
        there = Counter(
            (Path(re.sub(r"( \(\d+\))?\.md$", "", str(path))), _FRONT_MATTER.sub("", text).strip())
            for each in self._root.rglob("*.md")
            if (path := each.relative_to(self._root)).parts[0] != ".trash"
            for text in [each.read_text()]
        )
        yield from (f"The note {name} has no file with its text, {text[-60:]!r}." for name, text in here - there)
        yield from (f"The file {name} has no note with its text, {text[-60:]!r}." for name, text in there - here)

    def _add(self):
        words = [self._ledger.word(MADE) for _ in range(4)]
        self._new.append(file := File(self._root / f"{words[0]}.md", words))
        self._save(file)

    def _save(self, file):
        next(self._saves)(file.path, "\n\n".join(file.words[1:]) + "\n")

    # The file always goes first, since an editor would save over what Dayloom has just written.

    def _edit_both(self, file):
        self._edit_file(file)
        self._append(file)

    def _move_file(self, file):
        file.path.rename(self._root / "Moved" / file.path.name)
        self._append(file)

    def _move_note(self, file):
        self._edit_file(file)
        self._ledger.write("update_note", note_id=file.id, folder="Moved")

    def _delete_file(self, file):
        file.path.unlink()
        self._ledger.told |= dict.fromkeys(file.words, NOT_MADE)

    def _delete_note(self, file):
        outcome = outcome_of(self._ledger.write("delete_note", note_id=file.id))
        self._ledger.told |= dict.fromkeys(file.words, _AFTER_A_DELETE[outcome])

    def _edit_file(self, file):
        file.words.insert(1, self._ledger.word(MADE))
        self._save(file)

    def _append(self, file):
        self._ledger.write("update_note", word=(word := self._ledger.word()), note_id=file.id, append=word)

"""A person's answer to what is held. It counts only for what was waiting when they gave it."""

from dataclasses import dataclass
from typing import Literal

from dayloom_routines.sync.remote import Collection, fingerprint
from dayloom_routines.sync.state import Delete, Item, Progress

Subject = Item | Delete | Collection | Progress  # The progress stands for its hold on everything.


@dataclass(frozen=True)
class Decision:
    answer: Literal["release", "discard"]
    keys: frozenset[str]

    def covers(self, subject: Subject) -> bool:
        return key_of(subject) in self.keys


def key_of(subject: Subject) -> str:
    """One word. A change that is edited further has another key."""
    if isinstance(subject, Item):
        version = subject.outgoing and subject.outgoing["write"] and subject.outgoing["write"]["version"]
        return fingerprint(f"{subject.step} {subject.collection} {subject.href} {version}")
    if isinstance(subject, Delete):
        return fingerprint(f"deleted {subject.uid}")
    return fingerprint(f"missing {subject.id}" if isinstance(subject, Collection) else f"everything {subject.hold_all}")

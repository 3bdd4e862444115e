"""A run's link to one service: what is yet to be told to it, and what it last answered."""

from dataclasses import dataclass, field

from dayloom_contract.sync import Answer, Exchanged, Found, Listed

# Each request is a transaction, whose commit costs as much as merging many items. Other writes wait while it lasts.
# A request may have 8 MiB, in which JSON may take six bytes for a character.
_MOST_FOUND, _MOST_CHARACTERS = 1000, 500_000


@dataclass
class Link:
    service: str
    answers: list[Answer] = field(default_factory=list)
    found: list[Found] = field(default_factory=list)
    characters: int = 0  # Of the texts in `found`.
    listed: dict[str, Listed] = field(default_factory=dict)
    last: Exchanged | None = None
    error: str | None = None  # A service that fails is left alone for the rest of the run.

    @property
    def has_news(self) -> bool:
        return bool(self.answers or self.found or self.listed)

    def has_room_for(self, found: Found) -> bool:
        size = self.characters + len(found["text"])
        return not self.found or (len(self.found) < _MOST_FOUND and size <= _MOST_CHARACTERS)

"""A note as it is stored."""

from dayloom_common.storage.record import Content, Place
from dayloom_common.tools import name_label
from dayloom_notes.words import note_tokens

NOTE_LIMIT = 1_000_000


class Note(Content):
    text: str
    tags: tuple[str, ...] = ()
    # Of an imported file, for export: its name within its folder, and the YAML that no field holds.
    path: str | None = None
    front_matter: str | None = None

    def place(self, change: int) -> Place:
        return Place(0, -change, 0)  # The newest change first.

    def labels(self) -> set[str]:
        return {name_label("tag", tag) for tag in self.tags}

    def searched_text(self) -> str:
        # NUL is in no text, so moving words between the title and the rest always shows as a change.
        return "\n".join((self.title, "\0", *self.tags, self.text))

    def tokens(self) -> set[str]:
        return note_tokens(self.title, "\n".join((*self.tags, self.text)))

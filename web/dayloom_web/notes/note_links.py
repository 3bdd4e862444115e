"""Where the `[[links]]` of a note lead: to the note, to a choice among several, or to making it."""

from collections.abc import Sequence

from dayloom_contract.notes import MOST_LINK_TARGETS, NoteRecord
from dayloom_contract.operations import FindLinkTargets
from dayloom_web.context import PageContext
from dayloom_web.markdown_links import name_and_heading
from dayloom_web.rendering import address


def meant_notes(context: PageContext, targets: Sequence[str], folder: str = "") -> dict[str, list[int]]:
    """The notes service decides, by the names that it finds backlinks by."""
    return context.client.run(FindLinkTargets(targets=list(targets[:MOST_LINK_TARGETS]), folder=folder))


def new_note_address(target: str, folder: str = "") -> str:
    """The editor of the note that a link in `folder` names. The link then leads to it."""
    path, _, title = name_and_heading(target)[0].removesuffix(".md").rpartition("/")
    parts = folder.split("/") if not path or path.startswith(".") else []
    for part in path.split("/"):
        parts = parts[:-1] if part == ".." else parts if part in ("", ".") else [*parts, part]
    return address("/page/notes/editor", title=title, folder="/".join(parts))


def destinations(context: PageContext, note: NoteRecord, targets: Sequence[str]) -> dict[str, str]:
    """By target. One that several notes fit is left out, and so leads to a search."""
    folder, found = note["folder"] or "", {}
    others = [each for each in targets if name_and_heading(each)[0]]
    meant = meant_notes(context, others, folder) if others else {}
    for target in targets:
        name, heading = name_and_heading(target)
        match meant.get(target) if name else [note["id"]]:
            case [note_id]:
                found[target] = address("/notes", note=note_id, heading=heading)
            case []:
                found[target] = new_note_address(target, folder)
    return found

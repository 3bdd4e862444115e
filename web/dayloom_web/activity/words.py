"""Authors and their changes, as the page words them."""

from dayloom_contract import authors
from dayloom_contract.history import HistoryEntry

_AUTHORS = {
    None: "Someone, before authors were kept",
    authors.PAGE: "You",
    authors.CLI: "You, in a terminal",
    authors.AGENT: "The chat",
    authors.IMPORT: "An import",
    authors.RESTORE: "A restore",
    authors.MIRROR: "The deadline mirror",
    authors.PREP: "Meeting prep",
    authors.PLAN: "The planner",
    authors.MCP: "An unnamed assistant",
    authors.API: "An unnamed program",
}
_VERBS = {"created": "Added", "updated": "Changed", "skipped": "Skipped a date of"}


def author_words(author: str | None) -> str:
    if author and author.startswith(authors.SYNC):
        return f"Sync with {author.removeprefix(authors.SYNC)}"
    return _AUTHORS.get(author) or str(author)


def deed_words(entry: HistoryEntry) -> str:
    """What comes before the record's title, such as "Added the task"."""
    kind, action = entry["kind"], entry["action"]
    if kind == "restore":
        return "Restored from a backup:"
    if entry["redo"]:
        verb = "Deleted again" if entry["trashed"] else "Redid a change to" if entry["diff"] else "Brought back"
    elif action == "undone":
        verb = "Took back" if entry["trashed"] else "Undid a change to" if entry["diff"] else "Brought back"
    else:
        verb = _VERBS.get(action) or action.split()[0].capitalize()
    return f"{verb} the {'subtask' if action.endswith('its parent') else kind}"

"""The page's own way to do what a message tells a person to do with a command."""

import re

_ON_THE_PAGE = {
    # Sync.
    r"`dayloom sync list` shows what\. `dayloom run sync --release` carries it out, and --discard reverses it": (
        "To decide, press Review under Sync in Settings"
    ),
    r"`dayloom sync list` shows": "Sync in Settings shows",
    r"until (the user confirms it|`dayloom run sync --release`)": "until you decide under Sync in Settings",
    r"`dayloom run sync --release` stops": "Review under Sync in Settings stops",
    r"run `dayloom run sync --discard`": "press Review under Sync in Settings",
    r"Run `dayloom sync add` again with the same name and address(, and with --user)?": "Enter them again in Settings",
    r"run `dayloom sync add` again with the same name": "enter the new one under Sync in Settings",
    r"with `dayloom sync (add|remove)`": "in Settings",
    r"add --allow-http": "tick “Allow http”",
    # Import.
    r"Say which with --day-first or --month-first": "Choose the order of its dates",
    r"name its encoding with --encoding": "choose its encoding",
    r"Give --timezone": "Choose a time zone for it",
    r"--timezone (.*) is not known": r"The time zone \1 is not known",
    r"--overwrite takes the file's version": "To replace it, tick “Take the file’s version”",
    r"leave --calendar out": "leave Calendar empty",
    r"`dayloom trash` shows how to bring it back": "Restore it from there",
    r"To undo that part: dayloom undo --change \w+": "Activity can undo that part.",
    r"Its SEQUENCE says": "The file says",
    r"a block that `dayloom plan` made": "a block that the planner made",
    r"`dayloom status` shows what is running; try": "Try",
    # Approvals.
    r"To reverse it: dayloom undo --change \w+": "Activity can undo it.",
    r"`dayloom approvals` shows": "Activity shows",
    # Backups.
    r"`dayloom restore[^`]*` brings": "Backups in Settings brings",
    r"with `dayloom restore[^`]*`": "in Settings",
    r"`dayloom status` shows the last good backup": "Settings lists the backups",
    r"; --copy-to names another place for it": "",
    r"Run the command again with --replace": "Try again",
    r"run the command again": "try again",
}


def on_the_page(text: str) -> str:
    for pattern, replacement in _ON_THE_PAGE.items():
        text = re.sub(pattern, replacement, text)
    return text

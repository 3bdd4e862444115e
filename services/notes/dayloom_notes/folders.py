"""A note's folder, such as `Work/2027`."""

import re
import unicodedata

from dayloom_errors import argument, invalid, quoted

DEEPEST = 12
FOLDER_LIMIT = 500


def folder_parts(path: str) -> list[str]:
    return [part for part in map(str.strip, path.split("/")) if part not in ("", ".", "..")]


def read_folder(typed: str) -> str:
    """Check and tidy a typed folder. The top is empty. Accents are composed, as in imported files' names."""
    path = unicodedata.normalize("NFC", typed).replace("\\", "/")
    if re.search(r"(^|/)\s*\.\.\s*(/|$)", path):
        what = argument("folder") + " may not hold '..', as " + quoted(typed) + " does."
        raise invalid(what + " Name it from the top: Work/2027.", "folder")
    folder = "/".join(parts := folder_parts(path))
    if len(parts) > DEEPEST or len(folder) > FOLDER_LIMIT:
        raise invalid(
            argument("folder") + f" may have at most {DEEPEST} levels and {FOLDER_LIMIT} characters.", "folder"
        )
    return folder


def with_parents(folder: str) -> list[str]:
    """The folder and those above it, such as `Work` and `Work/2027`, but for any too deep or long to be typed."""
    parts = folder_parts(folder)[:DEEPEST]
    folders = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    return [each for each in folders if len(each) <= FOLDER_LIMIT]

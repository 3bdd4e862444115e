"""Where this Dayloom is installed."""

import sys
from pathlib import Path

from dayloom_errors import StartupError


def check_it_lasts() -> None:
    """Call this before another program is given the path of this Python."""
    if any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents):
        raise StartupError(
            "This Dayloom runs from a cache, as under uvx, and would be gone once that is cleaned. "
            "Install it with `uv tool install`, and do this again with the installed one."
        )

"""Stored sentences that name a command, as the page shows them."""

import re

from dayloom_web.settings.advice import on_the_page

_COMMAND = re.compile(r"`((?:dayloom |[A-Z_]+=)[^`]*)`")


def without_backticks(text: str) -> str:
    """For a text that is otherwise shown to the letter."""
    return _COMMAND.sub(r"“\1”", on_the_page(text))

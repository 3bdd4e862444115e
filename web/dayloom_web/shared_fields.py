"""How the editors' Reminders and Links fields are read. Their markup is in parts.html.

Each keeps its value in one hidden field, so a link survives although its title could not be loaded.
"""

from dayloom_errors import invalid
from dayloom_web.forms import Readers


def _read_minutes(text: str) -> list[int]:
    try:
        return [int(each) for each in text.split()]
    except ValueError:
        raise invalid("The reminders could not be read. Choose them again.") from None


LINKS: Readers = {"links": str.split}
REMINDERS_AND_LINKS: Readers = {"remind_minutes": _read_minutes, **LINKS}

"""An attendee is one text here, such as `Ana Ruiz <ana@example.org>`, and a name and an address in iCalendar."""

import re
from urllib.parse import quote, unquote

from icalendar.parser import rfc_6868_escape

from dayloom_common.tools import TITLE_LIMIT
from dayloom_common.transfer.ical.components import Property

_ADDRESSED = re.compile(r"(?P<name>.+) <(?P<address>[^\s<>]+@[^\s<>]+)>|(?P<alone>[^\s<>]+@[^\s<>]+)")
_NO_ADDRESS = "invalid:nomail"  # As Apple's calendar writes it.


def attendee_of(source: Property) -> str:
    name, value = source.parameter("CN").strip(), source.value.strip()
    if value.lower().startswith("mailto:"):
        address = unquote(value[7:]).replace("\0", "")
    else:
        address = source.parameter("EMAIL") or (value if "@" in value and ":" not in value else "")
    both = name and address and name.lower() != address.lower()
    return (f"{name} <{address}>" if both else address or name or value)[:TITLE_LIMIT]


def attendee_line(attendee: str) -> str:
    match = _ADDRESSED.fullmatch(attendee := attendee.strip())
    name = match["name"] if match else attendee
    address = f"mailto:{quote(match['address'] or match['alone'], safe='@+')}" if match else _NO_ADDRESS
    return f'ATTENDEE;CN="{rfc_6868_escape(name)}":{address}' if name else f"ATTENDEE:{address}"

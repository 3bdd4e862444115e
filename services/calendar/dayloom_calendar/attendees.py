"""An attendee is one text here, such as `Ana Ruiz <ana@example.org>`, and a name and an address in iCalendar."""

import re
from urllib.parse import quote, unquote

from icalendar.parser import rfc_6868_escape

from dayloom_contract.mail import ADDRESSED
from dayloom_contract.tools import TITLE_LIMIT
from dayloom_ical.components import Property
from dayloom_ical.invitations import with_parameter

_PLAIN = re.compile(r"\w[\w ]*\w <[\w.+-]+@[\w.-]+>")
_CONTROL = re.compile("[\x00-\x1f\x7f]")
_EXACT = "X-DAYLOOM-TEXT"
_NO_ADDRESS = "invalid:nomail"  # Apple's calendar writes this for a person with no address.


def attendee_of(source: Property) -> str:
    if exact := source.parameter(_EXACT):
        return unquote(exact).replace("\0", "")[:TITLE_LIMIT]
    name, value = source.parameter("CN").strip(), source.value.strip()
    if value.lower().startswith("mailto:"):
        address = unquote(value[7:]).replace("\0", "")
    else:
        address = source.parameter("EMAIL") or (value if "@" in value and ":" not in value else "")
    both = name and address and name.lower() != address.lower()
    return (f"{name} <{address}>" if both else address or name or value)[:TITLE_LIMIT]


def attendee_line(attendee: str) -> str:
    match = ADDRESSED.fullmatch(attendee.strip())
    name = match["name"] if match else attendee.strip()
    address = f"mailto:{quote(match['address'], safe='@+')}" if match else _NO_ADDRESS
    head = f'ATTENDEE;CN="{rfc_6868_escape(_CONTROL.sub(" ", name))}"' if name else "ATTENDEE"
    if _PLAIN.fullmatch(attendee) or attendee_of(Property("ATTENDEE", f"{head}:{address}")) == attendee:
        return f"{head}:{address}"
    return f"{head};{_EXACT}={quote(attendee, safe='')}:{address}"  # A backslash, say, would not come back.


def respelled(known: Property, attendee: str) -> str:
    """The line of the same person under another text, with all else that it says of them, such as their answer."""
    unnamed = with_parameter(with_parameter(known.line, "CN", None), _EXACT, None)
    return Property("ATTENDEE", unnamed).head + attendee_line(attendee).removeprefix("ATTENDEE")

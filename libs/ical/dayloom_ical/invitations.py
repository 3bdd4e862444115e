"""A server that schedules (RFC 6638) mails a meeting's people when it is written or deleted. No undo recalls a mail."""

import re
from collections.abc import Iterable, Iterator

from dayloom_ical.lines import HEAD

_AGENT = re.compile(r";SCHEDULE-AGENT=[^;:]*", re.IGNORECASE)
_NOT_THE_SERVER = re.compile(r';SCHEDULE-AGENT="?(CLIENT|NONE)\b', re.IGNORECASE)
_PEOPLE = ("ORGANIZER", "ATTENDEE")


def can_send_mail(lines: Iterable[str]) -> bool:
    """Whether there is an organizer, and the server is left to tell anyone."""
    people = [(name, head) for name, head, _ in _parts(lines) if name in _PEOPLE]
    has_organizer = any(name == "ORGANIZER" for name, _ in people)
    return has_organizer and not all(_NOT_THE_SERVER.search(head) for _, head in people)


def inviting_nobody(lines: Iterable[str]) -> list[str]:
    """Tell the server not to mail. With NONE in place of CLIENT, Nextcloud still would (nextcloud/server 22197)."""
    return [
        f"{_AGENT.sub('', head)};SCHEDULE-AGENT=CLIENT{rest}"
        if name in _PEOPLE and not _NOT_THE_SERVER.search(head)
        else head + rest
        for name, head, rest in _parts(lines)
    ]


def _parts(lines: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Each line's name, what is before its colon, and the rest. An alarm's lines have no name."""
    in_alarm = False
    for line in lines:
        in_alarm = {"BEGIN:VALARM": True, "END:VALARM": False}.get(line.strip().upper(), in_alarm)
        match = None if in_alarm else HEAD.match(line)
        yield (match[1].upper(), match[0][:-1], line[match.end() - 1 :]) if match else ("", line, "")

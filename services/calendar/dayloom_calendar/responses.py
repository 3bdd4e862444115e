"""A meeting's organizer and its guests' answers, which are in its kept lines. Each function takes one occurrence."""

from collections.abc import Collection
from urllib.parse import quote

from dayloom_calendar.models import Event
from dayloom_contract.events import AnyResponse
from dayloom_contract.mail import ADDRESSED
from dayloom_ical.invitations import Person, people, person, with_parameter

_RESPONSES: dict[str, AnyResponse] = {"ACCEPTED": "accepted", "TENTATIVE": "tentative", "DECLINED": "declined"}


def address_of(attendee: str) -> str | None:
    match = ADDRESSED.fullmatch(attendee.strip())
    return match["address"].lower() if match else None


def organizer_of(event: Event) -> Person | None:
    return next((each for each in people(event.ical) if each.role == "ORGANIZER"), None) if event.ical else None


def guests_of(event: Event) -> dict[str, Person]:
    """By address. One who was added here has no line yet, and one who was removed may still have theirs."""
    lines = {each.address: each for each in people(event.ical) if each.role == "ATTENDEE"}
    addresses = filter(None, map(address_of, event.attendees))
    return {each: lines.get(each) or person(f"ATTENDEE:mailto:{quote(each)}") for each in addresses}


def responses_of(event: Event) -> dict[str, AnyResponse]:
    return {address: _RESPONSES.get(each.status, "needs_action") for address, each in guests_of(event).items()}


def own_address(event: Event, *addresses: Collection[str]) -> str | None:
    """At which the user is a guest, from the first of these groups that has one. A declined one counts first."""
    responses = responses_of(event) if event.attendees and event.ical and any(addresses) else {}
    own = next(filter(None, ([each for each in responses if each in group] for group in addresses)), [])
    return min(own, key=lambda each: responses[each] != "declined", default=None)


def with_response(event: Event, address: str, response: AnyResponse) -> Event:
    def is_theirs(line: str) -> bool:
        return any(each.role == "ATTENDEE" and each.address == address for each in people([line]))

    if responses_of(event).get(address, response) == response:
        return event
    lines = list(event.ical)
    if not any(map(is_theirs, lines)):
        lines.insert(0, _line(next(each for each in event.attendees if address_of(each) == address)))
    status = response.upper().replace("_", "-")
    return event.with_changes(
        ical=tuple(with_parameter(each, "PARTSTAT", status) if is_theirs(each) else each for each in lines)
    )


def with_organizer(event: Event, line: str) -> Event:
    others = (each for each in event.ical if not each.upper().startswith(("ORGANIZER:", "ORGANIZER;")))
    return event.with_changes(ical=(line, *others))


def _line(attendee: str) -> str:
    from dayloom_calendar.attendees import attendee_line  # It loads a parser, which a start does not need.

    return attendee_line(attendee)

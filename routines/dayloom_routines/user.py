"""What the routines ask the calendar about the user: their time, and which events they attend."""

from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo

from dayloom_client.gateway import GatewayClient
from dayloom_contract.events import EventRecord
from dayloom_contract.operations import GetTime, ListCalendars


def user_now(client: GatewayClient) -> datetime:
    """The time in the user's zone as the calendar has it, which need not be this machine's."""
    time = client.run(GetTime(service="calendar"))
    return datetime.fromisoformat(time["now"]).astimezone(ZoneInfo(time["timezone"]))


def attendance(client: GatewayClient) -> Callable[[EventRecord], bool]:
    """A test that fails for an event that is declined, or in a calendar that does not count as busy."""
    calendars = client.run(ListCalendars())
    ignored = {each["name"] for each in calendars if not each["counts_as_busy"]}
    return lambda event: not event.get("declined") and event["calendar"] not in ignored

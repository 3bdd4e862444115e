"""Which events are the user's own to attend."""

from collections.abc import Callable

from dayloom_client.gateway import GatewayClient
from dayloom_contract.events import EventRecord, ListEvents


def attendance(client: GatewayClient) -> Callable[[EventRecord], bool]:
    """A test that fails for an event that is declined, or in a calendar that does not count as busy."""
    calendars = client.call(ListEvents, series=True, limit=1, labels=True)["calendars"]
    ignored = {each["name"] for each in calendars if not each["counts_as_busy"]}
    return lambda event: not event.get("declined") and event["calendar"] not in ignored

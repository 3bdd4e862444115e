from datetime import date

from dayloom_client.gateway import GatewayClient
from dayloom_contract.events import EventRecord

NOT_ALL_SHOWN = "There are too many events to show them all."


def shown_events(client: GatewayClient, first: date, last: date) -> tuple[list[EventRecord], bool]:
    shown = client.admin("GET", "calendar", "shown-days", first=first, last=last)
    return shown["data"], shown["more"]

"""The user's time, which every routine goes by."""

from datetime import datetime
from zoneinfo import ZoneInfo

from dayloom_client.gateway import GatewayClient
from dayloom_contract.events import ListEvents
from dayloom_errors import DayloomError
from dayloom_time.clock import Clock


def user_now(client: GatewayClient) -> datetime:
    """The time in the user's zone as the calendar has it, which need not be this machine's."""
    page = client.call(ListEvents, series=True, limit=1)
    return datetime.fromisoformat(page["now"]).astimezone(ZoneInfo(page["timezone"]))


def user_now_or_own(client: GatewayClient, clock: Clock) -> datetime:
    """The same, but by this process's clock and zone while the calendar's database is damaged."""
    try:
        return user_now(client)
    except DayloomError as error:
        if error.reason != "damaged":
            raise
        return clock.now().astimezone(clock.zone)

"""The user's time, which every routine goes by."""

from datetime import datetime
from zoneinfo import ZoneInfo

from dayloom_client.gateway import GatewayClient
from dayloom_contract.operations import GetTime


def user_now(client: GatewayClient) -> datetime:
    """The time in the user's zone as the calendar has it, which need not be this machine's."""
    time = client.run(GetTime(service="calendar"))
    return datetime.fromisoformat(time["now"]).astimezone(ZoneInfo(time["timezone"]))

"""What every routine needs in order to read records."""

from datetime import datetime
from zoneinfo import ZoneInfo

from dayloom_common.client import GatewayClient
from dayloom_common.tools import TITLE_LIMIT

MIRROR, PREP, PLAN = "mirror:", "prep:", "plan:"


def user_now(client: GatewayClient) -> datetime:
    """The time in the user's zone as the calendar has it, which need not be this machine's."""
    page = client.call("list_events", series=True, limit=1)
    return datetime.fromisoformat(page["now"]).astimezone(ZoneInfo(page["timezone"]))


def shortened(text: str, limit: int = TITLE_LIMIT) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"

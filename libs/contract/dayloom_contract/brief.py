"""Brief rows. The services make them for `brief`, and the agent for its model, while its caller gets whole ones."""

from collections.abc import Mapping

from dayloom_contract.results import Json

_LEFT_OUT = ("created_at", "updated_at", "created_by", "updated_by")
_DEFAULTS = {
    "trashed": False,
    "truncated": False,
    "all_day": False,
    "status": "pending",
    "priority": "medium",
    "repeat_mode": "every_date",
    "calendar_visible": True,
}


def brief_row(row: Mapping[str, object], *, zone: str | None = None, calendar: str | None = None) -> Json:
    """For an event, `zone` is the user's and `calendar` the default one."""
    defaults = {**_DEFAULTS, "timezone": zone, "calendar": calendar, "busy": None if row.get("all_day") else True}
    return {
        name: value
        for name, value in row.items()
        if name not in _LEFT_OUT and value not in (None, []) and value != defaults.get(name)
    }

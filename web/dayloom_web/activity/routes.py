"""The addresses of the activity and the trash."""

from functools import partial

from dayloom_contract import SERVICES
from dayloom_web import undo
from dayloom_web.activity import trash
from dayloom_web.area import Area

AREA = Area(
    views={f"{service}/trash": partial(trash.view, service) for service in SERVICES},
    actions={
        **{f"{service}/restore": partial(trash.restore, service) for service in SERVICES},
        "calendar/restore-occurrence": trash.restore_occurrence,
        "history/undo": undo.undo,
    },
)

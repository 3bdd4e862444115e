"""The addresses of the activity, the approvals, the records' histories and the trash."""

from functools import partial

from dayloom_contract import SERVICES
from dayloom_web import undo
from dayloom_web.activity import approvals, feed, trash, undo_since, versions
from dayloom_web.area import Area

_SERVICE_VIEWS = {"trash": trash.view, "history": versions.history, "version": versions.version}

AREA = Area(
    views={
        **{
            f"{service}/{name}": partial(view, service) for service in SERVICES for name, view in _SERVICE_VIEWS.items()
        },
        "activity/feed": feed.view,
        "activity/change": feed.change,
        "history/since": undo_since.editor,
        "trash/emptying": trash.emptying,
        "approvals/list": approvals.view,
        "approvals/parts": approvals.parts,
    },
    actions={
        **{f"{service}/restore": partial(versions.restore, service) for service in SERVICES},
        "calendar/restore-occurrence": trash.restore_occurrence,
        "history/undo": undo.undo,
        "history/undo-since": undo_since.undo,
        "trash/empty": trash.empty,
        "approvals/approve": approvals.approve,
        "approvals/approve-parts": approvals.approve_parts,
        "approvals/allow": approvals.allow,
        "approvals/deny": approvals.deny,
    },
)

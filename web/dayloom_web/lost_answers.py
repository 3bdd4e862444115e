"""Keeps a form from writing twice when it is sent again after its answer was lost.

`static/writes.js` gives each try a change id, and sends the ids of unanswered tries with the next one. The service's
journal tells whether those were made.
"""

from dayloom_client.gateway import GatewayClient
from dayloom_client.undo import undo_changes
from dayloom_contract.authors import PAGE
from dayloom_contract.operations import ListUndone, Settle
from dayloom_contract.results import Json, success
from dayloom_errors import DayloomError, conflict
from dayloom_web.forms import Form


def made_already(client: GatewayClient, service: str, form: Form) -> Json | None:
    """The result of an earlier try with the same values, if it was made. A try with other values is taken back."""
    if replaced := [each for each in form.replaced if _result_if_made(client, service, each)]:
        report = undo_changes(client, PAGE, change_ids=replaced, services=[service])
        if report["errors"]:
            raise DayloomError("connection_error", report["errors"][service])
        if report["skipped"]:
            raise conflict(
                "Your first try was saved after all, and has been changed elsewhere since. "
                "Copy what you need from here, and open it again."
            )
    for change_id in form.lost:
        if made := _result_if_made(client, service, change_id):
            if client.run(ListUndone(service=service, change_ids=(change_id,))).get(change_id):
                return {**success(True, "The first try had worked, and has been undone since. Nothing was done again.")}
            return {**made, "message": "The first try had worked. " + made["message"]}
    return None


def _result_if_made(client: GatewayClient, service: str, change_id: str) -> Json | None:
    """Asking also makes the service refuse the change from now on, so a slow first try cannot arrive later."""
    result = client.run(Settle(service=service, change_id=change_id))
    return dict(result) if result["change_id"] else None

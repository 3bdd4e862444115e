"""Undo across the services. Each reverses its own part, so running it again finishes one that was interrupted."""

from collections.abc import Sequence

from dayloom_client.gateway import GatewayClient
from dayloom_contract import SERVICES
from dayloom_contract.mail import WOULD_MAIL
from dayloom_contract.operations import UndoChanges
from dayloom_contract.undo import ServiceUndo, UndoReport
from dayloom_errors import OUTAGES, DayloomError


def undo_changes(
    client: GatewayClient,
    author: str,
    *,
    change_ids: Sequence[str] = (),
    by: str | None = None,
    since: str | None = None,
    dry_run: bool = False,
    services: Sequence[str] = SERVICES,
) -> UndoReport:
    """Reverse these changes, or all that `by` did since a time, as one change by `author`.

    A restore among them is only reported, since its undo needs a file.
    """
    client = client.for_change(author)
    report = UndoReport(
        found=0, undone=[], skipped=[], warnings=[], moves={}, earlier_undos=[], change_id=None, errors={}, restores={}
    )
    parts: dict[str, ServiceUndo] = {}
    # The calendar goes first, since it may refuse until the person has seen whom the undo mails.
    for service in sorted(services, key=lambda each: each != "calendar"):
        try:
            parts[service] = client.run(
                UndoChanges(service=service, change_ids=tuple(change_ids), by=by, since=since, dry_run=dry_run)
            )
        except DayloomError as error:
            # A task may have people too. Their question must not leave the undo half done either.
            if error.reason == WOULD_MAIL and (done := [name for name, part in parts.items() if part["undone"]]):
                undo_changes(client, author, change_ids=[client.change_id or ""], services=done)
            if error.code not in OUTAGES:
                raise
            report["errors"][service] = error.plain
    for service, part in ((each, parts[each]) for each in services if each in parts):
        report["found"] += part["found"]
        report["undone"] += part["undone"]
        report["skipped"] += part["skipped"]
        report["warnings"] += part["warnings"]
        report["moves"] |= part["moves"]
        report["earlier_undos"] = sorted({*report["earlier_undos"], *part["earlier_undos"]})
        if "mails" in part:
            report["mails"] = sorted({*report.get("mails", ()), *part["mails"]})
        if "restore" in part:
            report["restores"][service] = part["restore"]
    report["change_id"] = client.change_id if report["undone"] and not dry_run else None
    return report

"""Renaming a project, or a tag of tasks and notes, for the terminal and the page."""

from dataclasses import dataclass

from dayloom_client.gateway import GatewayClient
from dayloom_contract import KIND_OF
from dayloom_contract.operations import LabelKind, RenameLabel
from dayloom_contract.results import counted
from dayloom_contract.tasks import ListTasks, TaskList
from dayloom_errors import DayloomError, as_written, not_found


@dataclass(frozen=True)
class Renamed:
    counts: dict[str, int]  # By service.
    change_id: str | None
    sentences: list[str]


def rename_label(client: GatewayClient, kind: LabelKind, old: str, new: str) -> Renamed:
    """The client must be one `for_change`. Running it again finishes a rename that was interrupted."""
    counts: dict[str, int] = {}

    def having(name: str) -> TaskList:
        return (
            client.call(ListTasks, tag=name, limit=1)
            if kind == "tag"
            else client.call(ListTasks, project=name, limit=1)
        )

    joins = old.strip().casefold() != new.strip().casefold() and having(new)["data"]
    for service in ("tasks", "notes") if kind == "tag" else ("tasks",):
        try:
            counts[service] = client.run(RenameLabel(service=service, kind=kind, old=old, new=new))
        except DayloomError as error:
            so_far = " The tasks have the new name. Rename it again for the notes." if any(counts.values()) else ""
            raise DayloomError(error.code, f"{error.plain}{so_far}", reason=error.reason, **error.details) from None
    if not any(counts.values()):
        found = having(old)
        if not found["data"]:
            hint = f" The nearest is {as_written(found['nearest'])}." if found.get("nearest") else ""
            raise not_found(f"There is no {kind} {as_written(old)}, so nothing was renamed.{hint}")
        return Renamed(counts, None, [f"The {kind} has that name already."])
    where = " and ".join(counted(count, KIND_OF[service]) for service, count in counts.items() if count)
    joined = [f"There was a {kind} {as_written(new)} already, so the two are now one."] if joins else []
    return Renamed(
        counts, client.change_id, [f"Renamed the {kind} {as_written(old)} to {as_written(new)} in {where}.", *joined]
    )

"""Renaming a project, or a tag of tasks and notes, for the terminal and the page."""

from dataclasses import dataclass

from dayloom_client.gateway import GatewayClient
from dayloom_contract import KIND_OF
from dayloom_contract.results import counted
from dayloom_errors import DayloomError, not_found, quoted

_SECONDS = 600


@dataclass(frozen=True)
class Renamed:
    counts: dict[str, int]  # By service.
    change_id: str | None
    sentences: list[str]


def rename_label(client: GatewayClient, kind: str, old: str, new: str) -> Renamed:
    """The client must be one `for_change`. Running it again finishes a rename that was interrupted."""
    counts: dict[str, int] = {}
    is_another = old.strip().casefold() != new.strip().casefold()
    joins = is_another and client.result("list_tasks", {kind: new, "limit": 1}).get("data")
    for service in ("tasks", "notes") if kind == "tag" else ("tasks",):
        try:
            request = {"kind": kind, "old": old, "new": new}
            counts[service] = client.post_admin(service, "rename", request, _SECONDS)["data"]
        except DayloomError as error:
            so_far = " The tasks have the new name. Rename it again for the notes." if any(counts.values()) else ""
            raise DayloomError(error.code, f"{error.plain}{so_far}") from None
    if not any(counts.values()):
        found = client.call("list_tasks", **{kind: old}, limit=1)
        if not found["data"]:
            hint = f" The nearest is {quoted(found['nearest'])}." if found.get("nearest") else ""
            raise not_found(f"There is no {kind} {quoted(old)}, so nothing was renamed.{hint}")
        return Renamed(counts, None, [f"The {kind} has that name already."])
    where = " and ".join(counted(count, KIND_OF[service]) for service, count in counts.items() if count)
    joined = [f"There was a {kind} {quoted(new)} already, so the two are now one."] if joins else []
    return Renamed(
        counts, client.change_id, [f"Renamed the {kind} {quoted(old)} to {quoted(new)} in {where}.", *joined]
    )

"""The notes that a text's `[[links]]` lead to, by the same names that backlinks go by."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from starlette.requests import Request
from starlette.responses import Response

from dayloom_contract.arguments import read_arguments
from dayloom_contract.notes import MOST_LINK_TARGETS
from dayloom_contract.results import json_object, success
from dayloom_notes.markup import link_key, target_names
from dayloom_notes.models import Note
from dayloom_notes.tables import note_names
from dayloom_records.backend import Backend
from dayloom_records.storage.store import RecordStore
from dayloom_serving.guard import respond

_REQUEST = {
    "properties": {
        "targets": {"type": "array", "items": {"type": "string"}, "maxItems": MOST_LINK_TARGETS},
        "folder": {"type": "string"},
    }
}


async def link_targets(backend: Backend[Any], request: Request) -> Response:
    """The ids that each of the `targets`, such as `Work/Plan#Costs`, means in a note in `folder`."""
    given = read_arguments(_REQUEST, json_object(await request.body()))
    targets, folder = given.get("targets", ()), given.get("folder", "")
    found = await backend.transact(lambda service: _meant(service.store, targets, folder))
    return respond(success(found, "These are the notes that the links name."))


def _meant(store: RecordStore[Note], targets: Sequence[str], folder: str) -> dict[str, list[int]]:
    """Of several notes with one name, a link means those in its own folder."""
    names = {target: target_names(target, folder) for target in targets}
    index, holders = note_names.c, defaultdict[str, list[tuple[int, str]]](list)
    wanted = index.name.in_({name for each in names.values() for name in each})
    query = select(index.name, index.id, index.folder).where(wanted, index.trashed.is_not(True)).order_by(index.id)
    for name, note_id, its_folder in store.connection.execute(query):
        holders[name].append((note_id, its_folder))
    meant = {}
    for target, each in names.items():
        notes = next((holders[name] for name in reversed(each) if holders[name]), [])
        near = [note_id for note_id, its_folder in notes if its_folder == link_key(folder)]
        meant[target] = near or [note_id for note_id, _ in notes]
    return meant

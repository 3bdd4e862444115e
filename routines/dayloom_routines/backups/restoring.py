"""Putting a checked backup in place of what the services hold."""

import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, cast

from dayloom_client.gateway import GatewayClient
from dayloom_client.transfer import Upload, result_data, upload
from dayloom_contract.operations import PauseWrites, RestoreBackup, ResumeWrites
from dayloom_contract.results import json_object
from dayloom_contract.transfer import Paused
from dayloom_errors import DayloomError, conflict
from dayloom_routines.backups.archive import counts_text, part_name, save_backup

COPY_NAME = "dayloom-before-restore"


class Restored(NamedTuple):
    copy: Path | None  # Of what was replaced, if anything was.
    damaged_copies: dict[str, str]  # By service, where its damaged database is kept.


def restore_backup(
    client: GatewayClient,
    archive: zipfile.ZipFile,
    services: Iterable[str],
    copy_to: Path | None,
    now: datetime,
    send: Upload = upload,
) -> Restored:
    """`client` names the change. Without `copy_to`, only empty services are restored."""
    with ExitStack() as pauses:
        states = {service: pauses.enter_context(_paused(client, service)) for service in services}
        copy = None
        if stored := {service: state["stored"] for service, state in states.items() if state["stored"]}:
            if not (copy := copy_to):
                raise _not_empty(stored, states)
            _keep_copy(client, copy, [service for service, state in states.items() if not state["damaged"]], now)
        return Restored(copy, _put_in_place(client, archive, states, copy, send))


@contextmanager
def _paused(client: GatewayClient, service: str) -> Iterator[Paused]:
    """The service takes no other change meanwhile. The pause ends with its connection, so also if this is killed."""
    with client.send(PauseWrites(service=service)) as response:
        lines = response.iter_lines()  # Dropping it would close the connection.
        yield cast(Paused, result_data(json_object(next(lines, "").encode()), response))
        with suppress(DayloomError):  # So that the next command finds the pause ended.
            client.run(ResumeWrites(service=service))


def _not_empty(stored: dict[str, int], states: dict[str, Paused]) -> DayloomError:
    damaged = " ".join(f"--only {service}" for service, state in states.items() if state["damaged"])
    return conflict(
        f"Dayloom already holds {counts_text(stored)}, the trash included, so nothing was restored. "
        "--replace replaces them, and keeps a copy." + (damaged and f" {damaged} restores just what is damaged.")
    )


def _keep_copy(client: GatewayClient, copy: Path, services: list[str], now: datetime) -> None:
    try:
        if copy.exists():
            raise conflict(f"{copy} exists.")
        save_backup(client, copy, services, now)
    except DayloomError as error:
        advice = "Without a copy of the present data nothing is restored; --copy-to names another place for it."
        raise DayloomError(error.code, f"{error} {advice}") from None


def _put_in_place(
    client: GatewayClient,
    archive: zipfile.ZipFile,
    states: dict[str, Paused],
    copy: Path | None,
    send: Upload,
) -> dict[str, str]:
    done: dict[str, str | None] = {}
    name = os.fsencode(copy.absolute()).decode(errors="replace") if copy else None
    for service, state in states.items():
        try:
            with archive.open(part_name(service)) as part:
                done[service] = send(
                    client, RestoreBackup(service=service, replacing=state["last_change"], copy=name), part
                )
        except DayloomError as error:
            so_far = f"Restored so far: {', '.join(done) or 'nothing'}. Run the command again with --replace."
            kept = f" The data from before is in {copy}." if copy else ""
            raise DayloomError(error.code, f"{error} {so_far}{kept}") from None
    return {service: kept for service, kept in done.items() if kept}

"""The daily backup, and those that a person asks for beside it.

routines.db lists each file that it wrote, with its hash. Any other file, and one that differs by now, neither counts
as a backup nor is ever removed.

A damaged service is left out. A backup is compared only with those of the same services, so one that lacks a service
never takes the place of one that holds it.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from dayloom_client.gateway import GatewayClient
from dayloom_config.compose import ComposeSettings
from dayloom_contract import SERVICES
from dayloom_contract.status import GoodBackup
from dayloom_errors import DayloomError
from dayloom_files.private import flush_folder, flush_to_disk, make_private, naming_file_errors
from dayloom_routines.backups.archive import (
    Counts,
    check_backup,
    counts_text,
    hold_the_same,
    opened_backup,
    sha256_of,
    unused_path,
    write_backup,
)
from dayloom_routines.backups.retention import Written, lost_most, of_services, surplus
from dayloom_routines.routines_db import RoutinesDb
from dayloom_routines.user import user_now

_WRITTEN, _DRAFT = "backups", "draft of a backup"


@dataclass
class BackupRun:
    message: str
    file: str | None = None  # The backup that holds the present data.
    created: int = 0
    removed: int = 0
    warning: str | None = None
    damage: str | None = None  # Why a service is left out.


class DailyBackups:
    def __init__(self, data_dir: Path, folder: Path | None) -> None:
        self.folder = (folder or data_dir / "backups").absolute()
        self._db = RoutinesDb(data_dir)
        self._lock = data_dir / "backups.lock"

    def last_good(self) -> GoodBackup | None:
        last = next(filter(self._is_whole, reversed(of_services(self._written(), SERVICES))), None)
        return last and GoodBackup(file=str(self._path(last)), at=last["at"], records=last["records"])

    def were_asked_for(self) -> dict[str, bool]:
        """By the name of each file that it wrote."""
        return {each["name"]: "asked_at" in each for each in self._written()}

    def run(self, client: GatewayClient, *, asked: bool = False) -> BackupRun:
        """One that a person `asked` for removes none, since it may be a precaution after the data came to harm."""
        damaged = _damaged(client)
        said = [f"The {each} database is damaged or missing, so it is left out." for each in damaged]
        damage = " ".join(said) or None
        if sound := [each for each in SERVICES if each not in damaged]:
            run = self._back_up(client, sound, user_now(client), asked)
            if run.file or not damage:
                return replace(run, damage=damage)
        raise DayloomError("server_error", " ".join(said), reason="only_damaged_data")

    def _back_up(self, client: GatewayClient, services: list[str], now: datetime, asked: bool) -> BackupRun:
        at = now.isoformat(timespec="seconds")
        with self._draft() as draft:
            with draft.open("wb") as out:
                counts = write_backup(client, out, services, now)
                out.flush()
                flush_to_disk(out.fileno())
            written = self._written()
            whole = list(filter(self._is_whole, written))
            previous = next(reversed(of_services(whole, services)), None)
            warning = self._loss(previous, counts) if previous else None
            if not any(counts.values()):
                return BackupRun("Dayloom is empty, so there is nothing to back up.", warning=warning)
            if previous and hold_the_same(draft, last := self._path(previous)):
                if asked:
                    previous["asked_at"] = at
                    self._db.set(_WRITTEN, written)
                return BackupRun(f"Nothing has changed since {last}.", str(last))
            with opened_backup(draft) as (archive, held):
                check_backup(client, archive, held)

            if previous and warning:
                previous["before_loss"] = True
            name = "dayloom-daily" + "".join(f"-without-{each}" for each in SERVICES if each not in services)
            file = unused_path(self.folder, name, now)
            new = Written(name=file.name, at=at, sha256=sha256_of(draft), records=counts, before_loss=False)
            if asked:
                new["asked_at"] = at
            self._db.set(_WRITTEN, [*written, new])  # First, so that a kill leaves no file that is not listed.
            draft.rename(file)
            flush_folder(self.folder)

            old = [] if asked else surplus([*whole, new])
            for each in old:
                self._path(each).unlink(missing_ok=True)
            self._db.set(_WRITTEN, [each for each in (*written, new) if each not in old])
        return BackupRun(f"Backed up {counts_text(counts)} to {file}.", str(file), 1, len(old), warning)

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        """One run at a time. The draft keeps its name, so each run clears away what a killed one left."""
        with naming_file_errors(self._lock):
            make_private(self._lock)
        with FileLock(self._lock, mode=0o600):
            self._db.set(_DRAFT, name := self._db.get(_DRAFT) or f".dayloom-{secrets.token_hex(8)}.part")
            draft = self.folder / name
            try:
                make_private(draft)
                try:
                    yield draft
                finally:
                    draft.unlink(missing_ok=True)
            except OSError as error:
                text = f"The folder {self.folder} cannot be used for backups: {error.strerror or error}."
                advice = "Mend that, or set DAYLOOM_BACKUP_DIR."
                if isinstance(error, PermissionError) and ComposeSettings.load().project:
                    advice = "Run `sudo setfacl -m u:10001:rwx FOLDER` on the folder that DAYLOOM_BACKUP_DIR names."
                raise DayloomError("server_error", f"{text} {advice}", reason="bad_folder") from None

    def _loss(self, last: Written, counts: Counts) -> str | None:
        if not (services := lost_most(last["records"], counts)):
            return None
        now, before = (counts_text({name: each[name] for name in services}) for each in (counts, last["records"]))
        return (
            f"Dayloom holds {now}, where the backup before had {before}. That one stays until you delete it: "
            f"{self._path(last)}. If you did not erase them, restoring it brings them back."
        )

    def _written(self) -> list[Written]:
        return self._db.get(_WRITTEN) or []

    def _path(self, backup: Written) -> Path:
        return self.folder / backup["name"]

    def _is_whole(self, backup: Written) -> bool:
        try:
            return sha256_of(self._path(backup)) == backup["sha256"]
        except OSError:
            return False


def _damaged(client: GatewayClient) -> list[str]:
    """A damaged service still reads what it can, which must not pass for a backup."""
    unready = {name: each for name, each in client.readiness().get("services", {}).items() if not each["ready"]}
    for state in unready.values():
        if not state.get("damaged"):
            raise DayloomError("connection_error", state["reason"])
    return list(unready)

"""The backups in their folder: listing them, making one, and restoring one."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from dayloom_contract import SERVICES
from dayloom_contract.authors import RESTORE, new_change_id
from dayloom_contract.results import success
from dayloom_errors import DayloomError, advised, invalid, not_found
from dayloom_files.private import naming_file_errors
from dayloom_routines.backups.archive import (
    Label,
    check_backup,
    counts_text,
    label_of,
    opened_backup,
    read_backup,
)
from dayloom_routines.backups.restore import COPY_NAME, new_copy_in, restore_backup
from dayloom_web.context import PageContext
from dayloom_web.forms import ActionResult, Form
from dayloom_web.rendering import render
from dayloom_web.undo import undo_button


def listing(context: PageContext, _: Form) -> str:
    labelled = [(label, file) for file in _files(context) if (label := label_of(file))]
    labelled.sort(key=lambda each: (each[0].made_at, each[1].stem), reverse=True)
    minutes = Counter(label.made_at.replace(second=0) for label, _ in labelled)
    asked, state = context.scheduler.backups.were_asked_for(), context.scheduler.backup_state()
    last = state["last_run"]
    return render(
        "settings/backups.html",
        backups=[
            {
                **_shown(context, label),
                "name": file.name,
                "origin": _origin(file.name, asked),
                "shares_its_minute": minutes[label.made_at.replace(second=0)] > 1,
            }
            for label, file in labelled
        ],
        state=state,
        said=last and (last.get("message") or last.get("plain", last["error"])),
    )


def back_up(context: PageContext, _: Form) -> ActionResult:
    """Safe to repeat: nothing is written if nothing has changed."""
    run = context.scheduler.back_up_now()
    if not run["success"]:
        raise DayloomError("server_error", run.get("plain", run["error"]))
    return success(True, run["message"])


def confirm(context: PageContext, form: Form) -> str:
    with _opened(context, form) as (archive, held):
        assert archive.fp
        if (label := label_of(archive.fp)) is None:
            raise invalid("That file is not a Dayloom backup, or it is damaged. Nothing was changed.")
    damaged = [name for name, each in context.client.readiness()["services"].items() if each.get("damaged")]
    return render(
        "settings/restore.html",
        form=form,
        backup=_shown(context, label),
        held=held,
        damaged=[each for each in damaged if each in held],
        ticket=new_change_id(),
    )


def restore(context: PageContext, form: Form) -> ActionResult:
    """It runs once for each form. A second run would change nothing, and so have no Undo to offer."""
    return context.pending.once(form["ticket"], partial(_restore, context, form))


def listed_file(context: PageContext, name: str) -> Path:
    """The name is only compared, and never joined to a path."""
    for file in _files(context):
        if file.name == name:
            return file
    raise not_found("That backup is no longer in the folder.")


@advised({"restore_stopped": "Try again."})
def _restore(context: PageContext, form: Form) -> ActionResult:
    client, folder, now = context.client.for_change(RESTORE), context.scheduler.backups.folder, context.clock.now()
    with _opened(context, form) as (archive, held):
        if not (services := [each for each in SERVICES if each in held and form[each]]):
            raise invalid("Tick what to restore.")
        counts = check_backup(client, archive, services)
        restored = restore_backup(client, archive, services, new_copy_in(folder, now), now)
    context.pending.uploads.pop(form["upload"], None)
    return success(
        True,
        f"Restored {counts_text(counts)}." + (" What they replaced is listed under Backups." if restored.copy else ""),
        warnings=[f"The damaged {name} database is kept as {kept}." for name, kept in restored.damaged_copies.items()],
        button=undo_button("", client.change_id),
    )


@contextmanager
def _opened(context: PageContext, form: Form) -> Iterator[tuple[zipfile.ZipFile, list[str]]]:
    if form["upload"]:
        file = context.pending.upload(form["upload"]).files[0]
        yield read_backup(io.BytesIO(file.data), file.name)
    else:
        with opened_backup(listed_file(context, form["name"])) as opened:
            yield opened


def _files(context: PageContext) -> list[Path]:
    folder = context.scheduler.backups.folder
    with naming_file_errors(folder):
        return [each for each in folder.glob("dayloom-*.zip") if each.is_file() and each.name.isprintable()]


def _origin(name: str, asked: dict[str, bool]) -> str | None:
    if name in asked:
        return "Asked for" if asked[name] else "Daily"
    return "Before a restore" if name.startswith(COPY_NAME) else None


def _shown(context: PageContext, label: Label) -> dict[str, object]:
    holds = counts_text(label.records) + (f", {label.trashed:,} of them in the trash" if label.trashed else "")
    return {"at": label.made_at.astimezone(context.clock.zone), "holds": holds}

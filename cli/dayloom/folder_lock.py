"""One Dayloom to a data folder. Two would each sync its accounts, and take the other's changes for the server's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dayloom_config.settings import RUNNING_NOTE
from dayloom_errors import StartupError
from dayloom_files.private import make_private, naming_file_errors


@contextmanager
def sole_use_of(data_dir: Path, gateway_url: str, page_url: str) -> Iterator[None]:
    """The system lets go of the lock when its holder ends, however that happens."""
    lock = FileLock(data_dir / "running.lock", blocking=False, mode=0o600)
    note = data_dir / RUNNING_NOTE  # A file of its own, since on Windows a locked one cannot be read.
    with naming_file_errors(data_dir):
        make_private(note)
        try:
            lock.acquire()
        except Timeout:
            raise StartupError(
                f"Dayloom is already running on the data in {data_dir}. {note.read_text(encoding='utf-8')}\n"
                "Use that one, or stop it first. For a second Dayloom, set DAYLOOM_DATA_DIR to another folder."
            ) from None
        note.write_text(f"Its page is at {page_url}, and its gateway at {gateway_url}.", encoding="utf-8")
    try:
        yield
    finally:
        note.unlink(missing_ok=True)
        lock.release()

"""A folder of notes, and the ways in which programs save a file in it."""

import os
from itertools import count

from dayloom_files.private import once_free

_TIMES = count(1_700_000_000)


def as_obsidian(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def as_vim(path, text):
    backup = path.with_name(f"{path.name}~")
    for other in ("4913", f".{path.name}.swp"):
        as_obsidian(path.with_name(other), "")
    if path.exists():
        path.rename(backup)
    as_obsidian(path, text)
    for each in (backup, path.with_name("4913")):
        each.unlink(missing_ok=True)


def as_syncthing(path, text):
    """The file has the time at which it was saved on the other device."""
    as_obsidian(temporary := path.with_name(f".syncthing.{path.name}.tmp"), text)
    os.utime(temporary, (time := next(_TIMES), time))
    temporary.replace(path)


SAVES = as_obsidian, as_vim, as_syncthing


class Vault:
    def __init__(self, user):
        self.user, self.root, self.sync = user, user.folder / "Vault", user.sync
        self.root.mkdir(exist_ok=True)

    def add(self, files=None):
        """With files, it syncs too."""
        self.save(files or {})
        added = self.user.command("sync", "add", "vault", str(self.root), "--yes")
        assert added.exit_code == 0, added.output
        if files:
            self.sync()
        return added.output

    def save(self, files):
        for path, text in files.items():
            as_syncthing(self.root / path, text)

    def rename(self, old, new, text=None):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)
        self.save({} if text is None else {new: text})

    def read(self, path):
        return once_free((self.root / path).read_bytes).decode()

    def state(self):
        files = (each for each in self.root.rglob("*") if each.is_file())
        return {
            e.relative_to(self.root).as_posix(): (e.read_bytes(), e.stat().st_mtime_ns, e.stat().st_ctime_ns)
            for e in files
        }

    def files(self):
        return {path: self.read(path) for path in self.state() if path.endswith(".md") and "/." not in f"/{path}"}

    def ids(self):
        return {
            "/".join(filter(None, (each["folder"], each["title"]))): each["id"] for each in self.user.listed("notes")
        }

    def note(self, title):
        return self.user.call("get_note", note_id=self.user.titled("notes")[title]["id"])

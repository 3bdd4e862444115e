"""Opening a link that signs in. Any user of a machine can read a program's arguments, so the link is never one."""

import html
import os
import subprocess
import sys
import tempfile
import time
import webbrowser
from pathlib import Path

_READING_SECONDS = 60  # For a browser to start and read the file.


def open_in_browser(link: str) -> None:
    """In a process of its own, since some browsers' commands do not end. Without TERM, it picks no text browser."""
    opener = subprocess.Popen(
        [sys.executable, "-I", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name != "TERM"},
        start_new_session=True,
    )
    assert opener.stdin
    with opener.stdin:
        opener.stdin.write(link.encode())


def _open(link: str) -> None:
    # macOS and Windows pass it on privately. A command in BROWSER may open it on another machine, as an editor's does.
    if sys.platform != "linux" or os.environ.get("BROWSER"):
        webbrowser.open(link)
        return
    # A browser in a snap can read only the home folder, and no hidden file there.
    with tempfile.NamedTemporaryFile("w", prefix="dayloom-sign-in-", suffix=".html", dir=Path.home()) as file:
        print(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(link)}">', file=file, flush=True)
        if webbrowser.open(Path(file.name).as_uri()):
            time.sleep(_READING_SECONDS)


if __name__ == "__main__":
    _open(sys.stdin.read())

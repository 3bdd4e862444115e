"""The line that a terminal shows while a command waits for Dayloom, such as for a large undo or backup."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

import click

from dayloom.terminal import is_terminal

_SILENT_SECONDS, _BEAT_SECONDS = 2, 0.25


class WaitingLine:
    """It adds up the waits, since long work may be many short requests."""

    def __init__(self) -> None:
        self._waited = 0.0

    @contextmanager
    def shown(self) -> Iterator[None]:
        if not is_terminal(sys.stderr):
            yield
            return
        answered = Event()
        drawing = Thread(target=self._draw, args=(answered,), daemon=True)
        drawing.start()
        try:
            yield
        finally:
            answered.set()
            drawing.join()

    def _draw(self, answered: Event) -> None:
        began, is_drawn = time.monotonic() - self._waited, False
        while not answered.is_set():
            if self._waited >= _SILENT_SECONDS:
                click.echo(f"\rWorking: {self._waited:.0f} s\x1b[K", nl=False, err=True)
                is_drawn = True
            answered.wait(_BEAT_SECONDS)
            self._waited = time.monotonic() - began
        if is_drawn:
            click.echo("\r\x1b[K", nl=False, err=True)

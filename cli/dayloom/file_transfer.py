"""An upload that shows the service's progress on standard error."""

import sys
import time
from typing import IO

import click

from dayloom_client import transfer
from dayloom_client.gateway import GatewayClient
from dayloom_contract.operations import Operation, R
from dayloom_contract.transfer import Progress

_PLAIN_PROGRESS_SECONDS = 2


def upload(client: GatewayClient, operation: Operation[R], body: bytes | IO[bytes]) -> R:
    """A terminal has one line drawn again, and a log gets a line now and then."""
    terminal, shown = sys.stderr.isatty(), time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal shown
        share = f" {100 * progress['done'] // progress['total']}%" if progress["total"] else ""
        line = f"{operation.service}: {progress['stage'].lower()}{share}"
        if terminal:
            click.echo(f"\r{line}\x1b[K", nl=False, err=True)
        elif time.monotonic() - shown >= _PLAIN_PROGRESS_SECONDS:
            shown = time.monotonic()
            click.echo(line, err=True)

    try:
        return transfer.upload(client, operation, body, show)
    finally:
        if terminal:
            click.echo("\r\x1b[K", nl=False, err=True)

"""`make soak`: prints what was written, and every fault."""

import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from tests.soak.checks import faults
from tests.soak.run import soaked


@click.command()
@click.option("--kills", default=1000, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(kills, seed):
    folder = Path(tempfile.mkdtemp(prefix="dayloom-soak-"))
    click.echo(f"The data and the log are in {folder}, which is kept if there is a fault.")
    began = time.monotonic()

    def progress(done):
        if done % 20 == 0:
            click.echo(f"{done} kills in {time.monotonic() - began:.0f} s")

    with soaked(folder, kills, seed, progress) as load:
        found = list(faults(load, folder / "data"))
    click.echo(f"{len(load.change_ids)} acknowledged changes: {dict(load.counts)}")
    click.echo(f"Writes by what their user was told: {dict(Counter(load.told.values()))}")
    if found:
        raise click.ClickException("\n".join([f"{len(found)} faults:", *found]))
    click.echo("No faults.")
    shutil.rmtree(folder)


main()

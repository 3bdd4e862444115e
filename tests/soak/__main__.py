"""`make soak`: prints what was written, and every fault."""

import shutil
import tempfile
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
    with soaked(folder, kills, seed, lambda done: done % 50 or click.echo(f"{done} kills")) as load:
        found = list(faults(load, folder / "data"))
    click.echo(f"{len(load.change_ids)} acknowledged changes: {load.counts}")
    click.echo(f"Writes by what their user was told: {dict(Counter(load.told.values()))}")
    click.echo(f"{len(load.synced & load.told.keys())} of them in the synced calendar")
    if found:
        raise click.ClickException("\n".join([f"{len(found)} faults:", *found]))
    click.echo("No faults.")
    shutil.rmtree(folder)


main()

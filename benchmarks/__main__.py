"""`make bench`: prints the figures, and writes them as JSON."""

import json
import os
import platform
import sqlite3
import tempfile
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import click
from rich.console import Console
from rich.table import Table

from benchmarks import (
    agent,
    bulk,
    characters,
    client_tokens,
    data,
    importing,
    journal,
    large_imports,
    load,
    mirror,
    notes,
    paths,
    peer,
    proposals,
    scale,
    stalls,
    starting,
    sync,
    views,
    weight,
)
from benchmarks.measuring import Report

PARTS = (
    "paths",
    "client-tokens",
    "proposals",
    "agent",
    "characters",
    "starting",
    "weight",
    "scale",
    "mirror",
    "views",
    "notes",
    "load",
    "importing",
    "large-imports",
    "journal",
    "stalls",
    "sync",
    "bulk",
    "peer",
)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--quick", is_flag=True, help="A tenth of the data and fewer calls, to see that it runs.")
@click.option(
    "--release",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A checkout of a release, with its .venv. The parts bulk, weight and characters compare with it.",
)
@click.option(
    "--basic-memory",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="That program, installed elsewhere. The part peer needs it.",
)
@click.option("--output", "-o", type=click.Path(path_type=Path), default="bench.json", show_default=True)
def main(parts: tuple[str, ...], quick: bool, release: Path | None, basic_memory: Path | None, output: Path) -> None:
    """Measure Dayloom on throw-away data: all of it, or the named parts."""
    if "peer" in parts and not basic_memory:
        raise click.UsageError("The part peer needs --basic-memory.")
    report, console = Report(), Console(width=120)
    size, turns = (10_000, 4) if quick else (100_000, 15)
    with tempfile.TemporaryDirectory(prefix="dayloom-bench-") as scratch:

        def seeded(name: str, records: int) -> Path:
            if not (folder := Path(scratch, name)).exists():
                data.seed(folder, records)
            return folder

        runs = {
            "paths": lambda: paths.measure(report, seeded("paths", 1000), turns),
            "proposals": lambda: proposals.measure(report, seeded("proposals", 1000), turns // 5 + 1),
            "client-tokens": lambda: client_tokens.measure(report, seeded("tokens", 1000), turns),
            "agent": lambda: agent.measure(report, seeded("agent", 1000), turns),
            "characters": lambda: characters.measure(report, Path(scratch, "characters"), release),
            "starting": lambda: starting.measure(report, seeded("starting", 100), turns),
            "weight": lambda: weight.measure(report, Path(scratch, "weight"), release, quick),
            "scale": lambda: scale.measure(report, seeded("tenth", size // 10), seeded("full", size), turns),
            "mirror": lambda: mirror.measure(report, Path(scratch, "mirror"), size // 2, turns),
            "views": lambda: views.measure(report, Path(scratch, "views"), size // 2, turns),
            "notes": lambda: notes.measure(report, Path(scratch, "notes"), seeded("full", size), turns),
            "load": lambda: load.measure(report, seeded("full", size), 10 if quick else 60),
            "importing": lambda: [
                report.target(row["what"], row["ratio"], row["target"], detail=row["detail"])
                for row in importing.measure(quick)
            ],
            "large-imports": lambda: large_imports.measure(report, quick),
            "journal": lambda: journal.measure(report, Path(scratch, "journal"), quick, turns),
            "stalls": lambda: stalls.measure(report, Path(scratch, "stalls"), quick),
            "sync": lambda: sync.measure(report, Path(scratch, "sync"), size // 50, turns),
            "bulk": lambda: bulk.measure(report, Path(scratch, "bulk"), release, quick),
            "peer": lambda: peer.measure(report, Path(scratch, "peer"), basic_memory, size // 100, turns),
        }
        for part in parts or [each for each in PARTS if basic_memory or each != "peer"]:
            console.print(f"Measuring: {part}")
            runs[part]()
    output.write_text(json.dumps({"machine": _machine(), "quick": quick, **asdict(report)}, indent=1) + "\n")
    _print(console, report)


def _machine() -> dict[str, object]:
    versions = {name: version(name) for name in ("dayloom", "fastmcp", "mcp", "sqlalchemy")}
    system = {"system": platform.system(), "machine": platform.machine(), "cores": os.cpu_count()}
    return {**system, "python": platform.python_version(), "sqlite": sqlite3.sqlite_version, **versions}


def _print(console: Console, report: Report) -> None:
    timings = Table("Work", "Side", "Median ms", "p95 ms", "CPU ms", box=None)
    for work, sides in report.timings.items():
        for number, (side, each) in enumerate(sides.items()):
            figures = ("" if value is None else f"{value:.2f}" for value in (each.median_ms, each.p95_ms, each.cpu_ms))
            timings.add_row("" if number else work, side, *figures)
    targets = Table("What", "Figure", "Target", "Met", "", box=None)
    for row in report.targets:
        targets.add_row(row["what"], f"{row['value']:g}", row["target"], "yes" if row["met"] else "NO", row["detail"])
    console.print(timings, "", targets)


if __name__ == "__main__":
    main()

"""A file or a folder as a command's argument."""

import shlex
from pathlib import Path
from typing import Any

import click

from dayloom_config.compose import ComposeSettings


class TypedPath(click.Path):
    """It may begin with `~`, which the shells of Windows pass on as it is."""

    def __init__(self, **checks: Any) -> None:
        super().__init__(path_type=Path, **checks)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_in_home = Path(value).parts[:1] == ("~",)  # A file may be named `~notes.md`.
        try:
            return super().convert(Path(value).expanduser() if is_in_home else value, param, ctx)
        except click.BadParameter as error:
            if self.exists and ComposeSettings.load().project:
                self.fail(error.message + _how_to_copy_in(Path(value)), param, ctx)
            raise


def _how_to_copy_in(file: Path) -> str:
    """`docker compose cp` will not do: it leaves a private file, such as a backup, unreadable to the container."""
    name = shlex.quote(file.name)
    return (
        f"\nThis container does not see your files. Upload it in the page's Settings, or copy it in and give {name}:"
        f"\n  docker compose exec -T agent cp -f /dev/stdin {name} < {shlex.quote(str(file))}"
    )

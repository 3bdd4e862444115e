"""A file or a folder as a command's argument."""

from pathlib import Path
from typing import Any

import click


class TypedPath(click.Path):
    """It may begin with `~`, which the shells of Windows pass on as it is."""

    def __init__(self, **checks: Any) -> None:
        super().__init__(path_type=Path, **checks)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_in_home = Path(value).parts[:1] == ("~",)  # A file may be named `~notes.md`.
        return super().convert(Path(value).expanduser() if is_in_home else value, param, ctx)

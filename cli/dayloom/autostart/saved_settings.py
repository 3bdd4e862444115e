"""Saving the present settings in settings.env, since a login has neither this shell's nor this folder's."""

import io
import os
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from dayloom_agent.models.settings import ModelSettings
from dayloom_config.settings import Settings
from dayloom_config.settings_file import NETWORK_VARIABLES, saved_settings, settings_path, with_full_path
from dayloom_files.private import make_private, naming_file_errors, written_atomically
from dayloom_routines.schedule import RoutineSettings

_FOR_OTHERS = ("DAYLOOM_COMPOSE_", "DAYLOOM_CLIENT")


def present_settings(settings: Settings) -> dict[str, str]:
    """Those of the environment and `.env`. A wrong one is refused now, and not at the next login."""
    RoutineSettings.load()
    of_model = ModelSettings.load().names().values()
    given = [*dotenv_values(".env", encoding="utf-8-sig").items(), *os.environ.items()]
    values = {name.upper(): value for name, value in given if value}
    values = {
        name: value
        for name, value in values.items()
        if name in of_model or (name.startswith("DAYLOOM_") and not name.startswith(_FOR_OTHERS))
    }
    values |= {name.upper(): value for name, value in os.environ.items() if value and name.upper() in NETWORK_VARIABLES}
    values["DAYLOOM_DATA_DIR"] = str(settings.data_dir)  # Its default depends on the environment too.
    return {name: with_full_path(name, value, Path.cwd()) for name, value in sorted(values.items())}


def unsaved(values: dict[str, str]) -> dict[str, str]:
    saved = saved_settings()
    return {name: value for name, value in values.items() if saved.get(name) != value}


def save(values: dict[str, str]) -> None:
    """Every other line stays as it is, and a line that is replaced stays as a comment."""
    path = settings_path()
    with naming_file_errors(path):
        make_private(path)
        before = path.read_text(encoding="utf-8-sig")
    if not values:
        return
    text = "".join(
        _as_comment(each.original.string) if (each.key or "").upper() in values else each.original.string
        for each in parse_stream(io.StringIO(before))
    )
    if text and not text.endswith("\n"):
        text += "\n"
    text += "".join(f"{name}={_quoted(value)}\n" for name, value in values.items())
    with written_atomically(path) as file:
        file.write(text.encode())


def _as_comment(text: str) -> str:
    return "\n".join(line and f"# {line}" for line in text.split("\n"))


def _quoted(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"

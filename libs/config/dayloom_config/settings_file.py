"""settings.env in the platform's config folder: the settings that hold in every folder."""

from pathlib import Path
from urllib.parse import quote

from dotenv import dotenv_values
from platformdirs import user_config_path

from dayloom_errors import StartupError

# Libraries read these from the environment, so `dayloom up` hands the saved ones to its processes.
NETWORK_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_SQLITE = "sqlite:///"


def config_folder() -> Path:
    return user_config_path("dayloom", appauthor=False)


def settings_path() -> Path:
    return config_folder() / "settings.env"


def saved_settings() -> dict[str, str]:
    """Values are taken as they are written, so that a `${` in a password or a path survives."""
    path = settings_path()
    try:
        values = dotenv_values(path, interpolate=False, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise StartupError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise StartupError(f"{path} cannot be read: {error.strerror}.") from None
    return {name.upper(): with_full_path(name.upper(), value, path.parent) for name, value in values.items() if value}


def with_full_path(name: str, value: str, folder: Path) -> str:
    """A setting's value, with any relative path in it starting from `folder`."""
    if name.endswith(("_DIR", "_FILE")):
        return str(folder / Path(value).expanduser())
    file = value.removeprefix(_SQLITE)
    if name.endswith("_DATABASE_URL") and file != value and not Path(file).is_absolute():
        return f"{_SQLITE}{quote(str(folder))}/{file}"
    return value

"""The owner's token where DAYLOOM_TOKEN is not set: the first start makes one, and keeps it in a private file.

The file is in the config folder, so that commands find it whichever data folder Dayloom was started with.
"""

import secrets
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from dayloom_config.settings_file import config_folder
from dayloom_errors import StartupError
from dayloom_files.private import written_atomically

_IN_A_CONTAINER = "/config/dayloom/token"  # By the XDG_CONFIG_HOME of deploy/Dockerfile.
_DOCKER_SECONDS = 5


def token_path() -> Path:
    return config_folder() / "token"


def kept_token() -> str | None:
    try:
        return token_path().read_text(encoding="utf-8-sig", errors="replace").strip() or None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StartupError(f"{token_path()} cannot be read: {error.strerror}.") from None


def keep_new_token() -> str:
    """Processes that start together all end with the token of the first."""
    from filelock import FileLock  # Commands never get here, and start faster without it.

    path = token_path()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            if (token := kept_token()) is None:
                token = secrets.token_hex(24)
                with written_atomically(path) as file:
                    file.write(f"{token}\n".encode())
            return token
    except OSError as error:
        text = f"Dayloom cannot keep its token in {path}: {error.strerror}."
        raise StartupError(f"{text} Make that folder writable, or set DAYLOOM_TOKEN.") from None


def compose_token(url: str) -> str | None:
    """For a command outside the containers: the token of the gateway that Compose publishes at this address."""
    address = urlsplit(url)
    if address.hostname not in ("127.0.0.1", "localhost"):
        return None
    gateways = _docker("ps", "--filter=label=com.docker.compose.service=gateway", "--format={{.ID}} {{.Ports}}")
    found = (line.split()[0] for line in gateways.splitlines() if f"127.0.0.1:{address.port}->" in line)
    return next((_docker("exec", container, "cat", _IN_A_CONTAINER).strip() for container in found), None) or None


def _docker(*arguments: str) -> str:
    """Its output, which is empty where Docker is missing or does not answer."""
    try:
        return subprocess.run(
            ["docker", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_DOCKER_SECONDS
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""

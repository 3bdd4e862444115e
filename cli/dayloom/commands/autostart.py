"""`dayloom autostart`."""

import os
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

import click

from dayloom.autostart.launchd import Launchd
from dayloom.autostart.manager import Manager
from dayloom.autostart.saved_settings import present_settings, save, unsaved
from dayloom.autostart.systemd import Systemd
from dayloom.autostart.task_scheduler import TaskScheduler
from dayloom.commands.processes import FIRST_PORT
from dayloom.output import complain, say
from dayloom.supervisor import START_SECONDS
from dayloom_config.installation import check_it_lasts
from dayloom_config.settings import DEFAULT_PORT, PORT_OFFSETS, Settings, local_url
from dayloom_config.settings_file import saved_settings, settings_path
from dayloom_errors import StartupError
from dayloom_files.private import naming_file_errors, written_atomically

_MANAGERS: dict[str, Callable[[], Manager]] = {"darwin": Launchd, "win32": TaskScheduler}
_LAUNCH_SECONDS = 3  # A manager may need a moment before it calls Dayloom running.


@click.command()
@click.argument("state", type=click.Choice(["on", "off"]))
@click.option("--port", type=FIRST_PORT, help="The gateway's port. By default that of DAYLOOM_URL, or 8700.")
@click.option("--print", "only_print", is_flag=True, help="Only show what would be installed or removed.")
def autostart(state: str, port: int | None, only_print: bool) -> None:
    """Start Dayloom now and at each login, with the present settings, or stop doing so."""
    manager = _MANAGERS.get(sys.platform, Systemd)()
    if state == "off":
        _turn_off(manager, only_print)
        return
    check_it_lasts()
    settings = Settings.load()
    values = present_settings(settings)
    if (url := urlsplit(settings.url)).scheme == "http" and url.hostname in ("127.0.0.1", "localhost"):
        port = port or url.port
        if port and port != url.port:
            values["DAYLOOM_URL"] = f"{local_url('gateway', port)}/mcp"
    port = port or DEFAULT_PORT
    command = [sys.executable, "-P", "-m", "dayloom", "up", "--port", str(port)]
    environment = {name: value for name in ["XDG_CONFIG_HOME"] if (value := os.environ.get(name))}
    # It runs in the config folder, so that a stray .env in the home folder does not count.
    definition = manager.definition(command, settings_path().parent, environment)
    values = unsaved(values)
    if only_print:
        complain(f"This would be {manager.file}.")
        if values:
            complain(f"{', '.join(values)} would be saved in {settings_path()}.")
        click.echo(definition, nl=False)
    else:
        _turn_on(manager, definition, values, port)


def _turn_on(manager: Manager, definition: str, values: dict[str, str], port: int) -> None:
    manager.check_usable()
    replaced = [name for name in saved_settings() if name in values]
    save(values)
    if values:
        say(f"Saved {', '.join(values)} in {settings_path()}, which only you can read.")
    if replaced:
        say(f"What it had for {', '.join(replaced)} is still there, as a comment.")
    is_new = _install(manager, definition)
    say(f"Autostart is {'on' if is_new else 'already on'}: {manager.file} starts Dayloom at each login.")

    if manager.is_running():
        if not (is_new or values):
            say("It is running. After you edit settings.env, turn autostart off and on to restart it.")
            return
        say("Restarting it with the new settings.")
        _stop(manager)
        _wait(lambda: _port_in_use(port) is None, _LAUNCH_SECONDS)
    if taken := _port_in_use(port):
        say(f"It was not started now: port {taken} is in use, perhaps by `dayloom up`.")
        say("Stop that and run this command again, or leave it until the next login.")
        return
    manager.start()
    _wait(manager.is_running, _LAUNCH_SECONDS)
    page = port + PORT_OFFSETS["agent"]  # It is the last to start.
    _wait(lambda: _is_listening(page) or not manager.is_running(), START_SECONDS)
    if not _is_listening(page):
        raise StartupError(f"But Dayloom did not start. {manager.log_advice}")
    say(f"Dayloom is running, and `dayloom open` opens its page. {manager.log_advice}")


def _install(manager: Manager, definition: str) -> bool:
    """Returns whether the definition is new."""
    content = definition.encode(manager.encoding)
    with naming_file_errors(manager.file):
        before = manager.file.read_bytes() if manager.file.exists() else None
        manager.file.parent.mkdir(parents=True, exist_ok=True)
    if content != before:
        with written_atomically(manager.file) as file:
            file.write(content)
    try:
        manager.enable()
    except StartupError:
        if before is None:
            manager.file.unlink()
        raise
    return content != before


def _turn_off(manager: Manager, only_print: bool) -> None:
    if not manager.file.exists():
        say("Autostart is already off.")
    elif only_print:
        say(f"This would remove {manager.file}, and stop the Dayloom that it started.")
    else:
        manager.check_usable()
        was_running = manager.is_running()
        _stop(manager)
        manager.disable()
        with naming_file_errors(manager.file):
            manager.file.unlink(missing_ok=True)
        stopped = ", and Dayloom has stopped" if was_running else ""
        say(f"Autostart is off{stopped}. Your data and {settings_path()} stay.")


def _stop(manager: Manager) -> None:
    manager.stop()
    _wait(lambda: not manager.is_running(), START_SECONDS)


def _port_in_use(first: int) -> int | None:
    return next(filter(_is_listening, (first + offset for offset in PORT_OFFSETS.values())), None)


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


def _wait(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)

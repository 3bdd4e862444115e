"""systemctl is a stand-in here, so that no test touches the developer's own services."""

import os
import plistlib
import shlex
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from dayloom.autostart.launchd import Launchd
from dayloom.autostart.systemd import Systemd
from dayloom.autostart.task_scheduler import TaskScheduler
from dayloom.main import main
from dayloom_config.settings_file import saved_settings, settings_path
from tests.support.processes import DAYLOOM, environment, free_port
from tests.support.stack import eventually

ODD = 'it\'s "100%h" ${HOME} $x & \\ #é'
TOKEN = "se'cr\"et${HOME}%h\\#0123456789"
SYSTEMCTL = """#!/bin/sh
cd "$(dirname "$0")"
[ -e "no-$2" ] && { echo "Failed to connect to bus" >&2; exit 1; }
case $2 in
  is-active) cat active ;;
  restart) echo active > active ;;
  stop) rm -f active ;;
  enable) echo "$3" > enabled ;;
  disable) rm enabled ;;
esac
"""


@pytest.fixture(autouse=True)
def systemd(tmp_path, monkeypatch):
    """The stand-in's folder, whose files are its state."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "systemctl").write_text(SYSTEMCTL)
    (folder / "systemctl").chmod(0o700)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / f"config {ODD}"))
    return folder


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", port := free_port())):
        yield str(port)


def autostart(*arguments, code=0):
    result = CliRunner().invoke(main, ["autostart", *arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def start_as_systemd_would(unit):
    keys = dict(line.replace("%%", "%").split("=", 1) for line in unit.splitlines() if "=" in line)
    given = environment(**dict(each.split("=", 1) for each in shlex.split(keys["Environment"])))
    command = shlex.split(keys["ExecStart"].replace("$$", "$"))
    return subprocess.Popen(command, cwd=keys["WorkingDirectory"], env=given, stdout=subprocess.DEVNULL)


def test_the_unit_starts_dayloom_with_the_present_settings_and_commands_find_it(tmp_path, systemd, monkeypatch):
    port, unit = free_port(), Systemd().file
    monkeypatch.setenv("DAYLOOM_DATA_DIR", ODD)
    monkeypatch.setenv("DAYLOOM_TOKEN", TOKEN)
    (tmp_path / ".env").write_text("DAYLOOM_TIMEZONE=Asia/Tokyo\n")
    with ThreadPoolExecutor() as pool:
        turning_on = pool.submit(autostart, "on", "--port", str(port))
        eventually(lambda: (systemd / "active").exists() or turning_on.done())
        process = start_as_systemd_would(unit.read_text())
        try:
            assert "Dayloom is running, and `dayloom open` opens its page." in turning_on.result()
            status = subprocess.check_output([*DAYLOOM, "status"], cwd=systemd, env=environment(), text=True)
        finally:
            process.terminate()
            process.wait()
    assert "Asia/Tokyo" in status and "Last good backup" in status
    assert (tmp_path / ODD / "tasks.db").exists()
    assert (saved_settings()["DAYLOOM_TOKEN"], settings_path().stat().st_mode & 0o777) == (TOKEN, 0o600)
    assert ("0123456789" in unit.read_text(), (systemd / "enabled").read_text()[-16:]) == (False, "dayloom.service\n")

    assert autostart("on").startswith("Autostart is already on")
    assert str(unit) in autostart("off", "--print")
    assert autostart("off").startswith("Autostart is off, and Dayloom has stopped.")
    assert [each.exists() for each in (unit, systemd / "enabled", settings_path())] == [False, False, True]
    assert autostart("off") == "Autostart is already off.\n"


def test_an_existing_file_is_kept_and_a_running_dayloom_left_alone(tmp_path, systemd, taken_port, monkeypatch):
    settings_path().parent.mkdir(parents=True)
    settings_path().write_text("# Mine\nLLM_TIMEOUT=5 # Quick\n\nLLM_MODEL=old\nOTHER=1")
    (tmp_path / ".env").write_text("LLM_MODEL=new\nDAYLOOM_COMPOSE_PORT=1\nAWS_KEY=2\n")
    monkeypatch.setenv("DAYLOOM_NOTES_DATABASE_URL", "sqlite:///n.db")
    output = autostart("on", "--port", taken_port)
    assert f"port {taken_port} is in use" in output and "What it had for LLM_MODEL is still there" in output
    assert not (systemd / "active").exists()
    text, saved = settings_path().read_text(), saved_settings()
    assert text.startswith("# Mine\nLLM_TIMEOUT=5 # Quick\n\n# LLM_MODEL=old\nOTHER=1\n")
    assert (saved["LLM_MODEL"], saved["DAYLOOM_NOTES_DATABASE_URL"]) == ("new", f"sqlite:///{tmp_path}/n.db")
    assert saved.keys().isdisjoint({"DAYLOOM_COMPOSE_PORT", "AWS_KEY"})
    assert autostart("on").startswith("Autostart is already on")
    assert (settings_path().read_text(), settings_path().stat().st_mode & 0o777) == (text, 0o600)


def test_print_writes_nothing_and_shows_no_secret(monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", TOKEN)
    output = autostart("on", "--print")
    assert ('"--port" "8700"' in output, "LLM_API_KEY" in output, "0123456789" in output) == (True, True, False)
    assert not settings_path().parent.parent.exists()


def test_a_failure_leaves_autostart_off(systemd, taken_port, monkeypatch):
    (systemd / "no-show-environment").touch()
    assert "Failed to connect to bus. Nothing was changed." in autostart("on", "--port", taken_port, code=1)
    assert not settings_path().exists()
    (systemd / "no-show-environment").rename(systemd / "no-enable")
    autostart("on", "--port", taken_port, code=1)
    assert autostart("off") == "Autostart is already off.\n"
    monkeypatch.setenv("DAYLOOM_BACKUP_SCHEDULE", "nightly")
    assert autostart("on", "--port", taken_port, code=1).startswith("DAYLOOM_BACKUP_SCHEDULE is not valid")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_takes_the_unit(tmp_path):
    unit = tmp_path / "dayloom.service"
    unit.write_text(Systemd().definition([f"/{ODD}/python", "up"], tmp_path / ODD, {"XDG_CONFIG_HOME": ODD}))
    given = environment(XDG_RUNTIME_DIR=tmp_path, XDG_CONFIG_HOME=tmp_path)
    done = subprocess.run(["systemd-analyze", "--user", "verify", unit], env=given, capture_output=True, text=True)
    assert (done.returncode, "dayloom.service" in done.stderr) == (0, False), done.stderr


def test_odd_paths_survive_for_macos_and_windows(tmp_path):
    command, folder = [f"/{ODD}/python", "-m", "dayloom"], tmp_path / ODD
    agent = plistlib.loads(Launchd().definition(command, folder, {}).encode())
    assert (agent["ProgramArguments"], agent["WorkingDirectory"], agent["RunAtLoad"]) == (command, str(folder), True)
    task = ElementTree.fromstring(TaskScheduler().definition(command, folder, {}).encode(TaskScheduler.encoding))
    assert [each.text for each in task.find(".//{*}Exec")] == [f'"/{ODD}/pythonw.exe"', "-m dayloom", str(folder)]

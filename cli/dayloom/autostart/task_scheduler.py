"""A scheduled task, for Windows."""

import getpass
import os
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

from dayloom.autostart.manager import run
from dayloom_config.settings_file import settings_path

_TASK = "Dayloom"


class TaskScheduler:
    encoding = "utf-16"
    log_advice = "It keeps no log: run `dayloom up` in a terminal to see one."

    def __init__(self) -> None:
        self.file = settings_path().with_name("autostart.xml")

    def definition(self, command: list[str], folder: Path, environment: dict[str, str]) -> str:
        """A task takes no environment. By default it would not run on a battery, and would be ended after 72 hours."""
        user = escape("\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser()))))
        program = Path(command[0]).with_name("pythonw.exe")  # It opens no window.
        return f"""\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals><Principal><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>10</Count></RestartOnFailure>
  </Settings>
  <Actions>
    <Exec>
      <Command>"{escape(str(program))}"</Command>
      <Arguments>{escape(subprocess.list2cmdline(command[1:]))}</Arguments>
      <WorkingDirectory>{escape(str(folder))}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
"""

    def check_usable(self) -> None:
        """Every Windows has it."""

    def enable(self) -> None:
        run("schtasks", "/create", "/tn", _TASK, "/xml", str(self.file), "/f")

    def disable(self) -> None:
        if self._state():
            run("schtasks", "/delete", "/tn", _TASK, "/f")

    def is_running(self) -> bool:
        return self._state() == "Running"

    def start(self) -> None:
        run("schtasks", "/run", "/tn", _TASK)

    def stop(self) -> None:
        run("schtasks", "/end", "/tn", _TASK, check=False)

    def _state(self) -> str:
        """Empty if there is no such task. schtasks would give it in the person's language."""
        query = f"(Get-ScheduledTask -TaskName {_TASK}).State"
        return run("powershell", "-NoProfile", "-Command", query, check=False).strip()

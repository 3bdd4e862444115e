"""A deployment under Docker Compose, with a project name and ports of its own."""

import json
import os
import subprocess
from functools import cached_property
from pathlib import Path

from tests.support.processes import Deployment

ROOT = Path(__file__).parents[2]


class Compose(Deployment):
    def __init__(self, folder, **settings):
        super().__init__(folder, **settings)
        self._environment = {
            **{name: value for name, value in self.environment.items() if not name.startswith("DAYLOOM_")},
            **{name: self.environment[name] for name in ("DAYLOOM_TIMEZONE", "DAYLOOM_MIRROR_SCHEDULE")},
            "DAYLOOM_COMPOSE_PORT": str(self.port),
            "DAYLOOM_COMPOSE_AGENT_PORT": str(self.port + 4),
            "DAYLOOM_COMPOSE_LLM_BASE_URL": settings["LLM_BASE_URL"].replace("127.0.0.1", "host.docker.internal"),
        }

    def __exit__(self, *_):
        self.compose("down", "--volumes")

    @cached_property
    def token(self):
        return self.compose("exec", "-T", "agent", "cat", "/config/dayloom/token").stdout.strip()

    def log(self, _):
        return self.compose("logs", "--no-log-prefix", "agent").stdout

    def up(self, *services):
        self.compose("up", "--build", "--wait", *services)

    def compose(self, *arguments, check=True, stdin=None):
        command = ["docker", "compose", "--project-name", "dayloom-e2e", "--env-file", os.devnull, *arguments]
        done = subprocess.run(command, cwd=ROOT, env=self._environment, stdin=stdin, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def containers(self):
        ids = self.compose("ps", "--quiet").stdout.split()
        details = json.loads(subprocess.check_output(["docker", "inspect", *ids]))
        return {each["Config"]["Labels"]["com.docker.compose.service"]: each for each in details}

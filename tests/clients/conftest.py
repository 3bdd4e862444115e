import json
import shlex

import pytest
from click.testing import CliRunner

from dayloom.main import main
from dayloom_client.gateway import GatewayClient


class Assistant(GatewayClient):
    def __init__(self, url, token):
        super().__init__(url, token)
        self.token = token

    def asks(self, tool, **arguments):
        """The result of a call that must wait for approval."""
        result = self.result(tool, arguments)
        assert (result["success"], result.get("code")) == (False, "approval_required"), result
        return result


class Owner:
    def __init__(self, stack):
        self.stack = stack
        self.call = stack.client_of("gateway", "page").call

    def command(self, line, code=0, **settings):
        result = CliRunner().invoke(
            main, shlex.split(line), env=self.stack.environment() | settings, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    def json(self, line, code=0):
        return json.loads(self.command(f"{line} --json", code).stdout)

    def add(self, name="claude", access="ask", options=""):
        return Assistant(self.stack.url, self.json(f"clients add {name} --access {access} {options}")["token"])

    def approve(self, asked, code=0):
        return self.json(f"approve {asked['approval_id']}", code)

    def waiting(self):
        return [each["approval_id"] for each in self.json("approvals")]


@pytest.fixture
def owner(stack):
    return Owner(stack)


@pytest.fixture
def claude(owner):
    return owner.add()

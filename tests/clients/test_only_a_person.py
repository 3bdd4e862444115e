"""What an assistant with a shell is told to leave to the person."""

import subprocess

import pytest

from tests.clients.conftest import Owner
from tests.support.processes import DAYLOOM, environment, terminal
from tests.support.stack import running_stack


@pytest.fixture
def owner(tmp_path):
    """With the token that the first start made."""
    with running_stack(tmp_path / "data", token=None) as stack:
        yield Owner(stack)


@pytest.mark.parametrize(
    "line", ["approve --all", "clients add other --access write", "connect cursor --access write", "run sync --release"]
)
def test_it_needs_a_terminal_or_the_token_in_the_environment_itself(owner, tmp_path, line):
    (tmp_path / ".env").write_text(f"DAYLOOM_TOKEN={owner.stack.settings.owner_token}")
    refused = owner.command(line, 1).stderr
    assert ("leave it to them" in refused, "DAYLOOM_TOKEN" in refused) == (True, False)
    assert owner.json("clients list") == []


def test_a_person_or_a_script_approves_and_the_model_is_not_told_how(owner):
    claude, stack = owner.add(), owner.stack
    ids = [owner.call("create_task", title=title)["data"]["id"] for title in "ab"]
    first, second = (claude.asks("delete_task", task_id=each) for each in ids)
    assert not any(word in first["error"] for word in ("dayloom ", "http", "page"))

    owner.command(f"approve {first['approval_id']}", 1)
    assert len(owner.waiting()) == 2
    owner.command(f"approve {first['approval_id']}", DAYLOOM_TOKEN=stack.settings.owner_token)
    with terminal() as device:
        command = [*DAYLOOM, "approve", second["approval_id"]]
        subprocess.run(command, env=environment(**stack.environment()), stdin=device, check=True)
    assert owner.call("list_tasks")["data"] == []


def test_a_command_that_is_given_only_the_read_token_does_not_take_the_owners(tmp_path):
    with running_stack(tmp_path / "data", token=None, read_token="read-token-0123456789") as stack:
        Owner(stack).command("today", DAYLOOM_READ_TOKEN=stack.settings.read_token)
        assert "only read" in Owner(stack).command("add Call", 1, DAYLOOM_READ_TOKEN=stack.settings.read_token).stderr

"""`dayloom doctor`."""

import json

import pytest
from click.testing import CliRunner

from dayloom.main import main
from dayloom_agent.models.settings import ModelSettings
from dayloom_web.app import agent_app
from tests.support.model import API_KEY, Answer, Chat, Failure, ScriptedModel, call
from tests.support.providers import DeepSeek, Gemini, OpenAI
from tests.support.stack import eventually, running_stack

CHECK = call("check_connection", word="hello")


def doctor(stack, *options, **env):
    return CliRunner().invoke(main, ["doctor", *options], env=stack.environment() | env, catch_exceptions=False)


def findings(stack, **env):
    done = doctor(stack, "--json", **env)
    report = json.loads(done.stdout)
    assert done.exit_code == (0 if report["ok"] else 1)
    return {each["name"]: f"{each['status']}: {each['message']}" for each in report["checks"]}


def counting(tokens, text="", *calls):
    return Answer(text, list(calls), usage={"prompt_tokens": tokens, "completion_tokens": 10})


def test_all_is_well_without_a_model(stack):
    stack.start("agent", agent_app(stack.settings, stack.clock, ModelSettings()))
    done = doctor(stack)
    assert done.exit_code == 0
    assert [line.split()[:2] for line in done.stdout.splitlines()[:7]] == [
        *([name, "ok"] for name in ("gateway", "tasks", "calendar", "notes", "agent")),
        ["desktop", "off"],
        ["model", "off"],
    ]
    assert "OLLAMA_CONTEXT_LENGTH" in done.stdout


@pytest.mark.parametrize(("dialect", "api"), [(Chat, ""), (OpenAI, "responses"), (Gemini, ""), (DeepSeek, "")])
def test_the_model_makes_one_call_that_touches_no_data(stack, dialect, api):
    stack.client.call("create_task", title="Private")
    with ScriptedModel(dialect=dialect) as model:
        model.script(counting(4000, "", CHECK, call("delete_task", task_id=1)), counting(4700, "It works."))
        assert findings(stack, **model.env, LLM_API=api)["model"].startswith("ok")
        assert ([len(request["tools"]) for request in model.requests], model.refusals) == ([18, 18], [])
        assert "Private" not in json.dumps(model.requests)
    assert stack.client.call("get_task", task_id=1)["data"]["version"] == 1


def test_each_fault_of_the_model_says_how_to_mend_it(stack):
    for script, advice in [
        ([Failure(401, f"Bad key {API_KEY}")], "Check LLM_API_KEY. It said: Bad key [removed]"),
        (["Hello.", "Hello."], "Set LLM_MODEL to one that can call tools"),
        ([CHECK, ""], "gave no answer"),
        ([counting(3900, "", CHECK), counting(4096, "It works.")], "cut the conversation to 4,096 tokens"),
        ([counting(2048, "What?"), counting(2048, "What?")], "OLLAMA_CONTEXT_LENGTH"),
    ]:
        with ScriptedModel() as model:
            model.script(*script)
            found = findings(stack, **model.env)["model"]
        assert (found[:5], advice in found) == ("fault", True), found
    assert findings(stack, LLM_TIMEOUT="soon")["model"].startswith("fault: LLM_TIMEOUT is not valid")


def test_a_process_that_is_down_is_a_fault_and_the_model_is_still_tried(stack):
    stack.stop("notes")
    found = findings(stack)
    assert [name for name, text in found.items() if text.startswith("fault")] == ["notes", "agent"]
    assert "dayloom up" in found["notes"]

    stack.stop("gateway")
    with ScriptedModel() as model:
        model.script(CHECK, "It works.")
        found = findings(stack, **model.env)
    assert (found["gateway"][:5], "dayloom up" in found["gateway"]) == ("fault", True)
    assert (found["model"][:2], "not tried" in found["model"]) == ("ok", True)
    assert doctor(stack).exit_code == 1


def test_a_wrong_token_is_a_fault(tmp_path):
    with running_stack(tmp_path, token="a-token-of-enough-length") as stack:
        found = findings(stack, DAYLOOM_TOKEN="another-token-of-enough-length")["gateway"]
    assert (found[:5], "token" in found) == ("fault", True)


def test_a_backup_that_failed_is_a_fault(stack, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DAYLOOM_BACKUP_DIR", str(tmp_path / "file/backups"))
    monkeypatch.setenv("DAYLOOM_BACKUP_SCHEDULE", "03:00")
    stack.start("agent", agent_app(stack.settings, stack.clock, ModelSettings()))
    eventually(lambda: "backup" in findings(stack))
    assert findings(stack)["backup"].startswith(f"fault: The folder {tmp_path / 'file/backups'} cannot be used")

"""Every call that a release accepted is still accepted. The JSON is `interface.py`'s output in that release."""

import json
from pathlib import Path

import pytest

from tests.released import interface
from tests.released.comparing import holds

pytestmark = pytest.mark.parametrize(
    "folder", sorted(path.parent for path in Path(__file__).parent.glob("*/tools.json")), ids=lambda path: path.name
)

REMOVED_OPTIONS = {("connect", "--read-only")}  # CHANGELOG.md has the upgrade step of each.
# docs/reference/python.md has never shown these, so they are free to change.
UNDOCUMENTED_METHODS = {"AgentExecutionError.__init__"}
UNDOCUMENTED_PARAMETERS = {"Agent.__init__": {"settings", "model", "clock"}, "Agent.__exit__": {"_"}}


def released(folder, name):
    return json.loads((folder / name).read_bytes())


def assert_no_stricter(now, then, where):
    """A limit may be loosened or no longer stated, and there may be more choices."""
    for bound in ("minimum", "minLength", "minItems"):
        assert now.get(bound) is None or (then.get(bound) is not None and now[bound] <= then[bound]), (where, bound)
    for bound in ("maximum", "maxLength", "maxItems"):
        assert now.get(bound) is None or (then.get(bound) is not None and now[bound] >= then[bound]), (where, bound)
    assert not now.get("enum") or (then.get("enum") and set(then["enum"]) <= set(now["enum"])), where
    assert then.get("default") is None or now.get("default") == then["default"], where


def assert_schema_kept(now, then, where):
    assert_no_stricter(now, then, where)
    for keyword in ("type", "pattern", "format"):
        assert now.get(keyword) == then.get(keyword), (where, keyword)
    assert set(then.get("enum", ())) <= set(now.get("enum", ())), where
    assert set(now.get("required", ())) <= set(then.get("required", ())), where
    if "items" in then:
        assert_schema_kept(now["items"], then["items"], where)
    for name, argument in then.get("properties", {}).items():
        assert_schema_kept(now["properties"][name], argument, f"{where} {name}")


def test_every_tool_keeps_its_arguments_and_hints(folder, stack):
    now = interface.tools(stack)
    for name, then in released(folder, "tools.json").items():
        assert_schema_kept(now[name]["inputSchema"], then["inputSchema"], name)
        corrected = {"destructiveHint": True} if name.startswith(("update_", "complete_")) else {}  # See CHANGELOG.md.
        assert holds(now[name]["annotations"], then["annotations"] | corrected), name


def by_flag_or_position(parameters):
    positional = [each for each in parameters if not each["flags"]]
    return dict(enumerate(positional)) | {flag: each for each in parameters for flag in each["flags"]}


def test_every_command_keeps_its_arguments_and_options(folder):
    commands = interface.commands()
    for name, parameters in released(folder, "commands.json").items():
        now, then = by_flag_or_position(commands[name]), by_flag_or_position(parameters)
        for key, parameter in then.items():
            if (name, key) in REMOVED_OPTIONS:
                assert key not in now
                continue
            assert_no_stricter(now[key], parameter, (name, key))
            assert now[key]["takes_value"] == parameter["takes_value"], (name, key)
            assert now[key]["many"] or not parameter["many"], (name, key)
        for key, parameter in now.items():
            assert not parameter["required"] or (key in then and then[key]["required"]), (name, key)


def by_name_and_position(method, left_out):
    """A keyword-only parameter has no position to keep."""
    return {
        (each["name"], None if each["kind"] == "KEYWORD_ONLY" else position): each
        for position, each in enumerate(method["parameters"])
        if each["name"] not in left_out
    }


def test_the_agent_keeps_its_documented_names_and_signatures(folder):
    exported = interface.python_names()
    for name, class_then in released(folder, "python.json").items():
        assert set(class_then["keys"]) <= set(exported[name]["keys"]), name
        for method_name, method_then in class_then["methods"].items():
            if (where := f"{name}.{method_name}") in UNDOCUMENTED_METHODS:
                continue
            method, free = exported[name]["methods"][method_name], UNDOCUMENTED_PARAMETERS.get(where, ())
            now, then = by_name_and_position(method, free), by_name_and_position(method_then, free)
            assert method["awaited"] == method_then["awaited"], where
            assert holds(now, then), where
            assert all(now[key]["default"] is not None for key in now.keys() - then.keys()), where
